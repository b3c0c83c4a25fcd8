version: 100
type: Tensor
scalarType: Real64
dimensions:
- length: 4
- length: 4
- length: 4
- length: 13
elements:
  type: IeeeBinaryFile
unit: 1

version: 100
type: Tensor
scalarType: Real64
dimensions:
- length: 13
- length: 4
elements:
  type: IeeeBinaryFile
unit: 1

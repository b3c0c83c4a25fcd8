components:
  ph: &ph
    dimensions:
      0:
        length: 7
      1:
        length: 2
    elements:
      type: IeeeBinaryFile
    scalarType: Real64
    type: Tensor
    unit: 1
    version: 100
  ppph: *ph
type: TensorSet

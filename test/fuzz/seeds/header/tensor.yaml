version: 100
type: Tensor
scalarType: Complex64
dimensions:
- length:   5  # a comment
  type: AuxiliaryField
- &state {length: 3, type: "State"}
- *state
elements:
  type: TextFile
  rowMajor: 1
unit: 0.19D+00
metaData:
  halfGrid: true
  fermiEnergy: -0.25
  energies: [-1.5, 0.5]
nonZeroCondition: ~

"""Optimises the geometry of water with CCSD(T). It needs geomeTRIC: pip install geometric."""

import numpy as np
import tercet
from pyscf import gto, scf
from pyscf.geomopt.geometric_solver import optimize

mol = gto.M(atom="O 0 0 0; H 0 0.78 0.58; H 0 -0.78 0.58", basis="6-31g", verbose=0)
mf = scf.RHF(mol).density_fit().run()
optimised = optimize(tercet.CCSD(mf, frozen=1, triples=True))
optimised.tofile("water.xyz")

oxygen, *hydrogens = optimised.atom_coords(unit="Angstrom")
first, second = np.array(hydrogens) - oxygen
length = np.linalg.norm(first)
angle = np.degrees(np.arccos(first @ second / length / np.linalg.norm(second)))
print(f"O-H {length:.4f} Angstrom, H-O-H {angle:.2f} degrees")

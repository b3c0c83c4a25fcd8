"""Writes CCSD(T) energies and forces of several geometries as extended XYZ. It needs ASE."""

import ase.build
import ase.io
import tercet
from ase.calculators.singlepoint import SinglePointCalculator
from ase.units import Bohr, Hartree
from pyscf import gto, scf

water = ase.build.molecule("H2O")
mol = gto.M(atom=list(zip(water.symbols, water.positions, strict=True)), basis="6-31g", verbose=0)
mf = scf.RHF(mol).density_fit().run()
scanner = tercet.CCSD(mf, frozen=1, triples=True).nuc_grad_method().as_scanner()

with open("water.extxyz", "w") as file:
    for seed in range(3):
        atoms = water.copy()
        atoms.rattle(0.03, seed=seed)
        energy, gradient = scanner(atoms.positions)  # In the molecule's unit, Angstrom.
        forces = -gradient * Hartree / Bohr
        atoms.calc = SinglePointCalculator(atoms, energy=energy * Hartree, forces=forces)
        ase.io.write(file, atoms, format="extxyz")
        file.flush()  # What is finished outlasts an error in the next geometry.

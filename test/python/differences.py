"""Holds gradients and dipoles, at CCSD's default thresholds, to finite differences of energies.

test_forces.py runs these cases. As a script it needs only PySCF, and takes larger bases, more
directions, a GPU and ranks.
"""

import argparse
import itertools
import math
import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import tercet
from pyscf import df, gto, lib, scf

WATER = "O 0 0 0.1; H 0 0.76 -0.48; H 0 -0.76 -0.48"
BENT = "O 0 0.02 0.1; H 0.05 0.76 -0.48; H 0 -0.79 -0.48"
AMINO = "N 0 0 0; H 0 0.8 0.6; H 0 -0.8 0.6"
METHANE = [("C", (0, 0, 0))]
METHANE += [("H", (0.63 * x, 0.63 * y, 0.63 * x * y)) for x in (1, -1) for y in (1, -1)]
BENZENE = [
    (element, (radius * math.cos(n * math.pi / 3), radius * math.sin(n * math.pi / 3), 0))
    for element, radius in (("C", 1.397), ("H", 2.481))
    for n in range(6)
]
TIGHT = {"conv_tol": 1e-11, "conv_tol_normt": 1e-9, "max_cycle": 200}
REFERENCE = {**TIGHT, "backend": "cpu"}  # For the energies, each on one rank.
PROMISE = 1e-7
# In bohr and in units of the field. A cubic through four points errs by about 1e-10 at these.
STEP, FIELD = 5e-3, 1e-3
POINTS = np.array([-2, -1, 1, 2])
OFF_SYMMETRY = 1e-6 / lib.param.BOHR


class Case(NamedTuple):
    molecule: dict
    frozen: object = None
    triples: bool = True
    fit: str | None = None  # For the correlation alone.
    change: Callable = lambda mf: mf
    is_symmetric: bool = False  # Then it runs with labels too, and just off its symmetry.

    def mol(self, basis="sto-3g", **keywords):
        return gto.M(**{"basis": basis, "verbose": 0, **self.molecule, **keywords})

    def ccsd(self, mol, field=None, start=None, **options):
        mf = self.change(scf.HF(mol).density_fit("weigend"))
        if field is not None:
            hcore = mf.get_hcore() + np.tensordot(field, mol.intor("int1e_r"), 1)
            mf.get_hcore = lambda *_: hcore
        mf.run(start, conv_tol=1e-11, conv_tol_grad=1e-9, max_cycle=200, chkfile=None)
        assert mf.converged
        mycc = tercet.CCSD(mf, self.frozen, triples=self.triples, **options)
        return mycc.set(with_df=df.DF(mol, self.fit)) if self.fit else mycc


CASES = {
    "ccsd": Case({"atom": BENT}, triples=False),
    "open ccsd": Case({"atom": AMINO, "spin": 1}, 1, triples=False),
    "closed": Case({"atom": WATER}, is_symmetric=True),
    "open": Case({"atom": AMINO, "spin": 1}, is_symmetric=True),
    "frozen anywhere": Case({"atom": WATER, "basis": "6-31g"}, [0, 2, 12], is_symmetric=True),
    "frozen by spin, two fits": Case({"atom": AMINO, "spin": 1}, [[0, 6], [0]], fit="cc-pvdz-ri"),
    "hydroxyl": Case({"atom": "O 0 0 0; H 0 0 0.97", "spin": 1, "basis": "6-31g"}, 1),
    "no beta electrons": Case({"atom": "H 0 0 0; H 0 0 1; H 0 1 2", "spin": 3, "basis": "6-31g"}),
    "nothing to correlate": Case({"atom": "He 0 0 0; He 0 0 1", "basis": "sto-3g"}),
    "ecp": Case({"atom": "I 0 0 0; H 0 0.1 1.6", "basis": "lanl2dz", "ecp": {"I": "lanl2dz"}}),
    "x2c": Case({"atom": BENT}, 1, change=lambda mf: mf.x2c()),
    "ghost, cartesian, level shift": Case(
        {"atom": BENT + "; ghost-H 1 1 1", "cart": True},
        1,
        change=lambda mf: mf.set(level_shift=0.1),
    ),
    "methane": Case({"atom": METHANE}, 1, is_symmetric=True),
    "nitrogen": Case({"atom": "N 0 0 0; N 0 0 1.1", "basis": "6-31g"}, is_symmetric=True),
    "benzene": Case({"atom": BENZENE}, 6, is_symmetric=True),
}


def slope_of(energy, step):
    return np.polynomial.Polynomial.fit(
        step * POINTS, [energy(step * n) for n in POINTS], 3
    ).deriv()


def gradient_errors(case, basis="sto-3g", seed=0, **options):
    """Along a random direction. One curve serves the geometry and the one just off it."""
    mol = case.mol(basis)
    direction = np.random.default_rng(seed).normal(size=(mol.natm, 3))
    direction /= np.linalg.norm(direction)
    start = case.ccsd(mol)._scf.make_rdm1()

    def ccsd(distance, symmetry=False, **settings):
        atoms = zip(mol.elements, mol.atom_coords() + distance * direction, strict=True)
        moved = case.mol(basis, atom=list(atoms), unit="bohr", symmetry=symmetry)
        return case.ccsd(moved, start=start, **settings)

    slope = slope_of(lambda distance: ccsd(distance, **REFERENCE).run().e_tot, STEP)
    off = OFF_SYMMETRY / np.linalg.norm(direction, axis=1).max()
    errors = []
    ways = itertools.product((0, off), (False, True)) if case.is_symmetric else [(0, False)]
    for distance, symmetry in ways:
        gradients = ccsd(distance, symmetry, **options).nuc_grad_method()
        with warnings.catch_warnings():
            if distance and symmetry:
                warnings.filterwarnings("ignore", "tercet: .*labels")
            errors.append(np.vdot(gradients.kernel(), direction) - slope(distance))
        assert distance or bool(gradients.report.group) == symmetry
    return np.abs(errors)


def dipole_error(case, basis="sto-3g", seed=0, **options):
    mol = case.mol(basis)
    direction = np.random.default_rng(seed).normal(size=3)
    direction /= np.linalg.norm(direction)
    slope = slope_of(lambda x: case.ccsd(mol, x * direction, **REFERENCE).run().e_tot, FIELD)
    electrons = case.ccsd(mol, **options).dip_moment("AU") - mol.atom_charges() @ mol.atom_coords()
    return abs(electrons @ direction + slope(0))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=CASES, metavar="CASE")
    parser.add_argument("--basis", default="sto-3g", help="for cases that name none")
    parser.add_argument("--directions", type=int, default=1)
    parser.add_argument("--backend", default="cpu")
    parser.add_argument("--transport")
    parser.add_argument("--mpi", action="store_true", help="use all ranks of the launcher")
    args = parser.parse_args()
    options = {"backend": args.backend, "transport": args.transport}
    if args.mpi:
        from mpi4py import MPI

        options["comm"] = MPI.COMM_WORLD
    largest = 0
    for name in args.cases:
        runs = [(CASES[name], args.basis, seed) for seed in range(args.directions)]
        gradient = np.max([gradient_errors(*run, **options) for run in runs])
        has_dipole = name in ("closed", "open", "frozen anywhere", "frozen by spin, two fits")
        dipole = np.max([dipole_error(*run, **options) for run in runs]) if has_dipole else 0
        print(f"{name}: gradient {gradient:.1e}" + (f", dipole {dipole:.1e}" if has_dipole else ""))
        largest = np.max([largest, gradient, dipole])
    assert largest < PROMISE


if __name__ == "__main__":
    main()

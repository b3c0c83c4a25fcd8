"""CCSD along a series of geometries, each from the amplitudes of the one before."""

import copy
from typing import Any, NamedTuple

import numpy as np

from ._ccsd import CCSD
from ._errors import InputError
from ._pyscf_object import Calculation
from ._pyscf_problem import Problem
from ._semicanonical import contracted
from ._tensors import Array, Input

# Of the occupied spaces of two geometries. Below it, the last amplitudes are a poor start.
LEAST_OVERLAP = 0.9


def nearest_unitary(matrix: Array) -> Array:
    left, _, right = np.linalg.svd(matrix, full_matrices=False)
    return np.asarray(left @ right)


def frames_of(calculation: Calculation) -> list[list[Array]]:
    """[spin][occupied, virtual]: the active orbitals over Löwdin's functions, which move along."""
    mycc = calculation.mycc
    by_spin = map(calculation.by_spin, (mycc.mo_coeff, mycc.get_frozen_mask(), mycc.t1))
    return [
        np.split(nearest_unitary(orbitals)[:, mask], [len(t1)], axis=1)
        for orbitals, mask, t1 in zip(*by_spin, strict=True)
    ]


class Solution(NamedTuple):
    frames: list[list[Array]]
    t1: Any
    t2: Any

    def carried_to(self, calculation: Calculation) -> tuple[Any, Any]:
        """The amplitudes in its orbitals, whatever their signs and order; or None twice."""
        frames, turns = frames_of(calculation), {}
        for spin, old, new in zip(calculation.spins, self.frames, frames, strict=True):
            if [x.shape for x in old] != [x.shape for x in new]:
                return None, None
            holes, particles = (x.conj().T @ y for x, y in zip(old, new, strict=True))
            if (np.linalg.svd(holes, compute_uv=False) < LEAST_OVERLAP).any():
                return None, None
            turns[spin] = [nearest_unitary(holes), nearest_unitary(particles).conj()]
        singles = zip(calculation.by_spin(self.t1), calculation.spins, strict=True)
        doubles = zip(calculation.by_spin(self.t2), calculation.pairs, strict=True)
        t1 = [contracted(x, turns[spin]) for x, spin in singles]
        t2 = [
            contracted(x, [turns[spin][n] for n in (0, 1) for spin in (pair[:1], pair[1:])])
            for x, pair in doubles
        ]
        return calculation.from_spins(t1), calculation.from_spins(t2)


def detached(fit: Any) -> Any:
    """A copy to reset, which leaves the original its integrals and their file."""
    fit = copy.copy(fit)
    if hasattr(fit, "_cderi_to_save"):
        fit._cderi_to_save = None
    return fit


class Scanner(CCSD):
    """A copy of a `tercet.CCSD` that can be called with a molecule or a geometry, for `e_tot`."""

    __slots__ = ("_last",)

    def __init__(self, mycc: CCSD) -> None:
        for name in CCSD.__slots__:
            if name != "__weakref__":
                setattr(self, name, getattr(mycc, name))
        scf, ranks = mycc._scf, mycc._ranks()
        with ranks.together():
            pairs = (mycc.mo_coeff, scf.mo_coeff), (mycc.mo_occ, scf.mo_occ)
            if ranks.is_root and not all(np.array_equal(*pair) for pair in pairs):
                raise InputError(
                    "a scanner takes each geometry's orbitals from the SCF, so it cannot have "
                    "other orbitals than the SCF's, such as frozen natural orbitals"
                )
        self._scf = scf.copy().as_scanner()
        for name in "with_df", "with_x2c", "with_solvent":
            if getattr(scf, name, None):
                setattr(self._scf, name, detached(getattr(scf, name)))
        is_shared = mycc.with_df is not None and mycc.with_df is getattr(scf, "with_df", None)
        self.with_df = self._scf.with_df if is_shared else detached(mycc.with_df)
        self._last: Solution | None = None
        self._forget_but_start()

    def __call__(self, mol_or_geom: Any) -> float | None:
        self._move(mol_or_geom)
        return self.run().e_tot

    def _forget_but_start(self) -> None:
        if self.converged and self._problem and not self._problem.calculation.is_empty:
            self._last = Solution(frames_of(self._problem.calculation), self.t1, self.t2)
        self._forget()

    def _move(self, mol_or_geom: Any) -> None:
        self._forget_but_start()
        with self._ranks().together():
            self._scf(mol_or_geom)
            if self.with_df is not None and self.with_df is not getattr(self._scf, "with_df", None):
                self.with_df.reset(self.mol)
        self.mo_coeff, self.mo_occ = self._scf.mo_coeff, self._scf.mo_occ

    def _start(self, problem: Problem, amplitudes: tuple[Any, Any]) -> Input:
        last, self._last = self._last, None
        if last and all(x is None for x in amplitudes):
            amplitudes = last.carried_to(problem.calculation)
        return super()._start(problem, amplitudes)

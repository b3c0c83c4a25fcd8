"""The classes that stand in for PySCF's gradients. This module imports PySCF."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from pyscf import lib
from pyscf.grad.rhf import GradientsBase

from ._errors import InputError
from ._report import Report
from ._tensors import Array

if TYPE_CHECKING:
    from ._ccsd import CCSD
    from ._scanner import Scanner


class Gradients(GradientsBase):  # type: ignore[misc]
    """The derivative of `e_tot` of a `tercet.CCSD` by the atoms' positions, in Hartree/bohr."""

    base: CCSD
    atmlst: Any
    report: Report | None = None  # Of the run that gave the derivatives.

    def kernel(
        self, t1: Any = None, t2: Any = None, l1: Any = None, l2: Any = None, *, atmlst: Any = None
    ) -> Array:
        """[atom,x], for the atoms in `atmlst` or for all. It runs CCSD if that has not run."""
        if atmlst is not None:
            self.atmlst = atmlst
        self.mol, self.de = self.base.mol, None
        self.base._require_own(t1=t1, t2=t2, l1=l1, l2=l2)
        if str(self.unit).lower() not in ("au", "bohr"):
            raise InputError(f"unit is {self.unit!r}; gradients are in Hartree/bohr, which is 'au'")
        mycc, atoms, ranks = self.base, self._atoms(), self.base._ranks()
        properties = mycc._relax(mycc._current(ranks), ranks, forces=True)
        gradient: Array = (properties.gradient + self.grad_nuc())[atoms]
        self.de, self.report = gradient, properties.report
        if ranks.is_root:
            self._finalize()
        return gradient

    grad = kernel

    def dip_moment(self, **keywords: Any) -> Array:
        return self.base.dip_moment(**keywords)

    def as_scanner(self) -> GradientScanner:
        """A function that takes a molecule or a geometry, and returns `e_tot` and the gradient."""
        return self if isinstance(self, GradientScanner) else GradientScanner(self)

    def _atoms(self) -> Array:
        everyone = np.arange(self.mol.natm)
        if self.atmlst is None:
            return everyone
        if np.ndim(self.atmlst) != 1 or not np.isin(self.atmlst, everyone).all():
            raise InputError(
                f"atmlst is {self.atmlst!r}; expected a list of numbers from 0 to {everyone[-1]}"
            )
        return np.asarray(self.atmlst, int)


class GradientScanner(lib.GradScanner, Gradients):  # type: ignore[misc]
    base: Scanner

    def __call__(self, mol_or_geom: Any, **keywords: Any) -> tuple[float, Array]:
        self.base._move(mol_or_geom)
        gradient = self.kernel(**keywords)  # One run gives the energy too.
        return self.e_tot, gradient

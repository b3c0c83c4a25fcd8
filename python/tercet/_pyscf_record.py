"""The record of a PySCF calculation."""

import math
from typing import Any

import numpy as np

from ._pyscf_object import Calculation
from ._pyscf_symmetry import group_name
from ._record import SAME_ENERGY, Record, formula, rohf_diagnostic


def is_name(basis: Any) -> bool:
    return isinstance(basis, str) and "\n" not in basis


def as_text(frozen: Any) -> str:
    """A count or nested lists of orbitals, with runs such as 20-58 written short."""
    if np.isscalar(frozen):
        return str(frozen)
    if not all(map(np.isscalar, frozen)):
        return f"[{', '.join(map(as_text, frozen))}]"
    numbers = np.unique(list(frozen))
    runs = np.split(numbers, np.flatnonzero(np.diff(numbers) > 1) + 1) if len(numbers) else []
    return f"[{', '.join(f'{x[0]}-{x[-1]}' if len(x) > 1 else str(x[0]) for x in runs)}]"


def energy(mycc: Any, name: str) -> float | None:
    value = getattr(mycc, name, None)
    return None if value is None or not np.isfinite(value) else float(value.real)


def t1_diagnostic(calculation: Calculation) -> float | None:
    mycc = calculation.mycc
    if not calculation.unrestricted or calculation.has_k_points or mycc.mo_coeff is None:
        return None
    alpha, beta = (
        x[:, mask] for x, mask in zip(mycc.mo_coeff, mycc.get_frozen_mask(), strict=True)
    )
    return rohf_diagnostic(alpha.conj().T @ mycc._scf.get_ovlp() @ beta, *mycc.t1)


def with_relaxed_solvent(calculation: Calculation, record: Record) -> Record:
    """CCSD ran in the solvent's field of its own density, and (T) runs in that of the SCF's.

    The difference gives the Fock block a term that CCSD's energy lacks. What that has instead is
    the SCF's own block: its remaining gradient, or with ROHF one that cannot be told apart.
    """
    scf = calculation.mycc._scf
    gradient = scf.conv_tol_grad or math.sqrt(scf.conv_tol)
    block = gradient if record.t1_diagnostic is None else 1.0
    t1 = math.sqrt(sum(np.vdot(x, x).real for x in calculation.blocks("t1")))
    return record._replace(ccsd_has_fock_term=False, ccsd_tolerance=SAME_ENERGY + 2 * t1 * block)


def record_of(calculation: Calculation) -> Record:
    import pyscf
    from pyscf.cc.ccd import CCD

    mycc, mol = calculation.mycc, calculation.mycc.mol
    # These have CCSD's form and not its equations, so a total would be misnamed.
    has_total = not (isinstance(mycc, CCD) or getattr(mycc, "cc2", False))
    by_element = mol.basis if isinstance(mol.basis, dict) else {"": mol.basis}
    basis = ", ".join(
        (f"{element}: " if element else "") + (name if is_name(name) else "custom")
        for element, name in by_element.items()
    )
    record = Record(
        cells=len(mycc.kpts) if calculation.has_k_points else 1,
        program=f"PySCF {pyscf.__version__}",
        molecule=formula(x for n, x in enumerate(mol.elements) if mol.atom_charge(n)) or None,
        basis=basis if mol.natm else None,
        frozen=as_text(0 if mycc.frozen is None else mycc.frozen),
        point_group=group_name(calculation),
        scf_energy=energy(mycc, "e_hf") if has_total else None,
        fno_energy=energy(mycc, "delta_emp2"),
        t1_diagnostic=None if calculation.is_empty else t1_diagnostic(calculation),
    )
    if not calculation.has_own_amplitudes or calculation.is_empty:
        return record._replace(ccsd_energy=0.0 if calculation.is_empty else None)
    record = record._replace(ccsd_energy=energy(mycc, "e_corr"), ccsd_tolerance=SAME_ENERGY)
    if hasattr(mycc, "with_solvent") and not mycc.with_solvent.frozen:
        return with_relaxed_solvent(calculation, record)
    return record if calculation.has_fock_term else record._replace(ccsd_has_fock_term=False)

"""Refuses whatever would make a relaxed density or a force wrong, and names it."""

from typing import Any

import numpy as np

from ._errors import InputError
from ._pyscf_object import class_name
from ._pyscf_vertex import fit_of
from ._response import Kind, MeanField, Orbitals

# Hartree. A default SCF leaves 1e-5 or less between occupied and virtual orbitals.
MOST_GRADIENT = 1e-4
DEGENERATE = 1e-4  # Hartree
MOST_MIXING = 1e-3  # The angle between a frozen orbital and the canonical one.


def refuse_any(what: str, causes: dict[str, object]) -> None:
    for cause, applies in causes.items():
        if applies:
            raise InputError(f"there are no {what} with {cause}")


def origin(scf: Any, method: str) -> str:
    return str(getattr(getattr(scf, method), "__module__", None))


def is_plain_fit(fit: Any) -> bool:
    return class_name(fit) == "pyscf.df.df.DF"


def check_response(scf: Any, fit: Any) -> None:
    """For the orbital response, which any one-electron Hamiltonian leaves as it is."""
    causes = {
        "a periodic cell": hasattr(scf.mol, "lattice_vectors"),
        "ROHF; use UHF": scf.istype("ROHF"),
        "GHF": scf.istype("GHF"),
        "a solvent model": hasattr(scf, "with_solvent"),
        "smearing": getattr(scf, "sigma", None),
        "exact integrals or seminumerical exchange in the SCF; use density_fit()": not fit_of(scf),
        "exact integrals in CCSD; set with_df": fit is None,
        "exact integrals for exchange (only_dfj)": getattr(scf, "only_dfj", False),
        "an unconverged SCF": not scf.converged,
    }
    refuse_any("forces or relaxed densities", causes)


def check_forces(scf: Any, fit: Any, spins: list[Orbitals]) -> None:
    """For the derivative integrals."""
    from pyscf import gto

    mol, x2c = scf.mol, getattr(scf, "with_x2c", None)
    plain = "pyscf.scf.hf"
    nuclei = gto.mole.energy_nuc(mol)
    causes = {
        "QM/MM": hasattr(scf, "mm_mol"),
        "X2C in a basis of its own or an atomic approximation": (
            x2c and (x2c.basis is not None or x2c.approx.upper() != "1E")
        ),
        "a changed get_hcore, such as a field": (
            origin(scf, "get_hcore") not in (plain, "pyscf.x2c.sfx2c1e")
        ),
        "a changed get_ovlp": origin(scf, "get_ovlp") != plain,
        "a changed energy_nuc": (
            origin(scf, "energy_nuc") != plain or abs(scf.energy_nuc() - nuclei) > 1e-10
        ),
        "a dispersion or gCP correction": getattr(scf, "disp", None) or getattr(scf, "gcp", None),
        "a changed energy_tot": origin(scf, "energy_tot") != plain,
        "GTH pseudopotentials": mol._pseudo,
        "a range-separated Coulomb operator": mol.omega,
        "a fit other than pyscf.df.DF": not (is_plain_fit(fit) and is_plain_fit(scf.with_df)),
        "a linearly dependent basis, or fewer orbitals than basis functions": (
            any(len(x.kinds) != mol.nao for x in spins)
        ),
    }
    refuse_any("forces", causes)


def check_orbitals(field: MeanField) -> None:
    """They must meet the conditions whose response is taken. Active ones may be mixed freely."""
    for x, fock in zip(field.spins, field.focks, strict=True):
        if (left := abs(fock[x.occupied.stop :, x.occupied]).max(initial=0)) > MOST_GRADIENT:
            raise InputError(
                "there are no forces or relaxed densities with other orbitals than the SCF's, or "
                f"an unconverged SCF: the Fock matrix has {left:.1e} between an occupied and a "
                "virtual one"
            )
        for kinds in (Kind.FROZEN_OCCUPIED, Kind.OCCUPIED), (Kind.FROZEN_VIRTUAL, Kind.VIRTUAL):
            frozen, active = (x.span(kind, kind) for kind in kinds)
            (e, u), (f, v) = (np.linalg.eigh(fock[span, span]) for span in (frozen, active))
            gaps, coupling = abs(e[:, None] - f), abs(u.T @ fock[frozen, active] @ v)
            causes = {
                "a frozen orbital that is degenerate with an active one; freeze both or neither": (
                    gaps.min(initial=np.inf) < DEGENERATE
                ),
                "frozen natural orbitals, or other frozen orbitals than those of a well converged "
                "SCF": (coupling > MOST_MIXING * gaps).any(),
            }
            refuse_any("forces or relaxed densities", causes)

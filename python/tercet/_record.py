"""What is recorded of a calculation, as in tercet/calculation.hpp."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

# Hartree. The same amplitudes and integrals give one energy, however loosely CCSD has converged.
SAME_ENERGY = 1e-7
NESTING_ROUNDING = 1e-10  # Of the squared overlap between the occupied orbitals of the two spins.


class Record(NamedTuple):
    cells: int | None = None
    method: str | None = None
    warnings: Sequence[str] | None = None
    program: str | None = None
    molecule: str | None = None
    basis: str | None = None
    frozen: str | int | None = None
    point_group: str | None = None
    fno_energy: float | None = None
    ccsd_tolerance: float | None = None
    ccsd_error: float | None = None
    ccsd_has_fock_term: bool | None = None
    ccsd_energy: float | None = None
    scf_energy: float | None = None
    t1_diagnostic: float | None = None
    solve_ccsd: bool | None = None

    def by_key(self) -> dict[str, Any]:
        """What is known, by the keys of Calculation.yaml."""
        known = ((name.split("_"), x) for name, x in self._asdict().items() if x is not None)
        return {first + "".join(map(str.capitalize, rest)): x for (first, *rest), x in known}


def formula(elements: Iterable[str]) -> str:
    """In Hill's order."""
    counts = Counter(element.capitalize() for element in elements)
    order = sorted(counts, key=lambda name: ("C" in counts and name not in ("C", "H"), name))
    return "".join(name + (str(counts[name]) if counts[name] > 1 else "") for name in order)


def rohf_diagnostic(overlap: Any, t1a: Any, t1b: Any) -> float | None:
    """Jayatilaka and Lee's T1, or None if the orbitals are not those of an ROHF.

    It leaves out the part of t1[i,a] that only polarises the spins: the difference between the two
    where both can be excited. `overlap` is between the active α orbitals and the β ones.
    """
    na, nb = len(t1a), len(t1b)
    holes, particles = overlap[:na, :nb], overlap[na:, nb:]
    if na == nb or abs(np.vdot(holes, holes) - min(na, nb)) > NESTING_ROUNDING:
        return None
    shared_b = holes.T @ holes.conj() @ t1b @ particles.T @ particles.conj()
    polarising = holes.T @ t1a @ particles.conj() - shared_b
    squares = 2 * np.vdot(t1a, t1a) + 2 * np.vdot(t1b, t1b) - np.vdot(polarising, polarising)
    return float(np.sqrt(squares.real / (4 * (na + nb))))

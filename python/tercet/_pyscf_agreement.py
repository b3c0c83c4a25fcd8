"""Makes a PySCF object give the same tensors on every rank, and in every call."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ._errors import InputError
from ._options import Options, is_on
from ._pyscf_object import Calculation
from ._ranks import Ranks


def from_root(ranks: Ranks, mol: Any, details: object, values: object) -> Any:
    """Rank 0's `values`, if all ranks hold the same molecule and `details`."""
    system = mol.atom_coords().tolist(), mol.nao, details
    root_system, values = ranks.broadcast((system, values))
    with ranks.together():
        if system != root_system:
            raise InputError("the ranks of comm hold different molecules, bases or frozen orbitals")
    return values


def adopt_root_orbitals(calculation: Calculation, ranks: Ranks) -> None:
    """Ranks that each ran SCF may differ in their orbitals' signs, so theirs must not mix."""
    mycc = calculation.mycc
    names = [] if calculation.is_empty else calculation.amplitudes
    amplitudes = [block for _, doubles in names for block in calculation.blocks(doubles)]
    sizes = np.asarray(getattr(mycc, "kpts", ())).tolist(), [t2.shape for t2 in amplitudes]
    singles = {name: getattr(mycc, name) for name, _ in names}
    mine = mycc.mo_coeff, singles, [t2.dtype for t2 in amplitudes]
    orbitals, singles, types = from_root(ranks, mycc.mol, sizes, mine)
    with ranks.together():
        if (
            calculation.eris is not None
            and orbitals is not None
            and not has_orbitals(calculation, orbitals)
        ):
            raise InputError("the ranks of comm hold different orbitals, so leave out eris")
        if not ranks.is_root:
            amplitudes = [np.empty(x.shape, t) for x, t in zip(amplitudes, types, strict=True)]
    for t2 in amplitudes:
        for pair in np.ndindex(t2.shape[:2]):  # In pieces, as MPI counts in 32 bits.
            piece = ranks.broadcast(t2[pair] if ranks.is_root else None)
            if not ranks.is_root:
                t2[pair] = piece
    for one, two in names:
        mycc.mo_coeff = orbitals
        setattr(mycc, one, singles[one])
        calculation.set_blocks(two, [amplitudes.pop(0) for _ in calculation.pairs])


def has_orbitals(calculation: Calculation, orbitals: Any) -> bool:
    mine, theirs = (
        np.concatenate([each.ravel() for spin in calculation.split(value) for each in spin])
        for value in (calculation.mycc.mo_coeff, orbitals)
    )
    return mine.shape == theirs.shape and np.allclose(mine, theirs, rtol=0, atol=1e-12)


@contextmanager
def repeatable(calculation: Calculation, options: Options) -> Iterator[None]:
    """In a run with a checkpoint, makes the tensors the same to the bit for its fingerprint.

    PySCF's threads add up their parts of the Fock matrix, and of a cell's integrals, in the
    order in which they finish. So those get one thread. A molecule's integrals keep them all.
    """
    from pyscf import lib

    if not is_on("checkpoint", options.get("checkpoint"), bool(options.get("checkpoint_path"))):
        yield
        return

    def get_veff(*arguments: Any, **keywords: Any) -> Any:
        with lib.with_omp_threads(1):
            return threaded(*arguments, **keywords)

    # On a copy, or PySCF would cache integrals in the original and next take another route.
    scf = calculation.mycc._scf.copy()
    threaded, scf.get_veff = scf.get_veff, get_veff
    threads = 1 if calculation.is_periodic else None
    try:
        with lib.temporary_env(calculation.mycc, _scf=scf), lib.with_omp_threads(threads):
            calculation.is_repeatable = True
            yield
    finally:
        calculation.is_repeatable = False
        del scf.get_veff

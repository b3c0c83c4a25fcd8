"""A PySCF molecule's exact integrals, with the occupied index transformed first."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from ._coulomb import Coulomb, Pair, occupied_first
from ._stores import Budget, Store
from ._tensors import Array

BUFFER_SHARE = 1 / 4  # Of max_memory, for integrals that are half transformed.
SMALLEST_SHARE = 1 / 16  # Of max_memory: the results' budget in a process that has used it all.
MOST_DIRECT_MB = 1000  # Larger buffers only delay the writing that runs beside the integrals.
TRANSPOSED_ROWS = 256  # At a time, so that they stay in a core's cache.


def budget_of(mycc: Any) -> Budget:
    from pyscf import lib

    free = mycc.max_memory * (1 - BUFFER_SHARE) - lib.current_memory()[0]
    return Budget(1e6 * max(free, mycc.max_memory * SMALLEST_SHARE), lib.param.TMPDIR)


def ao2mo_module(mycc: Any) -> str | None:
    return getattr(getattr(mycc.ao2mo, "__func__", None), "__module__", None)


def has_plain_ao2mo(mycc: Any) -> bool:
    return ao2mo_module(mycc) in ("pyscf.cc.ccsd", "pyscf.cc.uccsd")


def density_fit(mycc: Any) -> Any:
    """The fit from which `mycc.ao2mo` makes all its integrals, if it is sure to use one."""
    if ao2mo_module(mycc) in ("pyscf.cc.dfccsd", "pyscf.cc.dfuccsd"):
        return mycc.with_df
    if has_plain_ao2mo(mycc) and mycc._scf._eri is None:
        return getattr(mycc._scf, "with_df", None)
    return None


def has_exact_integrals(mycc: Any) -> bool:
    """Whether `mycc.ao2mo` is sure to transform the real integrals of the SCF or its molecule."""
    orbitals, stored = np.asarray(mycc.mo_coeff), mycc._scf._eri
    if not has_plain_ao2mo(mycc) or getattr(mycc._scf, "with_df", None) or orbitals.dtype != float:
        return False
    pairs = orbitals.shape[-2] * (orbitals.shape[-2] + 1) // 2
    return stored is None or (
        np.asarray(stored).dtype == float
        and np.size(stored) in (pairs**2, pairs * (pairs + 1) // 2)
    )


def half_transformed(eri: Array, pair: Pair) -> Array:
    """(μν|ix) as [μν,i,x]. PySCF's `incore.half_e1` adds a transposition that takes one thread."""
    from pyscf.ao2mo import _ao2mo

    library = _ao2mo.libao2mo
    nao, (no, nx) = len(pair.bra), pair.shape
    pairs = nao * (nao + 1) // 2
    eri, orbitals = np.ascontiguousarray(eri), np.asfortranarray(np.hstack(pair))
    result = np.empty((pairs, no, nx))
    library.AO2MOnr_e1incore_drv(
        library.AO2MOtranse1_incore_s4 if eri.size == pairs**2 else library.AO2MOtranse1_incore_s8,
        library.AO2MOmmm_nr_s2_iltj if no <= nx else library.AO2MOmmm_nr_s2_igtj,
        *(array.ctypes for array in (result, eri, orbitals)),
        *(0, pairs, nao, 0, no, no, nx),
    )
    return result


def transposed(matrix: Array, out: Array) -> Array:
    """On all of PySCF's threads, where its `lib.transpose` takes one."""
    from pyscf import lib

    spans = (slice(n, n + TRANSPOSED_ROWS) for n in range(0, len(matrix), TRANSPOSED_ROWS))
    with ThreadPoolExecutor(lib.num_threads()) as threads:
        list(threads.map(lambda span: np.copyto(out[:, span], matrix[span].T), spans))
    return out


def stored_halves(mycc: Any, pair: Pair) -> Iterator[Array]:
    """(ix|μν) for each i, packed in μν. Each takes the place of the last."""
    (nao, no), nx = pair.bra.shape, pair.ket.shape[1]
    # Not by the memory that is free: the batch decides the rounding, which a checkpoint would see.
    most = max(1, int(1e6 * mycc.max_memory * BUFFER_SHARE) // (4 * nx * nao * (nao + 1)) - 2)
    rows = np.empty((nx, nao * (nao + 1) // 2))
    for batch in np.array_split(pair.bra, -(-no // most), axis=1):
        halves = half_transformed(mycc._scf._eri, Pair(batch, pair.ket))
        for i in range(batch.shape[1]):
            yield transposed(halves[:, i], rows)
        del halves


def direct_halves(mycc: Any, pair: Pair) -> Iterator[Array]:
    """Likewise, with μν in the order of their shells. A file spares a second pass over them."""
    from pyscf import lib
    from pyscf.ao2mo import outcore

    no, nx = pair.shape
    memory = min(mycc.max_memory * BUFFER_SHARE, MOST_DIRECT_MB)
    file = lib.H5TmpFile()
    outcore.half_e1(mycc.mol, pair, file, aosym="s4", max_memory=memory, verbose=0, compact=False)
    rows = None
    for i in range(no):
        rows = outcore._load_from_h5g(file["0"], i * nx, (i + 1) * nx, rows)
        yield rows


def finish(half: Array, pair: Pair, shells: Array | None, out: Array) -> None:
    from pyscf import lib
    from pyscf.ao2mo import _ao2mo

    m, n = pair.shape
    if pair.bra is pair.ket:
        packed = _ao2mo.nr_e2(half, pair.bra, (0, m, 0, m), "s4", "s2", ao_loc=shells)
        lib.unpack_tril(packed, out=out)
    else:
        _ao2mo.nr_e2(half, np.hstack(pair), (0, m, m, m + n), "s4", "s1", out, shells)


def exact(mycc: Any, budget: Budget) -> Coulomb:
    def coulomb(firsts: Sequence[Pair], second: Pair, by_ket: bool = False) -> list[Store]:
        second = occupied_first(second, by_ket)
        stores = [budget.store(second.shape + first.shape) for first in firsts]
        if 0 in second.shape:
            return stores
        is_direct = mycc._scf._eri is None
        shells = mycc.mol.ao_loc_nr() if is_direct else None
        for i, half in enumerate((direct_halves if is_direct else stored_halves)(mycc, second)):
            for first, store in zip(firsts, stores, strict=True):
                if 0 not in first.shape:
                    finish(half, first, shells, store.view()[i])
        return stores

    return coulomb

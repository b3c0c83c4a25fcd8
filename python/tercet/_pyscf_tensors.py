"""Takes tercet's tensors from a PySCF object: the very ones that its `ccsd_t` would use.

PySCF keeps chemists' integrals, (pr|qs) = ⟨pq|rs⟩, with the occupied indices first.
"""

import functools
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ._arrays import as_doubles
from ._errors import InputError
from ._tensors import Array, Blocks, Input, Tensor

# Hartree. Below this the Fock block is rounding noise, and its term is smaller still.
NEGLIGIBLE_FOCK = 1e-12


def check_kind(mycc: Any) -> None:
    from pyscf import cc

    kind = f"{type(mycc).__module__}.{type(mycc).__name__}"
    if not isinstance(mycc, cc.ccsd.CCSDBase):
        raise InputError(f"expected a PySCF CCSD object, but got {kind}")
    if hasattr(mycc, "kpts"):
        raise InputError(f"{kind} has k-points; tercet takes a supercell at a single point")
    if isinstance(mycc, cc.uccsd.UCCSD | cc.gccsd.GCCSD) or not np.isin(mycc.mo_occ, (0, 2)).all():
        raise InputError(f"{kind} is open-shell or in spin orbitals; tercet needs a closed shell")
    if not isinstance(mycc, cc.ccsd.CCSD):
        raise InputError(f"{kind} is not CCSD, whose triples tercet computes")


def check_amplitudes(mycc: Any) -> None:
    if mycc.t1 is None or mycc.t2 is None:
        raise InputError("the CCSD object has no amplitudes; call its kernel() first")
    no, nv = int(mycc.nocc), int(mycc.nmo - mycc.nocc)
    if (np.shape(mycc.t1), np.shape(mycc.t2)) != ((no, nv), (no, no, nv, nv)):
        raise InputError(
            f"t1 and t2 have the shapes {np.shape(mycc.t1)} and {np.shape(mycc.t2)}, but {no} "
            f"occupied and {nv} virtual orbitals are active; has `frozen` changed since CCSD ran?"
        )


def density_fit(mycc: Any) -> Any:
    """The fit from which `mycc.ao2mo` makes all its integrals, if it is sure to use one."""
    from pyscf.cc import ccsd, dfccsd

    transform = getattr(mycc.ao2mo, "__func__", None)
    if transform is dfccsd.RCCSD.ao2mo:
        return mycc.with_df
    if transform is ccsd.CCSD.ao2mo and mycc._scf._eri is None:
        return getattr(mycc._scf, "with_df", None)
    return None


def pair_positions(size: int) -> Array:
    """Where [p,q] of a symmetric matrix lies in its packed lower half."""
    p, q = np.ogrid[:size, :size]
    larger = np.maximum(p, q)
    return np.asarray(larger * (larger + 1) // 2 + np.minimum(p, q))


def vertex(fit: Any, orbitals: Array) -> Blocks:
    """Γ[G,p,q], of which only the symmetric half is held."""
    from pyscf.ao2mo import _ao2mo

    size = orbitals.shape[1]
    orbitals = np.asfortranarray(orbitals)
    packed = np.empty((size * (size + 1) // 2, fit.get_naoaux()))
    done = 0
    for block in fit.loop():
        part = _ao2mo.nr_e2(block, orbitals, (0, size, 0, size), aosym="s2", mosym="s2")
        packed[:, done : done + len(part)] = part.T
        done += len(part)
    pairs = pair_positions(size)
    return Blocks((done, size, size), packed.dtype, lambda g, p, q: packed[pairs[q, p], g].T)


def ppph(eris: Any, no: int, nv: int) -> Blocks:
    """⟨ab|ci⟩ = conj (ib|ca), read from `eris.ovvv`, which may be packed and may be on disk."""
    # The functions go through `eris`, to keep it alive: its files are deleted with it.
    dtype = np.result_type(eris.ovvv.dtype, np.float64)
    pairs = pair_positions(nv)

    @functools.lru_cache(maxsize=1)  # Blocks come in the order of i, many for each.
    def packed(i: int) -> Array:
        return np.asarray(eris.ovvv[i])

    def make(a: slice, b: slice, c: slice, i: slice) -> Array:
        if eris.ovvv.ndim == 4:
            ibca = np.conj(eris.ovvv[i, b, c, a])
        else:
            ibca = np.stack([packed(n)[b][:, pairs[c, a]] for n in range(no)[i]])
        return np.asarray(ibca.transpose(3, 1, 2, 0), dtype)

    return Blocks((nv, nv, nv, no), dtype, make)


def stored_integrals(eris: Any, no: int, nv: int) -> dict[str, Tensor]:
    return {
        "v_pphh": as_doubles("eris.ovov", eris.ovov).conj().transpose(1, 3, 0, 2),
        "v_hhhp": as_doubles("eris.ovoo", eris.ovoo).transpose(2, 0, 3, 1),
        "v_ppph": ppph(eris, no, nv),
    }


def integrals(mycc: Any, eris: Any) -> tuple[Any, dict[str, Tensor]]:
    """PySCF's holder of the Fock matrix, and the vertex or the three integrals."""
    from pyscf import cc, lib

    if eris is None and (fit := density_fit(mycc)):
        eris = cc.ccsd._ChemistsERIs()._common_init_(mycc)
        return eris, {"vertex": vertex(fit, eris.mo_coeff)}
    if eris is None:
        with lib.temporary_env(mycc, direct=True):  # Spares the disk (ab|cd), which (T) never uses.
            eris = mycc.ao2mo(mycc.mo_coeff)
    return eris, stored_integrals(eris, *mycc.t1.shape)


@contextmanager
def repeatable(mycc: Any) -> Iterator[None]:
    """Makes `tensors_of` give the same bits every time, as a checkpoint's fingerprint needs.

    PySCF's threads add up their parts of the Fock matrix, and of a cell's integrals, in the order
    in which they finish. So those get one thread. A molecule's integrals keep them all.
    """
    from pyscf import lib

    def get_veff(*arguments: Any, **keywords: Any) -> Any:
        with lib.with_omp_threads(1):
            return threaded(*arguments, **keywords)

    # On a copy, since PySCF would cache integrals in the original and take another route next time.
    scf = mycc._scf.copy()
    threaded, scf.get_veff = scf.get_veff, get_veff
    threads = 1 if hasattr(mycc.mol, "lattice_vectors") else None
    try:
        with lib.temporary_env(mycc, _scf=scf), lib.with_omp_threads(threads):
            yield
    finally:
        del scf.get_veff


def tensors_of(mycc: Any, eris: Any) -> Input:
    eris, tensors = integrals(mycc, eris)
    no = len(mycc.t1)
    eps = as_doubles("eris.mo_energy", eris.mo_energy)
    tensors["eps_h"], tensors["eps_p"] = eps[:no], eps[no:]
    tensors["t1"] = as_doubles("t1", mycc.t1).T
    # As t2[i,j,a,b] = t2[j,i,b,a], the plain transpose serves, and it is contiguous.
    tensors["t2"] = as_doubles("t2", mycc.t2).T
    fock = as_doubles("eris.fock", eris.fock[no:, :no])
    if not (abs(fock) < NEGLIGIBLE_FOCK).all():
        tensors["fock_ph"] = fock
    return Input(tensors, half_grid="vertex" in tensors)

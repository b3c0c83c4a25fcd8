"""The Coulomb vertex of any PySCF SCF, from a density fit or from Cholesky factors."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from . import _cholesky
from ._errors import InputError
from ._tensors import Array

BLOCK_BYTES = 200e6  # Of factors that are unpacked at a time.


class Factors(NamedTuple):
    """L[G,μν], with μ ≥ ν packed, in blocks of G."""

    length: int
    blocks: Callable[[], Iterable[Array]]


def fit_of(scf: Any) -> Any:
    """Seminumerical exchange is a `with_df` too, but no fit."""
    fit = getattr(scf, "with_df", None)
    return fit if hasattr(fit, "loop") else None


def check_gamma_point(scf: Any) -> None:
    from pyscf.pbc.scf import khf

    if isinstance(scf, khf.KSCF) or np.any(scf.kpt):
        raise InputError(
            "tercet solves CCSD at the Gamma point only; with k-points, run PySCF's KRCCSD or "
            "KUCCSD and give it to tercet.ccsd_t, or use a supercell"
        )
    if scf.mol.dimension == 2 and scf.mol.low_dim_ft_type != "inf_vacuum":
        raise InputError("the Coulomb kernel of a 2D cell has a negative part, so it has no vertex")


def is_of_same_system(scf: Any, fit: Any) -> bool:
    from pyscf.gto import PTR_ENV_START

    def numbers(mol: Any) -> Array:
        lattice = mol.lattice_vectors() if hasattr(mol, "lattice_vectors") else []
        return np.hstack([mol.cart, mol._bas.ravel(), mol._env[PTR_ENV_START:], np.ravel(lattice)])

    ours, theirs = numbers(scf.mol), numbers(getattr(fit, "cell", None) or fit.mol)
    return ours.shape == theirs.shape and np.allclose(ours, theirs, rtol=0, atol=1e-10)


def factors_of(scf: Any, fit: Any, nao: int, tolerance: float) -> Factors:
    if fit is None:
        if scf._eri is None and hasattr(scf.mol, "lattice_vectors"):
            raise InputError("a cell's integrals come from with_df, so that cannot be None")
        factors = _cholesky.factors_of(scf, nao, tolerance)
        return Factors(sum(map(len, factors)), lambda: factors)
    if not hasattr(fit, "loop"):
        raise InputError(f"with_df is {fit!r}; expected a density fit of PySCF, or None")
    if not is_of_same_system(scf, fit):
        raise InputError("with_df is of another geometry or basis than the SCF")
    return Factors(fit.get_naoaux(), fit.loop)


def vertex_of(factors: Factors, orbitals: Array, nao: int) -> Array:
    """Γ[G,p,q]. Spin orbitals have two sets of rows, one for each spin."""
    from pyscf import lib

    size = orbitals.shape[1]
    vertex = np.empty((factors.length, size, size), orbitals.dtype)
    if size == 0:  # All orbitals of one spin are frozen.
        return vertex
    done, step = 0, max(1, min(factors.length, int(BLOCK_BYTES / 8 / nao**2)))
    # Used again for each block, as fresh pages would cost more than the products.
    unpacked, halves = np.empty((step, nao, nao)), np.empty((step, nao, size), orbitals.dtype)
    for block in factors.blocks():
        for start in range(0, len(block), step):
            whole = lib.unpack_tril(np.ascontiguousarray(block[start : start + step]), out=unpacked)
            half, out = halves[: len(whole)], vertex[done : done + len(whole)]
            for spin, rows in enumerate(orbitals.reshape(-1, nao, size)):
                np.matmul(whole.reshape(-1, nao), rows, out=half.reshape(-1, size))
                if spin == 0:
                    np.matmul(rows.conj().T, half, out=out)
                else:
                    out += rows.conj().T @ half
            done += len(whole)
    return vertex[:done]

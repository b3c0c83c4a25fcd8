"""Takes derivatives by integrals on to the positions of the atoms, by PySCF's own derivatives."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ._errors import InputError
from ._response import Orbitals, blocks_of
from ._tensors import Array

INTEGRAL_BYTES = 200e6  # Of derivative integrals at a time: enough shells for many threads.
SAME_INTEGRAL = 1e-9
# The least eigenvalue of the normalised metric. Rounding puts about 1e-21 over it into the forces.
DEPENDENT = 1e-12


def by_atom(mol: Any, of_functions: Array) -> Array:
    """Sums [x,μ] to [atom,x]."""
    return np.array([of_functions[:, a:b].sum(axis=1) for a, b in mol.aoslice_by_atom()[:, 2:]])


def one_electron_gradient(scf: Any, d_hcore: Array, d_overlap: Array) -> Array:
    from pyscf.grad import rhf

    mol = scf.mol
    hcore_by = rhf.Gradients(scf).hcore_generator(mol)
    gradient = np.array([np.einsum("xij,ij->x", hcore_by(n), d_hcore) for n in range(mol.natm)])
    return np.asarray(
        gradient + 2 * by_atom(mol, np.einsum("xij,ij->xi", rhf.get_ovlp(mol), d_overlap))
    )


def metric_root(fit: Any) -> Array:
    """The Cholesky factor R of the metric (P|Q), if the fit's factors are R⁻¹(P|μν)."""
    from pyscf import df
    from scipy.linalg import cholesky

    length, mol, auxmol = fit.get_naoaux(), fit.mol, fit.auxmol  # The first builds the last.
    foreign = InputError(
        "there are no forces with a fit whose _cderi PySCF did not make from its auxbasis at this "
        "geometry"
    )
    if auxmol is None:
        raise foreign
    metric = auxmol.intor("int2c2e", hermi=1)
    norms = np.sqrt(metric.diagonal())
    if np.linalg.eigvalsh(metric / np.outer(norms, norms))[0] < DEPENDENT:
        raise InputError(
            "there are no forces with a linearly dependent fit; choose another auxbasis"
        )
    root: Array = cholesky(metric, lower=True)  # PySCF's own call, so it rounds alike.
    # The last function with all others, which involves every atom.
    shells = (mol.nbas - 1, mol.nbas, 0, mol.nbas, 0, auxmol.nbas)
    integrals = df.incore.aux_e2(mol, auxmol, shls_slice=shells)[-1].T
    factors = np.vstack([block[:, -mol.nao :].copy() for block in fit.loop()])
    if length != len(root) or not abs(root @ factors - integrals).max() < SAME_INTEGRAL:
        raise foreign
    return root


def d_factors_of(
    length: int, spins: list[Orbitals], add: Callable[[int, slice, Array], None]
) -> Array:
    """[G,μν] with μ ≥ ν, from the derivative by Γ that `add(spin, block of G, out)` adds."""
    nao, size = spins[0].columns.shape
    lower = np.flatnonzero(np.tri(nao))
    d_factors = np.zeros((length, len(lower)))
    blocks = blocks_of(length, nao**2)
    # Used again for each block, as fresh pages would cost more than the products.
    rooms = [np.empty((blocks[0].stop, *x)) for x in ((size, size), (size, nao), (nao, nao))]
    for block in blocks:
        d_vertex, half, whole = (room[: block.stop - block.start] for room in rooms)
        for s, orbitals in enumerate(spins):
            d_vertex[...] = 0
            add(s, block, d_vertex)
            np.matmul(d_vertex.reshape(-1, size), orbitals.columns.T, out=half.reshape(-1, nao))
            np.matmul(orbitals.columns, half, out=whole)
            d_factors[block] += whole.reshape(-1, nao**2).take(lower, axis=1)
    return d_factors


def fit_gradient(fit: Any, root: Array, d_factors: Array) -> Array:
    """`d_factors` is overwritten. All of NumPy's products come before PySCF's integrals."""
    from pyscf import df, lib
    from pyscf.ao2mo.outcore import balance_partition

    mol, auxmol, nao = fit.mol, fit.auxmol, fit.mol.nao
    diagonal = np.cumsum(np.arange(1, nao + 1)) - 1
    inverse = np.linalg.inv(root).T
    # Symmetric, as the energy does not change if the index G is rotated.
    products = np.hstack(
        [2 * (d_factors @ x.T) - d_factors[:, diagonal] @ x[:, diagonal].T for x in fit.loop()]
    )
    d_metric = -inverse @ (products + products.T) @ inverse.T / 4
    for block in blocks_of(*d_factors.shape):  # In place, since `inverse` is upper triangular.
        d_factors[block] = inverse[block, block.start :] @ d_factors[block.start :]

    # An integral's derivative by a function's centre is minus that by the electron's position.
    on_fit = -2 * np.einsum("xPQ,PQ->xP", auxmol.intor("int2c2e_ip1"), d_metric)
    on_basis = np.zeros((3, nao))
    starts = auxmol.ao_loc
    most = max(int(INTEGRAL_BYTES / 24 / nao**2), np.diff(starts).max())
    parts = balance_partition(starts, most)
    room = np.empty((4, max(count for *_, count in parts), nao, nao))
    for first, last, _ in parts:
        block, shells = slice(starts[first], starts[last]), (0, mol.nbas, 0, mol.nbas, first, last)
        integrals = df.incore.aux_e2(mol, auxmol, "int3c2e_ip1", out=room[:3], shls_slice=shells)
        weights = lib.unpack_tril(d_factors[block], out=room[3])
        sums = 2 * np.einsum("xPji,Pji->xPi", integrals.transpose(0, 3, 2, 1), weights)
        on_basis -= sums.sum(axis=1)
        on_fit[:, block] += sums.sum(axis=2)  # Moving all three centres changes nothing.
    return np.asarray(by_atom(mol, on_basis) + by_atom(auxmol, on_fit))

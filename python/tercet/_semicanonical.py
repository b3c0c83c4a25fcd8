"""The rotation to orbitals in which the occupied and the virtual Fock block are diagonal."""

import numpy as np

from ._stores import Budget
from ._tensors import Array, Key, Tensor, is_occupied

# Hartree. Fock elements between labels that are larger than this mean a broken symmetry.
FOCK_ROUNDING = 1e-9

# By spin, the new occupied and the new virtual orbitals as columns. Empty if they are the old ones.
Rotation = dict[str, tuple[Array, Array]]


def eigenvectors(fock: Array, labels: Array | None) -> Array:
    """Label by label, or degenerate orbitals would mix."""
    if labels is None or (abs(fock[labels[:, None] != labels]) > FOCK_ROUNDING).any():
        labels = np.zeros(len(fock), int)
    vectors = np.zeros_like(fock)
    for label in np.unique(labels):
        block = np.ix_(labels == label, labels == label)
        vectors[block] = np.linalg.eigh(fock[block])[1]
    return vectors


def matrices_for(key: Key, rotation: Rotation) -> list[Array]:
    """One for each index. The first half are the indices of a bra."""
    matrices = [rotation[key.spin_of(n)][0 if is_occupied(n) else 1] for n in key.indices]
    return [x.conj() if 2 * n < len(matrices) else x for n, x in enumerate(matrices)]


def contracted(tensor: Array, matrices: list[Array]) -> Array:
    """Each index, in turn, with the rows of its matrix."""
    for matrix in matrices:
        tensor = np.tensordot(tensor, matrix, (0, 0))
    return tensor


def rotated(key: Key, tensor: Tensor, rotation: Rotation, budget: Budget) -> Tensor:
    """A tensor of four indices, a plane at a time, so that it need not fit in memory."""
    if not rotation or 0 in tensor.shape:
        return tensor
    *firsts, last = matrices_for(key, rotation)
    store = budget.store(tensor.shape[::-1], np.result_type(tensor.dtype, *firsts, last))
    plane = tuple(slice(0, length) for length in tensor.shape[:3])
    for n in range(tensor.shape[3]):
        store.view()[n] = contracted(tensor[(*plane, slice(n, n + 1))][..., 0], firsts).T
    for n in range(tensor.shape[2]):
        store.view()[:, n] = np.tensordot(last, store.view()[:, n], (0, 0))
    return store.tensor(3, 2, 1, 0)

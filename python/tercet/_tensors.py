"""The names of the input tensors, and the forms in which one reaches the library."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _library
from ._errors import InputError
from ._record import Record

Array = NDArray[Any]

# Hartree. Below this the Fock block is rounding noise, and its term is smaller still.
NEGLIGIBLE_FOCK = 1e-12


def roles() -> list[str]:
    return list(_library.column("tensors", "name", "indices"))


class Key(NamedTuple):
    """A tensor, or one of its spin blocks."""

    role: str
    spins: str = ""

    @property
    def suffix(self) -> str:
        return f"_{self.spins}" if self.spins else ""

    @property
    def name(self) -> str:
        return self.role + self.suffix

    @property
    def indices(self) -> str:
        """i j k are occupied, and a b c virtual."""
        return _library.column("tensors", "name", "indices")[self.role]

    def spin_of(self, index: str) -> str:
        """Of four indices, the first and the third are the first electron's."""
        return self.spins and self.spins[self.indices.index(index) % len(self.spins)]


def keys_of(role: str, unrestricted: bool) -> list[Key]:
    blocks = _library.column("tensors", "name", "blocks")[role] if unrestricted else role
    return [Key(role, name[len(role) + 1 :]) for name in blocks.split()]


def is_occupied(index: str) -> bool:
    return index in "ijk"


@dataclass(frozen=True)
class Blocks:
    """A tensor that is made a block at a time. It is fastest with the last index slowest."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    make: Callable[..., Array]  # Takes a slice for each index.
    on_gpu: Any = None  # The array that the blocks are cut from, if it lies there.

    def __getitem__(self, block: tuple[slice, ...]) -> Array:
        return self.make(*block)


Tensor = Array | Blocks
Tensors = dict[Key, Tensor]


def without_negligible_fock(tensors: Tensors) -> Tensors:
    blocks = [np.asarray(tensor) for key, tensor in tensors.items() if key.role == "fock_ph"]
    if all((abs(block) < NEGLIGIBLE_FOCK).all() for block in blocks):
        return {key: tensor for key, tensor in tensors.items() if key.role != "fock_ph"}
    return tensors


@dataclass(frozen=True)
class Input:
    """Tensors of float64 or complex128."""

    tensors: Tensors
    half_grid: bool = False
    spin_orbitals: bool = False
    record: Record = Record()


def is_on_gpu(values: Any) -> bool:
    cuda = (2, 13)  # DLPack's numbers for CUDA's device memory and its managed memory.
    return hasattr(values, "__dlpack_device__") and values.__dlpack_device__()[0] in cuda


def on_host(values: Any) -> Any:
    """PyTorch and CuPy copy to the host only when told to. Others leave that to NumPy."""
    if hasattr(values, "detach"):  # Also on the CPU, for a gradient or a lazy conjugate.
        return values.numpy(force=True)
    return values.get() if is_on_gpu(values) and hasattr(values, "get") else values


def as_tensor(key: Key, values: Any) -> Tensor:
    """A large tensor on a GPU stays there. Its blocks serve where DLPack cannot lend doubles."""
    if not is_on_gpu(values) or len(key.indices) < 3:
        return as_doubles(key.name, values)

    def make(*block: slice) -> Array:
        return as_doubles(key.name, values[block])

    return Blocks(tuple(values.shape), make(*[slice(0)] * values.ndim).dtype, make, values)


def as_doubles(name: str, values: ArrayLike) -> Array:
    """`values` as the library can read them: the same memory where that is possible."""
    try:
        array = np.asarray(on_host(values))
    except ValueError as error:
        raise InputError(f"{name} is not an array: {error}") from None
    if array.dtype.kind not in "iufc":
        raise InputError(f"{name} has elements of type {array.dtype}; expected numbers")
    array = array.astype(np.complex128 if array.dtype.kind == "c" else np.float64, copy=False)
    if array.flags.aligned and all(stride % array.itemsize == 0 for stride in array.strides):
        return array
    return array.copy()


def packed(
    group: Sequence[int], labels: Sequence[Array], dtype: np.dtype[Any], block: Callable[..., Array]
) -> Blocks:
    """The packed tensor whose block for four labels is `block(p, q, r, s)`."""
    order = math.prod(group)

    def labels_of(number: Any) -> tuple[Any, ...]:
        r, q, p = np.unravel_index(number, (order,) * 3)
        digits = tuple(x + y - z for x, y, z in np.unravel_index([p, q, r], group))
        return p, q, r, np.ravel_multi_index(digits, group, mode="wrap")

    axes = zip(labels, labels_of(np.arange(order**3)), strict=True)
    sizes = np.prod([np.bincount(along, minlength=order)[n] for along, n in axes], axis=0)
    offsets = np.concatenate([[0], np.cumsum(sizes)])

    def make(span: slice) -> Array:
        at, end, _ = span.indices(offsets[-1])
        pieces = [np.empty(0, dtype)]
        while at < end:
            number = np.searchsorted(offsets, at, side="right") - 1
            values, start = block(*labels_of(number)), offsets[number]
            # Only the planes that the span touches, as the library reads a large block in many.
            plane = values.size // values.shape[-1]
            first, last = (at - start) // plane, (end - start - 1) // plane
            start += first * plane
            pieces.append(values[..., first : last + 1].ravel("F")[at - start : end - start])
            at += len(pieces[-1])
        return np.concatenate(pieces, dtype=dtype)

    return Blocks((int(offsets[-1]),), dtype, make)

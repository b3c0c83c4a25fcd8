"""Arrays that lie in memory while a budget lasts, and then in scratch files."""

import ctypes
import errno
import math
import os
import tempfile
import weakref

import numpy as np
from numpy.typing import DTypeLike

from ._tensors import Array, Blocks, Tensor


def reserve(descriptor: int, size: int) -> None:
    """Makes a full disk an OSError now, and not a SIGBUS later, where the file system can."""
    # Where it cannot, `os.posix_fallocate` would write to every page.
    fallocate = ctypes.CDLL(None, use_errno=True).fallocate
    if fallocate(descriptor, 0, ctypes.c_int64(0), ctypes.c_int64(size)) == 0:
        return
    if (error := ctypes.get_errno()) != errno.EOPNOTSUPP:
        raise OSError(error, os.strerror(error))
    os.ftruncate(descriptor, size)


class Store:
    """An array in memory, or in a file without a name."""

    def __init__(self, shape: tuple[int, ...], dtype: DTypeLike, directory: str | None) -> None:
        self.shape, self.dtype = shape, np.dtype(dtype)
        self.array = np.empty(shape, dtype) if directory is None else None
        if self.array is None:
            self.file = tempfile.TemporaryFile(dir=directory)  # noqa: SIM115
            weakref.finalize(self, self.file.close)
            reserve(self.file.fileno(), math.prod(shape) * self.dtype.itemsize)

    def view(self) -> Array:
        """A file is mapped anew each time, so that only the pages in use stay in memory."""
        if self.array is not None:
            return self.array
        return np.asarray(np.memmap(self.file, self.dtype, "r+", shape=self.shape))

    def tensor(self, *axes: int) -> Tensor:
        if self.array is not None:
            return self.array.transpose(axes)
        shape = tuple(self.shape[axis] for axis in axes)
        return Blocks(shape, self.dtype, lambda *block: self.view().transpose(axes)[block])


class Budget:
    """Hands out stores: in memory while its bytes last, and then in `directory`."""

    def __init__(self, size: float = math.inf, directory: str | None = None) -> None:
        self.left, self.directory = size, directory

    def take(self, size: int) -> bool:
        fits = size <= self.left
        self.left -= size if fits else 0
        return fits

    def store(self, shape: tuple[int, ...], dtype: DTypeLike = float) -> Store:
        fits = self.take(math.prod(shape) * np.dtype(dtype).itemsize)
        return Store(shape, dtype, None if fits else self.directory)

"""The two forms in which a tensor reaches the library or a file."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True)
class Blocks:
    """A tensor that is made a block at a time. It is fastest with the last index slowest."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    make: Callable[..., Array]  # Takes a slice for each index.

    def __getitem__(self, block: tuple[slice, ...]) -> Array:
        return self.make(*block)


Tensor = Array | Blocks


@dataclass(frozen=True)
class Input:
    """Tensors of float64 or complex128, under the names that tercet.h gives them."""

    tensors: dict[str, Tensor]
    half_grid: bool = False

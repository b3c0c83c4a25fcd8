"""The energy of tensors that the caller holds as NumPy arrays."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from . import _job
from ._errors import InputError, warn
from ._ranks import Ranks
from ._report import Options, Progress, Report
from ._tensors import Array, Input

if TYPE_CHECKING:
    from typing_extensions import Unpack


def as_doubles(name: str, values: ArrayLike) -> Array:
    """`values` as the library can read them: the same memory where that is possible."""
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError(f"{name} is not an array: {error}") from None
    if array.dtype.kind not in "iufc":
        raise InputError(f"{name} has elements of type {array.dtype}; expected numbers")
    array = array.astype(np.complex128 if array.dtype.kind == "c" else np.float64, copy=False)
    if array.flags.aligned and all(stride % array.itemsize == 0 for stride in array.strides):
        return array
    return array.copy()


def triples(
    eps_h: ArrayLike,
    eps_p: ArrayLike,
    t1: ArrayLike,
    t2: ArrayLike,
    v_pphh: ArrayLike | None = None,
    v_hhhp: ArrayLike | None = None,
    v_ppph: ArrayLike | None = None,
    *,
    vertex: ArrayLike | None = None,
    half_grid: bool = False,
    j_hhhp: ArrayLike | None = None,
    j_ppph: ArrayLike | None = None,
    fock_ph: ArrayLike | None = None,
    comm: Any = None,
    progress: Callable[[Progress], object] | None = None,
    **options: Unpack[Options],
) -> Report:
    """Computes the triples energy of arrays in atomic units and in any memory order.

    With i j k occupied and a b c virtual, they are eps_h[i], eps_p[a], t1[a,i], t2[a,b,i,j], and
    either v_pphh[a,b,i,j], v_hhhp[i,j,k,a] and v_ppph[a,b,c,i] or vertex[G,p,q]. `ct=True` needs
    j_hhhp and j_ppph too. fock_ph[a,i] adds the term of non-canonical orbitals.

    With `comm`, an mpi4py communicator, all its ranks must make the same call. `progress` is called
    on rank 0 after each step; an exception from it stops the run.
    """
    given = {
        "eps_h": eps_h,
        "eps_p": eps_p,
        "t1": t1,
        "t2": t2,
        "v_pphh": v_pphh,
        "v_hhhp": v_hhhp,
        "v_ppph": v_ppph,
        "vertex": vertex,
        "j_hhhp": j_hhhp,
        "j_ppph": j_ppph,
        "fock_ph": fock_ph,
    }
    ranks = Ranks(comm, options.get("timeout"))
    with ranks.together():
        source = Input({n: as_doubles(n, v) for n, v in given.items() if v is not None}, half_grid)
    hooks = _job.Hooks(on_warning=warn, on_progress=progress)
    return _job.run(source, options, comm, hooks)

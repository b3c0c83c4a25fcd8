"""The two calls for tensors that the caller holds as arrays: NumPy's, CuPy's or PyTorch's."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from . import _folder, _job
from ._errors import InputError
from ._options import Options, is_on, word_of
from ._ranks import Ranks
from ._record import Record
from ._report import Progress, Report
from ._tensors import Input, Tensors, as_doubles, as_tensor, keys_of, roles

if TYPE_CHECKING:
    from typing_extensions import Unpack


# One array, or in an unrestricted run a sequence of its spin blocks.
Given = ArrayLike | Sequence[ArrayLike]


def count(given: Any) -> int:
    """The length of a sequence or an array; 0 for anything else."""
    return len(given) if isinstance(given, Sequence) or np.ndim(given) > 0 else 0


def is_pair_of_arrays(given: Any) -> bool:
    return count(given) == 2 and all(as_doubles("eps_h", each).ndim == 1 for each in given)


def spin_blocks(role: str, given: Any, unrestricted: bool) -> Tensors:
    keys = keys_of(role, unrestricted)
    if not keys:
        raise InputError(f"{role} is for (cT), which needs a closed shell")
    if len(keys) == 1:
        given = [given]
    elif count(given) != len(keys):
        raise InputError(
            f"eps_h is a pair, so the run is unrestricted, and {role} must be a tuple of the spin "
            f"blocks ({', '.join(key.spins for key in keys)})"
        )
    return {key: as_tensor(key, block) for key, block in zip(keys, given, strict=True)}


def tensors_of(given: Mapping[str, Any]) -> Tensors:
    unrestricted = is_pair_of_arrays(given.get("eps_h"))
    tensors: Tensors = {}
    for role, values in given.items():
        if values is not None:
            is_one_factor = role == "group" and np.isscalar(values)
            tensors |= spin_blocks(role, [values] if is_one_factor else values, unrestricted)
    return tensors


def method_for(method: str | None, projector: Given | None) -> str | None:
    """Any other method would leave the projector out, and give the whole energy for a share."""
    if projector is not None and word_of(method) not in (None, "fragment"):
        raise InputError(f"a projector is for the method fragment, not for {method}")
    return method if projector is None else "fragment"


def triples(
    eps_h: Given,
    eps_p: Given,
    t1: Given | None = None,
    t2: Given | None = None,
    v_pphh: Given | None = None,
    v_hhhp: Given | None = None,
    v_ppph: Given | None = None,
    *,
    vertex: Given | None = None,
    half_grid: bool = False,
    j_hhhp: ArrayLike | None = None,
    j_ppph: ArrayLike | None = None,
    dressed_hhhp: ArrayLike | None = None,
    dressed_hphh: ArrayLike | None = None,
    dressed_phpp: ArrayLike | None = None,
    dressed_ppph: ArrayLike | None = None,
    fock_ph: Given | None = None,
    fock_hh: Given | None = None,
    fock_pp: Given | None = None,
    spin_orbitals: bool = False,
    group: ArrayLike | None = None,
    labels_h: Given | None = None,
    labels_p: Given | None = None,
    l1: Given | None = None,
    l2: Given | None = None,
    projector: Given | None = None,
    comm: Any = None,
    progress: Callable[[Progress], object] | None = None,
    **options: Unpack[Options],
) -> Report:
    """Computes the triples energy of arrays in atomic units and in any memory order.

    With i j k occupied and a b c virtual, they are eps_h[i], eps_p[a], t1[a,i], t2[a,b,i,j], and
    either v_pphh[a,b,i,j], v_hhhp[i,j,k,a] and v_ppph[a,b,c,i] or vertex[G,p,q]. fock_ph[a,i]
    adds the term of non-canonical orbitals. `method="lambda"` needs l1 and l2, laid out like t1 and
    t2. `ct=True` takes j_hhhp and j_ppph, or else builds them from the vertex. With
    `solve_ccsd=True`, t1 and t2 are made from the vertex and the Fock matrix, whose diagonal blocks
    fock_hh and fock_pp are by default the orbital energies.

    With projector[i,j] = Σ u[i,K] u[j,K], for the overlaps u with some local orbitals K, the method
    is "fragment", and the energy is their share.

    For an unrestricted run each is a tuple of spin blocks: (a, b) for the orbital energies, t1,
    fock_ph, the projector, the vertex and the labels, (aa, ab, bb) for t2 and v_pphh, and
    (aa, ab, ba, bb) for v_hhhp and v_ppph. With `spin_orbitals`, t2 and the three integrals are
    antisymmetrised.

    `group` lists the orders of cyclic groups, and labels_h[i] and labels_p[a] are the orbitals'
    labels in their product, numbered as by `numpy.ravel_multi_index`. A tensor of four indices may
    then be given as one dimension that holds only its allowed blocks.

    With `comm`, an mpi4py communicator, all its ranks must make the same call. `progress` is called
    on rank 0 after each step; an exception from it stops the run.
    """
    given = {name: value for name, value in locals().items() if name in roles()}
    ranks = Ranks(comm, options.get("timeout"))
    with ranks.together():
        half_grid = is_on("half_grid", half_grid)
        spin_orbitals = is_on("spin_orbitals", spin_orbitals)
        tensors = tensors_of(given)
        options["method"] = method_for(options.get("method"), projector)
    hooks = _job.Hooks(on_progress=progress)
    return _job.run(Input(tensors, half_grid, spin_orbitals), options, comm, hooks)


def write_folder(
    path: str | os.PathLike[str],
    *,
    half_grid: bool = False,
    spin_orbitals: bool = False,
    method: str | None = None,
    ct: bool = False,
    overwrite: bool = False,
    program: str | None = None,
    molecule: str | None = None,
    basis: str | None = None,
    frozen: str | int | None = None,
    point_group: str | None = None,
    scf_energy: float | None = None,
    ccsd_energy: float | None = None,
    cells: int | None = None,
    solve_ccsd: bool = False,
    **tensors: Given | None,
) -> None:
    """Writes the tensors that `triples` takes as a folder for the `tercet` command.

    `method` is what the command is to compute without a flag. It and `ct=True` add the (cT)
    intermediates, built from the vertex. With `solve_ccsd`, the command makes the amplitudes. The
    keywords from `program` to `cells` are recorded for the log; `ccsd_energy` is the correlation
    energy, and energies are per cell.
    It refuses a folder that already holds tensors, unless `overwrite` is set.
    """
    if unknown := sorted(set(tensors) - set(roles())):
        raise InputError(f"no tensor is called {unknown[0]}; there are {', '.join(roles())}")
    record = Record(
        cells,
        word_of(method_for(method, tensors.get("projector"))),
        None,
        program,
        molecule,
        basis,
        frozen,
        point_group,
    )
    record = record._replace(
        scf_energy=scf_energy,
        ccsd_energy=ccsd_energy,
        solve_ccsd=is_on("solve_ccsd", solve_ccsd) or None,
    )
    half_grid, spin_orbitals = is_on("half_grid", half_grid), is_on("spin_orbitals", spin_orbitals)
    _folder.check_target(path, overwrite)
    source = Input(tensors_of(tensors), half_grid, spin_orbitals, record)
    _folder.write(path, source, {"ct": is_on("ct", ct)})

"""The two calls for PySCF's users. PySCF is imported only when one of them is made."""

from __future__ import annotations

import os
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from . import _folder, _job
from ._errors import Error, InputError, warn
from ._pyscf_tensors import check_amplitudes, check_kind, repeatable, tensors_of
from ._ranks import Ranks
from ._report import Options, Progress, Report

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Log:
    """Tells PySCF's logger of a run."""

    SECONDS_BETWEEN_LINES = 10

    def __init__(self, mycc: Any, is_root: bool) -> None:
        from pyscf.lib import logger

        self.log = logger.new_logger(mycc, mycc.verbose if is_root else logger.QUIET)
        self.name = type(mycc).__name__
        self.last = Progress(0, 0, 0, 0)

    def warning(self, message: str) -> None:
        self.log.warn("tercet: %s", message)

    def plan(self, plan: Report) -> None:
        self.log.note(
            f"tercet: No = {plan.no}, Nv = {plan.nv}, {plan.precision}, "
            f"back end {plan.backend} (%s), ranks {plan.ranks}",
            plan.device,
        )

    def progress(self, now: Progress) -> None:
        if int(now.fraction * 10) > int(self.last.fraction * 10) and (
            now.fraction >= 1 or now.seconds >= self.last.seconds + self.SECONDS_BETWEEN_LINES
        ):
            self.last = now
            self.log.info(
                "tercet: %3.0f%% done, %.0f s left, %.1f GFLOP/s",
                100 * now.fraction,
                now.seconds_left,
                now.gflops,
            )

    def result(self, report: Report) -> None:
        self.log.info("tercet: set-up %.2f s, loop %.2f s", report.setup_seconds, report.seconds)
        self.log.note("%s(T) correction = %.15g", self.name, report.energy_t)
        if report.error_estimate is not None:
            self.log.note("tercet: error estimate %.2g (a 99%% bound)", report.error_estimate)


def checked_copy(mycc: Any, t1: ArrayLike | None, t2: ArrayLike | None) -> Any:
    """A shallow copy of `mycc` that holds the amplitudes to use."""
    check_kind(mycc)
    mycc = mycc.copy()
    own_amplitudes = t1 is None or t2 is None
    mycc.t1 = mycc.t1 if t1 is None else np.asarray(t1)
    mycc.t2 = mycc.t2 if t2 is None else np.asarray(t2)
    check_amplitudes(mycc)
    if own_amplitudes and not mycc.converged:
        # Not through PySCF's logger, which a batch script has often silenced.
        warn("the CCSD amplitudes have not converged, so (T) is not reliable")
    return mycc


def adopt_root_orbitals(mycc: Any, eris: Any, ranks: Ranks) -> None:
    """Ranks that each ran SCF may differ in their orbitals' signs, so theirs must not mix."""
    mine = (mycc.mol.atom_coords(), mycc.mo_coeff, mycc.t1, mycc.t2.dtype)
    atoms, orbitals, t1, t2_type = ranks.broadcast(mine)
    with ranks.together():
        shapes = (np.shape(mycc.mo_coeff), mycc.t1.shape)
        if shapes != (orbitals.shape, t1.shape) or not np.array_equal(
            atoms, mycc.mol.atom_coords()
        ):
            raise InputError("the ranks of comm hold different molecules, bases or frozen orbitals")
        if eris is not None and not np.allclose(orbitals, mycc.mo_coeff, rtol=0, atol=1e-12):
            raise InputError("the ranks of comm hold different orbitals, so leave out eris")
        t2 = mycc.t2 if ranks.is_root else np.empty(mycc.t2.shape, t2_type)
    for pair in np.ndindex(t2.shape[:2]):  # In pieces, as MPI counts in 32 bits.
        piece = ranks.broadcast(t2[pair] if ranks.is_root else None)
        if not ranks.is_root:
            t2[pair] = piece
    mycc.mo_coeff, mycc.t1, mycc.t2 = orbitals, t1, t2


def ccsd_t(
    mycc: Any,
    t1: ArrayLike | None = None,
    t2: ArrayLike | None = None,
    eris: Any = None,
    *,
    comm: Any = None,
    **options: Unpack[Options],
) -> float:
    """Returns what `mycc.ccsd_t(t1, t2, eris)` does for a closed-shell CCSD object.

    With `comm`, an mpi4py communicator, all its ranks must make the call, and they use the orbitals
    and amplitudes of rank 0.
    """
    ranks = Ranks(comm, options.get("timeout"))
    with ranks.together():
        mycc = checked_copy(mycc, t1, t2)
    if comm is not None:
        adopt_root_orbitals(mycc, eris, ranks)
    if mycc.t1.size == 0:
        return 0.0
    saves = options.get("checkpoint")
    if saves is None:
        saves = bool(options.get("checkpoint_path"))
    with ranks.together(), repeatable(mycc) if saves else nullcontext():
        source = tensors_of(mycc, eris)

    log = Log(mycc, is_root=ranks.is_root)
    report = _job.run(source, options, comm, _job.Hooks(log.warning, log.plan, log.progress))
    if report.energy_t is None:
        saved = f"; the same call resumes from {report.checkpoint_path}"
        raise Error(f"(T) was stopped before its end{saved if report.checkpoint_path else ''}")
    log.result(report)
    return report.energy_t


def export(mycc: Any, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
    """Writes a cc4s folder, from which the `tercet` command computes `mycc.ccsd_t()`.

    It refuses a folder that already holds tensors. `overwrite` replaces an earlier export.
    """
    mycc = checked_copy(mycc, None, None)
    _folder.check_target(Path(folder), overwrite)
    _folder.write(Path(folder), tensors_of(mycc, None))

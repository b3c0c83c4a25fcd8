"""The two calls for users of PySCF and Psi4, neither of which is imported before it is needed."""

from __future__ import annotations

import dataclasses
import os
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, overload

from . import _folder, _job, _psi4
from ._errors import Doubts, Error, InputError, warn
from ._pyscf_object import Calculation
from ._pyscf_tensors import tensors_of
from ._ranks import Ranks
from ._report import Options, Progress, Report, in_librarys_terms, is_on
from ._tensors import Input, Origin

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

    def plan(self, plan: Report) -> None:
        beta = f" (beta {plan.no_beta}, {plan.nv_beta})" if plan.reference == "unrestricted" else ""
        self.log.note(
            f"tercet: No = {plan.no}, Nv = {plan.nv}{beta}, {plan.precision}, "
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
        if report.group:
            saved = 100 * report.work_saved
            self.log.info("tercet: labels in the group %s saved %.1f%%", report.group, saved)
        for message in report.warnings:
            self.log.note("tercet: warning: %s", message)
        energies = {
            " Lambda-(T)" if report.method.startswith("Lambda") else "(T)": report.energy_t,
            "(cT)": report.energy_ct,
            "[T]": report.energy_bracket_t,
        }
        for method, energy in energies.items():
            if energy is not None:
                self.log.note("%s%s correction = %.15g", self.name, method, energy)
        if report.error_estimate is not None:
            self.log.note("tercet: error estimate %.2g (a 99%% bound)", report.error_estimate)


def prepare(
    calculation: Calculation,
    ranks: Ranks,
    doubts: Doubts,
    semicanonical: bool | None,
    options: Options,
) -> Input:
    """The tensors, which all ranks make from the orbitals and amplitudes of rank 0."""
    saves = options.get("checkpoint")
    if saves is None:
        saves = bool(options.get("checkpoint_path"))
    repeatable = calculation.repeatable if saves else nullcontext
    with ranks.together(), repeatable():
        if calculation.unconverged:
            doubts.add("the CCSD amplitudes have not converged, so (T) is not reliable")
        if options.get("method") == "lambda" and not calculation.take_lambda():
            doubts.add("the Lambda amplitudes have not converged, so Lambda-(T) is not reliable")
        if is_on(semicanonical) and ranks.is_root and not calculation.is_empty:
            calculation.semicanonicalise()
    if ranks.comm is not None:
        calculation.adopt_root_orbitals(ranks)
    with ranks.together(), repeatable():
        symmetry = options.get("symmetry") not in (False, "off")
        any_fock = semicanonical is not None
        source = tensors_of(calculation, doubts, symmetry, any_fock, is_on(options.get("ct")))
    if calculation.eris is not None:
        return source
    # The ranks' Fock matrices differ by rounding, and the library holds them to the same input.
    of_fock = {k: x for k, x in source.tensors.items() if k.role in ("eps_h", "eps_p", "fock_ph")}
    others = {key: tensor for key, tensor in source.tensors.items() if key not in of_fock}
    return dataclasses.replace(source, tensors=others | ranks.broadcast(of_fock))


def gather(
    given: tuple[Any, Any, Any, Any],
    ranks: Ranks,
    doubts: Doubts,
    semicanonical: bool | None,
    options: Options,
) -> tuple[Input, Options]:
    """The tensors of (mycc, t1, t2, eris), and the options with what follows from them."""
    options = in_librarys_terms(options)
    asked, ct = options.get("method"), is_on(options.get("ct"))
    if _psi4.is_wavefunction(given[0]):
        if ranks.comm is not None or any(each is not None for each in given[1:]):
            raise InputError("a Psi4 wavefunction goes without t1, t2, eris and comm")
        return _psi4.tensors_of(given[0], asked or "t", ct), options
    with ranks.together():
        calculation = Calculation(*given)
        method: Any = calculation.method(asked, ct)
    options = {**options, "method": method}
    source = prepare(calculation, ranks, doubts, semicanonical, options)
    if source.origin.cells and options.get("cells") is None:
        options["cells"] = source.origin.cells
    return source, options


def with_origin(report: Report, origin: Origin) -> Report:
    """What the library would have read from an exported folder."""
    share = (origin.cells or 1) / report.cells  # The caller may count the cells otherwise.
    scf, ccsd = (None if x is None else x * share for x in (origin.scf_energy, origin.ccsd_energy))
    parts = (scf, ccsd, report.energy_t)
    known = [part for part in parts if part is not None]
    return dataclasses.replace(
        report,
        program=origin.program or "",
        molecule=origin.molecule or "",
        basis=origin.basis or "",
        frozen=origin.frozen or "",
        energy_scf=scf,
        energy_total=sum(known) if len(known) == len(parts) else None,
    )


@overload
def ccsd_t(
    mycc: Any,
    t1: Any = None,
    t2: Any = None,
    eris: Any = None,
    *,
    semicanonical: bool | None = None,
    return_report: Literal[False] = False,
    comm: Any = None,
    **options: Unpack[Options],
) -> float: ...


@overload
def ccsd_t(
    mycc: Any,
    t1: Any = None,
    t2: Any = None,
    eris: Any = None,
    *,
    semicanonical: bool | None = None,
    return_report: Literal[True],
    comm: Any = None,
    **options: Unpack[Options],
) -> Report: ...


def ccsd_t(
    mycc: Any,
    t1: Any = None,
    t2: Any = None,
    eris: Any = None,
    *,
    semicanonical: bool | None = None,
    return_report: bool = False,
    comm: Any = None,
    **options: Unpack[Options],
) -> float | Report:
    """Returns what `mycc.ccsd_t(t1, t2, eris)` does, for CCSD, UCCSD, GCCSD, KRCCSD or KUCCSD.

    With k-points that is the energy per cell. `mycc` may also be PySCF's QCISD, which gives its
    `qcisd_t()`, or a wavefunction of Psi4's CCSD. `method="lambda"` returns Λ-(T), and solves for Λ
    if that is needed; `method="ct"` returns (cT). `return_report=True` returns the report.

    `semicanonical=True` first diagonalises the occupied and the virtual Fock block, which gives the
    standard (T) for ROHF and other orbitals. Left unset, it warns where that matters.

    With `comm`, an mpi4py communicator, all its ranks must make the call, and they use the orbitals
    and amplitudes of rank 0.
    """
    ranks = Ranks(comm, options.get("timeout"))
    doubts = Doubts(is_on(options.get("strict")))
    source, settled = gather((mycc, t1, t2, eris), ranks, doubts, semicanonical, options)

    log = None if _psi4.is_wavefunction(mycc) else Log(mycc, is_root=ranks.is_root)
    # Warnings do not go through PySCF's logger alone, which a batch script has often silenced.
    hooks = _job.Hooks(warn, log.plan, log.progress) if log else _job.Hooks(warn)
    report = with_origin(_job.run(source, settled, comm, hooks), source.origin)
    report = dataclasses.replace(report, warnings=doubts.messages + report.warnings)
    energy = report.energy_ct if options.get("method") == "ct" else report.energy_t
    if energy is None:
        saved = f"; the same call resumes from {report.checkpoint_path}"
        raise Error(f"(T) was stopped before its end{saved if report.checkpoint_path else ''}")
    if log:
        log.result(report)
    return report if return_report else energy


def export(
    mycc: Any,
    folder: str | os.PathLike[str],
    *,
    method: Literal["t", "lambda", "qcisd", "ct"] | None = None,
    overwrite: bool = False,
    semicanonical: bool | None = None,
    symmetry: bool = True,
    strict: bool = False,
) -> None:
    """Writes a cc4s folder, from which the `tercet` command computes what `ccsd_t` returns.

    `method="lambda"` adds l1 and l2, and `method="ct"` the (cT) intermediates. The command then
    needs `--method lambda` or `--cT`, and for a QCISD object `--method qcisd`.
    It refuses a folder that already holds tensors. `overwrite` replaces an earlier export.
    `symmetry=False` leaves out a molecule's irreps, and so writes its tensors whole.
    """
    if method not in (None, "t", "lambda", "qcisd", "ct"):
        raise InputError(f"method is {method!r}; expected t, lambda, qcisd or ct")
    _folder.check_target(Path(folder), overwrite)
    doubts = Doubts(strict)
    options: Options = {"symmetry": symmetry}
    if method:
        options["method"] = method
    source, _ = gather((mycc, None, None, None), Ranks(None, None), doubts, semicanonical, options)
    if _folder.GROUP in source.tensors and not source.origin.cells:
        source = _folder.with_sound_irreps(source, doubts)
    _folder.write(Path(folder), source, pack=True)

"""The class that stands in for PySCF's CCSD."""

from __future__ import annotations

import dataclasses
from typing import TYPE_CHECKING, Any, cast

from . import _job
from ._errors import Error, InputError
from ._options import CCSD_OPTIONS, STEPS, Options, is_on
from ._pyscf_log import Log
from ._pyscf_problem import Problem, calculation_of, hartree_fock, problem_of
from ._pyscf_record import t1_diagnostic
from ._pyscf_vertex import fit_of
from ._ranks import Ranks
from ._record import SAME_ENERGY
from ._report import Report
from ._tensors import Array, Input, Key

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

# Hartree: the largest error of a Cholesky integral. docs/performance.md has its effect.
CHOLESKY_TOL = 1e-8


class CCSD:
    """CCSD for an RHF, UHF, ROHF or GHF object of PySCF, in place of `pyscf.cc.CCSD`.

    With `triples=True` it goes on to (T), or to what `method` names, which `e_corr` and `e_tot`
    then include. Every option of tercet is a keyword and an attribute, as are `with_df`,
    `cholesky_tol` and `comm`, an mpi4py communicator whose ranks must all make the same calls.
    """

    # A misspelt or unknown setting is an AttributeError, and never ignored.
    __slots__ = (
        *("frozen", "mo_coeff", "mo_occ", "with_df", "cholesky_tol", "comm"),
        *("verbose", "stdout", "converged", "cycles", "e_hf", "e_corr", "emp2", "t1", "t2"),
        *("report", "_scf", "_problem", "__weakref__"),
        *(name for name in Options.__annotations__ if name not in STEPS),
    )

    def __init__(
        self, mf: Any, frozen: Any = None, mo_coeff: Any = None, mo_occ: Any = None, **settings: Any
    ) -> None:
        self._scf = mf = hartree_fock(mf)
        self.verbose, self.stdout = mf.verbose, mf.stdout
        self.frozen = frozen
        self.mo_coeff = mf.mo_coeff if mo_coeff is None else mo_coeff
        self.mo_occ = mf.mo_occ if mo_occ is None else mo_occ
        self.with_df, self.cholesky_tol = fit_of(mf), CHOLESKY_TOL
        self.comm: Any = None
        self.set(**dict.fromkeys(Options.__annotations__.keys() - STEPS))
        self.triples: object = False
        self.converged = False
        self.cycles: int | None = None
        self.e_hf: float | None = None
        self.e_corr: float | None = None
        self.emp2: float | None = None
        self.t1: Any = None
        self.t2: Any = None
        self.report: Report | None = None
        self._problem: Problem | None = None
        self.set(**settings)

    @property
    def mol(self) -> Any:
        return self._scf.mol

    @property
    def e_tot(self) -> float | None:
        """None until a run has converged."""
        return None if self.e_hf is None or self.e_corr is None else self.e_hf + self.e_corr

    def set(self, **settings: Any) -> Self:
        for name, value in settings.items():
            if name not in self.__slots__:
                raise InputError(f"tercet.CCSD has no setting called {name}")
            setattr(self, name, value)
        return self

    def run(self, t1: Any = None, t2: Any = None, **settings: Any) -> Self:
        self.set(**settings).kernel(t1, t2)
        return self

    def kernel(self, t1: Any = None, t2: Any = None) -> tuple[float | None, Any, Any]:
        """Starts from the amplitudes that are given, and returns `e_corr`, `t1` and `t2`."""
        options = self._options()
        ranks = Ranks(self.comm, options.get("timeout"))
        problem = self._prepare(ranks, options)
        with ranks.together():
            source = problem.with_amplitudes(t1, t2)
            rooms = problem.rooms(source)
            options["triples"] = is_on("triples", self.triples)
        log = Log(self, ranks.is_root)
        solved: list[Report] = []  # Since the amplitudes were written, which no later error loses.

        def on_plan(plan: Report) -> None:
            solved.append(plan) if plan.ccsd_iterations else log.plan(plan)

        hooks = dataclasses.replace(log.hooks(), on_plan=on_plan, on_end=solved.append)
        try:
            report = _job.run(source, options, self.comm, hooks, rooms)
        finally:
            if solved:
                self._take(problem, rooms, solved[-1])
        log.result(report)
        if not report.complete and (report.interrupted or self.converged):
            raise _job.stopped("the run", report)
        return self.e_corr, self.t1, self.t2

    def ccsd_t(self, t1: Any = None, t2: Any = None, **options: Unpack[Options]) -> float:
        """The triples correction alone, as `tercet.ccsd_t` gives it with this object's options."""
        from ._programs import ccsd_t

        return ccsd_t(self, t1, t2, comm=self.comm, **options)

    def _take(self, problem: Problem, rooms: dict[Key, Array], report: Report) -> None:
        self._problem, (self.t1, self.t2) = problem, problem.amplitudes_in(rooms)
        problem.calculation.mycc.t1 = self.t1
        if not problem.calculation.is_empty and (of_rohf := t1_diagnostic(problem.calculation)):
            report = dataclasses.replace(report, t1_diagnostic=of_rohf)
        self.report, self.converged = report, report.ccsd_converged
        self.cycles, self.e_hf, self.emp2 = (
            report.ccsd_iterations,
            report.energy_scf,
            report.energy_mp2,
        )
        self.e_corr = None
        if report.complete and report.energy_ccsd is not None:
            self.e_corr = report.energy_ccsd + (report.energy or 0)

    def _options_of_triples(self, given: Options) -> Options:
        own = {name: x for name, x in self._options().items() if name not in CCSD_OPTIONS}
        return cast("Options", own | {name: x for name, x in given.items() if x is not None})

    def _options(self) -> Options:
        names = Options.__annotations__.keys() - STEPS
        return cast(
            "Options", {name: x for name in names if (x := getattr(self, name)) is not None}
        )

    def _prepare(self, ranks: Ranks, options: Options) -> Problem:
        system = self.mol.atom_coords().tolist(), self.mol.nao, repr(self.frozen)
        # Each rank's SCF may have given its orbitals other signs.
        root_system, *orbitals = ranks.broadcast((system, self.mo_coeff, self.mo_occ))
        with ranks.together():
            if system != root_system:
                raise InputError(
                    "the ranks of comm hold different molecules, bases or frozen orbitals"
                )
            if not ranks.is_root:
                self.mo_coeff, self.mo_occ = orbitals
            if not (isinstance(self.cholesky_tol, float) and self.cholesky_tol > 0):
                raise InputError(f"cholesky_tol is {self.cholesky_tol!r}; expected a small number")
            calculation = calculation_of(self._scf, self.frozen, self.mo_coeff, self.mo_occ)
        return problem_of(calculation, self.with_df, self.cholesky_tol, ranks, options)

    def _with_amplitudes(self, t1: Any, t2: Any) -> Input:
        """For the triples."""
        if self._problem is None or self.report is None:
            raise InputError("the CCSD object has not run; call its kernel() first")
        is_own = (t1 is None or t1 is self.t1) and (t2 is None or t2 is self.t2)
        if not self.converged and (t2 is None or t2 is self.t2):
            raise Error(
                "CCSD has not converged, so there are no triples; go on with kernel(t1, t2)"
            )
        source = self._problem.with_amplitudes(
            self.t1 if t1 is None else t1, self.t2 if t2 is None else t2
        )
        record = source.record._replace(solve_ccsd=None)
        if is_own:
            # The energy has the last residual added in, and so is nearer than the amplitudes are.
            record = record._replace(
                ccsd_energy=self.report.energy_ccsd,
                ccsd_tolerance=SAME_ENERGY + self.report.ccsd_residual,
                t1_diagnostic=self.report.t1_diagnostic,
            )
        return dataclasses.replace(source, record=record)

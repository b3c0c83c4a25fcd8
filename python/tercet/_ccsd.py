"""The class that stands in for PySCF's CCSD."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np

from . import _job
from ._errors import Error, InputError
from ._options import CCSD_OPTIONS, STEPS, Options, is_on
from ._pyscf_agreement import from_root
from ._pyscf_log import Log
from ._pyscf_problem import Problem, calculation_of, hartree_fock, problem_of
from ._pyscf_record import t1_diagnostic
from ._pyscf_relaxation import (
    Properties,
    in_orbitals,
    orbitals_in,
    properties_of,
    unrelaxed_densities,
)
from ._pyscf_vertex import fit_of
from ._ranks import Ranks
from ._record import SAME_ENERGY
from ._report import Report
from ._tensors import Array, Input, Key

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

    from . import _gradients, _scanner

Result = TypeVar("Result")

# Hartree: the largest error of a Cholesky integral. docs/performance.md has its effect.
CHOLESKY_TOL = 1e-8
# Of Λ and the derivatives, where the user sets none. BN's gradient errs by 0.4 times the residual.
DERIVATIVES_NORMT = 1e-7
OPTIONS = [name for name in Options.__annotations__ if name not in STEPS]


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
        *("l1", "l2", "converged_lambda", "report", "_scf", "__weakref__"),
        *("_problem", "_asked", "_derivatives", "_properties"),
        *OPTIONS,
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
        self.set(**dict.fromkeys(OPTIONS))
        self.triples: object = False
        self._forget()
        self.set(**settings)

    def _forget(self) -> None:
        self.converged = self.converged_lambda = False
        self.cycles: int | None = None
        self.e_hf: float | None = None
        self.e_corr: float | None = None
        self.emp2: float | None = None
        self.t1: Any = None
        self.t2: Any = None
        self.l1: Any = None
        self.l2: Any = None
        self.report: Report | None = None
        self._problem: Problem | None = None
        self._asked: dict[str, object] = {}  # What the results are of.
        self._derivatives: _job.Derivatives | None = None
        self._properties: Properties | None = None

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
        ranks = self._ranks()
        self._run(self._prepare(ranks, self._options()), (t1, t2), ranks, self._options())
        return self.e_corr, self.t1, self.t2

    def ccsd_t(
        self, t1: Any = None, t2: Any = None, *, comm: Any = None, **options: Unpack[Options]
    ) -> float:
        """The triples correction alone, as `tercet.ccsd_t` gives it with this object's options."""
        from ._programs import ccsd_t

        return ccsd_t(self, t1, t2, comm=self.comm if comm is None else comm, **options)

    def solve_lambda(
        self, t1: Any = None, t2: Any = None, l1: Any = None, l2: Any = None
    ) -> tuple[Any, Any]:
        """CCSD's Λ, from any `l1` and `l2` as a start. It sets those and `converged_lambda`."""
        self._require_own(t1=t1, t2=t2)
        self._solve_lambda(self._ranks(), l1, l2)
        return self.l1, self.l2

    def make_rdm1(
        self,
        t1: Any = None,
        t2: Any = None,
        l1: Any = None,
        l2: Any = None,
        ao_repr: bool = False,
        *,
        relaxed: bool = False,
    ) -> Any:
        """The one-particle density of `e_tot`, over all of `mo_coeff` or over the basis functions.

        The relaxed one includes the orbitals' response. An open shell has one for each spin.
        """
        self._require_own(t1=t1, t2=t2, l1=l1, l2=l2)
        is_relaxed, over_basis = is_on("relaxed", relaxed), is_on("ao_repr", ao_repr)
        ranks = self._ranks()
        problem = self._current(ranks)
        if is_relaxed:
            densities = [x.copy() for x in self._relax(problem, ranks, forces=False).densities]
        else:
            densities = unrelaxed_densities(
                orbitals_in(problem), self._differentiate(problem, ranks)
            )
        densities = densities if over_basis else in_orbitals(problem, densities)
        return problem.calculation.from_spins(densities)

    def dip_moment(self, unit: str = "Debye", **keywords: Any) -> Array:
        """Of the relaxed density, in "Debye" or "AU". The keywords go to the SCF's `dip_moment`."""
        if str(unit).upper() not in ("DEBYE", "AU", "A.U."):
            raise InputError(f"unit is {unit!r}; expected 'Debye' or 'AU'")
        density = np.asarray(self.make_rdm1(relaxed=True, ao_repr=True))
        keywords.setdefault("verbose", self.verbose if self._ranks().is_root else 0)
        return np.asarray(self._scf.dip_moment(self.mol, density, unit=unit, **keywords))

    def nuc_grad_method(self) -> _gradients.Gradients:
        from ._gradients import Gradients

        return Gradients(self)

    Gradients = nuc_grad_method

    def as_scanner(self) -> _scanner.Scanner:
        """A copy that can be called with a molecule or a geometry, and returns `e_tot`."""
        from ._scanner import Scanner

        return self if isinstance(self, Scanner) else Scanner(self)

    def _require_own(self, **amplitudes: Any) -> None:
        """Scripts for PySCF often pass the object's amplitudes back to it."""
        with self._ranks().together():
            for name, given in amplitudes.items():
                if given is not None and given is not getattr(self, name):
                    raise InputError(f"{name} is not this object's own {name}; leave it out")

    def _start(self, problem: Problem, amplitudes: tuple[Any, Any]) -> Input:
        return problem.with_amplitudes(*amplitudes)

    def _run(
        self, problem: Problem, amplitudes: tuple[Any, Any], ranks: Ranks, options: Options
    ) -> Report:
        report = self._solve(_job.run, problem, amplitudes, ranks, options)
        if not report.complete and (report.interrupted or self.converged):
            raise _job.stopped("the run", report)
        return report

    def _finish_triples(self, t1: Any, t2: Any, ranks: Ranks, given: Options) -> Report | None:
        """If those are asked for that a stop has cut short. Only their run knows its checkpoint."""
        options = self._options() | given
        if not (self._problem and self.converged and self.e_corr is None and self._is_own(t1, t2)):
            return None
        asked = self._asking() | {name: options.get(name) for name in ("method", "ct", "cells")}
        if asked != self._asked:
            return None
        return self._run(self._problem, (self.t1, self.t2), ranks, options)

    def _is_own(self, t1: Any, t2: Any) -> bool:
        return (t1 is None or t1 is self.t1) and (t2 is None or t2 is self.t2)

    def _solve(
        self,
        run: Callable[..., Result],
        problem: Problem,
        amplitudes: tuple[Any, Any],
        ranks: Ranks,
        options: Mapping[str, object],
    ) -> Result:
        """Calls `run`, a function of `_job`. Its results are kept unless `problem` has some."""
        keeps = problem is not self._problem or self.e_corr is None
        with ranks.together():
            source = self._start(problem, amplitudes)
            rooms = problem.rooms(source) if keeps else {}
            options = {**options, "triples": is_on("triples", self.triples)}
        log = Log(self, ranks.is_root)
        solved: list[Report] = []  # Since the amplitudes were written, which no later error loses.

        def on_plan(plan: Report) -> None:
            solved.append(plan) if plan.ccsd_iterations else log.plan(plan)

        hooks = dataclasses.replace(log.hooks(), on_plan=on_plan, on_end=solved.append)
        try:
            result = run(source, options, ranks.comm, hooks, rooms)
        finally:
            if solved and keeps:
                self._take(problem, rooms, solved[-1])
        if keeps:
            log.result(solved[-1])
        return result

    def _solve_lambda(self, ranks: Ranks, l1: Any = None, l2: Any = None) -> None:
        with ranks.together():
            problem = self._solved("is no Lambda")
            source = problem.with_lambda(problem.with_amplitudes(self.t1, self.t2), l1, l2)
            rooms = problem.rooms(source, "l")
        converged = True
        if not problem.calculation.is_empty:
            steps = {"triples": False, "method": None, "ct": None, "solve_lambda": True}
            options = self._options_of_lambda() | steps
            report = _job.run(source, options, ranks.comm, Log(self, ranks.is_root).hooks(), rooms)
            if report.interrupted or not report.lambda_iterations:
                raise _job.stopped("the run", report)
            converged = report.lambda_converged
        self.l1, self.l2 = (problem.conjugate(x) for x in problem.amplitudes_in(rooms))
        self.converged_lambda = converged

    def _solved(self, lack: str) -> Problem:
        if self._problem is None:
            raise InputError("the CCSD object has not run; call its kernel() first")
        if not self.converged:
            raise Error(f"CCSD has not converged, so there {lack}; go on with kernel(t1, t2)")
        return self._problem

    def _asking(self) -> dict[str, object]:
        """By value, as the molecule and the orbitals can be changed in place."""
        mol, settings = self.mol, ("with_df", "triples", "method", "ct", "cells")
        nuclei = mol.atom_charges().tolist(), mol.atom_coords().tolist()
        return {
            "the molecule": (nuclei, mol.nao, mol.nelec),
            "mo_coeff or mo_occ": [np.asarray(x).tobytes() for x in (*self.mo_coeff, *self.mo_occ)],
            "frozen": repr(self.frozen),
            **{name: getattr(self, name) for name in settings},
        }

    def _current(self, ranks: Ranks) -> Problem:
        """That of the last run, if nothing has changed since; a new one before the first."""
        with ranks.together():
            if str(self._options().get("cells") or 1) != "1":
                raise InputError("there are no forces or densities per cell; leave out cells")
        if self._problem is None:
            return self._prepare(ranks, self._options())
        with ranks.together():
            for name, value in self._asking().items():
                if value != self._asked[name]:
                    raise InputError(f"{name} has changed since CCSD ran; run it again")
            return self._solved("are no derivatives")

    def _differentiate(self, problem: Problem, ranks: Ranks) -> _job.Derivatives:
        if self._derivatives is not None:
            return self._derivatives

        def of_nothing(*given: Any) -> _job.Derivatives:
            return _job.Derivatives(_job.run(*given), {}, {})

        run = of_nothing if problem.calculation.is_empty else _job.derivatives
        found = self._solve(run, problem, (self.t1, self.t2), ranks, self._options_of_lambda())
        reports = found.report, cast("Report", self.report)
        first, second = (x.energy_ccsd or 0 for x in reports)
        if abs(first - second) > SAME_ENERGY + sum(x.ccsd_residual for x in reports):
            raise InputError("t1 or t2 has changed since CCSD ran, and leads to another solution")
        self._derivatives = found
        return found

    def _relax(self, problem: Problem, ranks: Ranks, forces: bool) -> Properties:
        if self._properties and (self._properties.gradient is not None or not forces):
            return self._properties
        self._properties = properties_of(
            problem,
            self._scf,
            self.with_df,
            lambda: self._differentiate(problem, ranks),
            forces,
            ranks,
            Log(self, ranks.is_root),
        )
        if forces and self._derivatives:  # Nothing else needs those, and they are large.
            self._derivatives = dataclasses.replace(self._derivatives, vertex={})
        return self._properties

    def _take(self, problem: Problem, rooms: dict[Key, Array], report: Report) -> None:
        self._forget()
        self._asked = self._asking()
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
        if report.energy_ccsd is not None and (report.complete or not report.method):
            self.e_corr = report.energy_ccsd + (report.energy or 0)

    def _options_of_triples(self, given: Options) -> Options:
        own = {name: x for name, x in self._options().items() if name not in CCSD_OPTIONS}
        return cast("Options", own | {name: x for name, x in given.items() if x is not None})

    def _options_of_lambda(self) -> dict[str, object]:
        exact = {"precision": "fp64", "tolerance": None, "bracket_t": None}
        return {"conv_tol_normt": DERIVATIVES_NORMT, **self._options(), **exact}

    def _ranks(self) -> Ranks:
        return Ranks(self.comm, self._options().get("timeout"))

    def _options(self) -> Options:
        return cast(
            "Options", {name: x for name in OPTIONS if (x := getattr(self, name)) is not None}
        )

    def _prepare(self, ranks: Ranks, options: Options) -> Problem:
        # Each rank's SCF may have given its orbitals other signs.
        orbitals = from_root(ranks, self.mol, repr(self.frozen), (self.mo_coeff, self.mo_occ))
        with ranks.together():
            if not ranks.is_root:
                self.mo_coeff, self.mo_occ = orbitals
            if not (isinstance(self.cholesky_tol, float) and self.cholesky_tol > 0):
                raise InputError(f"cholesky_tol is {self.cholesky_tol!r}; expected a small number")
            calculation = calculation_of(self._scf, self.frozen, self.mo_coeff, self.mo_occ)
        return problem_of(calculation, self.with_df, self.cholesky_tol, ranks, options)

    def _with_amplitudes(self, t1: Any, t2: Any, ranks: Ranks, needs_lambda: bool) -> Input:
        """For the triples."""
        is_own = self._is_own(t1, t2)
        has_doubles = not (t2 is None or t2 is self.t2)
        problem = self._problem if has_doubles and self._problem else self._solved("are no triples")
        source = problem.with_amplitudes(
            self.t1 if t1 is None else t1, self.t2 if t2 is None else t2
        )
        if needs_lambda:
            if not is_own:
                raise InputError("Lambda-(T) of a tercet.CCSD takes its own t1 and t2")
            if not self.converged_lambda:
                self._solve_lambda(ranks, self.l1, self.l2)
            if not self.converged_lambda:
                raise Error("Lambda has not converged, so there is no Lambda-(T); raise max_cycle")
            source = problem.with_lambda(source, self.l1, self.l2)
        record = source.record._replace(solve_ccsd=None)
        if is_own and self.report:
            # The energy has the last residual added in, and so is nearer than the amplitudes are.
            record = record._replace(
                ccsd_energy=(self.report.energy_ccsd or 0) * self.report.cells,
                ccsd_tolerance=SAME_ENERGY + self.report.ccsd_residual,
                ccsd_error=self.report.ccsd_error * self.report.cells,
                t1_diagnostic=self.report.t1_diagnostic,
            )
        return dataclasses.replace(source, record=record)

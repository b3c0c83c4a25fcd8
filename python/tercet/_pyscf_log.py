"""Tells PySCF's logger of a run."""

import dataclasses
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ._job import Hooks
from ._report import Iteration, Progress, Report


class Log:
    SECONDS_BETWEEN_LINES = 10

    def __init__(self, mycc: Any, is_root: bool) -> None:
        from pyscf.lib import logger

        verbose = mycc.mol.verbose if mycc.verbose is None else mycc.verbose
        self.log = logger.new_logger(mycc, verbose if is_root else logger.QUIET)
        self.name = type(mycc).__name__
        self.last = Progress(0, 0, 0, 0)

    def hooks(self) -> Hooks:
        return Hooks(self.plan, self.progress, self.iteration, None, self.lambda_iteration)

    def lambda_iteration(self, now: Iteration) -> None:
        self.log.info(
            "cycle = %d  norm(lambda1,lambda2) = %.6g  time = %.2f s",
            *(now.number, now.residual, now.seconds),
        )

    def iteration(self, now: Iteration) -> None:
        self.log.info(
            "cycle = %d  E_corr(CCSD) = %.15g  dE = %.9g  norm(t1,t2) = %.6g  time = %.2f s",
            *dataclasses.astuple(now),
        )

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

    @contextmanager
    def timed(self, what: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.log.info("tercet: %s took %.2f s", what, time.perf_counter() - start)

    def result(self, report: Report) -> None:
        if report.solves_ccsd:
            self.log.info("tercet: CCSD took %.2f s", report.ccsd_seconds)
            if report.energy_ccsd is None:
                self.log.note("CCSD not converged")
            else:
                total = (report.energy_scf or 0) + report.energy_ccsd
                self.log.note("E(CCSD) = %.16g  E_corr = %.16g", total, report.energy_ccsd)
        if report.tasks:
            self.log.info(
                "tercet: set-up %.2f s, loop %.2f s", report.setup_seconds, report.seconds
            )
        if report.group and report.tasks:
            saved = 100 * report.work_saved
            group = report.point_group or report.group
            self.log.info("tercet: labels in the group %s saved %.1f%%", group, saved)
        for message in report.warnings:
            self.log.note("tercet: warning: %s", message)
        energies = {
            "(T)": report.energy_t,
            "(cT)": report.energy_ct,
            "[T]": report.energy_bracket_t,
        }
        for method, energy in energies.items():
            if energy is not None:
                is_another = energy is report.energy_t and report.method not in energies
                name = report.method if is_another else self.name + method
                self.log.note("%s correction = %.15g", name, energy)
        if report.energy_total is not None and report.method:
            fno = "" if report.energy_fno is None else "+delta-MP2"
            self.log.note("E(%s%s) = %.15g", report.total_method, fno, report.energy_total)
        if report.error_estimate is not None:
            self.log.note("tercet: error estimate %.2g (a 99%% bound)", report.error_estimate)

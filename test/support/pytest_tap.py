"""A pytest plugin that appends each outcome to the file that run-suite reads."""

import os

import pytest


def _record(report: pytest.CollectReport | pytest.TestReport) -> None:
    name = report.nodeid.rpartition("::")[2].replace("#", "")
    line = f"{'not ok' if report.failed else 'ok'} - {name}"
    if report.skipped:
        reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else "expected to fail"
        line += f" # SKIP {reason.removeprefix('Skipped: ')}"
    with open(os.environ["TERCET_TAP"], "a", encoding="utf-8") as tap:
        print(" ".join(line.split()), file=tap)


def pytest_collectreport(report: pytest.CollectReport) -> None:
    if not report.passed:
        _record(report)


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    if report.when == "call" or not report.passed:
        _record(report)


def pytest_sessionfinish(session: pytest.Session) -> None:
    """A file that skips itself as a whole collects nothing, and that is no failure."""
    if session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
        session.exitstatus = pytest.ExitCode.OK

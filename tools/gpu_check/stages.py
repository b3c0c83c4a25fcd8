"""What all stages share: the built programs, and ways to run them and keep their reports."""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

Json = dict[str, Any]
ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TERCET_BUILD_DIR", ROOT / "build")).resolve()
CORES = len(os.sched_getaffinity(0))
TERCET = [BUILD / "tercet", "--backend", "cuda", "--nocheckpoint"]
BENCH = [BUILD / "tercet-bench", "engine", "--backend", "cuda"]
PACKAGE = [f"PYTHONPATH={ROOT / 'python'}", f"TERCET_LIBRARY={BUILD / 'libtercet.so.0'}"]
PYTHON = ["env", *PACKAGE, sys.executable, "-B"]


class Failure(Exception):
    pass


def execute(*command: object) -> subprocess.CompletedProcess[str]:
    words = [str(word) for word in command]
    done = subprocess.run(words, text=True, capture_output=True, timeout=900, check=False)
    if done.returncode != 0:
        output = (done.stdout + done.stderr)[-3000:]
        raise Failure(f"{shlex.join(words)} ended with {done.returncode}:\n{output}")
    return done


def run(*command: object) -> str:
    return execute(*command).stdout


def report_of(*command: object) -> Json:
    report: Json = json.loads(run(*command, "--json", "-"))
    return report


def launcher() -> list[str]:
    """The one that configure found."""
    makefile = (BUILD / "Makefile").read_text()
    return " ".join(re.findall(r"^MPIEXEC(?:_FLAGS)? = (.*)$", makefile, re.MULTILINE)).split()


def on_ranks(ranks: int) -> list[object]:
    return [*launcher(), "-n", ranks, ROOT / "tools/share-gpu"] if ranks > 1 else []


def expect(holds: bool, what: str) -> None:
    print(("ok      " if holds else "FAILED  ") + what)
    if not holds:
        raise Failure(what)


def timing(report: Json) -> str:
    return (
        f"{report['gflops'] / 1e3:.1f} TFLOP/s, loop {report['seconds']:.2f} s, "
        f"set-up {report['setup_seconds']:.2f} s, tiles {report['tile']}/{report['occupied_tile']}"
    )


class Stages:
    """Each method of a subclass is a stage."""

    def __init__(self, args: argparse.Namespace, scratch: Path) -> None:
        self.args = args
        self.scratch = scratch
        self.background = ThreadPoolExecutor(5)
        self.results: Json = {}

    def keep(self, name: str, result: Json) -> Json:
        self.results[name] = result
        (self.args.out / "gpu-check.json").write_text(json.dumps(self.results))
        return result

    def write_synthetic(self, no: int, nv: int, naux: int) -> tuple[Path, Future[str]]:
        folder = self.scratch / f"{no}-{nv}"
        run("make", "-C", BUILD, f"-j{CORES}", "test/support/write-synthetic")
        writer = BUILD / "test/support/write-synthetic"
        return folder, self.background.submit(run, writer, folder, no, nv, naux)

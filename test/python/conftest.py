"""Points the tests at the build tree, or without TERCET_BUILD_DIR at the installed package."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[2]
BACKEND = "cuda" if os.environ.get("TERCET_REQUIRE_GPU") == "1" else "cpu"
sys.path.append(str(SOURCE / "bench"))  # For the systems of make_references.py.

if build := os.environ.get("TERCET_BUILD_DIR"):
    sys.path.insert(0, str(SOURCE / "python"))
    os.environ["PYTHONPATH"] = str(SOURCE / "python")
    os.environ["TERCET_LIBRARY"] = f"{build}/libtercet.so.0"
    os.environ["PATH"] = build + os.pathsep + os.environ["PATH"]

# Threads only slow PySCF down on molecules this small.
os.environ["OMP_NUM_THREADS"] = "1"


def pytest_runtest_setup():
    if os.environ.get("SANITIZER_FLAGS"):
        pytest.skip("Python cannot load a library that was built with sanitizers")


@pytest.fixture
def mpirun():
    """Runs a command on two ranks, or on `ranks`, and gives what it printed."""

    def run(*command, ranks=2, **options):
        launch = [*shlex.split(os.environ.get("MPIEXEC", "mpiexec")), "-n", str(ranks), *command]
        done = subprocess.run(
            launch, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=300, **options
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.fixture
def with_mpi4py(tmp_path_factory, monkeypatch):
    """Lets child processes use mpi4py, whose wheel does not know Debian's name for MPICH."""
    pytest.importorskip("mpi4py")
    libraries = subprocess.check_output(["ldd", shutil.which("tercet")], text=True)
    if mpich := re.search(r"=> (\S+/libmpich\.so\.12) ", libraries):
        folder = tmp_path_factory.mktemp("lib")
        (folder / "libmpi.so.12").symlink_to(mpich[1])
        monkeypatch.setenv("LD_LIBRARY_PATH", str(folder), prepend=os.pathsep)


@pytest.fixture
def on_three_ranks(mpirun, tmp_path):
    """Exports a CCSD object, and gives the command's report of it. Only `doubted` may warn."""
    import tercet

    def run(mycc, doubted=False, **keywords):
        tercet.export(mycc, tmp_path / "exported", overwrite=True, **keywords)
        command = ["tercet", tmp_path / "exported", "--threads", "1", "--json", "-"]
        command += [] if doubted else ["--strict"]
        return json.loads(mpirun(*command, "--backend", "cpu", ranks=3, cwd=tmp_path))

    return run


@pytest.fixture
def folder_energy(mpirun):
    return lambda folder: float(re.search(r"^Energy: +(\S+)", mpirun("tercet", folder), re.M)[1])

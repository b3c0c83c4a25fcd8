"""The library as `make install` leaves it, used as docs/library.md says."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

SOURCE = Path(os.environ["TERCET_SOURCE_DIR"])
MANUAL = (SOURCE / "docs/library.md").read_text(encoding="utf-8")
WATER = float((SOURCE / "examples/water/reference.txt").read_text())
WARNINGS = "-Wall -Wextra -pedantic"


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", MANUAL, re.S | re.M)


def output(command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


class Installation:
    def __init__(self, stage):
        self.stage = stage
        self.make("install")
        (self.pc,) = stage.rglob("tercet.pc")
        self.folders = {
            name: f"{stage}{output(['pkg-config', f'--variable={name}', self.pc]).strip()}"
            for name in ("libdir", "includedir")
        }

    def make(self, target):
        make = shlex.split(os.environ["MAKE"])
        output([*make, "-C", os.environ["TERCET_BUILD_DIR"], target, f"DESTDIR={self.stage}"])

    def shell(self, script, folder):
        """Runs `script` with the build's own MPI tools, and pkg-config pointed at the stage."""
        env = os.environ
        if "mpifort" in script and not has_fortran():
            pytest.skip("no Fortran compiler")
        moved = " ".join(f"--define-variable={n}={path}" for n, path in self.folders.items())
        tools = {
            "mpicc": f"{env['MPICC']} {env['SANITIZER_FLAGS']} -std=c99 {WARNINGS} -Werror",
            "mpicxx": f"{env['MPICXX']} {env['SANITIZER_FLAGS']}",
            "mpifort": f"{env['MPIFC']} {env['SANITIZER_FLAGS']} -std=f2018 {WARNINGS} -Werror",
            "mpirun": env["MPIEXEC"],
            "pkg-config": f"env PKG_CONFIG_PATH={self.pc.parent} pkg-config {moved}",
        }
        functions = "".join(f'{name}() {{ command {to} "$@"; }}\n' for name, to in tools.items())
        (folder / "examples").symlink_to(SOURCE / "examples")
        return output(["bash", "-ec", functions + script], cwd=folder, stdin=subprocess.DEVNULL)


def has_fortran():
    probe = f"{os.environ['MPIFC'] or 'false'} --version"
    return subprocess.run(probe, shell=True, capture_output=True).returncode == 0


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    return Installation(tmp_path_factory.mktemp("stage"))


@pytest.mark.parametrize("script", blocks("sh"), ids=lambda s: re.search(r"-o (\w+)", s)[1])
def test_the_example_gives_waters_energy_on_two_ranks(installed, script, tmp_path):
    (energy,) = re.findall(r"^Energy: +(\S+)", installed.shell(script, tmp_path), re.M)
    assert float(energy) == pytest.approx(WATER, abs=1e-13)  # Printed to 15 decimals.
    (program,) = tmp_path.glob("water_*")
    is_shared = "libtercet.so" in output(["readelf", "--dynamic", program])
    assert is_shared == ("libtercet.a" not in script)


@pytest.mark.skipif(shutil.which("cmake") is None, reason="no CMake")
def test_a_cmake_project_finds_it_away_from_its_prefix(installed, tmp_path):
    env = os.environ
    script = f"""
        cmake -S examples/cmake -B build -Dtercet_DIR={installed.folders["libdir"]}/cmake/tercet \
          -DMPI_CXX_COMPILER={shlex.quote(env["MPICXX"])} \
          -DCMAKE_CXX_FLAGS={shlex.quote(env["SANITIZER_FLAGS"])}
        cmake --build build
        mpirun -np 2 build/water_cmake examples/water"""
    (energy,) = re.findall(r"^Energy: +(\S+)", installed.shell(script, tmp_path), re.M)
    assert float(energy) == pytest.approx(WATER, abs=1e-13)


def test_the_manual_quotes_the_cmake_project():
    manual = (SOURCE / "docs/install.md").read_text(encoding="utf-8")
    (quotation,) = re.findall(r"^```cmake\n(.*?)^```", manual, re.S | re.M)
    assert quotation in (SOURCE / "examples/cmake/CMakeLists.txt").read_text()


@pytest.mark.parametrize("language", ["cpp", "c", "fortran"])
def test_the_manual_quotes_the_example(language):
    (example,) = (SOURCE / "examples" / language).glob("water.*")
    (quotation,) = blocks(language)
    for part in re.split(r"^ *(?://|!) \.\.\.\n", quotation, flags=re.M):
        assert part in example.read_text()


def test_the_whole_fortran_module_works(installed, tmp_path):
    script = f"""
        mpifort $(pkg-config --variable=fortran_module tercet) \
          {shlex.quote(str(SOURCE / "test/api/whole_module.f90"))} $(pkg-config --libs tercet)
        ./a.out
        pkg-config --modversion tercet"""
    version, expected = installed.shell(script, tmp_path).split()
    assert version == expected


def test_a_program_on_the_other_mpi_is_told_so(installed, tmp_path):
    other = "MPICH" if os.environ["MPI_FAMILY"] == "openmpi" else "Open MPI"
    (tmp_path / "other.c").write_text(
        """#include <stdio.h>
        #include <tercet/tercet.h>
        int MPI_Get_library_version(char* text, int* length) {
          *length = sprintf(text, "OTHER v4");
          return MPI_SUCCESS;
        }
        int main(void) {
          tercet_job* job = tercet_create();
          tercet_set_communicator(job, MPI_COMM_WORLD);
          if (tercet_run(job) == TERCET_INPUT_ERROR) puts(tercet_message(job));
          tercet_destroy(job);
        }""".replace("OTHER", other)
    )
    script = "mpicc other.c $(pkg-config --cflags --libs tercet); ./a.out"
    assert f"runs on {other}, but" in installed.shell(script, tmp_path)


def test_fortran_has_the_constants_of_c():
    def constants(name):
        return dict(re.findall(r"(TERCET_\w+) = (\d+)", (SOURCE / name).read_text()))

    assert constants("include/tercet/tercet.f90") == constants("include/tercet/tercet.h") != {}


def test_the_shared_library_exports_the_public_interface_alone(installed):
    library = Path(installed.folders["libdir"], "libtercet.so")
    listing = output(["nm", "--dynamic", "--defined-only", "--demangle", library])
    exported = {line.split(maxsplit=2)[2].partition("(")[0] for line in listing.splitlines()}

    headers = SOURCE / "include/tercet"
    functions = set(re.findall(r"\b(tercet_\w+)\(", (headers / "tercet.h").read_text()))
    errors = re.findall(r"(\w+) : public", (headers / "error.hpp").read_text())
    kinds = ("typeinfo", "typeinfo name", "vtable")
    types = {f"{kind} for tercet::{error}" for kind in kinds for error in errors}
    assert exported - types == functions | {"tercet::api::triples", "tercet::api::make_context"}
    assert "typeinfo for tercet::InputError" in exported


def test_a_run_without_a_gpu_does_not_load_cublas():
    job = ["--no", "2", "--nv", "3", "--backend", "cpu", "--nocheckpoint"]
    command = [Path(os.environ["TERCET_BUILD_DIR"], "tercet"), *job]
    log = subprocess.run(command, env=os.environ | {"LD_DEBUG": "files"}, capture_output=True)
    assert log.returncode == 0
    assert b"libstdc++" in log.stderr and b"libcublas" not in log.stderr


def test_uninstall_leaves_no_file(tmp_path):
    Installation(tmp_path).make("uninstall")
    assert [path for path in tmp_path.rglob("*") if not path.is_dir()] == []

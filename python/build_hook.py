"""Builds libtercet and the `tercet` command for a wheel, by `configure` and `make`."""

import os
import re
import shlex
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

LIBRARY = "libtercet.so.0"
COMMAND = "tercet"

# The builds of the binary wheel, among which tercet._library chooses.
BUILDS = {
    "nccl": ["--with-cuda", "--with-nccl"],
    "cuda": ["--with-cuda", "--without-nccl"],
    "cpu": ["--without-cuda", "--without-nccl"],
}
# Where NVIDIA's wheels put cuBLAS and NCCL, seen from a build's folder.
NVIDIA_WHEELS = "$ORIGIN/../../nvidia/cu13/lib:$ORIGIN/../../nvidia/nccl/lib"
LAUNCHER = "#!python\nfrom tercet._library import run_command\n\nrun_command()\n"


def run(command: list[str], folder: Path) -> None:
    """The tool's own last words name what is missing, so no traceback follows them."""
    if subprocess.run(command, cwd=folder).returncode != 0:
        raise SystemExit(f"tercet: `{shlex.join(command)}` failed, for the reason above")


def build(folder: Path, *last_flags: str) -> None:
    flags = shlex.split(os.environ.get("TERCET_CONFIGURE_FLAGS", ""))
    jobs = os.environ.get("TERCET_JOBS") or min(len(os.sched_getaffinity(0)), 16)
    folder.mkdir()
    run(["sh", "../source/configure", *flags, *last_flags], folder)
    run(["make", f"-j{jobs}", LIBRARY, COMMAND], folder)


def require_cublas(folder: Path) -> None:
    """A build for CUDA then does not load without cuBLAS, and so gives way to the CPU's."""
    if major := re.search(r'TERCET_CUDA_DESCRIPTION "(\d+)', (folder / "config.h").read_text()):
        run(["patchelf", "--add-needed", f"libcublas.so.{major[1]}", LIBRARY, COMMAND], folder)


class AutotoolsHook(BuildHookInterface):  # type: ignore[misc, type-arg, unused-ignore]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if shutil.which("make") is None:
            raise SystemExit("tercet: make is missing; install it (Debian: make)")
        self.scratch = tempfile.TemporaryDirectory(prefix="tercet-")
        scratch = Path(self.scratch.name)
        # Through a link, since make cannot take a space in the sources' path.
        (scratch / "source").symlink_to(self.root)

        files, scripts = build_data["force_include"], build_data["shared_scripts"]
        if os.environ.get("TERCET_BINARY_WHEEL"):  # Set by tools/build-wheel.
            for name, flags in BUILDS.items():
                build(scratch / name, *flags)
                require_cublas(scratch / name)
                run(["patchelf", "--set-rpath", NVIDIA_WHEELS, LIBRARY, COMMAND], scratch / name)
                for file in (LIBRARY, COMMAND):
                    files[str(scratch / name / file)] = f"tercet/{name}/{file}"
            (scratch / COMMAND).write_text(LAUNCHER)
            (scratch / COMMAND).chmod(0o755)
            scripts[str(scratch / COMMAND)] = COMMAND
        else:
            build(scratch / "build")
            if version == "editable":
                shutil.copy(scratch / "build" / LIBRARY, Path(self.root, "python", "tercet"))
            else:
                files[str(scratch / "build" / LIBRARY)] = f"tercet/{LIBRARY}"
            scripts[str(scratch / "build" / COMMAND)] = COMMAND
        build_data["pure_python"] = False
        # ctypes ties the wheel to the platform, but to no version of Python.
        platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data["tag"] = f"py3-none-{platform}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()

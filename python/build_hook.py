"""Builds libtercet and the `tercet` command for a wheel, by `configure` and `make`."""

import os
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


def run(command: list[str], folder: Path) -> None:
    """The tool's own last words name what is missing, so no traceback follows them."""
    if subprocess.run(command, cwd=folder).returncode != 0:
        raise SystemExit(f"tercet: `{shlex.join(command)}` failed, for the reason above")


class AutotoolsHook(BuildHookInterface):  # type: ignore[misc, type-arg, unused-ignore]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if shutil.which("make") is None:
            raise SystemExit("tercet: make is missing; install it (Debian: make)")
        self.scratch = tempfile.TemporaryDirectory(prefix="tercet-")
        scratch = Path(self.scratch.name)
        # Through a link, since make cannot take a space in the sources' path.
        (scratch / "source").symlink_to(self.root)
        build = scratch / "build"
        build.mkdir()

        flags = shlex.split(os.environ.get("TERCET_CONFIGURE_FLAGS", ""))
        jobs = os.environ.get("TERCET_JOBS") or min(len(os.sched_getaffinity(0)), 16)
        run(["sh", "../source/configure", *flags], build)
        run(["make", f"-j{jobs}", LIBRARY, COMMAND], build)

        if version == "editable":
            shutil.copy(build / LIBRARY, Path(self.root, "python", "tercet"))
        else:
            build_data["force_include"][str(build / LIBRARY)] = f"tercet/{LIBRARY}"
        build_data["shared_scripts"][str(build / COMMAND)] = COMMAND
        build_data["pure_python"] = False
        # ctypes ties the wheel to the platform, but to no version of Python.
        platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data["tag"] = f"py3-none-{platform}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()

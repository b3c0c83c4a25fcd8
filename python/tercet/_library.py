"""Finds libtercet and declares tercet.h to ctypes."""

import contextlib
import ctypes
import enum
import functools
import itertools
import os
import resource
import signal
import sys
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_double, c_int, c_int64, c_void_p
from pathlib import Path
from typing import NoReturn

from ._errors import CommunicationError, DeviceError, Error, InputError, OutOfMemoryError

SONAME = "libtercet.so.0"

OK, INCOMPLETE = 0, 1
ERRORS = {2: InputError, 3: OutOfMemoryError, 4: DeviceError, 5: CommunicationError}

COMPLEX, ROW_MAJOR, HALF_GRID, SPIN_ORBITALS = 1, 2, 4, 8


class Event(enum.IntEnum):
    POLL = 0
    PLAN = 1
    PROGRESS = 2
    WARNING = 3
    CCSD_PLAN = 4
    ITERATION = 5
    LAMBDA_ITERATION = 6


Lengths = POINTER(c_int64)
Fill = CFUNCTYPE(c_int, Lengths, Lengths, POINTER(c_double), c_void_p)
Observer = CFUNCTYPE(c_int, c_void_p, c_int, c_void_p)

SIGNATURES = {
    "tercet_create": (c_void_p, []),
    "tercet_destroy": (None, [c_void_p]),
    "tercet_set_array": (None, [c_void_p, c_char_p, c_void_p, c_int, Lengths, Lengths, c_int]),
    "tercet_set_callback": (None, [c_void_p, c_char_p, Fill, c_void_p, c_int, Lengths, c_int]),
    "tercet_set_output": (None, [c_void_p, c_char_p, c_void_p, c_int64]),
    "tercet_set_option": (None, [c_void_p, c_char_p, c_char_p]),
    "tercet_set_record": (None, [c_void_p, c_char_p, c_char_p]),
    "tercet_set_observer": (None, [c_void_p, Observer, c_void_p]),
    "tercet_set_fortran_communicator": (None, [c_void_p, c_int]),
    "tercet_share_context": (None, [c_void_p, c_void_p]),
    "tercet_run": (c_int, [c_void_p]),
    "tercet_write_folder": (c_int, [c_void_p, c_char_p]),
    "tercet_set_fit": (None, [c_void_p, Fill, c_void_p, c_int64, c_int64]),
    "tercet_cut_vertex": (c_int, [c_void_p, c_char_p, c_void_p, c_int64]),
    "tercet_number": (c_double, [c_void_p, c_char_p]),
    "tercet_text": (c_char_p, [c_void_p, c_char_p]),
    "tercet_message": (c_char_p, [c_void_p]),
    "tercet_table": (c_char_p, [c_char_p, c_int, c_char_p]),
    "tercet_has_cuda": (c_int, []),
    "tercet_version": (c_char_p, []),
}


def open_library(path: str) -> ctypes.CDLL:
    # OpenBLAS starts its threads as it loads, and under `ulimit -v` they may spin for ever.
    is_limited = resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY
    threads = os.environ.get("OPENBLAS_NUM_THREADS")
    try:
        if is_limited:
            os.putenv("OPENBLAS_NUM_THREADS", "1")
        # RTLD_LOCAL keeps our BLAS from replacing NumPy's or PySCF's. Open MPI minds that only when
        # it starts, which is mpi4py's doing: tercet never starts it.
        return ctypes.CDLL(path, ctypes.RTLD_LOCAL)
    finally:
        if is_limited and threads is None:
            os.unsetenv("OPENBLAS_NUM_THREADS")
        elif is_limited:
            os.putenv("OPENBLAS_NUM_THREADS", str(threads))


def build_folder(*wanted: str) -> Path:
    """Of a binary wheel's builds, the first whose NVIDIA libraries are there, or the CPU's."""
    package = Path(__file__).parent
    if not (package / "cpu").exists():
        return package
    for build in wanted:
        with contextlib.suppress(OSError):
            open_library(str(package / build / SONAME))
            return package / build
    return package / "cpu"


def location() -> str:
    """TERCET_LIBRARY, or the copy that pip installed, or else the system's."""
    if chosen := os.environ.get("TERCET_LIBRARY"):
        return chosen
    # A wheel's Python runs on one rank, and loads no NCCL that could displace PyTorch's.
    bundled = build_folder("cuda") / SONAME
    return str(bundled) if bundled.exists() else SONAME


def run_command() -> NoReturn:
    """The `tercet` command of a binary wheel."""
    # Python ignores these two, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(build_folder("nccl", "cuda") / "tercet", sys.argv)


@functools.cache
def load() -> ctypes.CDLL:
    try:
        library = open_library(location())
    except OSError as error:
        raise Error(
            f"cannot load libtercet ({error}); install tercet with pip, "
            "or set TERCET_LIBRARY to the library's path"
        ) from None
    for name, (result, arguments) in SIGNATURES.items():
        function = getattr(library, name)
        function.restype = result
        function.argtypes = arguments
    return library


@functools.cache
def column(table: str, key: str, name: str) -> dict[str, str]:
    """A column of one of the library's tables, by the column `key`."""

    def entries(heading: str) -> list[str]:
        rows = (load().tercet_table(table.encode(), n, heading.encode()) for n in itertools.count())
        return [entry.decode() for entry in itertools.takewhile(lambda x: x is not None, rows)]

    return dict(zip(entries(key), entries(name), strict=True))

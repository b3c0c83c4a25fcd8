"""CCSD and its (T) energy on GPUs and CPUs, from PySCF, Psi4 or NumPy arrays."""

from typing import Any

from . import _library
from ._arrays import triples, write_folder
from ._ccsd import CCSD
from ._errors import CommunicationError, DeviceError, Error, InputError, OutOfMemoryError
from ._options import Options
from ._programs import ccsd_t, export
from ._report import Progress, Report, Spread

__all__ = [
    "CCSD",
    "CommunicationError",
    "DeviceError",
    "Error",
    "InputError",
    "Options",
    "OutOfMemoryError",
    "Progress",
    "Report",
    "Spread",
    "ccsd_t",
    "export",
    "triples",
    "write_folder",
]


def __getattr__(name: str) -> Any:
    """The library, for `__version__`, and pyscf-forge are loaded no sooner than they are needed."""
    if name in ("LNOCCSD", "LNOCCSD_T", "ULNOCCSD", "ULNOCCSD_T"):
        from . import _lno

        return getattr(_lno, name)
    if name != "__version__":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return str(_library.load().tercet_version().decode())

"""The coupled-cluster (T) energy on GPUs and CPUs, from PySCF or from NumPy arrays."""

from ._arrays import triples
from ._errors import CommunicationError, DeviceError, Error, InputError, OutOfMemoryError
from ._pyscf import ccsd_t, export
from ._report import Options, Progress, Report, Spread

__all__ = [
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
]

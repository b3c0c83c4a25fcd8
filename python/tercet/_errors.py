"""The exceptions, which mirror those of tercet/error.hpp."""


class Error(Exception):
    """The base of tercet's exceptions."""


class InputError(Error, ValueError):
    """Bad input or options. Raised on all ranks together."""


class OutOfMemoryError(Error, MemoryError):
    """The job does not fit. Raised on all ranks together."""


class DeviceError(Error):
    """A GPU is missing or has failed. May be raised on one rank alone."""


class CommunicationError(Error):
    """MPI or NCCL has failed, or a rank missed its deadline. May be raised on one rank alone."""

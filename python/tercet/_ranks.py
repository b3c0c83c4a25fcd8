"""What Python does between ranks before the library takes over."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ._errors import InputError


def check_communicator(comm: Any) -> None:
    if comm is not None and not (hasattr(comm, "py2f") and comm and comm.Is_intra()):
        raise InputError(f"comm is {comm!r}; expected an intra-communicator of mpi4py, or None")


@contextmanager
def together(comm: Any) -> Iterator[None]:
    """If the body raises on any rank, all ranks raise, so that none is left waiting."""
    if comm is None:
        yield
        return
    try:
        yield
    except BaseException as error:
        comm.allgather(f"rank {comm.rank}: {str(error) or type(error).__name__}")
        raise
    if failures := [message for message in comm.allgather(None) if message]:
        raise InputError(failures[0])

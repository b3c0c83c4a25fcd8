"""What Python does between ranks before the library takes over."""

import pickle
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from ._errors import CommunicationError, InputError
from ._interrupts import HeldException

DEFAULT_TIMEOUT = 1800.0  # The library's.
EAGER_SECONDS = 0.002  # A wait spins so long before it naps between polls.
NAP_SECONDS = 1e-4

# A collective cannot be cancelled, so MPI may still write to the buffers of one that was given up.
unfinished: list[object] = []


class Ranks:
    """An mpi4py communicator, or None, whose every wait has a deadline."""

    def __init__(self, comm: Any, timeout: object) -> None:
        if comm is not None and not (hasattr(comm, "py2f") and comm and comm.Is_intra()):
            raise InputError(f"comm is {comm!r}; expected an intra-communicator of mpi4py, or None")
        self.comm: Any = comm
        self.is_root = comm is None or comm.rank == 0
        # A timeout that makes no sense is refused by the library, on all ranks.
        seconds = -1.0
        with suppress(ValueError):
            seconds = float(str(timeout))
        self.timeout = seconds if seconds >= 0 else DEFAULT_TIMEOUT

    def wait(self, request: Any, *buffers: object) -> None:
        start = time.monotonic()
        try:
            while not request.Test():
                waited = time.monotonic() - start
                if 0 < self.timeout < waited:
                    raise CommunicationError(
                        f"rank {self.comm.rank} waited {self.timeout:g} s for the other ranks "
                        "while the input was prepared; see timeout="
                    )
                if waited > EAGER_SECONDS:
                    time.sleep(NAP_SECONDS)
        except BaseException:
            unfinished.append((request, buffers))
            raise

    def broadcast(self, value: object, root: int = 0) -> Any:
        """The root's `value`, which must be under 2 GiB."""
        if self.comm is None:
            return value
        data = pickle.dumps(value) if self.comm.rank == root else b""
        size = np.array([len(data)], np.int64)
        self.wait(self.comm.Ibcast(size, root), size)
        buffer = bytearray(data or int(size[0]))
        self.wait(self.comm.Ibcast(buffer, root), buffer)
        return pickle.loads(buffer)

    def broadcast_array(self, array: Any) -> Any:
        """Rank 0's, of any size."""
        if self.comm is None:
            return array
        shape, dtype = self.broadcast((array.shape, array.dtype) if self.is_root else None)
        array = np.ascontiguousarray(array) if self.is_root else np.empty(shape, dtype)
        for piece in np.array_split(array.reshape(-1), 1 + array.nbytes // 2**30):
            self.wait(self.comm.Ibcast(piece), piece)
        return array

    def first_failure(self, mine: str) -> str:
        """The message of the lowest rank that has one."""
        flag, flags = np.array([bool(mine)], np.intc), np.zeros(self.comm.size, np.intc)
        self.wait(self.comm.Iallgather(flag, flags), flag, flags)
        return str(self.broadcast(mine, int(flags.argmax()))) if flags.any() else ""

    @contextmanager
    def together(self) -> Iterator[None]:
        """If the body raises on any rank, all ranks raise, so that none is left waiting."""
        if self.comm is None:
            yield
            return
        held = HeldException()
        try:
            yield
        except BaseException as error:
            held.error = error

        def vote() -> str:
            cause = "" if held.error is None else str(held.error) or type(held.error).__name__
            return self.first_failure(cause and f"rank {self.comm.rank}: {cause}")

        with held.holding():
            # The first wait may be long, and the others must hear of a Ctrl-C during it.
            failure = vote() or vote()
        if failure:
            raise InputError(failure)

"""Independent pieces of work, dealt to the ranks as they fall free."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from ._interrupts import HeldException
from ._ranks import Ranks

NAP_SECONDS = 0.005  # Rank 0 listens beside its own work, which this leaves the core.


class Turn(NamedTuple):
    """What a rank says as it asks for more."""

    done: tuple[int, Any] | None = None
    has_failed: bool = False


class Arrival(NamedTuple):
    """The next message, as a request that `Ranks` can wait for."""

    comm: Any

    def Test(self) -> bool:
        has_come = bool(self.comm.iprobe())
        time.sleep(0 if has_come else NAP_SECONDS)
        return has_come


class Dealer:
    """Rank 0's list. After a failure on any rank it deals no more."""

    def __init__(self, numbers: Iterable[int], take: Callable[[int, Any], None]) -> None:
        self.waiting, self.take = deque(numbers), take
        self.lock = threading.Lock()
        self.held = HeldException()

    def exchange(self, turn: Turn) -> int | None:
        with self.lock:
            if turn.done:  # If that fails, the other ranks must still be told to stop.
                self.held.guard(self.take)(*turn.done)
            if turn.has_failed or self.held.error:
                self.waiting.clear()
            return self.waiting.popleft() if self.waiting else None

    def serve(self, ranks: Ranks, comm: Any) -> None:
        working = comm.size - 1
        while working:
            ranks.wait(Arrival(comm))
            rank, turn = comm.recv()
            comm.send(number := self.exchange(turn), rank)
            working -= number is None


def work_through(exchange: Callable[[Turn], int | None], work: Callable[[int], Any]) -> None:
    """Rank 0 listens until each rank has been dealt None, so Ctrl-C waits for an exchange's end."""
    turn, number = Turn(), None
    try:
        while True:
            with HeldException().holding():
                number = None  # If the exchange itself fails, there is nobody to tell.
                number = exchange(turn)
            if number is None:
                return
            turn = Turn((number, work(number)))
    finally:
        if number is not None:
            with HeldException().holding():
                exchange(Turn(has_failed=True))


def lead(dealer: Dealer, ranks: Ranks, comm: Any, work: Callable[[int], Any]) -> None:
    from mpi4py import MPI

    if MPI.Query_thread() < MPI.THREAD_SERIALIZED:  # No second thread may call MPI.
        with dealer.held.holding():
            return dealer.serve(ranks, comm)
    server = threading.Thread(
        target=dealer.held.guard(dealer.serve), args=(ranks, comm), daemon=True
    )
    server.start()
    try:
        work_through(dealer.exchange, work)
    finally:
        with dealer.held.holding():
            server.join()


def deal(
    ranks: Ranks,
    numbers: Iterable[int],
    work: Callable[[int], Any],
    take: Callable[[int, Any], None],
) -> None:
    """Has some rank run `work` for each of rank 0's numbers, and rank 0 `take` each result at once.

    `work` must not use MPI. If either raises, all ranks do, once their work in hand is taken.
    """
    dealer = Dealer(numbers, take)
    comm = ranks.comm.Dup() if ranks.comm is not None and ranks.comm.size > 1 else None

    def ask(turn: Turn) -> Any:
        assert comm is not None
        comm.send((comm.rank, turn), 0)
        ranks.wait(Arrival(comm))
        return comm.recv()

    try:
        with ranks.together():
            if comm is None:
                work_through(dealer.exchange, work)
            elif ranks.is_root:
                lead(dealer, ranks, comm, work)
            else:
                work_through(ask, work)
            if dealer.held.error:
                raise dealer.held.error
    finally:
        if comm is not None:
            comm.Free()

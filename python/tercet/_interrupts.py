"""Puts off exceptions, and Ctrl-C, where they would be lost or leave other ranks waiting."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class HeldException:
    """Keeps the first exception, as in a callback from C, and raises it when `holding` ends."""

    def __init__(self) -> None:
        self.error: BaseException | None = None

    def guard(self, function: Callable[..., object]) -> Callable[..., int]:
        """`function`, returning 1 where it would have raised and else 0."""

        def guarded(*arguments: object) -> int:
            try:
                function(*arguments)
            except BaseException as error:
                self.error = self.error or error
                return 1
            return 0

        return guarded

    @contextmanager
    def holding(self) -> Iterator[None]:
        # Python runs a signal's handler as it enters our next callback, before any `try` in it.
        # So the handlers are guarded too, or Ctrl-C would be printed and forgotten.
        handlers = {}
        if threading.current_thread() is threading.main_thread():
            handlers = {n: h for n in signal.valid_signals() if callable(h := signal.getsignal(n))}
        guards = {number: self.guard(handler) for number, handler in handlers.items()}
        try:
            for number, guard in guards.items():
                signal.signal(number, guard)
            yield
        finally:
            for number, handler in handlers.items():
                if signal.getsignal(number) is guards[number]:
                    signal.signal(number, handler)
        if self.error is not None:
            raise self.error

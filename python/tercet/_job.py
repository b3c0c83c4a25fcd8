"""One run through the C interface."""

import ctypes
import dataclasses
import functools
import math
import os
import typing
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import Any, TypeVar

import numpy as np

from . import _dlpack, _library
from ._errors import Error, InputError, warn
from ._interrupts import HeldException
from ._library import Event
from ._report import Iteration, Progress, Report
from ._tensors import Array, Blocks, Input, Key

Record = TypeVar("Record")


@dataclasses.dataclass(frozen=True)
class Hooks:
    """Called on rank 0."""

    on_plan: Callable[[Report], object] | None = None  # Before CCSD, and before the triples.
    on_progress: Callable[[Progress], object] | None = None
    on_iteration: Callable[[Iteration], object] | None = None
    on_end: Callable[[Report], object] | None = None  # On every rank, even if Ctrl-C follows.
    on_lambda_iteration: Callable[[Iteration], object] | None = None


def spelling(name: str, value: object) -> bytes:
    if name in ("checkpoint_path", "scratch") and not isinstance(value, str | bytes | os.PathLike):
        raise InputError(f"{name} is {value!r}; expected a path")
    if isinstance(value, bool | np.bool_):
        return b"on" if value else b"off"
    text = os.fsencode(value if isinstance(value, os.PathLike | bytes) else str(value))
    if b"\0" in text:
        raise InputError(f"{name} is {value!r}, which holds a null character")
    return text


def lengths(numbers: Sequence[int]) -> ctypes.Array[ctypes.c_int64]:
    return (ctypes.c_int64 * len(numbers))(*numbers)


class Job:
    def __init__(self) -> None:
        self.library = _library.load()
        self.handle = self.library.tercet_create()
        self.held = HeldException()
        self.has_ended = False
        self.lent: list[object] = []  # C holds no reference to them.

    def set_array(self, name: str, array: Array, flags: int) -> None:
        shape = lengths(array.shape)
        strides = lengths([stride // array.itemsize for stride in array.strides])
        self.library.tercet_set_array(
            self.handle, name.encode(), array.ctypes.data, array.ndim, shape, strides, flags
        )

    def set_blocks(self, name: str, tensor: Blocks, flags: int) -> None:
        ndim, whole = len(tensor.shape), lengths(tensor.shape)
        if self.library.tercet_has_cuda() and (loan := _dlpack.borrow(tensor.on_gpu)):
            self.lent.append(loan)
            strides = lengths(loan.strides) if loan.strides else None
            flags |= _library.ROW_MAJOR if ndim > 1 else 0  # It counts only without strides.
            self.library.tercet_set_array(
                self.handle, name.encode(), loan.address, ndim, whole, strides, flags
            )
            return

        def fill(begin: Any, extent: Any, values: Any, _context: object) -> None:
            shape = extent[:ndim]
            doubles = math.prod(shape) * tensor.dtype.itemsize // 8
            out = np.ctypeslib.as_array(values, (doubles,)).view(tensor.dtype)
            block = tuple(slice(begin[n], begin[n] + extent[n]) for n in range(ndim))
            out.reshape(shape, order="F")[...] = tensor[block]

        callback = _library.Fill(self.held.guard(fill))
        self.lent.append(callback)
        self.library.tercet_set_callback(
            self.handle, name.encode(), callback, None, ndim, whole, flags
        )

    def set_input(self, source: Input) -> None:
        for key, tensor in source.tensors.items():
            flags = _library.COMPLEX if tensor.dtype.kind == "c" else 0
            if key.role == "vertex" and source.half_grid:
                flags |= _library.HALF_GRID
            if key.role in ("t2", "vertex") and source.spin_orbitals:
                flags |= _library.SPIN_ORBITALS
            if isinstance(tensor, Blocks):
                self.set_blocks(key.name, tensor, flags)
            else:
                self.set_array(key.name, tensor, flags)
        for name, value in source.record.by_key().items():
            text = "\n".join(value) if name == "warnings" else value
            self.library.tercet_set_record(self.handle, name.encode(), spelling(name, text))

    def set_options(self, options: Mapping[str, object]) -> None:
        for name, value in options.items():
            if value is not None:
                self.library.tercet_set_option(self.handle, name.encode(), spelling(name, value))

    def set_hooks(self, hooks: Hooks) -> None:
        @self.held.guard
        def dispatch(event: int) -> None:
            if event == Event.WARNING:
                warn(self.message())
            elif event in (Event.PLAN, Event.CCSD_PLAN) and hooks.on_plan:
                hooks.on_plan(self.read(Report))
            elif event == Event.PROGRESS and hooks.on_progress:
                hooks.on_progress(self.read(Progress))
            elif event == Event.ITERATION and hooks.on_iteration:
                hooks.on_iteration(self.read(Iteration))
            elif event == Event.LAMBDA_ITERATION and hooks.on_lambda_iteration:
                hooks.on_lambda_iteration(self.read(Iteration))

        def observe(_job: object, event: int, _context: object) -> int:
            if event != Event.POLL and self.held.error is None:
                dispatch(event)
            return self.held.error is not None

        callback = _library.Observer(observe)
        self.lent.append(callback)
        self.library.tercet_set_observer(self.handle, callback, None)

    def message(self) -> str:
        return os.fsdecode(self.library.tercet_message(self.handle))

    def read(self, record: type[Record], prefix: str = "") -> Record:
        """Fills a dataclass from the results that bear its members' names."""
        members = typing.get_type_hints(record)
        return record(**{name: self.value(prefix + name, kind) for name, kind in members.items()})

    def value(self, name: str, kind: Any) -> Any:
        if isinstance(kind, type) and dataclasses.is_dataclass(kind):
            return self.read(kind, name + ".")
        if kind == list[str]:
            return [self.value(f"{name}.{n}", str) for n in range(self.value(name, int))]
        if kind is str:
            return os.fsdecode(self.library.tercet_text(self.handle, name.encode()))
        number = self.library.tercet_number(self.handle, name.encode())
        if kind in (bool, int, float):
            return kind(number)
        return None if math.isnan(number) else number

    def call(self, function: Callable[..., int], *arguments: object) -> None:
        with self.held.holding():
            status = function(self.handle, *arguments)
            self.has_ended = status in (_library.OK, _library.INCOMPLETE)
        if not self.has_ended:
            raise _library.ERRORS.get(status, Error)(self.message())

    def close(self) -> None:
        self.library.tercet_destroy(self.handle)
        self.lent.clear()  # Callbacks refer to this job, and would keep the tensors alive.


@functools.cache
def context_holder() -> Job:
    """Never closed: at exit the system frees its context, whatever has become of MPI and CUDA."""
    job = Job()
    job.library.tercet_share_context(job.handle, job.handle)
    return job


@contextmanager
def opened(source: Input, options: Mapping[str, object], hooks: Hooks) -> Iterator[Job]:
    with closing(Job()) as job:
        job.set_input(source)
        job.set_options(options)
        job.set_hooks(hooks)
        yield job


def run(
    source: Input,
    options: Mapping[str, object],
    comm: Any,
    hooks: Hooks,
    rooms: Mapping[Key, Array] | None = None,
) -> Report:
    """`rooms` are column-major arrays for the tensors that the run computes."""
    with opened(source, options, hooks) as job:
        for key, room in (rooms or {}).items():
            job.library.tercet_set_output(
                job.handle, key.name.encode(), room.ctypes.data, room.nbytes // 8
            )
        job.library.tercet_share_context(job.handle, context_holder().handle)
        if comm is not None:
            job.library.tercet_set_fortran_communicator(job.handle, comm.py2f())
        try:
            job.call(job.library.tercet_run)
        finally:
            if job.has_ended and hooks.on_end:
                hooks.on_end(job.read(Report))
        return job.read(Report)


@dataclasses.dataclass(frozen=True)
class Derivatives:
    """Of the correlation energy, by spin: "", or "a" and "b". The arrays are column-major."""

    report: Report
    fock: dict[str, Array]  # [p,q]
    vertex: dict[str, Array]  # [G,p,q]


def derivatives(
    source: Input,
    options: Mapping[str, object],
    comm: Any,
    hooks: Hooks,
    rooms: Mapping[Key, Array] | None = None,
) -> Derivatives:
    """Solves CCSD and Λ, from any amplitudes in `source`. Raises Error unless both converge."""
    shapes = {key.spins: x.shape for key, x in source.tensors.items() if key.role == "vertex"}
    fock = {spin: np.zeros(shape[1:], order="F") for spin, shape in shapes.items()}
    vertex = {spin: np.zeros(shape, order="F") for spin, shape in shapes.items()}
    rooms = dict(rooms or {})
    for role, blocks in (("d_fock", fock), ("d_vertex", vertex)):
        rooms |= {Key(role, spin): block for spin, block in blocks.items()}
    report = run(source, {**options, "solve_ccsd": True, "derivatives": True}, comm, hooks, rooms)
    if report.complete:
        return Derivatives(report, fock, vertex)
    if report.interrupted or (report.ccsd_converged and not report.lambda_iterations):
        raise stopped("the run", report)
    name = "Lambda" if report.ccsd_converged else "CCSD"
    raise Error(f"{name} has not converged, so there are no derivatives; raise max_cycle")


def stopped(what: str, report: Report) -> Error:
    saved = f"; the same call resumes from {report.checkpoint_path}"
    return Error(f"{what} was stopped before its end{saved if report.checkpoint_path else ''}")

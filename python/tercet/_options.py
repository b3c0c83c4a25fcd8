"""What a run is asked for, as in tercet/options.hpp."""

import os
from typing import Literal, TypedDict

from . import _library
from ._errors import InputError


class Options(TypedDict, total=False):
    """The keywords of a run. What is left out or None, tercet chooses."""

    method: str | None
    bracket_t: bool
    cells: int | None
    ct: bool
    integrals: Literal["auto", "stored", "vertex"]
    backend: Literal["auto", "cpu", "cuda"]
    transport: Literal["auto", "mpi", "cuda-mpi", "nccl"]
    cpu_gemm: Literal["auto", "blas"]
    threads: int | None
    precision: Literal["fp64", "mixed"]
    tolerance: float
    sample_seed: int
    memory: float | str | None
    host_memory: float | str | None
    scratch: str | os.PathLike[str] | None
    tile: int | None
    occupied_tile: int | None
    cache: bool
    overlap: bool
    max_tasks: int | None
    max_tuples: int | None
    time_limit: float | None
    timeout: float | None
    checkpoint: bool | None
    checkpoint_path: str | os.PathLike[str] | None
    checkpoint_seconds: float
    device: int | None
    strict: bool
    symmetry: bool
    solve_ccsd: bool
    triples: bool
    conv_tol: float | None
    conv_tol_normt: float | None
    max_cycle: int | None
    level_shift: float | None
    solve_lambda: bool
    derivatives: bool


# What a run computes beside the triples. `tercet.CCSD` sets these itself.
STEPS = frozenset({"solve_ccsd", "solve_lambda", "derivatives"})
CCSD_OPTIONS = (*STEPS, "triples", "conv_tol", "conv_tol_normt", "max_cycle", "level_shift")


def is_on(name: str, switch: object, default: bool = False) -> bool:
    """As the library reads a switch. A text such as "false" must not count as true."""
    if switch not in (None, True, False, "on", "off"):
        raise InputError(f"{name} is {switch!r}; expected True or False")
    return default if switch is None else switch in (True, "on")


def uses_symmetry(options: Options) -> bool:
    return is_on("symmetry", options.get("symmetry"), default=True)


def word_of(method: object) -> str | None:
    """The library's word for a method, which may be spelt in any letter case."""
    words = _library.column("methods", "word", "parent")
    if method is not None and str(method).lower() not in words:
        raise InputError(f"method is {method!r}; expected {', '.join(words)}")
    return None if method is None else str(method).lower()


def own_tensors(options: Options) -> list[str]:
    """Those that a run with these options needs, and (T) does not."""
    words = [word_of(options.get("method")), "ct" if is_on("ct", options.get("ct")) else None]
    tensors = _library.column("methods", "word", "tensors")
    return [role for word in words if word for role in tensors[word].split()]

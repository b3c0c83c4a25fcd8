"""The two calls for users of PySCF and Psi4, neither of which is imported before it is needed."""

from __future__ import annotations

import dataclasses
import os
from typing import TYPE_CHECKING, Any, Literal, overload

from . import _folder, _job, _psi4
from ._ccsd import CCSD
from ._errors import InputError
from ._options import Options, is_on, own_tensors, uses_symmetry, word_of
from ._pyscf_agreement import adopt_root_orbitals, repeatable
from ._pyscf_iterations import has_converged, take_lambda
from ._pyscf_log import Log
from ._pyscf_object import Calculation, method_for
from ._pyscf_orbitals import orbitals_of
from ._pyscf_problem import is_scf
from ._pyscf_record import record_of
from ._pyscf_tensors import eris_of, no_tensors, tensors_of
from ._ranks import Ranks
from ._report import Report
from ._tensors import Input

if TYPE_CHECKING:
    from typing_extensions import Unpack


def prepare(
    calculation: Calculation, ranks: Ranks, semicanonical: bool | None, options: Options
) -> Input:
    """The tensors, which all ranks make from the orbitals and amplitudes of rank 0."""
    warnings = []
    with ranks.together():
        ct = "j_ppph" in own_tensors(options)
        method = calculation.method(word_of(options.get("method")), ct)
    with ranks.together(), repeatable(calculation, options):
        if not has_converged(calculation):
            warnings.append("the CCSD amplitudes have not converged, so (T) is not reliable")
        if "l2" in own_tensors(options) and not take_lambda(calculation):
            warnings.append(
                "the Lambda amplitudes have not converged, so Lambda-(T) is not reliable"
            )
        record = record_of(calculation)._replace(method=method)
    if ranks.comm is not None:
        adopt_root_orbitals(calculation, ranks)
    if calculation.is_empty:
        return Input(no_tensors(calculation, ct), False, calculation.spin_orbitals, record)
    with ranks.together(), repeatable(calculation, options):
        eris, has_integrals = eris_of(calculation, ct)
        orbitals = orbitals_of(calculation, eris, semicanonical, uses_symmetry(options))
    warnings += orbitals.warnings
    # The ranks' Fock matrices differ by rounding, and the library holds them to the same input.
    orbitals, record = ranks.broadcast((orbitals, record._replace(warnings=warnings or None)))
    with ranks.together(), repeatable(calculation, options):
        tensors = tensors_of(calculation, eris, has_integrals, orbitals, ct)
    vertices = [tensor for key, tensor in tensors.items() if key.role == "vertex"]
    tensors |= orbitals.fock if vertices else {}  # So that a folder of them can be solved anew.
    half_grid = any(vertex.dtype.kind == "f" for vertex in vertices)
    return Input(tensors, half_grid, calculation.spin_orbitals, record)


def gather(
    given: tuple[Any, Any, Any, Any], ranks: Ranks, semicanonical: bool | None, options: Options
) -> Input:
    """The tensors of (mycc, t1, t2, eris), with the record that names their method."""
    with ranks.together():
        rotates = None if semicanonical is None else is_on("semicanonical", semicanonical)
        if _psi4.is_wavefunction(given[0]):
            if ranks.comm is not None or any(each is not None for each in given[1:]):
                raise InputError("a Psi4 wavefunction goes without t1, t2, eris and comm")
            method = word_of(options.get("method")) or "t"
            return _psi4.tensors_of(given[0], method, "j_ppph" in own_tensors(options))
        if isinstance(given[0], CCSD):
            if given[3] is not None or rotates is False:
                raise InputError("a tercet.CCSD goes without eris, and in semicanonical orbitals")
            method = method_for("CCSD", given[0], word_of(options.get("method")), False)
            source = given[0]._with_amplitudes(
                given[1], given[2], ranks, "l2" in own_tensors(options)
            )
            return dataclasses.replace(source, record=source.record._replace(method=method))
        calculation = Calculation(*given)
    return prepare(calculation, ranks, rotates, options)


def run_triples(
    given: tuple[Any, Any, Any, Any], ranks: Ranks, semicanonical: bool | None, options: Options
) -> Report:
    source = gather(given, ranks, semicanonical, options)
    log = None if _psi4.is_wavefunction(given[0]) else Log(given[0], is_root=ranks.is_root)
    hooks = log.hooks() if log else _job.Hooks()
    report = _job.run(source, {**options, "method": source.record.method}, ranks.comm, hooks)
    if log and report.complete:
        log.result(report)
    return report


@overload
def ccsd_t(
    mycc: Any,
    t1: Any = None,
    t2: Any = None,
    eris: Any = None,
    *,
    semicanonical: bool | None = None,
    return_report: Literal[False] = False,
    comm: Any = None,
    **options: Unpack[Options],
) -> float: ...


@overload
def ccsd_t(
    mycc: Any,
    t1: Any = None,
    t2: Any = None,
    eris: Any = None,
    *,
    semicanonical: bool | None = None,
    return_report: Literal[True],
    comm: Any = None,
    **options: Unpack[Options],
) -> Report: ...


def ccsd_t(
    mycc: Any,
    t1: Any = None,
    t2: Any = None,
    eris: Any = None,
    *,
    semicanonical: bool | None = None,
    return_report: bool = False,
    comm: Any = None,
    **options: Unpack[Options],
) -> float | Report:
    """Returns the (T) energy, as `mycc.ccsd_t(t1, t2, eris)` does, for CCSD of any reference.

    With k-points that is the energy per cell. `mycc` may also be another of PySCF's objects that
    has a (T), or a wavefunction of Psi4's CCSD. `method="lambda"` returns Λ-(T), and solves for Λ
    if that is needed; `method="ct"` returns (cT). `return_report=True` returns the report.

    ROHF, Kohn-Sham and localised orbitals are first made semicanonical, which gives the standard
    (T). `semicanonical=False` keeps PySCF's value.

    With `comm`, an mpi4py communicator, all its ranks must make the call, and they use the orbitals
    and amplitudes of rank 0.
    """
    if isinstance(mycc, CCSD):
        options = mycc._options_of_triples(options)
    ranks = Ranks(comm, options.get("timeout"))
    return_report = is_on("return_report", return_report)
    is_plain = isinstance(mycc, CCSD) and eris is None and semicanonical is None
    report = mycc._finish_triples(t1, t2, ranks, options) if is_plain else None
    report = report or run_triples((mycc, t1, t2, eris), ranks, semicanonical, options)
    if report.energy is None:
        raise _job.stopped("(T)", report)
    return report if return_report else report.energy


def export(
    mycc: Any,
    folder: str | os.PathLike[str],
    *,
    method: str | None = None,
    frozen: Any = None,
    overwrite: bool = False,
    semicanonical: bool | None = None,
    symmetry: bool = True,
    strict: bool = False,
) -> None:
    """Writes a cc4s folder, from which the `tercet` command computes what `ccsd_t` returns.

    `mycc` may also be an SCF, with `frozen`, or a `tercet.CCSD` that has not converged or not run.
    The command then solves CCSD first.
    `method="lambda"` adds l1 and l2, and `method="ct"` the (cT) intermediates.
    It refuses a folder that already holds tensors. `overwrite` replaces an earlier export.
    `symmetry=False` leaves out a molecule's irreps, and so writes its tensors whole.
    """
    _folder.check_target(folder, overwrite)
    strict = is_on("strict", strict)
    options: Options = {"method": method, "symmetry": symmetry}
    if is_scf(mycc):
        mycc = CCSD(mycc, frozen)
    elif frozen is not None:
        raise InputError("frozen goes with an SCF; a CCSD object has its own")
    if isinstance(mycc, CCSD):
        options = mycc._options_of_triples(
            {"method": method} if is_on("symmetry", symmetry) else options
        )
    alone = Ranks(None, None)
    if isinstance(mycc, CCSD) and not mycc.converged:
        if not is_on("semicanonical", semicanonical, default=True):
            raise InputError("tercet solves CCSD in semicanonical orbitals")
        source = mycc._prepare(alone, options).source
        record = source.record._replace(method=word_of(options.get("method")))
        source = dataclasses.replace(source, record=record)
    else:
        source = gather((mycc, None, None, None), alone, semicanonical, options)
    _folder.write(folder, source, {"strict": strict, "cells": options.get("cells")})

"""The fragments of one molecule, solved by one job that holds its fit."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _job, _library
from ._errors import Error
from ._pyscf_vertex import Factors
from ._report import Report
from ._tensors import Array, Input, Key, Tensors, without_negligible_fock


class Shares(NamedTuple):
    """A fragment's, in Hartree. `os` is the part of the pairs of opposite spins."""

    mp2: float = 0
    mp2_os: float = 0
    ccsd: float = 0
    ccsd_os: float = 0
    triples: float = 0


class Spin(NamedTuple):
    """A fragment's semicanonical orbitals of one spin, or of both."""

    occupied: Array
    virtuals: Array
    overlaps: Array  # Of the occupied ones with the local ones.


class NotConverged(Error):
    """A fragment's CCSD."""


class Rows:
    """Factors, which come in blocks, as stretches of any rows. It is fast in rising order."""

    def __init__(self, factors: Factors) -> None:
        self.factors, self.position = factors, factors.length
        self.rows: Iterator[Array] = iter(())

    def fill(self, begin: Any, extent: Any, values: Any, _context: object) -> None:
        if begin[0] != self.position:
            self.rows = (row for block in self.factors.blocks() for row in block)
            for _ in range(begin[0]):
                next(self.rows, None)
        for row in np.ctypeslib.as_array(values, extent[:2]):
            row[:] = next(self.rows, 0)  # A cell's fit may have dropped some of its functions.
        self.position = begin[0] + extent[0]


class Solver:
    """`focks` are over the basis functions, one for each spin. MP2 and (T) divide by occupied
    energies that lie `madelung` below theirs."""

    def __init__(
        self,
        factors: Factors,
        focks: Sequence[Array],
        madelung: float,
        options: Mapping[str, object],
        hooks: _job.Hooks,
    ) -> None:
        self.focks, self.madelung = focks, madelung
        self.job = job = _job.Job()
        job.library.tercet_share_context(job.handle, _job.context_holder().handle)
        job.set_options({**options, "method": "fragment", "solve_ccsd": True})
        job.set_hooks(hooks)
        job.lent.append(fill := _library.Fill(job.held.guard(Rows(factors).fill)))
        job.library.tercet_set_fit(job.handle, fill, None, factors.length, len(focks[0]))

    def solve(self, spins: Sequence[Spin], triples: bool) -> Shares:
        """Raises NotConverged."""
        if not any(spin.occupied.size and spin.virtuals.size for spin in spins):
            return Shares()
        job = self.job
        tensors: Tensors = {}
        names = ["a", "b"] if len(spins) == 2 else [""]
        for name, spin, fock in zip(names, spins, self.focks, strict=True):
            orbitals = np.asfortranarray(np.hstack([spin.occupied, spin.virtuals]), np.float64)
            tensors |= self.small_tensors(name, orbitals.T @ fock @ orbitals, spin.overlaps)
            vertex = Key("vertex", name).name.encode()
            job.call(job.library.tercet_cut_vertex, vertex, orbitals.ctypes.data, orbitals.shape[1])
            # The last fragment's must not stay if this one's is negligible.
            job.library.tercet_set_array(
                job.handle, Key("fock_ph", name).name.encode(), None, 0, None, None, 0
            )
        job.set_input(Input(without_negligible_fock(tensors)))
        job.set_options({"triples": triples})
        job.call(job.library.tercet_run)
        return shares_of(job.read(Report))

    def small_tensors(self, spin: str, fock: Array, overlaps: Array) -> Tensors:
        no = len(overlaps)
        by_role = {
            "eps_h": fock.diagonal()[:no] - self.madelung,
            "eps_p": fock.diagonal()[no:],
            "fock_hh": fock[:no, :no],
            "fock_ph": fock[no:, :no],
            "fock_pp": fock[no:, no:],
            "projector": overlaps @ overlaps.T,
        }
        return {Key(role, spin): tensor for role, tensor in by_role.items()}

    def close(self) -> None:
        self.job.close()


def shares_of(report: Report) -> Shares:
    if not report.complete:
        raise NotConverged(
            f"the residual is {report.ccsd_residual:.1e} after {report.ccsd_iterations} iterations"
        )
    values = (
        *(report.fragment_mp2, report.fragment_mp2_os),
        *(report.fragment_ccsd, report.fragment_ccsd_os, report.energy or 0),
    )
    return Shares(*(np.nan if value is None else value for value in values))

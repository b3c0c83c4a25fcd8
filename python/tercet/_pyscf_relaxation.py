"""From the library's derivatives to the relaxed density and the gradient of a PySCF molecule."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ._errors import InputError
from ._job import Derivatives
from ._pyscf_forces import d_factors_of, fit_gradient, metric_root, one_electron_gradient
from ._pyscf_integrals import transposed
from ._pyscf_log import Log
from ._pyscf_problem import Problem
from ._pyscf_refusals import check_forces, check_orbitals, check_response
from ._pyscf_vertex import factors_of, vertex_of
from ._ranks import Ranks
from ._report import Report
from ._response import Kind, MeanField, Orbitals, relax, rotation_gradient
from ._tensors import Array, Key

# Hartree, between two ways to an integral or an energy, even in a nearly dependent basis.
ROUNDING = 1e-7


class Properties(NamedTuple):
    densities: list[Array]  # Relaxed, by spin, over the basis functions.
    gradient: Array | None  # Without the repulsion of the nuclei.
    report: Report


def orbitals_in(problem: Problem) -> list[Orbitals]:
    """Where there is nothing to correlate, all count as frozen."""
    from scipy.linalg import block_diag

    calculation = problem.calculation
    mycc, spins = calculation.mycc, []
    by_spin = map(calculation.by_spin, (mycc.mo_coeff, mycc.mo_occ, mycc.get_frozen_mask()))
    for spin, columns, occupations, mask in zip(calculation.spins, *by_spin, strict=True):
        if np.iscomplexobj(columns):
            raise InputError("there are no forces or densities with complex orbitals")
        kinds = np.where(occupations > 0, Kind.FROZEN_OCCUPIED, Kind.FROZEN_VIRTUAL)
        if not calculation.is_empty:
            kinds[mask] = np.where(occupations[mask] > 0, Kind.OCCUPIED, Kind.VIRTUAL)
        order = np.argsort(kinds, kind="stable")
        spins.append(
            x := Orbitals(np.asarray(columns, float)[:, order], kinds[order], occupations[order])
        )
        if problem.rotation:
            x.columns[:, x.active] = x.columns[:, x.active] @ block_diag(*problem.rotation[spin])
    return spins


def embedded(spins: list[Orbitals], derivatives: Derivatives) -> list[Array]:
    """Those by the Fock matrix, over all orbitals."""
    whole = [np.zeros((len(x.kinds),) * 2) for x in spins]
    for s, d_fock in enumerate(derivatives.fock.values()):
        whole[s][spins[s].active, spins[s].active] = d_fock
    return whole


def densities_of(spins: list[Orbitals], weights: list[Array]) -> list[Array]:
    """Over the basis functions, from what correlation adds over all orbitals."""
    return [x.to_basis(np.diag(x.occupations) + p) for x, p in zip(spins, weights, strict=True)]


def unrelaxed_densities(spins: list[Orbitals], derivatives: Derivatives) -> list[Array]:
    return densities_of(spins, embedded(spins, derivatives))


def in_orbitals(problem: Problem, densities: list[Array]) -> list[Array]:
    """Over the user's orbitals, from over the basis functions."""
    mycc = problem.calculation.mycc
    duals = [mycc._scf.get_ovlp() @ x for x in problem.calculation.by_spin(mycc.mo_coeff)]
    return [x.T @ density @ x for x, density in zip(duals, densities, strict=True)]


class Relaxation:
    """It refuses what it can before the library spends its time on the derivatives."""

    def __init__(self, problem: Problem, scf: Any, fit: Any, forces: bool) -> None:
        self.problem, self.scf, self.fit = problem, scf, fit
        check_response(scf, fit)
        self.spins = orbitals_in(problem)
        if forces:
            check_forces(scf, fit, self.spins)
        self.field = MeanField(self.spins, self.vertices_of(scf.with_df), scf.get_hcore())
        self.check_hamiltonian()
        check_orbitals(self.field)
        fits = [scf.with_df] if fit is scf.with_df else [scf.with_df, fit]
        self.roots = {each: metric_root(each) for each in fits if forces}

    def vertices_of(self, fit: Any) -> list[Array]:
        nao = self.scf.mol.nao
        factors = factors_of(self.scf, fit, nao, 0.0)
        return [vertex_of(factors, x.columns, nao) for x in self.spins]

    def check_hamiltonian(self) -> None:
        """What is differentiated must be what was solved, whatever has been done to the SCF."""
        source = self.problem.source
        errors = [self.field.energy + self.scf.energy_nuc() - source.record.scf_energy]
        spins = zip(self.problem.calculation.spins, self.spins, self.field.focks, strict=True)
        for spin, x, fock in spins:
            for role, kind in ("fock_hh", Kind.OCCUPIED), ("fock_pp", Kind.VIRTUAL):
                span, given = x.span(kind, kind), source.tensors.get(Key(role, spin), 0)
                errors.append(abs(fock[span, span] - given).max(initial=0))
        if not np.abs(errors).max() < ROUNDING:
            raise InputError(
                "CCSD's Fock matrix or SCF energy is not that of Hartree-Fock with this SCF's "
                "get_hcore and fit. Either the SCF has changed since CCSD ran, or it adds a term "
                "that tercet cannot differentiate"
            )

    def solve(self, derivatives: Derivatives) -> None:
        is_shared = self.fit is self.scf.with_df
        vertices = self.field.vertices if is_shared else self.vertices_of(self.fit)
        from_vertex = [np.zeros((len(x.kinds),) * 2) for x in self.spins]
        self.d_vertices = []
        for s, (spin, d_vertex) in enumerate(derivatives.vertex.items()):
            x, (length, size, _) = self.spins[s], d_vertex.shape
            ours = vertices[s][:, x.active, x.active][:, :1]  # One orbital with all others.
            given = self.problem.source.tensors[Key("vertex", spin)][:, :1, :]
            if given.shape != ours.shape or not np.allclose(given, ours, rtol=0, atol=ROUNDING):
                raise InputError("with_df has changed since CCSD ran; run it again")
            rows = transposed(d_vertex.T.reshape(size**2, length), np.empty((length, size**2)))
            self.d_vertices.append(rows.reshape(d_vertex.shape))
            from_vertex[s] = rotation_gradient(x, vertices[s], self.d_vertices[s])
        self.relaxed = relax(self.field, embedded(self.spins, derivatives), from_vertex)
        self.charge = self.field.fitted(self.relaxed.weights)
        self.densities = densities_of(self.spins, self.relaxed.weights)
        self.field.vertices.clear()  # The forces need the room.

    def add_d_vertex(self, fit: Any, s: int, block: slice, out: Array) -> None:
        if fit is self.scf.with_df:
            self.field.add_d_vertex(s, block, self.relaxed.weights[s], self.charge, out)
        if fit is self.fit and self.d_vertices:
            active = self.spins[s].active
            out[:, active, active] += self.d_vertices[s][block]

    def gradient(self) -> Array:
        """Without the repulsion of the nuclei. Each fit takes one pass over its integrals."""
        d_overlap = np.sum(list(map(Orbitals.to_basis, self.spins, self.relaxed.d_overlap)), axis=0)
        gradient = one_electron_gradient(self.scf, np.sum(self.densities, axis=0), d_overlap)
        for fit, root in self.roots.items():
            add = functools.partial(self.add_d_vertex, fit)
            gradient += fit_gradient(fit, root, d_factors_of(len(root), self.spins, add))
        return gradient


def properties_of(
    problem: Problem,
    scf: Any,
    fit: Any,
    differentiate: Callable[[], Derivatives],
    forces: bool,
    ranks: Ranks,
    log: Log,
) -> Properties:
    """All ranks differentiate, and rank 0 does the rest with its SCF."""
    found: tuple[list[Array], Array | None] | None = None
    with ranks.together():
        if ranks.is_root:
            with log.timed("the SCF in its orbitals"):
                relaxation = Relaxation(problem, scf, fit, forces)
    derivatives = differentiate()
    with ranks.together():
        if ranks.is_root:
            with log.timed("the orbital response"):
                relaxation.solve(derivatives)
            found = relaxation.densities, None
            if forces:
                with log.timed("the derivative integrals"):
                    found = relaxation.densities, relaxation.gradient()
    densities, gradient = ranks.broadcast(found)
    return Properties(densities, gradient, derivatives.report)

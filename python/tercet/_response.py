"""The response of the SCF's orbitals, which relaxes the derivatives by the Fock matrix.

The Lagrangian is E_SCF + Σ P·f + Σ d_vertex·Γ. P holds d_fock, and a multiplier for each element of
the Fock matrix f that the SCF keeps at zero: those between orbitals of different kinds. The
multipliers make it stationary under all rotations of the orbitals (Handy and Schaefer, 1984).
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ._errors import Error
from ._tensors import Array

TOLERANCE = 2e-9  # Of the norm of the step that the multipliers still ask for.
MOST_STEPS, RESTARTS = 60, 4
SMALLEST_GAP = 0.1  # Hartree, by which a step divides between an occupied and a virtual orbital.
BLOCK_BYTES = 50e6  # Of a vertex, at a time.


class Kind(IntEnum):
    FROZEN_OCCUPIED = 0
    OCCUPIED = 1
    VIRTUAL = 2
    FROZEN_VIRTUAL = 3


class Orbitals(NamedTuple):
    """All those of one spin, in the order of their kinds."""

    columns: Array
    kinds: Array
    occupations: Array  # A closed shell has one spin, with 2 and 0.

    def span(self, first: Kind, last: Kind) -> slice:
        return slice(*map(int, np.searchsorted(self.kinds, [first, last + 1])))

    @property
    def occupied(self) -> slice:
        return self.span(Kind.FROZEN_OCCUPIED, Kind.OCCUPIED)

    @property
    def active(self) -> slice:
        return self.span(Kind.OCCUPIED, Kind.VIRTUAL)

    def to_basis(self, matrix: Array) -> Array:
        return np.asarray(self.columns @ matrix @ self.columns.T)


def blocks_of(length: int, doubles_each: int) -> list[slice]:
    step = max(1, int(BLOCK_BYTES / 8 / doubles_each))
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]


def rotation_gradient(orbitals: Orbitals, vertex: Array, d_vertex: Array) -> Array:
    """[p,q]: the derivative of Σ d_vertex·Γ by adding orbital p to q; `vertex` spans them all."""
    size, active, width = len(orbitals.kinds), orbitals.active, d_vertex.shape[1]
    gradient = np.zeros((size, size))
    for block in blocks_of(len(d_vertex), size**2):
        rows = vertex[block, active].reshape(-1, size)
        gradient[:, active] += 2 * (rows.T @ d_vertex[block].reshape(len(rows), width))
    return gradient


class MeanField:
    """Hartree-Fock in its own orbitals, from the vertex of its fit. Lists are by spin.

    It uses NumPy alone, whose threads would contend with PySCF's if the two took turns.
    """

    def __init__(self, spins: list[Orbitals], vertices: list[Array], hcore: Array) -> None:
        self.spins, self.vertices = spins, vertices
        self.densities = [np.diag(x.occupations) for x in spins]
        self.holes = [  # Γ[i,G,p]
            np.ascontiguousarray(vertex[:, x.occupied].transpose(1, 0, 2))
            for x, vertex in zip(spins, vertices, strict=True)
        ]
        self.charge = self.fitted(self.densities)
        self.focks, self.energy = [], 0.0
        for s, x in enumerate(spins):
            core, holes = x.columns.T @ hcore @ x.columns, self.holes[s].reshape(-1, len(x.kinds))
            self.focks.append(core + np.tensordot(self.charge, vertices[s], 1) - holes.T @ holes)
            self.energy += np.vdot(self.densities[s], core + self.focks[s]) / 2

    def fitted(self, densities: list[Array]) -> Array:
        """[G]: the densities of all spins, summed."""
        pairs = zip(self.vertices, densities, strict=True)
        return np.asarray(sum(np.tensordot(vertex, density, 2) for vertex, density in pairs))

    def rotation_gradients(self, weights: list[Array]) -> list[Array]:
        """[p,q]: the derivative of Σ weights·f by adding orbital p to q."""
        charge = self.fitted(weights)
        gradients = []
        for s, weight in enumerate(weights):
            coulomb = np.einsum("G,iGp->ip", charge, self.holes[s])
            exchange = np.tensordot(np.tensordot(self.holes[s], weight, 1), self.vertices[s], 2)
            gradient = 2 * self.focks[s] @ weight
            gradient[:, self.spins[s].occupied] += 4 / len(weights) * coulomb.T - 2 * exchange.T
            gradients.append(gradient)
        return gradients

    def add_d_vertex(self, s: int, block: slice, weight: Array, charge: Array, out: Array) -> None:
        """Adds the derivative of E_SCF + Σ weights·f by Γ. `charge` is that of the weights."""
        occupied, density = self.spins[s].occupied, self.densities[s]
        shares = np.stack([self.charge[block], charge[block] + self.charge[block] / 2], axis=1)
        mixed = weight + density / 2
        out += np.tensordot(shares, np.stack([mixed, density]), 1)
        exchange = np.tensordot(self.holes[s][:, block], mixed, 1)
        out[:, occupied] -= exchange.transpose(1, 0, 2)
        out[:, :, occupied] -= exchange.transpose(1, 2, 0)


class Relaxed(NamedTuple):
    """By spin, in the orbitals."""

    weights: list[Array]  # P, which is what correlation adds to the relaxed density.
    d_overlap: list[Array]  # The derivative by the overlap, as the orbitals stay orthonormal.
    steps: int


def relax(field: MeanField, d_focks: list[Array], from_vertex: list[Array]) -> Relaxed:
    """`d_focks` span all orbitals, and `from_vertex` is each spin's `rotation_gradient`."""
    from scipy.sparse.linalg import LinearOperator, gmres

    pairs = [x.kinds[:, None] > x.kinds for x in field.spins]
    gaps = []
    for x, fock, chosen in zip(field.spins, field.focks, pairs, strict=True):
        gap = fock.diagonal()[:, None] - fock.diagonal()
        gap[x.occupied.stop :, x.occupied] = gap[x.occupied.stop :, x.occupied].clip(SMALLEST_GAP)
        gaps.append(gap[chosen])
    steps = 0

    def unpacked(multipliers: Array) -> list[Array]:
        halves = [np.zeros(chosen.shape) for chosen in pairs]
        parts = np.split(multipliers, np.cumsum([len(gap) for gap in gaps])[:-1])
        for half, chosen, part in zip(halves, pairs, parts, strict=True):
            half[chosen] = part
        return [half + half.T for half in halves]

    def step_for(gradients: list[Array]) -> Array:
        each = zip(gradients, pairs, gaps, strict=True)
        return np.concatenate([(x - x.T)[chosen] / (2 * gap) for x, chosen, gap in each])

    def hessian_times(multipliers: Array) -> Array:
        nonlocal steps
        steps += 1
        return step_for(field.rotation_gradients(unpacked(multipliers)))

    # The SCF's own gradient is among these, which takes out most of the error that it leaves.
    fixed = [
        x + 2 * f @ d for x, f, d in zip(from_vertex, field.focks, field.densities, strict=True)
    ]
    weights = d_focks
    for restart in range(RESTARTS + 1):
        gradients = [x + y for x, y in zip(fixed, field.rotation_gradients(weights), strict=True)]
        left = np.linalg.norm(step := step_for(gradients))
        if left <= TOLERANCE:
            return Relaxed(weights, [-(x + x.T) / 4 for x in gradients], steps)
        if restart < RESTARTS:
            # Not conjugate gradients: the SCF may be a saddle point.
            hessian = LinearOperator((len(step),) * 2, hessian_times, dtype=float)
            change = gmres(hessian, -step, atol=TOLERANCE / 2, restart=MOST_STEPS, maxiter=1)[0]
            weights = [x + y for x, y in zip(weights, unpacked(change), strict=True)]
    raise Error(
        f"the orbital response has not converged: {left:.1e} is left after {steps} steps. The SCF "
        "is probably close to an instability; see its stability()"
    )

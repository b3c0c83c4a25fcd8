"""Coulomb integrals that have an occupied index, which are all that the triples need."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from ._stores import Budget, Store
from ._tensors import Array, Key, Tensors


class Pair(NamedTuple):
    """The orbitals of one electron, as columns of coefficients. Neither matrix gets conjugated."""

    bra: Array
    ket: Array

    @property
    def shape(self) -> tuple[int, int]:
        return self.bra.shape[1], self.ket.shape[1]


class Coulomb(Protocol):
    def __call__(self, firsts: Sequence[Pair], second: Pair, by_ket: bool = False) -> list[Store]:
        """(pq|ix) as [i,x,p,q] for each pair pq of `firsts`, where i and x are `second`'s.

        The occupied orbitals i are its bra, or with `by_ket` its ket: (pq|xi) is then at [i,x,p,q].
        """


def occupied_first(second: Pair, by_ket: bool) -> Pair:
    return Pair(second.ket, second.bra) if by_ket else second


def from_whole(integrals: Array) -> Coulomb:
    """From the real (μν|κλ) of a basis."""

    def coulomb(firsts: Sequence[Pair], second: Pair, by_ket: bool = False) -> list[Store]:
        occupied, other = occupied_first(second, by_ket)
        stores = [Budget().store((occupied.shape[1], other.shape[1], *x.shape)) for x in firsts]
        for i, quarter in enumerate(np.tensordot(occupied.T, integrals, 1)):
            half = np.tensordot(other.T, quarter, 1)
            for store, first in zip(stores, firsts, strict=True):
                store.view()[i] = first.bra.T @ half @ first.ket
        return stores

    return coulomb


def three_integrals(coulomb: Coulomb, orbitals: Mapping[str, Any]) -> Tensors:
    """⟨ab|ij⟩, ⟨ij|ka⟩ and ⟨ab|ci⟩ of real orbitals, which are (occupied, virtual) by spin."""
    tensors: Tensors = {}
    for second, pair in orbitals.items():
        wanted = {}
        for first, (holes, particles) in orbitals.items():
            if first + second != "ba":
                wanted[Key("v_pphh", first + second)] = Pair(holes, particles), (3, 1, 2, 0)
            wanted[Key("v_hhhp", first + second)] = Pair(holes, holes), (3, 0, 2, 1)
            wanted[Key("v_ppph", first + second)] = Pair(particles, particles), (3, 1, 2, 0)
        stores = coulomb([first for first, _ in wanted.values()], Pair(*pair))
        for (key, (_, axes)), store in zip(wanted.items(), stores, strict=True):
            tensors[key] = store.tensor(*axes)
    return tensors


def dressed_integrals(coulomb: Coulomb, holes: Array, particles: Array, t1: Array) -> Tensors:
    """Those from which the library makes the (cT) intermediates, in orbitals that hold t1[a,i]."""
    bra, ket = particles - holes @ t1.T, holes + particles @ t1
    firsts = [Pair(bra, particles), Pair(holes, ket)]
    phpp, hhhp = coulomb(firsts, Pair(holes, particles))
    ppph, hphh = coulomb(firsts, Pair(bra, ket), by_ket=True)
    return {
        Key("dressed_phpp"): phpp.tensor(2, 0, 3, 1),
        Key("dressed_hhhp"): hhhp.tensor(2, 0, 3, 1),
        Key("dressed_ppph"): ppph.tensor(2, 1, 3, 0),
        Key("dressed_hphh"): hphh.tensor(2, 1, 3, 0),
    }

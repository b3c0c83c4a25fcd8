"""Reads the doubles and the integrals as PySCF holds them, in `eris` and by k-points."""

import functools
import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ._pyscf_object import Calculation
from ._pyscf_symmetry import mesh_of
from ._semicanonical import Rotation, contracted, matrices_for
from ._stores import Budget
from ._tensors import (
    Array,
    Blocks,
    Key,
    Tensor,
    Tensors,
    as_doubles,
    is_occupied,
    keys_of,
    packed,
)


class Held(NamedTuple):
    """How PySCF holds a tensor: the order of tercet's indices, and whether it is the conjugate."""

    order: str
    conjugate: bool = False

    def attribute(self, key: Key) -> str:
        """Its name in `eris`, where capitals stand for β."""
        letters = (("o" if is_occupied(n) else "v", key.spin_of(n)) for n in self.order)
        return "".join(letter.upper() if spin == "b" else letter for letter, spin in letters)

    def as_ours(self, key: Key, values: Array) -> Array:
        values = values.transpose([self.order.index(n) for n in key.indices])
        return values.conj() if self.conjugate else values


T2 = Held("ijab")
# Chemists' integrals are (pr|qs) = ⟨pq|rs⟩.
CHEMISTS = {"v_pphh": Held("iajb", True), "v_hhhp": Held("jaik"), "v_ppph": Held("ibca", True)}
GCCSD = {"v_pphh": Held("ijab", True), "v_hhhp": Held("ijka"), "v_ppph": Held("icba", True)}
KRCCSD = {"v_pphh": Held("ijab", True), "v_hhhp": Held("ijka"), "v_ppph": Held("ciab", True)}
KUCCSD = {"v_pphh": Held("iajb", True), "v_hhhp": Held("ikja"), "v_ppph": Held("biac")}


def ppph(eris: Any, key: Key, held: Held, shape: tuple[int, ...], budget: Budget) -> Tensor:
    """⟨ab|ci⟩ from `eris.ovvv` or its like, which may be packed and may be on disk."""
    from pyscf import lib

    def stored() -> Any:  # Through `eris`, to keep it alive: its files are deleted with it.
        return getattr(eris, held.attribute(key))

    dtype = np.result_type(stored().dtype, np.float64)
    no, nb, pairs = stored().shape[:3]
    na = math.isqrt(2 * pairs)

    def unpack(i: int, out: Array | None = None) -> Array:
        packed = np.ascontiguousarray(stored()[i], dtype)
        return np.asarray(lib.unpack_tril(packed, lib.SYMMETRIC, out=out))

    if isinstance(stored(), np.ndarray) and stored().ndim == 4 and dtype.kind == "f":
        return held.as_ours(key, as_doubles(key.name, stored()))
    if stored().ndim == 3 and dtype.kind == "f" and budget.take(8 * no * nb * na * na):
        whole = np.empty((no, nb, na, na))
        for i in range(no):
            unpack(i, whole[i])
        return held.as_ours(key, whole)

    plane = functools.lru_cache(maxsize=1)(unpack)  # Blocks come in the order of i, many for each.

    def make(*block: slice) -> Array:
        i, p, q, r = (block[key.indices.index(n)] for n in held.order)
        if stored().ndim == 4:
            values = stored()[i, p, q, r]
        else:
            values = np.stack([plane(n)[p, q, r] for n in range(no)[i]])
        return np.asarray(held.as_ours(key, values), dtype)

    return Blocks(shape, dtype, make)


def integrals_held(calculation: Calculation) -> Iterator[tuple[Key, Held]]:
    if calculation.has_k_points:
        table = KUCCSD if calculation.unrestricted else KRCCSD
    else:
        table = GCCSD if calculation.spin_orbitals else CHEMISTS
    for role, held in table.items():
        for key in keys_of(role, calculation.unrestricted):
            yield key, held


def stored_integrals(calculation: Calculation, eris: Any, budget: Budget) -> Tensors:
    t1 = dict(zip(calculation.spins, calculation.by_spin(calculation.mycc.t1), strict=True))
    tensors: Tensors = {}
    for key, held in integrals_held(calculation):
        shape = tuple(t1[key.spin_of(n)].shape[0 if is_occupied(n) else 1] for n in key.indices)
        name = held.attribute(key)
        if 0 in shape:
            tensors[key] = np.empty(shape)
        elif key.role == "v_ppph":
            tensors[key] = ppph(eris, key, held, shape, budget)
        else:
            tensors[key] = held.as_ours(key, as_doubles(f"eris.{name}", getattr(eris, name)))
    return tensors


def packed_tensors(calculation: Calculation, eris: Any, rotation: Rotation) -> Tensors:
    """The doubles and the integrals, with k-points. PySCF's blocks are [kp,kq,kr,p,q,r,s]."""
    mycc = calculation.mycc
    group, label_of = mesh_of(mycc)
    k_of = np.argsort(label_of)
    active = dict(zip(calculation.spins, calculation.active(), strict=True))

    def spans(spin: str, index: str) -> list[slice]:
        return [where.occupied if is_occupied(index) else where.virtual for where in active[spin]]

    def labels(spin: str, index: str) -> Array:
        return np.repeat(label_of, [span.stop - span.start for span in spans(spin, index)])

    def of_all_k(key: Key, held: Held, stored: Callable[[], Any]) -> Blocks:
        """`stored` goes through `eris`, to keep it alive."""
        along = {n: spans(key.spin_of(n), n) for n in key.indices}
        of_axes = [labels(key.spin_of(n), n) for n in key.indices]
        matrices = matrices_for(key, rotation) if rotation else []

        @functools.lru_cache(maxsize=1)
        def block(*four_labels: int) -> Array:
            k = dict(zip(key.indices, k_of[list(four_labels)], strict=True))
            padded = np.asarray(stored()[tuple(k[n] for n in held.order[:3])])
            values = held.as_ours(key, padded[tuple(along[n][k[n]] for n in held.order)])
            within = [np.ix_(x == n, x == n) for x, n in zip(of_axes, four_labels, strict=True)]
            return contracted(values, [x[within[n]] for n, x in enumerate(matrices)])

        dtype = np.result_type(stored().dtype, np.float64, *matrices)
        return packed(group, of_axes, dtype, block)

    tensors: Tensors = {}
    for pair, t2 in zip(calculation.pairs, calculation.by_spin(mycc.t2), strict=True):
        tensors[Key("t2", pair)] = of_all_k(Key("t2", pair), T2, t2.view)
    for key, held in integrals_held(calculation):
        tensors[key] = of_all_k(key, held, functools.partial(getattr, eris, held.attribute(key)))
    return tensors

"""Random tensors with the symmetries of real ones, and their energy by the plain formula."""

from itertools import permutations

import numpy as np


def tensors(no, nv, is_complex=False, naux=6):
    """The keywords of `tercet.triples`, with both the vertex and its integrals."""
    random = np.random.default_rng(100 * no + nv)

    def noise(*shape):
        values = random.normal(scale=0.05, size=(2, *shape))
        return values[0] + 1j * values[1] if is_complex else values[0]

    def integrals(p, q, s, r):
        return np.einsum("Gsp,Gqr->pqsr", vertex[:, s, p].conj(), vertex[:, q, r])

    vertex = noise(naux, no + nv, no + nv)
    vertex = vertex + vertex.conj().transpose(0, 2, 1)
    t2 = noise(nv, nv, no, no)
    h, p = slice(no), slice(no, None)
    return {
        "eps_h": random.uniform(-2, -0.5, no),
        "eps_p": random.uniform(0.5, 3, nv),
        "t1": noise(nv, no),
        "t2": (t2 + t2.transpose(1, 0, 3, 2)) / 4,
        "v_pphh": integrals(p, p, h, h),
        "v_hhhp": integrals(h, h, h, p),
        "v_ppph": integrals(p, p, p, h),
        "j_hhhp": noise(no, no, no, nv),
        "j_ppph": noise(nv, nv, nv, no),
        "fock_ph": noise(nv, no),
        "vertex": vertex,
    }


def energy(t, left="v"):
    """(T), or with left="j" (cT)."""

    def all_orders(x):
        return sum(x.transpose(*order, *(3 + n for n in order)) for order in permutations(range(3)))

    def connected(kind):
        particles = np.einsum("aeij,bcek->abcijk", t["t2"], t[f"{kind}_ppph"], optimize=True)
        holes = np.einsum("abil,jklc->abcijk", t["t2"], t[f"{kind}_hhhp"].conj(), optimize=True)
        return all_orders(particles - holes)

    singles = np.einsum("ai,bcjk->abcijk", t["t1"], t["v_pphh"])
    singles = singles + np.einsum("ai,bcjk->abcijk", t["fock_ph"], t["t2"])
    z = connected("v") + all_orders(singles) / 2
    weights = {"ijk": 4, "jki": 1, "kij": 1, "ikj": -2, "jik": -2, "kji": -2}
    adapted = sum(weight * np.einsum(f"abc{order}->abcijk", z) for order, weight in weights.items())
    a, b, c, i, j, k = np.ix_(*[t["eps_p"]] * 3, *[t["eps_h"]] * 3)
    return np.vdot(connected(left), adapted / (i + j + k - a - b - c)).real / 3

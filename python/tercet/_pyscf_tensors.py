"""Takes tercet's tensors from a PySCF object: the very ones that its `ccsd_t` would use."""

from typing import Any

import numpy as np

from . import _coulomb
from ._errors import InputError
from ._pyscf_integrals import ao2mo_module, budget_of, density_fit, exact, has_exact_integrals
from ._pyscf_layouts import CHEMISTS, T2, packed_tensors, stored_integrals
from ._pyscf_object import Calculation
from ._pyscf_orbitals import Orbitals, columns_of
from ._pyscf_vertex import check_gamma_point, factors_of, fit_of, vertex_of
from ._semicanonical import Rotation, contracted, matrices_for, rotated
from ._stores import Budget
from ._tensors import (
    Array,
    Blocks,
    Key,
    Tensors,
    keys_of,
)

ROUNDING = 1e-12  # Hartree, of an integral.


def pair_positions(size: int) -> Array:
    """Where [p,q] of a symmetric matrix lies in its packed lower half."""
    p, q = np.ogrid[:size, :size]
    larger = np.maximum(p, q)
    return np.asarray(larger * (larger + 1) // 2 + np.minimum(p, q))


def vertex(fit: Any, orbitals: Array) -> Blocks:
    """Γ[G,p,q], of which only the symmetric half is held. A block copies whole runs of G."""
    from pyscf.ao2mo import _ao2mo

    size = orbitals.shape[1]
    orbitals = np.asfortranarray(orbitals)
    packed = np.empty((size * (size + 1) // 2, fit.get_naoaux()))
    done = 0
    for block in fit.loop():
        part = _ao2mo.nr_e2(block, orbitals, (0, size, 0, size), aosym="s2", mosym="s2")
        packed[:, done : done + len(part)] = part.T
        done += len(part)
    pairs = pair_positions(size)
    return Blocks((done, size, size), packed.dtype, lambda g, p, q: packed[pairs[q, p], g].T)


def makes_own_integrals(calculation: Calculation, ct: bool) -> bool:
    """Where the object's `ao2mo` is sure to give the plain or the fitted ones."""
    if calculation.eris is not None or calculation.has_k_points:
        return False
    if density_fit(calculation.mycc):
        return True
    if calculation.is_repeatable and not (ct or calculation.unrestricted):
        return False  # Checkpoints of format 1 know a closed shell by the rounding of `ao2mo`.
    return not calculation.is_periodic and has_exact_integrals(calculation.mycc)


def eris_of(calculation: Calculation, ct: bool) -> tuple[Any, bool]:
    """PySCF's holder of the Fock matrix, and whether it holds the integrals too."""
    from pyscf import cc, lib

    mycc = calculation.mycc
    if makes_own_integrals(calculation, ct):
        module = cc.uccsd if calculation.unrestricted else cc.ccsd
        return module._ChemistsERIs()._common_init_(mycc), False
    if ct and ao2mo_module(mycc) not in ("pyscf.cc.rccsd", "pyscf.pbc.cc.ccsd"):
        raise InputError(
            "(cT) needs PySCF's exact or density-fitted integrals; for others, give tercet.triples "
            "a vertex"
        )
    if calculation.eris is not None:
        return calculation.eris, True
    # `direct` spares the disk (ab|cd).
    with lib.temporary_env(mycc, direct=mycc.direct or not calculation.has_k_points):
        return mycc.ao2mo(mycc.mo_coeff), True


def own_integrals(
    calculation: Calculation, eris: Any, rotation: Rotation, amplitudes: Tensors, ct: bool
) -> Tensors:
    from scipy.linalg import block_diag

    mycc = calculation.mycc
    fit = density_fit(mycc)
    whole = dict(zip(calculation.spins, calculation.by_spin(eris.mo_coeff), strict=True))
    whole |= {spin: whole[spin] @ block_diag(*rotation[spin]) for spin in rotation}
    counts = dict(zip(calculation.spins, map(len, calculation.blocks("t1")), strict=True))
    if fit:
        return {Key("vertex", spin): vertex(fit, each) for spin, each in whole.items()}
    orbitals = {spin: np.split(each, [counts[spin]], axis=1) for spin, each in whole.items()}
    coulomb = exact(mycc, budget_of(mycc))
    tensors = _coulomb.three_integrals(coulomb, orbitals)
    if ct:
        holes, particles = orbitals[""]
        t1 = np.asarray(amplitudes[Key("t1")])
        tensors |= _coulomb.dressed_integrals(coulomb, holes, particles, t1)
    return tensors


def exact_vertex(calculation: Calculation, eris: Any, rotation: Rotation) -> Array:
    """For the (cT) intermediates of a cell, or of PySCF's RCCSD."""
    scf = calculation.mycc._scf
    if calculation.is_periodic:
        check_gamma_point(scf)
    orbitals = np.hstack(columns_of(calculation, eris, 0, rotation))
    fit = fit_of(scf) if calculation.is_periodic else None
    return vertex_of(factors_of(scf, fit, len(orbitals), ROUNDING), orbitals, len(orbitals))


def singles_of(calculation: Calculation, rotation: Rotation) -> Tensors:
    from scipy.linalg import block_diag

    tensors: Tensors = {}
    for name, _ in calculation.amplitudes:
        by_k = calculation.split(getattr(calculation.mycc, name))
        for spin, blocks, active in zip(calculation.spins, by_k, calculation.active(), strict=True):
            key = Key(name, spin)
            whole = block_diag(*(x[h, p].T for x, (h, p) in zip(blocks, active, strict=True)))
            tensors[key] = contracted(whole, matrices_for(key, rotation)) if rotation else whole
    return tensors


def doubles_of(calculation: Calculation, rotation: Rotation) -> Tensors:
    tensors: Tensors = {}
    for _, name in calculation.amplitudes:
        for pair, t2 in zip(calculation.pairs, calculation.blocks(name), strict=True):
            # Where t2[i,j,a,b] = t2[j,i,b,a], the plain transpose serves, and it is contiguous.
            key = Key(name, pair)
            ours = T2.as_ours(key, t2) if pair == "ab" else t2.T
            tensors[key] = rotated(key, ours, rotation, Budget())
    return tensors


def no_tensors(calculation: Calculation, ct: bool) -> Tensors:
    """For an object with nothing to excite, whose integrals PySCF refuses to make."""
    roles = ["eps_h", "eps_p", *CHEMISTS, *(["j_hhhp", "j_ppph"] if ct else [])]
    roles += [name for names in calculation.amplitudes for name in names]
    keys = (key for role in roles for key in keys_of(role, calculation.unrestricted))
    return {key: np.empty((0,) * len(key.indices)) for key in keys}


def tensors_of(
    calculation: Calculation, eris: Any, has_integrals: bool, orbitals: Orbitals, ct: bool
) -> Tensors:
    rotation = orbitals.rotation
    tensors = orbitals.tensors | singles_of(calculation, rotation)
    if calculation.has_k_points:
        return tensors | packed_tensors(calculation, eris, rotation)
    tensors |= doubles_of(calculation, rotation)
    if not has_integrals:
        return tensors | own_integrals(calculation, eris, rotation, tensors, ct)
    if ct:
        tensors[Key("vertex")] = exact_vertex(calculation, eris, rotation)
    budget = budget_of(calculation.mycc)
    integrals = stored_integrals(calculation, eris, budget)
    return tensors | {key: rotated(key, x, rotation, budget) for key, x in integrals.items()}

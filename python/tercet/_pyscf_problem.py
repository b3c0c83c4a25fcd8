"""What CCSD starts from, taken from a PySCF SCF; and its amplitudes in PySCF's form."""

import dataclasses
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from ._cholesky import by_irreps
from ._errors import InputError
from ._options import Options, uses_symmetry
from ._pyscf_agreement import repeatable
from ._pyscf_object import Calculation, check_version, class_name
from ._pyscf_orbitals import Orbitals, columns_of, orbitals_of
from ._pyscf_record import record_of
from ._pyscf_tensors import doubles_of, no_tensors, singles_of
from ._pyscf_vertex import check_gamma_point, factors_of, vertex_of
from ._ranks import Ranks
from ._semicanonical import Rotation, contracted, matrices_for, rotated
from ._stores import Budget
from ._tensors import Array, Input, Key, Tensors, is_occupied, keys_of

ORTHONORMAL = 1e-6  # What a nearly dependent basis may leave in the orbitals' overlap.
# PySCF takes irreps as orthogonal, which they are not quite if the atoms are just off the group.
BETWEEN_IRREPS = 1e-3
ROUNDING = 1e-10  # Less than this changes no force.


def is_scf(given: Any) -> bool:
    return hasattr(given, "get_veff") and hasattr(given, "mo_energy")


def hartree_fock(mf: Any) -> Any:
    """As `pyscf.cc.CCSD` would take it."""
    from pyscf import scf

    check_version()
    if class_name(mf).startswith("gpu4pyscf."):
        mf = mf.to_cpu()
    if hasattr(getattr(mf, "mol", None), "lattice_vectors"):
        check_gamma_point(mf)
    if not (isinstance(mf, scf.hf.SCF) and any(map(mf.istype, ("RHF", "ROHF", "UHF", "GHF")))):
        raise InputError(f"expected PySCF's RHF, UHF, ROHF or GHF, but got {class_name(mf)}")
    if isinstance(mf, scf.hf.KohnShamDFT):
        raise InputError("CCSD needs a Hartree-Fock object; mf.to_hf() keeps Kohn-Sham's orbitals")
    if mf.mo_coeff is None:
        raise InputError("the SCF has no orbitals; run it first")
    return mf.remove_soscf()


def orthonormal(given: Any, occupations: Array, overlap: Array, has_irreps: bool) -> Any:
    orbitals = np.asarray(given)
    if orbitals.shape != (expected := (len(overlap), *occupations.shape)):
        raise InputError(
            f"mo_coeff has the shape {orbitals.shape}; the basis and mo_occ need {expected}"
        )
    products = orbitals.conj().T @ overlap @ orbitals
    miss = abs(products - np.eye(len(products))).max(initial=0)
    if not miss <= (BETWEEN_IRREPS if has_irreps else ORTHONORMAL):
        raise InputError("mo_coeff is not orthonormal; has the molecule changed since the SCF ran?")
    if not has_irreps or miss <= ROUNDING:
        return given
    values, vectors = np.linalg.eigh(products)  # Löwdin's are the nearest that are.
    return orbitals @ (vectors / np.sqrt(values) @ vectors.conj().T)


def calculation_of(mf: Any, frozen: Any, mo_coeff: Any, mo_occ: Any) -> Calculation:
    """In an object of PySCF's that never iterates, and whose amplitudes are zero."""
    from pyscf import cc

    for name in ("get_jk", "get_j", "get_k", "get_veff"):
        if not str(getattr(getattr(mf, name), "__module__", None)).startswith("pyscf."):
            raise InputError(
                f"the SCF has its own {name}, so its integrals are unknown; give them as its _eri "
                f"or with_df, and leave {name} as PySCF has it"
            )
    if not mf.istype("UHF"):
        mo_coeff, mo_occ = np.asarray(mo_coeff), np.asarray(mo_occ)
    if mf.istype("ROHF"):
        mf = mf.to_uhf()
        mo_coeff = (mo_coeff, mo_coeff) if isinstance(mo_coeff[0][0], np.number) else mo_coeff
        if np.isscalar(mo_occ[0]):
            mo_occ = np.minimum(mo_occ, 1), np.maximum(np.asarray(mo_occ) - 1, 0)
    unrestricted = mf.istype("UHF")
    overlap = mf.get_ovlp()
    by_spin = (mo_coeff, mo_occ) if unrestricted else ([mo_coeff], [mo_occ])
    orbitals = [
        orthonormal(given, np.asarray(occupations), overlap, bool(mf.mol.symmetry))
        for given, occupations in zip(*by_spin, strict=True)
    ]
    mo_coeff = tuple(orbitals) if unrestricted else orbitals[0]
    kind = cc.gccsd.GCCSD if mf.istype("GHF") else cc.ccsd.CCSD
    mycc = (cc.uccsd.UCCSD if unrestricted else kind)(mf, frozen, mo_coeff, mo_occ)
    try:
        masks = mycc.get_frozen_mask()
    except (IndexError, NotImplementedError, TypeError, ValueError) as error:
        raise InputError(f"frozen is {frozen!r}; expected a count or a list of orbitals") from error
    counts = {}
    for key, mask, occupation in zip(
        keys_of("t1", unrestricted),
        masks if unrestricted else [masks],
        map(np.asarray, by_spin[1]),
        strict=True,
    ):
        no = np.count_nonzero(occupation[mask] > 0.5)
        if np.isscalar(frozen) and not 0 <= int(frozen) <= np.count_nonzero(occupation > 0.5):  # type: ignore[arg-type]
            raise InputError(f"frozen is {frozen!r}; expected at most the occupied orbitals' count")
        counts[key.spins] = int(no), int(np.count_nonzero(mask) - no)
    t1 = [np.zeros(shape) for shape in counts.values()]
    pairs = [(counts[key.spins[:1]], counts[key.spins[1:]]) for key in keys_of("t2", unrestricted)]
    t2 = [np.broadcast_to(0.0, (i, j, a, b)) for (i, a), (j, b) in pairs]
    mycc.t1, mycc.t2 = (tuple(t1), tuple(t2)) if unrestricted else (t1[0], t2[0])
    return Calculation(mycc, None, None, None)


def mean_field(calculation: Calculation) -> Any:
    """Sets `e_hf`, and gives the Fock matrix and the orbital energies as PySCF's `eris` has them.

    In a cell, only the orbital energies have the Madelung shift. So (T) sees it, and CCSD does not.
    """
    from pyscf import lib

    mycc = calculation.mycc
    scf, shift = mycc._scf, 0.0
    density = scf.make_rdm1(mycc.mo_coeff, mycc.mo_occ)
    potential = scf.get_veff(mycc.mol, density)
    mycc.e_hf = scf.copy().set(scf_summary={}).energy_tot(dm=density, vhf=potential)
    if calculation.is_periodic:
        from pyscf.pbc import tools

        shift = tools.madelung(mycc.mol, scf.kpt)
        with lib.temporary_env(scf, exxdiv=None):
            potential = scf.get_veff(mycc.mol, density)
    by_spin = calculation.by_spin
    masks = by_spin(mycc.get_frozen_mask())
    orbitals = [x[:, mask] for x, mask in zip(by_spin(mycc.mo_coeff), masks, strict=True)]
    whole = by_spin(scf.get_fock(vhf=potential, dm=density))
    focks = [x.conj().T @ fock @ x for x, fock in zip(orbitals, whole, strict=True)]
    energies = [
        fock.diagonal().real - shift * (np.arange(len(fock)) < len(t1))
        for fock, t1 in zip(focks, calculation.blocks("t1"), strict=True)
    ]
    join = calculation.from_spins
    return SimpleNamespace(mo_coeff=join(orbitals), fock=join(focks), mo_energy=join(energies))


def input_of(
    calculation: Calculation, fit: Any, cholesky_tol: float, options: Options
) -> tuple[Input, Rotation]:
    with repeatable(calculation, options):
        eris = mean_field(calculation)
    record = record_of(calculation)._replace(
        solve_ccsd=True, ccsd_energy=None, ccsd_tolerance=None, t1_diagnostic=None
    )
    if calculation.is_empty:
        return Input(no_tensors(calculation, False), False, calculation.spin_orbitals, record), {}
    orbitals: Orbitals = orbitals_of(calculation, eris, None, uses_symmetry(options))
    columns = {
        spin: np.hstack(columns_of(calculation, eris, s, orbitals.rotation))
        for s, spin in enumerate(calculation.spins)
    }
    kind = np.result_type(float, *columns.values())
    nao = len(columns[calculation.spins[0]]) // (2 if calculation.spin_orbitals else 1)
    factors = factors_of(calculation.mycc._scf, fit, nao, cholesky_tol)
    tensors = orbitals.tensors | orbitals.fock
    vertices = [vertex_of(factors, each.astype(kind), nao) for each in columns.values()]
    if fit is None and Key("group") in tensors:
        irreps = [
            np.hstack([np.asarray(tensors[Key(role, spin)]) for role in ("labels_h", "labels_p")])
            for spin in columns
        ]
        vertices = by_irreps(vertices, [x.astype(int) for x in irreps], cholesky_tol)
    tensors |= {Key("vertex", spin): x for spin, x in zip(columns, vertices, strict=True)}
    record = record._replace(warnings=orbitals.warnings or None)
    return Input(tensors, kind.kind == "f", calculation.spin_orbitals, record), orbitals.rotation


class Problem(NamedTuple):
    """`source` is in semicanonical orbitals, which `rotation` makes of the user's."""

    calculation: Calculation
    source: Input
    rotation: Rotation

    def with_amplitudes(self, t1: Any, t2: Any) -> Input:
        """Either may be None."""
        calculation = self.calculation
        if calculation.is_empty or (t1 is None and t2 is None):
            return self.source
        zeros = calculation.original
        calculation.mycc.set(t1=zeros.t1 if t1 is None else t1, t2=zeros.t2 if t2 is None else t2)
        calculation.take_amplitudes()
        calculation.check_shapes()
        tensors = dict(self.source.tensors)
        tensors |= {} if t1 is None else singles_of(calculation, self.rotation)
        tensors |= {} if t2 is None else doubles_of(calculation, self.rotation)
        return dataclasses.replace(self.source, tensors=tensors)

    def with_lambda(self, source: Input, l1: Any, l2: Any) -> Input:
        """Either may be None."""
        tensors = self.with_amplitudes(self.conjugate(l1), self.conjugate(l2)).tensors
        roles = {"t1": "l1", "t2": "l2"}
        ours = {
            Key(roles[key.role], key.spins): x for key, x in tensors.items() if key.role in roles
        }
        return dataclasses.replace(source, tensors=source.tensors | ours)

    def conjugate(self, amplitudes: Any) -> Any:
        """PySCF's Λ is near the conjugate of t, and tercet's is near t."""
        if amplitudes is None:
            return None
        blocks = self.calculation.by_spin(amplitudes)
        return self.calculation.from_spins([np.asarray(x).conj() for x in blocks])

    def rooms(self, source: Input, letter: str = "t") -> dict[Key, Array]:
        """For the amplitudes, t or l, that the library will make of `source`."""
        calculation = self.calculation
        if calculation.is_empty:
            return {}
        kind = np.result_type(*(tensor.dtype for tensor in source.tensors.values()))

        def length(key: Key, index: str) -> int:
            role = "eps_h" if is_occupied(index) else "eps_p"
            return source.tensors[Key(role, key.spin_of(index))].shape[0]

        keys = [key for n in "12" for key in keys_of(letter + n, calculation.unrestricted)]
        return {key: np.zeros([length(key, n) for n in key.indices], kind, "F") for key in keys}

    def amplitudes_in(self, rooms: dict[Key, Array]) -> tuple[Any, Any]:
        """Singles and doubles as PySCF holds them, in the user's orbitals."""
        calculation = self.calculation
        if calculation.is_empty:
            return calculation.original.t1, calculation.original.t2
        back = {spin: (h.conj().T, p.conj().T) for spin, (h, p) in self.rotation.items()}
        t1, t2 = [], []
        for key, values in rooms.items():
            if values.ndim == 2:
                t1.append((contracted(values, matrices_for(key, back)) if back else values).T)
            else:
                ours = np.asarray(rotated(key, values, back, Budget()))
                t2.append(ours.transpose(2, 3, 0, 1).copy() if key.spins == "ab" else ours.T)
        return calculation.from_spins(t1), calculation.from_spins(t2)


def problem_of(
    calculation: Calculation, fit: Any, cholesky_tol: float, ranks: Ranks, options: Options
) -> Problem:
    """Rank 0 makes it, since a vertex from other rounding could have other factors."""
    source, rotation = Input({}), Rotation()
    with ranks.together():
        if ranks.is_root:
            source, rotation = input_of(calculation, fit, cholesky_tol, options)
    outline = dataclasses.replace(source, tensors={})
    keys, outline, rotation = ranks.broadcast((list(source.tensors), outline, rotation))
    tensors: Tensors = {key: ranks.broadcast_array(source.tensors.get(key)) for key in keys}
    return Problem(calculation, dataclasses.replace(outline, tensors=tensors), rotation)

"""A PySCF CCSD object of any reference: what it is, whether it is fit, and its orbitals."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from ._errors import InputError
from ._ranks import Ranks
from ._tensors import THREE_PAIRS, Array, Origin, as_doubles, formula

OLDEST_PYSCF = (2, 4)
OCCUPATION_ROUNDING = 1e-8
# An orbital belongs to an irrep if no more than this share of its squared norm lies outside.
IMPURITY = 1e-8
# Hartree. Fock elements between irreps that are larger than this mean a broken symmetry.
FOCK_ROUNDING = 1e-9


def check_version() -> None:
    import pyscf

    if tuple(map(int, re.findall(r"\d+", pyscf.__version__)[:2])) < OLDEST_PYSCF:
        oldest = ".".join(map(str, OLDEST_PYSCF))
        raise InputError(f"PySCF {pyscf.__version__} is too old; tercet needs {oldest} or later")


def class_name(mycc: Any) -> str:
    return f"{type(mycc).__module__}.{type(mycc).__name__}"


def from_gpu4pyscf(mycc: Any, eris: Any) -> Any:
    """PySCF's object for gpu4pyscf's CCSD, whose own `to_cpu` leaves the amplitudes behind."""
    from pyscf import cc

    if eris is not None:
        raise InputError("gpu4pyscf's eris lack <ab|ci>, so leave out eris")
    if getattr(mycc._scf, "with_df", None):
        raise InputError(
            "gpu4pyscf ran CCSD with exact integrals on a density-fitted SCF; "
            "tercet needs an SCF without density fitting for that"
        )
    kept = cc.ccsd.CCSD._keys | cc.ccsd.CCSDBase._keys
    settings = {name: value for name, value in vars(mycc).items() if name in kept}
    return cc.ccsd.CCSD(mycc._scf).set(**settings)


def check_class(mycc: Any) -> None:
    from pyscf import cc

    if not isinstance(mycc, cc.ccsd.CCSDBase):
        raise InputError(f"expected a PySCF CCSD object, but got {class_name(mycc)}")
    if not isinstance(mycc, cc.ccsd.CCSD | cc.uccsd.UCCSD | cc.gccsd.GCCSD | cc.qcisd.QCISD):
        raise InputError(f"{class_name(mycc)} is not CCSD or QCISD, whose triples tercet computes")
    if hasattr(mycc, "kpts") and (isinstance(mycc, cc.gccsd.GCCSD) or hasattr(mycc.kpts, "nkpts")):
        raise InputError(
            f"{class_name(mycc)} has spin orbitals or a reduced set of k-points; with k-points "
            "tercet takes KRCCSD and KUCCSD on the whole mesh"
        )


def is_name(basis: Any) -> bool:
    return isinstance(basis, str) and "\n" not in basis


def as_text(frozen: Any) -> str:
    """A count or nested lists of orbitals, with runs such as 20-58 written short."""
    if np.isscalar(frozen):
        return str(frozen)
    if not all(map(np.isscalar, frozen)):
        return f"[{', '.join(map(as_text, frozen))}]"
    numbers = np.unique(list(frozen))
    runs = np.split(numbers, np.flatnonzero(np.diff(numbers) > 1) + 1) if len(numbers) else []
    return f"[{', '.join(f'{x[0]}-{x[-1]}' if len(x) > 1 else str(x[0]) for x in runs)}]"


class Active(NamedTuple):
    """Where the orbitals of one spin and k-point lie in PySCF's padded arrays."""

    occupied: slice
    virtual: slice  # Counted from the first virtual position.


class Calculation:
    """A shallow copy of the object. It shows what PySCF holds by spin and k-point as [spin][k]."""

    def __init__(self, mycc: Any, t1: Any, t2: Any, eris: Any) -> None:
        from pyscf import cc

        check_version()
        if re.fullmatch(r"gpu4pyscf\..*\.CCSD", class_name(mycc)):
            mycc = from_gpu4pyscf(mycc, eris)
        check_class(mycc)
        self.unrestricted = isinstance(mycc, cc.uccsd.UCCSD)
        self.spin_orbitals = isinstance(mycc, cc.gccsd.GCCSD)
        self.is_qcisd = isinstance(mycc, cc.qcisd.QCISD)
        self.has_k_points = hasattr(mycc, "kpts")
        self.is_periodic = hasattr(mycc.mol, "lattice_vectors")
        self.is_repeatable = False
        self.spins = ("a", "b") if self.unrestricted else ("",)
        self.pairs = THREE_PAIRS if self.unrestricted else ("",)
        # `converged` is False too where no iterations made the amplitudes: after BCCD or a restart.
        iterated = bool(getattr(mycc, "cycles", None))
        self.unconverged = iterated and not mycc.converged and (t2 is None or t2 is mycc.t2)

        self.original = mycc
        self.has_own_amplitudes = (t1 is None or t1 is mycc.t1) and (t2 is None or t2 is mycc.t2)
        self.amplitudes = [("t1", "t2")]  # The attributes that hold singles and doubles.
        self.mycc = mycc = mycc.copy()
        self.eris = eris
        mycc.t1 = mycc.t1 if t1 is None else t1
        mycc.t2 = mycc.t2 if t2 is None else t2
        needs_scf = eris is None or self.has_k_points
        if needs_scf or (t2 is None and mycc.mo_occ is not None):
            self.round_occupations()
        self.is_empty = needs_scf and not self.has_excitations()
        if not self.is_empty:
            self.take_amplitudes()
            self.is_empty = not any(t2.size for t2 in self.by_spin(mycc.t2))
        if needs_scf and not self.is_empty:
            self.check_shapes()

    def by_spin(self, value: Any) -> list[Any]:
        return list(value) if self.unrestricted else [value]

    def from_spins(self, values: list[Any]) -> Any:
        return tuple(values) if self.unrestricted else values[0]

    def split(self, value: Any) -> list[list[Any]]:
        return [list(each) if self.has_k_points else [each] for each in self.by_spin(value)]

    def join(self, values: list[list[Any]]) -> Any:
        return self.from_spins([each if self.has_k_points else each[0] for each in values])

    def round_occupations(self) -> None:
        mycc = self.mycc
        if mycc.mo_occ is None:
            if mycc.mol.nelectron > 0:
                raise InputError("the SCF has no orbitals; run it, or pass t1, t2 and eris")
            return
        occupations = self.split(mycc.mo_occ)
        found = np.concatenate([each for spin in occupations for each in spin])
        if (fractional := found[abs(found - np.rint(found)) > OCCUPATION_ROUNDING]).size:
            raise InputError(
                f"the SCF has fractional occupations, such as {fractional[0]:.10g}, "
                "but (T) needs a single determinant"
            )
        full = 1 if self.unrestricted or self.spin_orbitals else 2
        if not np.isin(np.rint(found), (0, full)).all():
            raise InputError(
                f"{class_name(mycc)} needs occupations of 0 and {full}; "
                "for an open-shell reference use pyscf.cc.UCCSD"
            )
        mycc.mo_occ = self.join([[np.rint(each) for each in spin] for spin in occupations])

    def has_excitations(self) -> bool:
        """PySCF's own count of occupied orbitals asserts that there are some."""
        if self.mycc.mo_occ is None:
            return False
        masks, occupations = self.split(self.mycc.get_frozen_mask()), self.split(self.mycc.mo_occ)
        for mask, occupation in zip(masks, occupations, strict=True):
            active = np.concatenate(occupation)[np.concatenate(mask)]
            if active.any() and not active.all():
                return True
        return False

    def take_amplitudes(self) -> None:
        mycc = self.mycc
        if mycc.t1 is None or mycc.t2 is None:
            raise InputError("the CCSD object has no amplitudes; call its kernel() first")
        if self.unrestricted and (len(mycc.t1), len(mycc.t2)) != (2, 3):
            raise InputError("UCCSD's amplitudes are the tuples (t1a, t1b) and (t2aa, t2ab, t2bb)")
        for name in ("t1", "t2"):
            self.set_blocks(name, [as_doubles(name, each) for each in self.blocks(name)])

    def blocks(self, name: str) -> list[Any]:
        return self.by_spin(getattr(self.mycc, name))

    def set_blocks(self, name: str, blocks: list[Any]) -> None:
        setattr(self.mycc, name, self.from_spins(blocks))

    def method(self, asked: str | None, ct: bool) -> str:
        """The library's name for what is to be computed, if this object allows it."""
        method = asked or ("qcisd" if self.is_qcisd else "t")
        if self.is_qcisd != (method == "qcisd") or (ct and self.is_qcisd):
            raise InputError(
                f"{class_name(self.mycc)} does not go with method={'ct' if ct else method!r}: "
                "QCISD objects, and they alone, give 'qcisd'"
            )
        if method == "lambda" and self.has_k_points:
            raise InputError("PySCF does not solve for Lambda with k-points")
        if ct and (self.unrestricted or self.spin_orbitals or self.has_k_points):
            raise InputError("(cT) from PySCF needs a closed shell without k-points")
        if ct and self.eris is not None:
            raise InputError("(cT) transforms the integrals in its own way, so leave out eris")
        return method

    def take_lambda(self) -> bool:
        """Solves for Λ, from the object's own if it has one. Returns whether it has converged."""
        mycc = self.mycc
        self.amplitudes.append(("l1", "l2"))
        if self.is_empty:
            return True
        # PySCF keeps Λ when the amplitudes change, as in a scan. A current one needs one iteration.
        had = [] if mycc.l1 is None or mycc.l2 is None else self.flat("l")
        fits = [x.shape for x in had] == [x.shape for x in self.flat("t")]
        guess = {"l1": mycc.l1, "l2": mycc.l2} if fits and self.has_own_amplitudes else {}
        mycc.solve_lambda(eris=self.eris, **guess)
        converged = bool(mycc.converged_lambda)
        moved = (abs(x - y).max(initial=0) for x, y in zip(had, self.flat("l"), strict=True))
        if guess and max(moved) < mycc.conv_tol_normt:
            mycc.set(**guess)  # To the bit, so that a checkpoint knows it again.
        elif self.has_own_amplitudes and converged:  # Kept, as PySCF's own methods keep it.
            self.original.set(l1=mycc.l1, l2=mycc.l2, converged_lambda=True)
        for name in ("l1", "l2"):
            # PySCF's Λ is near the conjugate of t, and tercet's is near t.
            self.set_blocks(name, [as_doubles(name, each).conj() for each in self.blocks(name)])
        return converged

    def flat(self, letter: str) -> list[Array]:
        """All blocks of the singles and the doubles."""
        return [np.asarray(each) for rank in "12" for each in self.blocks(letter + rank)]

    def origin(self) -> Origin:
        import pyscf

        mycc, mol = self.mycc, self.mycc.mol
        by_element = mol.basis if isinstance(mol.basis, dict) else {"": mol.basis}
        basis = ", ".join(
            (f"{element}: " if element else "") + (name if is_name(name) else "custom")
            for element, name in by_element.items()
        )
        energies = (getattr(mycc, "e_hf", None), mycc.e_corr if self.has_own_amplitudes else None)
        scf, ccsd = (None if x is None or not np.isfinite(x) else float(x.real) for x in energies)
        return Origin(
            program=f"PySCF {pyscf.__version__}",
            molecule=formula(x for n, x in enumerate(mol.elements) if mol.atom_charge(n)) or None,
            basis=basis if mol.natm else None,
            frozen=as_text(0 if mycc.frozen is None else mycc.frozen),
            scf_energy=scf,
            ccsd_energy=ccsd,
            cells=len(mycc.kpts) if self.has_k_points else None,
        )

    def check_shapes(self) -> None:
        mycc = self.mycc
        no = dict(zip(self.spins, map(int, self.by_spin(mycc.nocc)), strict=True))
        nv = {s: int(n) - no[s] for s, n in zip(self.spins, self.by_spin(mycc.nmo), strict=True)}
        k = (len(mycc.kpts),) if self.has_k_points else ()
        expected = [(*k, no[s], nv[s]) for s in self.spins]
        expected += [(*k * 3, no[p[:1]], no[p[1:]], nv[p[:1]], nv[p[1:]]) for p in self.pairs]
        found = [each.shape for each in self.by_spin(mycc.t1) + self.by_spin(mycc.t2)]
        if found != expected:
            raise InputError(
                f"t1 and t2 have the shapes {found}, but the active orbitals need {expected}; "
                "has `frozen` changed since CCSD ran?"
            )

    def active(self) -> list[list[Active]]:
        sizes = [t1.shape[-2:] for t1 in self.by_spin(self.mycc.t1)]
        if not self.has_k_points:
            return [[Active(slice(0, no), slice(0, nv))] for no, nv in sizes]
        occupied = self.split(self.mycc.get_nocc(per_kpoint=True))
        orbitals = self.split(self.mycc.get_nmo(per_kpoint=True))
        return [
            [Active(slice(0, o), slice(nv - (n - o), nv)) for o, n in zip(nos, ns, strict=True)]
            for (_, nv), nos, ns in zip(sizes, occupied, orbitals, strict=True)
        ]

    def adopt_root_orbitals(self, ranks: Ranks) -> None:
        """Ranks that each ran SCF may differ in their orbitals' signs, so theirs must not mix."""
        mycc = self.mycc
        names = [] if self.is_empty else self.amplitudes
        amplitudes = [block for _, doubles in names for block in self.blocks(doubles)]
        system = (
            mycc.mol.atom_coords().tolist(),
            mycc.mol.nao,
            np.asarray(getattr(mycc, "kpts", ())).tolist(),
            [t2.shape for t2 in amplitudes],
        )
        singles = {name: getattr(mycc, name) for name, _ in names}
        mine = (system, mycc.mo_coeff, singles, [t2.dtype for t2 in amplitudes])
        root_system, orbitals, singles, types = ranks.broadcast(mine)
        with ranks.together():
            if system != root_system:
                raise InputError(
                    "the ranks of comm hold different molecules, bases or frozen orbitals"
                )
            if self.eris is not None and orbitals is not None and not self.has_orbitals(orbitals):
                raise InputError("the ranks of comm hold different orbitals, so leave out eris")
            if not ranks.is_root:
                amplitudes = [np.empty(x.shape, t) for x, t in zip(amplitudes, types, strict=True)]
        for t2 in amplitudes:
            for pair in np.ndindex(t2.shape[:2]):  # In pieces, as MPI counts in 32 bits.
                piece = ranks.broadcast(t2[pair] if ranks.is_root else None)
                if not ranks.is_root:
                    t2[pair] = piece
        for one, two in names:
            mycc.mo_coeff = orbitals
            setattr(mycc, one, singles[one])
            self.set_blocks(two, [amplitudes.pop(0) for _ in self.pairs])

    def has_orbitals(self, orbitals: Any) -> bool:
        mine, theirs = (
            np.concatenate([each.ravel() for spin in self.split(value) for each in spin])
            for value in (self.mycc.mo_coeff, orbitals)
        )
        return mine.shape == theirs.shape and np.allclose(mine, theirs, rtol=0, atol=1e-12)

    @contextmanager
    def repeatable(self) -> Iterator[None]:
        """Makes the tensors the same to the bit every time, as a checkpoint's fingerprint needs.

        PySCF's threads add up their parts of the Fock matrix, and of a cell's integrals, in the
        order in which they finish. So those get one thread. A molecule's integrals keep them all.
        """
        from pyscf import lib

        def get_veff(*arguments: Any, **keywords: Any) -> Any:
            with lib.with_omp_threads(1):
                return threaded(*arguments, **keywords)

        # On a copy, or PySCF would cache integrals in the original and next take another route.
        scf = self.mycc._scf.copy()
        threaded, scf.get_veff = scf.get_veff, get_veff
        threads = 1 if self.is_periodic else None
        try:
            with lib.temporary_env(self.mycc, _scf=scf), lib.with_omp_threads(threads):
                self.is_repeatable = True
                yield
        finally:
            self.is_repeatable = False
            del scf.get_veff

    def point_group(self) -> list[int]:
        """The orders of the cyclic factors of the molecule's abelian group; none without one."""
        mol = self.mycc.mol
        if self.is_periodic or self.spin_orbitals or not mol.symmetry:
            return []
        # The last digit of PySCF's number for an irrep is its irrep in D2h or a subgroup of that.
        return [2] * int(max(np.mod(mol.irrep_id, 10))).bit_length()

    def irreps(self, orbitals: Array) -> Array | None:
        """That of each orbital in `point_group`, or None if some orbital has none."""
        mol = self.mycc.mol
        of_functions = np.repeat(np.mod(mol.irrep_id, 10), [so.shape[1] for so in mol.symm_orb])
        squares = abs(np.linalg.lstsq(np.hstack(mol.symm_orb), orbitals, rcond=None)[0]) ** 2
        shares = np.array([squares[of_functions == n].sum(0) for n in range(8)]) / squares.sum(0)
        return np.asarray(shares.argmax(0)) if (shares.max(0) > 1 - IMPURITY).all() else None

    def ao_fock(self) -> Any:
        """As PySCF's `ao2mo` builds it: anew, and for a cell without the exchange correction."""
        from pyscf import lib

        mycc, scf = self.mycc, self.mycc._scf
        density = scf.make_rdm1(mycc.mo_coeff, mycc.mo_occ)
        drops_exxdiv = self.is_periodic and not getattr(mycc, "keep_exxdiv", False)
        with lib.temporary_env(scf, **({"exxdiv": None} if drops_exxdiv else {})):
            return scf.get_fock(vhf=scf.get_veff(mycc.mol, density), dm=density)

    def eigenvectors(self, ao_fock: Array, orbitals: Array) -> Array:
        """Of the Fock matrix in these orbitals; irrep by irrep, or degenerate ones would mix."""
        fock = orbitals.conj().T @ ao_fock @ orbitals
        irreps = self.irreps(orbitals) if self.point_group() and fock.size else None
        if irreps is None or (abs(fock[irreps[:, None] != irreps]) > FOCK_ROUNDING).any():
            irreps = np.zeros(len(fock), int)
        vectors = np.zeros_like(fock)
        for irrep in np.unique(irreps):
            block = np.ix_(irreps == irrep, irreps == irrep)
            vectors[block] = np.linalg.eigh(fock[block])[1]
        return np.asarray(vectors)

    def semicanonicalise(self) -> None:
        """Diagonalises the active occupied and virtual Fock blocks; the amplitudes follow."""
        mycc = self.mycc
        if self.eris is not None:
            raise InputError("semicanonical=True changes the orbitals, so leave out eris")
        focks, masks = self.split(self.ao_fock()), self.split(mycc.get_frozen_mask())
        orbitals, t1, active = self.split(mycc.mo_coeff), self.split(mycc.t1), self.active()
        # What multiplies an index of the amplitudes, by spin and k-point.
        holes, particles = {}, {}
        for s, spin in enumerate(self.spins):
            for k, where in enumerate(active[s]):
                new = np.array(orbitals[s][k], np.result_type(orbitals[s][k], focks[s][k]))
                columns = np.split(np.flatnonzero(masks[s][k]), [where.occupied.stop])
                rotations = [np.eye(size, dtype=new.dtype) for size in t1[s][k].shape]
                for rotation, span, among in zip(rotations, where, columns, strict=True):
                    rotation[span, span] = self.eigenvectors(focks[s][k], new[:, among])
                    new[:, among] = new[:, among] @ rotation[span, span]
                holes[spin, k], particles[spin, k] = rotations[0], rotations[1].conj()
                orbitals[s][k] = new

        def rotate_t1(spin: str, t1: list[Array]) -> Array:
            new = [rotated(x, holes[spin, k], particles[spin, k]) for k, x in enumerate(t1)]
            return np.array(new) if self.has_k_points else new[0]

        def rotate_t2(x: str, y: str, t2: Array) -> Array:
            if not self.has_k_points:
                return rotated(t2, holes[x, 0], holes[y, 0], particles[x, 0], particles[y, 0])
            new = np.empty(t2.shape, np.result_type(t2, *holes.values()))
            for i, j, a in np.ndindex(t2.shape[:3]):
                virtuals = particles[x, a], particles[y, mycc.khelper.kconserv[i, a, j]]
                new[i, j, a] = rotated(t2[i, j, a], holes[x, i], holes[y, j], *virtuals)
            return new

        for one, two in self.amplitudes:
            singles = zip(self.spins, self.split(getattr(mycc, one)), strict=True)
            self.set_blocks(one, [rotate_t1(spin, each) for spin, each in singles])
            doubles = zip(self.pairs, self.blocks(two), strict=True)
            self.set_blocks(two, [rotate_t2(pair[:1], pair[1:], each) for pair, each in doubles])
        mycc.mo_coeff = self.join(orbitals)


def rotated(tensor: Array, *matrices: Array) -> Array:
    """Each index, in turn, contracted with the rows of its matrix."""
    for matrix in matrices:
        tensor = np.tensordot(tensor, matrix, (0, 0))
    return tensor

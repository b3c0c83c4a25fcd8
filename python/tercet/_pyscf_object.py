"""A PySCF CCSD object of any reference: what it is, and whether it is fit."""

import copy
import re
from typing import Any, NamedTuple

import numpy as np

from . import _library
from ._errors import InputError
from ._tensors import as_doubles, keys_of

OLDEST_PYSCF = (2, 4)
OCCUPATION_ROUNDING = 1e-8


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
    scf = mycc._scf
    if getattr(scf, "with_df", None):  # Its CCSD fits the Fock matrix, and no other integrals.
        scf = scf.undo_df().set(get_veff=scf.get_veff)
    kept = cc.ccsd.CCSD._keys | cc.ccsd.CCSDBase._keys | {"max_memory"}
    return cc.ccsd.CCSD(scf).set(**{name: x for name, x in vars(mycc).items() if name in kept})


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


def method_for(theory: str, mycc: Any, asked: str | None, ct: bool) -> str:
    """The library's word for what is to be computed, if amplitudes of this theory allow it."""
    parents = _library.column("methods", "word", "parent")
    method = asked or next(word for word in parents if parents[word] == theory)
    for word in [method, "ct"] if ct else [method]:
        if parents[word] != theory:
            raise InputError(
                f"method={word!r} is for {parents[word]} objects, "
                f"but {class_name(mycc)} has {theory} amplitudes"
            )
    return method


class Active(NamedTuple):
    """Where the orbitals of one spin and k-point lie in PySCF's padded arrays."""

    occupied: slice
    virtual: slice  # Counted from the first virtual position.


class Calculation:
    """A shallow copy of the object. It shows what PySCF holds by spin and k-point as [spin][k]."""

    def __init__(self, mycc: Any, t1: Any, t2: Any, eris: Any) -> None:
        from pyscf import cc
        from pyscf.cc import qcisd_slow

        check_version()
        self.original = mycc
        if re.fullmatch(r"gpu4pyscf\..*\.CCSD", class_name(mycc)):
            mycc = from_gpu4pyscf(mycc, eris)
        check_class(mycc)
        self.unrestricted = isinstance(mycc, cc.uccsd.UCCSD)
        self.spin_orbitals = isinstance(mycc, cc.gccsd.GCCSD)
        self.theory = "QCISD" if hasattr(mycc, "qcisd_t") else "CCSD"
        self.has_fock_term = not isinstance(mycc, qcisd_slow.QCISD)  # In its correlation energy.
        self.has_k_points = hasattr(mycc, "kpts")
        self.is_periodic = hasattr(mycc.mol, "lattice_vectors")
        self.is_repeatable = False
        self.spins = [key.spins for key in keys_of("t1", self.unrestricted)]
        self.pairs = [key.spins for key in keys_of("t2", self.unrestricted)]
        self.has_own_amplitudes = (t1 is None or t1 is mycc.t1) and (t2 is None or t2 is mycc.t2)
        # `converged` is False too where no iterations made the amplitudes: after BCCD or a restart.
        iterated = bool(getattr(mycc, "cycles", None)) or isinstance(mycc, qcisd_slow.QCISD)
        self.was_stopped = iterated and not mycc.converged and (t2 is None or t2 is mycc.t2)
        self.amplitudes = [("t1", "t2")]  # The attributes that hold singles and doubles.
        self.mycc = mycc = mycc.copy()
        if hasattr(mycc._scf, "with_solvent"):  # Each Fock matrix would change the caller's.
            mycc._scf = mycc._scf.copy().set(with_solvent=copy.copy(mycc._scf.with_solvent))
        self.eris = eris
        mycc.t1 = mycc.t1 if t1 is None else t1
        mycc.t2 = mycc.t2 if t2 is None else t2
        needs_scf = eris is None or self.has_k_points
        if needs_scf or (t2 is None and mycc.mo_occ is not None):
            self.round_occupations()
            self.check_order()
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

    def check_order(self) -> None:
        """PySCF's CCSD takes the first active orbitals as occupied, whatever `mo_occ` says."""
        if self.mycc.mo_occ is None:
            return
        masks, occupations = self.split(self.mycc.get_frozen_mask()), self.split(self.mycc.mo_occ)
        # A count of frozen orbitals is taken off the occupied ones, whichever those are.
        counted = self.mycc.frozen if np.isscalar(self.mycc.frozen) else 0
        for of_spin in zip(masks, occupations, strict=True):
            for mask, occupation in zip(*of_spin, strict=True):
                seen = occupation if counted else occupation[mask]
                if (np.diff(seen) > 0).any():
                    raise InputError(
                        "mo_occ has an empty orbital before an occupied one, so PySCF's CCSD is "
                        "of another determinant. For each spin, sort the columns of mo_coeff, and "
                        'mo_occ, by numpy.argsort(-mo_occ, kind="stable"), and run CCSD again'
                    )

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
        method = method_for(self.theory, self.mycc, asked, ct)
        if ct and (self.unrestricted or self.spin_orbitals or self.has_k_points):
            raise InputError("(cT) from PySCF needs a closed shell without k-points")
        if ct and self.eris is not None:
            raise InputError("(cT) transforms the integrals in its own way, so leave out eris")
        return method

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

"""The classes that stand in for pyscf-forge's, which still chooses each fragment's orbitals."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from contextlib import closing, nullcontext
from types import SimpleNamespace
from typing import Any

import numpy as np

from ._ccsd import CHOLESKY_TOL
from ._dealing import deal
from ._errors import Error, InputError, warn
from ._fragment_ledger import Identity, Ledger, identities
from ._fragment_solver import NotConverged, Shares, Solver, Spin
from ._options import is_on
from ._pyscf_log import Log
from ._pyscf_vertex import check_gamma_point, factors_of, fit_of
from ._ranks import Ranks
from ._tensors import Array

try:
    from pyscf import lib
    from pyscf.lno import lno, lnoccsd, ulnoccsd
except ImportError as error:
    raise ImportError(
        "tercet's LNO classes need PySCF and pyscf-forge 1.1 or later, which chooses the "
        f"fragments' orbitals: pip install 'pyscf-forge>=1.1' ({error})"
    ) from None

# tercet's options, for each fragment's run. Only the first kind can change its result.
LIMITS = ("conv_tol", "conv_tol_normt", "precision", "tolerance", "sample_seed")
OPTIONS = (
    *LIMITS,
    *("max_cycle", "level_shift", "strict", "backend", "device", "threads", "cpu_gemm"),
    *("memory", "host_memory", "scratch", "tile", "occupied_tile"),
)
SETTINGS = (*OPTIONS, "comm", "timeout", "checkpoint_path")
# PySCF's for RHF. It saves a fifth of the iterations, and costs far less than the truncation does.
USUAL_RESIDUAL = 1e-5
UNCONVERGED_FOCK = 1e-3  # The library's: the most that an SCF leaves in a Fock matrix, in Hartree.
# In `kwargs_imp`, these only steer PySCF's way to the same amplitudes.
IGNORED = (
    *("diis", "diis_space", "diis_file", "diis_start_cycle", "diis_start_energy_diff"),
    *("iterative_damping", "direct", "async_io", "incore_complete", "max_memory"),
    *("verbose", "stdout"),
)
# pyscf-forge's attributes, which all ranks take from rank 0. A checkpoint compares the first kind.
THRESHOLDS = (
    *("frozen", "mo_occ", "lno_type", "lno_thresh", "lno_pct_occ", "lo_proj_thresh"),
    *("lo_proj_thresh_active", "_match_oldcode", "_max_las_size_ccsd", "_max_las_size_ccsd_t"),
    "ccsd_t",
)
ORBITALS = ("mo_coeff", "mo_energy", "lo_coeff", "frag_lolist", "frag_wghtlist", "lno_norb")


def spin_of(orbitals: Array, occupations: Array, frozen: Any, overlaps: Array) -> Spin:
    active, filled = lnoccsd.get_maskact(frozen, len(occupations))[1], occupations > 1e-10
    return Spin(orbitals[:, active & filled], orbitals[:, active & ~filled], overlaps)


def basis_of(mol: Any) -> str:
    return repr(sorted(mol._basis.items()))


def fit_in_numbers(fit: Any) -> list[Any] | None:
    if fit is None:
        return None
    size = int(fit.get_naoaux())  # This builds it.
    auxiliary = getattr(fit, "auxcell", None) or getattr(fit, "auxmol", None)
    return [size, auxiliary and basis_of(auxiliary)]


def as_theirs(shares: Shares) -> tuple[Any, Any, float]:
    def tagged(total: float, opposite: float) -> Any:
        return lib.tag_array(total, spin_comp=np.array([total - opposite, opposite]))

    return tagged(shares.mp2, shares.mp2_os), tagged(shares.ccsd, shares.ccsd_os), shares.triples


def as_ours(mp2: Any, ccsd: Any, triples: float) -> Shares:
    return Shares(*map(float, (mp2, mp2.spin_comp[1], ccsd, ccsd.spin_comp[1], triples)))


class LNOCCSD(lnoccsd.LNOCCSD):  # type: ignore[misc]
    """Local natural orbital CCSD of a closed shell, with the arguments of `pyscf.lno.LNOCCSD`.

    `comm`, an mpi4py communicator, shares the fragments among its ranks, and `checkpoint_path`
    keeps the finished ones. Those and the options of a fragment's run are keywords and attributes.
    """

    _is_unrestricted = False

    def __init__(
        self,
        mf: Any,
        lo_coeff: Any,
        frag_lolist: Any,
        lno_type: Any = None,
        lno_thresh: Any = None,
        frozen: Any = None,
        **settings: Any,
    ) -> None:
        super().__init__(mf, lo_coeff, frag_lolist, lno_type, lno_thresh, frozen)
        if unknown := sorted(settings.keys() - SETTINGS):
            raise InputError(f"tercet.{type(self).__name__} has no setting called {unknown[0]}")
        self.set(**(dict.fromkeys(SETTINGS) | settings))
        self._ledger = Ledger()
        self._solver: Solver | None = None

    def kernel(self, eris: Any = None) -> Any:
        """Solves the fragments that are not finished, and returns `e_corr`."""
        # A fragment may take any time, so only the user can set a deadline.
        ranks = Ranks(self.comm, self.timeout or 0)
        self._s1e = None  # pyscf-forge would keep the overlap of an earlier geometry.
        focks = self._follow_root(ranks)
        log = lib.logger.new_logger(self, self.verbose if ranks.is_root else 0)
        results: list[Shares | str | None] = []  # A text says why there are no shares.
        with ranks.together():
            weights = self._weights()
            if ranks.is_root:
                self.dump_flags()
                self._check_orbital_energies()
                names = self._identities(focks)
                self._ledger.open(self.checkpoint_path)
                results = [self._ledger.find(name) for name in names]
        waiting = [n for n, result in enumerate(results) if result is None]
        if len(waiting) < len(results):
            log.note("%d of %d fragments are finished", self.nfrag - len(waiting), self.nfrag)

        def take(n: int, result: Shares | str) -> None:
            results[n] = result
            log.info("Fragment %d/%d  %s", n + 1, self.nfrag, result)
            if isinstance(result, Shares):
                self._ledger.add(names[n], result)

        eris = eris if ranks.is_root else None  # Another rank's are of its own orbitals.
        integrals = functools.cache(lambda: self.ao2mo() if eris is None else eris)
        try:
            deal(ranks, waiting, lambda n: self._solve(n, focks, integrals()), take)
        finally:
            if self._solver:
                self._solver.close()
            self._solver = None
        self._conclude(ranks.broadcast(results), weights)
        if ranks.is_root:
            self._finalize()
        return self.e_corr

    def impurity_solve(
        self,
        mf: Any,
        mo_coeff: Any,
        uocc_loc: Any,
        eris: Any = None,
        frozen: Any = None,
        log: Any = None,
    ) -> tuple[tuple[Any, Any, float], str]:
        """One fragment's shares of MP2, CCSD and (T), and a line for the log."""
        if self._is_unrestricted and not np.iterable(frozen):
            frozen = frozen, frozen
        spins = list(map(spin_of, *map(self._by_spin, (mo_coeff, self.mo_occ, frozen, uocc_loc))))
        size = 0 if self._is_unrestricted else sum(part.shape[1] for part in spins[0][:2])
        shares = Shares()
        if self._is_within("_max_las_size_ccsd", size):
            triples = bool(self.ccsd_t) and self._is_within("_max_las_size_ccsd_t", size)
            own = self._solver
            with nullcontext(own) if own else closing(self._new_solver(self._focks())) as solver:
                shares = solver.solve(spins, triples)
        return as_theirs(shares), str(shares)

    def _solve(self, n: int, focks: Sequence[Array], eris: Any) -> Shares | str:
        self._solver = self._solver or self._new_solver(focks)
        sizes = None if self.lno_norb is None else [self.lno_norb[n]]
        thresholds = [self.lno_thresh] * 2 if np.isscalar(self.lno_thresh) else self.lno_thresh
        limits = self.lno_type, thresholds, self.lno_pct_occ, sizes
        # Their log would call each fragment the first of one.
        with lib.temporary_env(self, verbose=min(self.verbose, lib.logger.NOTE)):
            try:
                [result] = lno.kernel(self, self.lo_coeff, [self.frag_lolist[n]], *limits, eris)
            except NotConverged as error:
                return str(error)
            except Error as error:
                raise type(error)(f"fragment {n} (counted from 0): {error}") from None
            except RuntimeError as error:
                if error.args or type(error) is not RuntimeError:
                    raise
                raise InputError(  # pyscf-forge's has no words.
                    f"fragment {n} (counted from 0): its local orbitals do not overlap the "
                    "occupied ones that are not frozen; see lo_proj_thresh_active"
                ) from error
        return as_ours(*result)

    def _conclude(self, results: Sequence[Shares | str], weights: Array) -> None:
        unknown = Shares(*[np.nan] * len(Shares._fields))
        self._post_proc(
            [as_theirs(x if isinstance(x, Shares) else unknown) for x in results], weights
        )
        if failed := [f"fragment {n} ({x})" for n, x in enumerate(results) if isinstance(x, str)]:
            raise Error(
                f"CCSD has not converged in {', '.join(failed)}, counted from 0. The others are "
                "kept, so set a larger max_cycle or a level_shift, and call kernel() again"
            )
        self._ledger = Ledger()

    def _by_spin(self, value: Any) -> list[Any]:
        return list(value) if self._is_unrestricted else [value]

    def _is_within(self, limit: str, size: int) -> bool:
        if size > getattr(self, limit):
            lib.logger.warn(self, f"A fragment has {size} orbitals, over {limit}; that share is 0")
        return bool(size <= getattr(self, limit))

    def _weights(self) -> Array:
        given = np.asarray(1 if self.frag_wghtlist is None else self.frag_wghtlist)
        weights = given.ravel() if given.ndim else np.full(self.nfrag, given)
        if len(weights) != self.nfrag or weights.dtype.kind not in "iuf":
            raise InputError(f"frag_wghtlist is {given}; expected {self.nfrag} numbers, or one")
        return weights

    def _options(self) -> dict[str, object]:
        theirs = {name: x for name, x in (self.kwargs_imp or {}).items() if name not in IGNORED}
        if unknown := sorted(theirs.keys() - OPTIONS):
            raise InputError(f"kwargs_imp has {unknown[0]}; tercet takes {', '.join(OPTIONS)}")
        options = theirs | {name: x for name in OPTIONS if (x := getattr(self, name)) is not None}
        if "conv_tol" not in options and options.get("precision") != "mixed":
            options.setdefault("conv_tol_normt", USUAL_RESIDUAL)
        return options

    def _focks(self) -> list[Array]:
        """As pyscf-forge takes them: from the SCF's orbital energies, unless it has a potential."""
        mf = self._scf
        if hasattr(mf, "kpt"):
            check_gamma_point(mf)
        if np.ndim(mf.mo_occ) != 1 + self._is_unrestricted or mf.istype("ROHF") or mf.istype("GHF"):
            raise InputError(
                f"the SCF is {type(mf).__name__}; LNOCCSD takes RHF, and ULNOCCSD takes UHF, "
                "each after it has run"
            )
        if any(map(np.iscomplexobj, self._by_spin(self.mo_coeff) + self._by_spin(self.lo_coeff))):
            raise InputError("the orbitals are complex; tercet's fragments take real ones")
        if self.with_df is None and not self._is_unrestricted:
            raise InputError("pyscf-forge needs a closed shell's fit; run mf.density_fit()")
        self._check_active_electrons()
        if self.prune_lno_basis:
            raise InputError("prune_lno_basis is set; tercet's fragments take the whole basis")
        if self._vhf is not None:
            return self._by_spin(self.h1e + self._vhf)
        if hasattr(mf, "xc"):
            raise InputError("the SCF is Kohn-Sham, whose orbital energies give no Fock matrix")
        theirs = ulnoccsd if self._is_unrestricted else lnoccsd
        return self._by_spin(theirs.fock_from_mo(mf, self.s1e))

    def _check_active_electrons(self) -> None:
        spins = zip(*map(self._by_spin, (self.mo_occ, self.get_frozen_mask())), strict=True)
        has_some = [occupations[active].any() for occupations, active in spins]
        if not any(has_some):
            raise InputError(f"frozen is {self.frozen!r}, which leaves no electron to correlate")
        if not all(has_some) and self.with_df is not None:
            raise InputError(
                "one spin has no electron to correlate, which pyscf-forge cannot take with a fit; "
                "set this object's with_df to None"
            )

    def _check_orbital_energies(self) -> None:
        """`to_uhf` of ROHF and `to_hf` of Kohn-Sham keep orbitals of another Fock matrix."""
        if self._vhf is not None:
            return
        mf = self._scf
        spins = zip(*map(self._by_spin, (mf.mo_coeff, mf.mo_energy, mf.get_fock())), strict=True)
        miss = max(abs(c.T @ fock @ c - np.diag(energies)).max() for c, energies, fock in spins)
        if miss > UNCONVERGED_FOCK:
            doubt = (
                "the fragments take the Fock matrix from the SCF's orbitals and their energies, "
                f"but it differs from that by {miss:.2g} Hartree; run the SCF as it is now"
            )
            if is_on("strict", self._options().get("strict")):
                raise InputError(doubt)
            warn(doubt)

    def _new_solver(self, focks: Sequence[Array]) -> Solver:
        mf, madelung = self._scf, 0.0
        if getattr(mf, "exxdiv", None) == "ewald" and not self._is_unrestricted:
            from pyscf.pbc import tools

            madelung = tools.madelung(mf.cell, mf.kpt)
        factors = factors_of(mf, fit_of(mf), len(focks[0]), CHOLESKY_TOL)
        log = Log(SimpleNamespace(verbose=self.verbose_imp, stdout=self.stdout), True)
        return Solver(factors, focks, madelung, self._options(), log.hooks())

    def _system(self) -> list[Any]:
        """The molecule, its basis and those of the two fits, in numbers."""
        mol = self._scf.mol
        lattice = mol.lattice_vectors().tolist() if hasattr(mol, "lattice_vectors") else None
        atoms = mol.atom_charges().tolist(), mol.atom_coords().tolist(), lattice
        return [
            *atoms,
            mol.cart,
            basis_of(mol),
            *map(fit_in_numbers, (fit_of(self._scf), self.with_df)),
        ]

    def _follow_root(self, ranks: Ranks) -> list[Array]:
        """Each rank's SCF and localisation may have given it other orbitals. Returns the Fock
        matrices."""
        with ranks.together():
            focks, system, options = self._focks(), self._system(), self._options()
        system += [options.get(name) for name in LIMITS]
        if ranks.comm is None:
            return focks
        own = {name: getattr(self, name) for name in THRESHOLDS + ORBITALS}
        root_system, focks[:], roots = ranks.broadcast((system, focks, own))
        with ranks.together():
            if system != root_system:
                raise InputError("the ranks of comm hold different molecules, bases or limits")
        if not ranks.is_root:
            self.set(**roots, _ovL=None, _ovL_to_save=None)
        return focks

    def _active_focks(self) -> list[Array]:
        """Of the orbitals that are not frozen, which `mo_coeff` may have in any order."""
        given = self.mo_coeff, self.mo_energy, self.get_frozen_mask()
        spins = zip(*map(self._by_spin, given), strict=True)
        active = [(self.s1e @ c[:, mask], energies[mask]) for c, energies, mask in spins]
        return [duals * energies @ duals.T for duals, energies in active]

    def _identities(self, focks: Sequence[Array]) -> list[Identity]:
        common = [self._system(), *map(self._options().get, LIMITS)]
        common += [getattr(self, name) for name in THRESHOLDS]
        sizes = [None] * self.nfrag if self.lno_norb is None else self.lno_norb
        spins, focks = self._by_spin(self.lo_coeff), [*focks, *self._active_focks()]
        try:
            orbitals = [
                [local[:, own] for local, own in zip(spins, self._by_spin(fragment), strict=True)]
                for fragment in self.frag_lolist
            ]
            return identities([[common, sizes[n]] for n in range(self.nfrag)], focks, orbitals)
        except (IndexError, TypeError, ValueError) as error:
            form = "a pair of lists, for α and β," if self._is_unrestricted else "a list"
            raise InputError(
                f"each fragment needs {form} of columns of lo_coeff, which has a row for each "
                f"basis function, and its entry in any lno_norb: {error}"
            ) from None


class LNOCCSD_T(LNOCCSD, lnoccsd.LNOCCSD_T):  # type: ignore[misc]
    """Likewise with (T), in place of `pyscf.lno.LNOCCSD_T`."""


class ULNOCCSD(LNOCCSD, ulnoccsd.ULNOCCSD):  # type: ignore[misc]
    """Likewise for a UHF object, in place of `pyscf.lno.ULNOCCSD`."""

    _is_unrestricted = True


class ULNOCCSD_T(ULNOCCSD, ulnoccsd.ULNOCCSD_T):  # type: ignore[misc]
    """Likewise with (T), in place of `pyscf.lno.ULNOCCSD_T`."""

"""Gradients, densities and Λ of tercet.CCSD, against finite differences and PySCF."""

import functools
import io
import subprocess
import sys
import warnings
from pathlib import Path

import pytest

pytest.importorskip("pyscf")

import differences  # noqa: E402
import numpy as np  # noqa: E402
import tercet  # noqa: E402
from differences import AMINO, BENT, CASES, METHANE, PROMISE, TIGHT, WATER  # noqa: E402
from pyscf import cc, df, dft, gto, lo, mp, pbc, qmmm, scf  # noqa: E402
from tercet import _pyscf_forces, _response  # noqa: E402
from test_manual import examples  # noqa: E402

pytestmark = pytest.mark.filterwarnings("error:tercet(?!. no usable GPU)")

EXAMPLES = Path(__file__).parents[2] / "examples/python"


def molecule(atom=BENT, basis="sto-3g", **keywords):
    return gto.M(atom=atom, basis=basis, verbose=0, **keywords)


def fitted(mol=None, kind=scf.HF, auxbasis="weigend", **keywords):
    return kind(mol or molecule()).density_fit(auxbasis, **keywords)


@functools.cache
def water():
    return fitted(molecule(basis="6-31g")).run(conv_tol=1e-12)


def ours(mf=None, frozen=1, **settings):
    return tercet.CCSD(mf or water(), frozen, **{"triples": True, "backend": "cpu"} | settings)


@functools.cache
def gradient_of_water():
    return ours(**TIGHT).nuc_grad_method().kernel()


def distance(first, second):
    pairs = zip(first, second, strict=True) if isinstance(first, tuple) else [(first, second)]
    return max(abs(np.subtract(*pair)).max() for pair in pairs)


@pytest.mark.parametrize("name", CASES)
def test_gradients_match_finite_differences(name):
    assert differences.gradient_errors(CASES[name], backend="cpu").max() < PROMISE


@pytest.mark.parametrize("name", ["frozen anywhere", "frozen by spin, two fits"])
def test_dipoles_match_finite_fields(name):
    assert differences.dipole_error(CASES[name], backend="cpu") < PROMISE


def test_three_ranks_match_finite_differences(mpirun, with_mpi4py):
    script = [sys.executable, "-B", "-m", "mpi4py", differences.__file__]
    assert mpirun(*script, "--mpi", "frozen by spin, two fits", ranks=3).count("dipole") == 3


@pytest.mark.parametrize("triples", [False, True])
def test_gradients_are_pyscfs(triples):
    pytest.importorskip("pyscf.df.grad.ccsd_t")
    from whole_job import pyscf_gradient

    mycc = cc.CCSD(water(), 1).run(**TIGHT)
    theirs = pyscf_gradient(mycc, mycc.ao2mo(), triples)
    assert distance(ours(triples=triples).run().Gradients().kernel(), theirs) < PROMISE


@pytest.mark.parametrize("spin", [0, 1])
def test_lambda_and_the_unrelaxed_density_are_pyscfs_in_any_orbitals(spin):
    mf = scf.HF(molecule(AMINO if spin else BENT, spin=spin)).run()
    orbitals = np.array(mf.mo_coeff)
    for each in orbitals.reshape(-1, 7, 7):
        each[:, 1:4] = lo.cholesky_mos(each[:, 1:4])
    theirs = cc.CCSD(mf, 1, orbitals).run(**TIGHT)
    mycc = ours(mf, mo_coeff=orbitals, triples=False, cholesky_tol=1e-12, **TIGHT).run()
    for found, expected in zip(mycc.solve_lambda(), theirs.solve_lambda(), strict=True):
        assert mycc.converged_lambda and distance(found, expected) < 1e-7
    for ao_repr in False, True:
        assert distance(mycc.make_rdm1(ao_repr=ao_repr), theirs.make_rdm1(ao_repr=ao_repr)) < 1e-7
    expected = pytest.approx(tercet.ccsd_t(theirs, method="lambda", backend="cpu"), abs=1e-9)
    assert mycc.run().ccsd_t(method="lambda") == expected  # Which solves for Λ again.
    assert mycc.run(triples=True, method="lambda").report.energy == expected


def test_how_ccsd_was_solved_does_not_change_the_gradient(monkeypatch):
    monkeypatch.setattr(_response, "BLOCK_BYTES", 2e4)
    monkeypatch.setattr(_pyscf_forces, "INTEGRAL_BYTES", 1e5)
    localised = water().mo_coeff.copy()
    for span in slice(1, 5), slice(5, None):
        localised[:, span] = lo.cholesky_mos(localised[:, span])
    for mycc in (
        ours(mo_coeff=localised),
        ours(precision="mixed", tolerance=1e-4),
        ours(fitted(water().mol).run()),
        ours(fitted(water().mol).newton().run(conv_tol=1e-11)),
    ):
        before = mycc.run().e_tot
        assert distance(mycc.nuc_grad_method().kernel(), gradient_of_water()) < PROMISE
        assert mycc.e_tot == before


def test_a_hard_molecule_keeps_the_promised_accuracy():
    warnings.filterwarnings("ignore", "tercet: the triples are")
    mf = fitted(molecule("B; N 1 1.28", "6-31g", symmetry=True)).run(conv_tol=1e-12)
    default, exact = (ours(mf, 2, **settings).Gradients().run() for settings in ({}, TIGHT))
    assert distance(default.de, exact.de) < PROMISE
    assert distance(default.dip_moment(unit="AU"), exact.dip_moment(unit="AU")) < PROMISE


def test_one_run_serves_all_properties():
    mycc = ours(verbose=4, stdout=io.StringIO())
    debye, gradients = mycc.dip_moment(), mycc.nuc_grad_method()
    assert distance(gradients.kernel(atmlst=[2, 0]), gradient_of_water()[[2, 0]]) < PROMISE
    assert debye == pytest.approx(2.541746 * gradients.dip_moment(unit="AU"), rel=1e-6)
    relaxed, unrelaxed = mycc.make_rdm1(relaxed=True), mycc.make_rdm1()
    assert (relaxed.trace(), unrelaxed.trace()) == pytest.approx((10, 10))
    assert distance(relaxed, unrelaxed) > 1e-4
    log = mycc.stdout.getvalue()
    assert log.count("cycle = 1  norm(lambda") == log.count("CCSD gradients") == 1
    assert mycc.e_tot == pytest.approx(ours().run().e_tot, abs=1e-7)


def test_the_objects_own_amplitudes_may_be_passed_as_to_pyscf():
    mycc = ours().run()
    amplitudes = mycc.t1, mycc.t2, *mycc.solve_lambda(mycc.t1, mycc.t2)
    assert distance(mycc.Gradients().kernel(*amplitudes), gradient_of_water()) < PROMISE
    assert distance(mycc.make_rdm1(*amplitudes, True), mycc.make_rdm1(ao_repr=True)) == 0
    for call in mycc.solve_lambda, mycc.make_rdm1, mycc.Gradients().kernel:
        with pytest.raises(tercet.InputError, match="t2 is not this object's own"):
            call(mycc.t1, 2 * mycc.t2)


def test_an_interrupt_keeps_the_energy_and_gives_no_gradient():
    class Interrupting(io.StringIO):
        def write(self, text):
            if "cycle = 2  norm(lambda" in text:
                raise KeyboardInterrupt

    mycc = ours().run().set(verbose=4, stdout=Interrupting())
    energy, gradients = mycc.e_tot, mycc.nuc_grad_method().set(verbose=0)
    with pytest.raises(KeyboardInterrupt):
        gradients.kernel()
    assert gradients.de is None and mycc.set(verbose=0).e_tot == energy
    assert distance(gradients.kernel(), gradient_of_water()) < PROMISE

    fresh = ours().set(triples=False, verbose=4, stdout=Interrupting())
    with pytest.raises(KeyboardInterrupt):
        fresh.nuc_grad_method().set(verbose=0).kernel()
    assert fresh.e_corr == pytest.approx(mycc.report.energy_ccsd, abs=PROMISE)


@pytest.mark.parametrize("atom, spin", [(METHANE, 0), (AMINO, 1)])
def test_a_scanner_starts_from_the_last_amplitudes_whatever_the_orbitals_do(atom, spin):
    def ccsd(mol):
        return ours(fitted(mol).run(conv_tol=1e-12), with_df=df.DF(mol, "cc-pvdz-ri"))

    mol = molecule(atom, spin=spin)
    mycc = ccsd(mol).run()
    scanner = mycc.nuc_grad_method().as_scanner()
    # Methane's degenerate orbitals mix at random.
    moved = mol.atom_coords("Angstrom") + np.random.default_rng(0).normal(0, 1e-4, (mol.natm, 3))
    energy, gradient = scanner(moved)
    fresh = ccsd(mol.set_geom_(moved, inplace=False))
    assert distance(gradient, fresh.nuc_grad_method().kernel()) < PROMISE
    assert scanner.converged and energy == pytest.approx(fresh.e_tot, abs=1e-7)
    assert scanner.base.cycles <= 0.7 * fresh.cycles
    assert abs(mycc.nuc_grad_method().kernel() - gradient).max() < 1e-3  # It is left as it was.
    other = molecule(spin=2 * spin)
    assert mycc.as_scanner()(other) == pytest.approx(ccsd(other).run().e_tot, abs=1e-7)


def changed(**settings):
    return ours().run().set(**settings)


def moved_in_place():
    mycc = ours(fitted().run()).run()
    mycc.mol.set_geom_(WATER)
    return mycc


def with_other_elements():
    mycc = ours(fitted(molecule("N; N 1 1.1")).run(), 2).Gradients().run().base
    mycc.mol.build(atom="C; O 1 1.1")
    return mycc


def localised_in_place():
    mycc = ours(fitted().run()).run()
    mycc.mo_coeff[:, 1:5] = lo.cholesky_mos(mycc.mo_coeff[:, 1:5])
    return mycc


def with_new_fit(of_scf):
    mf = fitted().run()
    mycc = ours(mf, with_df=df.DF(mf.mol, "weigend")).run()
    (mf if of_scf else mycc).with_df.auxbasis = "cc-pvdz-ri"
    return mycc


def with_foreign_factors():
    mf = fitted()
    mf.with_df._cderi = mf.with_df.build()._cderi[::-1].copy()
    return ours(mf.run())


def patched(name, change):
    mf = fitted()
    plain = getattr(mf, name)
    return ours(mf.set(**{name: lambda *given, **named: change(plain(*given, **named))}).run())


def natural_orbitals():
    frozen, orbitals = mp.MP2(water(), 1).run().make_fno(nvir_act=5)
    return ours(frozen=frozen, mo_coeff=orbitals)


def kohn_sham_orbitals():
    return fitted(kind=dft.RKS).run(grids=dft.Grids(molecule()).set(level=0)).mo_coeff


def cell():
    solid = pbc.gto.M(atom="He 0 0 0", a=np.eye(3) * 3, basis="6-31g", precision=1e-4, verbose=0)
    return ours(pbc.scf.RHF(solid).density_fit("weigend").run(), None)


def nearly_twice(basis):
    return {"O": basis, "H": [*gto.load(basis, "H"), [0, [0.5, 1]], [0, [0.500001, 1]]]}


def with_fewer_orbitals():
    mf = fitted().run()
    return ours(mf, mo_coeff=mf.mo_coeff[:, :-1], mo_occ=mf.mo_occ[:-1])


def with_dispersion():
    mycc = ours(fitted().run()).run()
    mycc._scf.disp = "d3bj"  # After the run, for which PySCF would need another package.
    return mycc


def with_atomic_x2c():
    mf = fitted().x2c()
    mf.with_x2c.approx = "atom1e"
    return ours(mf.run())


REFUSED = {
    "ROHF": lambda: ours(fitted(molecule(AMINO, spin=1), scf.ROHF).run()),
    "GHF": lambda: ours(fitted(kind=scf.GHF).run(), 2),
    "periodic cell": cell,
    "exact integrals or seminumerical": lambda: ours(scf.RHF(molecule()).run()),
    "exact integrals in CCSD": lambda: ours(with_df=None),
    "only_dfj": lambda: ours(fitted(only_dfj=True).run()),
    "solvent": lambda: ours(fitted().PCM().run()),
    "smearing": lambda: ours(scf.addons.smearing_(fitted(), sigma=1e-3).run()),
    "QM/MM": lambda: ours(qmmm.mm_charge(fitted(), [[3, 0, 0]], [0.1]).run()),
    "X2C": with_atomic_x2c,
    "GTH": lambda: ours(fitted(molecule(basis="gth-szv", pseudo="gth-pade")).run()),
    "range-separated": lambda: ours(fitted(molecule().set(omega=2.0)).run()),
    "get_hcore, such as a field": lambda: patched("get_hcore", lambda x: 1.001 * x),
    "get_ovlp": lambda: patched("get_ovlp", lambda x: 1.001 * x),
    "energy_nuc": lambda: patched("energy_nuc", lambda x: x + 1),
    "energy_tot": lambda: patched("energy_tot", lambda x: x + 1),
    "adds a term": lambda: patched("get_fock", lambda x: 1.001 * x),
    "dispersion": with_dispersion,
    "linearly dependent fit": lambda: ours(fitted(auxbasis=nearly_twice("weigend")).run()),
    "linearly dependent basis": with_fewer_orbitals,
    "_cderi": with_foreign_factors,
    "with an unconverged SCF": lambda: ours(fitted().run(max_cycle=2)),
    "other orbitals than the SCF's": lambda: ours(fitted().run(), mo_coeff=kohn_sham_orbitals()),
    "complex orbitals": lambda: ours(mo_coeff=1j * water().mo_coeff),
    "frozen natural orbitals": natural_orbitals,
    "degenerate with an active one": lambda: ours(fitted(molecule(METHANE)).run(), 3),
    "the molecule has changed": moved_in_place,
    "molecule has changed": with_other_elements,
    "mo_coeff or mo_occ has changed": localised_in_place,
    "per cell": lambda: ours(cells=2),
    "frozen has changed": lambda: changed(frozen=2),
    "triples has changed": lambda: changed(triples=False),
    "with_df has changed": lambda: with_new_fit(of_scf=False),
    "SCF has changed": lambda: with_new_fit(of_scf=True),
    r"only \(T\) has": lambda: ours(method="ct"),
}


@pytest.mark.parametrize("words", REFUSED)
def test_what_is_not_differentiated_is_refused_by_name(words):
    gradients = REFUSED[words]().nuc_grad_method()
    with pytest.raises(tercet.InputError, match=words):
        gradients.kernel()


def test_bad_arguments_are_refused():
    for call, words in (
        (lambda: ours().dip_moment("Debey"), "unit is"),
        (lambda: ours().Gradients().run(unit="Angstrom"), "unit is"),
        (lambda: ours().Gradients().kernel(atmlst=[3]), "atmlst is"),
        (lambda: ours().solve_lambda(), "has not run"),
        (lambda: natural_orbitals().as_scanner(), "other orbitals"),
    ):
        with pytest.raises(tercet.InputError, match=words):
            call()


def test_nothing_unconverged_gives_a_force(monkeypatch):
    warnings.filterwarnings("ignore", "tercet.*not converged")
    for mycc, words in (
        (ours(max_cycle=2), "CCSD"),
        (ours(max_cycle=2).run(), "CCSD"),
        (ours().run().set(max_cycle=4), "Lambda"),
    ):
        with pytest.raises(tercet.Error, match=f"{words} has not converged"):
            mycc.nuc_grad_method().kernel()
    monkeypatch.setattr(_response, "MOST_STEPS", 1)
    with pytest.raises(tercet.Error, match="orbital response has not converged"):
        ours().dip_moment()


def example_gradient(atom):
    mf = fitted(molecule(atom, "6-31g"), auxbasis=None).run(conv_tol=1e-12)
    return ours(mf, **TIGHT).Gradients().run()


def test_the_manuals_example_is_right_at_the_default_thresholds():
    names = {}
    exec("".join(examples("docs/forces.md", "python")), names)
    assert distance(names["gradient"], example_gradient(names["mol"].atom).de) < PROMISE


def test_geometric_finds_the_minimum_of_water(tmp_path, monkeypatch):
    pytest.importorskip("geometric")
    monkeypatch.chdir(tmp_path)
    subprocess.run([sys.executable, "-B", EXAMPLES / "optimise.py"], check=True)
    assert abs(example_gradient("water.xyz").de).max() < 4.5e-4  # geomeTRIC's threshold.


def test_ase_reads_back_the_energies_and_forces(tmp_path, monkeypatch):
    files = pytest.importorskip("ase.io.extxyz")  # ase.io.read would start MPI.
    monkeypatch.chdir(tmp_path)
    subprocess.run([sys.executable, "-B", EXAMPLES / "label.py"], check=True)
    with open("water.extxyz") as file:
        *others, atoms = files.read_xyz(file, slice(None))
    expected = example_gradient(list(zip(atoms.symbols, atoms.positions, strict=True)))
    assert len(others) == 2
    assert atoms.get_potential_energy() == pytest.approx(27.211386 * expected.base.e_tot, abs=1e-4)
    assert atoms.get_forces() == pytest.approx(-51.42207 * expected.de, abs=1e-4)

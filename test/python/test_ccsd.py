"""tercet.CCSD against PySCF's CCSD on the same integrals."""

import functools
import io
import json
import warnings

import pytest

pytest.importorskip("pyscf")

import numpy as np  # noqa: E402
import tercet  # noqa: E402
from conftest import BACKEND, SOURCE  # noqa: E402
from pyscf import ao2mo, cc, df, dft, gto, lo, pbc, scf  # noqa: E402
from pyscf.pbc import cc as pbc_cc  # noqa: E402

# No real molecule or solid may be accused.
pytestmark = pytest.mark.filterwarnings("error:tercet(?!. no usable GPU)")

WATER = "O 0 0 0.1; H 0 0.76 -0.48; H 0 -0.76 -0.48"
AMINO = "N 0 0 0; H 0 0.8 0.6; H 0 -0.8 0.6"
TIGHT = {"conv_tol": 1e-11, "conv_tol_normt": 1e-9, "max_cycle": 200}


def molecule(atom=WATER, basis="6-31g", **keywords):
    return gto.M(atom=atom, basis=basis, verbose=0, **keywords)


def helium_cell(kind):
    cell = pbc.gto.M(
        atom="He 0 0 0; He 0.9 1 1.1", a=np.eye(3) * 2.6, basis="6-31g", precision=1e-6, verbose=0
    )
    return kind(cell).density_fit("weigend")


def localised(mf):
    mf.run(conv_tol=1e-12)
    mf.mo_coeff[:, 1:5] = lo.cholesky_mos(mf.mo_coeff[:, 1:5])
    mf.mo_coeff[:, 5:] = lo.cholesky_mos(mf.mo_coeff[:, 5:])
    return mf


def hubbard(onsite, neighbours=0.0, sites=6):
    mf = scf.RHF(gto.M(verbose=0).set(nelectron=sites, incore_anyway=True))
    hop = np.eye(sites, k=1) + np.eye(sites, k=-1)
    eri = np.einsum(
        "pr,pq,rs->pqrs", onsite * np.eye(sites) + neighbours * hop, *[np.eye(sites)] * 2
    )
    mf.get_hcore, mf.get_ovlp = lambda *_: -hop, lambda *_: np.eye(sites)
    return mf.set(_eri=ao2mo.restore(8, eri, sites))


# An SCF, and its frozen orbitals.
CASES = {
    "rhf": (lambda: scf.RHF(molecule()), None),
    "fitted, c2v": (lambda: scf.RHF(molecule(symmetry=True)).density_fit(), [0, 12]),
    "uhf, c2v": (lambda: scf.UHF(molecule(AMINO, spin=1, symmetry=True)).density_fit(), 1),
    "rohf": (lambda: scf.ROHF(molecule(AMINO, spin=1)), 1),
    "ghf": (lambda: scf.GHF(molecule(AMINO, "sto-3g", spin=1)), 2),
    "no beta electrons": (lambda: scf.UHF(molecule("H 0 0 0; H 0 0 1; H 0 1 2", spin=3)), None),
    "one occupied orbital": (lambda: scf.RHF(molecule("Li 0 0 0; H 0 0 1.6")), 1),
    "localised": (lambda: localised(scf.RHF(molecule())), 1),
    "kohn-sham": (lambda: dft.RKS(molecule(), xc="pbe").run(grids=small_grid()).to_hf(), 1),
    "own hamiltonian": (lambda: hubbard(2.0, 0.5), None),
    "cell": (lambda: helium_cell(pbc.scf.RHF), None),
    "unrestricted cell": (lambda: helium_cell(pbc.scf.UHF), None),
}


def small_grid():
    return dft.Grids(molecule()).set(level=0)


@functools.cache
def solved(name):
    """The SCF, and PySCF's CCSD on it."""
    make, frozen = CASES[name]
    mf = make()
    if mf.mo_coeff is None:
        mf.run(conv_tol=1e-12)
    kind = {"cell": pbc_cc.RCCSD, "unrestricted cell": pbc_cc.UCCSD}.get(name, cc.CCSD)
    return mf, kind(mf, frozen).run(**TIGHT)


def ours(name, **settings):
    mf, theirs = solved(name)
    mycc = tercet.CCSD(mf, theirs.frozen, cholesky_tol=1e-12, backend=BACKEND)
    return mycc.set(**TIGHT | settings)


def as_vector(amplitudes):
    blocks = amplitudes if isinstance(amplitudes, tuple) else [amplitudes]
    return np.concatenate([np.ravel(block) for block in blocks])


@pytest.mark.parametrize("name", CASES)
def test_energies_and_amplitudes_are_pyscfs(name, on_three_ranks):
    theirs = solved(name)[1]
    triples = tercet.ccsd_t(theirs, backend="cpu")
    mycc = ours(name, triples=True)
    on_ranks = on_three_ranks(mycc)  # Before it has run, so the command solves it.
    mycc.run()
    assert theirs.converged and mycc.converged
    assert mycc.e_tot == pytest.approx(theirs.e_tot + triples, abs=1e-9)
    assert mycc.e_corr == pytest.approx(theirs.e_corr + triples, abs=1e-9)
    assert mycc.ccsd_t() == pytest.approx(triples, abs=1e-9)
    assert on_ranks["solves_ccsd"] and (on_ranks["group"] or "") == mycc.report.group
    assert on_ranks["energy_total"] == pytest.approx(mycc.e_tot, abs=1e-7)  # The default's promise.
    for found, expected in (mycc.t1, theirs.t1), (mycc.t2, theirs.t2):
        assert abs(as_vector(found) - as_vector(expected)).max() < 1e-7
    assert ours(name).run(theirs.t1, theirs.t2, conv_tol_normt=1e-7).cycles <= 2
    assert ours(name).run(theirs.t1, theirs.t2, conv_tol=1e-7, conv_tol_normt=1e-7).cycles == 1
    assert (mycc.report.group == "2,2") == ("c2v" in name)


@pytest.mark.skipif(BACKEND != "cuda", reason="needs a GPU, and TERCET_REQUIRE_GPU=1")
@pytest.mark.parametrize("name", CASES)
def test_gpu_ranks_give_pyscfs_energy_by_either_transport(name, mpirun, tmp_path):
    theirs = solved(name)[1]
    expected = theirs.e_tot + tercet.ccsd_t(theirs, backend="cpu")
    tercet.export(ours(name), tmp_path / "job")
    command = [SOURCE / "tools/share-gpu", "tercet", "job", "--backend", "cuda", "--json", "-"]
    command += ["--conv-tol", "1e-9", "--threads", "1"]
    for transport in "mpi", "nccl":
        report = json.loads(mpirun(*command, "--transport", transport, cwd=tmp_path))
        assert (report["ranks"], report["transport"]) == (2, transport)
        assert report["energy_total"] == pytest.approx(expected, abs=1e-8)


def test_a_cell_keeps_the_madelung_shift_out_of_ccsd_in_any_export(mpirun, tmp_path):
    mycc = ours("cell", triples=True).run()
    assert mycc.report.energy_t == pytest.approx(solved("cell")[1].ccsd_t(), abs=1e-10)
    tercet.export(mycc, tmp_path / "cell")
    for flags in [], ["--solve-ccsd"]:
        report = json.loads(mpirun("tercet", "cell", "--json", "-", *flags, ranks=1, cwd=tmp_path))
        assert report["energy_total"] == pytest.approx(mycc.e_tot, abs=1e-7)


def test_energies_stay_per_cell_in_later_triples_and_in_exports(on_three_ranks):
    whole = ours("cell", triples=True).run()
    mycc = ours("cell", cells=2)
    reports = [on_three_ranks(mycc), on_three_ranks(mycc.run())]
    reports.append(vars(tercet.ccsd_t(mycc, return_report=True)))
    for report in reports:
        assert report["energy_total"] == pytest.approx(whole.e_tot / 2, abs=1e-7)


def test_solving_anew_forgets_that_the_exported_amplitudes_had_not_converged(mpirun, tmp_path):
    mf, theirs = solved("fitted, c2v")
    with pytest.warns(RuntimeWarning, match="not converged"):
        tercet.export(cc.CCSD(mf, theirs.frozen).run(max_cycle=2), tmp_path / "early")
    flags = "--solve-ccsd", "--strict", "--json", "-"
    report = json.loads(mpirun("tercet", "early", *flags, ranks=1, cwd=tmp_path))
    assert report["energy_ccsd"] == pytest.approx(theirs.e_corr, abs=1e-7)


def test_settings_may_be_lists_or_none():
    mf, theirs = solved("rhf")
    mycc = ours("rhf", mo_coeff=mf.mo_coeff.tolist(), mo_occ=mf.mo_occ.tolist(), verbose=None).run()
    assert mycc.ccsd_t(comm=None) == pytest.approx(theirs.ccsd_t(), abs=1e-9)
    with pytest.raises(tercet.InputError, match="has CCSD amplitudes"):
        mycc.ccsd_t(mycc.t1.copy(), mycc.t2.copy(), method="qcisd")


@pytest.mark.parametrize("name", ["rhf", "fitted, c2v", "cell"])
def test_ct_is_the_same_after_either_solver(name):
    expected = tercet.ccsd_t(solved(name)[1], method="ct", backend="cpu")
    mycc = ours(name, triples=True, method="ct").run()
    assert mycc.e_corr - mycc.report.energy_ccsd == pytest.approx(expected, abs=1e-9)
    assert mycc.report.total_method == "CCSD(cT)"
    assert tercet.ccsd_t(mycc) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("name", ["localised", "ghf"])
def test_complex_orbitals_give_the_energy_of_real_ones(name, on_three_ranks):
    mycc = ours(name, triples=True, method="t" if name == "ghf" else "ct").run()
    expected, t1, phases = mycc.e_tot, mycc.t1, np.exp(1j * np.arange(len(mycc.mo_occ)))
    mycc = ours(name, triples=True, method=mycc.method, mo_coeff=mycc.mo_coeff * phases)
    on_ranks = on_three_ranks(mycc)
    assert on_ranks["complex"] and on_ranks["energy_total"] == pytest.approx(expected, abs=1e-7)
    assert mycc.run().e_tot == pytest.approx(expected, abs=1e-9)
    holes, particles = np.split(phases[mycc.frozen :], [len(t1)])
    assert abs(mycc.t1 - t1 * np.outer(holes, particles.conj())).max() < 1e-7


def test_lambda_in_complex_orbitals_gives_the_triples_of_pyscfs_in_real_ones():
    mf, theirs = solved("rhf")
    expected = tercet.ccsd_t(theirs.copy(), method="lambda", backend="cpu")
    orbitals = mf.mo_coeff * np.exp(1j * np.arange(len(mf.mo_occ)))
    report = ours("rhf", triples=True, method="lambda", mo_coeff=orbitals).run().report
    assert report.is_complex and report.energy == pytest.approx(expected, abs=1e-9)


def test_an_scf_is_exported_with_its_frozen_orbitals(on_three_ranks):
    mf, theirs = solved("ghf")
    report = on_three_ranks(mf, frozen=2)
    assert report["energy_total"] == pytest.approx(theirs.e_tot + theirs.ccsd_t(), abs=1e-7)


def test_the_default_cholesky_vertex_is_the_same_with_or_without_stored_integrals():
    mf, theirs = solved("rhf")
    for each in mf, mf.copy().set(_eri=None, _is_mem_enough=lambda: False):
        mycc = tercet.CCSD(each, triples=True).run()
        assert mycc.e_tot == pytest.approx(theirs.e_tot + theirs.ccsd_t(), abs=1e-7)


@pytest.mark.parametrize("atom, spin", [(WATER, 0), (AMINO, 1)])
def test_a_cholesky_vertex_keeps_the_symmetry_for_later_triples(atom, spin):
    mf = scf.HF(molecule(atom, "cc-pvdz", spin=spin, symmetry=True)).run()
    mycc = tercet.CCSD(mf, 1, cholesky_tol=1e-5).run()
    assert mycc.report.group == tercet.ccsd_t(mycc, return_report=True).group == "2,2"
    assert tercet.CCSD(mf, 1).run().e_tot == pytest.approx(
        cc.CCSD(mf, 1).run(**TIGHT).e_tot, abs=1e-7
    )


def test_the_correlation_may_have_a_fit_of_its_own():
    mf = solved("rhf")[0]
    fit = df.DF(mf.mol, auxbasis="cc-pvdz-ri")
    theirs = cc.dfccsd.RCCSD(mf).set(with_df=fit).run(**TIGHT)
    assert tercet.CCSD(mf, with_df=fit).run(**TIGHT).e_tot == pytest.approx(theirs.e_tot, abs=1e-9)


@pytest.mark.parametrize(
    "atom, spin", [("Li 0 0 0; F 0 0 6", 0), ("C 0 0 0; N 0 0 1.8", 1), ("N 0 0 0; N 0 0 1.8", 0)]
)
def test_stretched_bonds_converge_by_default(atom, spin):
    mf = scf.HF(molecule(atom, spin=spin)).newton().run()
    mycc = tercet.CCSD(mf).run()
    assert mycc.converged
    theirs = cc.CCSD(mf).set(level_shift=0.5, max_cycle=1)
    theirs.kernel(mycc.t1, mycc.t2)
    assert theirs.e_corr == pytest.approx(mycc.e_corr, abs=2e-5)
    assert abs(as_vector(theirs.t2) - as_vector(mycc.t2)).max() < 1e-5


def test_a_triple_bond_is_broken_without_a_jump_to_another_solution():
    scfs = [scf.RHF(molecule(f"N; N 1 {x / 10}", symmetry=True)).run() for x in range(20, 28)]
    curve = [tercet.CCSD(mf).run().e_tot for mf in scfs]
    assert None not in curve and abs(np.diff(curve, 2)).max() < 0.015
    theirs = cc.CCSD(scfs[2]).run(level_shift=0.5, **TIGHT)
    assert theirs.converged and curve[2] == pytest.approx(theirs.e_tot, abs=1e-7)


def test_a_run_that_is_taken_up_near_its_end_keeps_the_promised_accuracy():
    warnings.filterwarnings("ignore", "tercet: (the triples are|CCSD has not)")
    mf = scf.RHF(molecule("C; O 1 2.2", symmetry=True)).run()
    total = functools.partial(tercet.CCSD, mf, 2, triples=True)
    exact = total(**TIGHT).run().e_tot
    for cycles in 30, 35, 40:
        early = total(max_cycle=cycles).run()
        assert total().run(early.t1, early.t2).e_tot == pytest.approx(exact, abs=1e-7)


@pytest.mark.parametrize(
    "atom", ["B; N 1 1.28", "C; C 1 1.24", "N; N 1 1.6", "N; N 1 2.05", "F; F 1 2.8"]
)
def test_hard_molecules_keep_the_promised_accuracy(atom):
    warnings.filterwarnings("ignore", "tercet: the triples are")
    mf = scf.RHF(molecule(atom, symmetry=True)).run()
    total = functools.partial(tercet.CCSD, mf, 2, triples=True)
    exact = total(**TIGHT).run().e_tot
    for shift in None, 2.0:
        assert total(level_shift=shift).run().e_tot == pytest.approx(exact, abs=1e-7)
    for tolerance, normt in (1e-6, None), (1e-6, 1e-5), (1.5e-4, None):
        mixed = total(precision="mixed", tolerance=tolerance, conv_tol_normt=normt).run()
        assert abs(mixed.e_tot - exact) <= mixed.report.error_estimate <= tolerance


def test_conv_tol_holds_from_a_start_whose_residual_adds_nothing_to_its_energy():
    theirs = solved("rhf")[1]
    mycc = ours("rhf", conv_tol=1e-10, conv_tol_normt=10).run(0 * theirs.t1, 0 * theirs.t2)
    assert mycc.e_corr == pytest.approx(theirs.e_corr, abs=1e-8)


def test_amplitudes_outlast_an_interrupt_and_a_mistake():
    class Interrupting(io.StringIO):
        def write(self, text):
            if "cycle = 3" in text:
                raise KeyboardInterrupt

    mycc = ours("rhf", verbose=4, stdout=Interrupting())
    with pytest.raises(KeyboardInterrupt):
        mycc.run()
    assert (mycc.cycles, mycc.converged, mycc.e_tot) == (3, False, None)
    expected = mycc.run(mycc.t1, mycc.t2, verbose=0).e_tot
    assert mycc.cycles < ours("rhf").run().cycles
    with pytest.raises(tercet.InputError, match="precision"):
        mycc.run(precision="mixd")
    assert mycc.e_tot == expected and mycc.t2.any()


def test_an_unconverged_run_says_what_to_try_and_can_go_on():
    mycc = ours("rohf", triples=True, max_cycle=3)
    with pytest.warns(RuntimeWarning, match="max_cycle.*level_shift"):
        mycc.run()
    assert (mycc.converged, mycc.cycles, mycc.e_corr, mycc.e_tot) == (False, 3, None, None)
    with pytest.raises(tercet.Error, match="not converged"):
        mycc.ccsd_t()
    mycc.run(mycc.t1, mycc.t2, max_cycle=100)
    report = tercet.ccsd_t(solved("rohf")[1], return_report=True)
    assert mycc.e_tot == pytest.approx(report.energy_total, abs=1e-9)
    assert mycc.report.t1_diagnostic == pytest.approx(report.t1_diagnostic, abs=1e-7)


def test_a_checkpoint_takes_a_new_object_on(tmp_path):
    saved = {"checkpoint_path": tmp_path / "job", "triples": True}
    with pytest.warns(RuntimeWarning, match="not converged"):
        ours("uhf, c2v", max_cycle=4, **saved).run()
    mycc = ours("uhf, c2v", **saved).run()
    assert mycc.report.ccsd_iterations_resumed == 4
    assert mycc.report.energy_ccsd == pytest.approx(solved("uhf, c2v")[1].e_corr, abs=1e-9)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "name, settings",
    [
        ("fitted, c2v", {}),
        ("rohf", {}),
        ("rhf", {"method": "lambda"}),
        ("rhf", {"method": "ct", "precision": "mixed"}),
    ],
)
def test_triples_that_were_stopped_go_on_from_their_checkpoint_by_either_call(
    name, settings, tmp_path
):
    mf, theirs = solved(name)
    job = functools.partial(tercet.CCSD, mf, theirs.frozen, triples=True, tile=2, **settings)
    expected = job(backend=BACKEND).run().e_tot
    for go_on in tercet.CCSD.ccsd_t, lambda x: x.kernel(x.t1, x.t2):
        mycc = job(backend=BACKEND, checkpoint_path=tmp_path / "job", max_tasks=3)
        with pytest.raises(tercet.Error, match="resumes from"):
            mycc.run()
        go_on(mycc.set(max_tasks=None))
        assert mycc.e_tot == pytest.approx(expected, abs=1e-7)
        assert mycc.report.tasks_resumed == 3 and not list(tmp_path.iterdir())


def test_a_checkpoint_outlasts_rounding_and_says_when_it_replaces_a_start(tmp_path):
    mf = scf.RHF(molecule("H 0 0 0; H 0 0 3", "sto-3g")).run()
    ground = tercet.CCSD(mf).run()
    job = functools.partial(tercet.CCSD, mf, checkpoint_path=tmp_path / "job")
    excited = job().run(ground.t1, -1 / ground.t2).e_corr
    assert excited > 0 > ground.e_corr
    with pytest.warns(RuntimeWarning, match="takes the place of the amplitudes"):
        assert job().run(ground.t1, ground.t2).e_corr == excited
    assert job(mo_coeff=mf.mo_coeff * (1 + 1e-14)).run().e_corr == excited


def test_later_triples_count_in_the_error_of_a_mixed_ccsd():
    mf = solved("rhf")[0]
    exact = ours("rhf", triples=True).run().e_tot
    mycc = tercet.CCSD(mf, precision="mixed", tolerance=1e-4).run()
    report = tercet.ccsd_t(mycc, return_report=True)
    assert 1e-8 < abs(report.energy_total - exact) <= report.error_estimate <= 1e-4


def test_the_logger_gets_each_cycle_and_the_energies():
    mycc = ours("rhf", triples=True, verbose=4, stdout=io.StringIO()).run()
    log = mycc.stdout.getvalue()
    assert log.count("cycle = ") == mycc.cycles
    assert f"E(CCSD(T)) = {mycc.e_tot:.15g}"[:-2] in log and "E(CCSD) = " in log


def test_a_spin_may_be_frozen_whole():
    mf = scf.UHF(molecule("Li 0 0 0", spin=1)).run()
    whole, occupied = ([[], list(range(count))] for count in (mf.mol.nao, 1))
    energy = tercet.CCSD(mf, whole, triples=True).run().e_corr
    assert energy == pytest.approx(cc.CCSD(mf, occupied).run().e_corr, abs=1e-7)


def test_nothing_to_correlate_gives_the_scf_energy(on_three_ranks):
    for mf in scf.RHF(molecule("He", "sto-3g")).run(), scf.UHF(molecule("H", spin=1)).run():
        mycc = tercet.CCSD(mf, triples=True).run()
        assert mycc.converged and mycc.e_tot == pytest.approx(mf.e_tot, abs=1e-9)
        assert on_three_ranks(mf)["energy_total"] == pytest.approx(mf.e_tot, abs=1e-9)


def with_own_potential():
    mf = solved("rhf")[0]
    return mf.copy().set(get_veff=lambda *given, **_: 0.5 * mf.get_veff(*given))


@pytest.mark.parametrize(
    "make, words",
    [
        (lambda: tercet.CCSD(pbc.scf.KRHF(helium_cell(pbc.scf.RHF).cell)), "Gamma point only"),
        (lambda: tercet.CCSD(dft.RKS(molecule())), "to_hf"),
        (lambda: tercet.CCSD(scf.RHF(molecule())), "run it first"),
        (lambda: tercet.CCSD(solved("rhf")[1]), "expected PySCF's RHF"),
        (lambda: tercet.CCSD(hubbard(-1.0).run()), "not positive semidefinite"),
        (lambda: tercet.CCSD(hubbard(0.0, 1.0).run()), "not positive semidefinite"),
        (lambda: tercet.CCSD(with_own_potential()), "its own get_veff"),
        (
            lambda: tercet.CCSD(
                solved("cell")[0].copy().set(_eri=None, max_memory=1), with_df=None
            ),
            "cannot be None",
        ),
        (lambda: ours("cell", with_df=df.DF(solved("cell")[0].cell.to_mol())), "another geometry"),
        (lambda: ours("rhf", with_df=df.DF(molecule(basis="3-21g"))), "another geometry or basis"),
        (lambda: ours("rhf", mo_coeff=1.1 * solved("rhf")[0].mo_coeff), "not orthonormal"),
        (lambda: ours("rhf", mo_coeff=np.eye(3)), "mo_coeff has the shape"),
        (lambda: ours("rhf", frozen=6), "frozen is 6"),
        (lambda: ours("rhf", frozen=[40]), "frozen is"),
        (lambda: ours("rhf", diis_space=9), "no setting called diis_space"),
        (lambda: ours("rhf", triples="yes"), "expected True or False"),
        (lambda: ours("rhf", method="ct"), "triples are turned off"),
        (lambda: ours("rhf", with_df=df.DF(molecule(AMINO, spin=1))), "another geometry"),
        (lambda: ours("uhf, c2v", triples=True, method="ct"), "closed shells only"),
    ],
)
def test_what_it_cannot_do_is_refused_by_name(make, words):
    with pytest.raises(tercet.InputError, match=words):
        make().run()

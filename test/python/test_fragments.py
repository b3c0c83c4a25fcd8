"""The LNO classes against pyscf-forge's. They run on a GPU where one is required."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("pyscf.lno")

import numpy as np
import tercet
from conftest import BACKEND, SOURCE
from fragment_jobs import CROOKED_WATER, DIMER, Counting, localised, run_scf
from pyscf import cc, df, lno, lo, mp, scf

TIGHT = {"conv_tol": 1e-10, "conv_tol_normt": 1e-8, "diis_space": 8}
SHARES = ("efrag_pt2", "efrag_cc", "efrag_cc_t")


@pytest.fixture(scope="module")
def water():
    mf = run_scf(CROOKED_WATER)
    return mf, *localised(mf, 1)


@pytest.fixture(scope="module")
def cation():
    mf = run_scf(CROOKED_WATER, charge=1, spin=1)
    return mf, *localised(mf, 1)


def compare(name, job, results, **attributes):
    ours = getattr(tercet, name)(*job, frozen=1, backend=BACKEND)
    theirs = getattr(lno, name)(*job, frozen=1)
    for mcc in (ours, theirs):
        mcc.run(kwargs_imp=TIGHT, **attributes)
    for result in results:
        assert getattr(ours, result) == pytest.approx(getattr(theirs, result), abs=1e-8), result
    return ours


def test_a_closed_shells_fragments_match_pyscf_forges(water):
    mf, orbitals, _ = water
    results = (*SHARES, "efrag_pt2_spin_comp", "efrag_cc_spin_comp")
    job = mf, orbitals, [[0], [1, 3], [2]]
    ours = compare("LNOCCSD_T", job, results, lno_thresh=[1e-3, 1e-3], frag_wghtlist=[1, 2, 3])
    assert abs(ours.efrag_cc_t).min() > 1e-6
    sizes = [[1, 3], [3, 0], [3, 5]]
    assert not compare("LNOCCSD", job, results, lno_norb=sizes).efrag_cc_t.any()


def test_an_open_shells_fragments_match_pyscf_forges(cation):
    mf, orbitals, _ = cation
    job = mf, orbitals, [[[0], []], [[], [1]], [[1, 2], [0]]]
    ours = compare("ULNOCCSD_T", job, SHARES, lno_thresh=[1e-3, 1e-3])
    assert abs(ours.efrag_cc_t).min() > 1e-6


def test_a_cells_fragment_matches_pyscf_forges():
    from pyscf.pbc import gto, scf

    atoms = "He 0 0 0; He 0.2 0.3 1.4; He 1.5 1.6 0.5"
    cell = gto.M(atom=atoms, a=3.2 * np.eye(3), basis="6-31g", precision=1e-5, verbose=0)
    mf = scf.RHF(cell).density_fit([[0, [1.0, 1.0]], [0, [4.0, 1.0]]]).run()
    compare("LNOCCSD_T", (mf, localised(mf, 1)[0], [[0]]), SHARES, lno_thresh=[-1, -1])


def test_a_fragment_may_have_no_orbitals_of_one_spin(cation):
    mf = cation[0]
    frozen = [0], list(range(mf.mol.nao))
    mcc = tercet.ULNOCCSD_T(*cation, backend=BACKEND)
    shares, _ = mcc.impurity_solve(mf, mf.mo_coeff, [np.eye(4), np.eye(0)], frozen=frozen)
    ccsd = tercet.CCSD(mf, ([0], [0, 1, 2, 3]), triples=True, backend=BACKEND).run()
    assert shares[1] + shares[2] == pytest.approx(ccsd.e_corr, abs=3e-7)
    assert shares[1].spin_comp[1] == pytest.approx(0, abs=1e-14)


@pytest.mark.parametrize("system", ["water", "cation"])
def test_without_truncation_the_shares_add_up_to_the_canonical_energies(system, request):
    mf, orbitals, fragments = request.getfixturevalue(system)
    kind = tercet.LNOCCSD_T
    if system == "cation":
        kind, fragments = tercet.ULNOCCSD_T, [[[0, 2], [1]], [[1, 3], [0, 2]]]
    mcc = kind(mf, orbitals, fragments, lno_thresh=[-1, -1], frozen=1, backend=BACKEND).run()
    mp2, ccsd = mp.MP2(mf, 1).run(), cc.CCSD(mf, 1).run(**TIGHT)
    found = mcc.e_corr_pt2, mcc.e_corr_pt2_os, mcc.e_corr_ccsd, mcc.e_corr_ccsd_t
    expected = mp2.e_corr, mp2.e_corr_os, ccsd.e_corr, ccsd.e_corr + ccsd.ccsd_t()
    # pyscf-forge takes the Fock matrix from an SCF that has converged to about this.
    assert found == pytest.approx(expected, abs=3e-7)


def test_the_water_dimer_has_the_energies_of_pyscf_forges_test():
    mf = run_scf(DIMER, "cc-pvdz")
    occupied = mf.mo_coeff[:, 2:10]
    orbitals = lo.orth.vec_lowdin(lo.iao.iao(mf.mol, occupied), mf.get_ovlp())
    fragments = pytest.importorskip("pyscf.lno.tools").autofrag_iao(lo.iao.reference_mol(mf.mol))
    mcc = tercet.LNOCCSD_T(mf, orbitals, fragments, frozen=2, backend=BACKEND)
    mcc.run(lno_thresh=[1e-4, 1e-5])
    expected = -0.4054784012, -0.4240686326, -0.4303996712
    assert (mcc.e_corr_pt2, mcc.e_corr_ccsd, mcc.e_corr_ccsd_t) == pytest.approx(expected, abs=5e-7)


def small(water, **settings):
    return Counting(*water, frozen=1, lno_thresh=[1e-3, 1e-3], backend=BACKEND, **settings)


def test_a_fragment_that_does_not_converge_is_named_and_the_others_are_kept(water):
    mcc = small(water)
    expected = mcc.run().efrag_cc
    solve = mcc.impurity_solve

    def cut_the_third_short(*arguments, **keywords):
        mcc._solver.job.set_options({"max_cycle": 2 if mcc.solved == 2 else 100})
        return solve(*arguments, **keywords)

    with (
        pytest.warns(RuntimeWarning),
        pytest.raises(tercet.Error, match=r"in fragment 2 \(.*\), c"),
    ):
        mcc.run(solved=0, impurity_solve=cut_the_third_short)
    assert mcc.efrag_cc == pytest.approx([*expected[:2], np.nan, expected[3]], nan_ok=True)
    assert mcc.run(solved=0, impurity_solve=solve).efrag_cc == pytest.approx(expected)
    assert mcc.solved == 1
    with pytest.warns(RuntimeWarning), pytest.raises(tercet.Error, match="after 1 iterations"):
        small(water).run(kwargs_imp={"max_cycle": 1})


def test_a_checkpoint_spares_the_finished_fragments_of_the_same_orbitals(water, tmp_path):
    mf, orbitals, fragments = water
    path = tmp_path / "saved"
    first = small(water, checkpoint_path=path)

    def interrupt():
        if first.solved == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        first.run(before=interrupt)
    path.write_bytes(path.read_bytes()[:-20])  # As a crash might leave it.
    second = small((mf, -orbitals[:, ::-1], fragments), checkpoint_path=path).run()
    assert second.solved == 2
    assert second.efrag_cc_t[::-1] == pytest.approx(small(water).run().efrag_cc_t, abs=1e-10)
    assert second.run().solved == 2

    turned = orbitals.copy()
    turned[:, :2] = orbitals[:, :2] @ [[np.cos(1e-4), -1e-4], [1e-4, np.cos(1e-4)]]
    assert small((mf, turned, fragments), checkpoint_path=path).run().solved == 2
    assert small((mf, orbitals, [[0]]), checkpoint_path=path).run(lno_thresh=[1, 1e-2]).solved == 1

    path.write_text("someone's notes")
    with pytest.raises(tercet.InputError, match="not one of fragments"):
        second.run()
    assert path.read_text() == "someone's notes"


def test_a_checkpoint_tells_which_orbitals_are_frozen(water, tmp_path):
    mf, orbitals, _ = water
    mcc = small((mf, orbitals, [[0]]), checkpoint_path=tmp_path / "saved").run(frozen=[0, 12])
    first, order = mcc.e_corr, [*range(7), 12, *range(7, 12)]
    mcc.run(mo_coeff=mf.mo_coeff[:, order], mo_energy=mf.mo_energy[order])
    assert mcc.solved == 2 and abs(mcc.e_corr - first) > 1e-5


def test_a_checkpoint_tells_fits_of_one_size_apart(water, tmp_path):
    mf, orbitals, _ = water
    mcc = small((mf.copy(), orbitals, [[0]]), checkpoint_path=tmp_path / "saved").run()
    other = df.DF(mf.mol, {name: x[::-1] for name, x in mf.with_df.auxmol._basis.items()})
    assert mcc.run().solved == 1
    assert mcc.run(with_df=other).solved == 2
    mcc._scf.with_df = other
    assert mcc.run().solved == 3


def test_without_an_active_beta_electron_the_error_names_the_way_on():
    mf = run_scf("H 0 0 0; H 0 0 1; H 0 1 2", spin=3)
    orbitals = [mf.mo_coeff[0][:, :3], mf.mo_coeff[1][:, :0]]
    mcc = tercet.ULNOCCSD_T(mf, orbitals, [[[0, 1, 2], []]], lno_thresh=[-1, -1], backend=BACKEND)
    with pytest.raises(tercet.InputError, match="with_df to None"):
        mcc.run()
    expected = tercet.CCSD(mf, triples=True).run().e_corr
    assert mcc.run(with_df=None).e_corr_ccsd_t == pytest.approx(expected, abs=1e-6)


def test_a_second_run_follows_the_scf_to_another_geometry():
    mf = run_scf(CROOKED_WATER, "sto-3g")
    settings = {"frozen": 1, "backend": BACKEND}
    mcc = tercet.LNOCCSD(mf, localised(mf, 1)[0], [[0]], lno_thresh=1e-6, **settings).run()
    mf.reset(mf.mol.set_geom_(CROOKED_WATER.replace("0.76", "0.8"), inplace=False)).run()
    fresh = tercet.LNOCCSD(mf, localised(mf, 1)[0], [[0]], lno_thresh=[1e-6] * 2, **settings).run()
    assert mcc.run(lo_coeff=fresh.lo_coeff).e_corr == pytest.approx(fresh.e_corr, abs=1e-10)


def test_orbitals_of_another_fock_matrix_are_doubted(cation):
    mf = scf.ROHF(cation[0].mol).density_fit().run().to_uhf()
    mcc = tercet.ULNOCCSD(mf, localised(mf, 1)[0], [[[0], []]], frozen=1, backend=BACKEND)
    with pytest.warns(RuntimeWarning, match="run the SCF as it is now"):
        mcc.run()
    with pytest.raises(tercet.InputError, match="run the SCF as it is now"):
        mcc.run(strict=True)


def test_ranks_take_rank_0s_fragments_as_they_fall_free(mpirun, with_mpi4py, tmp_path):
    script = Path(__file__).with_name("fragment_jobs.py")
    mpirun(sys.executable, "-B", "-m", "mpi4py", script, tmp_path / "saved")


@pytest.mark.parametrize(
    "attributes, cause",
    [
        ({"kwargs_imp": {"cc2": True}}, "kwargs_imp has cc2"),
        ({"prune_lno_basis": True}, "prune_lno_basis"),
        ({"with_df": None}, "density_fit"),
        ({"frozen": 9}, "no electron to correlate"),
        ({"lo_coeff": np.zeros((13, 4))}, "fragment 0 .*do not overlap"),
        ({"frag_wghtlist": [1, 2]}, "expected 4 numbers"),
        ({"frag_lolist": [[0], [7]]}, "columns of lo_coeff"),
        ({"lo_coeff": np.ones((13, 4), complex)}, "complex"),
        ({"checkpoint_path": "/no/such/folder/saved"}, "cannot use the checkpoint"),
        ({"precision": "half"}, r"fragment 0 .*precision"),
    ],
)
def test_a_bad_setting_is_refused(water, attributes, cause):
    with pytest.raises(tercet.InputError, match=cause):
        small(water).run(**attributes)


def test_an_unknown_keyword_or_the_wrong_scf_is_refused(water, cation):
    with pytest.raises(tercet.InputError, match="no setting called chekpoint_path"):
        small(water, chekpoint_path="saved")
    with pytest.raises(tercet.InputError, match="ULNOCCSD takes UHF"):
        tercet.LNOCCSD(*cation).kernel()
    with pytest.raises(tercet.InputError, match="Kohn-Sham"):
        small((water[0].to_rks(), *water[1:])).kernel()


def test_without_pyscf_forge_only_its_classes_are_missing():
    code = "import sys; sys.modules['pyscf.lno'] = None; from tercet import *; import tercet\n"
    done = subprocess.run(
        [sys.executable, "-B", "-c", code + "tercet.LNOCCSD_T"], capture_output=True, text=True
    )
    assert "line 2" in done.stderr and "pip install 'pyscf-forge" in done.stderr


@pytest.mark.filterwarnings("ignore:.*do not belong")
def test_a_projector_gives_the_share_from_arrays_and_from_a_folder(tmp_path):
    import made_up

    tensors, half = made_up.tensors(2, 5), np.full((2, 2), 0.5)
    shares = [
        tercet.triples(**tensors, projector=projector, backend=BACKEND).energy
        for projector in (half, np.eye(2) - half)
    ]
    assert sum(shares) == pytest.approx(made_up.energy(tensors), rel=1e-12)
    tercet.write_folder(tmp_path, **tensors, projector=half)
    log = subprocess.check_output(["tercet", tmp_path, "--backend", BACKEND], text=True)
    assert float(re.search(r"^Energy: (\S+)", log, re.M)[1]) == pytest.approx(shares[0], rel=1e-12)
    with pytest.raises(tercet.InputError, match="not for qcisd"):
        tercet.triples(**tensors, projector=half, method="qcisd")


@pytest.mark.filterwarnings("ignore:.*using the CPU")
def test_the_manuals_job_gives_the_energy_that_it_prints(tmp_path, monkeypatch):
    page = (SOURCE / "docs/fragments.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(re.search(r"^```python\n(.*?)^```", page, re.S | re.M)[1], names)
    assert names["energy"] == pytest.approx(float(re.search(r"# (-\d+\.\d+)", page)[1]), abs=1e-5)


def test_the_benchmark_times_both_solvers(monkeypatch, capsys):
    flags = ["--carbons", "1", "--basis", "sto-3g", "--fragments", "2", "--theirs", "1"]
    monkeypatch.setattr(sys, "argv", ["fragments.py", *flags, "--backend", BACKEND])
    runpy.run_path(str(SOURCE / "bench/fragments.py"), run_name="__main__")
    assert float(re.search(r"differ by at most (\S+)", capsys.readouterr().out)[1]) < 1e-6

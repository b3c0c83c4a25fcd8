"""A plain call and a plain command give the right number, or refuse."""

import functools
import importlib
import json
import shutil
import subprocess

import pytest

pytest.importorskip("pyscf")

import make_references as systems  # noqa: E402
import numpy as np  # noqa: E402
import tercet  # noqa: E402
from pyscf import cc, lib, lo, scf  # noqa: E402
from pyscf.cc import ccd, qcisd_slow  # noqa: E402

pytestmark = pytest.mark.filterwarnings("error:tercet(?!. no usable GPU)")


def close_to(expected, tolerance=1e-10):
    return pytest.approx(expected, abs=tolerance)


def report_of(mycc, *given, **options):
    return tercet.ccsd_t(mycc, *given, backend="cpu", return_report=True, **options)


def command(folder, *flags):
    """The report, with the log as `log`."""
    words = ["tercet", folder, "--backend", "cpu", "--json", "-", *flags]
    done = subprocess.run(words, cwd=folder, capture_output=True, text=True, check=False)
    return {**json.loads(done.stdout), "log": done.stderr}


def exported(mycc, folder, **options):
    tercet.export(mycc, folder, overwrite=True, **options)
    return folder


def hartree_fock(height=0.117, **more):
    atoms = f"O 0 0 {height}; H 0 .757 -.469; H 0 -.757 -.469"
    return scf.RHF(systems.molecule(atoms, **more)).run(conv_tol=1e-11)


@functools.cache
def water():
    return cc.CCSD(hartree_fock()).run()


@functools.cache
def amidogen():
    mol = systems.molecule("N; H 1 1.008; H 1 1.008 2 105", 1, "aug-cc-pvdz", symmetry=True)
    return cc.CCSD(scf.ROHF(mol).run(conv_tol=1e-12)).run(conv_tol=1e-10)


def test_rohf_gives_the_standard_energy_with_eris_and_through_a_folder(tmp_path):
    mycc, standard = amidogen(), close_to(-0.003901086, 1e-9)  # CFOUR's and Psi4's.
    assert tercet.ccsd_t(mycc) == standard
    assert tercet.ccsd_t(mycc, eris=mycc.ao2mo()) == standard
    assert tercet.ccsd_t(mycc.copy().set(max_memory=0), eris=mycc.ao2mo()) == standard
    report = command(exported(mycc, tmp_path), "--strict")
    assert report["energy_t"] == standard
    assert "group C2v" in report["log"] and "Watts" in report["log"]


@pytest.mark.parametrize("method", ["t", "lambda", "ct"])
def test_localised_orbitals_give_the_energy_of_canonical_ones(method):
    mf = scf.RHF(systems.molecule("Li 0 0 0; H 0 0 1.6")).run(**systems.TIGHT_SCF)
    local = np.hstack([lo.Boys(mf.mol, x).kernel() for x in np.split(mf.mo_coeff, [2], axis=1)])
    mycc = cc.CCSD(mf, mo_coeff=local).run(**systems.TIGHT)
    standard = close_to(tercet.ccsd_t(cc.CCSD(mf).run(**systems.TIGHT), method=method))
    assert tercet.ccsd_t(mycc, method=method) == standard
    assert tercet.ccsd_t(mycc, method=method, semicanonical=False) != standard


def test_what_an_scf_leaves_off_the_diagonal_is_not_rotated(tmp_path):
    mycc = cc.CCSD(scf.UHF(systems.molecule(systems.AMIDOGEN, 1)).run()).run(**systems.LOOSE)
    written = np.fromfile(exported(mycc, tmp_path) / "AmplitudesPH_a.elements")
    assert np.array_equal(written, mycc.t1[0].ravel())
    assert "Watts" not in command(tmp_path)["log"]


def refrozen(mf):
    return mf.CCSD().set(frozen=[0, 12]).run().set(frozen=[0, 11])


def moved():
    mycc = cc.CCSD(hartree_fock()).run()
    mycc._scf.reset(hartree_fock(0.16).mol).run()
    return mycc


@pytest.mark.parametrize("make", [lambda: refrozen(water()._scf), moved], ids=["frozen", "moved"])
def test_amplitudes_of_another_calculation_are_refused(make, tmp_path):
    stale = make()
    with pytest.raises(tercet.InputError, match="do not belong to the integrals"):
        tercet.ccsd_t(stale)
    folder = exported(water(), tmp_path)
    with pytest.raises(tercet.InputError, match="do not belong to the integrals"):
        tercet.export(stale, folder, overwrite=True)
    assert command(folder)["energy_t"] == close_to(water().ccsd_t())


def test_a_folder_whose_files_are_of_two_runs_is_refused(tmp_path):
    folder = exported(water(), tmp_path)
    amplitudes = folder / "AmplitudesPPHH.elements"
    (1.001 * np.fromfile(amplitudes)).tofile(amplitudes)
    assert "do not belong to the integrals" in command(folder)["error"]


def test_a_solvent_is_sound_but_does_not_hide_stale_amplitudes(tmp_path):
    mf = hartree_fock().PCM()
    mf.with_solvent.lebedev_order = 11
    mycc = cc.ccsd.CCSD(mf.run(), frozen=[0, 12]).PCM().run()
    field = mycc.with_solvent.v
    report = report_of(mycc, strict=True, semicanonical=False)
    assert mycc.with_solvent.v is field
    assert abs(report.energy_ccsd - mycc.e_corr) > 1e-5  # A hundred times the limit.
    assert report.energy_total == close_to(mycc.e_tot + mycc.ccsd_t())
    assert command(exported(mycc, tmp_path), "--strict")["warnings"] == []
    with pytest.raises(tercet.InputError, match="do not belong to the integrals"):
        tercet.ccsd_t(mycc.set(frozen=[0, 11]))


def test_occupied_orbitals_that_do_not_come_first_are_refused_with_the_cure():
    ground = scf.UHF(systems.molecule("Be")).run()
    wanted = ground.mo_occ.copy()
    wanted[1][1], wanted[0][6] = 0, 1
    mf = scf.addons.mom_occ(scf.UHF(systems.molecule("Be", 2)), ground.mo_coeff, wanted)
    mf.run(mf.make_rdm1(ground.mo_coeff, wanted))
    with pytest.raises(tercet.InputError, match=r"argsort\(-mo_occ"):
        tercet.ccsd_t(cc.UCCSD(mf).run(max_cycle=1))
    orders = [np.argsort(-each, kind="stable") for each in mf.mo_occ]
    orbitals = [x[:, order] for x, order in zip(mf.mo_coeff, orders, strict=True)]
    mycc = cc.UCCSD(mf, None, orbitals, np.take_along_axis(mf.mo_occ, np.array(orders), 1)).run()
    with pytest.warns(RuntimeWarning, match="lies below"):
        assert tercet.ccsd_t(mycc) == close_to(-1.238e-6, 1e-9)


@pytest.mark.parametrize(
    "method, total",
    [("t", "CCSD(T)"), ("lambda", "Lambda-CCSD(T)"), ("ct", "CCSD(cT)"), ("qcisd", "QCISD(T)")],
)
def test_a_folder_gives_the_method_and_the_total_of_the_call(method, total, tmp_path):
    mycc = cc.QCISD(water()._scf).run() if method == "qcisd" else water().copy()
    energy = tercet.ccsd_t(mycc, method=method)
    found = command(exported(mycc, tmp_path, method=method), "--strict")
    for report in (found, vars(report_of(mycc, method=method))):
        assert report["energy_total"] == close_to(mycc.e_tot + energy)
        assert (report["energy"], report["total_method"]) == (close_to(energy), total)
    assert f"\nEnergy: {found['energy']}\n" in found["log"] and f"({total} = SCF" in found["log"]

    plain = command(tmp_path, "--method", "t")
    if method == "qcisd":
        assert "needs CCSD amplitudes" in plain["error"]
    else:
        assert plain["energy_total"] == close_to(mycc.e_tot + mycc.ccsd_t())
        assert "needs QCISD amplitudes" in command(tmp_path, "--method", "qcisd")["error"]
    if method == "ct":
        both = command(tmp_path, "--cT")
        assert both["energy"] == both["energy_t"] == found["energy_t"] == close_to(mycc.ccsd_t())
        assert both["energy_ct"] == found["energy_ct"] == found["energy"]


def test_a_folder_repeats_the_warnings_of_its_export(tmp_path):
    with pytest.warns(RuntimeWarning, match="not converged"):
        tercet.export(cc.CCSD(water()._scf).run(max_cycle=2), tmp_path)
    assert "not converged" in command(tmp_path)["warnings"][0]
    assert "not converged" in command(tmp_path, "--strict")["error"]


def test_the_total_has_the_correction_for_frozen_natural_orbitals(tmp_path):
    mycc = cc.FNOCCSD(water()._scf, nvir_act=6).run()
    found = command(exported(mycc, tmp_path))
    for report in (found, vars(report_of(mycc))):
        assert report["energy_fno"] == mycc.delta_emp2 < -1e-3
        assert report["energy_total"] == close_to(mycc.e_tot + mycc.delta_emp2 + mycc.ccsd_t())
    assert "frozen natural orbitals" in found["log"]


def test_lambda_of_another_run_gets_the_warning_that_t2_would(tmp_path):
    mf = hartree_fock()
    mf.mo_coeff[:, [3, 6, 8]] *= -1
    folder = exported(water().copy(), tmp_path / "one", method="lambda")
    for file in exported(cc.CCSD(mf).run(), tmp_path / "other", method="lambda").glob("Lambda*"):
        shutil.copy(file, folder)
    (warning,) = command(folder, "--method", "lambda")["warnings"]
    assert "LambdaPPHH" in warning and "do not belong" in warning


def test_cells_override_the_record_in_the_command_as_in_the_call(tmp_path):
    solid = systems.k_points([2, 1, 1]).mycc
    whole = command(exported(solid, tmp_path), "--cells", "1")
    for report in (whole, vars(report_of(solid, cells=1))):
        assert report["energy_total"] == close_to(2 * (solid.e_tot + solid.ccsd_t().real))
    record = tmp_path / "Calculation.yaml"
    for spoil in (
        record.touch,
        lambda: record.write_text("cel"),
        lambda: record.symlink_to("lost"),
    ):
        record.unlink()
        spoil()
        assert "Calculation.yaml" in command(tmp_path)["error"]


def test_a_method_may_be_spelt_as_its_flag_is():
    assert tercet.ccsd_t(water(), method="cT") == tercet.ccsd_t(water(), method="ct")


@pytest.mark.parametrize(
    "name, value",
    [("semicanonical", "true"), ("return_report", "no"), ("checkpoint_path", False)],
)
def test_a_keyword_of_the_call_is_not_misread(name, value):
    with pytest.raises(tercet.InputError, match=f"{name} is {value!r}"):
        tercet.ccsd_t(water(), **{name: value})


@pytest.mark.parametrize("name", ["overwrite", "semicanonical", "strict", "symmetry"])
def test_a_switch_of_an_export_is_not_misread(name, tmp_path):
    with pytest.raises(tercet.InputError, match=f"{name} is 'false'"):
        tercet.export(water(), tmp_path, **{name: "false"})


def test_a_report_replaces_neither_a_checkpoint_nor_the_input(tmp_path):
    saving = ["--tile", "1", "--checkpoint-path", "saved"]
    command(exported(water(), tmp_path), *saving, "--max-tasks", "5")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    for flags in (
        [*saving, "--json", "./saved"],
        [*saving, "--json", "saved.draft"],
        [*saving, "--json", "saved.ccsd"],
        [*saving, "--json", "saved.lambda.lock"],
        ["--json", "saved", "--no-such-flag"],
        ["--json", "new", "--checkpoint-path", tmp_path / "new"],
        ["--json", "Calculation.yaml"],
        ["--json", "AmplitudesPH.elements"],
    ):
        done = subprocess.run(["tercet", ".", *flags], cwd=tmp_path, capture_output=True)
        assert done.returncode == 2 and b"would replace" in done.stderr
        assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_lambda_on_ccd_can_be_asked_for_twice():
    myccd = ccd.CCD(water()._scf).run()
    assert [tercet.ccsd_t(myccd, method="lambda") for _ in "12"] == [
        close_to(-0.001049739, 1e-9)
    ] * 2


def test_ccd_and_cc2_get_no_total_under_the_name_of_ccsd():
    mf = water()._scf
    for mycc in ccd.CCD(mf).run(), cc.rccsd.RCCSD(mf).run(cc2=True):
        report = report_of(mycc)
        assert report.energy_t == close_to(mycc.ccsd_t()) and report.energy_total is None


def test_the_slow_qcisd_class_is_qcisd_also_with_a_fock_block():
    myqci = qcisd_slow.QCISD(water()._scf).run()
    assert tercet.ccsd_t(myqci) == close_to(myqci.qcisd_t())
    myqci = qcisd_slow.QCISD(scf.RHF(water().mol).run(conv_tol=1e-4)).run()
    assert abs(report_of(myqci).energy_ccsd - myqci.e_corr) > 1e-6
    with pytest.warns(RuntimeWarning, match="not converged"):
        tercet.ccsd_t(qcisd_slow.QCISD(water()._scf).run(max_cycle=1))


CLASSES = [
    "ccd.CCD",
    "ccsd.CCSD",
    "dfccsd.RCCSD",
    "dfuccsd.UCCSD",
    "gccsd.GCCSD",
    "qcisd.QCISD",
    "qcisd_slow.QCISD",
    "rccsd.RCCSD",
    "rccsd_slow.RCCSD",
    "rccsdt.RCCSDT",
    "rccsdtq.RCCSDTQ",
    "uccsd.UCCSD",
    "uccsd_slow.UCCSD",
    "uccsdt.UCCSDT",
]


@pytest.mark.parametrize("name", CLASSES)
def test_every_class_of_pyscf_gives_an_energy_or_a_reason(name):
    module, kind = name.split(".")
    pytest.importorskip(f"pyscf.cc.{module}")
    mf = scf.RHF(systems.molecule("Li 0 0 0; H 0 0 1.6", basis="sto-3g")).run()
    standard = cc.CCSD(mf).run().ccsd_t()
    mf = {"U": mf.to_uhf, "G": mf.to_ghf}.get(kind[0], mf.copy)()
    mycc = getattr(importlib.import_module(f"pyscf.cc.{module}"), kind)(mf)
    is_taken = "SDT" not in kind and name != "uccsd_slow.UCCSD"
    if is_taken:
        assert tercet.ccsd_t(mycc.run()) == pytest.approx(standard, rel=0.5)
    for method in (None, "lambda", "lambda", "ct"):
        try:
            assert tercet.ccsd_t(mycc, method=method) < 0 and is_taken
        except tercet.InputError as error:
            assert method or kind in str(error)


def test_an_atom_in_a_field_is_not_accused():
    mf = scf.UHF(systems.molecule("B", 1, "cc-pvdz", symmetry="D2h"))
    hcore = mf.get_hcore() + 1e-4 * mf.mol.intor("int1e_r")[2]
    mf.set(irrep_nelec={"Ag": (2, 2), "B3u": (1, 0)}, get_hcore=lambda *_: hcore)
    assert not report_of(cc.UCCSD(mf.run()).run(), symmetry=False).warnings


def test_good_amplitudes_are_not_blamed_for_their_unconverged_object():
    good, stopped = water(), cc.CCSD(water()._scf).run(max_cycle=1)
    assert tercet.ccsd_t(stopped, good.t1, good.t2, strict=True) == close_to(good.ccsd_t())
    stopped.set(t1=good.t1, t2=good.t2)
    for given in ((), (good.t1, good.t2)):
        report = report_of(stopped, *given, strict=True)
        assert report.energy_total == close_to(good.e_tot + good.ccsd_t())


def test_rohf_has_the_t1_diagnostic_of_jayatilaka_and_lee(tmp_path):
    mycc = cc.CCSD(systems.cyano_rohf(), frozen=2).run(conv_tol=1e-9)
    for report in (vars(report_of(mycc)), command(exported(mycc, tmp_path))):
        assert report["t1_diagnostic"] == close_to(0.053642, 1e-6)


def test_a_broken_bond_gets_a_warning_that_strict_lets_pass():
    mf = scf.RHF(systems.molecule("N; N 1 2.4", basis="cc-pvdz", symmetry=True)).run()
    mycc = cc.CCSD(mf, frozen=2).run(max_cycle=300, level_shift=0.3)
    with pytest.warns(RuntimeWarning, match="% of the correlation energy"):
        assert len(report_of(mycc, strict=True).warnings) == 1


def test_gpu4pyscfs_ccsd_keeps_its_memory_and_lambda_and_may_have_a_fitted_scf(monkeypatch):
    mf = scf.RHF(water().mol).density_fit().run()
    mycc = cc.ccsd.CCSD(mf, frozen=1)
    eris = cc.ccsd._make_eris_outcore(mycc)  # Exact integrals, beside the fitted Fock matrix.
    mycc.kernel(eris=eris)
    # As the real one, it has the attributes of PySCF's class and is not derived from it.
    on_gpu = type("CCSD", (lib.StreamObject,), {"__module__": "gpu4pyscf.cc.ccsd_incore"})()
    vars(on_gpu).update(vars(mycc), max_memory=1234)
    assert report_of(on_gpu).energy_total == close_to(mycc.e_tot + mycc.ccsd_t(eris=eris))

    solve, limits = cc.ccsd.CCSD.solve_lambda, []

    def watched(self, **given):
        limits.append(self.max_memory)
        return solve(self, **given)

    monkeypatch.setattr(cc.ccsd.CCSD, "solve_lambda", watched)
    tercet.ccsd_t(on_gpu, method="lambda")
    assert limits == [1234]
    assert np.allclose(on_gpu.l2, solve(mycc, eris=eris)[1], rtol=0, atol=1e-9)

"""tercet.triples."""

import ctypes
import dataclasses
import errno
import gc
import itertools
import json
import multiprocessing
import os
import re
import signal
import subprocess
import sys
import types
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

np = pytest.importorskip("numpy")

import made_up  # noqa: E402
import tercet  # noqa: E402
from tercet import _errors, _library, _stores, _tensors  # noqa: E402

SOURCE = Path(__file__).parents[2]
TENSORS = made_up.tensors(3, 7)

# Random amplitudes do not belong to the integrals, and the library says so.
pytestmark = pytest.mark.filterwarnings("ignore:tercet")


def close_to(expected):
    return pytest.approx(expected, rel=1e-12)  # Only the order of FP64 sums differs.


def shuffled_axes(array):
    order = np.roll(np.arange(array.ndim), 1)
    return np.ascontiguousarray(array.transpose(order)).transpose(np.argsort(order))


def unaligned(array):
    records = np.zeros(array.shape, [("pad", "u1"), ("value", array.dtype)])
    records["value"] = array
    return records["value"]


LAYOUTS = {
    "row-major": np.ascontiguousarray,
    "column-major": np.asfortranarray,
    "shuffled axes": shuffled_axes,
    "backwards": lambda array: np.flip(np.flip(array).copy()),
    "with gaps": lambda array: np.repeat(array, 2, axis=-1)[..., ::2],
    "big-endian": lambda array: array.astype(array.dtype.newbyteorder(">")),
    "unaligned": unaligned,
    "lists": lambda array: array.tolist(),
}


@pytest.mark.parametrize("is_complex", [False, True])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_memory_order_gives_the_formulas_energies(layout, is_complex):
    tensors = made_up.tensors(3, 7, is_complex)
    given = {name: LAYOUTS[layout](array) for name, array in tensors.items()}
    for integrals in ("stored", "vertex"):
        report = tercet.triples(**given, ct=True, integrals=integrals, tile=3)
        assert report.energy_t == close_to(made_up.energy(tensors))
        assert report.energy_ct == close_to(made_up.energy(tensors, "j"))
        assert (report.naux > 0) == (integrals == "vertex")


class OnGpu:
    """Stands in for CuPy's array, and notes the size of each copy to the host."""

    def __init__(self, array, copies):
        self.array, self.copies, self.shape, self.ndim = array, copies, array.shape, array.ndim

    def __dlpack_device__(self):
        return 2, 0

    def __array__(self, *_, **__):
        raise TypeError("no implicit copy")

    def __len__(self):
        return len(self.array)

    def __getitem__(self, block):
        return OnGpu(np.asarray(self.array[block]), self.copies)

    def get(self):
        self.copies.append(self.array.size)
        return self.array.copy()


@pytest.mark.parametrize("describe", [dict, made_up.unrestricted])
@pytest.mark.parametrize("is_complex", [False, True])
def test_arrays_on_a_gpu_give_the_hosts_energy(describe, is_complex):
    tensors = made_up.tensors(2, 5, is_complex)
    given = made_up.converted(describe(tensors), lambda array: OnGpu(array, []))
    for integrals in ("stored", "vertex"):
        report = tercet.triples(**given, integrals=integrals)
        assert report.energy_t == close_to(made_up.energy(tensors))


class Lending(OnGpu):
    """Lends its memory too, which is the host's, but the library takes either kind."""

    def __dlpack__(self, *, stream):
        assert stream == 1
        return self.array.__dlpack__()


class Refusing(OnGpu):
    def __dlpack__(self, *, stream):
        raise BufferError


@pytest.mark.parametrize("is_complex", [False, True])
@pytest.mark.parametrize("order", [np.array, np.asfortranarray, lambda x: x[::-1].copy()[::-1]])
def test_arrays_on_a_gpu_are_borrowed_for_the_call_by_a_build_with_cuda(order, is_complex):
    tensors, copies = made_up.tensors(2, 5, is_complex), []
    given = made_up.converted(tensors, lambda array: Lending(order(array), copies))
    t2 = weakref.ref(given["t2"].array)
    assert tercet.triples(**given).energy_t == close_to(made_up.energy(tensors))
    assert (max(copies) == tensors["t1"].size) == tercet._library.load().tercet_has_cuda()
    del given
    assert t2() is None


@pytest.mark.parametrize(("kind", "dtype"), [(Lending, np.float32), (Refusing, np.float64)])
def test_an_array_that_cannot_be_borrowed_is_copied(kind, dtype):
    t2 = TENSORS["t2"].astype(dtype)
    report = tercet.triples(**TENSORS | {"t2": kind(t2, [])})
    assert report.energy_t == close_to(made_up.energy(TENSORS | {"t2": t2.astype(float)}))


class Managed(OnGpu):
    def __dlpack_device__(self):
        return 13, 0


class WithGradient(OnGpu):
    """Stands in for a PyTorch tensor on the CPU that has a gradient or is a lazy conjugate."""

    def __dlpack_device__(self):
        return 1, 0

    def __getitem__(self, block):
        return WithGradient(np.asarray(self.array[block]), self.copies)

    def detach(self):
        return self

    def numpy(self, *, force=False):
        return self.array if force else self.__array__()


@pytest.mark.parametrize("kind", [Managed, WithGradient])
def test_arrays_that_numpy_may_not_convert_are_taken(kind):
    given = made_up.converted(TENSORS, lambda array: kind(array, []))
    assert tercet.triples(**given).energy_t == close_to(made_up.energy(TENSORS))


def test_the_wheel_loads_nccl_only_for_the_command_and_only_what_is_there(tmp_path, monkeypatch):
    _library = tercet._library

    def chosen(*loadable):
        def open_library(path):
            if Path(path).parent.name not in loadable:
                raise OSError(path)

        started = []
        monkeypatch.setattr(_library, "open_library", open_library)
        monkeypatch.setattr(_library.os, "execv", lambda path, _: started.append(path))
        _library.run_command()
        return Path(_library.location()).parent.name, started[0].parent.name

    for build in ("nccl", "cuda", "cpu"):
        (tmp_path / build).mkdir()
        (tmp_path / build / _library.SONAME).touch()
    monkeypatch.setattr(_library, "__file__", str(tmp_path / "_library.py"))
    monkeypatch.setattr(_library.signal, "signal", lambda *_: None)
    monkeypatch.delenv("TERCET_LIBRARY", raising=False)
    assert chosen("nccl", "cuda") == ("cuda", "nccl")
    assert chosen("cuda") == ("cuda", "cuda")
    assert chosen() == ("cpu", "cpu")


def test_a_large_array_on_a_gpu_is_never_copied_whole():
    tensors, copies = made_up.tensors(4, 90, naux=1), []
    tensors["v_ppph"] = OnGpu(tensors["v_ppph"], copies)
    tercet.triples(**tensors, integrals="stored", max_tasks=1)
    assert max(copies) <= 4 * 90**3 / 2
    assert sum(copies) == 4 * 90**3


def test_a_half_grid_vertex_gives_real_integrals():
    tensors = {**TENSORS, "vertex": TENSORS["vertex"][:3] + 1j * TENSORS["vertex"][3:]}
    report = tercet.triples(**tensors, half_grid=True, integrals="vertex")
    assert report.energy_t == close_to(made_up.energy(TENSORS))
    assert not report.is_complex


@pytest.mark.parametrize("no, nv", [(0, 3), (3, 0)])
def test_no_orbitals_give_zero(no, nv):
    assert tercet.triples(**made_up.tensors(no, nv)).energy_t == 0


@pytest.mark.parametrize("is_complex", [False, True])
def test_a_closed_shell_has_one_energy_as_spin_blocks_and_in_spin_orbitals(is_complex):
    tensors = made_up.tensors(3, 5, is_complex)
    expected = close_to(made_up.energy(tensors))
    for integrals in ("stored", "vertex"):
        report = tercet.triples(**made_up.unrestricted(tensors), integrals=integrals)
        assert (report.energy_t, report.reference) == (expected, "unrestricted")
        assert (report.energy_aaa + report.energy_aab) * 2 == expected
    report = tercet.triples(**made_up.spin_orbitals(tensors))
    assert (report.energy_t, report.reference) == (expected, "spin-orbital")


def test_a_tuple_of_two_numbers_is_not_a_pair_of_spin_blocks():
    tensors = made_up.tensors(2, 4)
    report = tercet.triples(**{**tensors, "eps_h": tuple(tensors["eps_h"])})
    assert report.energy_t == close_to(made_up.energy(tensors))


@pytest.mark.parametrize(
    "change, cause",
    [
        ({"t2": (TENSORS["t2"],) * 2}, r"t2 must be a tuple of the spin blocks \(aa, ab, bb\)"),
        ({"t1": 1.0}, "t1 must be a tuple"),
        ({"t1": (TENSORS["t1"], "text")}, "t1_b has elements of type"),
        ({"j_hhhp": TENSORS["j_hhhp"]}, "needs a closed shell"),
    ],
)
def test_bad_spin_blocks_are_named(change, cause):
    with pytest.raises(tercet.InputError, match=cause):
        tercet.triples(**{**made_up.unrestricted(TENSORS), **change})


def allowed_blocks(tensors, name):
    """As the manual says to pack a tensor."""
    group = tensors["group"]
    labels = [tensors[f"labels_{kind}"] for kind in made_up.INDICES[name]]
    blocks = []
    for r, q, p in np.ndindex((np.prod(group),) * 3):
        digits = np.array(np.unravel_index([p, q, r], group)) @ [1, 1, -1]
        four = p, q, r, np.ravel_multi_index(digits, group, mode="wrap")
        blocks.append(tensors[name][np.ix_(*map(np.equal, labels, four))].ravel("F"))
    return np.concatenate(blocks)


@pytest.mark.parametrize("group", [[2], [3], [2, 3]])
def test_labels_save_work_on_whole_and_on_packed_tensors(group):
    tensors = made_up.with_labels(made_up.tensors(5, 9, is_complex=True), group)
    packed = {name: allowed_blocks(tensors, name) for name in ("t2", "v_hhhp", "v_ppph")}
    expected = close_to(made_up.energy(tensors))
    for given in (tensors, tensors | packed, made_up.unrestricted(tensors)):
        report = tercet.triples(**given)
        assert (report.energy_t, report.group) == (expected, ",".join(map(str, group)))
        assert report.work_saved > 0.5


def test_any_stretch_of_a_packed_tensor_is_that_part_of_the_whole():
    tensors = made_up.with_labels(made_up.tensors(5, 9), [3])
    labels = [tensors[f"labels_{kind}"] for kind in "ppph"]

    def block(*four):
        return tensors["v_ppph"][np.ix_(*map(np.equal, labels, four))]

    packed = _tensors.packed([3], labels, np.dtype(float), block)
    whole = allowed_blocks(tensors, "v_ppph")
    assert packed.shape == whole.shape
    for ends in np.random.default_rng(0).integers(len(whole) + 1, size=(200, 2)):
        span = slice(*sorted(ends))
        assert np.array_equal(packed[(span,)], whole[span])


def test_the_report_is_whole_and_typed():
    report = tercet.triples(**TENSORS, backend="cpu", tile=np.int64(2), memory=2e8, threads=None)
    assert (report.no, report.nv, report.tile, report.backend) == (3, 7, 2, "cpu")
    assert report.complete is True and report.energy_ct is None and report.precision == "fp64"
    assert 0 < report.pool_bytes <= 2e8 and report.tasks_done == report.tasks == 20
    assert report.seconds > 0 and report.wait_seconds.most >= 0


def listed_by(function):
    """One of the library's tables of names."""
    name_at = getattr(_library.load(), function)
    name_at.restype = ctypes.c_char_p
    return [name.decode() for name in itertools.takewhile(bool, map(name_at, itertools.count()))]


def test_python_and_the_manual_know_every_option_and_result_of_the_library():
    options = listed_by("tercet_option_name")
    assert set(tercet.Options.__annotations__) == set(options)
    results = {name.split(".")[0] for name in listed_by("tercet_result_name")}
    assert {field.name for field in dataclasses.fields(tercet.Report)} == results
    with pytest.raises(tercet.InputError, match=f"there are {', '.join(options)}$"):
        tercet.triples(**TENSORS, tiles=2)
    manual = "".join(
        (SOURCE / f"docs/{page}.md").read_text("utf-8") for page in ("command", "atrip")
    )
    named = set(re.findall(r"`_*(\w+)", manual.replace("-", "_")))
    assert (set(options) | results) - named == set()


def test_triples_takes_every_tensor_of_the_library():
    assert set(_tensors.roles()) < set(tercet.triples.__annotations__)


@pytest.mark.parametrize(
    "change, cause",
    [
        ({"t1": TENSORS["t1"].T}, r"t1 has the shape \[3,7\]; expected \[a,i\] = \[7,3\]"),
        ({"t1": 1.0}, r"t1 has the shape \[\]"),
        ({"t1": np.zeros((1,) * 5)}, "t1 has the shape"),
        ({"t1": [[1, 2], [3]]}, "t1 "),
        ({"t1": "t1.npy"}, "t1 has elements of type"),
        ({"t2": TENSORS["t2"] * np.nan}, "t2"),
        ({"vertex": None, "v_hhhp": None}, "v_hhhp is missing"),
        ({"backend": "gpu"}, "expected .*auto.+cpu.+cuda"),
        ({"comm": 0}, "mpi4py"),
    ],
)
def test_bad_input_is_named(change, cause):
    with pytest.raises(tercet.InputError, match=cause):
        tercet.triples(**{**TENSORS, **change})


def test_too_little_memory_is_a_memory_error():
    with pytest.raises(MemoryError):
        tercet.triples(**TENSORS, memory="1K")


def test_the_engines_warning_is_a_python_warning_at_the_callers_line():
    eps_p = TENSORS["eps_p"] - [20, 0, 0, 0, 0, 0, 0]
    with pytest.warns(RuntimeWarning, match="below") as caught:
        report = tercet.triples(**{**TENSORS, "eps_p": eps_p}, backend="cpu")
    assert caught[0].filename == __file__
    assert [str(each.message) for each in caught] == [f"tercet: {x}" for x in report.warnings]
    with pytest.raises(tercet.InputError):
        tercet.triples(**{**TENSORS, "eps_p": eps_p}, backend="cpu", strict=True)


@pytest.fixture
def usual_sigint():
    """A shell starts its background jobs with SIGINT ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def test_an_interrupted_run_resumes_from_its_checkpoint(tmp_path, usual_sigint):
    def interrupt(progress):
        if progress.fraction > 0.3:
            signal.raise_signal(signal.SIGINT)

    tensors = made_up.tensors(2, 14)
    options = {"backend": "cpu", "tile": 1, "threads": 1, "checkpoint_path": tmp_path / "é 1"}
    with pytest.raises(KeyboardInterrupt):
        tercet.triples(**tensors, **options, progress=interrupt)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    report = tercet.triples(**tensors, **options)
    assert 0 < report.tasks_resumed < report.tasks
    assert report.energy_t == close_to(made_up.energy(tensors))


def test_ctrl_c_stops_a_long_run(usual_sigint):
    # Some 60,000 tasks, in arrays that take no memory.
    script = """if True:
        import numpy as np, tercet
        o, v = 6, 140
        fill = lambda value, *shape: np.broadcast_to(value, shape)
        first = iter([True])
        tercet.triples(
            fill(-1.0, o), fill(1.0, v), fill(0.01, v, o), fill(0.01, v, v, o, o),
            vertex=fill(0.1, 2, o + v, o + v), backend="cpu", threads=1, tile=2,
            progress=lambda _: next(first, False) and print("running", flush=True),
        )
        print("finished")"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as child:
        try:
            assert child.stdout.readline() == "running\n"
            child.send_signal(signal.SIGINT)
            out, err = child.communicate(timeout=60)
        finally:
            child.kill()
    assert (child.returncode, out) == (-signal.SIGINT, "")
    assert err.endswith("KeyboardInterrupt\n") and "Exception ignored" not in err


def energy_on_two_threads():
    return tercet.triples(**made_up.tensors(4, 20), backend="cpu", threads=2).energy_t


def test_a_forked_child_gives_its_parents_energy():
    expected = energy_on_two_threads()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(energy_on_two_threads).get(timeout=60) == close_to(expected)


def test_threads_can_run_jobs_side_by_side():
    with ThreadPoolExecutor(2) as pool:
        jobs = [pool.submit(tercet.triples, **TENSORS, backend="cpu") for _ in range(4)]
    assert [job.result().energy_t for job in jobs] == [close_to(made_up.energy(TENSORS))] * 4


def test_no_array_is_kept_after_the_call():
    t2 = TENSORS["t2"].copy()
    alive = weakref.ref(t2)
    gc.disable()
    try:
        tercet.triples(**{**TENSORS, "t2": t2})
        del t2
        assert alive() is None
    finally:
        gc.enable()


def without(tensors, *starts):
    return {name: x for name, x in tensors.items() if not name.startswith(starts)}


@pytest.mark.parametrize("kind", ["real", "complex", "half grid"])
def test_ct_is_built_from_a_vertex_and_amplitudes(kind, tmp_path):
    tensors = made_up.tensors(3, 4, kind == "complex")
    vertex = tensors["vertex"]
    whole = np.einsum("Gsp,Gqr->pqsr", vertex.conj(), vertex)
    tensors |= made_up.intermediates(tensors["t1"], tensors["t2"], whole)
    expected = close_to(made_up.energy(tensors, "j"))
    given = without(tensors, "j_", "v_")
    if kind == "half grid":
        given |= {"vertex": vertex[:3] + 1j * vertex[3:], "half_grid": True}
    assert tercet.triples(**given, method="ct").energy_ct == expected
    tercet.write_folder(tmp_path, **given, ct=True)
    assert command(tmp_path, "--cT")["energy_ct"] == expected


@pytest.mark.parametrize(
    "change, cause",
    [
        ({"vertex": None}, "its intermediates or a vertex"),
        ({"vertex": TENSORS["vertex"][:, 1:]}, "vertex has the shape"),
        ({"spin_orbitals": True}, "closed shell"),
    ],
)
def test_what_ct_cannot_be_built_from_is_named(change, cause):
    with pytest.raises(tercet.InputError, match=cause):
        tercet.triples(**without(TENSORS, "j_") | change, ct=True)


def command(folder, *flags):
    words = ["tercet", folder, *flags, "--backend", "cpu", "--json", "-"]
    return json.loads(subprocess.check_output(words, cwd=folder))


def packed(tensors):
    return tensors | {name: allowed_blocks(tensors, name) for name in ("t2", "v_ppph")}


@pytest.mark.parametrize("form", [dict, packed, made_up.unrestricted, made_up.spin_orbitals])
def test_a_written_folder_gives_the_energy_of_its_arrays(form, tmp_path):
    tensors = made_up.with_labels(made_up.tensors(4, 6, is_complex=True), [2])
    tercet.write_folder(tmp_path / "new", **form(tensors))
    assert command(tmp_path / "new")["energy_t"] == close_to(made_up.energy(tensors))


@pytest.mark.parametrize("layout", ["row-major", "column-major"])
def test_whole_tensors_are_written_packed_if_their_labels_hold(layout, tmp_path):
    # Its ⟨ab|ci⟩ is read in several slabs, which end within blocks.
    tensors = made_up.with_labels(made_up.tensors(2, 131), [3])
    given = {name: LAYOUTS[layout](x) for name, x in without(tensors, "j_").items()}
    file = tmp_path / "CoulombIntegralsPPPH.elements"
    tercet.write_folder(tmp_path, **given)
    assert np.array_equal(np.fromfile(file), allowed_blocks(tensors, "v_ppph"))
    with pytest.warns(RuntimeWarning, match="labels forbid"):
        tercet.write_folder(tmp_path, **given | {"t2": tensors["t2"] + 1e-3}, overwrite=True)
    assert np.array_equal(np.fromfile(file), tensors["v_ppph"].ravel("F"))


def test_a_folder_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(tercet.Error, match="file/folder"):
        tercet.write_folder(tmp_path / "file" / "folder", **TENSORS)


def test_a_folder_records_any_text_and_gives_energies_per_cell(tmp_path):
    texts = {"program": 'a: "b" #c\\', "molecule": "Λ 𝛼", "basis": "null", "frozen": "[1, {2}]"}
    lambdas = {"l1": 2 * TENSORS["t1"], "l2": 2 * TENSORS["t2"]}
    energies = {"scf_energy": np.float32(-1.5), "ccsd_energy": -1e-5, "cells": np.int64(4)}
    tercet.write_folder(tmp_path, **TENSORS, **lambdas, **texts, **energies)
    report, energy = command(tmp_path, "--method", "lambda"), made_up.energy(TENSORS) * 2 / 4
    assert {name: report[name] for name in texts} == texts
    assert report["energy_t"] == close_to(energy)
    assert report["energy_total"] == close_to(-1.5 - 1e-5 + energy)
    assert tercet.triples(**TENSORS, **lambdas, method="lambda", cells=4).energy_t == close_to(
        energy
    )

    with pytest.raises(FileExistsError):
        tercet.write_folder(tmp_path, **TENSORS)
    tercet.write_folder(tmp_path, **TENSORS, overwrite=True)
    assert not [*tmp_path.glob("Calculation*"), *tmp_path.glob("Lambda*")]


@pytest.mark.parametrize(
    "change, cause",
    [
        ({"t3": 1}, "no tensor is called t3"),
        ({"t2": None}, "t2 is missing"),
        ({"vertex": None, "v_hhhp": None}, "v_hhhp is missing"),
        ({"t1": TENSORS["t1"].T}, r"t1 has the shape \[3,7\]; expected \[a,i\] = \[7,3\]"),
        ({"eps_h": 1.0}, "eps_h has the shape"),
        ({"scf_energy": np.nan}, "found 'nan' for 'scfEnergy', expected a finite number"),
        ({"cells": 0}, "found '0' for 'cells', expected a whole number from 1"),
    ],
)
def test_no_folder_is_written_from_bad_arrays(change, cause, tmp_path):
    with pytest.raises(tercet.InputError, match=cause):
        tercet.write_folder(tmp_path / "new", **TENSORS | change)
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("error", [errno.EOPNOTSUPP, errno.ENOSPC])
def test_a_store_on_disk_is_reserved_but_never_written_through(error, tmp_path, monkeypatch):
    libc = types.SimpleNamespace(fallocate=lambda *_: -1)
    monkeypatch.setattr(ctypes, "CDLL", lambda *_, **__: libc)
    monkeypatch.setattr(ctypes, "get_errno", lambda: error)
    if error == errno.ENOSPC:
        with pytest.raises(OSError, match="No space"):
            _stores.Store((1 << 20,), float, tmp_path)
    else:
        store = _stores.Store((1 << 20,), float, tmp_path)
        assert store.view()[-1] == 0 and os.fstat(store.file.fileno()).st_blocks < 1 << 10


def test_the_version_is_the_projects():
    assert f"[{tercet.__version__}]" in (SOURCE / "configure.ac").read_text(encoding="utf-8")
    assert not hasattr(tercet, "version")


def test_falling_back_to_the_cpu_warns_once(monkeypatch):
    source = (SOURCE / "src/context/context.cpp").read_text(encoding="utf-8")
    assert f'{_errors.FALLBACK}"' in source
    monkeypatch.setattr(_errors, "has_fallen_back", False)
    with pytest.warns(RuntimeWarning) as caught:
        for message in ["no usable GPU" + _errors.FALLBACK, "another"] * 2:
            _errors.warn(message)
    assert ["GPU" in str(each.message) for each in caught] == [True, False, False]

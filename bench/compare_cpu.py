#!/usr/bin/env python3
"""Times tercet's CPU path against the machine's best DGEMM and PySCF's (T), in one run.

    compare_cpu.py              all three, tercet and PySCF by the wall clock on the same tensors
    compare_cpu.py --speed-up   tercet's loop and DGEMM on 1 and on N threads; needs no PySCF

The best DGEMM is the faster of NumPy's and that of the BLAS that tercet was built with. PySCF
runs as installed and on the system's OpenBLAS, and the faster counts.
"""

import argparse
import ctypes.util
import importlib.util
import math
import multiprocessing
import os
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from harness import Json, make_parser, positive, run_for_json, save, usable_cores
from make_molecules import Molecule, expand, pyscf_triples

# Each can keep a BLAS from its best kernels, or from the threads that it is given.
RESTRAINTS = [
    "OPENBLAS_CORETYPE",
    "OPENBLAS_L2_SIZE",
    "OPENBLAS_NUM_THREADS",
    "MKL_ENABLE_INSTRUCTIONS",
    "MKL_NUM_THREADS",
]
# Relative. The two sums differ only in their rounding, which stays far below this.
ENERGY_TOLERANCE = 1e-11
OWN_THREAD_POOL = 1  # From openblas_get_parallel; 2 is OpenMP.


def kernel_of(library: ctypes.CDLL) -> str:
    for name in ("openblas_get_corename", "scipy_openblas_get_corename"):
        for suffix in ("", "64_"):
            if corename := getattr(library, name + suffix, None):
                corename.restype = ctypes.c_char_p
                return f"OpenBLAS ({corename().decode()})"
    return "an unknown BLAS"


def blas_of(package: str) -> str:
    """The loaded OpenBLAS that a wheel has brought along, or else any."""
    with open("/proc/self/maps") as maps:
        paths = [line.split(maxsplit=5)[-1].strip() for line in maps if "openblas" in line]
    own = [path for path in paths if f"/{package}" in path]
    return kernel_of(ctypes.CDLL(next(iter(own or paths), None)))


def in_new_process(threads: int, work: Callable[..., Json], *arguments: object) -> Json:
    """A BLAS reads its thread count as it loads, and its idle threads would disturb the next."""
    with (
        patch.dict(os.environ, OMP_NUM_THREADS=str(threads)),
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
    ):
        return pool.submit(work, *arguments).result()


def numpy_dgemm(size: int, seconds: float) -> Json:
    a, b, c = np.random.default_rng(0).random((3, size, size))
    np.matmul(a, b, out=c)
    start, calls = time.perf_counter(), 0
    while calls == 0 or time.perf_counter() - start < seconds:
        np.matmul(a, b, out=c)
        calls += 1
    rate = 2 * size**3 * calls / (time.perf_counter() - start)
    return {"gflops": rate / 1e9, "kernel": blas_of("numpy")}


def loop_and_dgemms(args: argparse.Namespace, threads: int) -> dict[str, Json]:
    flags = ["--no", args.no, "--nv", args.nv, "--backend", "cpu", "--threads", threads]
    flags += ["--seconds", args.seconds]
    if args.gemm_size:
        flags += ["--gemm-size", args.gemm_size]
    engine = run_for_json(args.build / "tercet-bench", "engine", *flags)
    return {
        "system_dgemm": {"gflops": engine["gemm_gflops"], "kernel": engine["gemm_library"]},
        "numpy_dgemm": in_new_process(threads, numpy_dgemm, engine["gemm_size"], args.seconds / 2),
        "tercet_loop": {"gflops": engine["gflops"], "kernel": engine["report"]["device"]},
    }


def write_tensors(folder: Path, no: int, nv: int) -> None:
    """Random, with the symmetries of a molecule's; the time does not depend on the values."""
    normal = np.random.default_rng(0).normal
    Molecule(
        eps=np.concatenate([np.linspace(-1.5, -0.4, no), np.linspace(0.2, 4, nv)]),
        t1=normal(0, 0.01, (nv, no)),
        t2=normal(0, 0.002, (nv, nv, no, no)),
        vertex=normal(0, 0.02, (32, no + nv, no + nv)),
    ).save(folder / "packed.npz")
    expand(folder, folder, stored=True)


def time_tercet(args: argparse.Namespace, folder: Path) -> Json:
    """From the start of the process, so that reading the files counts."""
    flags = ["--backend", "cpu", "--threads", args.threads, "--checkpoint-path", folder / "saved"]
    start = time.perf_counter()
    report = run_for_json(args.build / "tercet", folder, *flags)
    seconds = time.perf_counter() - start
    return {"seconds": seconds, "energy": report["energy_t"], "kernel": report["device"]}


def time_pyscf(folder: Path) -> Json:
    """The call of ccsd_t alone, with its tensors in memory and no scratch file."""
    from pyscf import cc, gto, scf

    mycc = cc.ccsd.CCSD(scf.RHF(gto.M(atom="He", verbose=0)))
    mycc.incore_complete = True
    mycc.max_memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 1e6
    untimed = mycc.ccsd_t
    result: Json = {}

    def timed(*tensors: Any) -> Any:
        start = time.perf_counter()
        energy = untimed(*tensors)
        result["seconds"] = time.perf_counter() - start
        return energy

    mycc.ccsd_t = timed
    result["energy"] = pyscf_triples(mycc, Molecule.load(folder / "packed.npz"))
    return {**result, "kernel": blas_of("pyscf")}


def time_pyscf_on(openblas: str, folder: Path) -> Json:
    """PySCF's wheel holds an OpenBLAS so old that it takes slow kernels on a new CPU."""
    library = ctypes.CDLL(openblas, ctypes.RTLD_GLOBAL)  # Loaded first, its symbols win.
    if library.openblas_get_parallel() == OWN_THREAD_POOL:
        library.openblas_set_num_threads(1)  # PySCF calls it from each OpenMP thread.
    return {**time_pyscf(folder), "kernel": kernel_of(library)}


def whole_runs(args: argparse.Namespace, folder: Path) -> dict[str, Json]:
    runs = {
        "tercet": time_tercet(args, folder),
        "pyscf": in_new_process(args.threads, time_pyscf, folder),
    }
    if openblas := ctypes.util.find_library("openblas"):
        runs["pyscf_system_blas"] = in_new_process(args.threads, time_pyscf_on, openblas, folder)
    ours = runs["tercet"]["energy"]
    for run in runs.values():
        if not math.isclose(ours, run["energy"], rel_tol=ENERGY_TOLERANCE):
            raise SystemExit(f"tercet gives {ours}, but PySCF {run['energy']}")
        run["gflops"] = 2 * (args.no * args.nv) ** 3 * (args.no + args.nv) / run["seconds"] / 1e9
    return runs


def best_of(rounds: list[dict[str, Json]]) -> dict[str, Json]:
    return {
        name: max((each[name] for each in rounds), key=lambda rate: rate["gflops"])
        for name in rounds[0]
    }


def best_dgemm(rates: dict[str, Json]) -> float:
    return float(max(rates["system_dgemm"]["gflops"], rates["numpy_dgemm"]["gflops"]))


def print_rates(threads: int, rates: dict[str, Json]) -> None:
    print(f"On {threads} {'thread' if threads == 1 else 'threads'}:")
    for name, rate in rates.items():
        wall = f", {rate['seconds']:.2f} s by the wall clock" if "seconds" in rate else ""
        print(f"  {name:<18}{rate['gflops']:>8.1f} GFLOP/s  {rate['kernel']}{wall}", flush=True)


def compare(args: argparse.Namespace) -> Json:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_tensors(folder, args.no, args.nv)
        rounds = [
            loop_and_dgemms(args, args.threads) | whole_runs(args, folder)
            for _ in range(args.rounds)
        ]
    rates = best_of(rounds)
    print_rates(args.threads, rates)
    ours = rates["tercet"]
    rivals = [rate for name, rate in rates.items() if name.startswith("pyscf")]
    theirs = max(rivals, key=lambda rate: rate["gflops"])
    ratios = {
        "tercet_fraction_of_gemm": ours["gflops"] / best_dgemm(rates),
        "pyscf_fraction_of_gemm": theirs["gflops"] / best_dgemm(rates),
        "tercet_over_pyscf": ours["gflops"] / theirs["gflops"],
    }
    print(f"The energies differ by {abs(ours['energy'] - theirs['energy']):.1e} Hartree.")
    return {"benchmark": "cpu_comparison", "rates": rates, "ratios": ratios}


def speed_up(args: argparse.Namespace) -> Json:
    def measure(threads: int) -> dict[str, Json]:
        rates = best_of([loop_and_dgemms(args, threads) for _ in range(args.rounds)])
        print_rates(threads, rates)
        return rates

    one, many = measure(1), measure(args.threads)
    ours = many["tercet_loop"]["gflops"] / one["tercet_loop"]["gflops"]
    dgemm = best_dgemm(many) / best_dgemm(one)
    ratios = {"tercet_speed_up": ours, "dgemm_speed_up": dgemm, "tercet_over_dgemm": ours / dgemm}
    return {"benchmark": "cpu_speed_up", "one_thread": one, "rates": many, "ratios": ratios}


def main() -> None:
    parser = make_parser(__doc__, no=20, nv=100)
    parser.add_argument("--speed-up", action="store_true", help="from 1 thread to --threads")
    parser.add_argument("--threads", type=positive, default=usable_cores(), help="[one per core]")
    parser.add_argument("--rounds", type=positive, default=1, help="each figure's best counts [1]")
    parser.add_argument("--seconds", type=float, default=2, help="as in tercet-bench engine [2]")
    parser.add_argument("--gemm-size", type=positive, help="likewise")
    args = parser.parse_args()
    if not args.speed_up and not importlib.util.find_spec("pyscf"):
        parser.error("PySCF is not installed; only --speed-up works without it")

    restraints = [name for name in RESTRAINTS if name in os.environ]
    if restraints:
        print(
            f"warning: BLAS may be held back, which flatters tercet; for fair figures run\n"
            f"  env -u {' -u '.join(restraints)} {sys.argv[0]} ...",
            file=sys.stderr,
        )
    result = speed_up(args) if args.speed_up else compare(args)
    for name, ratio in result["ratios"].items():
        print(f"{name}: {ratio:.3f}")
    setting = {"no": args.no, "nv": args.nv, "threads": args.threads, "held_back_by": restraints}
    save({**result, **setting}, args.json)


if __name__ == "__main__":
    main()

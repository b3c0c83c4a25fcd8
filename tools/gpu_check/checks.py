"""The stages that show whether results on a GPU are right."""

import importlib.util
import json
import re
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .stages import (
    BUILD,
    CORES,
    PYTHON,
    ROOT,
    TERCET,
    Failure,
    Json,
    Stages,
    execute,
    expect,
    on_ranks,
    report_of,
    run,
    timing,
)

WATER = ROOT / "examples/water"
# NCCL gives a peer this many channels over NVLink, and few over the socket of tools/share-gpu.
MANY_CHANNELS = ["env", "NCCL_MIN_P2P_NCHANNELS=32", "NCCL_NCHANNELS_PER_NET_PEER=32"]


def reference(folder: Path) -> Json:
    """Its energies and, where it needs them, the command's `flags`."""
    if folder == WATER:
        return {"energy_t": float((folder / "reference.txt").read_text().split()[-1])}
    stored: Json = json.loads((folder / "reference.json").read_text())
    return stored


def distance(report: Json, known: Json) -> float:
    energies = [key for key in known if key.startswith("energy_") and known[key] is not None]
    return float(max(abs(report[key] - known[key]) for key in energies))


class Checks(Stages):
    def tests(self) -> None:
        """The suites that have GPU cases."""
        programs = ["test/engine/engine.mpitest", "test/faults/gpu.test", "test/api/alone.test"]
        programs += ["test/checks/checks.mpitest", "test/tensor/tensor.mpitest"]
        programs += ["test/solver/solver.mpitest"]
        suites = [*programs, "test/python/gpu.sh"]
        suites += ["test/python/test_ccsd.py", "test/python/test_fragments.py"]
        make = ["make", "-C", BUILD, f"PYTHON={sys.executable}", "TEST_RANKS=1 2", "MORE_RANKS="]
        run(*make, f"-j{CORES}", *programs)
        try:
            # One at a time: side by side on one card they take over ten times as long.
            run(*make, "check-TESTS", f"TESTS={' '.join(suites)}", "check_PROGRAMS=")
        finally:
            log = (BUILD / "test-suite.log").read_text()
            (self.args.out / "test-suite.log").write_text(log)
            print(*re.findall(r"^(?:# (?:PASS|SKIP)|FAIL|ERROR):.*", log, re.MULTILINE), sep="\n")

    def references(self) -> None:
        """Known energies, with slices crossing between ranks by each transport."""
        folders = [WATER]
        if self.args.inputs:
            folders = sorted(path.parent for path in self.args.inputs.glob("*/reference.json"))

        def errors_of(folder: Path) -> tuple[float, float, int]:
            known = reference(folder)
            job = [folder, "--threads", 1, *known.get("flags", [])]
            job += ["--cT"] if "energy_ct" in known else []
            plain = report_of(*TERCET, *job, "--backend", "cpu", "--symmetry", "off")
            ways = [(1, []), (3, ["--transport", "mpi"]), (3, ["--transport", "nccl"])]
            if all(any(folder.glob(f"Coulomb{kind}*")) for kind in ("Vertex", "Integrals")):
                ways += [(2, ["--integrals", "vertex", "--overlap", "off"])]
            tight = [*TERCET, *job, "--tile", 6, "--cache", "off"]
            reports = [report_of(*on_ranks(ranks), *tight, *flags) for ranks, flags in ways]
            if any(report["ranks"] > 1 and report["bytes_sent_in_loop"] == 0 for report in reports):
                raise Failure(f"no slice crossed between ranks for {folder}")
            return (
                max(distance(report, plain) for report in reports),
                max(distance(report, known) for report in reports),
                len(reports),
            )

        from_cpu, from_known, runs = zip(*self.background.map(errors_of, folders), strict=True)
        expect(
            max(from_cpu) <= 1e-11,
            f"{sum(runs)} runs are within {max(from_cpu):.1e} Hartree of the CPU without labels",
        )
        for folder, error in zip(folders, from_known, strict=True):
            # Published values, and PySCF's for diamond, are converged to only about 1e-10.
            is_coarse = "Psi4" in reference(folder).get("source", "") or folder.name == "diamond"
            expect(error <= (1e-9 if is_coarse else 1e-11), f"{folder.name} is {error:.1e} off")

    def nccl(self) -> None:
        """Many messages a peer, on as many channels as NVLink gives; and NCCL failing to start."""
        over_nccl = [*TERCET, "--transport", "nccl", "--timeout", 60]
        flags = ["--no", 20, "--nv", 300, "--memory", "15000M"]
        report = self.keep("nccl", report_of(*MANY_CHANNELS, *on_ranks(4), *over_nccl, *flags))
        error = abs(report["energy_t"] - -0.06035209457492665)
        expect(error <= 1e-11, f"(20,300) on 4 ranks is {error:.1e} off: {timing(report)}")

        job = ["--no", 8, "--nv", 80, "--tile", 8, "--memory", "1G", "--threads", 1]
        exact = report_of(*TERCET, *job)["energy_t"]

        def on_many(case: tuple[int, str, str]) -> None:
            ranks, precision, cache = case
            flags = ["--precision", precision, "--cache", cache]
            report = report_of(*MANY_CHANNELS, *on_ranks(ranks), *over_nccl, *job, *flags)
            error = abs(report["energy_t"] - exact)
            expect(
                error <= (1e-11 if precision == "fp64" else 2e-6)
                and report["precision"] == precision
                and report["bytes_sent"] > 0,
                f"{ranks} ranks, {precision}, cache {cache}: {error:.1e} off, "
                f"{report['bytes_sent'] / 1e6:.0f} MB sent",
            )

        cases = [(3, "fp64", "off"), (4, "mixed", "on"), (5, "mixed", "off")]
        cases += [(6, "fp64", "on"), (7, "mixed", "on"), (8, "fp64", "off")]
        with ThreadPoolExecutor(2) as pair:
            list(pair.map(on_many, cases))

        run("make", "-C", BUILD, f"-j{CORES}", "test/api/ranks.mpitest")
        for ranks in (1, 3):
            run(*on_ranks(ranks), BUILD / "test/api/ranks.mpitest", "--run_test=contexts")
        print("ok      a context keeps NCCL open, frees the pool, and closes on one rank at a time")

        last_only = (
            '[ "${PMI_RANK:-$OMPI_COMM_WORLD_RANK}" = 2 ] && export NCCL_NET=none; exec "$@"'
        )
        for fault, wrapper in (
            ("no interface", ["env", "NCCL_SOCKET_IFNAME=none"]),
            ("no network on one rank", ["sh", "-c", last_only, "sh"]),
        ):
            done = execute(*on_ranks(3), *wrapper, *TERCET, *job, "--timeout", 20, "--json", "-")
            report = json.loads(done.stdout)
            expect(
                report["transport"] == "mpi"
                and "using the mpi transport" in done.stderr
                and abs(report["energy_t"] - exact) <= 1e-11,
                f"with {fault}, auto warns and takes MPI",
            )

    def sanitizer(self) -> None:
        """compute-sanitizer on every kernel, and ncu on the GEMMs by their NVTX range."""
        small = [*TERCET, "--no", 3, "--nv", 19, "--occupied-tile", 2, "--threads", 1]
        exact = ["--tile", 9, "--complex", "--cT", "--naux", 5]
        mixed = ["--tile", 2, "--precision", "mixed", "--max-tasks", 12]
        checks = [("memcheck", exact), ("memcheck", mixed), ("initcheck", exact)]
        checks += [("racecheck", ["--tile", 9]), ("synccheck", ["--tile", 9])]
        checks += [("racecheck", mixed), ("synccheck", mixed)]  # FP16 adds up a second sum.
        spins = ["--tile", 9, "--unpaired", 1, "--complex", "--naux", 5]
        labels = ["--no", 5, "--group", "2,3", "--spin-orbitals"]
        checks += [("memcheck", spins), ("initcheck", spins), ("memcheck", labels)]
        checks += [("memcheck", [*mixed, "--unpaired", 2]), ("memcheck", ["--group", "2,2,2"])]
        checks += [("racecheck", labels), ("synccheck", labels)]
        forces = ["--tile", 9, "--naux", 5, "--solve-ccsd", "--derivatives", "--conv-tol", 0.1]
        checks += [(tool, forces) for tool in ("memcheck", "racecheck")]
        checks += [("memcheck", [*forces, "--unpaired", 1, "--group", 2])]
        share = ["--method", "fragment", "--tile", 9]
        checks += [("memcheck", share), ("memcheck", [*share, "--unpaired", 2])]
        sanitize = ["compute-sanitizer", "--error-exitcode", 1, "--tool"]
        list(self.background.map(lambda one: run(*sanitize, one[0], *small, *one[1]), checks))
        run("make", "-C", BUILD, f"-j{CORES}", "test/api/alone.test")
        run(*sanitize, "memcheck", BUILD / "test/api/alone.test", "--run_test=gpu_arrays")
        print("ok      memcheck, initcheck, racecheck and synccheck find nothing")
        for name in ("gemms", "energy"):
            ncu = ["ncu", "--clock-control", "none", "--metrics", "gpu__time_duration.sum"]
            chosen = ["--nvtx", "--nvtx-include", f"tercet@loop/{name}", "--launch-count", 8]
            profile = run(*ncu, *chosen, *small, "--tile", 9)
            launches, ours = profile.count("gpu__time_duration"), profile.count("energy_kernel")
            expect(
                launches == 8 and (ours > 0) == (name == "energy"),
                f"ncu picks {launches} launches in the range {name}",
            )

    def forces(self) -> None:
        """Gradients and dipoles against finite differences."""
        if not importlib.util.find_spec("pyscf"):
            print("skipped: it needs PySCF")
            return
        check = [*PYTHON, ROOT / "test/python/differences.py", "--backend", "cuda"]
        print(run("env", "OMP_NUM_THREADS=1", *check), end="")
        if not importlib.util.find_spec("mpi4py"):
            print("skipped: three ranks need mpi4py")
            return
        for transport in "mpi", "nccl":
            flags = ["--mpi", "--transport", transport, "methane", "frozen by spin, two fits"]
            run("env", "OMP_NUM_THREADS=1", *on_ranks(3), *check, *flags)
            print(f"ok      on 3 ranks by {transport}")

    def molecules(self) -> None:
        """Real molecules against PySCF, and mixed precision against FP64."""
        if not self.args.molecules:
            print("skipped: give --molecules DIR, made by bench/make_molecules.py")
            return
        expand = [sys.executable, ROOT / "bench/make_molecules.py", "expand"]
        for pack in sorted(path.parent for path in self.args.molecules.glob("*/packed.npz")):
            folder = self.scratch / pack.name
            run(*expand, pack, folder, *(["--stored"] if pack.name == "benzene" else []))
            exact = report_of(*TERCET, folder)["energy_t"]
            error = abs(exact - reference(pack)["energy_t"])
            expect(error <= 1e-10, f"{pack.name}: FP64 is {error:.1e} from PySCF")
            flags = [folder, "--tile", 4, "--backend", "cuda"]
            mixed = report_of(*TERCET, *flags, "--precision", "mixed")
            seeds = report_of(BUILD / "tercet-bench", "mixed", *flags)
            self.keep(f"mixed-{pack.name}", {**seeds, "run": mixed, "fp64_energy": exact})
            error = abs(mixed["energy_t"] - exact)
            expect(
                error <= 1e-6 and seeds["coverage"] >= 0.98,
                f"{pack.name}: mixed is {error:.1e} off with {mixed['tasks_fp64']} of "
                f"{mixed['tasks']} tasks in FP64; over {seeds['seeds']} seeds, coverage "
                f"{seeds['coverage']:.3f}, median error {seeds['median_error']:.1e}, median "
                f"estimate {seeds['median_estimate']:.1e}",
            )

    def bound(self) -> None:
        """The 99% bound of FP16 over 500 seeds, where few tasks hold the energy."""
        if not self.args.few_tasks:
            print("skipped: give --few-tasks DIR, made by bench/make_molecules.py few-tasks")
            return
        folders = sorted(path.parent for path in self.args.few_tasks.glob("*/reference.json"))
        expect(bool(folders), f"{self.args.few_tasks} has {len(folders)} inputs")
        bench = [BUILD / "tercet-bench", "mixed", "--backend", "cuda", "--memory", "1G"]
        cases = [(folder, tile) for folder in folders for tile in (2, 4)]
        replays = self.background.map(
            lambda case: report_of(*bench, "--seeds", 500, case[0], "--tile", case[1]), cases
        )
        least = 1.0
        for (folder, tile), seeds in zip(cases, replays, strict=True):
            self.keep(f"bound-{folder.name}-{tile}", seeds)
            least = min(least, seeds["coverage"])
            print(
                f"{folder.name}, tile {tile}: coverage {seeds['coverage']:.3f}, median error "
                f"{seeds['median_error']:.1e}, median estimate {seeds['median_estimate']:.1e}, "
                f"{seeds['median_share_in_fp64']:.1%} of the tasks in FP64"
            )
        expect(least >= 0.98, f"the least coverage is {least:.3f}")

    def large(self) -> None:
        """More than a GPU holds, and more than 2³¹ integrals."""
        folder, written = self.write_synthetic(8, 650, 16)
        from_vertex = report_of(*TERCET, "--no", 8, "--nv", 650, "--naux", 16)
        written.result()
        by_mpi = [*on_ranks(3), *TERCET, "--transport", "mpi"]
        from_files = self.keep("8-650", report_of(*by_mpi, folder))
        shutil.rmtree(folder)
        error = abs(from_files["energy_t"] - from_vertex["energy_t"])
        expect(error <= 1e-11, f"(8,650) from files on 3 ranks is {error:.1e} from its vertex")
        small = ["--no", 2, "--nv", 520]
        energies = [report_of(*TERCET, *small, "--tile", t)["energy_t"] for t in (16, 520)]
        error = abs(energies[0] - energies[1])
        expect(error <= 1e-11, f"(2,520) in one slice of 2.1 GiB is {error:.1e} from small tiles")
        # Its blocks are larger than what a reader of the file stages at once.
        tiled = [*TERCET, "--no", 20, "--nv", 300, "--tile", 16, "--occupied-tile", 20]
        tight = ["--memory", "3G", "--host-memory", "100M", "--scratch", self.scratch]
        in_pool, on_disk = report_of(*tiled), report_of(*tiled, *tight)
        expect(
            on_disk["scratch_bytes"] > 0 and on_disk["energy_t"] == in_pool["energy_t"],
            f"(20,300) has the same bits from a scratch file: {timing(on_disk)}",
        )
        flags = ["--no", 64, "--nv", 640, "--naux", 500, "--tile", 8, "--max-tasks", 300]
        report = self.keep("64-640", report_of(*TERCET, *flags))
        expect(report["tasks_done"] == 300, f"300 tasks of (64,640): {timing(report)}")

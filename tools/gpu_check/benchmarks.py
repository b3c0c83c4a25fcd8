"""The stages that give the figures of docs/performance.md. Only a wrong result fails them."""

import importlib.util
import json
import shutil

from .stages import (
    BENCH,
    BUILD,
    PYTHON,
    ROOT,
    TERCET,
    Json,
    Stages,
    expect,
    on_ranks,
    report_of,
    run,
    timing,
)

MEDIUM = ["--no", 40, "--nv", 400]


def seconds_for_all(bench: Json) -> float:
    """The whole loop, at the rate of a benchmark's sample."""
    return float(bench["report"]["flop"] / bench["gflops"] / 1e9)


class Benchmarks(Stages):
    def speed(self) -> None:
        """The loop against DGEMM."""
        sizes = [(40, 400), (20, 200), (128, 256), (32, 256), (15, 93)]
        for no, nv in sizes:
            flags = ["--complex"] if no == 32 else []
            result = self.keep(
                f"engine-{no}-{nv}", report_of(*BENCH, "--no", no, "--nv", nv, *flags)
            )
            print(
                f"({no},{nv}): {result['fraction_of_gemm']:.3f} of "
                f"{result['gemm_gflops'] / 1e3:.1f}; {timing(result['report'])}"
            )

    def small(self) -> None:
        """The sizes of local fragments: FP64 against DGEMM, mixed against FP64, and the set-up."""
        for no, nv in (21, 135), (20, 200), (40, 400):
            job = ["--no", no, "--nv", nv]
            exact = self.keep(f"small-{no}-{nv}", report_of(*BENCH, *job, "--seconds", 1))
            mixed = report_of(*TERCET, *job, "--precision", "mixed")
            self.keep(f"small-mixed-{no}-{nv}", mixed)
            print(f"({no},{nv}): {exact['fraction_of_gemm']:.3f}; {timing(exact['report'])}")
            print(
                f"mixed: {seconds_for_all(exact) / mixed['seconds']:.2f} times, with "
                f"{mixed['tasks_fp64']} of {mixed['tasks']} tasks in FP64; {timing(mixed)}"
            )
            if exact["report"]["complete"]:
                error = abs(mixed["energy_t"] - exact["report"]["energy_t"])
                expect(error <= 1e-6, f"mixed is {error:.0e} off")
        fragment = ["--no", 21, "--nv", 135, "--naux", 1172, "--seconds", 1]
        result = self.keep("small-set-up", report_of(*BENCH, *fragment))
        print(f"(21,135,1172), run {result['runs']} on one context: {timing(result['report'])}")

    def fragment(self) -> None:
        """A fragment's (T) against plain (T) of its size."""
        job = [*BENCH, "--no", 21, "--nv", 135, "--seconds", 1]
        plain = self.keep("fragment-plain", report_of(*job))
        share = self.keep("fragment", report_of(*job, "--method", "fragment"))
        ratio = plain["gflops"] / share["gflops"]
        print(f"it costs {ratio:.2f} times as much: {timing(share['report'])}")

    def set_up(self) -> None:
        """The load from a vertex."""
        for _ in range(2):  # The first also reads the libraries from the disk.
            report = report_of(*TERCET, *MEDIUM, "--naux", 1500, "--max-tasks", 1)
        print(f"(40,400) from a vertex: {timing(self.keep('set-up', report))}")

    def outside(self) -> None:
        """What lies outside the loop: for CuPy's arrays, and for 90 GB from the host."""
        script = [*PYTHON, ROOT / "bench/gpu_arrays.py"]
        for report in self.keep("gpu-arrays", json.loads(run(*script)))["calls"]:
            expect(
                report["precision"] == "mixed" and not report["warnings"],
                f"CuPy's arrays: {report['outside_seconds']:.2f} s outside the loop, "
                f"load {report['load_seconds']:.2f} s; {timing(report)}",
            )
        job = [*MEDIUM, "--unpaired", 1, "--precision", "mixed", "--max-tasks", 1]
        report = self.keep("unrestricted-set-up", report_of(*TERCET, *job))
        print(f"unrestricted, mixed: load {report['load_seconds']:.2f} s; {timing(report)}")

    def mixed(self) -> None:
        """Whole runs in mixed precision against FP64."""
        for job in (["--no", 20, "--nv", 200], ["--no", 10, "--nv", 500, "--naux", 1200], MEDIUM):
            name = f"{job[1]}-{job[3]}"
            exact = self.keep(f"fp64-{name}", report_of(*TERCET, *job))
            mixed = self.keep(f"mixed-{name}", report_of(*TERCET, *job, "--precision", "mixed"))
            error = abs(mixed["energy_t"] - exact["energy_t"])
            expect(
                error <= 1e-6 and mixed["precision"] == "mixed",
                f"{name}: {exact['seconds'] / mixed['seconds']:.2f} times, {error:.0e} off; "
                f"FP64 {timing(exact)}; mixed {timing(mixed)}",
            )

    def open_shell(self) -> None:
        """The unrestricted loop against DGEMM, and a whole run in mixed precision against it."""
        job = [*MEDIUM, "--unpaired", 1]
        exact = self.keep("unrestricted", report_of(*BENCH, *job))
        print(
            f"FP64: {exact['fraction_of_gemm']:.3f} of {exact['gemm_gflops'] / 1e3:.1f}; "
            f"{seconds_for_all(exact):.0f} s for the job; {timing(exact['report'])}"
        )
        mixed = self.keep("unrestricted-mixed", report_of(*TERCET, *job, "--precision", "mixed"))
        expect(
            mixed["precision"] == "mixed",
            f"mixed: {seconds_for_all(exact) / mixed['seconds']:.1f} times; {timing(mixed)}",
        )

    def tiers(self) -> None:
        """The loop against DGEMM where half of the slices do not fit."""
        job = [*BENCH, *MEDIUM, "--memory", "20G"]
        for name, flags in (
            ("pinned", []),
            ("vertex", ["--naux", 1500]),
            ("file", ["--host-memory", "1G", "--scratch", self.scratch]),
        ):
            result = self.keep(f"tier-{name}", report_of(*job, *flags))
            print(f"{name}: {result['fraction_of_gemm']:.3f}; {timing(result['report'])}")

    def labels(self) -> None:
        """Whole loops with labels against a sample of the loop without, and a k-point mesh."""
        solid = ["--no", 32, "--nv", 256, "--complex"]
        for job, groups in ((MEDIUM, ["2", "2,2", "2,2,2"]), (solid, ["2,2,2"])):
            plain = seconds_for_all(report_of(*BENCH, *job))
            for group in groups:
                name, labelled = f"{job[1]}-{job[3]}-{group}", [*TERCET, *job, "--group", group]
                exact = self.keep(f"labels-{name}", report_of(*labelled))
                mixed = self.keep(f"mixed-{name}", report_of(*labelled, "--precision", "mixed"))
                error = abs(mixed["energy_t"] - exact["energy_t"])
                expect(
                    error <= 1e-6,
                    f"{name}: {plain / exact['seconds']:.1f} times {plain:.1f} s; {timing(exact)}; "
                    f"mixed ran in {mixed['precision']}, {mixed['seconds']:.2f} s, {error:.0e} off",
                )
        mesh = ["--no", 108, "--nv", 864, "--complex", "--group", "3,3,3", "--max-tasks", 300]
        report = self.keep("mesh", report_of(*TERCET, *mesh))
        expect(
            report["tasks_done"] == 300 and report["host_bytes"] == 0,
            f"300 tasks of 27 k-points in {report['pool_bytes'] / 2**30:.1f}G: {timing(report)}",
        )

    def whole(self) -> None:
        """All of (40,400): from files, in mixed precision, from a vertex, from the host tier."""
        folder, written = self.write_synthetic(40, 400, 0)
        vertex = self.keep("vertex", report_of(*TERCET, *MEDIUM, "--naux", 1500, "--memory", "20G"))
        print(f"vertex: {timing(vertex)}")
        written.result()
        whole = self.keep("files", report_of(*TERCET, folder))
        print(f"files: {timing(whole)}")
        for name, flags, tolerance in (
            ("mixed", ["--precision", "mixed"], 1e-6),
            ("host-tier", ["--memory", "20G"], 1e-11),
        ):
            report = self.keep(name, report_of(*TERCET, folder, *flags))
            error = abs(report["energy_t"] - whole["energy_t"])
            expect(
                error <= tolerance and (report["precision"] == "mixed") == (name == "mixed"),
                f"{name} is {error:.1e} off: {timing(report)}",
            )
        shutil.rmtree(folder)

    def forecast(self) -> None:
        """The dry run's time against runs of several kinds."""
        for job in (
            "--no 24 --nv 280",
            "--no 16 --nv 160 --complex --cT",
            "--no 14 --nv 220 --unpaired 2",
            "--no 12 --nv 420 --naux 900",
            "--no 32 --nv 320 --precision mixed",
            "--no 32 --nv 360 --group 2,2",
            # These had no part in the fit.
            "--no 36 --nv 190",
            "--no 18 --nv 250 --cT",
            "--no 17 --nv 190 --unpaired 1 --naux 500",
            "--no 28 --nv 300 --complex --group 3",
        ):
            command = [*TERCET, *job.split()]
            model = report_of(*command, "--dry-run", "--memory", "120G")
            report = self.keep(f"forecast {job}", {**report_of(*command), "model": model})
            predicted = model["predicted_total_seconds"]
            measured = report["seconds"] + report["setup_seconds"]
            print(f"{job}: the model gives {predicted / measured:.2f} of {measured:.1f} s")

    def transfer(self) -> None:
        """MPI against NCCL."""
        flags = ["-b", "1K", "-e", "256M", "-f", 8, "--seconds", 0.2, "--no", 20, "--nv", 100]
        bench = [BUILD / "tercet-bench", "transfer", "--backend", "cuda", "--tile", 8]
        result = self.keep("transfer", report_of(*on_ranks(2), *bench, *flags))
        for transport in result["transports"]:
            print(
                f"{transport['transport']}: {transport['patterns']['ring'][-1]['algbw']:.2f} GB/s"
            )

    def ccsd(self) -> None:
        """The time of a CCSD iteration, with ample memory and with little."""
        dimer = "--no 30 --nv 486 --naux 1308 --max-cycle 3"
        small = "--no 20 --nv 200 --naux 700"
        for job in dimer, dimer + " --memory 22G", small, small + " --unpaired 1":
            bench = [BUILD / "tercet-bench", "ccsd", "--backend", "cuda", *job.split()]
            result = self.keep(f"ccsd {job}", report_of(*bench))
            print(f"{job}: {result['seconds']:.3f} s, {result['fraction_of_gemm']:.2f} of DGEMM")

    def adjoint(self) -> None:
        """The loop with its derivatives against that without."""
        for job in "--no 30 --nv 486 --naux 1308", "--no 15 --nv 243 --naux 654":
            result = self.keep(f"adjoint {job}", report_of(*BENCH, *job.split(), "--adjoint"))
            print(f"{job}: {result['adjoint_over_energy']:.2f} times {timing(result['report'])}")

    def lambdas(self) -> None:
        """Lambda and CCSD's derivatives at the size of benzene in cc-pVTZ."""
        job = "--no 15 --nv 243 --naux 654 --solve-ccsd --notriples --derivatives"
        report = self.keep("lambda", report_of(*TERCET, *job.split()))
        for name in "ccsd", "lambda":
            seconds, iterations = report[f"{name}_seconds"], report[f"{name}_iterations"]
            print(f"{name}: {seconds:.2f} s, with {iterations} iterations")

    def jobs(self) -> None:
        """From an SCF: benzene to its forces, and its dimer in mixed precision."""
        if not importlib.util.find_spec("pyscf"):
            print("skipped: it needs PySCF")
            return
        script = [*PYTHON, ROOT / "bench/whole_job.py", "--backend", "cuda"]
        for name, flags in ("benzene", "--forces"), ("dimer", "--precision mixed --repeats 1"):
            saved = self.args.out / f"{name}.json"
            print(run(*script, name, *flags.split(), "--json", saved), end="")

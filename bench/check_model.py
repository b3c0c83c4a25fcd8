#!/usr/bin/env python3
"""Checks the model of `tercet-bench scale` against measured runs on CPU ranks of one thread.

The model gets its GEMM rate from the run on one rank, and its link from `tercet-bench transfer`.
Nothing is fitted to the runs that it predicts.
"""

import argparse
import os
import shlex

from harness import Json, make_parser, positive, run_for_json, save, usable_cores

CPU = ["--backend", "cpu", "--threads", "1"]
COLUMNS = "{:>5} {:>5} {:>12} {:>9} {:>14} {:>13} {:>10} {:>11} {:>12}"


class Job:
    """One problem, to be run and to be modelled with the same flags."""

    def __init__(self, args: argparse.Namespace) -> None:
        self.tercet = args.build / "tercet"
        self.bench = args.build / "tercet-bench"
        self.launcher = shlex.split(args.launcher)
        self.flags = [*CPU, "--no", args.no, "--nv", args.nv]
        self.flags += ["--memory", args.memory, "--overlap", args.overlap]
        self.alone = self.run(1, "on")
        # Other tiles would multiply at another rate, which the model only estimates.
        self.flags += ["--tile", self.alone["tile"], "--occupied-tile", self.alone["occupied_tile"]]
        # The rate that the model takes is a large job's, which may be above this one's.
        rate = self.alone["gflops"] * 1e9
        seconds = self.model(1, "--gemm-rate", rate)["predicted_seconds"]
        self.gemm_rate = rate * seconds / self.alone["seconds"]

    def run(self, ranks: int, cache: str) -> Json:
        flags = [*self.flags, "--cache", cache, "--nocheckpoint"]
        return run_for_json(*self.launcher, "-n", ranks, self.tercet, *flags)

    def model(self, ranks: int, *flags: object) -> Json:
        table = run_for_json(self.bench, "scale", "--ranks", ranks, *self.flags, *flags)
        row: Json = table["rows"][0]
        return row

    def link(self, ranks: int) -> Json:
        """From a ring of all ranks, since those of one node share its memory's bandwidth."""
        sweep = ["--pattern", "ring", "-b", "8", "-e", "2M", "-f", "512", "--seconds", "0.1"]
        table = run_for_json(*self.launcher, "-n", ranks, self.bench, "transfer", *CPU, *sweep)
        rows = table["transports"][0]["patterns"]["ring"]
        return {"bandwidth": rows[-1]["algbw"] * 1e9, "latency": rows[0]["seconds"]}

    def compare(self, ranks: int, cache: str, link: Json) -> Json:
        measured = self.run(ranks, cache)
        rates = ["--bandwidth", link["bandwidth"], "--latency", link["latency"]]
        model = self.model(ranks, "--cache", cache, "--gemm-rate", self.gemm_rate, *rates)
        return {
            "ranks": ranks,
            "cache": cache,
            "measured_seconds": measured["seconds"],
            "model_seconds": model["predicted_seconds"],
            "measured_bytes": measured["bytes_sent_in_loop"],
            "model_bytes": model["bytes_moved"],
            **link,
        }


def row_text(row: Json) -> str:
    return COLUMNS.format(
        row["ranks"],
        row["cache"],
        f"{row['measured_seconds']:.3f}",
        f"{row['model_seconds']:.3f}",
        f"{row['measured_seconds'] / row['model_seconds']:.2f}",
        f"{row['measured_bytes'] / 1e6:.1f}",
        f"{row['model_bytes'] / 1e6:.1f}",
        f"{row['bandwidth'] / 1e9:.2f}",
        f"{row['latency'] * 1e6:.1f}",
    )


def main() -> None:
    parser = make_parser(__doc__, no=10, nv=80)
    parser.add_argument(
        "--ranks",
        type=positive,
        default=usable_cores(),
        help="the most ranks; the powers of two below it run too [one per core]",
    )
    parser.add_argument("--memory", default="1G", help="the pool of one rank [1G]")
    parser.add_argument("--overlap", choices=["on", "off"], default="on", help="as in tercet [on]")
    parser.add_argument(
        "--launcher",
        default=os.environ.get("MPIEXEC", "mpiexec"),
        help="with its flags; -n N is added [$MPIEXEC, or mpiexec]",
    )
    args = parser.parse_args()
    if args.ranks < 2:
        parser.error("the check needs two ranks or more")

    job = Job(args)
    alone = job.alone
    print(
        f"No = {args.no}, Nv = {args.nv}, tile {alone['tile']}, overlap {args.overlap}: one rank "
        f"takes {alone['seconds']:.3f} s, at {alone['gflops']:.1f} GFLOP/s ({alone['device']})"
    )
    times = ["measured (s)", "model (s)", "measured/model"]
    traffic = ["measured (MB)", "model (MB)", "link (GB/s)", "latency (us)"]
    print(COLUMNS.format("ranks", "cache", *times, *traffic), flush=True)
    rows = []
    for ranks in sorted({args.ranks, *(2**n for n in range(1, args.ranks.bit_length()))}):
        link = job.link(ranks)
        for cache in ("on", "off"):
            rows.append(job.compare(ranks, cache, link))
            print(row_text(rows[-1]), flush=True)
    result = {"benchmark": "model_check", "overlap": args.overlap, "one_rank": alone, "rows": rows}
    save(result, args.json)


if __name__ == "__main__":
    main()

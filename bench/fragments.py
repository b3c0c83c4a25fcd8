#!/usr/bin/env python3
"""Times LNO-CCSD(T) of a straight alkane at the default thresholds, by tercet and by pyscf-forge.

It needs pyscf-forge and the tercet package. tercet's first fragment also starts CUDA and takes the
molecule's fit to the GPU. Fewer fragments than all are spread evenly over their list.
"""

import argparse
import math
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import tercet
from harness import Json, positive, save, usable_cores, writable
from pyscf import gto, lno, lo, scf

# What pyscf-forge does in any job: its integrals, once, and the choice of a fragment's orbitals.
STEPS = {"integrals": "ao2mo", "choice": "make_las", "solver": "impurity_solve"}


def alkane(carbons: int) -> list[tuple[str, tuple[float, float, float]]]:
    """All trans, with tetrahedral angles and bonds of 1.54 and 1.09 Å."""
    along, across = math.sqrt(2 / 3), math.sqrt(1 / 3)
    atoms = []
    for n in range(carbons):
        side = (-1) ** n
        x, y = 1.54 * along * n, 0.77 * across * side
        atoms.append(("C", (x, y, 0.0)))
        atoms += [("H", (x, y + 1.09 * across * side, 1.09 * along * z)) for z in (-1, 1)]
        ends = [step for step in (-1, 1) if not 0 <= n + step < carbons]
        atoms += [("H", (x + 1.09 * along * step, y - 1.09 * across * side, 0.0)) for step in ends]
    return atoms


def timed_job(mcc: Any) -> Json:
    """The seconds of the whole job, and of each call of each step."""
    result: Json = {step: [] for step in STEPS}

    def timed(step: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any, **keywords: Any) -> Any:
            start = time.perf_counter()
            value = function(*arguments, **keywords)
            result[step].append(time.perf_counter() - start)
            print(f"{step:>10} {result[step][-1]:7.2f} s  {value[-1] if step == 'choice' else ''}")
            return value

        return call

    mcc.set(**{name: timed(step, getattr(mcc, name)) for step, name in STEPS.items()})
    start = time.perf_counter()
    mcc.kernel()
    result["whole"] = time.perf_counter() - start
    result["shares"] = np.transpose([mcc.efrag_pt2, mcc.efrag_cc, mcc.efrag_cc_t]).tolist()
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--carbons", type=positive, default=8, help="[8, octane]")
    parser.add_argument("--basis", default="cc-pvtz", help="[cc-pvtz]")
    parser.add_argument("--fragments", type=positive, help="how many tercet solves [all]")
    parser.add_argument("--theirs", type=int, default=2, help="how many pyscf-forge solves too [2]")
    parser.add_argument("--precision", choices=["fp64", "mixed"], default="fp64")
    parser.add_argument("--backend", choices=["auto", "cpu", "cuda"], default="auto")
    parser.add_argument("--verbose", type=int, default=0, help="4 prints each iteration")
    parser.add_argument("--json", type=writable, metavar="FILE", help="write the results there too")
    args = parser.parse_args()

    start = time.perf_counter()
    mol = gto.M(atom=alkane(args.carbons), basis=args.basis, max_memory=64_000, verbose=0)
    mf = scf.RHF(mol).density_fit().run()
    orbitals = lo.PipekMezey(mol, mf.mo_coeff[:, args.carbons : mol.nelectron // 2]).kernel()
    result: Json = {"carbons": args.carbons, "basis": args.basis, "cores": usable_cores()}
    result["scf"] = time.perf_counter() - start
    print(f"SCF and localisation: {result['scf']:.1f} s on {result['cores']} cores")

    count = orbitals.shape[1]
    chosen = min(args.fragments or count, count)
    fragments = [[n * count // chosen] for n in range(chosen)]
    settings = {"precision": args.precision, "backend": args.backend}
    mcc = tercet.LNOCCSD_T(mf, orbitals, fragments, frozen=args.carbons, **settings)
    ours = result["tercet"] = timed_job(mcc.set(verbose_imp=args.verbose))
    later = ours["solver"][1:] or ours["solver"]
    choosing = sum(ours["integrals"] + ours["choice"])
    print(
        f"tercet: {chosen} of {count} fragments in {ours['whole']:.1f} s, of which "
        f"{choosing / ours['whole']:.0%} is pyscf-forge's; the first took "
        f"{ours['solver'][0]:.2f} s, the rest {statistics.mean(later):.2f} s on average and "
        f"{max(later):.2f} s at most"
    )
    save(result, args.json)
    if args.theirs > 0:
        mcc = lno.LNOCCSD_T(mf, orbitals, fragments[: args.theirs], frozen=args.carbons)
        theirs = result["pyscf_forge"] = timed_job(mcc)
        difference = np.subtract(theirs["shares"], ours["shares"][: args.theirs])
        print(
            f"pyscf-forge: {statistics.mean(theirs['solver']):.1f} s a fragment; the shares "
            f"differ by at most {abs(difference).max():.1e} Hartree"
        )
        save(result, args.json)


if __name__ == "__main__":
    main()

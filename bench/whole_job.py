#!/usr/bin/env python3
"""Times `tercet.CCSD(mf).run()`, from a finished density-fitted SCF, with a frozen core.

With --forces it goes on to the gradient. It needs PySCF and the tercet package. The first
call of a process also starts CUDA.
"""

import argparse
import math
import time
from typing import Any

import tercet
from harness import Json, positive, save, usable_cores, writable
from pyscf import cc, gto, scf
from pyscf.data.elements import chemcore

Atoms = list[tuple[str, tuple[float, ...]]]


def benzene(x: float = 0, z: float = 0) -> Atoms:
    return [
        (element, (x + radius * math.cos(n * math.pi / 3), radius * math.sin(n * math.pi / 3), z))
        for element, radius in (("C", 1.397), ("H", 2.481))
        for n in range(6)
    ]


MOLECULES = {
    "benzene": benzene(),
    "dimer": benzene() + benzene(1.6, 3.4),
    # (12,60) in cc-pVDZ with a frozen core.
    "acetic-acid": [
        ("C", (1.392, -0.114, 0)),
        ("C", (-0.093, 0.126, 0)),
        ("O", (-0.637, 1.203, 0)),
        ("O", (-0.779, -1.047, 0)),
        ("H", (-1.721, -0.803, 0)),
        ("H", (1.911, 0.843, 0)),
        ("H", (1.679, -0.696, 0.881)),
        ("H", (1.679, -0.696, -0.881)),
    ],
}


def time_forces(mycc: tercet.CCSD) -> Json:
    """`pyscf_share` is the orbital response and all the work on derivative integrals."""
    start = time.perf_counter()
    mycc.make_rdm1()  # Which has the library differentiate, and keeps the result.
    middle = time.perf_counter()
    gradients = mycc.nuc_grad_method()
    gradient = gradients.kernel()
    return {
        "forces": time.perf_counter() - start,
        "pyscf_share": time.perf_counter() - middle,
        "lambda": gradients.report and gradients.report.lambda_seconds,
        "gradient": gradient.tolist(),
    }


def pyscf_gradient(mycc: Any, eris: Any, triples: bool) -> Any:
    from pyscf.cc import ccsd_t_lambda
    from pyscf.df.grad import ccsd, ccsd_t

    if not triples:
        return ccsd.Gradients(mycc).kernel(eris=eris)
    # Left to itself, it would take CCSD's Λ.
    _, l1, l2 = ccsd_t_lambda.kernel(mycc, eris, tol=mycc.conv_tol_normt, verbose=0)
    return ccsd_t.Gradients(mycc).kernel(l1=l1, l2=l2, eris=eris)


def race_pyscf(mf: Any, calls: list[Json], args: argparse.Namespace) -> Json:
    """Its seconds to the energy and from there to the gradient, each against tercet's least."""
    start = time.perf_counter()
    theirs = cc.CCSD(mf, chemcore(mf.mol))
    eris = theirs.ao2mo()
    theirs.kernel(eris=eris)
    energy = theirs.e_corr + (0 if args.notriples else theirs.ccsd_t(eris=eris))
    middle = time.perf_counter()
    result: Json = {"energy": middle - start}
    print(f"PySCF: {theirs.cycles} iterations, {energy:.9f}")
    if args.forces:
        gradient = pyscf_gradient(theirs, eris, not args.notriples)
        result["forces"] = time.perf_counter() - middle
        print(f"the gradients differ by {abs(gradient - calls[-1]['gradient']).max():.1e}")
    for step, seconds in list(result.items()):
        ratio = result[f"{step}_ratio"] = seconds / min(call[step] for call in calls)
        print(f"{step}: {seconds:.1f} s, {ratio:.2f} times tercet's, on {usable_cores()} cores")
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("molecule", choices=MOLECULES)
    parser.add_argument("--basis", default="cc-pvtz", help="[cc-pvtz]")
    parser.add_argument("--symmetry", action="store_true", help="use the point group")
    parser.add_argument("--precision", choices=["fp64", "mixed"], default="fp64")
    parser.add_argument("--backend", choices=["auto", "cpu", "cuda"], default="auto")
    parser.add_argument("--notriples", action="store_true", help="stop after CCSD")
    parser.add_argument("--forces", action="store_true", help="go on to the gradient")
    parser.add_argument("--pyscf", action="store_true", help="time the same steps in PySCF too")
    parser.add_argument("--repeats", type=positive, default=2, help="calls to time [2]")
    parser.add_argument("--verbose", type=int, default=0, help="4 prints each iteration")
    parser.add_argument("--json", type=writable, metavar="FILE", help="write the results there too")
    args = parser.parse_args()

    settings = {"symmetry": args.symmetry, "max_memory": 64_000, "verbose": 0}
    mol = gto.M(atom=MOLECULES[args.molecule], basis=args.basis, **settings)
    mf = scf.RHF(mol).density_fit().run()
    calls: list[Json] = []
    for _ in range(args.repeats):
        start = time.perf_counter()
        mycc = tercet.CCSD(mf, chemcore(mol), precision=args.precision, backend=args.backend)
        report = mycc.run(triples=not args.notriples, verbose=args.verbose).report
        if report is None or not mycc.converged:
            raise SystemExit("CCSD has not converged")
        energy = time.perf_counter() - start
        forces = time_forces(mycc) if args.forces else {}
        calls.append(
            {
                "whole": time.perf_counter() - start,
                "energy": energy,
                "ccsd": report.ccsd_seconds,
                "triples": report.setup_seconds + report.seconds,
                "iterations": report.ccsd_iterations,
                "energy_ccsd": report.energy_ccsd,
                "energy_t": report.energy_t,
                "error_estimate": report.error_estimate,
                "device": report.device,
                **forces,
            }
        )
        print({name: x for name, x in calls[-1].items() if name != "gradient"})
    result: Json = {"molecule": args.molecule, "basis": args.basis, "calls": calls}
    if args.pyscf:
        result["pyscf"] = race_pyscf(mf, calls, args)
    save(result, args.json)


if __name__ == "__main__":
    main()

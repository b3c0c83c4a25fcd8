#!/usr/bin/env python3
"""Writes the folder it lies in: water in 6-31G* with a frozen core, from PySCF's CCSD.

reference.txt gets PySCF's own (T) energy of the same amplitudes, in Hartree.
"""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pyscf import ao2mo, cc, gto, scf

FOLDER = Path(__file__).parent


def write_tensor(name: str, array: NDArray[np.float64]) -> None:
    """A real tensor in atomic units, binary and column-major."""
    dimensions = "".join(f"- length: {length}\n" for length in array.shape)
    (FOLDER / f"{name}.yaml").write_text(
        "version: 100\n"
        "type: Tensor\n"
        "scalarType: Real64\n"
        f"dimensions:\n{dimensions}"
        "elements:\n"
        "  type: IeeeBinaryFile\n"
        "unit: 1\n"
    )
    (FOLDER / f"{name}.elements").write_bytes(array.astype("<f8").tobytes(order="F"))


def main() -> None:
    water = gto.M(atom="O; H 1 0.9572; H 1 0.9572 2 104.52", basis="6-31g*", verbose=0)
    ccsd = cc.CCSD(scf.RHF(water).run(conv_tol=1e-13, conv_tol_grad=1e-10), frozen=1)
    ccsd.run(conv_tol=1e-12, conv_tol_normt=1e-10, max_cycle=200)
    if not ccsd.converged:
        raise SystemExit("CCSD did not converge")

    blocks = ccsd.ao2mo()
    chemists = ao2mo.restore(1, ao2mo.full(water, blocks.mo_coeff), ccsd.nmo)
    integrals = chemists.transpose(0, 2, 1, 3)  # <pq|sr> = (ps|qr)
    h, p = slice(ccsd.nocc), slice(ccsd.nocc, None)

    write_tensor("EigenEnergiesH", blocks.mo_energy[h])
    write_tensor("EigenEnergiesP", blocks.mo_energy[p])
    write_tensor("AmplitudesPH", ccsd.t1.T)
    write_tensor("AmplitudesPPHH", ccsd.t2.transpose(2, 3, 0, 1))
    write_tensor("CoulombIntegralsPPHH", integrals[p, p, h, h])
    write_tensor("CoulombIntegralsHHHP", integrals[h, h, h, p])
    write_tensor("CoulombIntegralsPPPH", integrals[p, p, p, h])
    (FOLDER / "reference.txt").write_text(f"{float(ccsd.ccsd_t(eris=blocks))!r}\n")


if __name__ == "__main__":
    main()

"""What test_ranks.py runs on two ranks: the function that its argument names."""

import sys

import made_up
import numpy as np
import pytest
import tercet
from mpi4py import MPI
from tercet import _ranks

WORLD = MPI.COMM_WORLD


def arrays():
    tensors = made_up.tensors(3, 12)
    expected = pytest.approx(made_up.energy(tensors), rel=1e-12)
    for comm in (WORLD, WORLD.Split(WORLD.rank), None):
        report = tercet.triples(**tensors, comm=comm, tile=4, backend="cpu")
        assert (report.energy_t, report.ranks) == (expected, comm.size if comm else 1)

    with pytest.raises(tercet.InputError, match="t1 has elements of type"):
        tercet.triples(**{**tensors, "t1": "text" if WORLD.rank else tensors["t1"]}, comm=WORLD)
    with pytest.raises(tercet.InputError, match="intra-communicator"):
        tercet.triples(**tensors, comm=MPI.COMM_NULL)

    def interrupt(_progress):
        raise KeyboardInterrupt

    try:
        outcome = tercet.triples(**tensors, comm=WORLD, tile=1, progress=interrupt).interrupted
    except KeyboardInterrupt:
        outcome = "raised"
    assert WORLD.allgather(outcome) == ["raised", True]

    # Rank 1 comes late, and then finishes the request that rank 0 gave up, so that MPI can end.
    late = WORLD.Dup()
    if WORLD.rank == 0:
        with pytest.raises(tercet.CommunicationError, match=r"waited 0\.05 s"):
            tercet.triples(**tensors, comm=late, timeout=0.05)
    WORLD.Barrier()
    if WORLD.rank == 0:
        _ranks.unfinished.pop()[0].Wait()
    else:
        _ranks.Ranks(late, None).first_failure("")


def pyscf():
    from pyscf import cc, gto, scf

    mol = gto.M(atom="F 0 0 0; H 0 0 0.92", basis="6-31g", verbose=0)
    mf = scf.RHF(mol).run()
    signs = np.where(np.arange(mol.nao) % 3 == WORLD.rank, -1, 1)
    mycc = cc.CCSD(mf, mo_coeff=mf.mo_coeff * signs).run()
    expected = WORLD.bcast(mycc.ccsd_t())
    assert tercet.ccsd_t(mycc, comm=WORLD, tile=2) == pytest.approx(expected, abs=1e-10)
    expected = pytest.approx(WORLD.bcast(tercet.ccsd_t(mycc, method="lambda")), abs=1e-12)
    assert tercet.ccsd_t(mycc, comm=WORLD, method="lambda") == expected
    expected = pytest.approx(WORLD.bcast(tercet.ccsd_t(mycc, method="ct")), abs=1e-12)
    assert tercet.ccsd_t(mycc, comm=WORLD, method="ct") == expected
    with pytest.raises(tercet.InputError, match="different orbitals"):
        tercet.ccsd_t(mycc, eris=mycc.ao2mo(), comm=WORLD)
    with pytest.raises(tercet.InputError, match="different molecules, bases or frozen"):
        tercet.ccsd_t(cc.CCSD(mf, frozen=WORLD.rank).run(), comm=WORLD)

    # Each rank would semicanonicalise to other signs.
    radical = gto.M(atom="O 0 0 0; H 0 0 0.97", spin=1, basis="6-31g", symmetry=True, verbose=0)
    mf = scf.ROHF(radical).run().to_uhf()
    mycc = cc.UCCSD(mf, frozen=1, mo_coeff=np.array(mf.mo_coeff) * signs).run()
    expected = WORLD.bcast(tercet.ccsd_t(mycc))
    report = tercet.ccsd_t(mycc, comm=WORLD, return_report=True)
    assert (report.energy_t, report.group) == (pytest.approx(expected, abs=1e-12), "2,2")

    solved = tercet.CCSD(mf, 1, mycc.mo_coeff, triples=True, comm=WORLD).run()
    assert solved.e_tot == pytest.approx(WORLD.bcast(mycc.e_tot) + expected, abs=1e-6)
    assert solved.report.ranks == 2
    assert solved.ccsd_t() == pytest.approx(solved.report.energy_t, abs=1e-12)
    assert (solved.t2[1] == WORLD.bcast(solved.t2[1])).all()
    assert np.array_equal(solved.mo_coeff, WORLD.bcast(mycc.mo_coeff))

    # Rank 0's orbitals and its refusals count, and the others' are of other signs.
    mf = scf.RHF(mol).density_fit().run()
    expected = tercet.CCSD(mf, 1).nuc_grad_method().kernel()
    mf.mo_coeff = mf.mo_coeff * signs
    scanner = tercet.CCSD(mf, 1, comm=WORLD).run().nuc_grad_method().as_scanner()
    assert scanner(mol)[1] == pytest.approx(expected, abs=1e-7)
    with pytest.raises(tercet.InputError, match="unconverged SCF"):
        tercet.CCSD(mf.set(converged=WORLD.rank > 0), comm=WORLD).dip_moment()


globals()[sys.argv[1]]()

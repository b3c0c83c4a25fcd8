"""Small LNO jobs for test_fragments.py, and the one that it runs on several ranks."""

import os
import signal
import sys
import threading
import time

import numpy as np
import pytest
import tercet
from pyscf import gto, lo, scf

DIMER = """
O -1.485163346097 -0.114724564047 0; H -1.868415346097 0.762298435953 0
H -0.533833346097 0.040507435953 0; O 1.416468653903 0.111264435953 0
H 1.746241653903 -0.373945564047 -0.758561; H 1.746241653903 -0.373945564047 0.758561"""
CROOKED_WATER = "O 0 0 0; H 0 0.76 0.59; H 0.1 -0.8 0.55"


def run_scf(atom, basis="6-31g", **system):
    return scf.HF(gto.M(atom=atom, basis=basis, verbose=0, **system)).density_fit().run()


def localised(mf, frozen):
    """The orbitals, and a fragment for each."""

    def of_spin(orbitals, occupations):
        return lo.cholesky_mos(orbitals[:, occupations > 0][:, frozen:])

    if mf.istype("RHF"):
        orbitals = of_spin(mf.mo_coeff, mf.mo_occ)
        return orbitals, [[n] for n in range(orbitals.shape[1])]
    alpha, beta = orbitals = list(map(of_spin, mf.mo_coeff, mf.mo_occ))
    fragments = [[[n], []] for n in range(alpha.shape[1])]
    return orbitals, fragments + [[[], [n]] for n in range(beta.shape[1])]


class Counting(tercet.LNOCCSD_T):
    """Counts the fragments that it solves, and calls `before` ahead of each."""

    solved = 0

    def before(self):
        pass

    def impurity_solve(self, *arguments, **keywords):
        self.before()
        self.solved += 1
        return super().impurity_solve(*arguments, **keywords)


def on_ranks(path):
    from mpi4py import MPI

    world = MPI.COMM_WORLD
    mf = run_scf(CROOKED_WATER)
    orbitals, fragments = localised(mf, 1)
    settings = {"frozen": 1, "lno_thresh": [1e-3, 1e-3], "backend": "cpu"}
    expected = Counting(mf, orbitals, fragments, **settings).run().efrag_cc_t
    assert abs(expected).min() > 1e-6
    if world.rank:  # As if its SCF and its localisation had gone another way.
        mf.mo_coeff = mf.mo_coeff * np.resize([1, -1], mf.mol.nao)
        orbitals, fragments = mf.mo_coeff[:, 1:5], fragments[::-1]
    mcc = Counting(mf, orbitals, fragments, comm=world, checkpoint_path=path, **settings)

    def fail_on_rank_1():
        if world.rank == 1:
            raise MemoryError("no room")
        time.sleep(0.3)

    with pytest.raises((MemoryError, tercet.Error), match="no room"):
        mcc.run(before=fail_on_rank_1)
    finished = world.allreduce(mcc.solved)
    assert finished < len(fragments)

    def hold_up_rank_0():
        """Until the others have done the rest, which they can only if they are dealt it."""
        while not world.rank and len(open(path).readlines()) < len(fragments):  # noqa: SIM115
            time.sleep(0.01)

    mcc.run(before=hold_up_rank_0, solved=0)
    assert mcc.efrag_cc_t == pytest.approx(expected, abs=1e-10)
    assert world.allreduce(mcc.solved) == len(fragments) - finished

    def unsaved(**more):
        return Counting(mf, orbitals, fragments, comm=world, **settings).set(**more)

    mcc = unsaved(before=lambda: time.sleep(0 if world.rank else 0.2))
    mcc.kernel(mcc.ao2mo())
    assert mcc.efrag_cc_t == pytest.approx(expected, abs=1e-10)

    # Ctrl-C while rank 1 waits for rank 0: to agree, and then to be dealt more.
    def interrupt_soon():
        if world.rank == 1:
            threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()

    def slowly(*_):
        time.sleep(1)

    last, answer = unsaved(frag_lolist=[[0]]), unsaved()
    last._weights = lambda: (interrupt_soon(), world.rank or slowly(), np.ones(1))[-1]
    answer.before, answer._ledger.add = interrupt_soon, slowly
    for mcc in last, answer:
        mcc.timeout = 30
        with pytest.raises(KeyboardInterrupt if world.rank == 1 else tercet.Error) as caught:
            mcc.kernel()
        assert world.rank == 1 or "KeyboardInterrupt" in str(caught.value)


if __name__ == "__main__":
    on_ranks(sys.argv[1])

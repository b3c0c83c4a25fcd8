"""The part of test_psi4.py that runs where Psi4 is. It writes what it finds to found.json."""

import json
import re
from pathlib import Path

import psi4
import tercet

WATER = "O\nH 1 {}\nH 1 1 2 104\n"
AMIDOGEN = "0 2\nN\nH 1 1\nH 1 1.1 2 104\nsymmetry c1"
C1 = "symmetry c1"


def run(method, geometry, reference="rhf"):
    psi4.core.clean()
    psi4.geometry(geometry)
    psi4.set_options({"reference": reference, "basis": "6-31g", "freeze_core": True})
    return psi4.energy(method, return_wfn=True)[1]


def refusal(wfn, **keywords):
    try:
        return f"not refused: {tercet.ccsd_t(wfn, **keywords)}"
    except tercet.InputError as error:
        return str(error)


psi4.core.set_output_file("psi4.out")
manual = (Path(__file__).parents[2] / "docs/python.md").read_text(encoding="utf-8")
names = {}
exec(re.search(r"^```python\n(import psi4.*?)^```", manual, re.S | re.M)[1], names)
found = {
    "manual": [run("ccsd(t)", names["geometry"]).variable("(T) CORRECTION ENERGY"), names["t"]]
}

for reference in ("rohf", "uhf", "rhf"):
    wfn = run("ccsd(t)", WATER.format(1) + C1 if reference == "rhf" else AMIDOGEN, reference)
    ours = tercet.ccsd_t(wfn, backend="cpu", strict=True)
    found[reference] = [wfn.variable("(T) CORRECTION ENERGY"), ours, wfn.variable("CURRENT ENERGY")]
    tercet.export(wfn, reference)
found["ct"] = tercet.ccsd_t(wfn, method="ct", backend="cpu")
found["lambda"] = refusal(wfn, method="lambda")
found["scf"] = refusal(wfn.reference_wavefunction())
run("ccsd", WATER.format(1.1) + C1)
found["stale"] = refusal(wfn)
found["symmetry"] = refusal(run("ccsd", WATER.format(1)))
found["plain rohf"] = refusal(run("ccsd", AMIDOGEN, "rohf"))
psi4.set_options({"semicanonical": True})
found["semicanonical"] = tercet.ccsd_t(run("ccsd", AMIDOGEN, "rohf"), backend="cpu", strict=True)
Path("found.json").write_text(json.dumps(found))

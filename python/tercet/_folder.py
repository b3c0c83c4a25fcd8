"""Writes a cc4s tensor folder."""

import itertools
from collections.abc import Iterator
from pathlib import Path

from ._tensors import Input, Tensor

FILE_NAMES = {
    "eps_h": "EigenEnergiesH",
    "eps_p": "EigenEnergiesP",
    "t1": "AmplitudesPH",
    "t2": "AmplitudesPPHH",
    "v_pphh": "CoulombIntegralsPPHH",
    "v_hhhp": "CoulombIntegralsHHHP",
    "v_ppph": "CoulombIntegralsPPPH",
    "vertex": "CoulombVertex",
    "fock_ph": "FockPH",
}


def header(tensor: Tensor, half_grid: bool) -> str:
    lines = [
        "version: 100",
        "type: Tensor",
        f"scalarType: {'Complex64' if tensor.dtype.kind == 'c' else 'Real64'}",
        "dimensions:",
        *(f"  - length: {length}" for length in tensor.shape),
        "elements:",
        "  type: IeeeBinaryFile",
        "unit: 1",
        *(["metaData:", "  halfGrid: 1"] if half_grid else []),
    ]
    return "\n".join(lines) + "\n"


def matrices(shape: tuple[int, ...]) -> Iterator[tuple[slice, ...]]:
    """Blocks of the first two indices, in the order of a column-major file."""
    whole = tuple(slice(0, length) for length in shape[:2])
    for position in itertools.product(*(range(length) for length in reversed(shape[2:]))):
        yield whole + tuple(slice(n, n + 1) for n in reversed(position))


def check_target(folder: Path, overwrite: bool) -> None:
    """Tensors of two calculations in one folder would give a wrong energy in silence."""
    for path in sorted(folder.glob("*.elements")):
        if path.stem not in FILE_NAMES.values():
            raise FileExistsError(f"{path} is not from an export; choose another folder")
        if not overwrite:
            raise FileExistsError(f"{path} exists; choose another folder, or pass overwrite=True")


def write(folder: Path, source: Input) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for suffix, stem in itertools.product((".yaml", ".elements"), FILE_NAMES.values()):
        (folder / (stem + suffix)).unlink(missing_ok=True)
    # The tensors that every run needs come last, so an export that is cut short is refused.
    for name in reversed([name for name in FILE_NAMES if name in source.tensors]):
        tensor, stem = source.tensors[name], FILE_NAMES[name]
        with (folder / f"{stem}.elements").open("wb") as file:
            for block in matrices(tensor.shape):
                file.write(tensor[block].tobytes(order="F"))
        (folder / f"{stem}.yaml").write_text(header(tensor, name == "vertex" and source.half_grid))

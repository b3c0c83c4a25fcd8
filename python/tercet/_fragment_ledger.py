"""The finished fragments, and the file that keeps them. docs/fragments.md has its format."""

import hashlib
import json
import os
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from ._errors import InputError
from ._fragment_solver import Shares
from ._job import spelling
from ._tensors import Array

HEADER = b"tercet fragments 1\n"
# Of the marks. Orbitals that differ by this change a share by under 1e-7 Hartree.
TOLERANCE = 1e-6


class Identity(NamedTuple):
    """All that a fragment's shares depend on. A second SCF repeats `marks` only to rounding."""

    settings: str
    marks: list[float]

    def matches(self, other: "Identity") -> bool:
        return self.settings == other.settings and np.allclose(
            self.marks, other.marks, rtol=0, atol=TOLERANCE
        )


def identities(
    settings: Sequence[object], focks: Sequence[Array], orbitals: Sequence[Sequence[Array]]
) -> list[Identity]:
    """From each fragment's settings and local orbitals. Their signs and order leave no trace."""
    # NumPy has frozen this generator's numbers.
    probes = np.random.RandomState(0).standard_normal((len(focks[0]), 3))
    of_scf = [probes.T @ fock @ probes / len(fock) for fock in focks]

    def identity(own: object, spins: Sequence[Array]) -> Identity:
        text = json.dumps(own, default=lambda value: np.asarray(value).tolist())
        marks = of_scf + [(probes.T @ local) @ (local.T @ probes) for local in spins]
        return Identity(hashlib.sha256(text.encode()).hexdigest(), np.ravel(marks).tolist())

    return [identity(*pair) for pair in zip(settings, orbitals, strict=True)]


def sealed(text: bytes) -> bytes:
    return b"%08x %s\n" % (zlib.crc32(text), text)


class Ledger:
    """Entries are only added, so a file can serve many jobs, and none loses another's."""

    def __init__(self) -> None:
        self.entries: list[tuple[Identity, Shares]] = []
        self.path: str | None = None

    def open(self, path: Any) -> None:
        """Takes in what the file has, and saves there from now on. None is no file."""
        self.path = None if path is None else os.fsdecode(spelling("checkpoint_path", path))
        if not self.path:
            return
        with self.appending() as file:
            file.seek(0)
            if not HEADER.startswith(start := file.read(len(HEADER))):
                raise InputError(
                    f"the checkpoint {self.path} is not one of fragments; give another "
                    "checkpoint_path, or remove it"
                )
            lines = file.readlines()
            file.write(HEADER[len(start) :])
            if lines and not lines[-1].endswith(b"\n"):  # A crash has cut it short.
                file.write(b"\n")
        for line in lines:
            if line == sealed(text := line[9:-1]):
                settings, marks, shares = json.loads(text)
                self.entries.append((Identity(settings, marks), Shares(*shares)))

    def find(self, wanted: Identity) -> Shares | None:
        return next((shares for found, shares in self.entries if wanted.matches(found)), None)

    def add(self, identity: Identity, shares: Shares) -> None:
        self.entries.append((identity, shares))
        if self.path:
            with self.appending() as file:
                file.write(sealed(json.dumps([*identity, shares]).encode()))

    @contextmanager
    def appending(self) -> Iterator[BinaryIO]:
        try:
            with open(str(self.path), "a+b") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise InputError(f"cannot use the checkpoint {self.path}: {error.strerror}") from None

"""Part files, and output directories that appear whole or not at all."""

from __future__ import annotations

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from mrtools.errors import MrtoolsError
from mrtools.records.compression import PACKERS, compression_suffix
from mrtools.records.lines import count_lines


class Part(NamedTuple):
    """One part file of a step's output, held as consecutive pieces."""

    name: str
    pieces: Sequence[str]


class PartWriter:
    """Writes blocks of lines to a file, compressed if its name says so, and counts them."""

    def __init__(self, path: str) -> None:
        suffix = compression_suffix(path)
        self._packer = PACKERS[suffix]() if suffix else None
        self._file = open(path, "wb")  # noqa: SIM115
        self.records = 0

    def write(self, block: bytes) -> None:
        self.records += count_lines(block)
        self._file.write(self._packer.compress(block) if self._packer else block)

    def close(self) -> None:
        with self._file:
            if self._packer:
                self._file.write(self._packer.flush())


def refuse_existing(directory: str) -> None:
    """Raise unless *directory* is free to be created."""
    if os.path.lexists(directory):
        raise MrtoolsError(
            f"{directory}: the output directory already exists. Remove it, or name a new one."
        )
    parent = _nearest_existing(directory)
    if not (os.path.isdir(parent) and os.access(parent, os.W_OK)):
        raise MrtoolsError(f"{directory}: cannot create it in {parent}. Name another place.")


def _nearest_existing(path: str) -> str:
    path = os.path.abspath(path)
    return path if os.path.lexists(path) else _nearest_existing(os.path.dirname(path))


def commit(parts: Sequence[Part], directory: str, *, keep_pieces: bool = False) -> None:
    """Make *directory* appear, with every part and _SUCCESS, in one rename."""
    target = os.path.abspath(directory)
    home = _nearest_existing(os.path.dirname(target))
    staging = os.path.join(home, f".mrtools-{os.urandom(6).hex()}")
    try:
        os.mkdir(staging)
        for part in parts:
            _assemble(part.pieces, os.path.join(staging, part.name), keep_pieces)
        open(os.path.join(staging, "_SUCCESS"), "wb").close()
        refuse_existing(directory)
        os.makedirs(os.path.dirname(target), exist_ok=True)
        os.rename(staging, target)
    except OSError as error:
        raise MrtoolsError(f"{directory}: cannot write the output: {error.strerror}.") from None
    finally:
        with suppress(OSError):
            shutil.rmtree(staging)


def _assemble(pieces: Sequence[str], path: str, keep_pieces: bool) -> None:
    (shutil.copyfile if keep_pieces else shutil.move)(pieces[0], path)
    for piece in pieces[1:]:
        with open(path, "ab") as whole, open(piece, "rb") as source:
            shutil.copyfileobj(source, whole, 1 << 20)

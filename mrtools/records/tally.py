"""Counting equal lines with numpy, at a third of the cost of a dict.

Each line is padded with zeros to a row of 8, 16, 32 or more bytes. Sorting rows of 8 as integers,
and longer ones by a hash, brings equal rows together.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from mrtools.records.spans import NEWLINE, Ints, line_starts, padded_rows

_FITS_CACHE = 1 << 18
_MULTIPLIER = 0x9E3779B97F4A7C15


class Tally:
    def __init__(self) -> None:
        self._blocks: list[bytes] = []
        self._waiting = 0
        #: By width: arrays of rows, each row some 64-bit words.
        self._rows: dict[int, list[Ints]] = defaultdict(list)
        #: About how many bytes it holds, and will need to gather them.
        self.weight = 0

    def add(self, block: bytes) -> None:
        """Take in a block of lines with no zero byte."""
        self._blocks.append(block)
        self._waiting += len(block)
        self.weight += len(block)
        if self._waiting >= _FITS_CACHE:
            self._make_rows()

    def counts(self) -> Iterator[tuple[bytes, list[int]]]:
        """Yield blocks of distinct lines with their counts. Very rarely a line comes twice."""
        self._make_rows()
        for width in sorted(self._rows):
            rows, bounds = _distinct(np.concatenate(self._rows.pop(width)))
            step = _FITS_CACHE // 8 // width + 1
            for start in range(0, len(rows), step):
                counts = np.diff(bounds[start : start + step + 1]).tolist()
                yield _as_lines(rows[start : start + step]), counts

    def _make_rows(self) -> None:
        block, self._blocks = b"".join(self._blocks), []
        self.weight, self._waiting = self.weight - self._waiting, 0
        ends = np.flatnonzero(np.frombuffer(block, np.uint8) == NEWLINE)
        starts = line_starts(ends)
        sizes, width = ends - starts, 8
        while len(sizes):
            fits = sizes <= width
            if len(chosen := np.flatnonzero(fits)):
                rows = padded_rows(block, starts[chosen], sizes[chosen], width)
                self._rows[width].append(rows)
                self.weight += 2 * rows.nbytes
                longer = np.flatnonzero(~fits)
                starts, sizes = starts[longer], sizes[longer]
            width *= 2


def _distinct(rows: Ints) -> tuple[Ints, Ints]:
    """Return one of each run of equal rows once they are sorted, and the bounds of the runs."""
    heads = np.ones(len(rows) + 1, bool)
    if rows.shape[1] == 1:
        rows.sort(axis=0)
        heads[1:-1] = rows[1:, 0] != rows[:-1, 0]
        bounds = np.flatnonzero(heads)
        return rows[bounds[:-1]], bounds
    order = _by_hash(rows)
    step = _FITS_CACHE // rows[0].nbytes + 1
    for start in range(1, len(rows), step):
        texts = rows.take(order[start - 1 : start + step], 0).view(f"S{rows[0].nbytes}")[:, 0]
        heads[start : start + len(texts) - 1] = texts[1:] != texts[:-1]
    bounds = np.flatnonzero(heads)
    return rows.take(order[bounds[:-1]], 0), bounds


def _by_hash(rows: Ints) -> Ints:
    """Return an order in which equal rows are together, unless another has the same hash."""
    factors = np.full(rows.shape[1], _MULTIPLIER, np.uint64).cumprod()
    pieces = np.array_split(rows, min(rows.nbytes // _FITS_CACHE + 1, len(rows)))
    packed = np.concatenate([(piece ^ piece >> 29) @ factors for piece in pieces])
    positions = np.uint64((1 << len(rows).bit_length()) - 1)
    packed &= ~positions
    packed |= np.arange(len(rows), dtype=np.uint64)
    packed.sort()
    packed &= positions
    return packed.view(np.int64)


def _as_lines(rows: Ints) -> bytes:
    ends = np.full((len(rows), 1), NEWLINE, np.uint8)
    return np.hstack([rows.view(np.uint8), ends]).tobytes().translate(None, b"\0")

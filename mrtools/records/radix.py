"""A stable sort of rows by spans of bytes, a few bytes at a time.

numpy sorts 64-bit integers in about 12 ns each, and nothing else nearly as fast. So each pass
packs a row's tie group, its next few bytes and its position into one integer. Only rows that
still tie go on to the next pass.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from mrtools.records.spans import Ints, windows

#: With fewer rows than this, or after so many passes, sorted() is quicker.
_FEW_ROWS, _MOST_PASSES = 200, 24
_FIRST_BYTES = np.array([(1 << 64) - (1 << 64 - 8 * count) for count in range(9)], np.uint64)
#: Zero pads a span that has ended. No span holds a line end, so the bytes below it can move up.
_WITHOUT_ZERO = bytes.maketrans(bytes(range(10)), bytes(range(1, 11)))


def dense_ranks(items: Sequence[Any]) -> Ints:
    """Return for each item how many distinct items are smaller."""
    ranks = {item: rank for rank, item in enumerate(sorted(set(items)))}
    return np.fromiter(map(ranks.__getitem__, items), np.uint64, len(items))


class Ranking:
    """An order of a block's rows. Each sort settles only what the earlier ones left tied."""

    def __init__(self, block: bytes, rows: int) -> None:
        self._data = (block.translate(_WITHOUT_ZERO) if b"\0" in block else block) + bytes(8)
        self.order = np.arange(rows)
        #: Whether the row at each place differs from the one before, and True after the last.
        self.heads = np.zeros(rows + 1, bool)
        self.heads[[0, -1]] = True

    def by_numbers(self, numbers: Ints, *, reverse: bool = False) -> None:
        """Sort by a number for each row, from 0 to the number of rows."""
        places = np.flatnonzero(~(self.heads[:-1] & self.heads[1:]))
        self._by_numbers(places, numbers[self.order[places]], reverse)

    def by_bytes(self, starts: Ints, ends: Ints, *, reverse: bool = False) -> None:
        """Sort by a span for each row."""
        places = np.flatnonzero(~(self.heads[:-1] & self.heads[1:]))
        rows, words = self.order[places], windows(self._data, ">u8")
        at = starts[rows]
        left = ends[rows] - at
        for _ in range(_MOST_PASSES):
            if len(places) < _FEW_ROWS:
                break
            word, heads = words[at] & _FIRST_BYTES.take(left, mode="clip"), self.heads[places]
            differences = (word[1:] ^ word[:-1]) * ~heads[1:]
            step = shared = (64 - int(differences.max()).bit_length()) // 8
            size = _spare_bits(heads) // 8
            if shared + size <= 8:
                digits = (~word if reverse else word) << 8 * shared >> 64 - 8 * size
                moves, step = self._sort(places, digits, 8 * size), shared + size
                at, left = at[moves], left[moves]
            tied = np.flatnonzero((left >= step) & ~(self.heads[places] & self.heads[places + 1]))
            places, at, left = places[tied], at[tied] + step, left[tied] - step
        rests = map(slice, at.tolist(), (at + left).tolist())
        self._by_numbers(places, dense_ranks(list(map(self._data.__getitem__, rests))), reverse)

    def _by_numbers(self, places: Ints, numbers: Ints, reverse: bool) -> None:
        if not len(places):
            return
        numbers = (numbers.max() - numbers if reverse else numbers).astype(np.uint64)
        bits = int(numbers.max()).bit_length()
        while bits:
            size = min(_spare_bits(self.heads[places]), bits)
            bits -= size
            numbers = numbers[self._sort(places, numbers >> bits, size)] & (1 << bits) - 1

    def _sort(self, places: Ints, digits: Ints, bits: int) -> Ints:
        """Sort each group of tied rows by *digits*, and return how *places* were permuted."""
        index_bits = len(places).bit_length()
        packed = self.heads[places].cumsum(dtype=np.uint64) - 1
        packed <<= bits
        packed |= digits
        packed <<= index_bits
        packed |= np.arange(len(places), dtype=np.uint64)
        packed.sort()
        moves: Ints = (packed & (1 << index_bits) - 1).view(np.int64)
        packed >>= index_bits
        self.order[places] = self.order[places][moves]
        self.heads[places[1:]] = packed[1:] != packed[:-1]
        return moves


def _spare_bits(heads: Ints) -> int:
    """Return how much of 64 bits is left beside a row's group and its position."""
    return 64 - (int(np.count_nonzero(heads)) - 1).bit_length() - len(heads).bit_length()

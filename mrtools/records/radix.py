"""A stable sort of rows by spans of bytes, a few bytes at a time.

numpy sorts 64-bit integers in about 12 ns each, and nothing else nearly as fast. So each pass
packs a row's tie group, its next few bytes and its position into one integer. Only rows that
still tie go on to the next pass.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from mrtools.records.spans import Ints, first_words, gather

#: With fewer rows than this, or after so many passes, sorted() is quicker.
_FEW_ROWS, _MOST_PASSES = 200, 24
#: Zero pads a span that has ended. No span holds a line end, so the bytes below it can move up.
_WITHOUT_ZERO = bytes.maketrans(bytes(range(10)), bytes(range(1, 11)))


def dense_ranks(items: Sequence[Any]) -> Ints:
    """Return for each item how many distinct items are smaller."""
    ranks = {item: rank for rank, item in enumerate(sorted(set(items)))}
    return np.fromiter(map(ranks.__getitem__, items), np.uint64, len(items))


class _Rest(NamedTuple):
    """Places in the order that still tie, and the unread part of the span at each."""

    places: Ints
    starts: Ints
    sizes: Ints

    def after(self, count: int) -> _Rest:
        """Return what is left past *count* bytes that settle nothing."""
        rows = np.flatnonzero(self.sizes >= count) if self.sizes.min() < count else slice(None)
        return _Rest(self.places[rows], self.starts[rows] + count, self.sizes[rows] - count)


_NO_REST = _Rest(*np.empty((3, 0), np.int64))


class Ranking:
    """An order of a block's rows. Each sort settles only what the earlier ones left tied."""

    def __init__(self, block: bytes, rows: int) -> None:
        self._data = block.translate(_WITHOUT_ZERO) if b"\0" in block else block
        self.order = np.arange(rows)
        #: Whether the row at each place differs from the one before, and True after the last.
        self.heads = np.zeros(rows + 1, bool)
        self.heads[[0, -1]] = True

    def by_numbers(self, numbers: Ints, *, reverse: bool = False) -> None:
        """Sort by an unsigned 64-bit number for each row."""
        places = self._tied()
        self._by_numbers(places, numbers[self.order[places]], reverse)

    def by_bytes(self, starts: Ints, ends: Ints, *, reverse: bool = False) -> None:
        """Sort by a span for each row."""
        places = self._tied()
        rows = self.order[places] if self.heads[1:-1].any() else slice(None)
        rest = _Rest(places, starts[rows], ends[rows] - starts[rows])
        for _ in range(_MOST_PASSES):
            if len(rest.places) < _FEW_ROWS:
                break
            rest = self._by_word(rest, reverse)
        texts = map(slice, rest.starts.tolist(), (rest.starts + rest.sizes).tolist())
        ranks = dense_ranks(list(map(self._data.__getitem__, texts)))
        self._by_numbers(rest.places, ranks, reverse)

    def ties_agree(self, starts: Ints, ends: Ints) -> bool:
        """Return whether rows that tie have the same bytes in their spans."""
        later = np.flatnonzero(~self.heads)
        if not len(later):
            return True
        rows, before = self.order[later], self.order[later - 1]
        return gather(self._data, starts[rows], ends[rows]) == gather(
            self._data, starts[before], ends[before]
        )

    def _tied(self) -> Ints:
        return np.flatnonzero(~(self.heads[:-1] & self.heads[1:]))

    def _by_word(self, rest: _Rest, reverse: bool) -> _Rest:
        """Sort by up to 8 more bytes, and return what is still to be sorted."""
        places, starts, sizes = rest
        word, heads = first_words(self._data, starts, sizes), self.heads.take(places)
        shared, size = (64 - _differing_bits(word, heads)) // 8, _spare_bits(heads) // 8
        if (step := shared + size) > 8:  # too little of this word is left to be worth a sort
            return rest.after(shared) if sizes.max() > shared else _NO_REST
        digits = (~word if reverse else word) << 8 * shared >> 64 - 8 * size
        moves, is_tied = self._sort(places, heads, digits, 8 * size)
        if (longest := sizes.max()) <= step:
            return _NO_REST
        tied = np.flatnonzero(is_tied & (sizes >= step)[moves])
        moves = moves[tied]
        if longest <= 8:  # the rest is in this word too
            self._by_numbers(places[tied], word[moves], reverse)
            return _NO_REST
        return _Rest(places[tied], starts[moves] + step, sizes[moves] - step)

    def _by_numbers(self, places: Ints, numbers: Ints, reverse: bool) -> None:
        numbers = ~numbers if reverse else numbers
        while len(places) and (bits := _differing_bits(numbers, heads := self.heads[places])):
            size = min(_spare_bits(heads), bits)
            moves, is_tied = self._sort(places, heads, numbers << 64 - bits >> 64 - size, size)
            tied = np.flatnonzero(is_tied)
            places, numbers = places[tied], numbers[moves[tied]]

    def _sort(self, places: Ints, heads: Ints, digits: Ints, bits: int) -> tuple[Ints, Ints]:
        """Sort each group of ties by *digits*. Return how rows moved, and which still tie."""
        index_bits = len(places).bit_length()
        packed = digits
        if heads[1:].any():
            packed |= heads.cumsum(dtype=np.uint64) - 1 << bits
        packed <<= index_bits
        packed |= np.arange(len(places), dtype=np.uint64)
        packed.sort()
        moves = (packed & (1 << index_bits) - 1).view(np.int64)
        packed >>= index_bits
        differs = np.ones(len(places) + 1, bool)
        np.not_equal(packed[1:], packed[:-1], out=differs[1:-1])
        if len(places) == len(self.order):
            self.order, self.heads = self.order.take(moves), differs
        else:
            self.order[places], self.heads[places] = self.order[places[moves]], differs[:-1]
        return moves, ~(differs[1:] & differs[:-1])


def _differing_bits(numbers: Ints, heads: Ints) -> int:
    """Return how many low bits it takes to tell apart the numbers within each group."""
    differences = numbers[1:] ^ numbers[:-1]
    differences[np.flatnonzero(heads[1:])] = 0
    return int(differences.max()).bit_length()


def _spare_bits(heads: Ints) -> int:
    """Return how much of 64 bits is left beside a row's group and its position."""
    return 64 - (int(np.count_nonzero(heads)) - 1).bit_length() - len(heads).bit_length()

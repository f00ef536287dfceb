"""Hadoop's comparator and partitioners for a whole block of keys at once.

Whole fields that every key has are handled in arrays. The rest goes to the general rules.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mrtools.records.framing import to_lines
from mrtools.records.keyfields import Span
from mrtools.records.ordering import Comparator
from mrtools.records.partitioning import Partitioner
from mrtools.records.radix import Ranking, dense_ranks
from mrtools.records.spans import Fields, Ints, gather, java_hashes, plain_floats, slices

_FITS_CACHE = 1 << 16
_SIGN = np.uint64(1 << 63)


class Keys(NamedTuple):
    """The keys that begin the lines of a block."""

    block: bytes
    fields: Fields
    ends: Ints

    @classmethod
    def alone(cls, block: bytes, separator: str) -> Keys:
        fields = Fields(block, separator[0])
        return cls(block, fields, fields.ends)

    def texts(self) -> list[str]:
        return to_lines(gather(self.block, self.fields.starts, self.ends))

    def locate(self, spans: Sequence[Span], separator: str) -> list[tuple[Ints, Ints]]:
        """Return where each span starts and ends in each key, or nothing if that is not plain."""
        if len(separator) != 1 or not all(span.is_whole_fields for span in spans):
            return []
        start_of, end_of = self.fields.start_of, self.fields.end_of
        found = [
            (start_of(s.first_field), np.minimum(end_of(s.last_field), self.ends)) for s in spans
        ]
        return found if all((starts < self.ends).all() for starts, _ in found) else []


def compared(keys: Keys, comparator: Comparator) -> Ranking:
    """Return the order of *keys*."""
    ranking = Ranking(keys.block, len(keys.ends))
    located = keys.locate(comparator.spans, comparator.separator)
    settled = located and all(
        _by_span(ranking, keys.block, span, *where)
        for span, where in zip(comparator.spans, located)
    )
    if settled:
        ranking.by_bytes(keys.fields.starts, keys.ends)
    else:  # what has been sorted so far is right, as far as it goes
        ranking.by_numbers(dense_ranks(comparator.rank(keys.texts())))
    return ranking


def partitioned(keys: Keys, partitioner: Partitioner, count: int) -> Ints:
    """Return the partition of each of *keys*."""
    located = [(keys.fields.starts, keys.ends)]
    if partitioner.kind != "text":
        located = keys.locate(partitioner.spans, partitioner.separator)
        if not (located and keys.block.isascii()):
            return np.array(partitioner.assign(keys.texts(), count))
    hashes = np.full(len(keys.ends), partitioner.kind == "text", np.uint32)
    for starts, ends in located:
        hashes = java_hashes(keys.block, starts, ends, hashes)
    return (hashes & 0x7FFFFFFF) % count


def _by_span(ranking: Ranking, block: bytes, span: Span, starts: Ints, ends: Ints) -> bool:
    """Sort by one span, unless it holds numbers that floats would put in another order."""
    if not span.numeric:
        ranking.by_bytes(starts, ends, reverse=span.reverse)
        return True
    numbers = np.empty(len(starts))
    for rows in slices(ends - starts + 1, _FITS_CACHE):
        if not (found := plain_floats(gather(block, starts[rows], ends[rows]))):
            return False
        numbers[rows] = np.fromiter(found, float, len(found)) + 0.0  # -0.0 becomes 0.0
    bits = numbers.view(np.uint64)
    ranking.by_numbers(np.where(bits & _SIGN, ~bits, bits | _SIGN), reverse=span.reverse)
    return ranking.ties_agree(starts, ends)  # Hadoop has its own ways with 1.5 and 1.50

"""Hadoop's comparator and partitioners for a whole block of keys at once.

Whole fields that every key has are handled in arrays. The rest goes to the general rules.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from mrtools.records.framing import to_lines
from mrtools.records.keyfields import Span
from mrtools.records.ordering import Comparator, number_rank
from mrtools.records.partitioning import Partitioner
from mrtools.records.radix import Ranking, dense_ranks
from mrtools.records.spans import Fields, Ints, gather, java_hashes


def compared(keys: bytes, comparator: Comparator) -> Ranking:
    """Return the order of a block of keys."""
    fields = Fields(keys, comparator.separator[0])
    ranking = Ranking(keys, len(fields.ends))
    if not (located := _locate(fields, comparator.spans, comparator.separator)):
        ranking.by_numbers(dense_ranks(comparator.rank(to_lines(keys))))
        return ranking
    for span, (starts, ends) in zip(comparator.spans, located):
        if span.numeric:
            ranking.by_numbers(_numeric_ranks(keys, starts, ends), reverse=span.reverse)
        else:
            ranking.by_bytes(starts, ends, reverse=span.reverse)
    ranking.by_bytes(fields.starts, fields.ends)
    return ranking


def partitioned(keys: bytes, partitioner: Partitioner, count: int) -> Ints:
    """Return the partition of each of a block of keys."""
    fields = Fields(keys, partitioner.separator[0])
    hashes = np.full(len(fields.ends), partitioner.kind == "text", np.uint32)
    if partitioner.kind == "text":
        hashes = java_hashes(keys, fields.ends - fields.starts, hashes)
    elif keys.isascii() and (located := _locate(fields, partitioner.spans, partitioner.separator)):
        for starts, ends in located:
            hashes = java_hashes(gather(keys, starts, ends), ends - starts, hashes)
    else:
        return np.array(partitioner.assign(to_lines(keys), count))
    return (hashes & 0x7FFFFFFF) % count


def _locate(fields: Fields, spans: Sequence[Span], separator: str) -> list[tuple[Ints, Ints]]:
    """Return where each span starts and ends in each key, or nothing if that is not plain."""
    if len(separator) != 1 or not all(span.is_whole_fields for span in spans):
        return []
    found = [(fields.start_of(span.first_field), fields.end_of(span.last_field)) for span in spans]
    return found if all((starts < fields.ends).all() for starts, _ in found) else []


def _numeric_ranks(keys: bytes, starts: Ints, ends: Ints) -> Ints:
    """Return each span's place among the numbers, reading each distinct text once."""
    alike = Ranking(keys, len(starts))
    alike.by_bytes(starts, ends)
    heads = alike.heads[:-1]
    distinct = alike.order[heads]
    ranks = np.empty(len(starts), np.uint64)
    ranks[alike.order] = _number_order(gather(keys, starts[distinct], ends[distinct]))[
        heads.cumsum() - 1
    ]
    return ranks


def _number_order(block: bytes) -> Ints:
    texts = to_lines(block)
    if not block.translate(None, b"0123456789.-\n"):
        with suppress(ValueError):
            numbers, ranks = np.unique(np.fromiter(map(float, texts), float), return_inverse=True)
            if len(numbers) == len(texts):  # Hadoop has its own ways with equal numbers
                return ranks
    return dense_ranks(list(map(number_rank, texts)))

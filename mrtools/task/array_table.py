"""A Table that holds only offsets into its block, in numpy arrays."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mrtools.plan.layout import Layout
from mrtools.records.array_keys import Keys, compared, partitioned
from mrtools.records.radix import Ranking
from mrtools.records.spans import Fields, Ints, gather, slices
from mrtools.task.tables import Census

_PIECE = 1 << 17


@dataclass(frozen=True)
class ArrayTable:
    data: bytes
    layout: Layout
    starts: Ints
    key_ends: Ints
    ends: Ints
    #: Whether each line begins a group. Until sorted(), every line does.
    heads: Ints
    #: Until lines are moved or left out: where their fields are.
    fields: Fields | None = None

    @classmethod
    def of(cls, block: bytes, layout: Layout) -> ArrayTable:
        framing = layout.map_output
        fields = Fields(block, framing.separator[0])
        if len(framing.separator) == 1:
            key_ends = fields.end_of(framing.fields)
        else:
            key_ends = fields.starts + list(map(len, framing.split(block)[0]))
        heads = np.ones(len(key_ends), bool)
        return cls(block, layout, fields.starts, key_ends, fields.ends, heads, fields)

    @cached_property
    def size(self) -> int:
        return int((self.ends - self.starts).sum()) + len(self.ends)

    def sorted(self) -> ArrayTable:
        if comparator := self.layout.comparator:
            ranking = compared(self._keys(comparator.separator), comparator)
        else:
            ranking = Ranking(self.data, len(self.starts))
            ranking.by_bytes(self.starts, self.key_ends)
        heads = ranking.heads[:-1].copy()
        if self.layout.sort_values:
            ranking.by_bytes(self.key_ends, self.ends)
        return self._select(ranking.order, heads)

    def dealt(self, partitions: int) -> dict[int, list[bytes]]:
        partitioner = self.layout.partitioner
        assigned = partitioned(self._keys(partitioner.separator), partitioner, partitions)
        # Small integers get a radix sort.
        assigned = assigned.astype(np.min_scalar_type(partitions))
        if len(assigned) < len(self.starts):  # there is one for each group
            assigned = assigned.repeat(self._sizes())
        order = assigned.argsort(kind="stable")
        starts, ends, assigned = self.starts[order], self.ends[order], assigned[order]
        sizes, hands = ends - starts + 1, defaultdict(list)
        # Small partitions are gathered together, and then cut apart.
        for rows in slices(sizes, _PIECE):
            block, numbers = gather(self.data, starts[rows], ends[rows]), assigned[rows]
            firsts = np.flatnonzero(np.append(True, numbers[1:] != numbers[:-1]))
            bounds = [0, *np.add.reduceat(sizes[rows], firsts).cumsum().tolist()]
            for number, start, end in zip(numbers[firsts].tolist(), bounds, bounds[1:]):
                hands[number].append(block[start:end])
        return hands

    def pieces(self) -> Iterator[ArrayTable]:
        if self.size <= _PIECE:
            return iter([self])
        cuts = slices(self.ends - self.starts + 1, _PIECE)
        return (self._select(rows, np.append(True, self.heads[rows][1:])) for rows in cuts)

    def block(self) -> bytes:
        return gather(self.data, self.starts, self.ends)

    def sizes(self) -> list[int]:
        return self._sizes().tolist()  # type: ignore[no-any-return]

    def census(self, largest: int) -> Census:
        sizes = self._sizes()
        chosen = {0: int(sizes[0]), len(sizes) - 1: int(sizes[-1])}
        for _ in range(largest):
            chosen.setdefault(group := int(sizes.argmax()), int(sizes[group]))
            sizes[group] = 0
        return Census(len(self.starts), len(sizes), chosen)

    def rejoined(self, joiner: str | None) -> bytes:
        framing = self.layout.map_output
        if joiner == framing.separator and (self.key_ends < self.ends).all():
            return self.block()
        return framing.rejoin(self.block(), joiner)

    def keys(self) -> bytes:
        return gather(self.data, self.starts[self.heads], self.key_ends[self.heads])

    def key(self, group: int) -> bytes:
        row = self._bounds[:-1][group]
        return self.data[self.starts[row] : self.key_ends[row]]

    def values(self) -> bytes:
        starts = self.key_ends + len(self.layout.map_output.separator)
        return gather(self.data, np.minimum(starts, self.ends), self.ends)

    def _keys(self, separator: str) -> Keys:
        if self.fields and separator == self.layout.map_output.separator:
            return Keys(self.data, self.fields, self.key_ends)
        return Keys.alone(self.keys(), separator)

    def _sizes(self) -> Ints:
        return np.diff(self._bounds)

    @cached_property
    def _bounds(self) -> Ints:
        return np.flatnonzero(np.append(self.heads, True))

    def _select(self, rows: Ints | slice, heads: Ints) -> ArrayTable:
        offsets = self.starts[rows], self.key_ends[rows], self.ends[rows]
        return ArrayTable(self.data, self.layout, *offsets, heads)

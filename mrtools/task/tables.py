"""Lines cut into keys and values, as the shuffle sorts and deals them.

This plain Python form needs no library and no time to start, so it serves nodes and small inputs.
ArrayTable gives the same answers several times faster.
"""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from heapq import nlargest
from itertools import chain, compress, count
from operator import ne, sub
from typing import Any, NamedTuple, Protocol

from mrtools.plan.layout import Layout, Rank
from mrtools.records import acceleration
from mrtools.records.framing import NO_VALUE, to_block, to_lines
from mrtools.records.lines import in_pieces


class Census(NamedTuple):
    lines: int
    groups: int
    #: By position: the sizes of the first group, the last and the few largest.
    sizes: dict[int, int]


class Table(Protocol):
    """One or more lines. Neighbours with the same key form a group."""

    @property
    def size(self) -> int:
        """Return the number of bytes in the lines."""

    def sorted(self) -> Table:
        """Return the lines in the step's order. Those that tie keep theirs."""

    def dealt(self, partitions: int) -> dict[int, list[bytes]]:
        """Return blocks of the lines of each partition that has any, in their order here."""

    def pieces(self) -> Iterator[Table]:
        """Yield the lines in pieces small enough to decode within the CPU's cache."""

    def block(self) -> bytes: ...

    def sizes(self) -> list[int]:
        """Return the number of lines in each group."""

    def census(self, largest: int) -> Census: ...

    def rejoined(self, joiner: str | None) -> bytes:
        """Return the lines with *joiner* between key and value, as Framing.rejoin() does."""

    def keys(self) -> bytes:
        """Return the key of each group, as a block of lines."""

    def key(self, group: int) -> bytes: ...

    def values(self) -> bytes:
        """Return the value of each line, as a block of lines."""


class ListTable:
    def __init__(self, block: bytes, layout: Layout) -> None:
        self._block, self._layout = block, layout
        self.size = len(block)

    @cached_property
    def _columns(self) -> tuple[list[str], list[str]]:
        return self._layout.map_output.split(self._block)

    @cached_property
    def _starts(self) -> list[int]:
        return group_starts(self._columns[0])

    def ranks(self) -> list[Rank]:
        """Return what each line sorts by."""
        return self._layout.ranks(self._columns[0], to_lines(self._block))

    def sorted(self) -> Table:
        groups = piles(self._block, self._columns[0])
        if comparator := self._layout.comparator:
            groups = dict(zip(comparator.rank(list(groups)), groups.values()))
        ordered = list(map(groups.__getitem__, sorted(groups)))
        if self._layout.sort_values:
            deque(map(list.sort, ordered), maxlen=0)
        return ListTable(to_block(chain.from_iterable(ordered)), self._layout)

    def dealt(self, partitions: int) -> dict[int, list[bytes]]:
        assigned = self._layout.partitioner.assign(self._columns[0], partitions)
        return {number: [to_block(lines)] for number, lines in piles(self._block, assigned).items()}

    def pieces(self) -> Iterator[Table]:
        return (ListTable(block, self._layout) for block in in_pieces(self._block))

    def block(self) -> bytes:
        return self._block

    def sizes(self) -> list[int]:
        return list(map(sub, [*self._starts[1:], len(self._columns[0])], self._starts))

    def census(self, largest: int) -> Census:
        sizes = self.sizes()
        chosen = 0, len(sizes) - 1, *nlargest(largest, range(len(sizes)), key=sizes.__getitem__)
        return Census(sum(sizes), len(sizes), {group: sizes[group] for group in chosen})

    def rejoined(self, joiner: str | None) -> bytes:
        return self._layout.map_output.rejoin(self._block, joiner)

    def keys(self) -> bytes:
        return to_block(map(self._columns[0].__getitem__, self._starts))

    def key(self, group: int) -> bytes:
        return self._columns[0][self._starts[group]].encode("latin-1")

    def values(self) -> bytes:
        values = self._columns[1]
        return to_block([v.strip(NO_VALUE) for v in values] if NO_VALUE in values else values)


def piles(block: bytes, labels: Iterable[Any]) -> dict[Any, list[str]]:
    """Return the lines of *block* by their labels."""
    found: dict[Any, list[str]] = defaultdict(list)
    deque(map(list.append, map(found.__getitem__, labels), to_lines(block)), maxlen=0)
    return found


def group_starts(keys: Sequence[Any]) -> list[int]:
    """Return the position of each key that differs from the one before it."""
    return [0, *compress(count(1), map(ne, keys, keys[1:]))] if keys else []


def blocks_of(table: Table) -> Iterator[bytes]:
    return (piece.block() for piece in table.pieces())


def table_of(block: bytes, layout: Layout) -> Table:
    if not acceleration.repays(3 * len(block)):  # it saves more here than on JSON
        return ListTable(block, layout)
    from mrtools.task.array_table import ArrayTable

    return ArrayTable.of(block, layout)

"""Shuffling many JSON values of one key as one line, where a few keys have them all.

In place of a value, such a line has a mark, the number of values, and an array of them.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import accumulate, chain
from typing import Any

from mrtools.plan.layout import Layout
from mrtools.records.framing import paired, to_block, to_lines
from mrtools.task.batches import weigh
from mrtools.task.jsontext import Json
from mrtools.task.tables import ListTable, Table

#: JSON never holds it.
_MARK = "\x1e"
#: Runs are searched for line ends, so a line holds values of only about this many bytes.
_LINE_WEIGHT = 1 << 15
#: This many values at once are spelt in the quickest way, which needs numpy and msgspec.
_WORTH_IMPORTS = 8192


def packed(library: Json, key_texts: Iterable[str], groups: Iterable[Iterable[Any]]) -> bytes:
    """Return a line for each key with all its values, or several if they are very many."""
    lists = [group if type(group) is list else list(group) for group in groups]
    longest = max(lists, key=len)
    most = _LINE_WEIGHT * len(longest) // weigh(longest) or 1
    keys, rows = [], []
    for key, values in zip(key_texts, lists):
        for start in range(0, len(values), most):
            keys.append(key)
            rows.append(values[start : start + most])
    arrays = to_lines(library.dump_lines(None, rows, exact=sum(map(len, rows)) < _WORTH_IMPORTS))
    return paired(keys, [f"{_MARK}{len(row)}{text}" for row, text in zip(rows, arrays)])


def unpacked(tables: Iterable[Table], layout: Layout) -> Iterator[Table]:
    """Yield sorted *tables* in pieces, each of which knows if it has such lines."""
    for table in tables:
        for piece in table.pieces():
            block = piece.block()
            yield PackedTable(block, layout) if _MARK.encode() in block else piece


class PackedTable(ListTable):
    """Its sizes and its block are those of a line for each value."""

    def groups(self, load_lines: Callable[[bytes], list[Any]]) -> list[Iterable[Any]]:
        """Return the decoded values of each key."""
        counts, texts = zip(*self._arrays)
        lists = load_lines(to_block(texts))
        if tuple(map(len, lists)) != counts:
            raise ValueError("a line does not hold exactly one JSON value")
        return [chain.from_iterable(lists[start:end]) for start, end in self._bounds]

    def sizes(self) -> list[int]:
        before = [0, *accumulate(count for count, _ in self._arrays)]
        return [before[end] - before[start] for start, end in self._bounds]

    def pieces(self) -> Iterator[Table]:
        return iter([self])

    def block(self) -> bytes:
        lines = []
        for line, key, value in zip(to_lines(self._block), *self._columns):
            if value.startswith(_MARK):
                values = json.loads(_array(value)[1].encode("latin-1"))
                lines += [f"{key}\t{json.dumps(each)}" for each in values]
            else:
                lines.append(line)
        return to_block(lines)

    @cached_property
    def _arrays(self) -> list[tuple[int, str]]:
        return list(map(_array, self._columns[1]))

    @cached_property
    def _bounds(self) -> list[tuple[int, int]]:
        return list(zip(self._starts, [*self._starts[1:], len(self._arrays)]))


def _array(value: str) -> tuple[int, str]:
    """Return how many values a line has, and a JSON array of them."""
    if not value.startswith(_MARK):
        return 1, f"[{value}]"
    start = value.index("[")
    return int(value[1:start]), value[start:]

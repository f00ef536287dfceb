"""From sorted lines to the (key, values) that a reducer or combiner is called with."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, chain
from typing import Any

from mrtools.records.framing import Framing
from mrtools.task.codecs import Codec, Records
from mrtools.task.tables import Table, group_starts

#: What tells the first key and the last from others, and each group's decoded key and values.
_Groups = tuple[Any, Any, list[Any], list[Sequence[Any]]]


def regroup(tables: Iterable[Table], codec: Codec) -> Iterator[Records]:
    """Yield each key once. A group that crosses tables is read as the reducer asks for it."""
    parsed = filter(None, (_groups_in(table, codec) for table in tables))
    current = next(parsed, None)

    def continued(identity: Any, values: Sequence[Any]) -> Iterator[Sequence[Any]]:
        nonlocal current
        yield values
        for following in parsed:
            if following[0] == identity:
                del following[2][0]
                yield following[3].pop(0)
            if following[2]:
                current = following
                return
        current = None

    while last := current:
        _, identity, keys, groups = last
        key, values = keys.pop(), groups.pop()
        yield Records(keys, groups)
        pieces = continued(identity, values)
        yield Records([key], [chain.from_iterable(pieces)])
        deque(pieces, maxlen=0)
        if current is last:
            raise RuntimeError("reading this key's values failed, and the job caught the error")


def _groups_in(table: Table, codec: Codec) -> _Groups | None:
    if codec.load_lines:
        with suppress(Exception):  # decoding line by line names the bad one
            keys, values = map(codec.load_lines, (table.keys(), table.values()))
            return (
                table.key(0),
                table.key(-1),
                keys,
                _slices(values, [0, *accumulate(table.sizes())]),
            )
    block = table.block()
    all_keys, all_values, lines = codec.decode(block)
    marks = all_keys
    if codec.keyed:
        texts = Framing().split(block)[0]
        marks = [texts[line].encode("latin-1") for line in lines] if codec.load_lines else texts
    if not (starts := group_starts(marks)):
        return None
    keys = list(map(all_keys.__getitem__, starts))
    return marks[0], marks[-1], keys, _slices(all_values, [*starts, len(marks)])


def _slices(values: Sequence[Any], bounds: list[int]) -> list[Sequence[Any]]:
    return [values[start:end] for start, end in zip(bounds, bounds[1:])]

"""From sorted lines to the (key, values) that a reducer or combiner is called with."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, chain, repeat
from typing import Any

from mrtools.records.framing import Framing, to_lines
from mrtools.task.codecs import Codec, Records
from mrtools.task.jsontext import SCALARS
from mrtools.task.packing import PackedTable
from mrtools.task.tables import Table, group_starts

#: What tells the first key and the last from others, and each group's decoded key and values.
_Groups = tuple[Any, Any, list[Any], list[Iterable[Any]]]
_LARGEST_SHARED = 256


def regroup(tables: Iterable[Table], codec: Codec, *, key_texts: bool = False) -> Iterator[Records]:
    """Yield each key once. A group that crosses tables is read as the reducer asks for it.

    With *key_texts*, keys are not decoded.
    """
    parsed = filter(None, (_groups_in(table, codec, key_texts) for table in tables))
    current = next(parsed, None)

    def continued(identity: Any, values: Iterable[Any]) -> Iterator[Iterable[Any]]:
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


def _groups_in(table: Table, codec: Codec, key_texts: bool) -> _Groups | None:
    if codec.load_lines:
        with suppress(Exception):  # decoding line by line names the bad one
            keys = (to_lines if key_texts else codec.load_lines)(table.keys())
            return table.key(0), table.key(-1), keys, _values_in(table, codec.load_lines)
    block = table.block()
    all_keys, all_values, lines = codec.decode(block)
    marks = all_keys
    if codec.keyed:
        texts = Framing().split(block)[0]
        marks = [texts[line].encode("latin-1") for line in lines] if codec.load_lines else texts
    if not (starts := group_starts(marks)):
        return None
    keys = [marks[start].decode("latin-1") if key_texts else all_keys[start] for start in starts]
    return marks[0], marks[-1], keys, _slices(all_values, [*starts, len(marks)])


def _values_in(table: Table, load_lines: Callable[[bytes], list[Any]]) -> list[Iterable[Any]]:
    if isinstance(table, PackedTable):
        return table.groups(load_lines)
    block, sizes = table.values(), table.sizes()
    first = block[: block.index(b"\n") + 1]
    alike = block.endswith(first) and block == first * (len(block) // len(first))
    if alike and type(value := load_lines(first)[0]) in SCALARS:
        return repeated(value, sizes)
    return _slices(load_lines(block), [0, *accumulate(sizes)])


def repeated(value: Any, sizes: Iterable[int]) -> list[Iterable[Any]]:
    """Return a group of each size, in which all values are *value*."""
    return list(map(_Repeats(value).__getitem__, sizes))


class _Repeats(dict[int, Iterable[Any]]):
    """Small groups of one size share a tuple."""

    def __init__(self, value: Any) -> None:
        self._value = value

    def __missing__(self, size: int) -> Iterable[Any]:
        if size > _LARGEST_SHARED:
            return repeat(self._value, size)
        return self.setdefault(size, (self._value,) * size)


def _slices(values: Sequence[Any], bounds: list[int]) -> list[Iterable[Any]]:
    return [values[start:end] for start, end in zip(bounds, bounds[1:])]

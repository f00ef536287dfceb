"""Holding the pairs of a large split that all have the same value, by counting keys with numpy."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from mrtools.records.lines import count_lines
from mrtools.records.tally import Tally
from mrtools.task.batches import are_repeats
from mrtools.task.codecs import Combine, Records
from mrtools.task.jsontext import Json
from mrtools.task.regroup import repeated


class Counts:
    def __init__(self, json: Json, limit: int, combine: Combine, value: Any) -> None:
        self._json, self.limit, self._combine, self._value = json, limit, combine, value
        #: Strings as they are, and other keys as JSON.
        self._strings, self._encoded = Tally(), Tally()
        self.weight = 0

    def add(self, keys: list[Any], values: list[Any]) -> bool:
        if not are_repeats(values, self._value):
            return False
        if block := _as_lines(keys):
            self._strings.add(block)
        else:
            self._encoded.add(self._json.dump_lines(None, keys))
        self.weight = self._strings.weight + self._encoded.weight
        return True

    def drain(self) -> None:
        tallies = self._strings, self._encoded
        self._strings, self._encoded, self.weight = Tally(), Tally(), 0
        for tally, encoded in zip(tallies, (False, True)):
            if tally.weight:
                self._combine(self._groups(tally), encoded)

    def _groups(self, tally: Tally) -> Iterator[Records]:
        for block, counts in tally.counts():
            yield Records(block.decode().split("\n")[:-1], repeated(self._value, counts))


def _as_lines(keys: list[Any]) -> bytes:
    """Return *keys* as a block for a Tally, or nothing unless all are strings fit for that."""
    try:
        block = "\n".join(keys).encode() + b"\n"
    except (TypeError, UnicodeError):
        return b""
    return block if b"\0" not in block and count_lines(block) == len(keys) else b""

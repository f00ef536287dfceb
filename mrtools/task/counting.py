"""The way from mapper to combiner for a large split, where numpy is in use."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from mrtools.records.lines import count_lines
from mrtools.records.tally import Tally
from mrtools.task.batches import are_repeats, next_batch
from mrtools.task.codecs import Combine, Pairs, Records
from mrtools.task.encoder import Encoder
from mrtools.task.jsontext import Json
from mrtools.task.regroup import repeated
from mrtools.task.sinks import Sink


class CountingBuffer(Sink):
    """Holds only keys while every value is the same small one. From then on pairs go *as_lines*."""

    def __init__(self, json: Json, limit: int, combine: Combine, as_lines: Encoder) -> None:
        super().__init__()
        self._json, self._limit, self._combine, self._as_lines = json, limit, combine, as_lines
        self._only_value: list[Any] = []
        self._counting = True
        #: Strings as they are, and other keys as JSON.
        self._strings, self._encoded = Tally(), Tally()
        #: Those that did not go on as lines.
        self.records = 0

    def write(self, data: bytes) -> None:
        self.flush()
        if data:
            self._stop_counting()
            self._as_lines.write(data)

    def close(self) -> None:
        self.flush()
        self._stop_counting()
        self._as_lines.close()

    def _take(self, pairs: Pairs) -> None:
        self._json.collect(pairs, self.keys, self.values)

    def _pass_on(self) -> int:
        keys, values = self.keys, self.values or [self.constant]
        if not keys:
            return 0
        self._only_value = self._only_value or values[:1]
        if self._counting and are_repeats(values, self._only_value[0]):
            self._count(keys)
        else:
            self._stop_counting()
            self._as_lines.add(keys, self.values or values * len(keys))
            self.batch = self._as_lines.batch
        return len(keys)

    def _count(self, keys: list[Any]) -> None:
        if block := _as_lines(keys):
            self._strings.add(block)
        else:
            self._encoded.add(block := self._json.dump_lines(None, keys))
        self.records += len(keys)
        self.batch = next_batch(self.batch, len(keys), len(block))
        if self._strings.weight + self._encoded.weight >= self._limit:
            self._drain()

    def _stop_counting(self) -> None:
        if self._counting:
            self._counting = False
            self._drain()

    def _drain(self) -> None:
        tallies = self._strings, self._encoded
        self._strings, self._encoded = Tally(), Tally()
        for tally, encoded in zip(tallies, (False, True)):
            if tally.weight:
                self._combine(self._groups(tally), encoded)

    def _groups(self, tally: Tally) -> Iterator[Records]:
        for block, counts in tally.counts():
            yield Records(block.decode().split("\n")[:-1], repeated(self._only_value[0], counts))


def _as_lines(keys: list[Any]) -> bytes:
    """Return *keys* as a block for a Tally, or nothing unless all are strings fit for that."""
    try:
        block = "\n".join(keys).encode() + b"\n"
    except (TypeError, UnicodeError):
        return b""
    return block if b"\0" not in block and count_lines(block) == len(keys) else b""

"""The fast path for JSON protocols: a mapper's pairs are held as objects, and not as lines."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Optional, Protocol

from mrtools.task.batches import are_repeats, next_batch, one_each, weigh
from mrtools.task.codecs import Pairs
from mrtools.task.encoder import Encoder
from mrtools.task.jsontext import Json
from mrtools.task.sinks import Sink

#: So many pairs, or bytes of them, show how best to hold the rest.
_SAMPLE, _SAMPLE_WEIGHT = 4096, 1 << 19


class Holder(Protocol):
    """One way of holding pairs by key."""

    #: The bytes that it may hold, and about how many it does.
    limit: int
    weight: int

    def add(self, keys: list[Any], values: list[Any]) -> bool:
        """Hold pairs, or return False if it cannot. A lone value goes with every key."""

    def drain(self) -> None:
        """Pass on all that it holds."""


#: From some keys, and a list of the value that all of them have, or an empty one.
Choose = Callable[[list[Any], list[Any]], Optional[Holder]]


class PairBuffer(Sink):
    """Gives pairs to the holder that suits them. With none, or after a print, use *as_lines*."""

    def __init__(self, json: Json, limit: int, choose: Choose, as_lines: Encoder) -> None:
        super().__init__()
        self._json, self._choose, self._as_lines = json, choose, as_lines
        self._batch_weight = min(limit // 4, _SAMPLE_WEIGHT)
        #: Keys and values, until the choice is made.
        self._sample: tuple[list[Any], list[Any]] | None = [], []
        self._sample_weight = 0
        self._holder: Holder | None = None
        #: Those that did not go on as lines.
        self.records = 0

    def write(self, data: bytes) -> None:
        self.flush()
        if data:
            self._stop_holding()
            self._as_lines.write(data)

    def end_turn(self) -> None:
        if not (self._holder or self._sample):
            self.flush()
            self._as_lines.close()

    def close(self) -> None:
        self.flush()
        self._stop_holding()
        self._as_lines.close()

    def _take(self, pairs: Pairs) -> None:
        self._json.collect(pairs, self.keys, self.values)

    def _pass_on(self) -> int:
        keys, values = self.keys, self.values or [self.constant]
        if keys and self._sample:
            self._sample[0].extend(keys)
            self._sample[1].extend(one_each(values, keys))
            self._sample_weight += (weight := weigh(keys) + weigh(values))
            self.batch = next_batch(self.batch, len(keys), weight, self._batch_weight)
            if len(self._sample[0]) >= _SAMPLE or self._sample_weight >= self._batch_weight:
                self._end_sample()
        elif keys:
            self._add(keys, values)
        return len(keys)

    def _end_sample(self) -> None:
        sample, self._sample = self._sample, None
        if sample and sample[0]:
            keys, values = sample
            self._holder = self._choose(keys, values[:1] if are_repeats(values, values[0]) else [])
            self._add(keys, values)

    def _add(self, keys: list[Any], values: list[Any]) -> None:
        while holder := self._holder:
            before = holder.weight
            if holder.add(keys, values):
                self.records += len(keys)
                added = holder.weight - before
                self.batch = next_batch(self.batch, len(keys), added, self._batch_weight)
                if holder.weight >= holder.limit:
                    holder.drain()
                return
            holder.drain()
            self._holder = self._choose(keys, [])
        self._as_lines.add(keys, one_each(values, keys))
        self.batch = self._as_lines.batch

    def _stop_holding(self) -> None:
        self._end_sample()
        holder, self._holder = self._holder, None
        if holder:
            holder.drain()

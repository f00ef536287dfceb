"""The fast path for JSON protocols: values go from mapper to combiner with no encoding."""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from itertools import islice, repeat
from operator import mul
from typing import Any

from mrtools.records.lines import LineWriter
from mrtools.task.batches import are_repeats, next_batch, weigh
from mrtools.task.codecs import Codec, Combine, Pairs, Records
from mrtools.task.regroup import repeated
from mrtools.task.sinks import Sink

#: Bytes that a key costs besides its text: a dict slot, a list, and their copies when combining.
_KEY_OVERHEAD = 200
_KEYS_AT_ONCE = 4096


class PairBuffer(Sink):
    """Groups values, each as the combiner would decode it, until they weigh *limit* bytes."""

    def __init__(self, codec: Codec, limit: int, combine: Combine, *, in_order: bool) -> None:
        super().__init__()
        assert codec.json
        self._json, self._limit = codec.json, limit
        self._combine, self._in_order = combine, in_order
        self._printed = LineWriter(
            lambda block: self.consume(zip(*codec.decode(block)[:2])), "the job's output"
        )
        self.records = 0
        self._reset()

    def _reset(self) -> None:
        # While all values are one and the same, as when counting, a key needs only a number.
        self._held: dict[str, Any] = Counter()
        self._only_value: list[Any] | None = []
        # While all keys are strings, they stand for themselves.
        self._keys_encoded = False
        self._weight = 0

    def write(self, data: bytes) -> None:
        self._printed.write(data)

    def close(self) -> None:
        self.flush()
        self._printed.close()
        self._drain()

    def _take(self, pairs: Pairs) -> None:
        self._json.collect(pairs, self.keys, self.values)

    def _pass_on(self) -> int:
        keys, count = self.keys, len(self.keys)
        if not count:
            return 0
        values = self.values or [self.constant]
        counting = self._all_alike(values)
        if not counting:
            self._hold_lists()
            values = self.values or values * count
            if tuple in map(type, values):
                values = [[*value] if type(value) is tuple else value for value in values]
        if not _are_strings(keys):
            self._encode_keys()
        keys = self._json.dump_all(keys) if self._keys_encoded else keys
        self._add(keys, None if counting else values)
        return count

    def _add(self, keys: list[str], values: list[Any] | None) -> None:
        """Hold *keys*, with *values* or else with the only value."""
        before, count = len(self._held), len(keys)
        if values is None:
            self._held.update(keys)  # type: ignore[arg-type]
            size = 8 * count
        else:
            deque(map(list.append, map(self._held.__getitem__, keys), values), maxlen=0)
            size = weigh(values)
        if new := len(self._held) - before:
            sample = list(islice(reversed(self._held), min(new, 8)))
            size += new * (_KEY_OVERHEAD + sum(map(len, sample)) // len(sample))
        self.records += count
        self._weight += size
        self.batch = next_batch(self.batch, count, size, min(self._limit // 4, 1 << 20))
        if self._weight >= self._limit:
            self._drain()

    def _all_alike(self, values: list[Any]) -> bool:
        if self._only_value is None:
            return False
        self._only_value = self._only_value or values[:1]
        return are_repeats(values, self._only_value[0])

    def _hold_lists(self) -> None:
        if only := self._only_value:
            lists = map(mul, repeat(only), self._held.values())
            self._held, self._only_value = defaultdict(list, zip(self._held, lists)), None

    def _encode_keys(self) -> None:
        if not self._keys_encoded:
            pairs = list(zip(self._json.dump_all(list(self._held)), self._held.values()))
            self._held.clear()
            for text, held in pairs:
                self._held[text] += held
            self._keys_encoded = True

    def _drain(self) -> None:
        # Outside ASCII, two strings may be written alike, and read back as one of them.
        if self._in_order or not (self._keys_encoded or all(map(str.isascii, self._held))):
            self._encode_keys()
        held, only, encoded = self._held, self._only_value, self._keys_encoded
        self._reset()
        if held:
            self._combine(self._groups(held, only), encoded)

    def _groups(self, held: dict[str, Any], only: list[Any] | None) -> Iterator[Records]:
        if self._in_order:
            held = {text: held[text] for text in sorted(held)}
        texts, values = iter(held), iter(held.values())
        while keys := list(islice(texts, _KEYS_AT_ONCE)):
            groups = list(islice(values, len(keys)))
            yield Records(keys, repeated(only[0], groups) if only else groups)


def _are_strings(keys: list[Any]) -> bool:
    try:
        "".join(keys)  # several times as fast as looking at each type
    except TypeError:
        return False
    return True

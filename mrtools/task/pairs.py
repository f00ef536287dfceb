"""The fast path for JSON protocols: values go from mapper to combiner with no encoding."""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator
from itertools import chain, islice, repeat
from operator import mul
from typing import TYPE_CHECKING, Any

from mrtools.records import acceleration
from mrtools.records.framing import to_block
from mrtools.records.lines import LineWriter
from mrtools.task.batches import next_batch, weigh
from mrtools.task.codecs import Codec, Pairs, Records

if TYPE_CHECKING:
    from mrtools.task.tally import Tally

#: Bytes that a key costs besides its text: a dict slot, a list, and their copies when combining.
_KEY_OVERHEAD = 200
_REPEATABLE = ({int}, {str}, {type(None)})
_KEYS_AT_ONCE = 2048


class PairBuffer:
    """Groups values, each as the combiner would decode it, until they weigh *limit* bytes."""

    def __init__(
        self,
        codec: Codec,
        limit: int,
        combine: Callable[[Iterator[Records]], None],
        *,
        in_order: bool,
        tallies: bool,
    ) -> None:
        """*tallies* says that there will be enough records to repay importing numpy."""
        assert codec.json
        self._json, self._limit = codec.json, limit
        self._combine, self._in_order = combine, in_order
        self._tallies = tallies and not in_order
        self._batch = 8
        self._printed = LineWriter(
            lambda block: self.consume(zip(*codec.decode(block)[:2])), "the job's output"
        )
        self.write = self._printed.write
        self.records = 0
        self._reset()

    def _reset(self) -> None:
        # While all values are one and the same, as when counting, a key needs only a number.
        self._held: dict[str, Any] = Counter()
        self._only_value: list[Any] | None = []
        # While all keys are strings, they stand for themselves.
        self._keys_encoded = False
        self._weight = 0
        # While both of those hold, this counts the short keys.
        self._tally: Tally | None = None

    def consume(self, pairs: Pairs) -> None:
        pairs = iter(pairs)
        while self._take(islice(pairs, self._batch)):
            pass

    def close(self) -> None:
        self._printed.close()
        self._drain()

    def _take(self, pairs: Iterator[Any]) -> bool:
        keys: list[Any] = []
        if self._only_value and not self._keys_encoded:
            only = self._only_value[0]
            for key, value in pairs:
                if value is not only or type(key) is not str:
                    return self._take_any(chain(zip(keys, repeat(only)), [(key, value)], pairs))
                keys.append(key)
            if self._only_value and self._only_value[0] is only and not self._keys_encoded:
                return self._add(keys, None)
            pairs = zip(keys, repeat(only))  # the job printed other records meanwhile
        return self._take_any(pairs)

    def _take_any(self, pairs: Pairs) -> bool:
        keys: list[Any] = []
        values: list[Any] = []
        all_strings = self._json.collect(pairs, keys, values, as_read=True)
        if keys and self._tally is not None:  # the job has stopped counting
            self._tallies = False
            self._drain()
        if not all_strings:
            self._encode_keys()
        return self._add(self._json.dump_all(keys) if self._keys_encoded else keys, values)

    def _add(self, keys: list[str], values: list[Any] | None) -> bool:
        """Take in a batch. *values* may be None if each is the only value that has come so far."""
        if not keys:
            return False
        before = len(self._held)
        if values is None or self._all_alike(values):
            self._held.update(keys if values else self._untallied(keys))  # type: ignore[arg-type]
            size = 8 * len(keys)
        else:
            deque(map(list.append, map(self._held.__getitem__, keys), values), maxlen=0)
            size = weigh(values)
        if new := len(self._held) - before:
            sample = list(islice(reversed(self._held), min(new, 8)))
            size += new * (_KEY_OVERHEAD + sum(map(len, sample)) // len(sample))
        self.records += len(keys)
        self._weight += size
        self._batch = next_batch(self._batch, len(keys), size, min(self._limit // 4, 1 << 20))
        if self._weight >= self._limit:
            self._drain()
        return True

    def _untallied(self, keys: list[str]) -> list[str]:
        if self._tally is None:
            if not (self._tallies and acceleration.turn_on()):
                return keys
            from mrtools.task.tally import Tally

            self._tally = Tally()
        return self._tally.add(keys)

    def _all_alike(self, values: list[Any]) -> bool:
        if self._only_value is None:
            return False
        only = self._only_value = self._only_value or values[:1]
        if (
            {type(only[0]), *map(type, values)} in _REPEATABLE
            and values.count(only[0]) == len(values)
            and weigh(only) < 100
        ):
            return True
        self._held = defaultdict(list, zip(self._held, map(mul, repeat(only), self._held.values())))
        self._only_value = None
        return False

    def _encode_keys(self) -> None:
        if not self._keys_encoded:
            pairs = list(zip(self._json.dump_all(list(self._held)), self._held.values()))
            self._held.clear()
            for text, held in pairs:
                self._held[text] += held
            self._keys_encoded = True

    def _drain(self) -> None:
        tally = self._tally
        if tally:
            self._held.update(tally.flush())  # type: ignore[arg-type]
        # Outside ASCII, two strings may be written alike, and read back as one of them.
        if self._in_order or not (self._keys_encoded or all(map(str.isascii, self._held))):
            self._encode_keys()
        held, only, encoded = self._held, self._only_value, self._keys_encoded
        self._reset()
        if held:
            counted = chain(
                self._pieces(held, encoded), tally.counts(_KEYS_AT_ONCE) if tally else ()
            )
            self._combine(
                Records(keys, list(map(repeat, repeat(only[0]), values)) if only else values)
                for keys, values in counted
            )

    def _pieces(self, held: dict[str, Any], encoded: bool) -> Iterator[tuple[list[Any], list[Any]]]:
        if self._in_order:
            held = {text: held[text] for text in sorted(held)}
        texts, values = iter(held), iter(held.values())
        while keys := list(islice(texts, _KEYS_AT_ONCE)):
            groups = list(islice(values, len(keys)))
            yield self._json.load_lines(to_block(keys)) if encoded else keys, groups

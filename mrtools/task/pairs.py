"""The fast path for JSON protocols: values go from mapper to combiner with no encoding."""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator
from itertools import chain, islice, repeat
from operator import mul
from typing import TYPE_CHECKING, Any

from mrtools.records.framing import to_block
from mrtools.records.lines import LineWriter
from mrtools.task.batches import next_batch, weigh
from mrtools.task.codecs import Codec, Pairs, Records

if TYPE_CHECKING:
    from mrtools.task.encoder import Encoder
    from mrtools.task.tally import Tally

#: Bytes that a key costs besides its text: a dict slot, a list, and their copies when combining.
_KEY_OVERHEAD = 200
_REPEATABLE = ({int}, {str}, {type(None)})
_KEYS_AT_ONCE = 1024


class PairBuffer:
    """Groups values, each as the combiner would decode it, until they weigh *limit* bytes.

    Where numpy is in use, pass *as_lines*. Sorting lines then beats grouping objects, so pairs go
    there as soon as the job does anything but count.
    """

    def __init__(
        self,
        codec: Codec,
        limit: int,
        combine: Callable[[Iterator[Records]], None],
        as_lines: Encoder | None,
        *,
        in_order: bool,
    ) -> None:
        assert codec.json
        self._json, self._limit = codec.json, limit
        self._combine, self._in_order = combine, in_order
        self._as_lines, self._diverted = as_lines, False
        self._batch = 8
        self._printed = LineWriter(
            lambda block: self.consume(zip(*codec.decode(block)[:2])), "the job's output"
        )
        self.write = self._printed.write
        #: Those that did not go on as lines.
        self.records = 0
        self._reset()

    def _reset(self) -> None:
        # While all values are one and the same, as when counting, a key needs only a number.
        self._held: dict[str, Any] = Counter()
        self._only_value: list[Any] | None = []
        # While all keys are strings, they stand for themselves.
        self._keys_encoded = False
        # While both hold, this counts the short keys.
        self._tally: Tally | None = None
        self._weight = 0

    def consume(self, pairs: Pairs) -> None:
        pairs = iter(pairs)
        while not self._diverted:
            if not self._take(islice(pairs, self._batch)):
                return
        assert self._as_lines
        self._as_lines.consume(pairs)

    def close(self) -> None:
        self._printed.close()
        self._drain()
        if self._as_lines:
            self._as_lines.close()

    def _take(self, pairs: Iterator[Any]) -> bool:
        """Take a batch, and return whether it had any pair."""
        keys: list[Any] = []
        if self._only_value and not self._keys_encoded:
            only = self._only_value[0]
            for key, value in pairs:
                if value is not only or type(key) is not str:
                    return self._take_any(chain(zip(keys, repeat(only)), [(key, value)], pairs))
                keys.append(key)
            if keys and self._only_value and self._only_value[0] is only and not self._keys_encoded:
                self._add(len(keys), self._untallied(keys))
                return True
            pairs = zip(keys, repeat(only))  # the job printed other records meanwhile
        return self._take_any(pairs)

    def _take_any(self, pairs: Pairs) -> bool:
        keys: list[Any] = []
        values: list[Any] = []
        all_strings = self._json.collect(pairs, keys, values, as_read=True)
        if not keys:
            return False
        counting = self._all_alike(values)
        if self._as_lines and (self._diverted or not counting or (self._tally and not all_strings)):
            self._drain()
            self._diverted = True
            self._as_lines.consume(zip(keys, values))
            return True
        if not counting:
            self._hold_lists()
        if not all_strings:
            self._encode_keys()
        keys = self._json.dump_all(keys) if self._keys_encoded else keys
        self._add(len(keys), keys, None if counting else values)
        return True

    def _add(self, count: int, keys: list[str], values: list[Any] | None = None) -> None:
        """Note *count* records. Hold *keys*, with *values* or else with the only value."""
        before = len(self._held)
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
        self._batch = next_batch(self._batch, count, size, min(self._limit // 4, 1 << 20))
        if self._weight >= self._limit:
            self._drain()

    def _untallied(self, keys: list[str]) -> list[str]:
        if self._in_order or not self._as_lines:
            return keys
        if not self._tally:
            from mrtools.task.tally import Tally

            self._tally = Tally()
        return self._tally.add(keys)

    def _all_alike(self, values: list[Any]) -> bool:
        if self._only_value is None:
            return False
        only = self._only_value = self._only_value or values[:1]
        return (
            {type(only[0]), *map(type, values)} in _REPEATABLE
            and values.count(only[0]) == len(values)
            and weigh(only) < 100
        )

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
        tally = self._tally
        if tally:
            self._held.update(tally.flush())  # type: ignore[arg-type]
        # Outside ASCII, two strings may be written alike, and read back as one of them.
        if self._in_order or not (self._keys_encoded or all(map(str.isascii, self._held))):
            self._encode_keys()
        held, only, encoded = self._held, self._only_value, self._keys_encoded
        self._reset()
        if held:
            pieces = chain(
                self._pieces(held, encoded), tally.counts(_KEYS_AT_ONCE) if tally else ()
            )
            self._combine(
                Records(keys, list(map(repeat, repeat(only[0]), groups)) if only else groups)
                for keys, groups in pieces
            )

    def _pieces(self, held: dict[str, Any], encoded: bool) -> Iterator[tuple[list[Any], list[Any]]]:
        if self._in_order:
            held = {text: held[text] for text in sorted(held)}
        texts, values = iter(held), iter(held.values())
        while keys := list(islice(texts, _KEYS_AT_ONCE)):
            groups = list(islice(values, len(keys)))
            yield self._json.load_lines(to_block(keys)) if encoded else keys, groups

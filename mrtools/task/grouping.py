"""Holding a mapper's pairs in a dict, which needs no library and is the quickest for few keys."""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, repeat
from operator import mul
from typing import Any

from mrtools.task.batches import are_repeats, one_each, weigh
from mrtools.task.codecs import Combine, Records
from mrtools.task.jsontext import Json
from mrtools.task.regroup import repeated

#: Bytes that a key costs besides its text: a dict slot, a list, and their copies when combining.
_KEY_OVERHEAD = 200
_KEYS_AT_ONCE = 4096


@dataclass
class Groups:
    json: Json
    limit: int
    combine: Combine
    #: Holds the value of every pair so far, as when counting. Then a key needs only a number.
    only: list[Any]
    #: Keys must come out sorted.
    in_order: bool = False
    #: A job will see the values, so each must be as it would be decoded.
    as_decoded: bool = True

    def __post_init__(self) -> None:
        self._reset()

    def _reset(self) -> None:
        self._held: dict[str, Any] = Counter() if self.only else defaultdict(list)
        # While all keys are strings, they stand for themselves.
        self._keys_encoded = False
        self.weight = 0

    def add(self, keys: list[Any], values: list[Any]) -> bool:
        if self.only and not are_repeats(values, self.only[0]):
            lists = map(mul, repeat(self.only), self._held.values())
            self._held, self.only = defaultdict(list, zip(self._held, lists)), []
        if not self.only:
            values = one_each(values, keys)
            if self.as_decoded and tuple in map(type, values):
                values = [[*value] if type(value) is tuple else value for value in values]
        self.weight += 8 * len(keys) if self.only else weigh(values)
        before = len(self._held)
        if before <= 1 and are_repeats(keys, keys[0]):
            self._held[self._labels(keys[:1])[0]] += len(keys) if self.only else values
        elif self.only:
            self._held.update(self._labels(keys))  # type: ignore[arg-type]
        else:
            deque(map(list.append, map(self._held.__getitem__, self._labels(keys)), values), 0)
        if (new := len(self._held) - before) > 0:
            sample = list(islice(reversed(self._held), min(new, 8)))
            self.weight += new * (_KEY_OVERHEAD + sum(map(len, sample)) // len(sample))
        return True

    def drain(self) -> None:
        # Outside ASCII, two strings may be written alike, and read back as one of them.
        if self.in_order or not (self._keys_encoded or all(map(str.isascii, self._held))):
            self._encode_keys()
        held, encoded = self._held, self._keys_encoded
        self._reset()
        if held:
            self.combine(self._groups(held), encoded)

    def _labels(self, keys: list[Any]) -> list[str]:
        if not _are_strings(keys):
            self._encode_keys()
        return self.json.dump_all(keys) if self._keys_encoded else keys

    def _encode_keys(self) -> None:
        if not self._keys_encoded:
            pairs = list(zip(self.json.dump_all(list(self._held)), self._held.values()))
            self._held.clear()
            for text, held in pairs:
                self._held[text] += held
            self._keys_encoded = True

    def _groups(self, held: dict[str, Any]) -> Iterator[Records]:
        if self.in_order:
            held = {text: held[text] for text in sorted(held)}
        texts, values = iter(held), iter(held.values())
        while keys := list(islice(texts, _KEYS_AT_ONCE)):
            groups = list(islice(values, len(keys)))
            yield Records(keys, repeated(self.only[0], groups) if self.only else groups)


def _are_strings(keys: list[Any]) -> bool:
    try:
        "".join(keys)  # several times as fast as looking at each type
    except TypeError:
        return False
    return True

"""Hadoop's partitioners: which reducer gets a key."""

from __future__ import annotations

from array import array
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from mrtools.records.keyfields import Span, span_columns


@dataclass(frozen=True)
class Partitioner:
    #: Java's hash of a Text key, of key fields, or of a LongWritable key.
    kind: Literal["text", "fields", "long"] = "text"
    spans: tuple[Span, ...] = ()
    separator: str = "\t"

    def assign(self, keys: list[str], reducers: int) -> list[int]:
        """Return the partition of each key."""
        distinct = list(set(keys))
        assigned = ((code & 0x7FFFFFFF) % reducers for code in self._hashes(distinct))
        return list(map(dict(zip(distinct, assigned)).__getitem__, keys))

    def _hashes(self, keys: list[str]) -> Iterable[int]:
        if self.kind == "text":
            return (_java_hash(_signed(key), seed=1) for key in keys)
        if self.kind == "long":
            return [number ^ number >> 32 for number in map(int, keys)]
        if not self.spans:
            return (_java_hash(array("H", _as_java(key).encode("utf-16"))[1:]) for key in keys)
        if not all(map(str.isascii, keys)):
            keys = [_as_java(key).encode().decode("latin-1") for key in keys]
        table = span_columns(keys, self.spans, self.separator)
        return (_java_hash(_signed("".join(filter(None, row)))) for row in zip(*table))


def _as_java(key: str) -> str:
    return key.encode("latin-1").decode("utf-8", "replace")


def _signed(key: str) -> Iterable[int]:
    return array("b", key.encode("latin-1"))


def _java_hash(units: Iterable[int], seed: int = 0) -> int:
    for unit in units:
        seed = (31 * seed + unit) & 0xFFFFFFFF
    return seed

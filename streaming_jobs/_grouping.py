"""Grouping a batch in a mapper, with no Python call for each item."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterable
from typing import Any, TypeVar
from zlib import crc32

T = TypeVar("T")


def group(
    keys: Iterable[Any], items: Iterable[T], groups: dict[Any, list[T]] | None = None
) -> dict[Any, list[T]]:
    """Return the items of each key, added to *groups* if that defaultdict is given."""
    groups = defaultdict(list) if groups is None else groups
    deque(map(list.append, map(groups.__getitem__, keys), items), maxlen=0)
    return groups


def buckets_of(texts: Iterable[str], buckets: int) -> list[int]:
    """Return each text's bucket, which is the same in every process."""
    return [code % buckets for code in map(crc32, map(str.encode, texts))]

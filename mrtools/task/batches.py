"""How many pairs to handle between two looks at the memory they take."""

from __future__ import annotations

from collections.abc import Sequence
from sys import getsizeof
from typing import Any

_LARGEST_BATCH = 4096
_REPEATABLE = ({int}, {str}, {type(None)})


def next_batch(batch: int, count: int, size: float, target: int = 1 << 19) -> int:
    """Return how many pairs to take next, given that the last *count* took *size* bytes."""
    return max(1, min(2 * batch, _LARGEST_BATCH, int(target * count / (size + 1))))


def are_repeats(values: list[Any], only: Any) -> bool:
    """Return whether each of *values* is *only*, which is small and safe to share."""
    return (
        {type(only), *map(type, values)} in _REPEATABLE
        and values.count(only) == len(values)
        and _weight(only) < 100
    )


def one_each(values: list[Any], keys: Sequence[Any]) -> list[Any]:
    """Return a value for each of *keys*, given those or just one for all."""
    return values if len(values) == len(keys) else values * len(keys)


def weigh(items: Sequence[Any]) -> int:
    """Return about how many bytes *items* hold, judging by a sample."""
    sample = items[:: len(items) // 12 | 1]
    return sum(map(_weight, sample)) * len(items) // max(len(sample), 1)


def _weight(item: Any) -> int:
    if isinstance(item, dict):
        return getsizeof(item) + weigh(list(item)) + weigh(list(item.values()))
    return getsizeof(item) + (weigh(item) if isinstance(item, (list, tuple)) else 8)

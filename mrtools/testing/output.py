"""What a job gave in a test, and how it differs from what was expected."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from mrtools.plan.steps import Counters
from mrtools.task.codecs import Pair


class Output:
    """Decoded (key, value) pairs. == ignores their order, and takes a tuple for a list."""

    def __init__(self, pairs: Iterable[Pair], counters: Counters) -> None:
        self.pairs = list(pairs)
        self.counters = counters

    def __iter__(self) -> Iterator[Pair]:
        return iter(self.pairs)

    def __len__(self) -> int:
        return len(self.pairs)

    def __repr__(self) -> str:
        return f"Output({self.pairs!r})"

    def __eq__(self, expected: object) -> bool:
        return isinstance(expected, Iterable) and not self.differences(expected)

    def expect(
        self, expected: Iterable[Any], *, ordered: bool = False, tolerance: float = 0
    ) -> None:
        """Fail unless these are the pairs. *tolerance* for floats is relative or absolute."""
        __tracebackhide__ = True
        if differences := self.differences(expected, ordered=ordered, tolerance=tolerance):
            raise AssertionError("\n".join(["the job's records are not as expected", *differences]))

    def differences(
        self, expected: Iterable[Any], *, ordered: bool = False, tolerance: float = 0
    ) -> list[str]:
        """Return a line for every missing and every unexpected record."""
        wanted = list(expected.items() if isinstance(expected, Mapping) else expected)
        missing, unexpected = _unmatched(wanted, self.pairs, tolerance)
        lines = [f"missing:    {pair!r}" for pair in missing]
        lines += [f"unexpected: {pair!r}" for pair in unexpected]
        if lines or not ordered:
            return lines
        return [
            f"record {number} is {found!r}, not {pair!r}"
            for number, (pair, found) in enumerate(zip(wanted, self.pairs), 1)
            if not _same(pair, found, tolerance)
        ]


def _unmatched(
    wanted: list[Any], found: list[Any], tolerance: float
) -> tuple[list[Any], list[Any]]:
    # Records that look the same are paired at once, so that only the rest are searched.
    left = defaultdict(list)
    for pair in found:
        left[_look(pair)].append(pair)
    doubtful = [pair for pair in wanted if not (left[_look(pair)] and [left[_look(pair)].pop()])]
    unexpected, missing = [pair for pairs in left.values() for pair in pairs], []
    for pair in doubtful:
        matches = (i for i, other in enumerate(unexpected) if _same(pair, other, tolerance))
        if (position := next(matches, None)) is None:
            missing.append(pair)
        else:
            del unexpected[position]
    return missing, unexpected


def _look(item: Any) -> object:
    if isinstance(item, (list, tuple)):
        return tuple(map(_look, item))
    return (
        (type(item), item) if isinstance(item, (str, bytes, int, float, type(None))) else id(item)
    )


def _same(wanted: Any, found: Any, tolerance: float) -> bool:
    if isinstance(wanted, (list, tuple)) and isinstance(found, (list, tuple)):
        pairs = zip(wanted, found)
        return len(wanted) == len(found) and all(_same(a, b, tolerance) for a, b in pairs)
    if isinstance(wanted, dict) and isinstance(found, dict):
        same_keys = wanted.keys() == found.keys()
        return same_keys and all(_same(wanted[k], found[k], tolerance) for k in wanted)
    if isinstance(found, float) and isinstance(wanted, (int, float)):
        both_nan = math.isnan(found) and math.isnan(wanted)
        return both_nan or math.isclose(wanted, found, rel_tol=tolerance, abs_tol=tolerance)
    return bool(wanted == found)

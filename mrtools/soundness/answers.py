"""Whether two outputs are the same answer: as multisets of records, allowing for float error."""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from itertools import chain, repeat, zip_longest
from numbers import Real
from typing import Any, NamedTuple

Read = Callable[[bytes], Any]

_TOLERANCE = 1e-9
#: Subtraction magnifies float error, so numbers that use all their digits may differ by this
#: much of their size, or by this much near zero. The cap keeps timestamps apart.
_MAGNIFIED, _MAGNIFIED_CAP = 1e-6, 0.01
#: Not part of an address or a version number.
_FLOAT = re.compile(r"(?<![\d.])(-?\d+(?:\.\d+(?:[eE][-+]?\d+)?|[eE][-+]\d+))(?!\.?\d)")
#: Pairing records that do not sort alike takes quadratic time, so it stops after this many.
_NEIGHBOURS = 30


class _Parsed(NamedTuple):
    #: The record without its numbers.
    shape: Hashable
    numbers: list[Any]
    line: bytes


def differences(
    one: Sequence[bytes], other: Sequence[bytes], read: Read | None = None, *, tipping: bool = True
) -> tuple[list[bytes], list[bytes]]:
    """Return the lines of each output that have no match in the other.

    With *tipping*, float error may tip a rounded number the other way in the odd record.
    """
    counts, other_counts = Counter(one), Counter(other)
    left = [_parse(line, read) for line in (counts - other_counts).elements()]
    right = [_parse(line, read) for line in (other_counts - counts).elements()]
    left, right = _unmatched(left, right, [])
    if tipping and 0 < len(left) == len(right) <= max(len(one) // 4, 2):
        units = _units([*left, *right, *(_parse(line, read) for line in one[:_NEIGHBOURS])])
        if _unmatched(left, right, units) == ([], []):
            return [], []
    return sorted(record.line for record in left), sorted(record.line for record in right)


def _units(records: Sequence[_Parsed]) -> list[float]:
    """Return, for each column of numbers, one unit in the last place to which it is rounded."""
    columns = zip_longest(*(record.numbers for record in records), fillvalue=0)
    places = (max(map(_decimal_places, column)) for column in columns)
    return [1.001 * 10**-count if count else 0 for count in places]


def _decimal_places(number: Any) -> int:
    if not isinstance(number, float) or not math.isfinite(number):
        return 0
    return next((count for count in range(15) if round(number, count) == number), 15)


def _unmatched(
    left: list[_Parsed], right: list[_Parsed], units: Sequence[float]
) -> tuple[list[_Parsed], list[_Parsed]]:
    waiting: defaultdict[Hashable, list[_Parsed]] = defaultdict(list)
    for record in sorted(right, key=_rank, reverse=True):
        waiting[record.shape].append(record)
    lonely = []
    for record in sorted(left, key=_rank):
        candidates = waiting[record.shape]
        for position in reversed(range(len(candidates))[-_NEIGHBOURS:]):
            slack = chain(units, repeat(0))
            if all(map(_close, record.numbers, candidates[position].numbers, slack, strict=False)):
                del candidates[position]
                break
        else:
            lonely.append(record)
    return lonely, [record for records in waiting.values() for record in records]


def _rank(record: _Parsed) -> list[Any]:
    return [float(f"{n:.6g}") if isinstance(n, float) else n for n in record.numbers]


def _close(one: Any, other: Any, slack: float) -> bool:
    if one == other or (isinstance(one, int) and isinstance(other, int)):
        return bool(one == other)
    if _is_residue(one) and _is_residue(other):
        return True
    if any(float(f"{number:.12g}") != number for number in (float(one), float(other))):
        slack = max(slack, min(_MAGNIFIED * max(abs(one), 0.1), _MAGNIFIED_CAP))
    return math.isclose(one, other, rel_tol=_TOLERANCE, abs_tol=max(_TOLERANCE, slack))


def _is_residue(number: Any) -> bool:
    """Return whether *number* is what large floats leave as they cancel: tiny, with few bits."""
    return abs(number) < 2**-12 and abs(float(number).as_integer_ratio()[0]) < 2**16


def _parse(line: bytes, read: Read | None) -> _Parsed:
    record: Any = line
    if read:
        with suppress(Exception):  # a protocol for output need not be able to read
            record = read(line)
    numbers: list[Any] = []
    return _Parsed(_shape(record, numbers), numbers, line)


def _shape(value: Any, numbers: list[Any]) -> Hashable:
    """Return *value* without its numbers, which are added to *numbers*."""
    if isinstance(value, Real) and not isinstance(value, bool) and value == value:
        numbers.append(value)
        return Real
    if isinstance(value, (str, bytes)):
        text = value.decode("latin-1") if isinstance(value, bytes) else value
        return tuple(_text_shape(field, numbers) for field in text.split("\t"))
    if isinstance(value, (list, tuple)):
        return list, *(_shape(item, numbers) for item in value)
    if isinstance(value, (set, frozenset)):
        return set, _shape(sorted(value, key=repr), numbers)
    if isinstance(value, Mapping):
        return dict, _shape(sorted(value.items(), key=lambda item: repr(item[0])), numbers)
    if hasattr(value, "__dict__") and not isinstance(value, type):
        return type(value).__name__, _shape(vars(value), numbers)
    return _shape(value.tolist(), numbers) if hasattr(value, "tolist") else repr(value)


def _text_shape(text: str, numbers: list[Any]) -> Hashable:
    if text.startswith(("{", "[")):
        with suppress(ValueError):
            return _shape(json.loads(text), numbers)
    parts = _FLOAT.split(text)
    numbers += map(float, parts[1::2])
    return tuple(parts[::2])


def frozen(key: Any) -> Hashable:
    """Return a stand-in that is equal for keys that a person would call the same."""
    if isinstance(key, (list, tuple)):
        return type(key), *map(frozen, key)
    if isinstance(key, Mapping):
        return frozenset((frozen(name), frozen(value)) for name, value in key.items())
    if isinstance(key, (set, frozenset)):
        return set, frozenset(key)
    return (isinstance(key, bool), key) if isinstance(key, Hashable) else object()

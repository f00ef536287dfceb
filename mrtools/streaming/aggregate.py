"""`-reducer aggregate`: Hadoop's ready-made sums, extremes and histograms."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from functools import reduce
from itertools import chain, groupby, islice
from operator import add, itemgetter

from mrtools.errors import MrtoolsError

#: Parts key from value on the way to and from a built-in class. No line can hold one.
JOINER = "\r"
_LONG = re.compile(r"[+-]?\d+")
_DOUBLE = re.compile(r"[+-]?(NaN|Infinity|(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?[fFdD]?)")


def java_double(number: float) -> str:
    """Return *number* as Java prints it."""
    if not math.isfinite(number):
        return "NaN" if math.isnan(number) else "Infinity" if number > 0 else "-Infinity"
    if not number or 1e-3 <= abs(number) < 1e7:
        return repr(number)
    mantissa, exponent = f"{Decimal(repr(number)).normalize():E}".split("E")
    return f"{mantissa if '.' in mantissa else mantissa + '.0'}E{int(exponent)}"


def _long(text: str) -> int:
    if not (text.isdecimal() or _LONG.fullmatch(text)) or not -(2**63) <= int(text) < 2**63:
        raise ValueError(f"{text!r} is not a 64-bit whole number")
    return int(text)


def _double(text: str) -> float:
    if not _DOUBLE.fullmatch(text.strip()):
        raise ValueError(f"{text!r} is not a number")
    return float(text.strip().rstrip("fFdD"))


def _utf16(text: str) -> bytes:
    return text.encode("utf-16-be")


def _histogram(values: Iterable[str]) -> str:
    totals: Counter[str] = Counter()
    for value in values:
        item, tab, count = value.rpartition("\t")
        totals[item if tab else value] += _long(count) if tab else 1
    counts = sorted(totals.values())
    mean = sum(counts) / len(counts)
    spread = math.sqrt(reduce(add, ((count - mean) ** 2 for count in counts)) / len(counts))
    whole = [len(counts), counts[0], counts[len(counts) // 2], counts[-1]]
    return "\t".join([*map(str, whole), java_double(mean), java_double(spread)])


_AGGREGATORS: dict[str, Callable[[Iterable[str]], object]] = {
    "longvaluesum": lambda values: (sum(map(_long, values)) + 2**63) % 2**64 - 2**63,
    "longvaluemax": lambda values: max(map(_long, values)),
    "longvaluemin": lambda values: min(map(_long, values)),
    # Not sum(), which newer Pythons make more exact than Java is.
    "doublevaluesum": lambda values: java_double(reduce(add, map(_double, values), 0.0)),
    "stringvaluemax": lambda values: max(values, key=_utf16),
    "stringvaluemin": lambda values: min(values, key=_utf16),
    "uniqvaluecount": lambda values: len(set(values)),
    "valuehistogram": _histogram,
}


def aggregate(separator: bytes, blocks: Iterator[bytes]) -> Iterator[bytes]:
    """Yield `id`, *separator* and the aggregate, for sorted lines whose keys are `Type:id`."""
    lines = (block.decode(errors="replace").split("\n")[:-1] for block in blocks)
    pairs = (line.split(JOINER, 1) for line in chain.from_iterable(lines))
    results = (_line(key, group, separator) for key, group in groupby(pairs, itemgetter(0)))
    while block := b"".join(islice(results, 1024)):
        yield block


def _line(key: str, pairs: Iterable[list[str]], separator: bytes) -> bytes:
    kind, colon, name = key.partition(":")
    if not colon or kind.lower() not in _AGGREGATORS:
        raise MrtoolsError(f"aggregate expects keys such as LongValueSum:id, but found {key!r}.")
    try:
        result = _AGGREGATORS[kind.lower()](map(itemgetter(-1), pairs))
    except ValueError as error:
        raise MrtoolsError(f"aggregate cannot read a value of the key {key!r}: {error}.") from None
    return name.encode() + separator + f"{result}\n".encode()

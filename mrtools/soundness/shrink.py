"""Shrinks an input while it still shows a fault."""

from collections.abc import Callable, Sequence

#: Among so few, trying each is quicker than searching.
_FEW = 10


def shrink[T](items: Sequence[T], shows: Callable[[list[T]], bool]) -> list[T]:
    """Return a few of *items* that still show the fault, as all of them do.

    The last item of the shortest prefix that shows it is needed, so it is kept and the search
    goes on among the items before it. Each test is costly, and most faults show early on.
    """
    needed: list[T] = []
    rest = list(items)
    while rest and not (needed and shows(needed)):
        if needed and len(rest) <= _FEW:
            return _one_by_one(rest, needed, shows)
        length = _shortest_prefix(len(rest), lambda n: shows([*rest[:n], *needed]))
        needed.insert(0, rest[length - 1])
        del rest[length - 1 :]
    return needed


def _one_by_one[T](doubtful: list[T], needed: list[T], shows: Callable[[list[T]], bool]) -> list[T]:
    for position in reversed(range(len(doubtful))):
        fewer = doubtful[:position] + doubtful[position + 1 :]
        if fewer and shows([*fewer, *needed]):
            doubtful = fewer
    return [*doubtful, *needed]


def _shortest_prefix(length: int, shows: Callable[[int], bool]) -> int:
    low, high = 0, 2
    while high < length and not shows(high):
        low, high = high, high * (2 if high < 8 else 4)
    high = min(high, length)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if shows(middle) else (middle, high)
    return high

"""Aggregations whose answer does not depend on order, splitting or how often a combiner runs.

Each turns values into a state, merges states, and presents a state. States are small and
survive JSON. Arithmetic is in exact decimals, so that even sums of floats obey the laws.
"""

from __future__ import annotations

import decimal
import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from hashlib import blake2b
from itertools import chain
from typing import Any

from mrtools.toolkit.steps import unchanged, with_hooks  # isort: skip
from mrjob.step import MRStep

from mrtools.errors import MrtoolsError
from mrtools.task.codecs import Pair
from mrtools.toolkit.ordering import sortable
from mrtools.toolkit.spooling import chunks

_EXACT = decimal.Context(decimal.MAX_PREC, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX, traps=[])
_QUOTIENTS = decimal.Context(34, traps=[])
_ZERO = Decimal(0)
_HASHES = 1 << 56


class Aggregation:
    """Subclasses keep one law: of(a + b) == merge([of(a), of(b)]) == merge([of(b), of(a)])."""

    def of(self, values: Sequence[Any]) -> Any:
        """Return the state of some values, which may be none."""
        raise NotImplementedError

    def merge(self, states: Sequence[Any]) -> Any:
        """Return the one state of several."""
        raise NotImplementedError

    def result(self, state: Any) -> Any:
        """Return the answer that a state stands for."""
        return state

    def of_present(self, values: Sequence[Any]) -> Any:
        """Return the state of the values other than None, which SQL leaves out too."""
        return self.of(values if all(values) else [v for v in values if v is not None])

    def fold(self, states: Iterable[Any]) -> Any:
        """Return the one state of any number, holding few at a time."""
        merged: list[Any] = []
        for chunk in chunks(states, 64):
            merged += chunk
            if len(merged) > 1:
                merged = [self.merge(merged)]
        return merged[0]

    def combiner(self, key: Any, states: Iterable[Any]) -> Iterator[Pair]:
        yield key, self.fold(states)

    def reducer(self, key: Any, states: Iterable[Any]) -> Iterator[Pair]:
        yield key, _for_json(self.result(self.fold(states)))

    def added_to(self, step: MRStep) -> MRStep:
        """Return a step of mappers with this as its combiner and reducer."""
        if step["combiner"] or step["reducer"] or step["mapper_cmd"]:
            raise MrtoolsError("A step that aggregates has mapper methods only. Drop the others.")
        names = ["mapper_raw" if step["mapper_raw"] else "mapper", "mapper_init", "mapper_final"]
        hooks = {name: self._yielding_states(step[name]) for name in names if step[name]}
        return with_hooks(step, **hooks, combiner=self.combiner, reducer=self.reducer)

    def _yielding_states(self, hook: Callable[..., Any]) -> Callable[..., Any]:
        def mapper(*args: Any) -> Iterator[Pair]:
            for key, value in hook(*args) or ():
                yield key, self.of_present([value])

        return mapper


def aggregate(aggregation: Aggregation, **mappers: Any) -> MRStep:
    """Return a step that aggregates what MRStep(**mappers), or else the step before, yields."""
    defaults = {} if "mapper_raw" in mappers else {"mapper": unchanged}
    return aggregation.added_to(MRStep(**{**defaults, **mappers}))


def _for_json(result: Any) -> Any:
    if isinstance(result, Decimal):
        return int(result) if result.same_quantum(_ZERO) else float(result)
    if isinstance(result, dict):
        return {name: _for_json(item) for name, item in result.items()}
    return list(map(_for_json, result)) if isinstance(result, list) else result


def _decimals(values: Sequence[Any]) -> Sequence[Decimal]:
    kinds = set(map(type, values))
    if kinds <= {Decimal, int}:
        return values
    if str in kinds:
        raise TypeError("Expected numbers, but found text. Convert it, as with row.number(name).")
    # A float counts as the digits it is written with, so 0.1 + 0.2 is 0.3.
    return [Decimal(float.__repr__(v) if isinstance(v, float) else v) for v in values]


def _total(numbers: Iterable[Decimal]) -> str:
    with decimal.localcontext(_EXACT):
        return str(sum(numbers))


class Count(Aggregation):
    """How many values there are."""

    def of(self, values: Sequence[Any]) -> Any:
        return len(values)

    def merge(self, states: Sequence[Any]) -> Any:
        return sum(states)


class Sum(Aggregation):
    """The exact sum, or None of no values."""

    def of(self, values: Sequence[Any]) -> Any:
        return [len(values), _total(_decimals(values))]

    def merge(self, states: Sequence[Any]) -> Any:
        counts, *columns = zip(*states)
        return [sum(counts), *(_total(map(Decimal, column)) for column in columns)]

    def result(self, state: Any) -> Any:
        return Decimal(state[1]) if state[0] else None


class Mean(Sum):
    """The mean as a float, or None of no values."""

    def result(self, state: Any) -> Any:
        return float(_QUOTIENTS.divide(Decimal(state[1]), state[0])) if state[0] else None


@dataclass(frozen=True)
class Variance(Sum):
    """The sample variance as a float, or None of one value. ddof=0 gives the population's."""

    ddof: int = 1

    def of(self, values: Sequence[Any]) -> Any:
        numbers = _decimals(values)
        return [*super().of(numbers), _total(map(_EXACT.multiply, numbers, numbers))]

    def result(self, state: Any) -> Any:
        count, total, squares = state[0], Decimal(state[1]), Decimal(state[2])
        if count <= self.ddof:
            return None
        spread = _EXACT.subtract(_EXACT.multiply(count, squares), _EXACT.multiply(total, total))
        return float(_QUOTIENTS.divide(spread, count * (count - self.ddof)))


class Top(Aggregation):
    """A list of the *k* largest values, or smallest, in the order of sortable()."""

    def __init__(self, k: int, *, smallest: bool = False) -> None:
        if k < 1:
            raise ValueError(f"Top needs k of 1 or more, not {k}.")
        self.k, self.smallest = k, smallest

    def of(self, values: Sequence[Any]) -> Any:
        return self._best(map(_ranked, self._candidates(values)))

    def merge(self, states: Sequence[Any]) -> Any:
        return self._best(chain.from_iterable(states))

    def result(self, state: Any) -> Any:
        return [Decimal(spelt) if value is None else value for _, spelt, value in state]

    def _best(self, items: Iterable[Any]) -> list[Any]:
        return (heapq.nsmallest if self.smallest else heapq.nlargest)(self.k, items)

    def _candidates(self, values: Sequence[Any]) -> Iterable[Any]:
        """Spare most values their encoding, where Python's own order is sure to agree."""
        if len(values) <= self.k or set(map(type, values)) not in ({int}, {str}, {Decimal}):
            return values
        last = self._best(values)[-1]
        return filter(last.__ge__ if self.smallest else last.__le__, values)


def _ranked(value: Any) -> list[Any]:
    # The spelling settles ties, such as 1 and 1.0, the same way in any order.
    if isinstance(value, Decimal):
        return [sortable(value), str(value), None]
    plain = _listed(value)
    return [sortable(value), f" {plain!r}", plain]


def _listed(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _listed(item) for name, item in value.items()}
    return list(map(_listed, value)) if isinstance(value, (tuple, list)) else _for_json(value)


class _Extreme(Top):
    def result(self, state: Any) -> Any:
        return next(iter(super().result(state)), None)


class Max(_Extreme):
    """The largest value, or None of no values."""

    def __init__(self) -> None:
        super().__init__(1)


class Min(_Extreme):
    """The smallest value, or None of no values."""

    def __init__(self) -> None:
        super().__init__(1, smallest=True)


@dataclass(frozen=True)
class Distinct(Aggregation):
    """How many different values there are: exact below *size*, then within about 1/√size.

    The state is the *size* smallest hashes. How densely they lie tells how many there are.
    """

    size: int = 4096

    def of(self, values: Sequence[Any]) -> Any:
        spelt = set(values) if set(map(type, values)) == {str} else set(map(_spelt, values))
        return sorted(map(_hash, spelt))[: self.size]

    def merge(self, states: Sequence[Any]) -> Any:
        return sorted(set().union(*states))[: self.size]

    def result(self, state: Any) -> Any:
        return len(state) if len(state) < self.size else (self.size - 1) * _HASHES // state[-1]


def _spelt(value: Any) -> str:
    return value if isinstance(value, str) else "\0" + sortable(value)


def _hash(text: str) -> int:
    digest = blake2b(text.encode("utf-8", "surrogatepass"), digest_size=7).digest()
    return int.from_bytes(digest, "big")


class Several(Aggregation):
    """A dict of aggregations, as Several(n=Count(), total=Sum()).

    They all take the same value, unless that is a dict with an item for each.
    """

    def __init__(self, **parts: Aggregation) -> None:
        self._parts = parts

    def of(self, values: Sequence[Any]) -> Any:
        return [
            part.of_present([v[name] if isinstance(v, dict) else v for v in values])
            for name, part in self._parts.items()
        ]

    def merge(self, states: Sequence[Any]) -> Any:
        return [part.merge(column) for part, column in zip(self._parts.values(), zip(*states))]

    def result(self, state: Any) -> Any:
        return {name: part.result(own) for (name, part), own in zip(self._parts.items(), state)}

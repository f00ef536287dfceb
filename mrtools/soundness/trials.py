"""The schedules that a check tries, within what the job's own settings allow."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from random import Random

from mrtools.plan.steps import Plan, Step
from mrtools.soundness.conditions import Choices, Conditions, Move
from mrtools.soundness.sample import Record, Sample
from mrtools.soundness.schedule import may_cut

_MIXED = (
    Choices(1, 1, "reversed", "given", 3, 2, "never"),
    Choices(2, 2, "shuffled", "reversed", 5, 3, "in pieces"),
    Choices(3, 3, "shuffled", "shuffled", 8, 5, "once"),
    Choices(4, 1, "input", "reversed", 12, 4, "on a part"),
)
#: Whole files give a combiner the most to work on.
_COMBINING = (Choices(combiner="repeatedly"), Choices(combiner="on a part"))
#: With more turns of steps than this, each schedule is kept to a few tasks a turn.
_MANY_TURNS = 5


def trials(plan: Plan, sample: Sample, turns: int, seed: int) -> Iterator[Conditions]:
    """Yield the schedules. The first is the one that `mrtools run` would use."""
    mixed: Sequence[Choices] = _MIXED
    if turns > _MANY_TURNS:
        mixed = [_MIXED[0], _MIXED[1]._replace(splits=2, reducers=3, combiner="repeatedly")]
    combining = _COMBINING if turns <= _MANY_TURNS else ()
    for number, choices in enumerate([Choices(combiner="once"), *mixed, *combining]):
        name = f"{seed} {number}"
        each = [_affordable(choices, step) for step in plan.steps]
        moves = tuple(
            Move(step.number, field, value)
            for position, field in enumerate(Choices._fields)
            for step in plan.steps
            if (value := each[step.number][position]) != Choices()[position]
            if is_free(plan, step, field, sample)
        )
        yield Conditions(moves, seed=name, marks=_marks(sample, each[0].splits, Random(name)))


def with_hash_seeds(plan: Plan, numbers: Iterable[int]) -> Iterator[Conditions]:
    for number in numbers:
        yield Conditions(tuple(Move(step.number, "hashing", number) for step in plan.steps))


def _affordable(choices: Choices, step: Step) -> Choices:
    """Spend many tasks only on a role that seems to keep state. The rest still get a few."""
    if choices.splits > 1 and not (step.mapper and step.mapper.stateful):
        choices = choices._replace(splits=2 + choices.splits // 8)
    if choices.reducers > 3 and not (step.reducer and step.reducer.stateful):
        choices = choices._replace(reducers=1)
    return choices


def is_free(plan: Plan, step: Step, field: str, sample: Sample) -> bool:
    """Return whether Hadoop has this choice to make for the step."""
    return {
        "attempt": True,
        "hashing": plan.cmdenv.get("PYTHONHASHSEED", "random") == "random",
        "order": bool(step.reducer) and not step.layout.sort_values,
        "files": not step.number and len(sample.files) > 1,
        "splits": bool(step.mapper)
        and bool(step.number or any(may_cut(step, file) for file in sample.files)),
        "reducers": bool(step.reducer) and step.reducers is None,
        "combiner": bool(step.combiner),
    }[field]


def _marks(sample: Sample, splits: int, random: Random) -> frozenset[tuple[int, int]]:
    """Return where to cut. Rare kinds of line get a turn each, as those often continue a record."""
    kinds = defaultdict(list)
    for before, record in pairwise(sample.records):
        if record.position:
            kinds[_kind(before, record)].append((record.file, record.position))
    groups = [random.sample(places, len(places)) for places in kinds.values()]
    random.shuffle(groups)
    ranked = sorted((turn, n) for n, group in enumerate(groups) for turn in range(len(group)))
    return frozenset(groups[n][turn] for turn, n in ranked[: splits - 1])


def _kind(before: Record, record: Record) -> tuple[object, ...]:
    """Return how a line begins, how the one before ends, and whether they share a first field."""
    first, previous = (re.split(rb"[\s,;|]", r.data, maxsplit=1)[0] for r in (record, before))
    ending = before.data.rstrip(b"\r\n")[-1:]
    return _class(record.data[:1]), _class(ending), first == previous, record.position % 2


def _class(character: bytes) -> object:
    return (character.isdigit(), character.isupper()) if character.isalnum() else character

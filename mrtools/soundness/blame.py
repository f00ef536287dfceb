"""Which function is at fault when one move changes the answer, and by which rule."""

from typing import NamedTuple

from mrtools.plan.steps import Plan
from mrtools.soundness.answers import differences
from mrtools.soundness.conditions import Choices, Move
from mrtools.soundness.lab import Outcome, Stage

_HOOKS = [
    f"{role}{part}" for role in ("mapper", "reducer") for part in ("_init", "", "_raw", "_final")
]
_RULES = {"attempt": "rerun", "hashing": "hash-seed", "combiner": "combiner"}
#: The moves of a step that a fault against each rule may also show under.
_GUISES = {
    "hash-seed": ("hashing", "order", "files", "combiner"),
    "value-order": ("order", "files", "combiner"),
    "splits": ("splits", "files"),
    "reducers": ("reducers",),
    "combiner": ("combiner",),
}


class Blame(NamedTuple):
    rule: str
    step: int
    hook: str


def first_change(plan: Plan, one: Outcome, other: Outcome, start: int = 0) -> tuple[int, str]:
    """Return the first step from *start* on whose output differs, and its first hook that does."""
    both = zip(one.stages, other.stages, strict=False)  # a failure cuts a run short
    pairs = [(a, b) for a, b in both if a.step >= start]
    pairs = pairs or [(one.stages[-1], other.stages[-1])]
    a, b = next((pair for pair in pairs if _differ(*pair)), pairs[-1])
    changed = (hook for hook in _HOOKS if a.digests.get(hook, 0) != b.digests.get(hook, 0))
    return a.step, next(changed, "reducer" if plan.steps[a.step].reducer else "mapper")


def _differ(one: Stage, other: Stage) -> bool:
    if one.lines is None or other.lines is None:
        return True
    return differences(one.lines, other.lines) != ([], [])


def blame(plan: Plan, move: Move, before: Outcome, after: Outcome) -> Blame:
    if move.field == "combiner":
        return Blame("combiner", move.step, "combiner")
    step, hook = first_change(plan, before, after, move.step)
    if move.field in _RULES:
        return Blame(_RULES[move.field], step, hook)
    watched = any(h.startswith("mapper") for s in after.stages if s.step == step for h in s.digests)
    if move[:2] == (step, "splits") and not watched:  # a command, or the job's own run_mapper
        hook = "mapper"
    if hook.startswith("mapper"):
        return Blame("splits", step, hook)
    # Any other move reaches a reducer only as another order of its values.
    return Blame("reducers" if move[:2] == (step, "reducers") else "value-order", step, hook)


def explains(cause: Blame, move: Move) -> bool:
    """Return whether *move* could only show a known fault again, in another guise."""
    if cause.rule == "rerun":
        return move.field == "attempt"
    if move.step < cause.step:
        moves_records = move.field in ("files", "reducers")
        return moves_records and cause.rule in ("value-order", "splits")
    return move.step == cause.step and move.field in _GUISES.get(cause.rule, ())


def labels(move: Move, before: Choices) -> tuple[str, str, str]:
    """Return words for the schedule without *move*, for the one with it, and for the change."""
    step = f"step {move.step + 1}"
    combiner = "several map tasks and the combiner" if before.splits > 1 else "the combiner"
    each = " in each" * (before.splits > 1)
    return {
        "attempt": ("On the first attempt", "Run again later", f"{step} was run again later"),
        "hashing": (
            "With one hash seed",
            "With other hash seeds",
            f"the tasks of {step} had other hash seeds",
        ),
        "order": (
            "With values in input order",
            f"With values {move.value}",
            f"the values in {step} were {move.value}",
        ),
        "files": (
            "With the files in the order given",
            f"With the files {move.value}",
            f"the input files were {move.value}",
        ),
        "splits": (
            "With one map task for each file",
            "With several map tasks",
            f"the input of {step} was split between map tasks",
        ),
        "reducers": (
            "With 1 reducer",
            f"With {move.value} reducers",
            f"{step} had {move.value} reducers",
        ),
        "combiner": (
            f"With {combiner} run {before.combiner}".replace("run never", "never run"),
            f"With {combiner} run {move.value}{each}",
            f"the combiner of {step} was run {move.value} in each map task",
        ),
    }[move.field]

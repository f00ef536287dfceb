"""What a check tried, and what its input or the job's settings left untried."""

from collections.abc import Callable, Collection, Iterator, Sequence

from mrtools.plan.steps import Plan
from mrtools.soundness.conditions import HASH_SEEDS, Move
from mrtools.soundness.inquiry import Inquiry
from mrtools.soundness.lab import Stage
from mrtools.soundness.report import counted
from mrtools.soundness.sample import Sample
from mrtools.soundness.trials import is_free

#: What a step must have met for a choice to matter.
_NEEDS: dict[str, tuple[str, Callable[[Stage], bool]]] = {
    "splits": ("splits (they need two records)", lambda s: s.counts["Map input records"] > 1),
    "order": ("the order of values (a key needs two)", lambda s: _spare_values(s) > 0),
    "combiner": ("the combiner (a key needs three values)", lambda s: _spare_values(s) > 1),
    "reducers": ("several reducers (they need two values)", lambda s: _values(s) > 1),
}


def _values(stage: Stage) -> int:
    return stage.counts.get("Reduce input records", 0)


def _spare_values(stage: Stage) -> int:
    return _values(stage) - stage.counts.get("Reduce input groups", 0)


def tried(moves: Collection[Move]) -> list[str]:
    """Return a phrase for each thing that was varied."""

    def values(field: str) -> str:
        return ", ".join(map(str, sorted({move.value for move in moves if move.field == field})))

    phrases = {
        "splits": "the input cut into splits at different lines",
        "files": f"the files {values('files')}",
        "order": f"each key's values {values('order')}",
        "reducers": f"1, {values('reducers')} reducers",
        "combiner": f"the combiner run never, {values('combiner')}",
        "attempt": "tasks run again, with a later clock and other random numbers",
        "hashing": f"{HASH_SEEDS} hash seeds",
    }
    return [
        *(phrase for field, phrase in phrases.items() if values(field)),
        "a new process for each task, with only the files, modules and variables that are shipped",
    ]


def limits(inquiry: Inquiry) -> Iterator[str]:
    """Yield a sentence for each reason that the check says less than it might."""
    lab, sample, plain = inquiry.lab, inquiry.sample, inquiry.plain
    if not sample.whole:
        yield (
            f"The input is large, so a sample was checked: {counted(len(sample.records), 'record')}"
            f" from {counted(len(sample.files), 'file')}. A rare case may not be in it."
        )
    if not plain.error:
        stages = [s for outcome in inquiry.outcomes.values() for s in outcome.stages if s.counts]
        yield from _too_small(lab.plan, sample, stages)
        if not plain.lines:
            yield "The job gave no output on this input, so there was little to compare."
    for step in dict.fromkeys(clue.step for clue in plain.seen("sorted-as-text")):
        yield (
            f"In step {step + 1}, SORT_VALUES put numbers out of order, since it sorts their text "
            "(10 before 9). If their order matters, pad them with zeros or sort in the reducer."
        )
    if not is_free(lab.plan, lab.plan.steps[0], "splits", sample):
        yield "The input was not split, as Hadoop would not split it for this job."
    if packages := lab.third_party():
        yield (
            f"Taken to be installed on the nodes: {', '.join(packages)}. "
            "Ship what they lack with --requirements FILE."
        )


def _too_small(plan: Plan, sample: Sample, stages: Sequence[Stage]) -> Iterator[str]:
    for field, (words, exercises) in _NEEDS.items():
        ran = {
            stage.step for stage in stages if is_free(plan, plan.steps[stage.step], field, sample)
        }
        lacking = sorted(ran - {stage.step for stage in stages if exercises(stage)})
        if lacking:
            more = f" and {len(lacking) - 3} more" * (len(lacking) > 3)
            steps = ", ".join(str(number + 1) for number in lacking[:3]) + more
            noun = "steps" if len(lacking) > 1 else "step"
            yield f"In {noun} {steps}, the input was too small to exercise {words}."

"""Whether small files may share a map task, which saves starting one for each."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby

from mrtools.plan.steps import Plan, Step
from mrtools.records.splits import Sharing, Split, gather

#: A larger file is quicker as a task, whose records need not become lines before they are combined.
_LARGEST_IN_A_FORK = 1 << 16
#: Forks take time however small their files, so this shares them among the cores.
_MOST_FORKS = 100


def cannot_tell_splits(step: Step) -> bool:
    # Hadoop gives a .gz file to one mapper, and a job may rely on that, as to skip a header.
    return not (step.input_format.by_record or (step.mapper and step.mapper.stateful))


def sharing_of(plan: Plan, step: Step, *, may_fork: bool) -> Sharing | None:
    """Return the quickest way of sharing that the job could not notice, if there is one."""
    if step.input_format.lines_per_split or not (plan.source and plan.source.loaded):
        return None
    # Streaming jobs never load mrjob.
    from mrtools.plan.effects import hooks_of, ignores_its_task
    from mrtools.plan.traces import can_be_renewed, may_be_forked, may_take_turns

    assert plan.job
    hooks = plan.job.steps()[step.number]
    per_file = step.raw or step.whole_files or step.input_labels or not cannot_tell_splits(step)
    is_blind = ignores_its_task([*hooks_of(hooks, "mapper"), hooks["combiner"]], plan.job)
    if is_blind and not per_file:
        return Sharing.JOINED
    if step.has_commands or not step.mapper:
        return None
    if (step.combiner and step.combiner.stateful) or not may_take_turns(plan.job, hooks):
        return None
    if can_be_renewed(plan.job, hooks):
        return Sharing.IN_TURNS if is_blind else Sharing.AS_TASKS
    return Sharing.IN_FORKS if may_fork and may_be_forked(plan.job, hooks) else None


def shared(splits: Iterator[Split], size: int, sharing: Sharing) -> Iterator[Split]:
    """Yield *splits*, with small neighbours as the members of one of about *size* bytes."""
    if sharing is not Sharing.IN_FORKS:
        yield from gather(splits, size, sharing)
        return
    for are_large, run in groupby(splits, lambda split: split.length > _LARGEST_IN_A_FORK):
        if are_large:
            yield from run
        else:
            yield from gather(run, size, sharing, _MOST_FORKS)

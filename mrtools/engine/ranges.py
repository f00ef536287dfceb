"""Sharing one reducer's work among tasks that each take a range of keys."""

from __future__ import annotations

from dataclasses import replace

from mrtools.engine.runs import Run, divide, size_of
from mrtools.plan.steps import Plan, Step

#: Fewer bytes than this are not worth a task of their own.
_SMALLEST_RANGE = 1 << 20


def key_ranges(plan: Plan, step: Step, runs: list[Run]) -> list[list[Run]]:
    """Return the runs of each task. There is one task, unless the job cannot tell."""
    assert step.reducer
    total = size_of(runs)
    count = min(total // _SMALLEST_RANGE, max(16, total >> 26))
    # Several pieces of deflate data do not make one file.
    if count < 2 or step.reducers is not None or step.reducer.stateful or step.compression:
        return [runs]
    if not (step.layout.is_plain and _is_keyed(plan, step)):
        return [runs]
    return divide(runs, count, replace(step.layout, sort_values=False))


def _is_keyed(plan: Plan, step: Step) -> bool:
    from mrtools.task.codecs import codec_of

    assert plan.job
    return codec_of(plan.job.pick_protocols(step.number, "reducer")[0]).keyed

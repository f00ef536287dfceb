"""Sharing one reducer's work among tasks that each take a range of keys."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from mrtools.engine.runs import Run, divide, end_lines, size_of
from mrtools.plan.layout import Layout
from mrtools.plan.steps import Plan, Step
from mrtools.task.tables import ListTable

#: Fewer bytes than this are not worth a task of their own.
_SMALLEST_RANGE = 1 << 20
#: With only a few tasks, cores are idle unless the ranges are even.
_SAMPLES = 200


def key_ranges(plan: Plan, step: Step, runs: list[Run]) -> list[list[Run]]:
    """Return the runs of each task. There is one task, unless the job cannot tell."""
    assert step.reducer
    total = size_of(runs)
    # A power of two keeps the usual numbers of cores busy to the end.
    count = 1 << min(total // _SMALLEST_RANGE, max(16, total >> 26)).bit_length() >> 1
    # Several pieces of deflate data do not make one file.
    whole = step.reducers is not None or step.reducer.stateful or step.compression
    if count < 2 or whole or not step.layout.is_plain:
        return [runs]
    from mrtools.task.codecs import codec_of

    assert plan.job
    ranges = divide(runs, count, replace(step.layout, sort_values=False), _SAMPLES)
    with suppress(Exception):  # a protocol may work only in a task, or fail there as well
        read = plan.job.pick_protocols(step.number, "reducer")[0]
        if codec_of(read).keyed or _parts_no_key(ranges, read, step.layout):
            return ranges
    return [runs]


def _parts_no_key(ranges: list[list[Run]], read: Callable[..., Any], layout: Layout) -> bool:
    """Return whether a protocol of the job's own reads different keys on each side of every cut."""
    from mrtools.plan.effects import keeps_state

    if keeps_state(read, getattr(read, "__self__", read)):
        return False
    tables = (ListTable(b"".join(map(end_lines, runs)), layout) for runs in ranges)
    edges = [table.sorted().block().split(b"\n") for table in tables]
    return all(read(one[-2])[0] != read(other[0])[0] for one, other in zip(edges, edges[1:]))

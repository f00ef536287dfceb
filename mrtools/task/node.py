"""A task on a cluster node: lines in on stdin, lines out on stdout."""

from __future__ import annotations

import os
import re
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Literal

from mrtools.plan import properties as names
from mrtools.plan.job import plan_step
from mrtools.plan.source import JobSource
from mrtools.plan.steps import Step
from mrtools.records import acceleration
from mrtools.records.compression import stream_chunks
from mrtools.records.framing import uniform_width
from mrtools.records.lines import whole_lines
from mrtools.records.splits import Split
from mrtools.task.context import TaskContext, write_stderr
from mrtools.task.mapping import Mapper
from mrtools.task.memory import collect_rarely
from mrtools.task.roles import Deliver, run_role

#: Well inside Hadoop's default container of 1 GB, which the JVM shares.
_COMBINER_BUFFER = 64 << 20
_REPORT_EVERY = 10.0
#: Hadoop drops what a reducer with no input writes. This record, which the job never sees, lets
#: a lone reducer report a total of zero, as it does under mrjob's local runners.
_WAKE_UP = b"\1mrtools wake-up\1"
#: The properties that the plan of a step depends on. Hadoop passes them as variables.
_PLANNED_FROM = (
    names.REDUCES,
    names.MAP_KEY_FIELDS,
    names.KEY_FIELD_SEPARATOR,
    names.PARTITIONER_OPTIONS,
    names.COMPARATOR_OPTIONS,
    "stream.map.output.field.separator",
    "stream.non.zero.exit.is.failure",
)


def run_task(
    source: JobSource,
    step: int,
    role: Literal["mapper", "reducer"],
    raw_input: tuple[str, str] | None = None,
) -> None:
    """Run one task. A mapper runs its combiner too. Raises TaskError if the job fails."""
    acceleration.allowed = False
    flags = [f"--step-num={step}", f"--{role}"]
    source = replace(source, loaded=source.load(flags))
    job = source.load()([*flags, *source.args])
    steps = job.steps()
    jobconf = {
        n: os.environ[v] for n in _PLANNED_FROM if (v := names.variable_name(n)) in os.environ
    }
    planned = plan_step(job, steps, step, {**job.jobconf(), **jobconf}, warn=lambda _: None)
    context = TaskContext(
        planned,
        f"Step {step + 1} of {len(steps)}",
        source,
        split=_split(raw_input) if role == "mapper" else None,
        raw_input=raw_input,
        on_status=lambda text: write_stderr(f"reporter:status:{text}\n".encode()),
    )
    collect_rarely()
    stdout = sys.stdout.buffer
    blocks = _reporting(whole_lines(stream_chunks(sys.stdin.buffer), "the input"), context)
    try:
        if role == "reducer":
            lines = (_restore(block, planned).replace(_WAKE_UP + b"\n", b"") for block in blocks)
            run_role(context, "reducer", filter(None, lines), stdout.write)
        elif planned.reducer:
            _map(context, blocks, lambda block: stdout.write(_protect(block, planned)))
            if planned.reducer.stateful and (planned.reducers or 1) == 1 and _is_first_task():
                stdout.write(_WAKE_UP + b"\n")
        else:
            run_role(context, "mapper", blocks, stdout.write)
        stdout.flush()
        for _ in blocks:  # Hadoop fails a task that leaves input unread
            pass
    finally:
        _report(context)
        for warning in context.warnings:
            write_stderr(f"mrtools: warning: {warning}\n".encode())


def _map(context: TaskContext, blocks: Iterator[bytes], deliver: Deliver) -> None:
    if context.step.combiner:
        mapper = Mapper(context)
        mapper.run(blocks, _COMBINER_BUFFER, partial(mapper.combine, deliver=deliver), deliver)
    else:
        run_role(context, "mapper", blocks, deliver)


def _is_first_task() -> bool:
    return os.environ.get(names.variable_name("mapreduce.task.partition")) == "0"


def _split(raw_input: tuple[str, str] | None) -> Split:
    get = os.environ.get
    return Split(
        raw_input[1] if raw_input else get("mapreduce_map_input_file", "the input"),
        0 if raw_input else int(get("mapreduce_map_input_start", 0)),
        int(get("mapreduce_map_input_length", 0)),
        int(get(names.variable_name(names.INPUT_INDEX), 0)),
        remote=True,
    )


# Hadoop hands "key" and "key<TAB>" to the reducer alike, as the second. The mapper marks a
# value that really is empty, so that the reducer can give the job each line as it was written.


def _key_fields(step: Step) -> int:
    return 2 if step.layout.sort_values else step.layout.map_output.fields


def _protect(block: bytes, step: Step) -> bytes:
    if b"\t\n" not in block and b"\0\n" not in block:
        return block
    fields = _key_fields(step)
    return re.sub(rb"(?m)^((?:[^\t\n]*\t){%d}\0*)$" % fields, b"\\1\0", block)


def _restore(block: bytes, step: Step) -> bytes:
    fields = _key_fields(step)
    if b"\t\n" in block:
        if 0 < uniform_width(block, "\t") <= fields + 1:
            block = block.replace(b"\t\n", b"\n")
        else:
            block = re.sub(rb"(?m)^((?:[^\t\n]*\t){0,%d}[^\t\n]*)\t$" % (fields - 1), rb"\1", block)
    if b"\0\n" in block:
        block = re.sub(rb"(?m)^((?:[^\t\n]*\t){%d}\0*)\0$" % fields, rb"\1", block)
    return block


def _reporting(blocks: Iterator[bytes], context: TaskContext) -> Iterator[bytes]:
    due = time.monotonic() + _REPORT_EVERY
    for block in blocks:
        yield block
        if time.monotonic() > due:
            _report(context)
            due = time.monotonic() + _REPORT_EVERY


def _report(context: TaskContext) -> None:
    """Tell Hadoop what the counters have gained, which also shows that the task is alive."""
    for group, amounts in list(context.counters.items()):
        for name, amount in list(amounts.items()):
            write_stderr(f"reporter:counter:{group},{name},{amount}\n".encode())
            amounts[name] -= amount

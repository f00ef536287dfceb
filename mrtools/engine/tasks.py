"""What the launcher hands to a worker, and what comes back."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field

from mrtools.engine.budget import Budget
from mrtools.engine.runs import Run
from mrtools.engine.schedule import Schedule
from mrtools.plan.steps import Counters, Plan, Step
from mrtools.records.compression import file_chunks
from mrtools.records.framing import NO_VALUE, Framing
from mrtools.records.lines import whole_lines
from mrtools.records.output import PartWriter
from mrtools.task.context import TaskContext


@dataclass
class Result:
    counters: Counters = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    records_in: int = 0
    records_out: int = 0
    #: From a map task, the sorted runs of each partition.
    runs: dict[int, list[Run]] = field(default_factory=dict)
    #: From a map task: see TaskContext.
    keys_are_encoded: bool = False
    #: The lines that the task wrote, if it ends its step.
    output: str | None = None
    #: It had enough data to import numpy and msgspec.
    accelerated: bool = False
    groups: int = 0
    #: From a reduce task: its largest groups, as (number of values, encoded key).
    hottest: list[tuple[int, bytes]] = field(default_factory=list)


@dataclass
class Task:
    plan: Plan
    step: Step
    schedule: Schedule
    budget: Budget
    #: The working directory. The task's other files have this path and a suffix.
    directory: str
    #: What must appear in that directory, as {name: path}.
    links: Mapping[str, str]
    #: The variables to set.
    environment: Mapping[str, str]
    #: Its share of the phase, for progress.
    size: int

    @property
    def sorts_late(self) -> bool:
        """Whether reducers do all the sorting, since it is costly and they fill the cores."""
        step = self.step
        costly = step.layout.comparator or step.layout.sort_values
        return bool(costly) and not step.combiner and (step.reducers or 0) >= self.budget.workers

    @property
    def can_be_sent(self) -> bool:
        """Whether it is sure to survive pickling, on its way to a worker that is running."""
        return True

    def run(self, context: TaskContext, advance: Callable[[int], object]) -> Result:
        """Do the work in this process. *advance* is told how much of `size` is done."""
        raise NotImplementedError

    def stray_output(self) -> Iterator[bytes]:
        """Return what the job's subprocesses or C code wrote to file descriptor 1."""
        path = self.directory + ".stdout"
        if sys.__stdout__ and os.path.exists(path):
            sys.__stdout__.flush()
        return whole_lines(file_chunks(path) if os.path.exists(path) else (), "stdout")

    @contextmanager
    def writing_output(
        self, context: TaskContext, framing: Framing, result: Result
    ) -> Iterator[Callable[[bytes], None]]:
        """Give a function that writes blocks of the step's output."""
        result.output = f"{self.directory}.part{self.step.compression}"
        joiner = self.step.layout.output_joiner
        with closing(PartWriter(result.output)) as writer:

            def write(block: bytes) -> None:
                writer.write(block if joiner is None else _rejoin(block, framing, joiner, context))

            yield write
            for block in self.stray_output():
                write(block)
        result.records_out = writer.records


def _rejoin(block: bytes, framing: Framing, joiner: str, context: TaskContext) -> bytes:
    """Return lines as Hadoop writes them: cut into key and value, then joined again."""
    if not framing.fields or (joiner == framing.separator and framing.finds_values_in(block)):
        return block
    if NO_VALUE in Framing(framing.separator, framing.fields).split(block)[1]:
        context.warn(f"output lines with no value gain {joiner!r} at their end, as on Hadoop.")
    if joiner == "\t" and framing.separator not in "\t\r":
        context.warn(
            f"the {framing.separator!r} after each key becomes a tab in the output, as on Hadoop. "
            "Set mapreduce.output.textoutputformat.separator to keep it."
        )
    return Framing(framing.separator, framing.fields, "").rejoin(block, joiner)

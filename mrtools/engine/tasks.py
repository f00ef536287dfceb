"""What the launcher hands to a worker, and what comes back."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace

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
    #: From a map task: see TaskContext for these two.
    keys_are_encoded: bool = False
    packs_values: bool = False
    #: The lines that the task wrote, if it ends its step.
    output: str | None = None
    #: In place of that, the result of each file that took its turn in the task.
    turns: list[Result] = field(default_factory=list)
    #: It had enough data to import numpy and msgspec.
    accelerated: bool = False
    #: Its process can run no other task.
    is_last: bool = False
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
    def spoils_its_process(self) -> bool:
        """Whether it must be its worker's last task, whatever the job's code does."""
        return False

    def abridged(self) -> Task:
        """Return a copy to send to a worker, less what that has from its first task."""
        return replace(self, plan=None)  # type: ignore[arg-type]

    def completed(self, first: Task) -> Task:
        """Return an abridged task with what it lacks, from its worker's *first*."""
        return replace(self, plan=first.plan)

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
        self, context: TaskContext, framing: Framing, result: Result, to_come: int = 0
    ) -> Iterator[Callable[[bytes], None]]:
        """Give a function that writes blocks of the step's output. More parts may be *to_come*."""
        result.output = f"{self.directory}.part{to_come}{self.step.compression}"
        joiner = self.step.layout.output_joiner
        with closing(PartWriter(result.output)) as writer:

            def write(block: bytes) -> None:
                writer.write(block if joiner is None else _rejoin(block, framing, joiner, context))

            yield write
            for block in () if to_come else self.stray_output():
                write(block)
        result.records_out = writer.records


def set_environment(wanted: Mapping[str, str]) -> None:
    """Give this process exactly these variables."""
    now = os.environ.copy()
    for name in now.keys() - wanted.keys():
        del os.environ[name]
    os.environ.update(wanted.items() - now.items())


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

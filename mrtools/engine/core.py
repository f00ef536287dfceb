"""The one engine: runs a plan's steps as map and reduce phases."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar, Union

from mrtools.engine.budget import Budget
from mrtools.engine.executors import Executor
from mrtools.engine.map_task import MapTask
from mrtools.engine.progress import Progress, StepReport
from mrtools.engine.ranges import key_ranges
from mrtools.engine.reduce_task import ReduceTask
from mrtools.engine.runs import size_of
from mrtools.engine.schedule import Schedule, stream_of
from mrtools.engine.tasks import Result, Task
from mrtools.engine.workspace import Workspace
from mrtools.errors import MrtoolsError
from mrtools.plan.course import Course
from mrtools.plan.steps import Plan, Step
from mrtools.records.inputs import InputFile
from mrtools.records.output import Part
from mrtools.records.splits import Sharing, Split
from mrtools.signals import terminating_cleanly

#: Files for the schedule to cut, or a function that gives the first step's splits.
Inputs = Union[Sequence[InputFile], Callable[[Step], Iterable[Split]]]
T = TypeVar("T", bound=Task)


@dataclass
class Engine:
    plan: Plan
    workspace: Workspace
    executor: Executor
    budget: Budget
    progress: Progress
    schedule: Schedule = field(default_factory=Schedule)
    #: One for each step that has run, in order.
    reports: list[StepReport] = field(default_factory=list)

    def run(self, inputs: Inputs) -> list[Part]:
        """Run the plan and return the parts of its output."""
        return [parts for _, parts in self.steps(inputs)][-1]

    def steps(self, inputs: Inputs) -> Iterator[tuple[Step, list[Part]]]:
        """Yield each step with its output, which lasts until the next step has run."""
        with closing(self.executor):
            yield from self._steps(inputs)

    def _steps(self, inputs: Inputs) -> Iterator[tuple[Step, list[Part]]]:
        course = Course(self.plan)
        for turn, step in enumerate(course):
            try:
                with terminating_cleanly(), self.progress:
                    if not turn:
                        self.workspace.prepare(self.plan)
                    parts = self._run_step(step, inputs)
                    if turn:
                        self.workspace.discard(f"step{turn}-")
            except OSError as error:
                raise MrtoolsError(f"{self.plan.title(step)} failed: {error}") from None
            course.record(self.reports[-1].counters)
            yield step, parts
            inputs = _as_inputs(parts)

    def _run_step(self, step: Step, inputs: Inputs) -> list[Part]:
        report = StepReport(self.plan.title(step))
        self.reports.append(report)
        reducers = self.schedule.reducers(step) if step.reducer else 0
        step = replace(step, reducers=reducers)
        total = None if callable(inputs) else _total_size(inputs)
        self.progress.begin(f"{report.title}: map", total)
        mapped = self._execute(self._map_tasks(step, self._splits(step, inputs), total or 0))
        report.add_map(mapped)
        if step.reducer:
            partitions = self._reduce_tasks(step, mapped)
            tasks = [task for tasks in partitions for task in tasks]
            self.progress.begin(f"{report.title}: reduce", sum(task.size for task in tasks))
            reduced = self._execute_reducers(tasks)
            report.add_reduce(reduced)
            results = iter(reduced)
            outputs = [[next(results) for _ in tasks] for tasks in partitions]
        else:
            outputs = [[own] for result in mapped for own in result.turns or [result]]
        self.progress.end(report)
        return [
            Part(f"part-{number:05d}{step.compression}", [str(piece.output) for piece in pieces])
            for number, pieces in enumerate(outputs)
            if not step.lazy_output or any(piece.records_out for piece in pieces)
        ]

    def _execute(self, tasks: Iterable[MapTask | ReduceTask]) -> list[Result]:
        results = self.executor.run(tasks, self.budget.workers, self.progress)
        for result in results:
            for warning in result.warnings:
                self.progress.warn(warning)
        return results

    def _execute_reducers(self, tasks: list[ReduceTask]) -> list[Result]:
        """Run *tasks*, but start no process for one that has neither input nor hooks."""
        busy = iter(self._execute([task for task in tasks if not task.is_idle]))
        return [task.skip() if task.is_idle else next(busy) for task in tasks]

    def _splits(self, step: Step, inputs: Inputs) -> Iterable[Split]:
        if callable(inputs):
            return inputs(step)
        if step.raw or step.whole_files or step.input_format.by_record:
            inputs = [self._on_disk(file) for file in inputs]
        return self.schedule.splits(self.plan, step, inputs)

    def _on_disk(self, file: InputFile) -> InputFile:
        if file.size is not None:
            return file
        path = self.workspace.spool("STDIN", stream_of(self.plan, file))
        return InputFile(path, os.path.getsize(path), file.argument)

    def _task(
        self, kind: type[T], step: Step, name: str, number: int, size: int, **fields: Any
    ) -> T:
        name = f"step{len(self.reports)}-{name}"
        place = self.workspace.place(self.plan, step, name, number, fields.get("split"))
        return kind(self.plan, step, self.schedule, self.budget, *place, size, **fields)

    def _map_tasks(self, step: Step, splits: Iterable[Split], total: int) -> Iterator[MapTask]:
        number = 0
        for split in splits:
            name, fields = f"map{number}", {"split": split, "step_size": total}
            task = self._task(MapTask, step, name, number, split.length, **fields)
            if split.sharing in (Sharing.AS_TASKS, Sharing.IN_FORKS):
                variables = partial(self.workspace.variables, self.plan, step, task.directory)
                task.turns = [
                    dict(variables(own, member).items() - task.environment.items())
                    for own, member in enumerate(split.members, number)
                ]
            number += len(task.turns) or 1
            yield task

    def _reduce_tasks(self, step: Step, mapped: list[Result]) -> list[list[ReduceTask]]:
        """Return the tasks of each partition: one, or several that take a range of keys each."""
        partitions = []
        lines = {
            "keys_are_encoded": all(result.keys_are_encoded for result in mapped),
            "has_packed_values": any(result.packs_values for result in mapped),
        }
        for number in range(step.reducers or 1):
            runs = [run for result in mapped for run in result.runs.get(number, ())]
            tasks = []
            for piece, own in enumerate(key_ranges(self.plan, step, runs)):
                name, fields = f"reduce{number}-{piece}", {"runs": own, **lines}
                tasks.append(self._task(ReduceTask, step, name, number, size_of(own), **fields))
            partitions.append(tasks)
        return partitions


def _total_size(files: Sequence[InputFile]) -> int | None:
    return None if any(file.size is None for file in files) else sum(f.size or 0 for f in files)


def _as_inputs(parts: list[Part]) -> list[InputFile]:
    """Return a step's output as the next one's input, with no more empty files than parts."""
    files = []
    for part in parts:
        pieces = [InputFile(piece, os.path.getsize(piece)) for piece in part.pieces]
        files += [piece for piece in pieces if piece.size] or pieces[:1]
    return files

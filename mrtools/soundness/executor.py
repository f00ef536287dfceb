"""The executor of a check: puts each task in the process that the conditions call for."""

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import cast

from mrtools.engine.executors import (
    InlineExecutor,
    Observer,
    ProcessExecutor,
    Worker,
)
from mrtools.engine.map_task import MapTask
from mrtools.engine.processes import ForkExecutor, SpawnExecutor
from mrtools.engine.reduce_task import ReduceTask
from mrtools.engine.tasks import Result, Task
from mrtools.errors import TaskError
from mrtools.soundness.conditions import HASH_SEEDS, Conditions
from mrtools.soundness.evidence import Evidence
from mrtools.soundness.lending import Lender
from mrtools.soundness.shipping import Shipping
from mrtools.soundness.trial_task import TrialResult, TrialTask
from mrtools.soundness.zygote import Zygote

CAN_FORK = hasattr(os, "fork")


class Interpreters:
    """Starts new processes, each with one of several hash seeds."""

    def __init__(self, hash_seeds: Sequence[str], path: Sequence[str]) -> None:
        self._hash_seeds, self._path = hash_seeds, path
        self._zygotes = {
            seed: Zygote(seed, path) for seed in (hash_seeds[:HASH_SEEDS] if CAN_FORK else ())
        }
        #: Worth importing ahead of a task.
        self.libraries: dict[str, None] = {}

    def start(self, task: Task, number: int) -> Worker:
        seed = self._hash_seeds[number]
        if CAN_FORK:
            if seed not in self._zygotes:
                self._zygotes[seed] = Zygote(seed, self._path)
            return self._zygotes[seed].start(task, self.libraries)
        variables = {"PYTHONHASHSEED": seed, "PYTHONPATH": ""}
        return SpawnExecutor((sys.executable,), variables, self._path).start(task)

    def close(self) -> None:
        for zygote in self._zygotes.values():
            zygote.close()


@dataclass
class TrialExecutor(ProcessExecutor):
    conditions: Conditions
    interpreters: Interpreters
    shipping: Shipping
    #: The path of each input file, by the path of its copy.
    originals: Mapping[str, str]
    lender: Lender
    #: From each task that has run.
    evidence: list[Evidence] = field(default_factory=list)

    def __post_init__(self) -> None:
        super().__init__()

    def run(self, tasks: Iterable[Task], workers: int, observer: Observer) -> list[Result]:
        trials = list(map(self._trial, tasks))
        results = cast("list[TrialResult]", self._execute(trials, workers, observer))
        for result in results:
            assert result.evidence
            self.evidence.append(result.evidence)
            if self.conditions.host == "node":
                self.interpreters.libraries.update(dict.fromkeys(result.libraries))
        _excuse_idle_reducers(trials, results)
        for result in results:
            if result.error:
                raise TaskError(result.error)
        return [
            replace(result.inner, counters=result.counters, warnings=result.warnings)
            for result in results
        ]

    def _execute(self, trials: list[TrialTask], workers: int, observer: Observer) -> list[Result]:
        if self.conditions.host != "shared":
            return super().run(trials, workers, observer)
        # Later phases see what the first task left. The others must not: on a cluster a class
        # attribute is a fine place for one task's partial sums.
        others = super().run(trials[1:], workers, observer)
        return [*InlineExecutor().run(trials[:1], 1, observer), *others]

    def start(self, task: Task) -> Worker:
        if self.conditions.host in ("shared", "launcher"):
            return ForkExecutor().start(task)
        hashing = self.conditions.of(task.step.number).hashing
        if 0 < hashing < HASH_SEEDS:
            hashing += task.step.number + isinstance(cast(TrialTask, task).inner, MapTask)
            hashing = 1 + (hashing + int(task.environment["mapreduce_task_partition"])) % (
                HASH_SEEDS - 1
            )
        return self.interpreters.start(task, hashing)

    def _trial(self, task: Task) -> TrialTask:
        attempt = self.conditions.of(task.step.number).attempt
        environment = {name: self._as_given(text) for name, text in task.environment.items()}
        for name in ("mapreduce_task_attempt_id", "mapred_task_id"):
            environment[name] = f"{environment[name].rpartition('_')[0]}_{attempt}"
        common = {field.name: getattr(task, field.name) for field in fields(Task)}
        return TrialTask(
            **{**common, "environment": environment},
            inner=task,
            conditions=self.conditions,
            machine=self.shipping.machine,
            lender=self.lender if self.conditions.host in ("shared", "launcher") else None,
        )

    def _as_given(self, text: str) -> str:
        scheme, _, path = text.partition("://")
        return f"{scheme}://{self.originals[path]}" if path in self.originals else text


def _excuse_idle_reducers(trials: list[TrialTask], results: list[TrialResult]) -> None:
    """Forget failures of reducers that had no input, if more data would have given them some."""
    if sum(result.inner.groups for result in results) > 1:
        for trial, result in zip(trials, results, strict=False):
            if result.error and isinstance(trial.inner, ReduceTask) and not trial.inner.runs:
                result.error, result.inner = None, Result(output=os.devnull)

"""Runs the job on a sample under given conditions, through the engine."""

import io
import os
import re
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import cast

from mrtools.engine.budget import budget_of
from mrtools.engine.core import Engine
from mrtools.engine.processes import ForkExecutor
from mrtools.engine.progress import Progress
from mrtools.engine.schedule import Schedule
from mrtools.engine.tasks import Result, Task
from mrtools.errors import TaskError
from mrtools.plan.steps import Plan, Step
from mrtools.records.compression import file_chunks
from mrtools.records.inputs import STDIN
from mrtools.records.output import Part
from mrtools.soundness.conditions import HASH_SEEDS, SPARE_HASH_SEEDS, Conditions
from mrtools.soundness.evidence import Clue
from mrtools.soundness.executor import Interpreters, TrialExecutor
from mrtools.soundness.lending import Lender
from mrtools.soundness.sample import Sample, write_sample
from mrtools.soundness.schedule import VariedSchedule
from mrtools.soundness.shipping import Shipping
from mrtools.soundness.workspace import ReusedWorkspace
from mrtools.task.context import TaskContext

#: A run is taken for an endless loop once it lasts this many times as long as the first, plus a
#: second.
_PATIENCE = 15
_ENDLESS = "The job did not end, long after it would have in the plain run."


@dataclass
class Stage:
    """One step's turn in a run."""

    step: int
    #: None if the step failed.
    lines: list[bytes] | None
    digests: dict[str, int]
    #: Hadoop's own counters.
    counts: dict[str, int]


@dataclass
class Outcome:
    stages: list[Stage] = field(default_factory=list)
    clues: list[Clue] = field(default_factory=list)
    error: str | None = None
    tasks: int = 0

    @property
    def lines(self) -> list[bytes]:
        return self.stages[-1].lines or []

    @property
    def is_endless(self) -> bool:
        return self.error == _ENDLESS

    def seen(self, *kinds: str) -> list[Clue]:
        return [clue for clue in self.clues if clue.kind in kinds]


class _Deadline(Progress):
    """Says nothing, and stops a run that does not end."""

    def __init__(self, seconds: float) -> None:
        super().__init__(quiet=True, stream=io.StringIO())
        self._end = time.monotonic() + seconds

    def log(self, data: bytes) -> None:
        pass

    def tick(self) -> None:
        if time.monotonic() > self._end:
            raise TaskError(_ENDLESS)


class Lab:
    def __init__(self, plan: Plan, workspace: ReusedWorkspace, seed: int) -> None:
        self.plan, self._workspace = plan, workspace
        self.shipping = Shipping(plan, workspace.root)
        fixed = plan.cmdenv.get("PYTHONHASHSEED", "random")
        count = HASH_SEEDS + len(SPARE_HASH_SEEDS)
        seeds = [str((seed * count + n) % (2**32 - 1) + 1) for n in range(count)]
        self.fixes_hash_seed = fixed != "random"
        self._lender = Lender(plan.job)
        self._limit = float("inf")
        self._missed: dict[str, None] = {}
        self.runs = 0
        self._interpreters = Interpreters(
            [fixed] if self.fixes_hash_seed else seeds, self.shipping.python_path
        )
        if "numpy" in self.shipping.third_party:  # it can be seeded only once it is imported
            self._interpreters.libraries["numpy.random"] = None

    def third_party(self) -> list[str]:
        """Return the installed packages that tasks have imported, and that are not shipped."""
        imported = {name.partition(".")[0] for name in self._interpreters.libraries}
        return [name for name in self.shipping.third_party if name in imported]

    def close(self) -> None:
        self._interpreters.close()

    def run(self, sample: Sample, conditions: Conditions) -> Outcome:
        self.runs += 1
        started = time.monotonic()
        on_node = conditions.host == "node"
        self._workspace.extra = () if on_node else self.shipping.left_behind(self._missed)
        attempt = partial(self._run, sample, conditions)
        try:
            outcome = self._in_a_fork(attempt) if conditions.host == "shared" else attempt()
        finally:
            self._workspace.discard("step")
        self._missed.update(dict.fromkeys(clue.detail for clue in outcome.seen("file")))
        if not outcome.error and self._limit == float("inf"):
            self._limit = _PATIENCE * (1 + time.monotonic() - started)
        return outcome

    def _run(self, sample: Sample, conditions: Conditions) -> Outcome:
        folder = os.path.join(self._workspace.root, "sample")
        inputs = {file.copy.path: file for file in write_sample(sample, folder, conditions.marks)}
        names = {path: name_of(file.original.path) for path, file in inputs.items()}
        executor = TrialExecutor(conditions, self._interpreters, self.shipping, names, self._lender)
        engine = Engine(
            self.shipping.plan_for(conditions.host),
            self._workspace,
            executor,
            budget_of(None, None),
            _Deadline(self._limit),
            VariedSchedule(conditions, inputs),
        )
        outcome = Outcome()
        try:
            for step, parts in engine.steps([file.copy for file in inputs.values()]):
                lines = _lines(self._output(step, parts), names)
                _record(outcome, executor, step.number, lines, engine.reports[-1].framework)
        except TaskError as error:
            outcome.error = self._tidy(str(error), names)
            failed = executor.evidence[-1].step if executor.evidence else len(outcome.stages)
            _record(outcome, executor, min(failed, len(self.plan.steps) - 1), None, {})
        return outcome

    def _output(self, step: Step, parts: list[Part]) -> Iterable[bytes]:
        chunks = (chunk for part in parts for piece in part.pieces for chunk in file_chunks(piece))
        last = step.number == len(self.plan.steps) - 1
        return getattr(self.plan.job, "join_parts", iter)(chunks) if last else chunks

    def _tidy(self, message: str, names: dict[str, str]) -> str:
        """Return *message* with the user's paths in place of our temporary ones."""
        for copy, name in names.items():
            message = message.replace(copy, name)
        return re.sub(re.escape(self._workspace.root + os.sep) + r"[^/\\\s]+[/\\]", "", message)

    def _in_a_fork(self, attempt: Callable[[], Outcome]) -> Outcome:
        """Run the whole engine in one worker, so that the launcher's state is not spoilt."""
        plan, progress = self.plan, _Deadline(self._limit)
        plan = replace(plan, source=None)
        directory = os.path.join(self._workspace.root, "step-shared")
        task = _WholeRun(
            plan, plan.steps[0], Schedule(), budget_of(None, 1), directory, {}, {}, 0, attempt
        )
        try:
            (result,) = ForkExecutor().run([task], 1, progress)
        except TaskError as error:
            return Outcome([Stage(0, None, {}, {})], error=str(error))
        return cast(_Ended, result).outcome


@dataclass
class _Ended(Result):
    outcome: Outcome = field(default_factory=Outcome)


@dataclass
class _WholeRun(Task):
    attempt: Callable[[], Outcome]

    def run(self, context: TaskContext, advance: Callable[[int], object]) -> Result:
        return _Ended(outcome=self.attempt())


def name_of(path: str) -> str:
    return "STDIN" if path == STDIN else path


def _lines(chunks: Iterable[bytes], names: dict[str, str]) -> list[bytes]:
    data = b"".join(chunks)
    for copy, name in names.items():  # mapper_raw is told the copy's path
        data = data.replace(os.fsencode(copy), os.fsencode(name))
    return data.split(b"\n")[:-1]


def _record(
    outcome: Outcome,
    executor: TrialExecutor,
    step: int,
    lines: list[bytes] | None,
    counts: dict[str, int],
) -> None:
    """Move what the executor has gathered since the last step into *outcome*."""
    digests: dict[str, int] = {}
    for evidence in executor.evidence:
        outcome.clues = list(dict.fromkeys([*outcome.clues, *evidence.clues]))
        for hook, digest in evidence.digests.items():
            digests[hook] = digests.get(hook, 0) + digest
    outcome.stages.append(Stage(step, lines, digests, counts))
    outcome.tasks += len(executor.evidence)
    executor.evidence.clear()

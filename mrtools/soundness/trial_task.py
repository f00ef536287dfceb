"""One of the engine's tasks, run under some conditions and watched."""

import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from mrtools.engine.map_task import MapTask
from mrtools.engine.tasks import Result, Task
from mrtools.errors import InputError, MrtoolsError
from mrtools.plan.steps import RoleName
from mrtools.records import acceleration
from mrtools.soundness import chance
from mrtools.soundness.conditions import Conditions
from mrtools.soundness.evidence import Evidence
from mrtools.soundness.lending import Lender
from mrtools.soundness.node import Machine, become_node
from mrtools.soundness.watch import Watch, watch_printing
from mrtools.task.context import TaskContext
from mrtools.task.failures import task_error


@dataclass
class TrialResult(Result):
    """A failure comes back as a result, so that which one is told does not depend on a race."""

    inner: Result = field(default_factory=Result)
    error: str | None = None
    evidence: Evidence | None = None
    #: Installed modules that the task imported.
    libraries: list[str] = field(default_factory=list)


@dataclass
class TrialTask(Task):
    inner: Task
    conditions: Conditions
    machine: Machine
    #: Gives each instance of the job what it would lack in a new process.
    lender: Lender | None = None

    def run(self, context: TaskContext, advance: Callable[[int], object]) -> TrialResult:
        role = "mapper" if isinstance(self.inner, MapTask) else "reducer"
        evidence, imported = Evidence(self.step.number, role), set(sys.modules)
        result = TrialResult(evidence=evidence)
        self._prepare(evidence)
        self._watch(context, evidence)
        untouched = chance.shared_state()
        try:
            result.inner = self.inner.run(context, advance)
        except InputError:
            raise
        except MrtoolsError as error:
            result.error = str(error)
        except Exception as error:
            result.error = str(task_error(f"{context.title} failed:", error, ""))
        if chance.shared_state() != untouched:
            evidence.note("random")
        result.libraries = _installed(
            {name: m for name, m in list(sys.modules.items()) if name not in imported}, self.machine
        )
        return result

    def _prepare(self, evidence: Evidence) -> None:
        acceleration.allowed = False  # a check watches what a task imports
        attempt = self.conditions.of(self.step.number).attempt
        chance.reseed([], f"{os.path.basename(self.directory)} {attempt and self.conditions.seed}")
        if attempt:
            chance.move_clock(attempt)
        watch_printing(evidence)
        if self.conditions.host == "node":
            sys.dont_write_bytecode = False  # the job's code is a copy, which many tasks load
            become_node(self.machine, self.environment, evidence)
        elif self.conditions.host == "stocked":
            sys.path[1:1] = self.machine.path

    def _watch(self, context: TaskContext, evidence: Evidence) -> None:
        new_job = context.new_job

        def new_watched_job(role: RoleName) -> Any:
            job = new_job(role)
            if self.lender:
                self.lender.lend(job, self.step.number, role, evidence)
            Watch(job, self.step, self.conditions, evidence).install()
            return job

        context.new_job = new_watched_job  # type: ignore[method-assign]


def warm_up() -> None:
    """Do once, in a process that will fork, what every task would otherwise do."""
    for name in ("engine.reduce_task", "soundness.schedule", "task.holders", "task.script"):
        import_module(f"mrtools.{name}")
    import_module("mrjob.job").MRJob([])


def _installed(modules: Mapping[str, Any], machine: Machine) -> list[str]:
    """Return those of *modules* that belong to Python or a library, not to the user."""
    files = {name: getattr(module, "__file__", None) for name, module in modules.items()}
    return [name for name, file in files.items() if file and file.startswith(machine.installed)]

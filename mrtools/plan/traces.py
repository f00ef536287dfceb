"""Whether a job leaves anything in its process that a later task could see.

Its code shows what it can reach. Shared data among that is put back after the task. Anything else
counts as changed for good.
"""

from __future__ import annotations

from collections.abc import Iterable
from itertools import chain
from typing import Any

from mrtools.plan.effects import (
    CONTAINERS,
    classes_of,
    hooks_of,
    ignores_its_task,
    is_among,
    overriding_methods,
)
from mrtools.plan.job import overrides
from mrtools.plan.reach import contents, is_closed, is_constant, shared_data
from mrtools.plan.snapshot import Snapshot

#: With these, a job can be built in one way for one role or file, and in another for the next.
_COMMAND_LINE = frozenset({"args", "is_task", "run_mapper", "step_num"})


class Traces:
    """Watches the jobs of one task."""

    def __init__(self) -> None:
        self.job_class: Any = None
        self._is_blind = False
        self._before = Snapshot()
        self._roles: set[str] = set()

    def new_job(self, job_class: Any, args: list[str], step: int, role: str) -> Any:
        """Return an instance of the job, having noted all that it could change in this role."""
        if not self.job_class:
            self.job_class = job_class
            self._before.add(kind for kind in classes_of(job_class) if not is_closed(kind))
            self._watch(overriding_methods(job_class), job_class)
            # It often names modules for its defaults, which is no reason to give up.
            self._before.add(_shared([job_class.configure_args], job_class) or ())
        job = job_class(args)
        if role not in self._roles:
            self._roles.add(role)
            self._watch(hooks_of(job.steps()[step], role), job)
        return job

    def wipe(self) -> bool:
        """Undo what the jobs did to this process, or return False if that cannot be done."""
        if not self._is_blind:
            self._before.restore()
        return not self._is_blind

    def _watch(self, functions: list[Any], job: object) -> None:
        shared = None if self._is_blind else _shared(functions, job)
        self._is_blind = shared is None
        self._before.add(shared or ())


def shares_nothing(job: Any) -> bool:
    """Return whether the job is sure to leave no trace, as it reaches nothing that could change."""
    hooks = [hook for step in job.steps() for hook in hooks_of(step)]
    return _shared([*hooks, *overriding_methods(job)], job) == []


def may_take_turns(job: Any, step: Any) -> bool:
    """Return whether one instance of the job, and one combiner, will do for several files."""
    options = (contents(v) if type(v) in CONTAINERS else [v] for v in vars(job.options).values())
    return _is_ready_made(job) or (
        all(map(is_constant, chain.from_iterable(options)))
        and not overrides(job, "run_mapper")
        and ignores_its_task(hooks_of(step, "combiner"), job, _COMMAND_LINE)
    )


def can_be_renewed(job: Any, step: Any) -> bool:
    """Return whether a mapper, once its job and its shared data are put back, is as new."""
    shared = shared_by_mapper(job, step)
    # Inline, a job is promised that its globals last.
    return shared == [] if job.options.runner == "inline" else shared is not None


def may_be_forked(job: Any, step: Any) -> bool:
    """Return whether forks of a job would share nothing, such as a file that it opened."""
    by_combiner = _shared(hooks_of(step, "combiner"), job)
    return by_combiner == [] and _shared(overriding_methods(job), job) is not None


def shared_by_mapper(job: Any, step: Any) -> list[Any] | None:
    return _shared([*hooks_of(step, "mapper"), *overriding_methods(job)], job)


def _is_ready_made(job: object) -> bool:
    """Return whether the job is one of ours, which tests vouch for, and not a subclass."""
    return is_among(classes_of(job)[0].__module__, {"streaming_jobs"})


def _shared(functions: Iterable[object], job: object) -> list[Any] | None:
    return [] if _is_ready_made(job) else shared_data(functions, job)

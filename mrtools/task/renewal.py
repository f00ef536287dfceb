"""One instance of a job, made as good as new for each of several files.

Building another takes far longer than mapping a small file. plan.traces knows when this will do.
"""

from __future__ import annotations

from typing import Any

from mrtools.plan.effects import CONTAINERS
from mrtools.plan.snapshot import Snapshot
from mrtools.plan.traces import shared_by_mapper


class Renewal:
    def __init__(self, job: Any, step: Any) -> None:
        self._job, self._attributes = job, dict(vars(job))
        self._options = dict(vars(job.options))
        self._containers = {n: v for n, v in self._options.items() if isinstance(v, CONTAINERS)}
        self._shared = Snapshot(shared_by_mapper(job, step) or ())

    def __call__(self, raw_input: tuple[str, str] | None) -> None:
        job = self._job
        job.__dict__ = self._attributes.copy()
        copies = {name: value.copy() for name, value in self._containers.items()}
        job.options.__dict__ = {**self._options, **copies}
        if raw_input:
            job.options.args[-2:] = raw_input
        self._shared.restore()

"""Lends a task's job what only the launcher's, or an earlier task's, would have."""

from typing import Any

import mrtools.mrjob_private  # noqa: F401  # isort: skip
from mrjob.job import MRJob

from mrtools.plan.effects import keeps_state
from mrtools.plan.steps import RoleName
from mrtools.soundness.evidence import Evidence, text_of


class Lender:
    def __init__(self, launcher: MRJob) -> None:
        plain = MRJob([])
        self._launcher = launcher
        self._standard = {*vars(plain.options), *vars(plain), "mr_job_script", "running_task"}
        #: The instances that this process has made, each with how its attributes began.
        self._earlier: list[tuple[MRJob, dict[str, str]]] = []

    def lend(self, job: MRJob, step: int, role: RoleName, evidence: Evidence) -> None:
        for name, value in self._own(self._launcher).items():
            vars(job).setdefault(name, value)
        self._lend_options(job, evidence)
        hooks = job.steps()[step]
        # A role that writes to an attribute is using it for itself, not waiting for another's.
        if not any(keeps_state(hooks[name], job) for name in (role, f"{role}_final")):
            for earlier, began in self._earlier:
                left = self._own(earlier).items()
                vars(job).update({n: v for n, v in left if text_of(v) != began.get(n)})
        self._earlier.append((job, {n: text_of(v) for n, v in self._own(job).items()}))

    def _own(self, job: MRJob) -> dict[str, Any]:
        return {
            name: value
            for name, value in vars(job).items()
            if not (name in self._standard or name.startswith("_Job__") or hasattr(MRJob, name))
        }

    def _lend_options(self, job: MRJob, evidence: Evidence) -> None:
        for name, value in vars(self._launcher.options).items():
            if name in self._standard or name.startswith("mrtools_"):
                continue
            if _has_default(job, name) and not _has_default(self._launcher, name):
                evidence.note("option", name)
                setattr(job.options, name, value)


def _has_default(job: MRJob, option: str) -> bool:
    value, default = vars(job.options).get(option), job.arg_parser.get_default(option)
    return str(value) == str(default)  # a default that is given as text has been converted

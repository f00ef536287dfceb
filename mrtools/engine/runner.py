"""The engine behind mrjob's runner interface, for `-r local` and `-r inline`."""

from __future__ import annotations

import copy
import io
import os
import weakref
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from mrtools.plan.job import job_options, plan_job  # isort: skip
from mrjob.fs.local import LocalFilesystem
from mrjob.job import MRJob
from mrjob.step import StepFailedException

from mrtools.engine.budget import budget_of
from mrtools.engine.core import Engine, Inputs
from mrtools.engine.executors import Executor, InlineExecutor
from mrtools.engine.processes import ForkExecutor, default_executor
from mrtools.engine.progress import Progress
from mrtools.engine.schedule import Schedule
from mrtools.engine.workspace import Workspace
from mrtools.errors import MrtoolsError, TaskError
from mrtools.plan.options import own_options
from mrtools.plan.steps import Counters
from mrtools.records.compression import file_chunks
from mrtools.records.inputs import STDIN, find_inputs
from mrtools.records.output import Part, commit, refuse_existing
from mrtools.signals import terminating_cleanly

#: Variables that an interpreter reads only as it starts.
_AT_STARTUP = ("PYTHONHASHSEED", "PYTHONUTF8", "PYTHONHOME", "LD_LIBRARY_PATH", "LANG", "LC_ALL")


class StepFailedError(TaskError, StepFailedException):
    """A TaskError that code written for mrjob catches too."""

    def __init__(self, error: TaskError, step_num: int, num_steps: int) -> None:
        StepFailedException.__init__(self, str(error), step_num, num_steps)
        self.original = error.original

    def __str__(self) -> str:
        return str(self.reason)


class LocalRunner:
    def __init__(self, job: MRJob, *, quiet: bool = True) -> None:
        self.alias = job.options.runner or "local"
        self.fs = LocalFilesystem()
        self._job, self._options = job, job_options(job)
        self._progress = Progress(quiet=quiet, live=self.alias != "inline", stream=_log_of(job))
        self.plan = plan_job(job, self._progress.warn, self._options)
        self._engine: Engine | None = None
        self._parts: list[Part] | None = None
        self._output_dir: str | None = None
        if self._options["libjars"]:
            self._progress.warn("libjars need Java, so they are not used here.")

    def __enter__(self) -> LocalRunner:
        return self

    def __exit__(self, *_: object) -> None:
        self.cleanup()

    def run(
        self,
        inputs: Inputs | None = None,
        *,
        last_step: int | None = None,
        executor: Executor | None = None,
    ) -> None:
        """Run the job, by default on the inputs of its command line."""
        if self._engine:
            raise ValueError("Job already ran!")
        options = self._job.options
        if own_options(self._job).dry_run:
            raise MrtoolsError("--dry-run is for -r hadoop and -r emr.")
        if options.output_dir:
            refuse_existing(options.output_dir)
        inputs = find_inputs(options.args or [STDIN]) if inputs is None else inputs
        with terminating_cleanly():
            self._engine = engine = self._new_engine(executor)
            try:
                self._parts = self._run_steps(engine, inputs, last_step)
            except TaskError as error:
                raise StepFailedError(
                    error, len(engine.reports) - 1, len(self.plan.steps)
                ) from None
            if options.output_dir:
                self._commit(options.output_dir)

    def _run_steps(self, engine: Engine, inputs: Inputs, last_step: int | None) -> list[Part]:
        kept = self._job.options.step_output_dir
        for step, parts in engine.steps(inputs):
            if last_step is not None and step.number >= last_step:
                break
            if kept and step.number < len(self.plan.steps) - 1:
                commit(parts, os.path.join(kept, f"{step.number:04d}"), keep_pieces=True)
        return parts

    def _new_engine(self, executor: Executor | None) -> Engine:
        plan, options = self.plan, self._options
        budget = budget_of(own_options(self._job).memory, options["num_cores"])
        if self.alias == "inline" or executor:
            executor = executor or InlineExecutor()
        else:
            python = options["task_python_bin"] or options["python_bin"]
            fresh = bool(plan.setup) or any(name in plan.cmdenv for name in _AT_STARTUP)
            source = plan.source and plan.source.for_forked_tasks()
            if source and python:
                from mrtools.plan.portable import portable

                source = portable(source)
            plan, reuse = replace(plan, source=source), bool(source and source.loaded)
            executor = default_executor(python, fresh=fresh, reuse=reuse)
        workspace = Workspace(options["local_tmp_dir"])
        self._remove = weakref.finalize(self, workspace.remove)
        schedule = Schedule()
        schedule.may_fork = isinstance(executor, ForkExecutor)
        return Engine(plan, workspace, executor, budget, self._progress, schedule)

    def _commit(self, directory: str) -> None:
        assert self._parts is not None
        commit(self._parts, directory)
        self._output_dir = directory
        home = os.path.abspath(directory)
        self._parts = [Part(part.name, [os.path.join(home, part.name)]) for part in self._parts]

    def cat_output(self) -> Iterator[bytes]:
        """Yield the output in pieces, part after part."""
        if self._parts is None:
            raise ValueError("There is no output: run the job, and read it inside the with block.")
        for part in self._parts:
            for piece in part.pieces:
                yield from filter(None, file_chunks(piece))

    def counters(self) -> list[Counters]:
        """Return the counters of each step that has run."""
        return (
            [copy.deepcopy(report.counters) for report in self._engine.reports]
            if self._engine
            else []
        )

    def cleanup(self, mode: list[str] | None = None) -> None:
        """Remove temporary files, unless --cleanup or --cleanup-on-failure says to keep them."""
        if not self._engine:
            return
        mode = mode or self._options["cleanup_on_failure" if self._parts is None else "cleanup"]
        if mode and not any(scope in mode for scope in ("ALL", "TMP", "LOCAL_TMP")):
            self._remove.detach()
            self._progress.warn(f"temporary files are kept in {self._engine.workspace.root}")
            return
        self._remove()
        if not self._job.options.output_dir:
            self._parts = None

    def get_output_dir(self) -> str | None:
        if self._engine and self._parts is not None and not self._output_dir:
            self._commit(os.path.join(self._engine.workspace.root, "output"))
        return self._output_dir

    def get_opts(self) -> dict[str, Any]:
        return copy.deepcopy(self._options)

    def get_job_key(self) -> str:
        return f"{type(self._job).__name__}.{os.getpid()}.{id(self):x}"

    def get_hadoop_version(self) -> str | None:
        return self._job.options.hadoop_version  # type: ignore[no-any-return]


def _log_of(job: MRJob) -> Any:
    """Return the stream that sandbox() gave the job for its stderr, if it has one."""
    if not isinstance(job.stderr, io.BytesIO):
        return None
    import codecs

    return codecs.getwriter("utf-8")(job.stderr)

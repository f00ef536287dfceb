"""What the Hadoop and EMR runners share: mrjob's runner interface, and tidying up."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from copy import deepcopy
from pathlib import Path
from typing import Any, Self

lazy from mrjob.job import MRJob

from mrtools.cluster.command import Leg, Route, legs
from mrtools.cluster.failure import ClusterError
from mrtools.cluster.inputs import Inputs
from mrtools.cluster.paths import is_plain
from mrtools.cluster.requirements import Target
from mrtools.cluster.shipment import Shipment
from mrtools.engine.progress import format_counters
from mrtools.engine.runner import StepFailedError
from mrtools.errors import MrtoolsError, TaskError
from mrtools.plan.course import Course
from mrtools.plan.job import plan_job, print_warning
from mrtools.plan.options import own_options
from mrtools.plan.steps import Counters
from mrtools.signals import terminating_cleanly, uninterrupted
lazy from mrtools.mrjob_private.cluster import StockRunner


class ClusterRunner(ABC):
    _output: str

    def __init__(self, job: MRJob, stock: Callable[[MRJob], StockRunner]) -> None:
        self._job = job
        self._plan = plan_job(job)
        self._course = Course(self._plan)
        self._own = own_options(job)
        self._stock: Any = stock(job)
        self._settings = self._stock.settings()
        self._counters: list[Counters] = []
        self._started = self._succeeded = self._has_remote_files = False

    def run(self) -> None:
        if self._started:
            raise ValueError("Job already ran!")
        self._started = True
        with terminating_cleanly():
            if self._own.dry_run:
                self._describe()
            else:
                self._run()
        self._succeeded = True

    def cat_output(self) -> Iterator[bytes]:
        if not self._succeeded:
            raise ValueError("Run the job before streaming output")
        return iter(()) if self._own.dry_run else self._output_chunks()

    def counters(self) -> list[Counters]:
        """Return the job's own counters for each step that ran."""
        return self._counters

    def cleanup(self, mode: list[str] | None = None) -> None:
        options = self._stock.options
        kinds = set(mode or options["cleanup" if self._succeeded else "cleanup_on_failure"])
        with uninterrupted():
            if self._has_remote_files and kinds & {"ALL", "TMP", "HADOOP_TMP", "CLOUD_TMP"}:
                self._has_remote_files = False
                self._tidy(f"remove {self._stock.temp_uri}", self._remove_remote_files)
            if kinds & {"ALL", "TMP", "LOCAL_TMP"}:
                self._stock.remove_local_folder()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.cleanup()

    @property
    def fs(self) -> Any:
        return self._stock.fs

    def get_opts(self) -> dict[str, Any]:
        return deepcopy(dict(self._stock.options))

    def get_job_key(self) -> str:
        return str(self._settings.key)

    def get_output_dir(self) -> str | None:
        return self._output if self._succeeded else None

    def get_hadoop_version(self) -> str | None:
        return self._stock.get_hadoop_version()  # type: ignore[no-any-return]

    @abstractmethod
    def _run(self) -> None: ...

    @abstractmethod
    def _describe(self) -> None:
        """Print what _run() would submit."""

    @abstractmethod
    def _output_chunks(self) -> Iterator[bytes]: ...

    @abstractmethod
    def _download(self, uri: str, path: Path) -> None: ...

    @abstractmethod
    def _withdraw_output(self) -> None:
        """Keep the output that this run wrote from passing for good."""

    @abstractmethod
    def _remove_remote_files(self) -> None: ...

    def _new_shipment(self, folder: Path, uri: str, option: str) -> Shipment:
        if not is_plain(uri):
            raise ClusterError(
                f"Hadoop cannot ship files from {uri}. Use {option} to name a directory whose "
                "path has only letters, digits, dots, dashes and underscores."
            )
        return Shipment(self._plan, self._settings.python, folder, uri)

    def _new_inputs(self, folder: Path) -> Inputs:
        inputs = Inputs(folder, f"{self._stock.temp_uri}/input")
        inputs.add(self._settings.inputs)
        return inputs

    def _pack(self, shipment: Shipment, target: Target) -> None:
        if shipment.code.third_party and not self._own.requirements:
            self._say(
                f"The job may import {', '.join(sorted(shipment.code.third_party))}. "
                "What the nodes lack, ship with --requirements FILE."
            )
        shipment.pack(self._own.requirements, target, self._download)

    def _route(self, inputs: Inputs, between: str) -> Route:
        return Route(
            inputs=inputs.globs_for(self._plan.steps[0]),
            between=(self._settings.step_output_dir or between).rstrip("/"),
            output=self._output,
            reports=f"{self._stock.temp_uri}/reports",
            labels=inputs.globs,
        )

    def _legs(self, route: Route) -> Iterator[Leg]:
        leg = None
        try:
            for leg in legs(self._plan, self._course, route):
                yield leg
        except MrtoolsError:  # the job may judge, by the last step's counters, that it failed
            if leg and leg.is_last:
                self._tidy(f"discard {self._output}", self._withdraw_output)
            raise

    def _record(self, title: str, counters: Counters) -> None:
        self._counters.append(counters)
        self._course.record(counters)
        self._show_counters(title, counters)

    def _show_counters(self, title: str, counters: Counters) -> None:
        if counters:
            self._say(f"{title}: " + "\n".join(format_counters(counters)))

    def _step_failed(self, leg: Leg, cause: str) -> StepFailedError:
        # A task's own report starts with the title already.
        text = cause if cause.startswith(leg.title) else f"{leg.title} failed. {cause}"
        return StepFailedError(TaskError(text), leg.step.number, len(self._plan.steps))

    def _tidy(self, goal: str, action: Callable[[], object]) -> None:
        """Do one part of tidying up, so that its failure hides neither the rest nor the cause."""
        try:
            action()
        except Exception as error:
            print_warning(f"could not {goal}. Please do so yourself. {error}")

    def _say(self, message: str) -> None:
        if not self._job.options.quiet:
            print(message, file=sys.stderr, flush=True)

    def _print(self, text: str) -> None:
        self._job.stdout.write(f"{text}\n".encode(errors="surrogateescape"))
        self._job.stdout.flush()

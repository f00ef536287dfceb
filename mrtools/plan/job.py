"""From an MRJob to a plan."""

from __future__ import annotations

import os
import shlex
import sys
from collections.abc import Mapping
from types import FunctionType
from typing import Any

from mrtools.mrjob_private.job import file_defaults, local_options, task_arguments  # isort: skip
from mrjob.conf import combine_jobconfs
from mrjob.job import MRJob
from mrjob.setup import WorkingDirManager, parse_legacy_hash_path, parse_setup_cmd
from mrjob.step import MRStep

from mrtools.errors import MrtoolsError, Warn
from mrtools.plan import properties as names
from mrtools.plan.bytecode import names_used
from mrtools.plan.classes import (
    KEY_FIELD_PARTITIONER,
    NeedsClusterError,
    compression_of,
    input_format_of,
    known_class,
)
from mrtools.plan.effects import keeps_state
from mrtools.plan.layout import Layout, layout_of
from mrtools.plan.properties import Properties
from mrtools.plan.source import source_of
from mrtools.plan.steps import Plan, Role, RoleName, Shipped, Step
from mrtools.records.formats import InputFormat

PAIRS_METHODS = {"mapper": "map_pairs", "combiner": "combine_pairs", "reducer": "reduce_pairs"}


def print_warning(message: str) -> None:
    print(f"mrtools: warning: {message}", file=sys.stderr)


def overrides(job: MRJob, method: str) -> bool:
    """Return whether the job replaces one of MRJob's methods."""
    return getattr(getattr(job, method), "__func__", None) is not getattr(MRJob, method)


def job_options(job: MRJob) -> dict[str, Any]:
    """Return the job's settings, combined with mrjob.conf."""
    if not _has_script(job):  # a notebook's FILES are relative to the working directory
        job.mr_job_script = lambda: os.path.abspath("job.py")
    # With no -r, mrjob reads the inline section, while our default runner is local.
    return local_options(job, [job.options.runner] if job.options.runner else ["local", "inline"])


def _has_script(job: MRJob) -> bool:
    try:
        return bool(job.mr_job_script())
    except OSError:
        return False


def plan_job(
    job: MRJob, warn: Warn = print_warning, options: Mapping[str, Any] | None = None
) -> Plan:
    """Return the plan of a job, with the options it was built with."""
    options = options or job_options(job)
    steps = job.steps()
    if not steps:
        raise MrtoolsError(
            f"{type(job).__name__} has no steps. Define mapper(), reducer() or steps()."
        )
    files = _WorkingDirectory(options)
    args = [files.add(**arg) if isinstance(arg, dict) else arg for arg in task_arguments(job)]
    setup = tuple(map(files.add_setup_command, options["setup"]))
    for flag, path in file_defaults(job).items():
        if flag not in args and files.lacks(path):
            args += [flag, files.add("file", path)]
    source = source_of(type(job), args, from_main=getattr(job, "started_by_script", False))
    if source.path and _has_script(job):
        files.add("file", source.path)
    _refuse_misspelt_reducer(job)
    return Plan(
        steps=tuple(plan_step(job, steps, n, options["jobconf"], warn) for n in range(len(steps))),
        source=source,
        files=files.listing(),
        cmdenv={name: str(value) for name, value in options["cmdenv"].items()},
        py_files=tuple(map(os.path.abspath, options["py_files"])),
        setup=setup,
        job=job,
    )


def plan_step(
    job: MRJob, steps: list[Any], number: int, jobconf: Mapping[str, Any], warn: Warn
) -> Step:
    """Return the plan of one of a job's steps."""
    step = steps[number]
    if not isinstance(step, MRStep):
        raise MrtoolsError(
            f"Step {number + 1} is a {type(step).__name__}. mrtools runs streaming steps "
            "(MRStep) only: run jar and Spark steps with hadoop jar or spark-submit."
        )
    if number and step["mapper_raw"]:
        raise MrtoolsError(f"Step {number + 1} has mapper_raw, which only the first step may have.")
    properties = _properties(job, jobconf, step["jobconf"])
    mapper, combiner, reducer = (_role(job, step, number, name) for name in PAIRS_METHODS)  # type: ignore[arg-type]
    reducers = properties.number(names.REDUCES) if names.REDUCES in properties else None
    if reducer and reducers == 0:
        warn(f"step {number + 1} sets {names.REDUCES}=0, so its reducer does not run.")
        reducer = None
    if combiner and not reducer:
        warn(f"step {number + 1} has no reducer, so its combiner does not run, as on Hadoop.")
        combiner = None
    first, last = number == 0, number == len(steps) - 1
    try:
        layout = layout_of(properties, warn, streaming=False)
        format_name = job.hadoop_input_format() if first else None
        input_format = input_format_of(
            format_name, properties if first else Properties(), verify=first
        )
        compression = compression_of(properties) if last else ""
    except NeedsClusterError:
        if not _is_for_cluster(job):
            raise
        layout, input_format, compression = Layout(), InputFormat(), ""
    if last and job.hadoop_output_format() and not _is_for_cluster(job):
        _warn_of_output_format(job.hadoop_output_format(), warn)
    return Step(
        number,
        mapper,
        combiner,
        reducer,
        properties,
        layout,
        reducers=reducers if reducer else 0,
        input_format=input_format,
        raw=bool(step["mapper_raw"]),
        whole_files=first and bool(getattr(job, "reads_whole_files", bool)()),
        input_labels=first and bool(getattr(job, "labels_inputs", bool)()),
        compression=compression,
    )


def _is_for_cluster(job: MRJob) -> bool:
    return bool(job.is_task()) or job.options.runner in ("hadoop", "emr")


def _warn_of_output_format(name: str, warn: Warn) -> None:
    try:
        known_class(name, "output format")
    except NeedsClusterError:
        warn(f"{name} needs Java, so the records are written here as plain part files.")


def _properties(
    job: MRJob, jobconf: Mapping[str, Any], of_step: Mapping[str, Any] | None
) -> Properties:
    implied = {}
    if job.sort_values():
        implied = {
            names.MAP_KEY_FIELDS: "2",
            names.PARTITIONER_OPTIONS: "-k1,1",
            names.PARTITIONER: KEY_FIELD_PARTITIONER,
        }
    if job.partitioner():
        implied[names.PARTITIONER] = job.partitioner()
    return Properties().merged(combine_jobconfs(implied, jobconf, of_step))


def _role(job: MRJob, step: MRStep, number: int, name: RoleName) -> Role | None:
    described = step.description(number).get(name)
    if not described:
        return None
    if described["type"] == "command":
        return Role(command=tuple(shlex.split(described["command"])))
    pre_filter = described.get("pre_filter")
    stateful = (
        pre_filter
        or step[f"{name}_init"]
        or step[f"{name}_final"]
        or overrides(job, f"run_{name}")
        or overrides(job, PAIRS_METHODS[name])
        or keeps_state(step[name], job)
    )
    return Role(pre_filter=pre_filter, stateful=bool(stateful))


def _refuse_misspelt_reducer(job: MRJob) -> None:
    if overrides(job, "steps") or overrides(job, "reducer"):
        return
    methods = {name: m for name, m in vars(type(job)).items() if isinstance(m, FunctionType)}
    called = {name for method in methods.values() for name in names_used(method)}
    for name in methods:
        if name.lower().startswith("red") and name not in called and not hasattr(MRJob, name):
            from difflib import get_close_matches

            if get_close_matches(name.lower(), ["reducer"], cutoff=0.8):
                raise MrtoolsError(
                    f"{type(job).__name__}.{name} is never called, so the job would have no "
                    "reducer. Name it reducer, or list the steps in steps()."
                )


class _WorkingDirectory:
    """Gives each shipped file the name that mrjob would give it."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        self._names = WorkingDirManager()
        self._directories: set[str] = set()
        for kind in ("file", "dir", "archive"):
            for path in options[f"upload_{kind}s"]:
                self.add(**parse_legacy_hash_path(kind, path, must_name=f"upload_{kind}s"))

    def add(self, type: str, path: str, name: str | None = None) -> str:
        path = path.removeprefix("file://")
        path = path if "://" in path else os.path.abspath(os.path.expanduser(path))
        if type == "dir":
            self._directories.add(path)
            type = "archive"
        if not name and self._names.name_to_path(type).get(os.path.basename(path)) == path:
            return os.path.basename(path)
        try:
            self._names.add(type, path, name)
        except ValueError as error:
            raise MrtoolsError(f"{error}. Give one of them another name, as PATH#NAME.") from None
        return str(self._names.name(type, path, name))

    def lacks(self, path: str) -> bool:
        """Return whether a relative path names a file here, but would name none in a task."""
        names = {shipped.name for shipped in self.listing()}
        top = os.path.normpath(path).split(os.sep)[0]
        return os.path.isfile(path) and not os.path.isabs(path) and top not in names

    def add_setup_command(self, command: str) -> str:
        return "".join(
            token if isinstance(token, str) else '"$MRTOOLS_HOME"/' + shlex.quote(self.add(**token))
            for token in parse_setup_cmd(command)
        )

    def listing(self) -> tuple[Shipped, ...]:
        files = [Shipped("file", p, name) for name, p in self._names.name_to_path("file").items()]
        for name, path in self._names.name_to_path("archive").items():
            files.append(Shipped("dir" if path in self._directories else "archive", path, name))
        return tuple(files)

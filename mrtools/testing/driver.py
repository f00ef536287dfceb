"""The object behind the `mr` fixture."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from mrtools import api  # isort: skip
from mrjob.job import MRJob
from mrjob.protocol import TextProtocol

from mrtools.engine.budget import budget_of
from mrtools.engine.executors import InlineExecutor
from mrtools.engine.progress import Progress
from mrtools.engine.schedule import Schedule
from mrtools.engine.tasks import Result, Task
from mrtools.engine.workspace import Workspace
from mrtools.errors import TaskError
from mrtools.job import Job
from mrtools.plan.job import plan_job
from mrtools.plan.steps import RoleName
from mrtools.records.splits import Split
from mrtools.task.context import TaskContext
from mrtools.task.roles import new_script, run_on_groups, run_role
from mrtools.task.tables import ListTable
from mrtools.testing.given import records_in, spelt
from mrtools.testing.output import Output
from mrtools.toolkit.formats import OutputFormat

Grouped = Mapping[Any, Iterable[Any]]


@dataclass(frozen=True)
class Driver:
    """Every method takes the job's class, its input, and `args` for its options."""

    runner_args: Sequence[str] = ()

    def run(
        self,
        job_class: type[MRJob],
        data: api.Data,
        args: Sequence[object] = (),
        *,
        stop_after: int | None = None,
    ) -> Output:
        """Run the whole job on lines or paths, with the runner that --mr-runner names."""
        __tracebackhide__ = True
        where = self.runner_args if stop_after is None else ()
        # Unpacked, a string would pass for a list of letters. As it is, api.run() refuses it.
        args = args if isinstance(args, str) else [*where, *args]
        result = api.run(job_class, data, args, stop_after=stop_after)
        return Output(result, result.counters)

    def mapper(
        self,
        job_class: type[MRJob],
        data: api.Data | Iterable[Any],
        args: Sequence[object] = (),
        step: int = 1,
    ) -> Output:
        """Run one mapper on lines, paths, (key, value) pairs, or the rows of its INPUT."""
        return _run_alone(job_class, args, step, "mapper", records_in(data))

    def combiner(
        self, job_class: type[MRJob], groups: Grouped, args: Sequence[object] = (), step: int = 1
    ) -> Output:
        """Run one combiner on {key: values}, or on (key, values) pairs."""
        return _run_alone(job_class, args, step, "combiner", _ungrouped(groups))

    def reducer(
        self, job_class: type[MRJob], groups: Grouped, args: Sequence[object] = (), step: int = 1
    ) -> Output:
        """Run one reducer on {key: values}, or on (key, values) pairs."""
        return _run_alone(job_class, args, step, "reducer", _ungrouped(groups))

    def check(self, job_class: type[MRJob], data: api.Data, **options: Any) -> Any:
        """Fail the test if `mrtools check` finds anything."""
        __tracebackhide__ = True
        from mrtools.soundness import check

        report = check(job_class, data, **options)
        if not report.ok:
            raise AssertionError(str(report))
        return report


def _ungrouped(groups: Any) -> list[tuple[Any, Any]]:
    pairs = groups.items() if isinstance(groups, Mapping) else groups
    return [(key, value) for key, values in pairs for value in values]


@dataclass
class _LoneTask(Task):
    """One role, on records that go in and come out through the job's protocols."""

    role: RoleName
    records: list[Any]
    pairs: Iterable[Any] = ()

    def run(self, context: TaskContext, advance: Callable[[int], object]) -> Result:
        role = self.step.role(self.role)
        script = new_script(context, self.role) if role and role.is_script else None
        plain = TextProtocol()
        functions = script.job.pick_protocols(self.step.number, self.role) if script else (0, 0)
        reader, writer = (getattr(function, "__self__", plain) for function in functions)
        lines = b"".join(_line(record, reader) + b"\n" for record in self.records)
        output: list[bytes] = []
        if self.role == "mapper":
            context.split = Split("the data", data=[lines])
            run_role(context, self.role, filter(None, [lines]), output.append, script)
        else:
            tables = [ListTable(lines, self.step.layout).sorted()] if lines else []
            run_on_groups(context, self.role, tables, output.append, self.step.layout, script)
        # A table's header is no record, and its rows may span lines. A combiner writes no header.
        is_table = isinstance(writer, OutputFormat) and self.role != "combiner"
        self.pairs = list(writer.parse(output) if is_table else api.parser_for(writer.read)(output))
        return Result()


def _line(record: Any, protocol: Any) -> bytes:
    if isinstance(record, (str, bytes)):
        return (record.encode() if isinstance(record, str) else record).removesuffix(b"\n")
    return bytes(protocol.write(*record))


def _run_alone(
    job_class: type[MRJob], args: Sequence[object], number: int, role: RoleName, records: list[Any]
) -> Output:
    __tracebackhide__ = True
    job = api.build_job(job_class, args)
    plan = plan_job(job)
    if not (1 <= number <= len(plan.steps) and plan.steps[number - 1].role(role)):
        raise ValueError(f"{job_class.__name__} has no {role} in step {number}, counting from 1.")
    if role == "mapper":
        has_format = number == 1 and isinstance(job, Job)
        records = spelt(records, job.input_format() if has_format else None)
    step, workspace = plan.steps[number - 1], Workspace()
    try:
        workspace.prepare(plan)
        split = Split("the data") if role == "mapper" else None
        place = workspace.place(plan, step, role, 0, split)
        task = _LoneTask(plan, step, Schedule(), budget_of(None, 1), *place, 0, role, records)
        [result] = InlineExecutor().run([task], 1, Progress(quiet=True))
    except TaskError as error:
        api.raise_original(error)
    finally:
        workspace.remove()
    return Output(task.pairs, result.counters)

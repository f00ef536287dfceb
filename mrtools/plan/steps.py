"""The plan that the engine runs, whether it came from an MRJob or from streaming flags."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal, NamedTuple

from mrtools.plan.layout import Layout
from mrtools.plan.properties import Properties
from mrtools.records.formats import InputFormat

if TYPE_CHECKING:
    from mrjob.job import MRJob

    from mrtools.plan.source import JobSource

RoleName = Literal["mapper", "combiner", "reducer"]
Counters = dict[str, dict[str, int]]


@dataclass(frozen=True)
class Role:
    """What plays mapper, combiner or reducer: a command, a built-in, or else the job's methods."""

    command: tuple[str, ...] = ()
    builtin: Callable[[Iterator[bytes]], Iterable[bytes]] | None = None
    #: A shell command that the input passes through first.
    pre_filter: str | None = None
    #: It may carry something from one record to the next, so it could tell how work is divided.
    stateful: bool = True

    @property
    def is_script(self) -> bool:
        return not (self.command or self.builtin)


@dataclass(frozen=True)
class Step:
    number: int
    mapper: Role | None
    combiner: Role | None
    reducer: Role | None
    properties: Properties
    layout: Layout
    #: The number of reducers, if the job sets one.
    reducers: int | None = None
    input_format: InputFormat = field(default_factory=InputFormat)
    #: The mapper is given each file's path, not its lines.
    raw: bool = False
    #: The job reads records itself, so Hadoop must not split its files.
    whole_files: bool = False
    #: The mapper depends on which input argument a file came from (properties.INPUT_INDEX).
    input_labels: bool = False
    #: The suffix of compressed part files.
    compression: str = ""
    #: Empty part files are left out.
    lazy_output: bool = False

    @property
    def has_commands(self) -> bool:
        roles = filter(None, (self.mapper, self.combiner, self.reducer))
        return any(role.command or role.pre_filter for role in roles)

    def role(self, name: RoleName) -> Role | None:
        return {"mapper": self.mapper, "combiner": self.combiner, "reducer": self.reducer}[name]


class Shipped(NamedTuple):
    """Something that appears in each task's working directory under *name*."""

    kind: Literal["file", "dir", "archive", "link"]
    path: str
    name: str


@dataclass(frozen=True)
class Plan:
    steps: tuple[Step, ...]
    #: Where the job's class is found; None for `mrtools streaming`.
    source: JobSource | None = None
    files: tuple[Shipped, ...] = ()
    cmdenv: Mapping[str, str] = field(default_factory=dict)
    py_files: tuple[str, ...] = ()
    #: Shell commands that prepare the tasks' environment.
    setup: tuple[str, ...] = ()
    #: The launcher's instance of the job. It does not travel to other processes.
    job: MRJob | None = field(default=None, repr=False)

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "job": None}

    @property
    def streaming(self) -> bool:
        """Whether Hadoop Streaming's quirks are to be matched, in place of mrjob's habits."""
        return self.source is None

    def shuffled(self, step: Step) -> Layout:
        """Return the layout of the lines that go from a step's map tasks to its reducers."""
        if not (self.streaming and step.combiner):
            return step.layout
        return replace(step.layout, map_output=step.layout.reduce_output)

    def title(self, step: Step) -> str:
        return f"Step {step.number + 1} of {len(self.steps)}"


def add_counters(total: Counters, more: Mapping[str, Mapping[str, int]]) -> None:
    """Add *more* into *total*."""
    for group, amounts in more.items():
        sums = total.setdefault(group, {})
        for name, amount in amounts.items():
            sums[name] = sums.get(name, 0) + amount

"""What a running task knows about itself, and what it reports."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from math import inf
from typing import TYPE_CHECKING, Any

from mrtools.plan.steps import Counters, RoleName, Step
from mrtools.records.splits import Split

if TYPE_CHECKING:
    from mrtools.plan.source import JobSource
    from mrtools.plan.traces import Traces

_COUNTER = re.compile(r"([^,]*),([^,]*),([+-]?[0-9]+),*")


def write_stderr(data: bytes) -> None:
    os.write(2, data)


@dataclass
class TaskContext:
    step: Step
    #: Such as "Step 1 of 2".
    title: str
    source: JobSource | None = None
    split: Split | None = None
    #: The input of each of several files, if a mapper is to start anew for each.
    turns: Iterator[Iterator[bytes]] | None = None
    #: Runs a function that writes lines in another process, if each of those must have its own.
    apart: Callable[..., None] | None = None
    #: The path and the URI for mapper_raw.
    raw_input: tuple[str, str] | None = None
    #: Takes what the task logs, a line at a time.
    log: Callable[[bytes], object] = write_stderr
    #: Is told each new status.
    on_status: Callable[[str], object] = str
    #: A person may be at the terminal, using the debugger.
    attended: bool = False
    #: The bytes of input, if that is known.
    size: float = inf
    #: The same for the whole step, or 0.
    step_size: int = 0
    #: The same for the tasks that this process has run before.
    earlier_size: int = 0
    #: Each shuffled key so far came from a JSON protocol, which would write it again as it is.
    keys_are_encoded: bool = False
    #: Some shuffled lines hold several values.
    packs_values: bool = False
    #: The input records so far, if the job reads them itself, so that they are not lines.
    records_read: int | None = None
    #: Is shown each job, if the process might go on to another task.
    traces: Traces | None = None
    counters: Counters = field(default_factory=dict)
    warnings: dict[str, None] = field(default_factory=dict)
    _job_class: Any = None

    def new_job(self, role: RoleName) -> Any:
        """Return a new instance of the job, built as it would be on a node."""
        assert self.source
        flags = [f"--step-num={self.step.number}", f"--{role}"]
        self._job_class = self._job_class or self.source.load(flags)
        raw = self.raw_input if self.raw_input and role == "mapper" else ()
        args = [*flags, *self.source.args, *raw]
        if self.traces:
            return self.traces.new_job(self._job_class, args, self.step.number, role)
        return self._job_class(args)

    def count(self, group: str, name: str, amount: int = 1) -> None:
        amounts = self.counters.setdefault(group, {})
        amounts[name] = amounts.get(name, 0) + amount

    def warn(self, message: str) -> None:
        self.warnings[message] = None

    def report(self, block: bytes) -> list[bytes]:
        """Act on a block of the task's stderr. Return the lines that were only logged."""
        prefix = self.step.properties.text("stream.stderr.reporter.prefix", "reporter:").encode()
        logged = []
        for line in block.splitlines(keepends=True):
            if not line.startswith(prefix):
                logged.append(line)
                continue
            kind, _, text = line[len(prefix) :].decode(errors="replace").partition(":")
            if kind == "status":
                self.on_status(text.strip())
            elif kind == "counter" and (match := _COUNTER.fullmatch(text.strip())):
                self.count(match[1], match[2], int(match[3]))
            else:
                self.warn(f"a malformed {prefix.decode()} line on stderr counts nothing.")
        if logged:
            self.log(b"".join(logged))
        return logged

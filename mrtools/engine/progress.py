"""What a run says on stderr: live progress on a terminal, and a summary of each step."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TextIO

from mrtools.engine.tasks import Result, Task
from mrtools.plan.steps import Counters, add_counters

if TYPE_CHECKING:
    import rich.progress

#: A phase shorter than this shows no bar, and does not pay for importing one.
_PATIENCE = 0.3


@dataclass
class StepReport:
    title: str
    counters: Counters = field(default_factory=dict)
    #: Hadoop's own counters, by Hadoop's names.
    framework: dict[str, int] = field(default_factory=dict)
    records_out: int = 0
    hottest: list[tuple[int, bytes]] = field(default_factory=list)
    started: float = field(default_factory=time.monotonic)

    def add_map(self, results: list[Result]) -> None:
        self._add("Map", results)

    def add_reduce(self, results: list[Result]) -> None:
        self.framework["Reduce input groups"] = sum(result.groups for result in results)
        self._add("Reduce", results)
        self.hottest = sorted((hot for r in results for hot in r.hottest), reverse=True)[:3]

    def _add(self, phase: str, results: list[Result]) -> None:
        self.records_out = sum(result.records_out for result in results)
        self.framework[f"{phase} input records"] = sum(result.records_in for result in results)
        self.framework[f"{phase} output records"] = self.records_out
        for result in results:
            add_counters(self.counters, result.counters)

    def skew(self) -> str:
        """Return a line on the hottest keys, if one has much more than its share of the values."""
        total, groups = (self.framework.get(f"Reduce input {n}", 0) for n in ("records", "groups"))
        if total < 10_000 or self.hottest[0][0] < total * max(0.1, min(3 / groups, 0.8)):
            return ""
        shares = (
            f"{key.decode(errors='replace')[:60]} ({size / total:.0%})"
            for size, key in self.hottest
        )
        return f"Skewed: the hottest keys are {', '.join(shares)}"


def format_counters(counters: Mapping[str, Mapping[str, int]]) -> Iterable[str]:
    """Yield counters as Hadoop prints them."""
    yield f"Counters: {sum(map(len, counters.values()))}"
    for group in sorted(counters):
        yield f"\t{group}"
        yield from (f"\t\t{name}={amount}" for name, amount in sorted(counters[group].items()))


class Progress:
    """Tells the user how a run is going. Quiet, it passes on only warnings and the job's stderr."""

    def __init__(self, *, quiet: bool = False, live: bool = True, stream: TextIO | None = None):
        self._stream = stream or sys.stderr
        self._quiet = quiet
        self._live = live and not quiet and self._stream.isatty()
        self._bar: rich.progress.Progress | None = None
        self._warned: set[str] = set()
        self.begin("", None)

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        self._clear()

    def begin(self, title: str, total: int | None) -> None:
        self._clear()
        self._title, self._total, self._status = title, total, ""
        self._done: dict[str, int] = {}
        self._sum = 0
        self._due = time.monotonic() + _PATIENCE

    def progress(self, task: Task, done: int, status: str = "") -> None:
        self._sum += done - self._done.get(task.directory, 0)
        self._done[task.directory] = done
        self._status = status or self._status

    def tick(self) -> None:
        if self._live and time.monotonic() > self._due:
            self._due = time.monotonic() + 0.1
            bar = self._bar = self._bar or self._new_bar()
            bar.update(bar.task_ids[0], completed=self._sum, status=self._status, refresh=True)

    def log(self, data: bytes) -> None:
        self._say(data.decode(errors="replace").rstrip("\n"))

    def warn(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            self._say(f"mrtools: warning: {message}")

    def end(self, report: StepReport) -> None:
        self._clear()
        if not self._quiet:
            self._say("\n".join(filter(None, self.summary(report))))

    def summary(self, report: StepReport) -> list[str]:
        read = report.framework["Map input records"]
        counts = f"{read:,} record{'s' * (read != 1)} in, {report.records_out:,} out"
        head = f"{report.title}: {counts}, {time.monotonic() - report.started:.2f} s"
        return [head, report.skew(), *(format_counters(report.counters) if report.counters else ())]

    def _say(self, text: str) -> None:
        if self._bar:
            self._bar.console.out(text, highlight=False)
        else:
            print(text, file=self._stream, flush=True)

    def _clear(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None

    def _new_bar(self) -> rich.progress.Progress:
        from rich import console, progress

        bar = progress.Progress(
            progress.TextColumn("{task.description}"),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TransferSpeedColumn(),
            progress.TimeRemainingColumn(),
            progress.TextColumn("{task.fields[status]}", markup=False),
            console=console.Console(file=self._stream),
            # A refreshing thread could hold a lock at the moment that a worker is forked.
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        bar.add_task(self._title, total=self._total, status="")
        bar.start()
        return bar

"""Executors run a phase's tasks: one after another here, or each in a new process."""

from __future__ import annotations

import os
import pickle
import selectors
import signal
import sys
import time
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from typing import Any, Protocol

from mrtools.engine.signals import uninterrupted
from mrtools.engine.tasks import Result, Task
from mrtools.engine.worker import run_task, visiting, work
from mrtools.errors import MrtoolsError, TaskError

_POLL = 0.1


class Observer(Protocol):
    def progress(self, task: Task, done: int, status: str = "") -> None: ...

    def log(self, data: bytes) -> None: ...

    def tick(self) -> None: ...


class Executor(Protocol):
    def run(self, tasks: Iterable[Task], workers: int, observer: Observer) -> list[Result]:
        """Return the result of each task in order, or raise the first failure."""


class InlineExecutor:
    """Runs tasks in this process, where the debugger works."""

    def run(self, tasks: Iterable[Task], workers: int, observer: Observer) -> list[Result]:
        results = []
        for task in tasks:
            with visiting(task):
                report = partial(observer.progress, task)
                results.append(run_task(task, report, log=observer.log, attended=True))
            observer.progress(task, task.size)
        return results


@dataclass
class Worker:
    """A process that runs one task, in a process group of its own."""

    pid: int
    channel: int
    #: For a process that is not our fork.
    handle: Any = None
    received: bytearray = field(default_factory=bytearray)

    def messages(self, data: bytes) -> Iterable[Any]:
        self.received += data
        while len(self.received) >= (end := 8 + int.from_bytes(self.received[:8], "big")):
            message = pickle.loads(self.received[8:end])
            del self.received[:end]
            yield message

    def stop(self) -> int:
        """End the process and whatever it started, and return its exit status."""
        with suppress(OSError):
            if hasattr(os, "killpg"):
                os.killpg(self.pid, signal.SIGKILL)
            else:
                self.handle.kill()
        os.close(self.channel)
        if self.handle:
            return int(self.handle.wait())
        return os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])


class ProcessExecutor:
    """Runs each task in a new process. Subclasses say how one is started."""

    def start(self, task: Task) -> Worker:
        raise NotImplementedError

    def run(self, tasks: Iterable[Task], workers: int, observer: Observer) -> list[Result]:
        results: dict[int, Result] = {}
        running: dict[int, tuple[Worker, int, Task]] = {}
        try:
            for position, task in enumerate(tasks):
                while len(running) >= workers:
                    _wait(running, results, observer)
                with uninterrupted():
                    worker = self.start(task)
                    running[worker.channel] = worker, position, task
            while running:
                _wait(running, results, observer)
        finally:
            with uninterrupted():
                for worker, _, _ in running.values():
                    worker.stop()
        return [results[position] for position in sorted(results)]


def _wait(
    running: dict[int, tuple[Worker, int, Task]], results: dict[int, Result], observer: Observer
) -> None:
    for channel in _readable(list(running)):
        worker, position, task = running[channel]
        data = os.read(channel, 1 << 20)
        for message in worker.messages(data):
            if isinstance(message, MrtoolsError):
                raise message
            if isinstance(message, Result):
                results[position] = message
            elif isinstance(message, bytes):
                observer.log(message)
            else:
                observer.progress(task, *message)
        if not data or position in results:
            with uninterrupted():
                status = running.pop(channel)[0].stop()
            if position not in results:
                raise TaskError(_died(task, status))
            observer.progress(task, task.size)
    observer.tick()


if sys.platform == "win32":  # which can select only sockets
    import _winapi
    import msvcrt

    def _readable(channels: list[int]) -> list[int]:
        time.sleep(0.005)
        return list(filter(_has_news, channels))

    def _has_news(channel: int) -> bool:
        try:
            return bool(_winapi.PeekNamedPipe(msvcrt.get_osfhandle(channel))[0])
        except BrokenPipeError:
            return True

else:

    def _readable(channels: list[int]) -> list[int]:
        with selectors.DefaultSelector() as selector:
            for channel in channels:
                selector.register(channel, selectors.EVENT_READ)
            return [key.fd for key, _ in selector.select(_POLL)]


def _died(task: Task, status: int) -> str:
    split = getattr(task, "split", None)
    how = f"exited with status {status} before its task was done"
    if status < 0:
        how = f"was killed by {signal.Signals(-status).name}"
    advice = " If memory ran out, lower --memory or --num-cores." if status == -9 else ""
    where = f"\nInput: {split.path}, from byte {split.start}" if split else ""
    return f"{task.plan.title(task.step)} failed: a worker {how}.{advice}{where}"


def _preload(task: Task) -> None:
    """Import here, once, what every forked task would import for itself."""
    step = task.step
    if task.plan.source:
        import_module("mrtools.task.script")
        import_module("mrtools.task.pairs")
    if task.accelerated and step.reducer:
        import_module("mrtools.task.array_table")
    if task.accelerated and task.plan.source:
        import_module("mrtools.task.fast_json")
    roles = filter(None, (step.mapper, step.combiner, step.reducer))
    if any(role.command or role.pre_filter for role in roles):
        import_module("mrtools.task.commands")


class ForkExecutor(ProcessExecutor):
    def start(self, task: Task) -> Worker:
        _preload(task)
        channel, inlet = os.pipe()
        for stream in filter(None, (sys.stdout, sys.stderr, sys.__stdout__)):
            stream.flush()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)  # a notebook always has threads
            pid = os.fork()
        with suppress(OSError):  # both sides do it, so that neither can get ahead of it
            os.setpgid(pid, 0)
        if not pid:
            os.close(channel)
            work(task, inlet)
        os.close(inlet)
        return Worker(pid, channel)


@dataclass
class SpawnExecutor(ProcessExecutor):
    """Starts a new interpreter for each task."""

    python: Sequence[str] = (sys.executable,)
    #: Set before the interpreter starts, as PYTHONHASHSEED must be.
    environment: Mapping[str, str] = field(default_factory=dict)
    #: Added to the new interpreter's import path; by default, ours.
    path: Sequence[str] | None = None

    def start(self, task: Task) -> Worker:
        import subprocess

        path = [os.path.abspath(entry) for entry in (sys.path if self.path is None else self.path)]
        home = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
        program = (
            f"import sys; sys.path = [*sys.path[1:], *{[*path, home]!r}]; "
            "from mrtools.engine.worker import main; main()"
        )
        with open(task.directory + ".task", "w+b") as file:
            pickle.dump(task, file)
            file.seek(0)
            channel, inlet = os.pipe()
            try:
                process = subprocess.Popen(
                    [*self.python, "-c", program],
                    stdin=file,
                    stdout=inlet,
                    env={**os.environ, **task.environment, **self.environment},
                    start_new_session=True,
                )
            except OSError as error:
                os.close(channel)
                raise MrtoolsError(f"Cannot start {self.python[0]}: {error.strerror}.") from None
            finally:
                os.close(inlet)
        return Worker(process.pid, channel, process)


def default_executor(python: Sequence[str] | None = None, *, fresh: bool = False) -> Executor:
    """Return the way of starting workers that is safe here, or that MRTOOLS_START_METHOD names."""
    method = os.environ.get("MRTOOLS_START_METHOD", "fork" if sys.platform == "linux" else "spawn")
    if method not in ("fork", "spawn"):
        raise MrtoolsError(f"MRTOOLS_START_METHOD must be fork or spawn, not {method!r}.")
    if python or fresh or method == "spawn":
        return SpawnExecutor(python or (sys.executable,))
    return ForkExecutor()

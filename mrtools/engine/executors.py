"""Executors run a phase's tasks: one after another here, or in worker processes."""

from __future__ import annotations

import os
import pickle
import selectors
import signal
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import IO, Any, Protocol

from mrtools.engine.tasks import Result, Task
from mrtools.engine.worker import run_task, visiting
from mrtools.errors import MrtoolsError, TaskError
from mrtools.signals import uninterrupted

_POLL = 0.1


class Observer(Protocol):
    def progress(self, task: Task, done: int, status: str = "") -> None: ...

    def log(self, data: bytes) -> None: ...

    def tick(self) -> None: ...


class Executor:
    def run(self, tasks: Iterable[Task], workers: int, observer: Observer) -> list[Result]:
        """Return the result of each task in order, or raise the first failure."""
        raise NotImplementedError

    def close(self) -> None:
        """End any process that was kept for later tasks."""


class InlineExecutor(Executor):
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
    """A process that runs tasks, in a process group of its own."""

    pid: int
    channel: int
    #: Where it can be sent further tasks.
    inbox: IO[bytes] | None = None
    #: For a process that is not our fork.
    handle: Any = None
    received: bytearray = field(default_factory=bytearray)

    def give(self, task: Task) -> None:
        assert self.inbox
        with suppress(BrokenPipeError):  # its channel will tell that it died
            pickle.dump(task, self.inbox)
            self.inbox.flush()

    def messages(self, data: bytes) -> Iterable[Any]:
        self.received += data
        while len(self.received) >= (end := 8 + int.from_bytes(self.received[:8], "big")):
            message = pickle.loads(self.received[8:end])
            del self.received[:end]
            yield message

    def kill(self) -> None:
        with suppress(OSError):
            if hasattr(os, "killpg"):
                os.killpg(self.pid, signal.SIGKILL)
            else:
                self.handle.kill()

    def stop(self) -> int:
        """End the process and whatever it started, and return its exit status."""
        self.kill()
        os.close(self.channel)
        if self.inbox:
            with suppress(BrokenPipeError):
                self.inbox.close()
        if self.handle:
            return int(self.handle.wait())
        return os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])


#: By channel: each busy worker, and its task with that task's position.
_Running = dict[int, tuple[Worker, int, Task]]


class ProcessExecutor(Executor):
    """Runs tasks in other processes. Subclasses say how one is started."""

    def __init__(self, *, reuse: bool = False) -> None:
        #: A worker may run one task after another, since they cannot tell.
        self.reuse = reuse
        self._idle: list[Worker] = []

    def start(self, task: Task) -> Worker:
        raise NotImplementedError

    def learn(self, result: Result) -> None:
        """Prepare for more tasks like the one that gave *result*."""

    def run(self, tasks: Iterable[Task], workers: int, observer: Observer) -> list[Result]:
        results: dict[int, Result] = {}
        running: _Running = {}
        try:
            for position, task in enumerate(tasks):
                while len(running) >= workers:
                    self._wait(running, results, observer)
                if not task.can_be_sent:
                    self.close()
                with uninterrupted():
                    reused = bool(self._idle)
                    worker = self._idle.pop() if reused else self.start(task)
                    running[worker.channel] = worker, position, task
                if reused:
                    worker.give(replace(task, plan=None))  # type: ignore[arg-type]
            while running:
                self._wait(running, results, observer)
        finally:
            with uninterrupted():
                for worker, _, _ in running.values():
                    worker.stop()
        return [results[position] for position in sorted(results)]

    def close(self) -> None:
        with uninterrupted():
            for worker in self._idle:  # so that they give back their memory side by side
                worker.kill()
            while self._idle:
                self._idle.pop().stop()

    def _wait(self, running: _Running, results: dict[int, Result], observer: Observer) -> None:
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
            if data and position not in results:
                continue
            with uninterrupted():
                del running[channel]
                if position not in results:
                    raise TaskError(_died(task, worker.stop()))
                if self.reuse:
                    self._idle.append(worker)
                else:
                    worker.stop()
            self.learn(results[position])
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

"""Executors run a phase's tasks: one after another here, or in worker processes."""

from __future__ import annotations

import os
import pickle
import selectors
import signal
import sys
import time
from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import IO, Any, Protocol

from mrtools.engine.lifetime import early_end
from mrtools.engine.running import run_task, visiting
from mrtools.engine.tasks import Result, Task
from mrtools.errors import MrtoolsError
from mrtools.signals import uninterrupted

_POLL = 0.1
#: A worker is given this fraction of its share of the waiting tasks, so that all end together.
_ROUNDS = 4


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

    def give(self, tasks: list[Task]) -> None:
        assert self.inbox
        with suppress(BrokenPipeError):  # its channel will tell that it died
            pickle.dump(tasks, self.inbox)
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


#: Tasks with their positions.
_Queue = deque[tuple[int, Task]]


@dataclass
class _Phase:
    observer: Observer
    waiting: _Queue
    #: By channel: each busy worker, and the tasks that it has yet to finish.
    running: dict[int, tuple[Worker, _Queue]] = field(default_factory=dict)
    results: dict[int, Result] = field(default_factory=dict)


class ProcessExecutor(Executor):
    """Runs tasks in other processes. Subclasses say how one is started."""

    def __init__(self, *, reuse: bool = False) -> None:
        #: A worker may run one task after another, until one of them leaves a trace.
        self.reuse = reuse
        self._idle: list[Worker] = []

    def start(self, task: Task) -> Worker:
        raise NotImplementedError

    def learn(self, result: Result) -> None:
        """Prepare for more tasks like the one that gave *result*."""

    def run(self, tasks: Iterable[Task], workers: int, observer: Observer) -> list[Result]:
        numbered = enumerate(tasks)
        # An iterator may be reading a stream, so it is kept only one task ahead.
        phase = _Phase(observer, deque(numbered if isinstance(tasks, Sequence) else ()))
        try:
            while True:
                phase.waiting += () if phase.waiting else islice(numbered, 1)
                if phase.waiting and len(phase.running) < workers:
                    self._hand_out(phase, len(phase.waiting) // (_ROUNDS * workers) or 1)
                elif phase.running:
                    self._wait(phase)
                else:
                    return [phase.results[position] for position in sorted(phase.results)]
        finally:
            with uninterrupted():
                for worker, _ in phase.running.values():
                    worker.stop()

    def close(self) -> None:
        with uninterrupted():
            for worker in self._idle:  # so that they give back their memory side by side
                worker.kill()
            while self._idle:
                self._idle.pop().stop()

    def _hand_out(self, phase: _Phase, count: int) -> None:
        """Give *count* tasks to an idle worker, or else one to a new worker."""
        reused = bool(self._idle)
        given = deque(phase.waiting.popleft() for _ in range(count if reused else 1))
        with uninterrupted():
            worker = self._idle.pop() if reused else self.start(given[0][1])
            phase.running[worker.channel] = worker, given
        if reused:
            worker.give([task.abridged() for _, task in given])

    def _wait(self, phase: _Phase) -> None:
        for channel in _readable(list(phase.running)):
            worker, given = phase.running[channel]
            if not (data := os.read(channel, 1 << 20)):
                with uninterrupted():
                    del phase.running[channel]
                    status, task = worker.stop(), given[0][1]
                raise early_end(task.plan.title(task.step), getattr(task, "split", None), status)
            for message in worker.messages(data):
                if isinstance(message, MrtoolsError):
                    raise message
                if isinstance(message, Result):
                    self._finish(phase, channel, message)
                    if channel not in phase.running:
                        break
                elif isinstance(message, bytes):
                    phase.observer.log(message)
                else:
                    phase.observer.progress(given[0][1], *message)
        phase.observer.tick()

    def _finish(self, phase: _Phase, channel: int, result: Result) -> None:
        worker, given = phase.running[channel]
        position, task = given.popleft()
        phase.results[position] = result
        if result.is_last or not given:
            phase.waiting.extendleft(reversed(given))
            with uninterrupted():
                del phase.running[channel]
                if result.is_last:
                    worker.stop()
                else:
                    self._idle.append(worker)
        self.learn(result)
        phase.observer.progress(task, task.size)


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

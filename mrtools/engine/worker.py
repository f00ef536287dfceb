"""A worker process: runs the tasks that it is sent, until one leaves a lasting trace."""

from __future__ import annotations

import gc
import os
import pickle
import signal
import sys
import threading
from collections import deque
from dataclasses import replace
from typing import IO, TYPE_CHECKING, NoReturn

from mrtools.engine.lifetime import flush_open_files, portable, reseed
from mrtools.engine.running import run_task, visiting
from mrtools.engine.tasks import Result, Task
from mrtools.errors import MrtoolsError, TaskError
from mrtools.records import acceleration
from mrtools.signals import ENDINGS
from mrtools.task.memory import collect_rarely, keep_freed_memory, share_one_heap

if TYPE_CHECKING:
    from mrtools.plan.traces import Traces

_LARGE_TASK = 1 << 20


class _Channel:
    """Takes progress, log lines and the outcome of each task to the launcher."""

    def __init__(self, descriptor: int) -> None:
        self._pipe, self._lock = open(descriptor, "wb"), threading.Lock()  # noqa: SIM115

    def send(self, message: object, *, at_once: bool = True) -> None:
        data = pickle.dumps(message)
        with self._lock:
            self._pipe.write(len(data).to_bytes(8, "big") + data)
            if at_once:
                self._pipe.flush()


def work(task: Task, descriptor: int, inbox: IO[bytes] | None = None) -> NoReturn:
    """Be the worker for *task*, and for any that come to *inbox*. Report to *descriptor*."""
    try:
        channel = _Channel(descriptor)
        try:
            _isolate(task)
            if inbox:
                _serve(task, channel, inbox)
            else:
                channel.send(replace(_run_here(task, channel), is_last=True))
        except (MrtoolsError, OSError) as error:
            channel.send(portable(error))
    finally:
        os._exit(0)


def _serve(first: Task, channel: _Channel, inbox: IO[bytes]) -> None:
    task, given, done = first, deque[Task](), 0
    while True:
        source = first.plan.source
        traces = _new_traces() if source else None
        result = _run_here(task, channel, earlier_size=done, traces=traces)
        result.is_last = task.spoils_its_process or bool(traces and not traces.wipe())
        # To wake the launcher takes a core from a worker.
        channel.send(result, at_once=result.is_last or not given)
        if result.is_last:
            return
        if traces and source and not source.loaded:
            first.plan = replace(first.plan, source=replace(source, loaded=traces.job_class))
        done += task.size
        del task, traces
        gc.collect()  # a job and its task refer to each other
        given = given or deque(pickle.load(inbox))
        task = given.popleft().completed(first)


def _new_traces() -> Traces:
    from mrtools.plan.traces import Traces  # streaming jobs never load mrjob

    return Traces()


def _run_here(task: Task, channel: _Channel, **settings: object) -> Result:
    collect_rarely()
    if task.size > _LARGE_TASK and task.step.has_commands:
        share_one_heap()
    try:
        with visiting(task):
            _redirect(1, task.directory + ".stdout", os.O_WRONLY | os.O_CREAT)
            result = run_task(task, lambda *now: channel.send(now), log=channel.send, **settings)
            flush_open_files()
    except OSError as error:
        raise TaskError(f"{task.plan.title(task.step)} could not start a task: {error}") from None
    return result


def _isolate(task: Task) -> None:
    for number in (signal.SIGINT, *ENDINGS):
        signal.signal(number, signal.SIG_DFL)
    _redirect(0, os.devnull, os.O_RDONLY)
    sys.stdin = open(os.devnull)  # noqa: SIM115
    keep_freed_memory(task.budget.buffer)
    # Or the threads that numpy starts would spin for 0.1 s, on cores that other workers need.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    reseed()
    source = task.plan.source
    if source and not source.loaded:
        for name in source.own_modules():
            del sys.modules[name]


def _redirect(descriptor: int, path: str, flags: int) -> None:
    os.dup2(opened := os.open(path, flags), descriptor)
    if opened != descriptor:
        os.close(opened)


def main(path: str, *, reuse: bool, accelerated: bool) -> NoReturn:
    """Be a spawned worker for the task in a file. More may come on stdin; messages go to stdout."""
    acceleration.allowed = accelerated
    with open(path, "rb") as file:
        task: Task = pickle.load(file)
    work(task, os.dup(1), open(os.dup(0), "rb") if reuse else None)  # noqa: SIM115

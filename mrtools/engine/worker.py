"""Runs one task: in its own directory and environment, in a worker or in the launcher."""

from __future__ import annotations

import gc
import io
import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import IO, NoReturn

from mrtools.engine.tasks import Result, Task
from mrtools.errors import MrtoolsError, TaskError
from mrtools.records import acceleration
from mrtools.signals import ENDINGS
from mrtools.task.context import TaskContext
from mrtools.task.memory import collect_rarely, keep_freed_memory, share_one_heap

#: Is told how much of a task is done, and its status.
Report = Callable[[int, str], object]
_REPORT_EVERY = 0.1
_LARGE_TASK = 1 << 20


def run_task(task: Task, report: Report, **settings: object) -> Result:
    """Run *task* in the current directory and environment."""
    done, status, due = 0, "", time.monotonic() + _REPORT_EVERY

    def advance(amount: int) -> None:
        nonlocal done, due
        done = min(amount, task.size)
        acceleration.forecast(max(done / (task.size or 1), 0.05))
        if time.monotonic() > due:
            report(done, status)
            due = time.monotonic() + _REPORT_EVERY

    def set_status(text: str) -> None:
        nonlocal status
        status = text
        advance(done)

    acceleration.begin_task()
    title = task.plan.title(task.step)
    context = TaskContext(task.step, title, task.plan.source, on_status=set_status, **settings)  # type: ignore[arg-type]
    context.size = task.size
    try:
        result = task.run(context, advance)
    except MrtoolsError:
        raise
    except Exception as error:
        from mrtools.task.failures import task_error

        raise task_error(f"{title} failed:", error, "") from None
    result.counters, result.warnings = context.counters, list(context.warnings)
    result.accelerated = acceleration.is_on()
    return result


def _enter(task: Task) -> None:
    """Give this process the task's directory, variables and import path."""
    os.mkdir(task.directory)
    os.chdir(task.directory)
    for name, path in task.links.items():
        _link(path, name)
    os.environ.update(task.environment)
    if task.plan.source:
        extra = task.environment.get("PYTHONPATH", "").split(os.pathsep)
        sys.path[:0] = [task.directory, *task.plan.py_files, *filter(None, extra)]


def _link(path: str, name: str) -> None:
    if sys.platform != "win32":
        os.symlink(path, name)
    else:  # links need special rights there
        import shutil

        (shutil.copytree if os.path.isdir(path) else shutil.copy)(path, name)


@contextmanager
def visiting(task: Task) -> Iterator[None]:
    """Enter *task* for a while, then leave this process as it was."""
    directory, path, environment = os.getcwd(), list(sys.path), os.environ.copy()
    try:
        _enter(task)
        yield
    finally:
        os.chdir(directory)
        sys.path[:] = path
        for name in os.environ.keys() - environment.keys():
            del os.environ[name]
        os.environ.update({k: v for k, v in environment.items() if os.environ.get(k) != v})
        if "TZ" in task.environment and hasattr(time, "tzset"):
            time.tzset()


def work(task: Task, channel: int, inbox: IO[bytes] | None = None) -> NoReturn:
    """Be the worker for *task*, and for any that come to *inbox*.

    Progress, log lines and the outcome of each go down *channel*.
    """
    lock, done = threading.Lock(), 0

    def send(message: object) -> None:
        data = pickle.dumps(message)
        with lock, open(channel, "wb", closefd=False) as pipe:
            pipe.write(len(data).to_bytes(8, "big") + data)

    try:
        try:
            _isolate(task)
            while True:
                collect_rarely()
                if task.size > _LARGE_TASK and task.step.has_commands:
                    share_one_heap()
                with visiting(task):
                    _redirect(1, task.directory + ".stdout", os.O_WRONLY | os.O_CREAT)
                    result = run_task(task, lambda *state: send(state), log=send, earlier_size=done)
                    _flush_open_files()
                send(result)
                if not inbox:
                    break
                done += task.size
                gc.collect()  # a job and its task refer to each other
                task = replace(pickle.load(inbox), plan=task.plan)
        except MrtoolsError as error:
            send(_portable(error))
        except OSError as error:
            send(TaskError(f"{task.plan.title(task.step)} could not start a task: {error}"))
    finally:
        os._exit(0)


def _flush_open_files() -> None:
    """Write out any file that the job left open, as a normal exit would."""
    for item in gc.get_objects():  # only those made since the task began
        if type(item) in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom):
            with suppress(ValueError):
                item.flush()


def _isolate(task: Task) -> None:
    for number in (signal.SIGINT, *ENDINGS):
        signal.signal(number, signal.SIG_DFL)
    _redirect(0, os.devnull, os.O_RDONLY)
    sys.stdin = open(os.devnull)  # noqa: SIM115
    keep_freed_memory(task.budget.buffer)
    # Or the threads that numpy starts would spin for 0.1 s, on cores that other workers need.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed()  # unlike Python's generator, it is not reseeded by a fork
    source = task.plan.source
    if source and not source.loaded:
        for name in source.own_modules():
            del sys.modules[name]


def _redirect(descriptor: int, path: str, flags: int) -> None:
    os.dup2(opened := os.open(path, flags), descriptor)
    if opened != descriptor:
        os.close(opened)


def _portable(error: MrtoolsError) -> MrtoolsError:
    """Return *error* in a form that the launcher is sure to be able to unpickle."""
    portable = TaskError(str(error))
    with suppress(Exception):
        portable.original = pickle.loads(pickle.dumps(getattr(error, "original", error)))
    return portable


def main(path: str, *, reuse: bool, accelerated: bool) -> NoReturn:
    """Be a spawned worker for the task in a file. More may come on stdin; messages go to stdout."""
    acceleration.allowed = accelerated
    with open(path, "rb") as file:
        task: Task = pickle.load(file)
    work(task, os.dup(1), open(os.dup(0), "rb") if reuse else None)  # noqa: SIM115

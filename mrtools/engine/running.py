"""Runs one task: in its own directory and environment, in a worker or in the launcher."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from mrtools.engine.tasks import Result, Task, set_environment
from mrtools.errors import MrtoolsError
from mrtools.records import acceleration
from mrtools.task.context import TaskContext

#: Is told how much of a task is done, and its status.
Report = Callable[[int, str], object]
_REPORT_EVERY = 0.1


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
        set_environment(environment)
        if "TZ" in task.environment and hasattr(time, "tzset"):
            time.tzset()

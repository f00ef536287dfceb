"""The two ways of starting a worker: forking this process, and a new interpreter."""

from __future__ import annotations

import os
import pickle
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib import import_module

from mrtools.engine.executors import Executor, ProcessExecutor, Worker
from mrtools.engine.lifetime import fork
from mrtools.engine.tasks import Result, Task
from mrtools.engine.worker import work
from mrtools.errors import MrtoolsError
from mrtools.records import acceleration


def _preload(task: Task) -> None:
    """Import here, once, what every forked task would import for itself."""
    if task.plan.source:
        import_module("mrtools.plan.traces")
        import_module("mrtools.task.script")
        import_module("mrtools.task.holders")
    if acceleration.is_on():
        import_module("mrtools.task.array_table")
        import_module("mrtools.task.counting")
        import_module("mrtools.task.msgspec_json")
    if task.step.has_commands:
        import_module("mrtools.task.commands")


class ForkExecutor(ProcessExecutor):
    def learn(self, result: Result) -> None:
        if result.accelerated and result.is_last:
            acceleration.turn_on()

    def start(self, task: Task) -> Worker:
        _preload(task)
        channel, inlet = os.pipe()
        inbox, orders = (open(end, mode) for end, mode in zip(os.pipe(), ("rb", "wb")))  # noqa: SIM115
        for stream in filter(None, (sys.stdout, sys.stderr, sys.__stdout__)):
            stream.flush()
        if not (pid := fork_group()):
            os.close(channel)
            orders.close()
            work(task, inlet, inbox if self.reuse else None)
        os.close(inlet)
        inbox.close()
        return Worker(pid, channel, orders)


def fork_group() -> int:
    """Fork, and make the child the leader of a new process group."""
    pid = fork()
    with suppress(OSError):  # both sides do it, so that neither can get ahead of it
        os.setpgid(pid, 0)
    return pid


class SpawnExecutor(ProcessExecutor):
    def __init__(
        self,
        python: Sequence[str],
        environment: Mapping[str, str] | None = None,
        path: Sequence[str] | None = None,
        *,
        reuse: bool = False,
    ) -> None:
        """*environment* is set before the interpreter starts. *path* stands in for our own."""
        super().__init__(reuse=reuse)
        self._python, self._environment, self._path = python, environment or {}, path

    def start(self, task: Task) -> Worker:
        import subprocess

        path = [
            os.path.abspath(entry) for entry in (sys.path if self._path is None else self._path)
        ]
        home = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
        program = (
            f"import sys; sys.path = [*sys.path[1:], *{[*path, home]!r}]; "
            "from mrtools.engine.worker import main; "
            f"main({task.directory + '.task'!r}, reuse={self.reuse}, "
            f"accelerated={tuple(self._python) == (sys.executable,)})"
        )
        with open(task.directory + ".task", "wb") as file:
            pickle.dump(task, file)
        channel, inlet = os.pipe()
        try:
            process = subprocess.Popen(
                [*self._python, "-c", program],
                stdin=subprocess.PIPE,
                stdout=inlet,
                env={**os.environ, **task.environment, **self._environment},
                start_new_session=True,
            )
        except OSError as error:
            os.close(channel)
            raise MrtoolsError(f"Cannot start {self._python[0]}: {error.strerror}.") from None
        finally:
            os.close(inlet)
        return Worker(process.pid, channel, process.stdin, process)


def default_executor(
    python: Sequence[str] | None = None, *, fresh: bool = False, reuse: bool = False
) -> Executor:
    """Return the way of starting workers that is safe here, or that MRTOOLS_START_METHOD names."""
    method = os.environ.get("MRTOOLS_START_METHOD", "fork" if sys.platform == "linux" else "spawn")
    if method not in ("fork", "spawn"):
        raise MrtoolsError(f"MRTOOLS_START_METHOD must be fork or spawn, not {method!r}.")
    if python or fresh or method == "spawn":
        return SpawnExecutor(python or (sys.executable,), reuse=reuse)
    return ForkExecutor(reuse=reuse)

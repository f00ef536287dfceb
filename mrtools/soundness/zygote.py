"""New processes at the price of a fork.

A hash seed is fixed when an interpreter starts. So one interpreter is started for each seed. It
never runs the user's code, and forks for each task.
"""

import os
import pickle
import signal
import socket
import subprocess
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module

from mrtools.engine.executors import Worker
from mrtools.engine.processes import fork_group
from mrtools.engine.tasks import Task
from mrtools.engine.worker import work
from mrtools.errors import MrtoolsError
lazy from mrtools.soundness.trial_task import warm_up

_NUMBER = 8


class Zygote:
    """Starts workers that have one hash seed and, beyond Python's own, one import path."""

    def __init__(self, hash_seed: str, path: Sequence[str]) -> None:
        self._socket, theirs = socket.socketpair()
        program = (
            f"import sys; sys.path = [*filter(None, sys.path), *{list(path)!r}]; "
            f"from {__name__} import serve; serve({theirs.fileno()})"
        )
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-c", program],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                env={**os.environ, "PYTHONPATH": "", "PYTHONHASHSEED": hash_seed},
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        self._imported: set[str] = set()

    def start(self, task: Task, libraries: Iterable[str]) -> Worker:
        """Fork a worker, having imported *libraries* so that no later task has to."""
        missing = [name for name in libraries if name not in self._imported]
        self._imported.update(missing)
        channel, inlet = os.pipe()
        try:
            pid = self.ask((missing, pickle.dumps(task)), [inlet])
        finally:
            os.close(inlet)
        return Worker(pid, channel, handle=_Child(self, pid))

    def ask(self, request: object, descriptors: Sequence[int] = ()) -> int:
        data = pickle.dumps(request)
        socket.send_fds(self._socket, [len(data).to_bytes(_NUMBER, "big")], descriptors)
        self._socket.sendall(data)
        reply = self._socket.recv(_NUMBER, socket.MSG_WAITALL)
        if not reply:
            raise MrtoolsError(f"{sys.executable} ended while starting a task. See its message.")
        return int.from_bytes(reply, "big", signed=True)

    def close(self) -> None:
        self._socket.close()
        self._process.kill()
        self._process.wait()


@dataclass
class _Child:
    zygote: Zygote
    pid: int

    def wait(self) -> int:
        return self.zygote.ask(self.pid)


def serve(descriptor: int) -> None:
    """Answer a task with the id of its new process, and an id with that process's exit status."""
    warm_up()

    launcher = socket.socket(fileno=descriptor)
    running: set[int] = set()
    with suppress(ConnectionError):
        while (header := socket.recv_fds(launcher, _NUMBER, 1))[0]:
            size = int.from_bytes(header[0], "big")
            request = pickle.loads(launcher.recv(size, socket.MSG_WAITALL))
            if isinstance(request, int):
                running.remove(request)
                reply = os.waitstatus_to_exitcode(os.waitpid(request, 0)[1])
            else:
                running.add(reply := _fork(launcher, header[1][0], *request))
            launcher.sendall(reply.to_bytes(_NUMBER, "big", signed=True))
    for pid in running:  # the launcher was killed
        os.killpg(pid, signal.SIGKILL)


def _fork(launcher: socket.socket, inlet: int, libraries: list[str], task: bytes) -> int:
    for name in libraries:
        with suppress(Exception):  # the task will meet the same error, and report it
            import_module(name)
    os.set_inheritable(inlet, False)
    if not (pid := fork_group()):
        launcher.close()
        work(pickle.loads(task), inlet)
    os.close(inlet)
    return pid

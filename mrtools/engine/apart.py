"""One small file's turn in a fork of its task, for a mapper whose state cannot be put back.

The fork inherits the job as it was built, so it does a fraction of the work of a new task.
"""

from __future__ import annotations

import gc
import os
import pickle
import sys
from collections.abc import Callable
from functools import partial
from typing import IO, Any, NamedTuple, NoReturn

from mrtools.engine.lifetime import early_end, flush_open_files, fork, portable, reseed
from mrtools.engine.tasks import Result, Task
from mrtools.plan.steps import Counters
from mrtools.task.context import TaskContext
from mrtools.task.roles import Deliver

Turn = Callable[[Deliver], None]


class _Findings(NamedTuple):
    counters: Counters
    warnings: dict[str, None]
    keys_are_encoded: bool
    records_read: int | None
    records_in: int


def run_apart(
    task: Task, context: TaskContext, result: Result, turn: Turn, deliver: Deliver
) -> None:
    """Call *turn* in a fork, and take in all that it writes, logs and counts."""
    outlet, inlet = os.pipe()
    gc.freeze()
    if not (pid := fork()):
        os.close(outlet)
        _take_turn(context, result, turn, open(inlet, "wb"))  # noqa: SIM115
    os.close(inlet)
    with open(outlet, "rb") as pipe:
        ending = _listen(pipe, {"lines": deliver, "log": context.log, "status": context.on_status})
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    if not isinstance(ending, _Findings):
        raise ending or early_end(context.title, context.split, status)
    context.warnings.update(ending.warnings)
    context.keys_are_encoded &= ending.keys_are_encoded
    context.records_read, result.records_in = ending.records_read, ending.records_in
    for group, amounts in ending.counters.items():
        for name, amount in amounts.items():
            context.count(group, name, amount)
    if os.fstat(1).st_size:
        context.keys_are_encoded = False
        for block in task.stray_output():
            deliver(block)
        os.ftruncate(1, os.lseek(1, 0, os.SEEK_SET))


def _listen(pipe: IO[bytes], handlers: dict[str, Callable[[Any], object]]) -> Any:
    """Act on each message, and return the last, or None if the fork died."""
    while True:
        try:
            kind, content = pickle.load(pipe)
        except (EOFError, pickle.UnpicklingError):
            return None
        if kind == "end":
            return content
        handlers[kind](content)


def _take_turn(context: TaskContext, result: Result, turn: Turn, pipe: IO[bytes]) -> NoReturn:
    def send(kind: str, content: object) -> None:
        pipe.write(pickle.dumps((kind, content)))
        if kind != "lines":
            pipe.flush()

    try:
        reseed()
        context.counters.clear()
        context.log, context.on_status = partial(send, "log"), partial(send, "status")
        turn(partial(send, "lines"))
        flush_open_files()
        if sys.__stdout__:
            sys.__stdout__.flush()
        found = context.counters, context.warnings, context.keys_are_encoded, context.records_read
        send("end", _Findings(*found, result.records_in))
    except Exception as error:
        send("end", portable(error))
    finally:
        os._exit(0)

"""How a process that runs a job's code begins and ends."""

from __future__ import annotations

import gc
import io
import os
import pickle
import signal
import sys
import warnings
from contextlib import suppress

from mrtools.errors import TaskError
from mrtools.records.splits import Split


def fork() -> int:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # a notebook always has threads
        return os.fork()


def reseed() -> None:
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed()  # unlike Python's generator, it is not reseeded by a fork


def flush_open_files() -> None:
    """Write out any file that the job left open."""
    for item in gc.get_objects():  # only those made since gc.freeze()
        if type(item) in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom):
            with suppress(ValueError):
                item.flush()


def portable(error: Exception) -> TaskError:
    """Return *error* in a form that another process is sure to be able to unpickle."""
    copy = TaskError(str(error))
    with suppress(Exception):
        copy.original = pickle.loads(pickle.dumps(getattr(error, "original", error)))
    return copy


def early_end(title: str, split: Split | None, status: int) -> TaskError:
    """Return the error for a process that ended with its work undone."""
    how = f"exited with status {status} before its task was done"
    if status < 0:
        how = f"was killed by {signal.Signals(-status).name}"
    advice = " If memory ran out, lower --memory or --num-cores." if status == -9 else ""
    where = f"\nInput: {split.path}, from byte {split.start}" if split else ""
    return TaskError(f"{title} failed: a worker {how}.{advice}{where}")

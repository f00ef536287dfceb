"""Moving much data through pipes.

A command reads and writes a few kilobytes at a time. Waking for each of those would cost as much
as the command itself, so the pipes are made wide and we come back when there is plenty to do.
"""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

_PIPE_SIZE = 1 << 20
_CHUNK = _PIPE_SIZE // 4
_PAUSE = 0.002


def widen(pipe: IO[bytes]) -> bool:
    """Let a command run on while Python is busy. Return whether the system allows it."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(pipe, 1031, _PIPE_SIZE)  # F_SETPIPE_SZ, unnamed before Python 3.10
            return True
    return False


def read_chunks(pipe: IO[bytes]) -> Iterator[bytes]:
    """Yield all that comes down a pipe."""
    total, wide = 0, False
    while chunk := pipe.read(_CHUNK):
        yield chunk
        total += len(chunk)
        if total - len(chunk) < _CHUNK <= total:
            wide = widen(pipe)
        if wide and len(chunk) < _CHUNK // 8:
            time.sleep(_PAUSE)


def write_in_bulk(pipe: IO[bytes]) -> None:
    """Make write_all() pause when *pipe* is full."""
    if widen(pipe):
        os.set_blocking(pipe.fileno(), False)


def write_all(pipe: IO[bytes], block: bytes) -> bool:
    """Write *block*, and return whether the command was still reading."""
    view = memoryview(block)
    try:
        while view := view[pipe.write(view) or 0 :]:
            time.sleep(_PAUSE)
    except BrokenPipeError:
        return False
    return True

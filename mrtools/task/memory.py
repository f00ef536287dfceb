"""Memory management, tuned for a process that exists to run tasks."""

import gc
import sys
from contextlib import suppress

_M_ARENA_MAX = -8


def collect_rarely() -> None:
    """Stop the collector from walking buffered records again and again.

    It stays on, because a job may make cycles of its own.
    """
    gc.freeze()
    gc.set_threshold(100_000, 1_000, 1_000)


def keep_freed_memory(buffer: int) -> None:
    """Spare large arrays the page faults of coming from the system each time.

    glibc serves from its heap any size up to the largest that it has seen freed, to 32 MiB.
    It then holds on to twice that, so this follows the task's *buffer*.
    """
    bytes(min(buffer // 8, 30 << 20))


def share_one_heap() -> None:
    """Stop glibc from giving each new thread a heap, where what it frees is lost to the others."""
    if sys.platform == "linux":
        with suppress(ImportError, AttributeError):  # there are other C libraries
            import ctypes

            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)

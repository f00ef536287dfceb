"""How the memory budget is shared out."""

from __future__ import annotations

import os
from typing import NamedTuple

_MB = 1 << 20
_LARGEST_BUFFER = 256 * _MB


class Budget(NamedTuple):
    #: Bytes of records that one task may hold. It decides where spills fall, and so what a
    #: combiner sees together, so it must not depend on the machine.
    buffer: int
    workers: int


def budget_of(memory: int | None, cores: int | None) -> Budget:
    """Return the budget for --memory and --num-cores."""
    buffer = _LARGEST_BUFFER
    if memory:
        buffer = min(max(memory // 16, min(memory // 4, 64 * _MB)), buffer)
    # Sorting or combining a full buffer takes as much again.
    affordable = (memory or _physical_memory() // 2) // (2 * buffer)
    return Budget(buffer, max(min(cores or _usable_cores(), affordable), 1))


def _physical_memory() -> int:
    if not hasattr(os, "sysconf"):
        return 8192 * _MB
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

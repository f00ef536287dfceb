"""When to use numpy and msgspec, which change nothing but the time taken.

Importing them takes as long as a small job, so a task waits until it can expect enough data.
"""

from __future__ import annotations

#: Nodes may lack the libraries, and another interpreter may be unable to load ours.
allowed = True
#: Below this many bytes, the libraries' own overhead is the greater cost.
_SMALLEST = 2048
#: On this many bytes they save about as much time as they take to import.
_BREAK_EVEN = 3 << 20
_on = False
_handled = 0


def repays(size: int) -> bool:
    """Return whether to use the libraries for *size* bytes of records."""
    global _handled
    if not allowed or size < _SMALLEST:
        return False
    _handled += size
    forecast(1)
    return _on


def forecast(share_done: float) -> None:
    """Turn on if the rest of this task is likely to repay it."""
    if _handled > _BREAK_EVEN * share_done:
        turn_on()


def begin_task() -> None:
    """Forget the data of earlier tasks, so that many small ones do not end in an import."""
    global _handled
    _handled = 0


def turn_on() -> bool:
    """Use the libraries from now on, here and in forks of this process. Return whether we may."""
    global _on
    _on = allowed
    return _on


def is_on() -> bool:
    return _on

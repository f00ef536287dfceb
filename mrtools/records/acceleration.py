"""When to use numpy and msgspec. They change nothing but the time taken.

Importing them takes as long as a small job, so each task waits until it has met enough data.
"""

from __future__ import annotations

#: Nodes may lack the libraries, and another interpreter may be unable to load ours.
allowed = True
#: Below this many bytes, the libraries' own overhead is the greater cost.
_SMALLEST = 2048
PATIENCE = 3 << 19
_handled = 0


def repays(size: int) -> bool:
    """Return whether to use the libraries for *size* bytes of records."""
    global _handled
    if not allowed or size < _SMALLEST:
        return False
    _handled += size
    return is_on()


def begin_task() -> None:
    """Forget the data of earlier tasks, so that many small ones do not end in an import."""
    global _handled
    _handled *= is_on()


def is_on() -> bool:
    return _handled >= PATIENCE


def turn_on() -> None:
    """Use the libraries from now on, here and in forks of this process."""
    global _handled
    _handled = PATIENCE

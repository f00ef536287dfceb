"""Ctrl-C and SIGTERM unwind the stack, and do not interrupt the cleaning up."""

from __future__ import annotations

import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

ENDINGS = [signal.SIGTERM, *([signal.SIGHUP] if hasattr(signal, "SIGHUP") else [])]


class Terminated(KeyboardInterrupt):
    """SIGTERM or SIGHUP arrived."""

    def __init__(self, number: int) -> None:
        self.number = number


@contextmanager
def _handling(numbers: Sequence[int], handler: Callable[[int, Any], object]) -> Iterator[None]:
    on_main_thread = threading.current_thread() is threading.main_thread()
    saved = {number: signal.signal(number, handler) for number in numbers if on_main_thread}
    try:
        yield
    finally:
        for number, previous in saved.items():
            signal.signal(number, previous)


def _terminate(number: int, _frame: object) -> None:
    raise Terminated(number)


def terminating_cleanly() -> AbstractContextManager[None]:
    """Raise Terminated on a signal that would otherwise end the process at once."""
    return _handling([n for n in ENDINGS if signal.getsignal(n) == signal.SIG_DFL], _terminate)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold signals back until the block is done."""
    held: list[int] = []
    numbers = [n for n in (signal.SIGINT, *ENDINGS) if callable(signal.getsignal(n))]
    with _handling(numbers, lambda number, _: held.append(number)):
        yield
    if held:
        signal.raise_signal(held[0])

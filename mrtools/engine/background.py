"""Work on a few threads, whose results are used in the order in which it was given."""

from __future__ import annotations

import os
import sys
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")
_THREADS = 2


@contextmanager
def in_background(
    prepare: Callable[[bytes], T], use: Callable[[T], None]
) -> Iterator[Callable[[bytes], None]]:
    """Give a function that starts *prepare* on a block, and waits only if every thread is busy."""
    pending: deque[Future[T]] = deque()

    def submit(block: bytes) -> None:
        if len(pending) == _THREADS:
            use(pending.popleft().result())
        pending.append(pool.submit(prepare, block))

    with ThreadPoolExecutor(_THREADS, initializer=_give_way) as pool:
        yield submit
        while pending:
            use(pending.popleft().result())


def _give_way() -> None:
    """Let the command that feeds this thread run first, as it cannot be spread over cores."""
    if sys.platform == "linux":  # elsewhere this would slow the whole process
        os.nice(5)

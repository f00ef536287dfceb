"""Work on a few threads, whose results are used in the order in which it was given."""

from __future__ import annotations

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

    with ThreadPoolExecutor(_THREADS) as pool:
        yield submit
        while pending:
            use(pending.popleft().result())

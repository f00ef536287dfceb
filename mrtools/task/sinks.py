"""Where the pairs that a job yields go, a batch at a time."""

from __future__ import annotations

from itertools import islice
from typing import Any

from mrtools.task.codecs import Pairs


class Sink:
    """An inlined hook appends to these lists itself, as Json.collect() would."""

    def __init__(self) -> None:
        self.keys: list[Any] = []
        #: Stands in for `keys` when they are still encoded.
        self.key_texts: list[str] = []
        #: If left empty, every value is `constant`.
        self.values: list[Any] = []
        self.constant: Any = None
        #: Stands in for all of those, when pairs are encoded on the spot.
        self.lines: list[Any] = []
        #: How many pairs may wait.
        self.batch = 8
        self._flushed = 0

    def consume(self, pairs: Pairs) -> None:
        """Take every pair, as it is at the moment it is yielded."""
        self.flush()  # a job may call this from inside another call
        pairs = iter(pairs)
        while True:
            before = self._flushed
            self._take(islice(pairs, self.batch))
            self.flush()
            if self._flushed == before:
                return

    def flush(self) -> int:
        """Pass on the pairs that wait, and return the size of the next batch."""
        self._flushed += self._pass_on()
        for held in (self.keys, self.key_texts, self.values, self.lines):
            held.clear()
        return self.batch

    def write(self, data: bytes) -> None:
        """Take bytes that the job printed."""
        raise NotImplementedError

    def end_turn(self) -> None:
        """End any line that the job has begun to print, as more of the task is to come."""
        self.close()

    def close(self) -> None:
        raise NotImplementedError

    def _take(self, pairs: Pairs) -> None:
        raise NotImplementedError

    def _pass_on(self) -> int:
        """Return how many pairs there were."""
        raise NotImplementedError

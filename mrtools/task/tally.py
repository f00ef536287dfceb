"""Counting short strings with numpy, at a third of the cost of a dict.

A string of up to 8 bytes is one integer, and equal integers are found by sorting.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from mrtools.records.spans import NEWLINE, Ints, first_words, gather

_AT_ONCE = 1 << 18


class Tally:
    def __init__(self) -> None:
        self._blocks: list[bytes] = []
        self._size = 0
        self._words: list[Ints] = []

    def add(self, keys: list[str]) -> list[str]:
        """Take in *keys*. Return those, of these and earlier ones, that it does not count."""
        text = "\n".join(keys)
        if len(text) > 8 * len(keys) or not text.isascii() or "\0" in text:
            return keys
        block = text.encode()
        if np.count_nonzero(np.frombuffer(block, np.uint8) == NEWLINE) >= len(keys):
            return keys
        self._blocks.append(block)
        self._size += len(block)
        return self.flush() if self._size >= _AT_ONCE else []

    def flush(self) -> list[str]:
        """Return the keys that were taken in but are too long to count."""
        if not self._blocks:
            return []
        block, self._blocks, self._size = b"\n".join([*self._blocks, bytes(8)]), [], 0
        ends = np.flatnonzero(np.frombuffer(block, np.uint8) == NEWLINE)
        starts = np.append(0, ends[:-1] + 1)
        sizes = ends - starts
        self._words.append(first_words(block, starts, sizes).compress(sizes <= 8))
        long = np.flatnonzero(sizes > 8)
        return (
            gather(block, starts[long], ends[long]).decode().split("\n")[:-1] if len(long) else []
        )

    def counts(self, size: int) -> Iterator[tuple[list[str], list[int]]]:
        """Yield the distinct keys and their counts, *size* at a time. It must be flushed."""
        if not self._words:
            return
        words, self._words = np.concatenate(self._words), []
        words.sort()
        bounds = np.flatnonzero(np.concatenate([[True], words[1:] != words[:-1], [True]]))
        for start in range(0, len(bounds) - 1 if len(words) else 0, size):
            piece = bounds[start : start + size + 1]
            keys = words[piece[:-1]].astype(">u8").view("S8").tolist()
            yield b"\n".join(keys).decode().split("\n"), np.diff(piece).tolist()

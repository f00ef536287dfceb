"""A reducer's `values`, able to tell when it is read after it has run out."""

import dis
import sys
from collections.abc import Iterator
from functools import cache
from types import CodeType
from typing import Any

from mrtools.soundness.evidence import Evidence

#: Code that takes a few values at a time can find the end only by asking again.
_CHUNKING = ({"islice"}, {"takewhile"}, {"zip", "range"})
_MOST_REPLAYS = 200


class Values:
    """The values of one key, which any number of passes share."""

    def __init__(self, values: Iterator[Any], evidence: Evidence, *, replay: bool) -> None:
        self.rest, self.evidence, self.replay = values, evidence, replay
        self.seen: list[Any] = []
        self.replays = 0
        #: The pass that reached the end.
        self.finisher: generator | None = None


class generator:  # Python's messages name the class, and under mrjob `values` is a generator
    """One pass over the values. It notes "starved" if it begins at their end, and "resumed" if
    it takes up where another stopped, each with the place in the code that began it.
    """

    def __init__(self, source: Values, place: tuple[CodeType, int, int] | None = None) -> None:
        self._source, self._place = source, place
        self._begun = False
        self._replayed: Iterator[Any] | None = None

    def __iter__(self) -> generator:
        frame = sys._getframe(1)
        if "iter" in _names_on(frame.f_code, frame.f_lineno):
            return self  # `iter(x) is x` is how code tells an iterator from a list
        return generator(self._source, (frame.f_code, frame.f_lineno, frame.f_lasti))

    def __next__(self) -> Any:
        source = self._source
        if not self._begun:
            self._begin()
        if self._replayed:
            return next(self._replayed)
        for value in source.rest:
            source.seen.append(value)
            return value
        source.finisher = source.finisher or self
        raise StopIteration

    def _begin(self) -> None:
        source, self._begun = self._source, True
        if not (self._place and source.seen):
            return
        code, line, offset = self._place
        if not source.finisher:
            source.evidence.note("resumed", f"{line} {code.co_name} {offset}")
        elif source.finisher._place and not _takes_chunks(*source.finisher._place[:2]):
            source.evidence.note("starved", f"{line} {code.co_name} {offset}")
            if source.replay:
                self._replay()

    def _replay(self) -> None:
        source = self._source
        source.replays += 1
        if source.replays > _MOST_REPLAYS:
            raise RuntimeError("this loop ends only when it finds the values used up")
        self._replayed = iter(source.seen)


def _takes_chunks(code: CodeType, line: int) -> bool:
    return any(chunking <= _names_on(code, line) for chunking in _CHUNKING)


@cache
def _names_on(code: CodeType, line: int) -> set[str]:
    starts, names, current = dict(dis.findlinestarts(code)), set(), None
    for instruction in dis.get_instructions(code):
        current = starts.get(instruction.offset, current)
        if current == line and instruction.opcode in dis.hasname:
            names.add(instruction.argval)
    return names

"""Splits: the part of the input that one map task reads."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import chain
from typing import IO, Any

from mrtools.records.compression import BLOCK_SIZE, compression_suffix, file_chunks, stream_chunks
from mrtools.records.inputs import InputFile
from mrtools.records.lines import count_lines, whole_lines, whole_records

_LINE_END = re.compile(rb"\r\n?|\n")


class Sharing(Enum):
    """How one task reads several small files."""

    #: As if they were one.
    JOINED = auto()
    #: Each by a job as good as new, from its init hook to its final one.
    IN_TURNS = auto()
    #: That, and each with the variables that a task of its own would have.
    AS_TASKS = auto()
    #: That, and each in a fork of the task.
    IN_FORKS = auto()


@dataclass(frozen=True)
class Window(Sequence[Any]):
    """Part of a list. To copy it would write to each item, and so to pages that forks share."""

    items: Sequence[Any]
    positions: range

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, index: Any) -> Any:
        return self.items[self.positions[index]]

    def __iter__(self) -> Iterator[Any]:
        return map(self.items.__getitem__, self.positions)

    def __reduce__(self) -> Any:
        return list, (list(self),)


@dataclass(frozen=True)
class Split:
    """A byte range of a file, or a piece of a stream that was read ahead of the task."""

    path: str
    start: int = 0
    length: int = 0
    #: The position of the command-line argument that named the file.
    argument: int = 0
    #: The range is known to begin and end between records. Otherwise Hadoop's rule applies:
    #: the record at offset p > 0 belongs to the split with start < p <= start + length.
    aligned: bool = False
    #: Pieces of whole lines, to be read in place of the file.
    data: Sequence[bytes] | None = None
    #: Keys and values that need no decoding, likewise.
    pairs: tuple[Sequence[Any], Sequence[Any]] | None = None
    #: How many records precede *data* or *pairs*.
    records_before: int = 0
    #: Hadoop reads the file; the path is only a name for messages.
    remote: bool = False
    #: Splits of small files, to be read one after another in place of this one's file.
    members: tuple[Split, ...] = ()
    sharing: Sharing = Sharing.JOINED

    def chunks(self, delimiter: bytes | None = None) -> Iterator[bytes]:
        """Yield the bytes of this split's records."""
        if self.data is not None:
            yield from self.data
        elif compression_suffix(self.path):
            yield from file_chunks(self.path)
        else:
            yield from _read_range(self.path, *self.extent(delimiter))

    def extent(self, delimiter: bytes | None = None) -> tuple[int, int]:
        """Return the offsets at which this split's records begin and end."""
        end = self.start + self.length
        if self.aligned or self.data is not None or compression_suffix(self.path):
            return self.start, end
        if not self.start and os.path.getsize(self.path) == end:
            return 0, end
        with open(self.path, "rb") as file:
            begin = self.start and _next_record(file, self.start, delimiter)
            return begin, _next_record(file, end, delimiter)

    def locate(self, line: int) -> str:
        """Return where a line of this split, counted from 0, is in its file. It may be slow."""
        for member in self.members:
            if line < (count := _lines_in(member.chunks())):
                return member.locate(line)
            line -= count
        before = self.records_before
        if self.start and self.data is None and self.pairs is None:
            if self.remote:
                return f"{self.path}, line {line + 1} of the split at byte {self.start}"
            before = _lines_in(_read_range(self.path, 0, self.extent()[0]))
        return f"{self.path}, line {before + line + 1}"


def _lines_in(chunks: Iterable[bytes]) -> int:
    return sum(map(count_lines, whole_lines(chunks, "the input")))


def _read_range(path: str, begin: int, end: int) -> Iterator[bytes]:
    with open(path, "rb") as file:
        file.seek(begin)
        for offset in range(begin, end, BLOCK_SIZE):
            yield file.read(min(BLOCK_SIZE, end - offset))


def _next_record(file: IO[bytes], offset: int, delimiter: bytes | None) -> int:
    size = file.seek(0, 2)
    offset = file.seek(max(offset - len(delimiter or b"\n") + 1, 0))
    block = next(whole_records(stream_chunks(file, 4096), file.name, delimiter), b"")
    match = re.search(re.escape(delimiter) if delimiter else _LINE_END, block)
    return min(offset + match.end(), size) if match else size


def cut_file(file: InputFile, size: int) -> Iterator[Split]:
    """Yield splits of about *size* bytes, as Hadoop cuts a file."""
    start, total = 0, file.size or 0
    while total - start > size * 1.1 and not compression_suffix(file.path):
        yield Split(file.path, start, size, file.argument)
        start += size
    yield Split(file.path, start, total - start, file.argument)


def cut_file_at(file: InputFile, offsets: Iterable[int]) -> Iterator[Split]:
    """Yield the splits between *offsets*, each of which begins a record."""
    start = 0
    for end in (*offsets, file.size or 0):
        yield Split(file.path, start, end - start, file.argument, aligned=True)
        start = end


def gather(
    splits: Iterable[Split], size: int, sharing: Sharing, most: int | None = None
) -> Iterator[Split]:
    """Yield *splits* with neighbours joined until they hold *size* bytes, or *most* files."""
    members: list[Split] = []
    length = 0
    for split in chain(splits, [None]):
        if members and (split is None or length + split.length > size or len(members) == most):
            yield replace(members[0], length=length, members=tuple(members), sharing=sharing)
            members, length = [], 0
        if split:
            members.append(split)
            length += split.length


def cut_stream(chunks: Iterable[bytes], file: InputFile, sizes: Iterator[int]) -> Iterator[Split]:
    """Yield splits that hold their own data, reading *chunks* only as far as is needed."""
    start = lines = 0
    blocks = whole_lines(chunks, file.path)
    for size in sizes:
        held, room = [], size
        for block in blocks:
            held.append(block)
            if (room := room - len(block)) <= 0:
                break
        if start and not held:
            return
        length = size - room
        yield Split(file.path, start, length, file.argument, data=held, records_before=lines)
        if room > 0:
            return
        start, lines = start + length, lines + sum(map(count_lines, held))

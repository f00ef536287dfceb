"""What a job's INPUT and OUTPUT can be, and the formats that have one record a line."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from mrtools.task.codecs import Codec, Records, UndecodableLineError, codec_of  # isort: skip
from mrjob.protocol import StandardJSONValueProtocol, TextValueProtocol

from mrtools.errors import Warn
from mrtools.records.inputs import InputFile
from mrtools.records.lines import whole_lines
from mrtools.records.splits import Split
from mrtools.task.codecs import Pair
from mrtools.toolkit.bad_records import BadRecordError

#: Is given what is wrong, the line of the split counted from 0, and the record.
Reject = Callable[[Exception, int, object], None]

BATCH_SIZE = 1 << 18


class InputFormat:
    #: A record may span lines or need the start of its file, so Hadoop must not split files.
    whole_files = False
    #: It looks at which file it reads, or at its first line, so a task must not get several.
    tells_files_apart = False

    def read(
        self, blocks: Iterator[bytes], split: Split, reject: Reject, warn: Warn
    ) -> Iterator[Records]:
        """Yield the records in blocks of lines."""
        raise NotImplementedError

    def offsets(self, file: InputFile, size: int) -> Iterator[int]:
        """Yield offsets, about *size* apart, at which a record of a local file begins."""
        with open(file.path, "rb") as stream:
            while stream.seek(size, 1) and stream.readline() and stream.peek(1):
                yield stream.tell()


class OutputFormat:
    """Also a protocol, with read() and write() for a single record."""

    #: The pair that each part begins with, if any.
    heading: Pair | None = None

    def protocol(self) -> Any:
        return self

    def join_parts(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        """Return the concatenated parts as one file."""
        return iter(chunks)

    def parse(self, chunks: Iterable[bytes]) -> Iterator[Pair]:
        """Yield the pairs in the concatenated parts."""
        codec = codec_of(self.protocol().read)
        for records in codec.decode_all(whole_lines(chunks, "the output")):
            yield from zip(records.keys, records.values)


@dataclass
class Lines(InputFormat):
    """Each line as text. A batch holds about *batch_size* bytes."""

    batch_size: int = BATCH_SIZE

    def codec(self) -> Codec:
        return codec_of(TextValueProtocol().read)

    def read(
        self, blocks: Iterator[bytes], split: Split, reject: Reject, warn: Warn
    ) -> Iterator[Records]:
        return decode_lines(self.codec(), joined(blocks, self.batch_size), reject)


class JsonLines(Lines, OutputFormat):
    """One JSON value a line. A pair that has a key is written as {"key": ..., "value": ...}."""

    def codec(self) -> Codec:
        return codec_of(StandardJSONValueProtocol().read)

    def protocol(self) -> Any:
        return _JsonLinesProtocol()


class _JsonLinesProtocol(StandardJSONValueProtocol):
    def write(self, key: Any, value: Any) -> bytes:
        record = value if key is None else {"key": key, "value": value}
        return bytes(super().write(None, record))


def joined(blocks: Iterable[bytes], size: int) -> Iterator[bytes]:
    """Yield *blocks* joined into ones of at least *size* bytes, but for the last."""
    held, total = [], 0
    for block in blocks:
        held.append(block)
        total += len(block)
        if total >= size:
            yield b"".join(held)
            held, total = [], 0
    if total:
        yield b"".join(held)


def decode_lines(codec: Codec, blocks: Iterable[bytes], reject: Reject) -> Iterator[Records]:
    """Yield what a protocol reads in *blocks*, and reject each line that it cannot read."""
    first = 0
    for block in blocks:
        yield from _decode(codec, block, first, reject)
        first += block.count(b"\n")


def _decode(codec: Codec, block: bytes, first: int, reject: Reject) -> Iterable[Records]:
    try:
        return [codec.decode(block, first)]
    except UndecodableLineError as error:
        cause = error.__cause__
    lines = block.splitlines(keepends=True)
    if len(lines) == 1:
        problem = f"The line cannot be read: {type(cause).__name__}: {cause}."
        reject(BadRecordError(problem), first, block[:-1].decode(errors="replace"))
        return []
    step = -(-len(lines) // 16)
    return (
        records
        for start in range(0, len(lines), step)
        for records in _decode(codec, b"".join(lines[start : start + step]), first + start, reject)
    )

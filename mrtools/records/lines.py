"""Blocks of whole lines: the form in which all bytes move through mrtools."""

from __future__ import annotations

import codecs
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from mrtools.errors import InputError
from mrtools.records import acceleration
from mrtools.records.compression import BLOCK_SIZE

LONGEST_LINE = 64 << 20

_NOT_UTF8 = (
    (re.compile(rb"\xff\xfe|\xfe\xff|\0\0\xfe\xff|(?:[ -~\n\r]\0){8}|(?:\0[ -~\n\r]){8}"),
     "is UTF-16 or UTF-32 text. Save it as UTF-8, as with: iconv -f UTF-16 -t UTF-8"),
    (re.compile(rb"\x1f\x8b\x08"), "holds gzip data. Unpack it, or add .gz to its name"),
    (re.compile(rb"PK\x03\x04"), "is a zip archive or a spreadsheet. Unpack it, or save it as CSV"),
    (re.compile(rb"\x28\xb5\x2f\xfd"), "holds zstd data. Unpack it first"),
)  # fmt: skip


class LineTooLongError(InputError):
    """A line is past LONGEST_LINE."""


def _as_latin_1(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("latin-1"), error.end


codecs.register_error("mrtools.latin-1", _as_latin_1)


def decode_text(data: bytes) -> str:
    """Return *data* read as UTF-8, with each stray byte read as Latin-1."""
    return data.decode("utf-8", "mrtools.latin-1")


def count_lines(block: bytes) -> int:
    if len(block) < 4096 or not acceleration.is_on():
        return block.count(b"\n")
    import numpy as np

    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))  # ten times as fast


def with_lf(data: bytes) -> bytes:
    """Return *data* with CRLF and lone CR turned into LF, as Hadoop reads them."""
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


class LineAssembler:
    """Turns arbitrary pieces of bytes into blocks that end where a line ends."""

    def __init__(self, source: str, delimiter: bytes | None = None) -> None:
        self._source = source
        self._delimiter = delimiter
        self._rest = bytearray()

    def feed(self, chunk: bytes) -> bytes:
        """Return the lines that *chunk* completes, which may be none."""
        rest = self._rest
        end = 0 if self._delimiter else chunk.rfind(b"\n") + 1
        if end and len(rest) + len(chunk) < LONGEST_LINE:  # the usual case, with at most one copy
            block = b"".join([rest, memoryview(chunk)[:end]]) if rest else chunk[:end]
            rest[:] = chunk[end:]
            return block
        start = max(len(rest) - len(self._delimiter or b"\n"), 0)
        rest += chunk
        if self._delimiter:
            found = rest.find(self._delimiter, start) >= 0
            # From the left, since a delimiter such as "||" can overlap itself.
            end = len(rest) - len(rest.split(self._delimiter)[-1]) if found else 0
        else:
            # A CR at the very end may be half of a CRLF.
            end = max(rest.rfind(b"\n", start), rest.rfind(b"\r", start, len(rest) - 1)) + 1
        block = bytes(rest[:end])
        del rest[:end]
        if len(rest) > LONGEST_LINE:
            raise LineTooLongError(
                f"{self._source}: a line is longer than the limit of {LONGEST_LINE >> 20} MiB. "
                "Break it into lines, or read the whole file with mapper_raw."
            )
        return block

    def finish(self) -> bytes:
        """Return what is left, ended like any other line."""
        rest, self._rest = bytes(self._rest), bytearray()
        return rest + (self._delimiter or b"\n") if rest else b""


def whole_records(
    chunks: Iterable[bytes], source: str, delimiter: bytes | None = None
) -> Iterator[bytes]:
    """Yield *chunks* regrouped so that no record is cut, with line ends as they came."""
    assembler = LineAssembler(source, delimiter)
    yield from filter(None, map(assembler.feed, chunks))
    if last := assembler.finish():
        yield last


def whole_lines(chunks: Iterable[bytes], source: str) -> Iterator[bytes]:
    """Return *chunks* as blocks of lines that all end in LF."""
    return map(with_lf, whole_records(chunks, source))


def in_pieces(block: bytes) -> Iterator[bytes]:
    """Yield a block of lines as blocks of about BLOCK_SIZE."""
    start = 0
    while start < len(block):
        end = block.find(b"\n", start + BLOCK_SIZE) + 1 or len(block)
        yield block[start:end]
        start = end


def text_start(chunks: Iterator[bytes], source: str, *, verify: bool) -> Iterator[bytes]:
    """Return the chunks that begin a file, less any BOM. *verify* refuses what is not UTF-8."""
    first = next(filter(None, chunks), b"")
    for pattern, problem in _NOT_UTF8 if verify else ():
        if pattern.match(first):
            raise InputError(f"{source} {problem}.")
    return chain([first.removeprefix(codecs.BOM_UTF8)], chunks)


class LineWriter:
    """Collects writes of any size and passes them on as blocks of lines."""

    def __init__(self, deliver: Callable[[bytes], object], source: str) -> None:
        self._deliver = deliver
        self._assembler = LineAssembler(source)
        self._pending = bytearray()

    def write(self, data: bytes) -> None:
        if not self._pending and len(data) >= BLOCK_SIZE:
            self._pass_on(self._assembler.feed(bytes(data)))
            return
        self._pending += data
        if len(self._pending) >= BLOCK_SIZE:
            self._pass_on(self._take())

    def close(self) -> None:
        self._pass_on(self._take() + self._assembler.finish())

    def _take(self) -> bytes:
        pending, self._pending = self._pending, bytearray()
        return self._assembler.feed(bytes(pending))

    def _pass_on(self, block: bytes) -> None:
        if block:
            self._deliver(with_lf(block))

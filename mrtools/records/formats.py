"""Hadoop's text input formats: what a mapper is sent for a split."""

from __future__ import annotations

import codecs
from collections.abc import Iterator
from dataclasses import dataclass

from mrtools.errors import Warn
from mrtools.records.compression import file_chunks
from mrtools.records.inputs import InputFile
from mrtools.records.lines import count_lines, text_start, whole_records, with_lf
from mrtools.records.splits import Split


@dataclass(frozen=True)
class InputFormat:
    #: Ends a record, in place of LF, CRLF and CR.
    delimiter: bytes | None = None
    #: Cuts each record into key and value (KeyValueTextInputFormat).
    key_separator: bytes | None = None
    #: Formats each record's byte offset, when that is sent as the key.
    offset_format: bytes | None = None
    #: Goes between key and value.
    joiner: bytes = b"\t"
    #: Which of key and value are sent, when there is a key.
    sent: tuple[int, ...] = (0, 1)
    #: Records in each split (NLineInputFormat).
    lines_per_split: int | None = None
    #: Records this long are dropped.
    max_length: int | None = None
    #: Refuse files that are plainly not UTF-8.
    verify: bool = False

    @property
    def by_record(self) -> bool:
        """Whether a mapper is sent anything but the file's lines as they are."""
        return bool(self.delimiter or self.key_separator or self.offset_format or self.max_length)

    def read(self, split: Split, warn: Warn) -> Iterator[tuple[bytes, int]]:
        """Yield blocks of lines for the mapper, each with the number of records in it."""
        chunks = split.chunks(self.delimiter)
        if self.by_record:
            yield from self._record_by_record(chunks, split, warn)
            return
        if not split.start:
            chunks = text_start(chunks, split.path, verify=self.verify)
        blocks = whole_records(chunks, split.path)
        for block in map(with_lf, blocks):
            yield block, count_lines(block)

    def cut(self, file: InputFile) -> Iterator[Split]:
        """Yield splits of lines_per_split lines, with the ranges that Hadoop gives them."""
        start = end = count = 0
        for block in whole_records(file_chunks(file.path), file.path):
            for line in block.splitlines(keepends=True):
                end, count = min(end + len(line), file.size or 0), count + 1
                if count == self.lines_per_split or end == file.size:
                    begin = max(start - 1, 0)
                    yield Split(file.path, begin, end - 1 - begin, file.argument)
                    start, count = end, 0

    def _record_by_record(
        self, chunks: Iterator[bytes], split: Split, warn: Warn
    ) -> Iterator[tuple[bytes, int]]:
        offset = split.extent(self.delimiter)[0]
        for block in whole_records(chunks, split.path, self.delimiter):
            lines = []
            for record, size in self._records(block):
                if self.max_length and size >= self.max_length:
                    warn(f"{split.path}: lines of {self.max_length} bytes or more are dropped.")
                else:
                    lines.append(self._frame(record, offset))
                offset += size
            yield b"".join(lines), len(lines)

    def _records(self, block: bytes) -> list[tuple[bytes, int]]:
        if self.delimiter:
            extra = len(self.delimiter)
            return [(record, len(record) + extra) for record in block.split(self.delimiter)[:-1]]
        return [(line.rstrip(b"\r\n"), len(line)) for line in block.splitlines(keepends=True)]

    def _frame(self, record: bytes, offset: int) -> bytes:
        if not offset:
            record = record.removeprefix(codecs.BOM_UTF8)
        if self.key_separator:
            pair = record.partition(self.key_separator)[::2]
        elif self.offset_format:
            pair = self.offset_format % offset, record
        else:
            return record + b"\n"
        return self.joiner.join([pair[side] for side in self.sent]) + b"\n"

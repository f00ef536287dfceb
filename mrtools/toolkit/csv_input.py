"""Reading CSV and TSV, and cutting a file only where a record begins."""

from __future__ import annotations

import codecs
import csv
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, repeat

from mrtools.errors import InputError, Warn
from mrtools.records.compression import BLOCK_SIZE, file_chunks, stream_chunks
from mrtools.records.inputs import InputFile
from mrtools.records.lines import decode_text, text_start, whole_lines, whole_records
from mrtools.records.splits import Split
from mrtools.task.codecs import Records
from mrtools.toolkit import csv_layout
from mrtools.toolkit.bad_records import BadRecordError
from mrtools.toolkit.csv_output import unguard
from mrtools.toolkit.formats import BATCH_SIZE, InputFormat, Reject, joined
from mrtools.toolkit.numbers import number_in
from mrtools.toolkit.plain_rows import PlainRows
from mrtools.toolkit.rows import Header, Row, Rows, tidy

_HEAD_LINES = 100
_LONGEST_RECORD = 16 << 20
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum:?", re.IGNORECASE)
_QUOTE_REMEDY = 'Write a quote inside quotes as "", or pass --no-quotes if quotes mean nothing.'


@dataclass(frozen=True)
class Csv(InputFormat):
    """A table whose rows reach the mapper as (None, Row). What is not given is worked out."""

    delimiter: str | None = None
    #: The names of the columns, for files with no header.
    columns: Sequence[str] | None = None
    #: How many lines come before the header.
    skip_lines: int | None = None
    #: "." or ",". With neither, 1.5 and 1,234.5 are numbers but 1,234 is refused.
    decimal: str | None = None
    #: Whether double quotes enclose cells.
    quotes: bool = True
    #: Take every row as data and every cell as it is: see the manual for what that turns off.
    verbatim: bool = False
    #: Rows.keys() gives cells in lower case.
    ignore_case: bool = False

    whole_files = True

    def __post_init__(self) -> None:
        delimiter = self.delimiter or ","
        if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\n\r':
            raise ValueError(f"The delimiter must be one ASCII character, unlike {delimiter!r}.")
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"The decimal mark must be . or , unlike {self.decimal!r}.")

    def read(
        self, blocks: Iterator[bytes], split: Split, reject: Reject, warn: Warn
    ) -> Iterator[Records]:
        if split.aligned and split.data is None:  # the header may lie outside this split
            table = self._table_at(split.path)
        else:
            head = _head(blocks)
            table, blocks = self._table(head, split.path), chain(head, blocks)
        if not table:
            return
        if not split.start and table.skipped:
            warn(f"{split.path}: what is above the header on line {table.skipped} is skipped.")
        first = 0 if split.start else table.body
        batches = table.batches(_after_lines(blocks, first), first, split, reject)
        if self.verbatim or not _ends_file(split):
            yield from batches
        else:
            yield from _refusing_totals(batches, reject)

    def offsets(self, file: InputFile, size: int) -> Iterator[int]:
        table = self._table_at(file.path)
        if not table:
            return
        with open(file.path, "rb") as stream:
            head = b"".join(_head(whole_records(stream_chunks(stream), file.path)))
            offset = sum(map(len, head.splitlines(keepends=True)[: table.body]))
            stream.seek(max(offset, len(codecs.BOM_UTF8) * head.startswith(codecs.BOM_UTF8)))
            offset, cut = stream.tell(), 0
            blocks = whole_records(stream_chunks(stream, min(size, BLOCK_SIZE)), file.path)
            for block in table.whole_records(blocks):
                # The last split must hold the last row, to see whether it is a total.
                if offset - cut >= size and block.strip(table.padding):
                    yield (cut := offset)
                offset += len(block)

    def _table_at(self, path: str) -> _Table | None:
        blocks = text_start(whole_lines(file_chunks(path), path), path, verify=True)
        return self._table(_head(blocks), path)

    def _table(self, head: list[bytes], path: str) -> _Table | None:
        lines = _first_lines(head)
        declared = csv_layout.declared_separator(lines[0]) if lines else None
        skip = bool(declared) if self.skip_lines is None else self.skip_lines
        lines[:skip] = [""] * len(lines[:skip])
        delimiter = self.delimiter or declared
        delimiter = delimiter or csv_layout.guess_separator(lines, quotes=self.quotes)
        records = csv_layout.records_in(lines, delimiter, quotes=self.quotes)
        decimal = self.decimal or csv_layout.doubt_of_decimals(records, delimiter)
        if self.columns:
            return _Table(self, self._header(path, self.columns, decimal), delimiter, skip)
        if not records:
            return None
        position = csv_layout.find_header(records) if self.skip_lines is None else 0
        found, rows = records[position], records[position + 1 :]
        place, spelt = f"{path}, line {found.start + 1}", lines[found.start]
        if spelt.lstrip().startswith(("{", "```")):
            raise InputError(f"{place}: {spelt[:60]!r} is JSON or Markdown, not a CSV header.")
        if self.skip_lines is None and csv_layout.looks_like_data(found, rows):
            raise InputError(
                f"{place}: {spelt[:60]!r} looks like data, not a header. Name the columns with "
                f"--columns a,b,c or, if it is the header, pass --skip-lines {found.start}."
            )
        if not self.verbatim and csv_layout.looks_like_units(rows):
            raise InputError(
                f"{path}, line {rows[0].start + 1}: {lines[rows[0].start][:60]!r} looks like units "
                "or a second header. Delete it or, if it is data, pass --verbatim."
            )
        names = [" ".join(tidy(cell).split()) for cell in found.cells]
        while not names[-1]:  # a separator ends every line
            names.pop()
        header = self._header(place, names if self.verbatim else [*map(unguard, names)], decimal)
        return _Table(self, header, delimiter, found.end, spelt, position and found.start + 1)

    def _header(self, place: str, names: Sequence[str], decimal: str | None) -> Header:
        return Header(place, tuple(names), decimal, self.verbatim, self.ignore_case)


def _head(blocks: Iterator[bytes]) -> list[bytes]:
    """Take enough blocks to judge a file by."""
    head, filled = [], 0
    for block in blocks:
        head.append(block)
        filled += sum(map(bool, map(bytes.strip, block.splitlines())))
        if filled >= _HEAD_LINES:
            break
    return head


def _first_lines(head: list[bytes]) -> list[str]:
    """Return the same lines however the blocks fell."""
    lines = decode_text(b"".join(head)).split("\n")[:-1]
    filled = [number for number, line in enumerate(lines) if line.strip()]
    return lines[: filled[:_HEAD_LINES][-1] + 1] if filled else []


def _after_lines(blocks: Iterator[bytes], count: int) -> Iterator[bytes]:
    for block in blocks:
        if count:
            *skipped, block = block.split(b"\n", count)
            count -= len(skipped)
        yield block


def _has_line(block: bytes, line: bytes) -> bool:
    return block.startswith(line) or b"\n" + line in block


def _ends_file(split: Split) -> bool:
    cut = split.aligned and split.data is None
    return not cut or split.start + split.length >= os.path.getsize(split.path)


def _refusing_totals(batches: Iterator[Records], reject: Reject) -> Iterator[Records]:
    """Yield *batches*, rejecting a last row that sums up the others."""
    last = next(batches)
    for batch in batches:
        if batch.lines:
            yield last
            last = batch
    keys, rows, lines = last
    if lines and _is_total(rows[-1]):
        problem = (
            "The last row looks like a total, which would be counted twice. "
            "Delete it or, if it is data, pass --verbatim."
        )
        reject(BadRecordError(problem), lines[-1], rows[-1])
        last = Records(keys[:-1], rows[:-1], lines[:-1])
    yield last


def _is_total(row: Row) -> bool:
    label, *others = [cell.strip() for cell in row.values() if cell.strip()] or [""]
    numeric = all(number_in(cell, ".") is not None or number_in(cell, ",") for cell in others)
    return bool(_TOTAL.fullmatch(label) and others and numeric)


@dataclass(frozen=True)
class _Table:
    """One file, once its layout is known."""

    format: Csv
    header: Header
    delimiter: str
    #: The line on which the data begins, counted from 0.
    body: int
    #: The header's line as it is in the file.
    spelt: str = ""
    #: The header's line number, if there is text above it.
    skipped: int = 0

    def batches(
        self, blocks: Iterator[bytes], line: int, split: Split, reject: Reject
    ) -> Iterator[Records]:
        """Yield the rows in batches. The first is empty, so that a mapper sees every header."""
        yield self._records([], [])
        for block in self.whole_records(joined(blocks, BATCH_SIZE)):
            if count := self._plain_rows_in(block):
                rows = PlainRows(self.header, block, self.delimiter, count)
                yield Records([None] * count, rows, range(line, line + count))
            else:
                count = block.count(b"\n")
                yield self._parse(decode_text(block[:-1]), line, split, reject)
            line += count

    def whole_records(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        """Yield blocks of lines regrouped so that none ends inside quotes."""
        rest = b""
        for block in blocks:
            block = rest + block
            match = self.format.quotes and b'"' in block and self._closed_records.match(block)
            end = match.end() if match else len(block)
            if end:
                yield block[:end]
            rest = block[end:]
            if len(rest) > _LONGEST_RECORD:
                break
        if rest:
            yield rest  # parsing it names the quote that is never closed

    @cached_property
    def padding(self) -> bytes:
        """Return the bytes that an empty row may have."""
        return self.delimiter.encode() + b" \t\r\n"

    @cached_property
    def _spaced(self) -> bool:
        """Return whether a space follows each separator, and is no part of the cell."""
        return self.delimiter != " " and self.delimiter + " " in re.sub('"[^"]*"', "", self.spelt)

    @cached_property
    def _closed_records(self) -> re.Pattern[bytes]:
        # As in the csv module, a quote opens only at the start of a cell, so 5" nail is plain.
        mark, opening = re.escape(self.delimiter), ' *"' if self._spaced else '"'
        cell = rf'(?:{opening}[^"]*(?:""[^"]*)*"(?!")|(?!{opening}))[^{mark}\r\n]*'
        return re.compile(rf'(?:(?:[^"\r\n]*|{cell}(?:{mark}{cell})*)(?:\r\n?|\n))*'.encode())

    @property
    def _repeated_headers(self) -> tuple[str, ...]:
        # Files that were joined with cat repeat it. In a lone column it may well be a value.
        repeats = self.spelt and len(self.header.names) > 1 and not self.format.verbatim
        return (self.spelt, "\ufeff" + self.spelt) if repeats else ()

    def _plain_rows_in(self, block: bytes) -> int:
        """Return the number of lines, or 0 if they need more than cutting at each separator."""
        width = len(self.header.names)
        if self._spaced or b'"' in block or (b"'" in block and re.search(rb"'[-+=@\t]", block)):
            return 0
        mark = self.delimiter.encode()
        empty_row, blanks = mark * (width - 1) + b"\n", b" \t".replace(mark, b"")
        skeleton = block.translate(None, bytes(range(256)).translate(None, mark + b"\n"))
        count = len(skeleton) // width
        squeezed = block.translate(None, blanks) if any(map(block.__contains__, blanks)) else block
        headers = (f"{header}\n".encode() for header in self._repeated_headers)
        if skeleton != empty_row * count or _has_line(squeezed, empty_row):
            return 0
        return 0 if any(_has_line(block, header) for header in headers) else count

    def _parse(self, text: str, first: int, split: Split, reject: Reject) -> Records:
        lines = text.split("\n")
        reader = csv.reader(
            map(str.__add__, lines, repeat("\n")),
            delimiter=self.delimiter,
            quoting=csv.QUOTE_MINIMAL if self.format.quotes else csv.QUOTE_NONE,
            skipinitialspace=self._spaced,
            strict=True,
        )
        rows, starts, width, start = [], [], len(self.header.names), 0
        padding, headers = self.padding.decode(), self._repeated_headers
        while start < len(lines):
            try:
                for cells in reader:
                    line = lines[start]
                    if (
                        line.strip(padding)
                        and line not in headers
                        and (len(cells) == width or self._trim(cells, first + start, line, reject))
                    ):
                        rows.append(cells)
                        starts.append(first + start)
                    start = reader.line_num
            except csv.Error as error:
                problem = f"The quotes in this row do not pair up ({error}). {_QUOTE_REMEDY}"
                if reader.line_num > start + 1:  # there is no telling how many rows it has taken
                    raise InputError(f"{split.locate(first + start)}: {problem}") from None
                reject(BadRecordError(problem), first + start, lines[start])
                start = reader.line_num
        if "'" in text and not self.format.verbatim:
            rows = [list(map(unguard, cells)) for cells in rows]
        return self._records(rows, starts)

    def _trim(self, cells: list[str], line: int, text: str, reject: Reject) -> bool:
        """Drop empty cells beyond the last column. Reject the row if it still does not fit."""
        width = len(self.header.names)
        # With no such cell in the header, it may be the real last cell, pushed along by a comma.
        spare = len(self.spelt) - len(self.spelt.rstrip(self.delimiter + " "))
        if width < len(cells) <= width + spare and not "".join(cells[width:]).strip():
            del cells[width:]
            return True
        problem = (
            f"The row has {len(cells)} cells separated by {self.delimiter!r}, but there are "
            f"{width} columns ({self.header.place}). Put quotes around a cell that holds the "
            "separator, or see --delimiter and --skip-lines."
        )
        reject(BadRecordError(problem), line, text)
        return False

    def _records(self, rows: list[list[str]], starts: list[int]) -> Records:
        columns = list(zip(*rows)) or [() for _ in self.header.names]
        return Records([None] * len(rows), Rows(self.header, columns), starts)

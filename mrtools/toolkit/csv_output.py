"""Writing CSV that a spreadsheet shows as text, and that Csv reads back as it was.

Every part file begins with the header, so that each is a table by itself. Where parts are
joined, the repeats are dropped; no other row is ever spelt like the header.
"""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import chain
from typing import Any

from mrtools.toolkit.formats import OutputFormat  # isort: skip
from mrtools.task.codecs import Pair  # isort: skip
from mrjob.protocol import TextValueProtocol

from mrtools.errors import MrtoolsError
from mrtools.records.lines import decode_text, whole_lines

#: A spreadsheet would run a cell that begins so. Numbers, such as -1.5 or +47 22 33, are safe.
_FORMULA = r"'*(?:[=@\t\r]|[-+](?![0-9.,\s]*(?:[eE][-+]?[0-9]+)?%?\Z))"
_NEEDS_GUARD = re.compile(_FORMULA).match
_IS_GUARDED = re.compile("'" + _FORMULA).match
#: In cells joined by NUL, finds all that may need a guard.
_SUSPECT = re.compile(r"\0(?:['=@\t\r+]|-(?![0-9.]*\0))").search
_HEADING = object()

csv.field_size_limit(2**31 - 1)


def guard(cell: str) -> str:
    """Return *cell*, behind an apostrophe if a spreadsheet would take it for a formula."""
    return "'" + cell if _NEEDS_GUARD(cell) else cell


def unguard(cell: str) -> str:
    """Return what guard() was given."""
    return cell[1:] if _IS_GUARDED(cell) else cell


def may_need_guard(joined: str, separators: str = "") -> bool:
    """Return whether guard() might change any of the cells, joined by NUL or *separators*."""
    if not any(mark in joined for mark in "'=@\t\r+-"):
        return False
    for separator in separators:
        joined = joined.replace(separator, "\0")
    return bool(_SUSPECT(f"\0{joined}\0"))


def spell_column(cells: Sequence[str], delimiter: str = ",", *, verbatim: bool) -> Sequence[str]:
    """Return cells guarded and quoted. Most columns need neither, which one look shows."""
    joined = "\0".join(cells)
    if not verbatim and may_need_guard(joined):
        cells = list(map(guard, cells))
    if not any(mark in joined for mark in f'"\n\r{delimiter}'):
        return cells
    special = re.compile(f'["\n\r{re.escape(delimiter)}]').search
    return [_quoted(cell) if special(cell) else cell for cell in cells]


def _quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"'


def spell_row(cells: Sequence[str], delimiter: str = ",", *, verbatim: bool = False) -> str:
    """Return one line of CSV."""
    return delimiter.join(spell_column(cells, delimiter, verbatim=verbatim))


def as_data(line: str, header: str, delimiter: str = ",") -> str:
    """Return *line*, with a cell quoted if a reader would take it for a header or an empty row."""
    if line != header and line.strip(delimiter + " \t"):
        return line
    cells = next(csv.reader([line], delimiter=delimiter)) or [""]
    return delimiter.join(map(_quoted, cells))


def spell_header(names: Sequence[str], delimiter: str = ",", *, verbatim: bool = False) -> str:
    """Return the header, on one line."""
    return spell_row([" ".join(name.split()) for name in names], delimiter, verbatim=verbatim)


def spell_cell(value: object) -> str:
    """Return a value as the text of a cell. None is empty."""
    if isinstance(value, (list, tuple, dict, set, bytes)):
        raise MrtoolsError(f"A CSV cell cannot hold {value!r}. Convert it to text or a number.")
    return "" if value is None else f"{value:f}" if isinstance(value, Decimal) else str(value)


class CsvLines(OutputFormat):
    """CSV that the job spells itself: its values are lines, the first of each part the header."""

    def __init__(self, delimiter: str = ",", *, verbatim: bool = False) -> None:
        self.delimiter, self.verbatim = delimiter, verbatim

    def protocol(self) -> Any:
        return TextValueProtocol()

    def join_parts(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        blocks = whole_lines(chunks, "the output")
        start, end, rest = next(blocks, b"").partition(b"\n")
        header, quotes = start + end, 0
        yield header
        for block in chain([rest], blocks):
            if header and header in block:
                block = b"".join(_without(header, block, quotes))
            quotes += block.count(b'"')
            yield block

    def parse(self, chunks: Iterable[bytes]) -> Iterator[Pair]:
        """Yield (None, a dict of text) for each row."""
        blocks = self.join_parts(chunks)
        lines = (decode_text(line) for block in blocks for line in block.splitlines(keepends=True))
        rows = csv.reader(lines, delimiter=self.delimiter)
        plain = rows if self.verbatim else (list(map(unguard, row)) for row in rows)
        names = next(plain, [])
        return ((None, dict(zip(names, row))) for row in plain)


def _without(header: bytes, block: bytes, quotes: int) -> Iterator[bytes]:
    for line in block.splitlines(keepends=True):
        if line != header or quotes % 2:  # inside quotes it is part of a cell
            quotes += line.count(b'"')
            yield line


class CsvOutput(CsvLines):
    """CSV with these columns, filled from each pair's key and then its value.

    Either may be one cell, a list of cells, or a dict by column. A key of None gives no cell.
    """

    heading = (None, _HEADING)

    def __init__(self, *columns: str, delimiter: str = ",", verbatim: bool = False) -> None:
        super().__init__(delimiter, verbatim=verbatim)
        self._columns = columns
        self._header = spell_header(columns, delimiter, verbatim=verbatim)

    def protocol(self) -> Any:
        return self

    def read(self, line: bytes) -> Pair:
        return next(self.parse([self._header.encode(), b"\n", line]), (None, self._columns))

    def write(self, key: Any, value: Any) -> bytes:
        if value is _HEADING:
            return self._header.encode()
        cells = self._cells(key, 0) if key is not None else []
        cells += self._cells(value, len(cells))
        if len(cells) != len(self._columns):
            raise MrtoolsError(
                f"The pair ({key!r}, {value!r}) makes {len(cells)} cells, but OUTPUT has the "
                f"columns {', '.join(self._columns)}."
            )
        line = spell_row(list(map(spell_cell, cells)), self.delimiter, verbatim=self.verbatim)
        return as_data(line, self._header, self.delimiter).encode()

    def _cells(self, item: Any, start: int) -> list[Any]:
        if not isinstance(item, Mapping):
            return list(item) if isinstance(item, (list, tuple)) else [item]
        names = self._columns[start : start + len(item)]
        try:
            return [item[name] for name in names]
        except KeyError as error:
            raise MrtoolsError(f"{item!r} has nothing for the column {error}.") from None

"""Rows of a table: a batch of them, read by column, and one of them, read by name."""

from __future__ import annotations

import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import repeat
from typing import Any, ClassVar

from mrtools.errors import InputError
from mrtools.toolkit.csv_output import spell_column
from mrtools.toolkit.numbers import parse_number, plain_numbers


def tidy(text: str) -> str:
    """Return a cell as it is compared: no space around it, and each accent in one character."""
    return unicodedata.normalize("NFC", text.replace("\xa0", " ").strip())


def _tidied(cells: Sequence[str]) -> Sequence[str]:
    joined = "".join(cells)
    if not joined.isascii():
        return list(map({cell: tidy(cell) for cell in set(cells)}.__getitem__, cells))
    return list(map(str.strip, cells)) if has_spaces(joined) or "\n" in joined else cells


def has_spaces(ascii_text: str) -> bool:
    return any(space in ascii_text for space in " \t\r\v\f\x1c\x1d\x1e\x1f")


@dataclass(frozen=True)
class Header:
    """The columns of one file."""

    #: Where they were found, for messages.
    place: str
    names: tuple[str, ...]
    #: The decimal mark, if it is known.
    decimal: str | None = None
    #: Cells are written as they are, even if they look like formulas.
    verbatim: bool = False
    #: Cells are compared in lower case.
    ignore_case: bool = False

    @cached_property
    def fields(self) -> list[str]:
        """Return the names, numbered where they repeat: a_1, a_2."""
        times, seen = Counter(self.names), Counter[str]()
        fields = []
        for name in self.names:
            seen[name] += 1
            fields.append(name if times[name] == 1 else f"{name}_{seen[name]}")
        return fields

    def find(self, name: str) -> int | None:
        """Return the position of the column with this name, in any letter case if that is clear."""
        if name in self.fields:
            return self.fields.index(name)
        wanted = tidy(name).casefold()
        return self._folded.index(wanted) if self._folded.count(wanted) == 1 else None

    def position(self, name: str) -> int:
        found = self.find(name)
        if found is not None:
            return found
        from difflib import get_close_matches

        close = get_close_matches(str(name).casefold(), self._folded, 1)
        guess = f" Did you mean {self.fields[self._folded.index(close[0])]}?" if close else ""
        raise InputError(
            f"{self.place}: there is no column {name!r}. "
            f"The columns are: {', '.join(self.fields)}.{guess}"
        )

    @cached_property
    def _folded(self) -> list[str]:
        return [field.casefold() for field in self.fields]

    @cached_property
    def row_class(self) -> type[Row]:
        # A class for each file makes a row cost no more than a dict.
        return type("Row", (Row,), {"header": self, "__slots__": ()})


class Row(dict[str, str]):
    """One row's cells by column. A name may be in any letter case."""

    __slots__ = ()
    header: ClassVar[Header]

    def __missing__(self, name: str) -> str:
        return self[self.header.fields[self.header.position(name)]]

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self or self.header.find(name) is not None else default

    def number(self, name: str) -> Decimal | None:
        """Return a cell as an exact number, or None if it is empty."""
        return parse_number(self[name], name, self.header.decimal)

    def alone(self) -> Rows:
        """Return this as a batch of one."""
        return Rows(self.header, [[self[field]] for field in self.header.fields])

    def __reduce__(self) -> Any:
        return dict, (dict(self),)


class Rows(Sequence[Row]):
    """A batch of rows, as a @batched mapper gets it."""

    def __init__(self, header: Header, columns: Sequence[Sequence[str]]) -> None:
        self.header, self._columns = header, columns

    def __len__(self) -> int:
        return len(self.column_at(0))

    def __iter__(self) -> Iterator[Row]:
        return map(
            self.header.row_class, map(zip, repeat(self.header.fields), zip(*self.columns()))
        )

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return self.take(range(len(self))[index])
        return next(iter(self.take([index])))

    def take(self, positions: Sequence[int]) -> Rows:
        """Return the rows at *positions*."""
        return Rows(self.header, [[cells[i] for i in positions] for cells in self.columns()])

    def column_at(self, position: int) -> Sequence[str]:
        return self._columns[position]

    def columns(self) -> list[Sequence[str]]:
        return list(map(self.column_at, range(len(self.header.names))))

    def column(self, name: str) -> Sequence[str]:
        """Return a column's cells as they are."""
        return self.column_at(self.header.position(name))

    def keys(self, name: str) -> Sequence[str]:
        """Return a column's cells in the form to compare them in. See tidy()."""
        return self._compared(self.column(name))

    def tidied(self) -> Rows:
        """Return these rows with every cell in that form."""
        return Rows(self.header, list(map(self._compared, self.columns())))

    def _compared(self, cells: Sequence[str]) -> Sequence[str]:
        return _tidied(list(map(str.lower, cells)) if self.header.ignore_case else cells)

    def numbers(self, name: str) -> list[Decimal | None]:
        """Return a column as exact numbers, with None for an empty cell."""
        cells, decimal = self.column(name), self.header.decimal
        return plain_numbers(cells, decimal) or [parse_number(c, name, decimal) for c in cells]

    def floats(self, name: str) -> list[float] | None:
        """Return a column as floats, quickly, or None unless every cell is written like -12.5."""
        return plain_numbers(self.column(name), self.header.decimal, float)

    def lines(self) -> list[str]:
        """Return each row as a line of comma-separated output."""
        return spell_lines(self.columns(), verbatim=self.header.verbatim)


def spell_lines(columns: Sequence[Sequence[str]], *, verbatim: bool) -> list[str]:
    """Return the rows that *columns* make, as lines of comma-separated output."""
    spelt = [spell_column(cells, verbatim=verbatim) for cells in columns]
    return list(map(",".join, zip(*spelt)))

"""Cutting lines into keys and values, and joining them again.

Shuffled bytes are held as Latin-1 strings: they sort as the bytes do, and Python hashes and
compares them faster.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import repeat

#: Stands for the value of a line that had no separator. No real value holds a line end.
NO_VALUE = "\n"


@cache
def _all_but(separator: str) -> bytes:
    return bytes(set(range(256)) - {ord(separator), ord("\n")})


def uniform_width(block: bytes, separator: str) -> int:
    """Return the number of fields that every line of *block* has, or 0 if they differ."""
    if len(separator) != 1:
        return 0
    skeleton = block.translate(None, _all_but(separator))
    width = skeleton.find(b"\n") + 1
    return width if width and skeleton == skeleton[:width] * (len(skeleton) // width) else 0


def columns(block: bytes, separator: str, width: int) -> list[list[str]]:
    """Return the fields of a block of uniform width, column by column."""
    fields = block.decode("latin-1").replace(separator, "\n").split("\n")
    return [fields[column:-1:width] for column in range(width)]


def join_columns(table: Sequence[list[str]], separator: str) -> list[str]:
    """Return each row of *table* as one string."""
    return table[0] if len(table) == 1 else list(map(separator.join, zip(*table)))


def to_block(lines: Iterable[str]) -> bytes:
    """Return Latin-1 strings as a block of lines."""
    return "\n".join([*lines, ""]).encode("latin-1")


def paired(keys: Sequence[str], values: Sequence[str]) -> bytes:
    """Return a block with a line for each Latin-1 key and value, which a tab separates."""
    pieces = ["", "\t", "", "\n"] * len(keys)
    pieces[::4], pieces[2::4] = keys, values
    return "".join(pieces).encode("latin-1")


def to_lines(block: bytes) -> list[str]:
    """Return the lines of a block as Latin-1 strings."""
    return block.decode("latin-1").split("\n")[:-1]


@dataclass(frozen=True)
class Framing:
    """Where the key ends in a line that a task wrote."""

    separator: str = "\t"
    #: Fields in the key; 0 makes the whole line the key.
    fields: int = 1
    #: The value of a line with too few separators.
    missing: str = NO_VALUE

    def finds_values_in(self, block: bytes) -> bool:
        """Return whether it is plain at a glance that every line has a value."""
        return uniform_width(block, self.separator) > self.fields > 0

    def key_of(self, line: str) -> str:
        fields = self.fields
        return self.separator.join(line.split(self.separator, fields)[:fields]) if fields else line

    def split(self, block: bytes) -> tuple[list[str], list[str]]:
        """Return the keys and the values of a block of lines."""
        separator, fields = self.separator, self.fields
        width = uniform_width(block, separator)
        if fields and fields < width <= fields + 2:
            table = columns(block, separator, width)
            return join_columns(table[:fields], separator), join_columns(table[fields:], separator)
        lines = to_lines(block)
        if not fields or 0 < width <= fields:
            return lines, [self.missing] * len(lines)
        rows = list(map(str.split, lines, repeat(separator), repeat(fields)))
        values = [row.pop() if len(row) > fields else self.missing for row in rows]
        return list(map(separator.join, rows)), values

    def rejoin(self, block: bytes, joiner: str | None) -> bytes:
        """Return lines with *joiner* between key and value. With None, they are keys alone."""
        if joiner == self.separator and (self.missing == NO_VALUE or self.finds_values_in(block)):
            return block
        keys, values = self.split(block)
        if joiner is None:
            return to_block(keys)
        block = to_block(map(joiner.join, zip(keys, values)))
        absent = self.missing == NO_VALUE and NO_VALUE in values
        return block.replace(f"{joiner}{NO_VALUE}\n".encode("latin-1"), b"\n") if absent else block

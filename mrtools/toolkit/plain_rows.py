"""Lines with no quotes and the right number of cells, which are cut only as far as is asked."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from mrtools.records import acceleration
from mrtools.records.lines import decode_text
from mrtools.toolkit.csv_output import may_need_guard
from mrtools.toolkit.rows import Header, Rows, has_spaces

if TYPE_CHECKING:
    from mrtools.records.spans import Fields

#: numpy saves less on cutting a column than on shuffling as many bytes, by about this factor.
_CUTTING_SAVES = 32


class PlainRows(Rows):
    def __init__(self, header: Header, block: bytes, delimiter: str, count: int) -> None:
        self.header, self._block, self._delimiter, self._count = header, block, delimiter, count
        self._cut: dict[int, Sequence[str]] = {}

    def __len__(self) -> int:
        return self._count

    def take(self, positions: Sequence[int]) -> Rows:
        if not positions:
            return Rows(self.header, [[] for _ in self.header.names])
        if "_fields" in vars(self):
            block = self._fields.lines(positions)
        else:
            block = b"\n".join([*map(self._byte_lines.__getitem__, positions), b""])
        return PlainRows(self.header, block, self._delimiter, len(positions))

    def column_at(self, position: int) -> Sequence[str]:
        if position not in self._cut:
            if acceleration.repays(len(self._block) // _CUTTING_SAVES):
                self._cut[position] = decode_text(self._fields.column(position + 1)).split("\n")[
                    :-1
                ]
            else:
                self.columns()
        return self._cut[position]

    def columns(self) -> list[Sequence[str]]:
        width = len(self.header.names)
        if len(self._cut) < width:
            cells = self._text.replace("\n", self._delimiter).split(self._delimiter)
            self._cut = {position: cells[position::width] for position in range(width)}
        return super().columns()

    def floats(self, name: str) -> list[float] | None:
        if self.header.decimal in (None, ".") and acceleration.repays(len(self._block)):
            from mrtools.records.spans import plain_floats

            if found := plain_floats(self._fields.column(self.header.position(name) + 1)):
                return found
        return super().floats(name)

    def tidied(self) -> Rows:
        plain = self._text.isascii() and not (has_spaces(self._text) or self.header.ignore_case)
        return self if plain else super().tidied()

    def lines(self) -> list[str]:
        if self._delimiter != "," or may_need_guard(self._text, ",\n"):
            return super().lines()
        return self._text.split("\n")

    @cached_property
    def _text(self) -> str:
        return decode_text(self._block[:-1])

    @cached_property
    def _byte_lines(self) -> list[bytes]:
        return self._block[:-1].split(b"\n")

    @cached_property
    def _fields(self) -> Fields:
        from mrtools.records.spans import Fields

        return Fields(self._block, self._delimiter)

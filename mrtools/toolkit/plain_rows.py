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


class PlainRows(Rows):
    def __init__(self, header: Header, block: bytes, delimiter: str, count: int) -> None:
        self.header, self._block, self._delimiter, self._count = header, block, delimiter, count

    def __len__(self) -> int:
        return self._count

    def take(self, positions: Sequence[int]) -> Rows:
        if not positions:
            return Rows(self.header, [[] for _ in self.header.names])
        if acceleration.is_on():
            block = self._fields.lines(positions)
        else:
            block = b"\n".join([*map(self._byte_lines.__getitem__, positions), b""])
        return PlainRows(self.header, block, self._delimiter, len(positions))

    def column_at(self, position: int) -> Sequence[str]:
        return self._cells[position :: len(self.header.names)]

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
    def _cells(self) -> list[str]:
        return self._text.replace("\n", self._delimiter).split(self._delimiter)

    @cached_property
    def _byte_lines(self) -> list[bytes]:
        return self._block[:-1].split(b"\n")

    @cached_property
    def _fields(self) -> Fields:
        from mrtools.records.spans import Fields

        return Fields(self._block, self._delimiter)

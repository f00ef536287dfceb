"""The `-k` options that Hadoop's key-field partitioner and comparator share."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import repeat

from mrtools.errors import MrtoolsError
from mrtools.records.framing import columns, join_columns, to_block, uniform_width

_POSITIONS = re.compile(r"(\d+)(?:\.(\d+))?([nr]*)(?:,(\d+)(?:\.(\d+))?([nr]*))?")


@dataclass(frozen=True)
class Span:
    """Part of a key. Fields and characters count from 1; 0 as an end means "to the end"."""

    first_field: int = 1
    first_char: int = 1
    last_field: int = 0
    last_char: int = 0
    numeric: bool = False
    reverse: bool = False

    @property
    def is_whole_fields(self) -> bool:
        backwards = 0 < self.last_field < self.first_field
        return (
            (self.first_char, self.last_char) == (1, 0) and self.first_field > 0 and not backwards
        )

    def of(self, key: str, separator: str) -> str | None:
        """Return this span of *key*, or None if it starts past the end."""
        lengths = _field_lengths(key, separator)

        def offset(field: int) -> int:
            return sum(lengths[: field - 1]) + (field - 1) * len(separator)

        start = offset(self.first_field) + self.first_char - 1
        if len(lengths) < self.first_field or start >= len(key):
            return None
        if not 0 < self.last_field <= len(lengths):
            return key[start:]
        length = self.last_char or lengths[self.last_field - 1]
        return key[start : offset(self.last_field) + length]


def _field_lengths(key: str, separator: str) -> list[int]:
    # Hadoop steps over one byte of a separator however long it is, which skews later fields.
    lengths, start = [], 0
    while (found := key.find(separator, start)) >= 0:
        lengths.append(found - start)
        start = found + 1
    return [*lengths, len(key) - start]


def parse_spans(options: str) -> tuple[tuple[Span, ...], list[str]]:
    """Return the spans that *options* describe, and the words that Hadoop ignores."""
    spans, ignored, letters = [], [], ""
    words = iter(options.split())
    for word in words:
        if word in ("-n", "-r", "-nr"):
            letters += word
        elif not word.startswith("-k"):
            ignored.append(word)
        elif positions := word[2:] or next(words, ""):
            spans.append(_parse_span(positions))
    if options and not spans:
        spans.append(Span())
    shared = {"numeric": "n" in letters, "reverse": "r" in letters}
    return tuple(s if s.numeric or s.reverse else replace(s, **shared) for s in spans), ignored


def _parse_span(positions: str) -> Span:
    match = _POSITIONS.fullmatch(positions)
    if not match:
        raise MrtoolsError(f"-k{positions} is not a key field. Write -kF[.C][nr][,F[.C][nr]].")
    field, char, _, last_field, last_char, _ = match.groups()
    numbers = int(field), int(char or 1), int(last_field or 0), int(last_char or 0)
    return Span(*numbers, numeric="n" in positions, reverse="r" in positions)


def span_columns(
    keys: list[str], spans: Sequence[Span], separator: str
) -> list[Sequence[str | None]]:
    """Return, for each span, its text in each of *keys*."""
    block = to_block(keys)
    width = uniform_width(block, separator)
    table = columns(block, separator, width) if width else None

    def column(span: Span) -> Sequence[str | None]:
        if table and span.is_whole_fields:
            chosen = table[span.first_field - 1 : span.last_field or None]
            # An empty last field counts as absent, which the general rule below knows.
            if chosen and (span.first_field < len(table) or all(chosen[0])):
                return join_columns(chosen, separator)
        return list(map(span.of, keys, repeat(separator)))

    return list(map(column, spans))

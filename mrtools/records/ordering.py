"""Hadoop's key-field comparator, as strings whose plain order is the comparator's order."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache, partial
from itertools import repeat

from mrtools.records.keyfields import Span, span_columns

_NUMBER = re.compile(r"(-?)0*([0-9]*)(?:\.([0-9]*)|(.))?", re.DOTALL)
_INVERSE = {code: 255 - code for code in range(256)}


@dataclass(frozen=True)
class Comparator:
    spans: tuple[Span, ...]
    separator: str = "\t"

    def rank(self, keys: list[str]) -> list[str]:
        """Return each key behind a prefix that sorts it. Keys that tie stay apart."""
        ranks = [cache(partial(_rank, span)) for span in self.spans]
        prefixes = map(map, ranks, span_columns(keys, self.spans, self.separator))
        return list(map("".join, zip(*prefixes, repeat("\n"), keys)))


def _rank(span: Span, text: str | None) -> str:
    # No rank is a prefix of another, so ranks can be joined and inverted.
    if text is None:
        rank = "\0"
    elif span.numeric:
        rank = _number_rank(text)
    else:
        rank = "\1" + text.replace("\0", "\0\1") + "\0\0"
    return rank.translate(_INVERSE) if span.reverse else rank


def _number_rank(text: str) -> str:
    match = _NUMBER.match(text)
    assert match
    sign, digits, fraction, following = match.groups()
    fraction = (fraction or "").rstrip("0")
    negative = sign and (digits or fraction)
    # Hadoop settles equal numbers by the next signed byte or, with none, by the first.
    tie = "0" if fraction or (sign and not negative) else following or text[:1] or "\t"
    size = len(digits)
    rank = f"{chr(size >> 8 & 255)}{chr(size & 255)}{digits}{fraction}\0{chr(ord(tie) ^ 128)}"
    return "\1" + rank.translate(_INVERSE) if negative else "\2" + rank

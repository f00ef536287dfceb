"""The two ways to join: by looking rows up in memory, and by merging them in a reducer."""

from __future__ import annotations

import csv
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, compress, repeat
from operator import add
from typing import Any, NamedTuple
from zlib import crc32

from mrtools.errors import InputError
from mrtools.records.compression import stream_chunks
from mrtools.records.formats import InputFormat as TextFormat
from mrtools.records.splits import Split
from mrtools.task.codecs import Pairs
from mrtools.toolkit import Rows, spooled
from mrtools.toolkit.csv_output import as_data, spell_header, spell_row
from mrtools.toolkit.formats import InputFormat
from mrtools.toolkit.rows import spell_lines
from mrtools.toolkit.spooling import chunks
from streaming_jobs._grouping import group
from streaming_jobs._tables import agreed

LEFT, RIGHT = "L", "R"
#: Begin a key that may match, and one that has an empty cell and so may not.
WHOLE, PARTIAL = "-", "?"


class Columns(NamedTuple):
    """What one file gives to the output's header."""

    side: str
    names: Sequence[str]
    #: Where the key's columns are in that file.
    key_positions: Sequence[int]
    place: str

    def digest(self) -> str:
        return f"{crc32(spell_header(self.names).casefold().encode()):08x}"


class Half:
    """A batch of one side: each row's key, and the text that it gives to a line of output."""

    def __init__(self, side: str, on: Sequence[str], rows: Rows) -> None:
        header, self.side = rows.header, side
        wanted = [spec.split("=", 1)[0 if side == LEFT else -1] for spec in on]
        positions = list(map(header.position, wanted))
        cells = list(map(rows.keys, wanted))
        self.keys = spell_lines(cells, verbatim=True)
        #: True for each row whose key has no empty cell.
        self.whole: Sequence[object] = list(map(all, zip(*cells))) if cells[1:] else cells[0]
        shown = [n for n in range(len(header.names)) if side == LEFT or n not in positions]
        self.columns = Columns(side, [header.names[n] for n in shown], positions, header.place)
        if side == LEFT:
            self.texts = rows.lines()
        else:  # each cell follows a comma, as the line goes on from the left
            columns = [[""] * len(rows), *map(rows.column_at, shown)]
            self.texts = spell_lines(columns, verbatim=header.verbatim)


class Merger:
    """Makes lines of output, once begin() has told it both sides' columns."""

    def __init__(self, kept: str, *, verbatim: bool) -> None:
        #: The sides whose unmatched rows are wanted.
        self.kept, self._verbatim = kept, verbatim

    def begin(self, found: Iterable[Sequence[Any]]) -> str:
        """Take the Columns of every file, and return the output's header."""
        files = [Columns(*each) for each in found]
        self._left, right = (_of_side(files, side) for side in (LEFT, RIGHT))
        self.no_match = "," * len(right.names)
        names = list(self._left.names)
        for name in right.names:
            while name.casefold() in map(str.casefold, names):
                name += "_right"
            names.append(name)
        self._header = spell_header(names, verbatim=self._verbatim)
        return self._header

    def pairs(self, half: Half) -> Pairs:
        """Return what a mapper sends to joined()."""
        keys = [(WHOLE if whole else PARTIAL) + key for key, whole in zip(half.keys, half.whole)]
        pairs = zip(keys, map(half.side.__add__, half.texts))
        return pairs if half.side in self.kept else compress(pairs, half.whole)

    def joined(self, key: str, values: Iterable[str]) -> Iterable[str]:
        """Return the lines for one key. Either side may have more rows than fit in memory."""
        rows = spooled(values)
        lefts, rights = _texts(rows, LEFT), _texts(rows, RIGHT)
        if lefts and rights and key[0] == WHOLE:
            return (left + right for left in lefts for right in rights)
        return chain(
            (left + self.no_match for left in lefts) if LEFT in self.kept else (),
            map(self._key_alone(key).__add__, rights) if rights and RIGHT in self.kept else (),
        )

    def output(self, lines: Iterable[str]) -> Iterator[tuple[None, str]]:
        """Yield lines as few pairs, none spelt like the header or an empty row."""
        for chunk in chunks(lines, 256):
            if self._header in chunk or (self.kept and min(chunk) < "-"):
                chunk = [as_data(line, self._header) for line in chunk]
            yield None, "\n".join(chunk)

    def _key_alone(self, key: str) -> str:
        cells = dict(zip(self._left.key_positions, next(csv.reader([key[1:]]))))
        row = [cells.get(position, "") for position in range(len(self._left.names))]
        return spell_row(row, verbatim=self._verbatim)


def _texts(rows: Collection[str], side: str) -> Collection[str]:
    if isinstance(rows, list):
        return [row[1:] for row in rows if row[0] == side]
    return spooled(row[1:] for row in rows if row[0] == side)


def _of_side(files: list[Columns], side: str) -> Columns:
    chosen = [file for file in files if file.side == side]
    if not chosen:
        raise InputError(
            f"The {'first' if side == LEFT else 'second'} input is missing, or has not even a "
            "header. A join needs two tables."
        )
    agreed((spell_header(file.names), file.place) for file in chosen)
    return max(chosen)


class Lookup:
    """One side, read into memory from a file in the task's directory."""

    def __init__(self, path: str, format: InputFormat, side: str, on: Sequence[str]) -> None:
        self.columns: list[Columns] = []
        self._texts: dict[str, list[str]] = defaultdict(list)
        with open(path, "rb") as file:
            split = Split(path, data=list(stream_chunks(file)))
        blocks = (block for block, _ in TextFormat(verify=True).read(split, _ignore))
        for _, rows, _ in format.read(blocks, split, _ignore, _ignore):
            assert isinstance(rows, Rows)
            half = Half(side, on, rows)
            self.columns = [half.columns]
            group(compress(half.keys, half.whole), compress(half.texts, half.whole), self._texts)
        self._only = {key: texts[0] for key, texts in self._texts.items() if len(texts) == 1}

    def keys(self) -> Iterable[str]:
        return self._texts.keys()

    def joined(self, half: Half, merger: Merger) -> Iterable[str]:
        """Return the lines for a batch of the other side."""
        if half.side == LEFT and len(self._only) == len(self._texts):  # the usual case, in bulk
            found = map(self._only.get, half.keys, repeat(merger.no_match))
            lines = map(add, half.texts, found)
            return (
                lines if merger.kept else compress(lines, map(self._only.__contains__, half.keys))
            )
        unmatched = [merger.no_match] if half.side in merger.kept else []
        pairs = zip(half.texts, map(self._texts.get, half.keys))
        if half.side == LEFT:
            return (left + right for left, rights in pairs for right in rights or unmatched)
        return (left + right for right, lefts in pairs for left in lefts or ())


def _ignore(*problem: object) -> None:
    """Leave a problem with the small file to the task that has it as its input."""

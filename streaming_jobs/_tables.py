"""What the jobs that read and write tables share.

A mapper sends the output's header to every reducer, under a key that sorts before all others.
So each part file begins with it, and a reducer needs no state.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import fields
from functools import cached_property
from itertools import chain, count, repeat
from typing import Any
from unicodedata import normalize

from mrtools import InputError, Job
from mrtools.job import whole_number
from mrtools.task.codecs import Pairs
from mrtools.toolkit import Csv, Rows, batched, in_order
from mrtools.toolkit.csv_output import CsvLines, as_data, spell_header
from mrtools.toolkit.formats import InputFormat, OutputFormat
from mrtools.toolkit.spooling import chunks
from streaming_jobs._grouping import group
from streaming_jobs._options import names

#: Begins a header's key, of 8 characters. Every other key sorts after the header's.
FIRST = "!"
#: Joins lines that travel as one value. Input never holds it, as it ends a line there.
BETWEEN = "\r"


class TableJob(Job):
    """Subclasses say what the header is, and how rows are mapped and reduced to lines of CSV."""

    def configure_args(self) -> None:
        super().configure_args()
        self.add_passthru_arg(
            "--verbatim",
            action="store_true",
            help="Keep rows that look like a total or a header, and put no ' before a formula",
        )
        self.add_passthru_arg(
            "-i", "--ignore-case", action="store_true", help="Compare in lower case"
        )
        self.add_csv_options()

    def add_csv_options(self) -> None:
        add = self.add_passthru_arg
        add(
            "--delimiter", type=_delimiter, help="Separates cells (default: , ; | or tab, as found)"
        )
        add("--columns", type=names, metavar="A,B", help="Name the columns; there is no header")
        add("--skip-lines", type=whole_number, metavar="N", help="Lines above the header")
        add("--decimal", choices=[".", ","], metavar="MARK", help="The decimal mark: . or ,")
        add("--no-quotes", dest="quotes", action="store_false", help="Quotes are plain text")

    def input_format(self) -> InputFormat:
        return Csv(**{field.name: getattr(self.options, field.name) for field in fields(Csv)})

    def output_format(self) -> OutputFormat:
        return CsvLines(verbatim=self.options.verbatim)

    def header(self, rows: Rows) -> Sequence[str]:
        """Return the names of the output's columns."""
        return rows.header.names

    def map_rows(self, rows: Rows) -> Pairs:
        raise NotImplementedError

    def reduce_rows(self, key: Any, values: Iterator[Any]) -> Iterable[str]:
        raise NotImplementedError

    @batched
    def mapper(self, _: None, rows: Rows) -> Pairs:
        pairs = list(self.map_rows(rows))
        if not rows:  # each task begins with an empty batch
            header = [self.spell_header(self.header(rows)), rows.header.place]
            pairs += [(key, header) for key in self.first_keys]
        return pairs

    def reducer(self, key: Any, values: Iterator[Any]) -> Pairs:
        if type(key) is str and key[0] == FIRST and len(key) == 8:
            return [(None, agreed(values))]
        return as_output(self.reduce_rows(key, values))

    def spell_header(self, columns: Sequence[str]) -> str:
        return spell_header(columns, verbatim=self.options.verbatim)

    def data_lines(self, lines: list[str], columns: Sequence[str]) -> list[str]:
        """Return *lines*, respelt if they could be taken for the header or for an empty row."""
        header = self.spell_header(columns)
        if header in lines or "," * (len(columns) - 1) in lines or len(columns) == 1:
            return [as_data(line, header) for line in lines]
        return lines

    def warn_of_lookalikes(self, keys: Collection[str]) -> None:
        """Tell the user of keys that may be one, typed in two ways."""
        joined = normalize("NFKC", "\0".join(keys) + "\0").lower().replace(".\0", "\0")
        forms = joined.split("\0")[:-1]
        if len(set(forms)) < len(forms) == len(keys):
            one, other, *_ = next(alike for alike in group(forms, keys).values() if alike[1:])
            self.running_task.context.warn(
                f"{one!r} and {other!r} are kept apart, as they differ in letter case or typing. "
                "To merge them, correct one or, for letter case, pass --ignore-case."
            )

    @cached_property
    def first_keys(self) -> list[str]:
        """Return a key for each reducer of this step that comes before its others."""
        step = self.running_task.context.step
        return keys_by_reducer(step.layout.partitioner.assign, step.reducers or 1)


def _delimiter(text: str) -> str:
    delimiter = "\t" if text.lower() in ("tab", "\\t") else text
    return str(Csv(delimiter).delimiter)


def keys_by_reducer(assign: Callable[[list[str], int], list[int]], reducers: int) -> list[str]:
    """Return a key of 8 characters that a partitioner sends to each reducer."""
    found: dict[int, str] = {}
    for keys in chunks((f"{FIRST}{number:07d}" for number in count()), 4 * reducers):
        for key, reducer in zip(keys, assign(list(map(json.dumps, keys)), reducers)):
            found.setdefault(reducer, key)
        if len(found) == reducers:
            break
    return [found[reducer] for reducer in range(reducers)]


def agreed(headers: Iterable[Sequence[str]]) -> str:
    """Return the one header that all (header, where it is from) spell, in any letter case."""
    spellings = {
        header.casefold(): (header, place) for header, place in sorted(map(tuple, headers))
    }
    if len(spellings) > 1:
        (one, here), (other, there) = list(spellings.values())[:2]
        raise InputError(
            f"The inputs have different columns: {one} ({here}), but {other} ({there}). "
            "Give every file the same header, in the same order."
        )
    return spellings.popitem()[1][0]


def as_output(lines: Iterable[str]) -> Pairs:
    """Return lines as few pairs, since each pair costs more than a line."""
    return zip(repeat(None), map("\n".join, chunks(lines, 256)))


def in_buckets(texts: Sequence[str], width: int, prefix: str = "-") -> Pairs:
    """Return pairs that carry many texts each, keyed by their first *width* characters."""
    buckets = group([text[:width] for text in texts], texts)
    return ((prefix + start, BETWEEN.join(bucket)) for start, bucket in buckets.items())


def from_buckets(values: Iterable[str]) -> Iterable[str]:
    """Return the texts under one key of in_buckets(), sorted."""
    return in_order(chain.from_iterable(value.split(BETWEEN) for value in values))

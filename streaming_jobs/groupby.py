from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from mrtools.task.codecs import Pairs
from mrtools.toolkit import (
    Aggregation,
    Count,
    Distinct,
    Max,
    Mean,
    Min,
    Rows,
    Several,
    Sum,
    Variance,
)
from mrtools.toolkit.csv_output import as_data, spell_cell, spell_row
from streaming_jobs._columns import column
from streaming_jobs._grouping import group
from streaming_jobs._options import names
from streaming_jobs._tables import TableJob

#: How many cells a mapper gathers before it turns them into one state for each group.
HELD = 400_000


class Measure(NamedTuple):
    """One column of the output."""

    title: str
    aggregation: Aggregation
    values: Callable[[Rows], Sequence[Any]]


ROWS = Measure("count", Count(), lambda rows: [1] * len(rows))


def measure(flag: str, aggregation: Aggregation, kind: str) -> Callable[[str], list[Measure]]:
    """Return the argparse type of an option such as --sum A,B."""

    def parse(specs: str) -> list[Measure]:
        chosen = [c._replace(kind=kind or c.kind) for c in map(column, names(specs))]
        return [Measure(f"{flag}_{c.name}", aggregation, c.values) for c in chosen]

    return parse


class GroupBy(TableJob):
    """Count, sum or average a table's rows by group. Read CSV; write CSV.

    Sums are exact. Empty cells are left out of every measure but --count, as in SQL.

    Example: mrtools run groupby --by town --sum amount sales.csv
    """

    #: The defaults.
    BY: Sequence[str] = ()
    MEASURES: Sequence[Measure] = (ROWS,)

    def configure_args(self) -> None:
        super().configure_args()
        add, listed = self.add_passthru_arg, {"action": "extend", "metavar": "COLUMN"}
        add("--by", type=names, **listed, help="Group by this; may be repeated")
        add("--count", dest="measures", action="append_const", const=ROWS, help="Number of rows")
        for flag, aggregation, kind, text in (
            ("sum", Sum(), "number", "Exact sum"),
            ("mean", Mean(), "number", "Mean"),
            ("variance", Variance(), "number", "Sample variance"),
            ("min", Min(), "", "Lowest number or ISO date, or text with COLUMN:text"),
            ("max", Max(), "", "Highest, likewise"),
            ("distinct", Distinct(), "text", "Number of different values; estimated from 4,096"),
        ):
            add(
                f"--{flag}",
                dest="measures",
                type=measure(flag, aggregation, kind),
                **listed,
                help=text,
            )

    def load_args(self, args: list[str]) -> None:
        super().load_args(args)
        self.options.measures = self.options.measures or self.MEASURES
        self.options.by = self.options.by or self.BY
        self.titles = [*self.options.by, *(each.title for each in self.options.measures)]
        self.heading = self.spell_header(self.titles)
        self.together = Several(
            **{str(n): m.aggregation for n, m in enumerate(self.options.measures)}
        )

    def header(self, rows: Rows) -> Sequence[str]:
        return self.titles

    def mapper_init(self) -> None:
        self.held: list[dict[Any, list[Any]]] = [defaultdict(list) for _ in self.options.measures]
        self.cells = 0

    def map_rows(self, rows: Rows) -> Pairs:
        by = [rows.keys(name) for name in self.options.by]
        measured = [each.values(rows) for each in self.options.measures]
        keys = by[0] if len(by) == 1 else list(zip(*by)) if by else [()] * len(rows)
        for held, values in zip(self.held, measured):
            group(keys, values, held)
            if not by:
                held.setdefault((), [])  # even no rows have a count
        self.cells += len(rows) * len(measured)
        return self.mapper_final() if self.cells >= HELD else ()

    def mapper_final(self) -> Pairs:
        keys = [(key,) if type(key) is str else key for key in self.held[0]]
        for cells in zip(*keys):
            self.warn_of_lookalikes(dict.fromkeys(cells))
        states = [
            list(map(each.aggregation.of_present, held.values()))
            for each, held in zip(self.options.measures, self.held)
        ]
        self.mapper_init()
        return zip(keys, zip(*states))

    def reduce_rows(self, key: list[str], states: Iterator[Any]) -> Iterable[str]:
        results = self.together.result(self.together.fold(states)).values()
        line = spell_row([*key, *map(spell_cell, results)], verbatim=self.options.verbatim)
        yield as_data(line, self.heading)


if __name__ == "__main__":
    GroupBy.run()

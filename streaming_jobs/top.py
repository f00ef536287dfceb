from __future__ import annotations

import heapq
import math
from collections.abc import Iterable, Iterator
from itertools import chain, compress
from operator import neg

from mrtools.task.codecs import Pairs
from mrtools.toolkit import Rows
from streaming_jobs._columns import column
from streaming_jobs._grouping import group
from streaming_jobs._options import names, positive
from streaming_jobs._tables import TableJob


class TopRows(TableJob):
    """Print the rows with the largest values in a column, overall or in each group.

    Rows whose cell is empty take no part. Ties go to the row whose text comes first.

    Example: mrtools run top --by amount -n 3 --per town sales.csv
    """

    def configure_args(self) -> None:
        super().configure_args()
        add = self.add_passthru_arg
        add("--by", type=column, metavar="COLUMN", help="Numbers or ISO dates, or else COLUMN:text")
        add("-n", type=positive, default=10, help="Rows to keep (default: 10)")
        add("--smallest", action="store_true", help="Keep the smallest values")
        add("--per", type=names, action="extend", metavar="COLUMN", help="Keep N in each group")

    def load_args(self, args: list[str]) -> None:
        super().load_args(args)
        if not self.options.by:
            self.arg_parser.error("say what to rank by with --by COLUMN")

    def mapper_init(self) -> None:
        #: The highest numbers so far, negated with --smallest.
        self.best: list[float] = []

    def map_rows(self, rows: Rows) -> Pairs:
        by = self.options.by._replace(descending=not self.options.smallest)
        rows = rows if self.options.per else self.contenders(rows)
        lines = self.data_lines(rows.lines(), rows.header.names)
        ranked = [f"{rank} {line}" for rank, line in zip(by.ranks(rows), lines)]
        keys = list(zip(*map(rows.keys, self.options.per or ()))) or [()] * len(rows)
        filled = rows.keys(by.name)
        for key, members in group(compress(keys, filled), compress(ranked, filled)).items():
            yield key, sorted(members)[: self.options.n]

    def contenders(self, rows: Rows) -> Rows:
        """Return the rows that may win. Floats are too coarse to rank, but rule most out fast."""
        by, smallest = self.options.by, self.options.smallest
        floats = rows.floats(by.name)
        if not floats or by.kind == "text":
            return rows
        if smallest:
            floats = list(map(neg, floats))
        bar = self.best[-1] if len(self.best) == self.options.n else -math.inf
        high = [(number, row) for row, number in enumerate(floats) if number >= bar]
        self.best = heapq.nlargest(self.options.n, [*self.best, *(number for number, _ in high)])
        return rows.take([row for number, row in high if number >= self.best[-1]])

    def reduce_rows(self, key: list[str], lists: Iterator[list[str]]) -> Iterable[str]:
        best = heapq.nsmallest(self.options.n, chain.from_iterable(lists))
        return (ranked.partition(" ")[2] for ranked in best)


if __name__ == "__main__":
    TopRows.run()

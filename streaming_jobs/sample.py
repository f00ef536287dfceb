from __future__ import annotations

import heapq
from collections.abc import Iterable, Iterator
from itertools import chain
from random import Random
from typing import Any

from mrtools.records.inputs import InputFile
from mrtools.task.codecs import Pairs
from mrtools.toolkit import Rows
from streaming_jobs._options import fraction, positive
from streaming_jobs._tables import TableJob


class Sample(TableJob):
    """Print a random sample of a table's rows: the same for a seed, on any machine or cluster.

    --fraction keeps a file's order, and --size gives a random order. With one seed, a larger
    sample holds every smaller one.

    Example: mrtools run sample --size 100 --seed 7 sales.csv
    """

    def configure_args(self) -> None:
        super().configure_args()
        add = self.add_passthru_arg
        add("--fraction", type=fraction, metavar="P", help="Keep each row with this chance")
        add("-n", "--size", type=positive, metavar="N", help="Keep this many rows")
        add("--seed", default="0", help="Another seed gives another sample")

    def load_args(self, args: list[str]) -> None:
        super().load_args(args)
        if (self.options.fraction is None) == (self.options.size is None):
            self.arg_parser.error("pass either --fraction P or --size N")

    def record_offsets(self, file: InputFile, size: int) -> Iterator[int]:
        # A row's luck follows its number in the file, so that equal rows are drawn separately.
        return iter(())

    def mapper_init(self) -> None:
        self.seen = 0
        #: What a row's draw must be below.
        self.bar: float = 1.0 if self.options.size else self.options.fraction
        self.luckiest: list[tuple[float, str]] = []

    def map_rows(self, rows: Rows) -> Pairs:
        if not rows:
            return ()
        if not self.seen:  # the first row tells files apart, whatever their names
            self.random = Random(f"{self.options.seed} {rows[:1].tidied().lines()[0]}").random
            self.file = self.random()
        self.seen += len(rows)
        random, bar = self.random, self.bar
        lucky = {row: draw for row in range(len(rows)) if (draw := random()) < bar}
        lines = self.data_lines(rows.take(list(lucky)).lines(), rows.header.names)
        if not self.options.size:
            return [(f"-{self.file} {self.seen:015d}", lines)]
        self.luckiest += zip(lucky.values(), lines)
        if len(self.luckiest) > 2 * self.options.size:
            self.luckiest = sorted(self.luckiest)[: self.options.size + 1]
            self.bar = self.luckiest.pop()[0]
        return ()

    def mapper_final(self) -> Pairs:
        return (("-", pair) for pair in sorted(self.luckiest)[: self.options.size])

    def reduce_rows(self, key: str, values: Iterator[Any]) -> Iterable[str]:
        if not self.options.size:
            return chain.from_iterable(values)
        return (line for _, line in heapq.nsmallest(self.options.size, values))


if __name__ == "__main__":
    Sample.run()

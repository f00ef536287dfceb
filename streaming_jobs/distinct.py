from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence, Sized
from itertools import chain

from mrtools.task.batches import weigh
from mrtools.task.codecs import Pairs
from mrtools.toolkit import Rows, in_order
from mrtools.toolkit.rows import spell_lines
from mrtools.toolkit.spooling import chunks, without_repeats
from streaming_jobs._options import names
from streaming_jobs._tables import BETWEEN, TableJob, in_buckets

#: Bytes of different lines that a task remembers.
HELD = 16 << 20


class DistinctRows(TableJob):
    """Print each different row of a table once, or each combination of some columns.

    Example: mrtools run distinct --by town,year sales.csv
    """

    def configure_args(self) -> None:
        super().configure_args()
        self.add_passthru_arg(
            "--by", type=names, action="extend", metavar="COLUMN", help="Keep only these columns"
        )

    def header(self, rows: Rows) -> Sequence[str]:
        return self.options.by or rows.header.names

    def mapper_init(self) -> None:
        self.held: set[str] = set()

    def map_rows(self, rows: Rows) -> Pairs:
        if self.options.by:
            cells = list(map(rows.keys, self.options.by))
            lines = spell_lines(cells, verbatim=self.options.verbatim)
        else:
            lines = rows.tidied().lines()
        if not self.held:  # a look at every batch would cost a tenth of the time
            self.warn_of_lookalikes(dict.fromkeys(lines))
        self.held.update(lines)
        self.columns = self.header(rows)
        return self.mapper_final() if is_full(self.held, lines) else ()

    def mapper_final(self) -> Pairs:
        lines, self.held = list(self.held), set()
        if not lines:
            return ()
        return in_buckets(self.data_lines(lines, self.columns), 5)

    def reduce_rows(self, start: str, buckets: Iterator[str]) -> Iterable[str]:
        lines = chain.from_iterable(bucket.split(BETWEEN) for bucket in buckets)
        seen: set[str] = set()
        for chunk in chunks(lines, 10_000):
            seen.update(chunk)
            if is_full(seen, chunk):
                return without_repeats(in_order(chain(seen, lines)))
        return sorted(seen)


def is_full(held: Sized, latest: Sequence[str]) -> bool:
    """Return whether *held* has its share of memory, if its lines are like the latest."""
    return len(held) * weigh(latest) > HELD * len(latest)


if __name__ == "__main__":
    DistinctRows.run()

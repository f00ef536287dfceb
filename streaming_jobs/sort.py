from __future__ import annotations

import heapq
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import repeat
from typing import Any
from zlib import crc32

from mrtools.plan import properties  # isort: skip
from mrtools.toolkit import Rows, batched  # isort: skip
from mrjob.step import MRStep

from mrtools.plan.classes import KEY_FIELD_PARTITIONER
from mrtools.records.keyfields import parse_spans
from mrtools.records.partitioning import Partitioner
from mrtools.task.codecs import Pairs
from streaming_jobs._columns import Column, columns
from streaming_jobs._grouping import group
from streaming_jobs._options import Setting, positive, reducers_asked
from streaming_jobs._tables import (
    BETWEEN,
    FIRST,
    TableJob,
    agreed,
    from_buckets,
    in_buckets,
    keys_by_reducer,
)

PARTS = Setting("parts", lambda job: job.options.reducers or reducers_asked(job) or 1)
#: The 8 characters after the quote that opens a key choose its reducer.
LABEL = "-k1.2,1.9"
#: A sign, an exponent and two digits, or three letters.
BUCKET = 7


class Sort(TableJob):
    """Sort a table by real value: empty cells, then numbers (9 before 10), then text.

    With several reducers, the part files in turn make one sorted table. Rows that tie are in
    the order of their text.

    Example: mrtools run sort --by town,amount:desc --reducers 4 sales.csv -o sorted
    """

    def configure_args(self) -> None:
        super().configure_args()
        self.add_passthru_arg(
            "--by",
            type=columns,
            action="extend",
            metavar="COLUMN[:number|:text][:desc]",
            help="Sort by this; may be repeated (default: every column)",
        )
        self.add_passthru_arg("--reducers", type=positive, metavar="N", help="Part files to write")

    def steps(self) -> list[MRStep]:
        parts = int(PARTS.of(self))
        jobconf: dict[str, Any] = {**PARTS.jobconf(self), properties.REDUCES: parts}
        if parts == 1:
            # Locally, ranges of keys are in order by themselves, and use every core.
            if self.options.runner not in ("hadoop", "emr"):
                jobconf = PARTS.jobconf(self)
            return [MRStep(mapper=self.mapper, reducer=self.reducer, jobconf=jobconf)]
        by_label = {
            properties.PARTITIONER: KEY_FIELD_PARTITIONER,
            properties.PARTITIONER_OPTIONS: LABEL,
        }
        return [
            MRStep(
                mapper_init=self.begin_sample,
                mapper=self.spread,
                mapper_final=self.send_sample,
                reducer=self.label,
                jobconf=jobconf,
            ),
            MRStep(reducer=self.reducer, jobconf={**jobconf, **by_label}),
        ]

    def ranked(self, rows: Rows) -> list[str]:
        """Return each row's line behind its rank and a space."""
        by = self.options.by or map(Column, rows.header.fields)
        lines = self.data_lines(rows.lines(), rows.header.names)
        ranks = [each.ranks(rows, mixed=True) for each in by]
        return list(map("".join, zip(*ranks, repeat(" "), lines)))

    def map_rows(self, rows: Rows) -> Pairs:
        return in_buckets(self.ranked(rows), BUCKET)

    def reduce_rows(self, start: str, buckets: Iterator[str]) -> Iterable[str]:
        return (text.partition(" ")[2] for text in from_buckets(buckets))

    # With several reducers, a first step gives each the same sample. From it they all work out
    # the same cuts, and label every row with the reducer that it must go to in the second.

    def begin_sample(self) -> None:
        self.sample: list[tuple[int, str]] = []
        self.headers: list[tuple[str, str]] = []

    @batched
    def spread(self, _: None, rows: Rows) -> Pairs:
        texts = self.ranked(rows)
        self.headers = [(self.spell_header(rows.header.names), rows.header.place)]
        hashes = [crc32(text.encode()) for text in texts]
        self.sample = self.thinned([*self.sample, *zip(hashes, texts)])
        return [(f"-{hashes[0]}", BETWEEN.join(texts))] if texts else []

    def thinned(self, sample: Iterable[Any]) -> list[Any]:
        # Those with the lowest hashes are the same rows however the input is split.
        return heapq.nsmallest(min(256 * int(PARTS.of(self)), 8192), sample)

    def send_sample(self) -> Pairs:
        sample = [(code, text[:200]) for code, text in self.sample]
        return ((key, (self.headers, sample)) for key in self.first_keys)

    def label(self, key: str, values: Iterator[Any]) -> Pairs:
        if key[0] == FIRST:
            yield from self.choose_cuts(key, values)
            return
        for value in values:
            texts = value.split(BETWEEN)
            for part, members in group(map(bisect_right, repeat(self.cuts), texts), texts).items():
                yield from in_buckets(members, BUCKET, self.labels[part])

    def choose_cuts(self, key: str, samples: Iterator[Any]) -> Pairs:
        parts, headers = int(PARTS.of(self)), []
        sample: list[Any] = []
        for header, more in samples:
            headers += header
            sample = self.thinned(sample + more)
        texts = sorted(text for _, text in sample)
        self.cuts = [texts[len(texts) * part // parts] for part in range(1, parts) if texts]
        labels = keys_by_reducer(Partitioner("fields", parse_spans(LABEL)[0]).assign, parts)
        self.labels = [label + "-" for label in labels]
        if headers:
            yield labels[self.first_keys.index(key)], (agreed(headers), "")


if __name__ == "__main__":
    Sort.run()

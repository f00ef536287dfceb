"""Merging sorted runs: cut them all into small ranges of ranks, and sort each range in memory.

A range of one rank is read a block at a time, so one key's values never have to fit in memory.
"""

from __future__ import annotations

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from operator import itemgetter

from mrtools.engine.runs import Run, divide, read_run, size_of, write_run
from mrtools.plan.layout import Layout, Rank
from mrtools.records.compression import BLOCK_SIZE
from mrtools.task.mapping import LineBuffer
from mrtools.task.tables import ListTable, Table, blocks_of, table_of

#: Every run is searched for every cut, so runs are first merged on disk if each would give a
#: range less than this, unless they are few.
_SMALLEST_SHARE, _FEW_RUNS = 8 << 10, 64
_MOST_CUTS = 32
#: A range of this size is sorted within the CPU's cache.
_RANGE = 1 << 20


@dataclass
class Merger:
    layout: Layout
    #: The bytes that sorting may take.
    limit: int
    #: A file to create if lines must be spilled.
    scratch: str

    def merge(self, runs: Sequence[Run]) -> Iterator[Table]:
        """Yield the lines of *runs* in order. Those that tie keep the order of the runs."""
        most = max(self._range_size(runs) // _SMALLEST_SHARE, _FEW_RUNS)
        while len(runs) > most and size_of(runs) > self._range_size(runs):
            groups = (runs[start : start + most] for start in range(0, len(runs), most))
            runs = [self._merged_on_disk(group) for group in groups]
        return self._tables(runs)

    def sort(self, runs: Sequence[Run]) -> Iterator[Table]:
        """As merge(), for runs that are not sorted."""
        spilled: list[Run] = []
        buffer = LineBuffer(
            self.limit,
            lambda block: spilled.append(self._spill(blocks_of(self._sorted(block)))),
        )
        for run in runs:
            for block in read_run(run, self._range_size(())):
                buffer.write(block)
        if spilled:
            buffer.close()
            yield from self.merge(spilled)
        elif block := buffer.take():
            yield self._sorted(block)

    def _merged_on_disk(self, runs: Sequence[Run]) -> Run:
        blocks = (block for table in self._tables(runs) for block in blocks_of(table))
        return self._spill(blocks, ordered=all(run.ordered for run in runs))

    def _spill(self, blocks: Iterator[bytes], *, ordered: bool = True) -> Run:
        with open(self.scratch, "ab") as file:
            return write_run(file, blocks, ordered=ordered)

    def _range_size(self, runs: Sequence[Run]) -> int:
        return max(min(max(_RANGE, len(runs) * BLOCK_SIZE), self.limit // 32), 256)

    def _tables(self, runs: Sequence[Run]) -> Iterator[Table]:
        total, size = size_of(runs), self._range_size(runs)
        if not all(run.ordered for run in runs):
            yield from self._as_they_come(runs)
        elif total <= 2 * size:
            if block := b"".join(block for run in runs for block in read_run(run, total)):
                yield self._sorted(block)
        elif runs[1:] and (ranges := divide(runs, min(total // size, _MOST_CUTS), self.layout))[1:]:
            for part in ranges:
                yield from self._tables(part)
        else:
            yield from (self._sorted(block) for run in runs for block in read_run(run, size))

    def _sorted(self, block: bytes) -> Table:
        return table_of(block, self.layout).sorted()

    def _as_they_come(self, runs: Sequence[Run]) -> Iterator[Table]:
        def ranked(run: Run) -> Iterator[tuple[Rank, bytes]]:
            for block in read_run(run, BLOCK_SIZE):
                yield from zip(ListTable(block, self.layout).ranks(), block.splitlines(True))

        lines = map(itemgetter(1), heapq.merge(*map(ranked, runs), key=itemgetter(0)))
        while block := b"".join(islice(lines, 256)):
            yield ListTable(block, self.layout)

"""From what a mapper gives to sorted runs."""

from __future__ import annotations

from collections.abc import Iterator
from operator import le
from typing import IO

from mrtools.engine.runs import Run, write_run
from mrtools.engine.tasks import Task
from mrtools.task.context import TaskContext
from mrtools.task.mapping import LineBuffer, Mapper
from mrtools.task.roles import run_on_groups
from mrtools.task.tables import ListTable, blocks_of, table_of

_MB = 1 << 20
#: A buffer of this weight is sorted within the CPU's cache.
_FITS_CACHE = 48 * _MB


class MapOutput:
    """Combines, sorts and partitions each full buffer, and writes it as runs."""

    def __init__(self, task: Task, context: TaskContext, file: IO[bytes]) -> None:
        self._task, self._context, self._file = task, context, file
        self._mapper, self._partitions = Mapper(context), task.step.reducers or 1
        self.runs: dict[int, list[Run]] = {}

    def map(self, blocks: Iterator[bytes]) -> int:
        """Run the mapper, and return the number of records that it gave."""
        task, run = self._task, self._mapper.run
        small = min(_FITS_CACHE * max(self._partitions // 8, 1), task.budget.buffer)
        if not task.step.combiner and task.size > _MB and not self._mapper.script:
            from mrtools.engine.background import in_background

            # numpy lets go of the interpreter, so a command's output can be sorted on idle cores.
            with in_background(self._prepared, self._store) as spill:
                return run(blocks, min(small // 2, task.budget.buffer // 3), spill)
        if not task.step.combiner:
            return run(blocks, small, self._write, stray=task.stray_output)
        if task.plan.streaming:
            return run(blocks, task.budget.buffer, self._combine_as_hadoop_does)
        combined = LineBuffer(min(4 * small, task.budget.buffer // 2), self._write)
        count = run(
            blocks,
            task.budget.buffer,
            lambda block: task.schedule.combine(
                task.step, block, self._mapper.combine, combined.write
            ),
            combined.write if task.schedule.combines_once else None,
            task.stray_output,
        )
        combined.close()
        return count

    def _prepared(self, block: bytes) -> dict[int, list[bytes]]:
        task = self._task
        table = table_of(block, task.step.layout)
        table = table if task.sorts_late else table.sorted()
        return table.dealt(self._partitions) if self._partitions > 1 else {0: [*blocks_of(table)]}

    def _store(self, prepared: dict[int, list[bytes]]) -> None:
        for partition, blocks in prepared.items():
            self.runs.setdefault(partition, []).append(write_run(self._file, blocks))

    def _write(self, block: bytes) -> None:
        self._store(self._prepared(block))

    def _combine_as_hadoop_does(self, block: bytes) -> None:
        """Cut the combiner's lines as a reducer's, and neither sort nor partition them again."""
        step, context = self._task.step, self._context
        count = self._partitions
        hands = table_of(block, step.layout).dealt(count) if count > 1 else {0: [block]}
        for partition, hand in hands.items():
            table = table_of(b"".join(hand), step.layout).sorted()
            blocks: list[bytes] = []
            run_on_groups(context, "combiner", [table], blocks.append, step.layout)
            if not blocks:
                continue
            combined = ListTable(b"".join(blocks), self._task.plan.shuffled(step))
            if not set(table.keys().split(b"\n")).issuperset(combined.keys().split(b"\n")):
                context.warn(
                    "the combiner's keys differ from the mapper's. Hadoop cuts a combiner's lines "
                    "as it cuts a reducer's, and does not sort or partition them again."
                )
            ranks = combined.ranks()
            run = write_run(self._file, blocks, ordered=all(map(le, ranks, ranks[1:])))
            self.runs.setdefault(partition, []).append(run)

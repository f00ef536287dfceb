"""A map task: from a split to sorted runs, or to output if the step has no reducer."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from operator import le
from typing import IO

from mrtools.engine.runs import Run, write_run
from mrtools.engine.tasks import Result, Task
from mrtools.records.compression import BLOCK_SIZE, compression_suffix, file_chunks
from mrtools.records.splits import Split
from mrtools.task.context import TaskContext
from mrtools.task.mapping import LineBuffer, Mapper
from mrtools.task.roles import run_on_groups, run_role
from mrtools.task.tables import ListTable, Table, blocks_of, table_of

_MB = 1 << 20
#: A buffer of this weight is sorted within the CPU's cache.
_FITS_CACHE = 48 * _MB


@dataclass
class MapTask(Task):
    split: Split
    step_size: int

    @property
    def partitions(self) -> int:
        return self.step.reducers or 1

    @property
    def can_be_sent(self) -> bool:
        return self.split.pairs is None

    def run(self, context: TaskContext, advance: Callable[[int], object]) -> Result:
        context.split, context.step_size = self.split, self.step_size
        if not self.step.raw:
            return self._map(context, advance)
        copy = self._unpacked_path()
        context.raw_input = copy, self.split.path
        try:
            return self._map(context, advance)
        finally:
            shutil.rmtree(os.path.dirname(copy), ignore_errors=True)

    def _map(self, context: TaskContext, advance: Callable[[int], object]) -> Result:
        step, result = self.step, Result()
        if self.split.pairs:
            result.records_in = len(self.split.pairs[1])
        blocks = self._blocks(context, result, advance)
        if not step.reducer:
            with self.writing_output(context, step.layout.map_output, result) as write:
                run_role(context, "mapper", blocks, write)
            return result
        with open(self.directory + ".runs", "wb") as file:
            output = _MapOutput(self, context, file)
            result.records_out, result.runs = output.map(blocks), output.runs
        result.keys_are_encoded = context.keys_are_encoded
        return result

    def _blocks(
        self, context: TaskContext, result: Result, advance: Callable[[int], object]
    ) -> Iterator[bytes]:
        done, splits = 0, self.split.members or [self.split]
        read = (
            item for split in splits for item in self.step.input_format.read(split, context.warn)
        )
        for block, count in _joined(read) if self.split.members else read:
            result.records_in += count
            yield block
            advance(done := done + len(block))

    def _unpacked_path(self) -> str:
        """Return a copy that mapper_raw may read, change or remove, as it gets on a cluster."""
        path = self.split.path
        name = os.path.basename(path)
        os.mkdir(self.directory + ".input")
        copy = os.path.join(
            self.directory + ".input", name[: -len(compression_suffix(name)) or None]
        )
        with open(copy, "wb") as file:
            file.writelines(file_chunks(path))
        return copy


def _joined(read: Iterator[tuple[bytes, int]]) -> Iterator[tuple[bytes, int]]:
    """Yield the blocks of small files several at a time, with their numbers of records."""
    blocks, size, records = [], 0, 0
    for block, count in read:
        blocks.append(block)
        size, records = size + len(block), records + count
        if size >= BLOCK_SIZE:
            yield b"".join(blocks), records
            blocks, size, records = [], 0, 0
    if blocks:
        yield b"".join(blocks), records


class _MapOutput:
    """Combines, sorts and partitions each full buffer, and writes it as runs."""

    def __init__(self, task: MapTask, context: TaskContext, file: IO[bytes]) -> None:
        self._task, self._context, self._file = task, context, file
        self._mapper = Mapper(context)
        self.runs: dict[int, list[Run]] = {}

    def map(self, blocks: Iterator[bytes]) -> int:
        """Run the mapper, and return the number of records that it gave."""
        task, run = self._task, self._mapper.run
        small = min(_FITS_CACHE * max(task.partitions // 8, 1), task.budget.buffer)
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

    def _partitioned(self, block: bytes) -> Iterator[tuple[int, Table]]:
        task = self._task
        table = table_of(block, task.step.layout)
        table = table if task.sorts_late else table.sorted()
        return table.dealt(task.partitions) if task.partitions > 1 else iter([(0, table)])

    def _prepared(self, block: bytes) -> dict[int, list[bytes]]:
        return {partition: list(blocks_of(table)) for partition, table in self._partitioned(block)}

    def _store(self, prepared: dict[int, list[bytes]]) -> None:
        for partition, blocks in prepared.items():
            self.runs.setdefault(partition, []).append(write_run(self._file, blocks))

    def _write(self, block: bytes) -> None:
        self._store(self._prepared(block))

    def _combine_as_hadoop_does(self, block: bytes) -> None:
        """Cut the combiner's lines as a reducer's, and neither sort nor partition them again."""
        step, context = self._task.step, self._context
        for partition, table in self._partitioned(block):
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

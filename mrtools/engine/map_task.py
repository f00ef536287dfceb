"""A map task: from a split to sorted runs, or to output if the step has no reducer."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import zip_longest
from typing import Any

from mrtools.engine.map_output import MapOutput
from mrtools.engine.tasks import Result, Task, set_environment
from mrtools.engine.workspace import remove_from
from mrtools.records.compression import BLOCK_SIZE, compression_suffix, file_chunks
from mrtools.records.splits import Sharing, Split, Window
from mrtools.task.context import TaskContext
from mrtools.task.roles import Deliver, run_role

_UNCHANGING = {str, bytes, int, float}


@dataclass
class MapTask(Task):
    split: Split
    step_size: int
    #: The variables of its own that each of the split's members has, if the job could see them.
    turns: list[dict[str, str]] = field(default_factory=list)

    @property
    def spoils_its_process(self) -> bool:
        if not self.split.pairs:
            return False
        # Other objects could be changed, and may not survive pickling on their way to a worker.
        values = self.split.pairs[1]
        return not (isinstance(values, Window) and {*map(type, values)} <= _UNCHANGING)

    def abridged(self) -> Task:
        pairs = self.split.pairs and (self.split.pairs[0], ())
        return Task.abridged(replace(self, split=replace(self.split, pairs=pairs)))

    def completed(self, first: Any) -> Task:
        if not self.split.pairs:
            return super().completed(first)
        keys: Any = self.split.pairs[0]
        pairs = keys, Window(first.split.pairs[1].items, keys)
        return replace(self, plan=first.plan, split=replace(self.split, pairs=pairs))

    def run(self, context: TaskContext, advance: Callable[[int], object]) -> Result:
        context.split, context.step_size = self.split, self.step_size
        if not self.step.raw:
            return self._map(context, advance)
        os.mkdir(self._copies)
        try:
            context.raw_input = self._raw_input(self.split)
            return self._map(context, advance)
        finally:
            shutil.rmtree(self._copies, ignore_errors=True)

    def _map(self, context: TaskContext, advance: Callable[[int], object]) -> Result:
        step, result = self.step, Result()
        if self.split.pairs:
            result.records_in = len(self.split.pairs[1])
        if self.split.sharing is Sharing.IN_FORKS:
            from mrtools.engine.apart import run_apart

            # A fork has no channel of its own for progress.
            context.apart, advance = partial(run_apart, self, context, result), int
        read = self._reader(context, result, advance)
        blocks = read(self.split)
        if self.split.sharing is not Sharing.JOINED:
            context.turns = self._turns(context, read)
        if step.reducer:
            with open(self.directory + ".runs", "wb") as file:
                output = MapOutput(self, context, file)
                result.records_out, result.runs = output.map(blocks), output.runs
            result.keys_are_encoded = context.keys_are_encoded
            result.packs_values = context.packs_values
        elif context.turns:
            self._map_to_parts(context, context.turns, result)
        else:
            with self.writing_output(context, step.layout.map_output, result) as write:
                run_role(context, "mapper", blocks, write)
        if context.records_read is not None:
            result.records_in = context.records_read
        return result

    def _map_to_parts(
        self, context: TaskContext, turns: Iterator[Iterator[bytes]], result: Result
    ) -> None:
        """Give each file that takes a turn its own part of the output."""
        write: Deliver

        def with_parts() -> Iterator[Iterator[bytes]]:
            nonlocal write
            for done, blocks in enumerate(turns, 1):
                result.turns.append(own := Result())
                left, framing = len(self.split.members) - done, self.step.layout.map_output
                with self.writing_output(context, framing, own, left) as write:
                    yield blocks
                result.records_out += own.records_out

        context.turns = with_parts()
        run_role(context, "mapper", iter(()), lambda block: write(block))

    def _reader(
        self, context: TaskContext, result: Result, advance: Callable[[int], object]
    ) -> Callable[[Split], Iterator[bytes]]:
        done, read = 0, self.step.input_format.read

        def blocks(split: Split) -> Iterator[bytes]:
            nonlocal done
            items = (item for own in split.members or [split] for item in read(own, context.warn))
            for block, count in _joined(items) if split.members else items:
                result.records_in += count
                yield block
                advance(done := done + len(block))

        return blocks

    def _turns(
        self, context: TaskContext, read: Callable[[Split], Iterator[bytes]]
    ) -> Iterator[Iterator[bytes]]:
        """Yield the blocks of each member, with all as it would be for a task of its own."""
        environment, files = os.environ.copy(), set(os.listdir(self.directory))
        for split, variables in zip_longest(self.split.members, self.turns):
            if variables is not None:
                set_environment({**environment, **variables})
            context.split = split
            if self.step.raw and split is not self.split.members[0]:
                remove_from(self._copies)
                context.raw_input = self._raw_input(split)
            yield read(split)
            remove_from(self.directory, lambda name: name not in files)

    @property
    def _copies(self) -> str:
        return self.directory + ".input"

    def _raw_input(self, split: Split) -> tuple[str, str]:
        """Return a copy that mapper_raw may read, change or remove, as on a cluster, and a URI."""
        name = os.path.basename(split.path)
        copy = os.path.join(self._copies, name[: -len(compression_suffix(name)) or None])
        with open(copy, "wb") as file:
            file.writelines(file_chunks(split.path))
        return copy, split.path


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

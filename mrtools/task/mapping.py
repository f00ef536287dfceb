"""The map side of a task that has a shuffle after it: its mapper, and each run of its combiner."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from mrtools.task.context import TaskContext
from mrtools.task.roles import Deliver, new_script, piped, run_on_groups, run_role
from mrtools.task.tables import table_of

if TYPE_CHECKING:
    from mrtools.task.codecs import Records

#: Bytes that sorting a line takes, besides two copies of it.
_LINE_OVERHEAD = 100
#: A smaller split does not repay importing numpy to count its keys.
_TALLIED_FROM = 3 << 19


class LineBuffer:
    """Collects lines until sorting them would take *limit* bytes, then hands them to *spill*."""

    def __init__(self, limit: int, spill: Deliver) -> None:
        self._limit, self._spill = limit, spill
        self._blocks: list[bytes] = []
        self._weight = self.records = 0

    def write(self, block: bytes) -> None:
        count = block.count(b"\n")
        self._blocks.append(block)
        self.records += count
        self._weight += 2 * len(block) + _LINE_OVERHEAD * count
        if self._weight >= self._limit:
            self.close()

    def close(self) -> None:
        if block := self.take():
            self._spill(block)

    def take(self) -> bytes:
        """Return the lines that are held, in place of spilling them."""
        block, self._blocks, self._weight = b"".join(self._blocks), [], 0
        return block


class Mapper:
    def __init__(self, context: TaskContext) -> None:
        self._context = context
        role = context.step.mapper
        self.script = new_script(context, "mapper") if role and role.is_script else None

    def run(
        self,
        blocks: Iterator[bytes],
        limit: int,
        spill: Deliver,
        combined: Deliver | None = None,
        stray: Callable[[], Iterable[bytes]] = tuple,
    ) -> int:
        """Map *blocks*, and return the number of records that came out.

        Each full buffer goes to *spill*. Or, where the protocols allow and there is a *combined*,
        the combiner's lines go there. *stray* gives what reached stdout behind Python's back.
        """
        buffer: LineBuffer | PairBuffer
        script, combiner = self.script, self._context.step.combiner
        if combined and combiner and script and script.feeds_json:
            from mrtools.task.pairs import PairBuffer

            def combine(groups: Iterator[Records]) -> None:
                script = new_script(self._context, "combiner")
                script.run_records(groups, script.encoder(combined))

            large = bool(self._context.split and self._context.split.length >= _TALLIED_FROM)
            buffer = PairBuffer(
                script.writes, limit, combine, in_order=combiner.stateful, tallies=large
            )
            script.run(piped(self._context, "mapper", blocks), buffer)
        else:
            buffer = LineBuffer(limit, spill)
            run_role(self._context, "mapper", blocks, buffer.write, script)
        for block in stray():
            buffer.write(block)
        buffer.close()
        return buffer.records

    def combine(self, block: bytes, deliver: Deliver) -> None:
        """Run the combiner once, on lines in any order."""
        context, layout = self._context, self._context.step.layout
        table = table_of(block, layout).sorted()
        run_on_groups(context, "combiner", [table], deliver, layout)

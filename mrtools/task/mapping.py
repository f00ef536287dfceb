"""The map side of a task that has a shuffle after it: its mapper, and each run of its combiner."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING

from mrtools.records import acceleration
from mrtools.records.lines import count_lines
from mrtools.task.context import TaskContext
from mrtools.task.roles import Deliver, new_script, piped, run_on_groups, run_role
from mrtools.task.tables import table_of

if TYPE_CHECKING:
    from mrtools.task.pairs import PairBuffer

#: Bytes that sorting a line takes, besides two copies of it.
_LINE_OVERHEAD = 100
#: A smaller split does not repay importing numpy to group its records, unless more will follow.
_LARGE_SPLIT = 3 << 19


class LineBuffer:
    """Collects lines until sorting them would take *limit* bytes, then hands them to *spill*."""

    def __init__(self, limit: int, spill: Deliver) -> None:
        self._limit, self._spill = limit, spill
        self._blocks: list[bytes] = []
        self._weight = self.records = 0

    def write(self, block: bytes, *, counted: bool = True) -> None:
        count = count_lines(block)
        self._blocks.append(block)
        self.records += count * counted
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

        Each full buffer of lines goes to *spill*. With *combined*, the combiner may be handed
        objects, and its lines go there. *stray* gives what reached stdout behind Python's back.
        """
        lines, script = LineBuffer(limit, spill), self.script
        self._context.keys_are_encoded = bool(script and script.feeds_json)
        pairs = self._pair_buffer(limit, combined, lines)
        if script and pairs:
            script.run(piped(self._context, "mapper", blocks), pairs)
        else:
            run_role(self._context, "mapper", blocks, lines.write, script)
        for block in stray():
            self._context.keys_are_encoded = False
            lines.write(block)
        lines.close()
        return lines.records + (pairs.records if pairs else 0)

    def _pair_buffer(
        self, limit: int, combined: Deliver | None, lines: LineBuffer
    ) -> PairBuffer | None:
        context, mapper, combiner = self._context, self.script, self._context.step.combiner
        if not (mapper and mapper.feeds_json and (json := mapper.writes.json)):
            return None
        # It decides what the combiner sees together, so it must not depend on earlier tasks.
        large = max(context.size, context.step_size // 3) >= _LARGE_SPLIT and acceleration.allowed
        if not (combined if combiner else large):
            return None
        from mrtools.task.holders import Holders
        from mrtools.task.pairs import PairBuffer

        deliver = combined if combiner and combined else partial(lines.write, counted=False)
        holders = Holders(context, json, limit, deliver, large)
        return PairBuffer(json, limit, holders.choose, mapper.encoder(lines.write))

    def combine(self, block: bytes, deliver: Deliver) -> None:
        """Run the combiner once, on lines in any order."""
        context, layout = self._context, self._context.step.layout
        table = table_of(block, layout).sorted()
        run_on_groups(context, "combiner", [table], deliver, layout)

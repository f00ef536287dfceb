"""A reduce task: from sorted runs to output."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from mrtools.engine.merge import Merger
from mrtools.engine.runs import Run
from mrtools.engine.tasks import Result, Task
from mrtools.task.context import TaskContext
from mrtools.task.roles import run_on_groups, run_role
from mrtools.task.tables import Table

_HOTTEST = 3


@dataclass
class ReduceTask(Task):
    runs: list[Run]
    keys_are_encoded: bool
    has_packed_values: bool

    @property
    def is_idle(self) -> bool:
        return not (self.runs or (self.step.reducer and self.step.reducer.stateful))

    def skip(self) -> Result:
        """Give the empty output that running an idle task would."""
        result, context = Result(), TaskContext(self.step, "")
        with self.writing_output(context, self.step.layout.reduce_output, result):
            return result

    def run(self, context: TaskContext, advance: Callable[[int], object]) -> Result:
        step, result, layout = self.step, Result(), self.plan.shuffled(self.step)
        context.keys_are_encoded = self.keys_are_encoded
        merger = Merger(layout, self.budget.buffer, self.directory + ".runs")
        with self.writing_output(context, step.layout.reduce_output, result) as write:
            if self.runs or not (self.plan.streaming or (step.reducers or 1) > 1):
                in_order = merger.sort if self.sorts_late else merger.merge
                tables = self.schedule.arrange(step, self._unpacked(in_order(self.runs)))
                run_on_groups(context, "reducer", _counted(tables, result, advance), write, layout)
            else:
                _reduce_nothing(context)
        return result

    def _unpacked(self, tables: Iterator[Table]) -> Iterator[Table]:
        if not self.has_packed_values:
            return tables
        from mrtools.task.packing import unpacked  # streaming jobs never load mrjob

        return unpacked(tables, self.step.layout)


def _counted(
    tables: Iterable[Table], result: Result, advance: Callable[[int], object]
) -> Iterator[Table]:
    """Yield *tables*, counting their groups and records and noting the largest groups."""
    done, last_key, last_size = 0, None, 0
    for table in tables:
        lines, groups, sizes = table.census(_HOTTEST)
        continues = table.key(0) == last_key
        result.records_in += lines
        result.groups += groups - continues
        sizes[0] += last_size * continues
        last_key, last_size = table.key(-1), sizes[groups - 1]
        hot = {key: size for size, key in result.hottest}
        hot.update({table.key(group): size for group, size in sizes.items()})
        result.hottest = heapq.nlargest(_HOTTEST, zip(hot.values(), hot))
        yield table
        advance(done := done + table.size)


def _reduce_nothing(context: TaskContext) -> None:
    """Hadoop starts a reducer that has no input, then throws away all that it says."""
    output: list[bytes] = []
    run_role(context, "reducer", iter(()), output.append)
    context.counters.clear()
    if output:
        context.warn("a reducer had no input, so what it printed is dropped, as on Hadoop.")

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any
from weakref import WeakKeyDictionary

from mrtools.toolkit import Input, Rows, batched  # isort: skip
from mrjob.step import MRStep

from mrtools.errors import InputError
from mrtools.plan.properties import REDUCES
from mrtools.records.compression import compression_suffix
from mrtools.task.codecs import Pairs
from mrtools.toolkit.loops import Done
from streaming_jobs._joining import LEFT, RIGHT, Half, Lookup, Merger
from streaming_jobs._options import Setting, names, reducers_asked
from streaming_jobs._tables import FIRST, TableJob

#: A file this small is copied to every mapper, where it takes about ten times as much memory.
SMALL = 8 << 20
SHIPPED = "join-table"
#: The sides whose unmatched rows are wanted.
KEPT = {"inner": "", "left": LEFT, "outer": LEFT + RIGHT}
_LOOKUPS: WeakKeyDictionary[object, Lookup] = WeakKeyDictionary()


def small_side(job: Join) -> str:
    """Return the side to hold in memory, if any. No mapper could tell its unmatched rows."""
    sizes = [
        (os.path.getsize(path), side)
        for side, path in zip(LEFT + RIGHT, job.options.args)
        if side not in KEPT[job.options.how] and os.path.isfile(path)
        if not (compression_suffix(path) or re.search("[#$]", os.path.abspath(path)))
    ]
    size, side = min(sizes, default=(0, ""))
    return side if 0 < size <= SMALL and not job.options.shuffle else ""


IN_MEMORY = Setting("in_memory", small_side)


class Join(TableJob):
    """Join two tables on equal cells. Read LEFT and RIGHT as CSV; write CSV.

    The output has LEFT's columns, then RIGHT's other than the key; a name that both have gains
    _right. As in SQL, an empty key matches nothing. A local file of up to 8 MB is joined in the
    mappers' memory, unless its unmatched rows are wanted.

    Example: mrtools run join --on customer=id --how left orders.csv customers.csv
    """

    def configure_args(self) -> None:
        super().configure_args()
        add = self.add_passthru_arg
        add(
            "--on",
            type=names,
            action="extend",
            metavar="COLUMN",
            help="A key column, or LEFT=RIGHT",
        )
        add("--how", choices=list(KEPT), default="inner", help="Default: inner")
        add("--shuffle", action="store_true", help="Join in reducers, even if an input is small")

    def load_args(self, args: list[str]) -> None:
        super().load_args(args)
        if not self.options.on:
            self.arg_parser.error("name the key with --on COLUMN")
        if len(self.options.args) not in (0, 2):  # a task, or a bundle, is given none
            self.arg_parser.error("give two inputs, LEFT and RIGHT. Put a pattern in quotes")
        self.in_memory = IN_MEMORY.of(self)

    def begin(self) -> None:
        self.merger = Merger(KEPT[self.options.how], verbatim=self.options.verbatim)
        self.lookup: Lookup | None = None
        self.begun = False

    def input_mappers(self) -> Sequence[Input]:
        return [Input(self.left), Input(self.right)]

    def files(self) -> list[str]:
        small = dict(zip(LEFT + RIGHT, self.options.args)).get(self.in_memory)
        return [*super().files(), *([f"{os.path.abspath(small)}#{SHIPPED}"] if small else [])]

    def steps(self) -> list[MRStep]:
        jobconf: dict[str, Any] = IN_MEMORY.jobconf(self)
        if self.in_memory:
            return [MRStep(mapper_init=self.begin, jobconf=jobconf)]
        if not (self.is_task() or reducers_asked(self)):
            jobconf[REDUCES] = 4  # reducers remember the headers, so by default there would be one
        hooks = {"mapper_init": self.begin, "reducer_init": self.begin, "reducer": self.reducer}
        return [MRStep(**hooks, jobconf=jobconf)]

    @batched
    def left(self, _: None, rows: Rows) -> Pairs:
        return self.map_half(Half(LEFT, self.options.on, rows))

    @batched
    def right(self, _: None, rows: Rows) -> Pairs:
        return self.map_half(Half(RIGHT, self.options.on, rows))

    def map_half(self, half: Half) -> Pairs:
        if half.texts and not self.begun:
            self.begun = True
            known = self.lookup.keys() if self.lookup else ()
            self.warn_of_lookalikes(dict.fromkeys(chain(islice(known, 10_000), half.keys)))
        if not self.in_memory:
            return self.merger.pairs(half) if half.texts else self.send_columns(half)
        if half.side == self.in_memory:
            return ()  # its own task only reads it, so that each bad row is counted once
        if not self.lookup:
            self.lookup = self.shared_lookup()
            header = self.merger.begin([half.columns, *self.lookup.columns])
            self.increment_counter("join", f"tasks with header {half.columns.digest()}")
            return [(None, header)]
        return self.merger.output(self.lookup.joined(half, self.merger))

    def shared_lookup(self) -> Lookup:
        """Return the small input, read once for all the files that take turns in this task."""
        if (task := self.running_task) not in _LOOKUPS:
            _LOOKUPS[task] = Lookup(SHIPPED, self.input_format(), self.in_memory, self.options.on)
        return _LOOKUPS[task]

    def send_columns(self, half: Half) -> Pairs:
        return [(key, half.columns) for key in self.first_keys]

    def reducer(self, key: str, values: Iterator[Any]) -> Pairs:
        if key[0] == FIRST:
            return [(None, self.merger.begin(values))]
        return self.merger.output(self.merger.joined(key, values))

    def is_steered(self) -> bool:
        return bool(self.in_memory) or super().is_steered()

    def steer(self, done: Done) -> tuple[int, dict[str, str]]:
        if len(done[0][1].get("join", ())) > 1:  # with no reducer, only the counters can tell
            raise InputError(
                "The files of the larger input have different columns. Give them the same "
                "header, in the same order. Run with --shuffle to see which they are."
            )
        return super().steer(done)


if __name__ == "__main__":
    Join.run()

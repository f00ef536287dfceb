"""Which way of holding a mapper's pairs suits them, and what becomes of each full holder."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from mrtools.records import acceleration
from mrtools.task.codecs import Records
from mrtools.task.context import TaskContext
from mrtools.task.grouping import Groups
from mrtools.task.jsontext import Json
from mrtools.task.packing import packed
from mrtools.task.pairs import Holder
from mrtools.task.roles import Deliver, new_script

#: With this many values for each key of a sample, a dict groups faster than sorting does.
_MANY_VALUES = 8
#: Values are packed while the CPU's cache has them.
_PACKED_AT_ONCE = 2 << 20


@dataclass
class Holders:
    context: TaskContext
    json: Json
    limit: int
    #: Takes the combiner's lines or, if the step has none, packed ones.
    deliver: Deliver
    #: The task repays importing numpy.
    is_large: bool

    def choose(self, keys: list[Any], only: list[Any]) -> Holder | None:
        """Return the holder for pairs like these, or None if they are best sorted as lines."""
        json, combiner = self.json, self.context.step.combiner
        if self.is_large and only and combiner and not combiner.stateful:
            from mrtools.task.counting import Counts

            acceleration.turn_on()
            return Counts(json, self.limit, self._combine, only[0])
        if self.is_large and len(set(json.dump_all(keys))) * _MANY_VALUES > len(keys):
            return None
        if combiner:
            return Groups(json, self.limit, self._combine, only, in_order=combiner.stateful)
        return Groups(json, min(self.limit, _PACKED_AT_ONCE), self._pack, only, as_decoded=False)

    def _combine(self, batches: Iterator[Records], encoded: bool) -> None:
        new_script(self.context, "combiner").run_groups(batches, encoded, self.deliver)

    def _pack(self, batches: Iterator[Records], encoded: bool) -> None:
        self.context.packs_values = True
        for keys, groups, _ in batches:
            texts = keys if encoded else self.json.dump_all(keys)
            self.deliver(packed(self.json, texts, groups))

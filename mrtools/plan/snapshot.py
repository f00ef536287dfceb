"""Shared data as it once was, to be put back."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from typing import Any

from mrtools.plan.effects import CONTAINERS
from mrtools.plan.reach import contents


class Snapshot:
    def __init__(self, shared: Iterable[object] = ()) -> None:
        self._copies: dict[int, _Copy] = {}
        self.add(shared)

    def add(self, shared: Iterable[object]) -> None:
        for item in shared:
            if id(item) not in self._copies:
                self._copies[id(item)] = _Copy(item)

    def restore(self) -> None:
        # What is dropped may have a __del__, which must not meet a module half emptied.
        present = [(copy, contents(copy.item)) for copy in self._copies.values()]
        for copy, now in present:
            if len(now) != len(copy.contents) or not all(map(operator.is_, now, copy.contents)):
                copy.restore()


class _Copy:
    def __init__(self, item: Any) -> None:
        self.item, self.contents = item, contents(item)
        self._items = next((kind(item) for kind in CONTAINERS if isinstance(item, kind)), None)
        self._attributes = dict(getattr(item, "__dict__", {}))

    def restore(self) -> None:
        item, attributes = self.item, self._attributes
        if self._items is not None:
            item.clear()
            (item.extend if isinstance(item, list) else item.update)(self._items)
        if isinstance(item, type):  # whose __dict__ cannot be written to
            for name in vars(item).keys() - attributes.keys():
                delattr(item, name)
            for name, value in attributes.items():
                if name not in vars(item) or vars(item)[name] is not value:
                    setattr(item, name, value)
        elif hasattr(item, "__dict__"):
            vars(item).clear()
            vars(item).update(attributes)

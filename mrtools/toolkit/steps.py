"""Changing the steps that a job declares, to fit what else it declares."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from mrtools.mrjob_private.job import HOOK_NAMES  # isort: skip
from mrjob.step import MRStep

from mrtools.task.codecs import Pair


def unchanged(key: Any, value: Any) -> Iterator[Pair]:
    """Pass a pair on."""
    yield key, value


def with_hooks(step: MRStep, **hooks: Any) -> MRStep:
    """Return *step* with some of its functions replaced."""
    kept = {name: step[name] for name in HOOK_NAMES}
    for role in ("mapper", "combiner", "reducer"):
        # Where a step has no such function, MRStep hands out one that changes nothing.
        if getattr(kept[role], "__module__", None) == MRStep.__module__:
            del kept[role]
    changed = MRStep(**{**kept, **hooks}, jobconf=step["jobconf"])
    vars(changed).update({k: v for k, v in vars(step).items() if k not in vars(changed)})
    return changed


def with_heading(step: MRStep, heading: Pair) -> MRStep:
    """Return *step* with each of its output tasks yielding *heading* first."""
    name = "reducer_init" if step.has_explicit_reducer else "mapper_init"
    own = step[name]

    def init() -> Iterator[Pair]:
        yield heading
        yield from (own and own()) or ()

    return with_hooks(step, **{name: init})

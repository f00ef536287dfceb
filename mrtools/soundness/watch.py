"""Watches a job's hooks as a task calls them, and changes nothing that they give."""

import builtins
import copy
import sys
import zlib
from collections.abc import Callable, Generator, Iterator
from functools import wraps
from itertools import pairwise, starmap
from typing import Any

from mrtools.mrjob_private.job import HOOK_NAMES
from mrtools.plan.steps import Step
from mrtools.soundness.answers import frozen
from mrtools.soundness.chance import generators_of, reseed
from mrtools.soundness.conditions import Conditions
from mrtools.soundness.evidence import Evidence, text_of
from mrtools.soundness.values import Values, generator
from mrtools.task.failures import brief, taken_for_a_list


class Watch:
    """Watches one instance of a job, which plays one role."""

    def __init__(self, job: Any, step: Step, conditions: Conditions, evidence: Evidence) -> None:
        self._job, self._step, self._conditions, self._evidence = job, step, conditions, evidence
        self._keys: dict[Any, str] = {}
        self._generators: list[Any] | None = None

    def install(self) -> None:
        steps, number = self._job.steps, self._step.number

        def watched_steps() -> list[Any]:
            found = list(steps())
            found[number] = self._watched_step(found[number])
            return found

        self._job.steps = watched_steps

    def _watched_step(self, step: Any) -> Any:
        watch = self

        class Watched(type(step)):  # type: ignore[misc]
            def __getitem__(self, name: str) -> Any:
                found = super().__getitem__(name)
                return watch.hook(name, found) if name in HOOK_NAMES and callable(found) else found

        watched = copy.copy(step)
        watched.__class__ = Watched
        return watched

    def hook(self, name: str, function: Callable[..., Any]) -> Callable[..., Iterator[Any]]:
        evidence = self._evidence
        evidence.digests.setdefault(name, 0)

        @wraps(function)
        def watched(*args: Any) -> Iterator[Any]:
            evidence.hook = name
            # The 1 stays if the hook raises, so that a failure counts as a difference.
            evidence.digests[name] += 1
            try:
                for pair in self._pairs(function(*self._arguments(name, args))):
                    evidence.digests[name] += zlib.crc32(text_of(pair).encode(errors="replace"))
                    yield pair
                    evidence.hook = name  # a full buffer may have called the combiner
            except (TypeError, AttributeError) as error:
                iterator = taken_for_a_list(error)
                if iterator and isinstance(iterator.value, generator):
                    evidence.note("values-as-list", iterator.name)
                raise
            evidence.digests[name] -= 1

        return watched

    def _arguments(self, name: str, args: tuple[Any, ...]) -> tuple[Any, ...]:
        if self._generators is None and args:  # by now the *_init hook has made them
            self._generators = generators_of(self._job)
            if self._generators:
                self._evidence.note("random")
        if self._conditions.steady:
            reseed(self._generators or [], text_of(args if name == "mapper" else args[:1]))
        if name not in ("combiner", "reducer"):
            return args
        if name == "reducer" and self._step.layout.is_plain:
            self._note_key(args[0])
        values = args[1]
        if self._step.layout.sort_values and name == "reducer":
            values = list(values)
            if any(starmap(_falls, pairwise(values))):
                self._evidence.note("sorted-as-text")
        shared = Values(iter(values), self._evidence, replay=self._conditions.replay)
        return args[0], generator(shared)

    def _note_key(self, key: Any) -> None:
        identity, text = frozen(key), brief(key)
        if identity in self._keys:
            self._evidence.note("equal-keys", f"{self._keys[identity]} and {text}")
        self._keys[identity] = text

    def _pairs(self, result: Any) -> Iterator[Any]:
        if isinstance(result, Generator):
            returned = yield from self._checked(result)
            if isinstance(returned, tuple) and len(returned) == 2:
                self._evidence.note("not-yielded", f"return {brief(returned)}")
            return
        if isinstance(result, (tuple, list, str, dict)) and not all(map(_is_pair, result)):
            self._evidence.note("not-yielded", f"return {brief(result)}")
        yield from result or ()

    def _checked(self, pairs: Generator[Any, None, Any]) -> Generator[Any, None, Any]:
        while True:
            try:
                pair = next(pairs)
            except StopIteration as stop:
                return stop.value
            if type(pair) is not tuple and not _is_pair(pair):
                self._evidence.note("not-a-pair", f"yield {brief(pair)}")
            yield pair


def _falls(before: Any, after: Any) -> bool:
    if isinstance(before, list) and isinstance(after, list):
        return bool(before and after) and _falls(before[0], after[0])
    return all(isinstance(each, (int, float)) for each in (before, after)) and after < before


def _is_pair(item: Any) -> bool:
    if isinstance(item, (tuple, list)):
        return len(item) == 2
    return hasattr(item, "__iter__") and not isinstance(item, (str, bytes, dict))


def watch_printing(evidence: Evidence) -> None:
    """Note the first line that each hook prints to stdout."""
    real = builtins.print
    printing: set[str] = set()

    def watched(*words: Any, **settings: Any) -> None:
        whole_line = settings.get("end") in (None, "\n") and settings.get("file") in (
            None,
            sys.stdout,
        )
        if whole_line and evidence.hook not in printing:
            printing.add(evidence.hook)
            separator = settings.get("sep")
            evidence.note("print", (" " if separator is None else separator).join(map(str, words)))
        real(*words, **settings)

    builtins.print = watched

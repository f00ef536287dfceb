"""Compiles functions that call emit into an MRJob."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from copy import deepcopy
from functools import partial
from inspect import isgeneratorfunction
from typing import Any, NamedTuple, Optional

from mrtools.job import Job  # isort: skip
from mrjob.step import MRStep

from mrtools.task.jsontext import SCALARS

Function = Callable[[Any, Any, Callable[..., Any]], object]
_MISSING: Any = []
_MOST_HELD = 4096


class Stage(NamedTuple):
    mapper: Optional[Function]  # noqa: UP045
    reducer: Function
    combiner: Optional[Function]  # noqa: UP045


class FunctionJob(Job):
    """The base of the classes that job() returns."""

    STAGES: tuple[Stage, ...] = ()

    def steps(self) -> list[MRStep]:
        return [
            MRStep(**{role: _as_hook(f, self) for role, f in stage._asdict().items() if f})
            for stage in self.STAGES
        ]

    @classmethod
    def then(
        cls, mapper: Any = None, reducer: Function | None = None, combiner: Function | None = None
    ) -> type[FunctionJob]:
        """Return this job followed by another: a class from job(), or the functions for one."""
        following = mapper if isinstance(mapper, type) else job(mapper, reducer, combiner)
        return _job_class(cls, (*cls.STAGES, *following.STAGES))  # type: ignore[attr-defined]


def job(
    mapper: Function | None, reducer: Function | None = None, combiner: Function | None = None
) -> type[FunctionJob]:
    """Return an MRJob class. With no reducer, each key comes out with a list of its values."""
    for function in filter(None, (mapper, reducer, combiner)):
        if not callable(function) or isgeneratorfunction(function):
            raise TypeError(
                f"{function!r} should be a function of (key, value, emit) that calls "
                "emit(key, value). To yield pairs, write a class."
            )
    return _job_class(FunctionJob, (Stage(mapper, reducer or _collect, combiner),))


def _collect(key: Any, values: Iterable[Any], emit: Callable[..., Any]) -> None:
    emit(key, list(values))


def _job_class(base: type[FunctionJob], stages: tuple[Stage, ...]) -> type[FunctionJob]:
    functions = [function for stage in stages for function in stage if function]
    name = "_".join(getattr(function, "__name__", "function") for function in functions)
    # It belongs to the user's module, which is then the script that FILES are relative to.
    module = getattr(functions[0], "__module__", None) or "__main__"
    return type(name, (base,), {"STAGES": stages, "__module__": module})


def _as_hook(function: Function, owner: FunctionJob) -> Callable[[Any, Any], list[Any]]:
    emitted: list[Any] = []

    def emit(key: Any = _MISSING, value: Any = _MISSING) -> Any:
        if type(key) is str and type(value) is int and len(emitted) < _MOST_HELD:
            return emitted.append((key, value))
        if value is _MISSING:
            return emit if key is _MISSING else partial(emit, key)
        if key is _MISSING:
            return partial(emit, value=value)
        key = key if type(key) in SCALARS else frozen(key)
        emitted.append((key, value if type(value) in SCALARS else frozen(value)))
        if len(emitted) > _MOST_HELD and hasattr(owner, "running_task"):
            owner.running_task.sink.consume(emitted)
            emitted.clear()
        return None

    def frozen(item: Any) -> Any:
        """Return *item* as it is now, whatever the function does to it next."""
        if type(item) is tuple:
            for part in item:
                if type(part) not in SCALARS:
                    break
            else:
                return item
        json = hasattr(owner, "running_task") and owner.running_task.writes.json
        return json.snapshot(item) if json else deepcopy(item)

    def hook(key: Any, value: Any) -> list[Any]:
        emitted.clear()
        function(key, value, emit)
        return emitted

    hook.__wrapped__ = hook.gives_emit_to = function  # type: ignore[attr-defined]
    return hook

"""Pickles a class that another process cannot import, as from a notebook or a closure."""

from __future__ import annotations

import io
import marshal
from collections.abc import Callable
from types import CodeType
from typing import Any

import cloudpickle

#: A function, and the arguments from which it makes an object again.
Recipe = tuple[Callable[..., Any], tuple[Any, ...]]


def _as_bytecode(code: CodeType) -> Recipe:
    # cloudpickle's own way drops the file's name, which tracebacks and inlining need.
    return marshal.loads, (marshal.dumps(code),)


def pickled_class(job_class: object, recipe: Callable[[CodeType], Recipe] = _as_bytecode) -> bytes:
    """Return the pickle, with each function's code in the form that *recipe* gives it."""

    class Pickler(cloudpickle.Pickler):
        def reducer_override(self, item: object) -> Any:
            return recipe(item) if isinstance(item, CodeType) else super().reducer_override(item)

    file = io.BytesIO()
    Pickler(file).dump(job_class)
    return file.getvalue()

"""Pickles a class that another process cannot import, as from a notebook or a closure."""

import io
import marshal
import operator
from collections.abc import Callable
from types import CodeType, LazyImportType
from typing import Any

import cloudpickle

#: A function, and the arguments from which it makes an object again.
type Recipe = tuple[Callable[..., Any], tuple[Any, ...]]


def _as_bytecode(code: CodeType) -> Recipe:
    # cloudpickle's own way drops the file's name, which tracebacks and inlining need.
    return marshal.loads, (marshal.dumps(code),)


def pickled_class(job_class: object, recipe: Callable[[CodeType], Recipe] = _as_bytecode) -> bytes:
    """Return the pickle, with each function's code in the form that *recipe* gives it."""

    class Pickler(cloudpickle.Pickler):
        def reducer_override(self, item: object) -> Any:
            if isinstance(item, LazyImportType):  # it travels as the import's result
                return operator.getitem, ([item.resolve()], 0)
            return recipe(item) if isinstance(item, CodeType) else super().reducer_override(item)

    file = io.BytesIO()
    Pickler(file).dump(job_class)
    return file.getvalue()

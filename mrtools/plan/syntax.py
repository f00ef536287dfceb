"""From a function's code back to its source."""

from __future__ import annotations

import ast
import linecache
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from types import CodeType


def text_of(code: CodeType) -> str:
    """Return the whole file, or notebook cell, that *code* came from. It may be empty."""
    return "".join(linecache.getlines(code.co_filename))


def is_def_of(node: ast.FunctionDef | ast.AsyncFunctionDef, code: CodeType) -> bool:
    first_line = min([node.lineno, *(each.lineno for each in node.decorator_list)])
    return (node.name, first_line) == (code.co_name, code.co_firstlineno)


@contextmanager
def quietly() -> Iterator[None]:
    """Do not repeat the warnings that the user saw when the file was first compiled."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield

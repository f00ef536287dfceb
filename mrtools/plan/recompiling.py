"""Gives a pickled function its code in a task, whose Python may not be the launcher's."""

from __future__ import annotations
import __future__

import ast
import marshal
import sys
from types import CodeType
from typing import NamedTuple

from mrtools.errors import MrtoolsError
from mrtools.plan.bytecode import nested_code

FUNCTIONS = ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda
# As on the launcher, annotations are not evaluated. A notebook's cell may await.
_FLAGS = __future__.annotations.compiler_flag | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT


class Excerpt(NamedTuple):
    """A top-level statement on its original lines, and where in it a function starts."""

    file: str
    text: str
    line: int
    column: int


def python_version() -> str:
    return "{}.{}".format(*sys.version_info)


def code_from(
    name: str, python: str, bytecode: bytes, free: tuple[str, ...], excerpt: Excerpt | None
) -> CodeType:
    """Return the code of a function with *free* variables, which *python* made into *bytecode*."""
    if python == python_version():
        return marshal.loads(bytecode)  # type: ignore[no-any-return]
    code = _compiled(excerpt) if excerpt else None
    if code is None or code.co_freevars != free:
        raise MrtoolsError(
            f"The job's class has no file of its own, and it uses a function, {name}, with no "
            f"source. That travels as Python {python} bytecode, which the tasks' Python "
            f"{python_version()} cannot run. Move the class, and any dataclass or named tuple "
            "that it uses, into a .py file."
        )
    return code


def _compiled(excerpt: Excerpt) -> CodeType | None:
    module = ast.parse(excerpt.text, excerpt.file)
    # Lambdas may share a line, so the one that is wanted gets a line of its own to be known by.
    mark = excerpt.text.count("\n") + 2
    for node in ast.walk(module):
        if isinstance(node, FUNCTIONS) and (node.lineno, node.col_offset) == excerpt[2:]:
            node.lineno = node.end_lineno = mark
            node.col_offset = node.end_col_offset = 0
            vars(node).get("decorator_list", []).clear()
    compiled = compile(module, excerpt.file, "exec", _FLAGS, dont_inherit=True)
    found = (code for code in nested_code(compiled) if code.co_firstlineno == mark)
    return next(found, None)

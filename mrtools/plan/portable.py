"""Readies a job for tasks whose Python is not the launcher's, or says why they cannot run it."""

import ast
import marshal
from dataclasses import replace
from functools import partial
from importlib.util import decode_source
from pathlib import Path
from types import CodeType
from typing import TypeGuard

from mrtools.plan.newer_syntax import check_syntax
from mrtools.plan.recompiling import FUNCTIONS, Excerpt, code_from, python_version
from mrtools.plan.source import JobSource
from mrtools.plan.syntax import is_def_of, quietly, text_of
lazy from mrtools.plan.pickling import Recipe, pickled_class


def portable(source: JobSource, python: str | None = None) -> JobSource:
    """Return *source* as another interpreter can load it. *python* is its version, if known."""
    if source.kind == "pickle":
        return replace(source, pickled=pickled_class(source.loaded, partial(_with_source, python)))
    check_syntax(decode_source(Path(str(source.path)).read_bytes()), str(source.path), python)
    return source


def _with_source(python: str | None, code: CodeType) -> Recipe:
    if excerpt := _excerpt(code):
        check_syntax(excerpt.text, excerpt.file, python)
    bytecode = marshal.dumps(code)
    return code_from, (code.co_name, python_version(), bytecode, code.co_freevars, excerpt)


def _excerpt(code: CodeType) -> Excerpt | None:
    """Return the statement that defines *code*. The rest of its file or cell stays at home."""
    source = text_of(code)
    try:
        with quietly():
            statements = ast.parse(source).body
    except SyntaxError:
        return None  # the file has been edited since
    for statement in statements:
        # The walk is breadth first, so the last match is the innermost lambda.
        if found := [node for node in ast.walk(statement) if _defines(node, code)]:
            above = "\n" * (statement.lineno - 1)
            text = above + str(ast.get_source_segment(source, statement))
            line, column = found[-1].lineno, found[-1].col_offset
            shift = statement.col_offset if line == statement.lineno else 0
            return Excerpt(code.co_filename, text, line, column - shift)
    return None


def _defines(node: ast.AST, code: CodeType) -> TypeGuard[ast.stmt | ast.expr]:
    if not isinstance(node, FUNCTIONS):
        return False
    if not isinstance(node, ast.Lambda):
        return is_def_of(node, code)
    if ("<lambda>", node.lineno) != (code.co_name, code.co_firstlineno):
        return False
    body = node.body
    start, end = (body.lineno, body.col_offset), (body.end_lineno, body.end_col_offset)
    starts = [(line, column) for line, _, column, _ in code.co_positions() if column]
    # Python can be told to keep no columns, and lambdas on one line then look alike.
    return bool(starts) and all(start <= place < end for place in starts)

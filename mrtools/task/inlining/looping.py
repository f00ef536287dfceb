"""Turns the body of a function of one record into a loop over many."""

from __future__ import annotations

import ast
import dis
from types import CodeType

from mrtools.task.inlining.syntax import count, parsed


def looped(
    body: list[ast.stmt], code: CodeType, owner: list[str], key: str, value: str
) -> list[ast.stmt] | None:
    """Return *body* in a loop over $records, unless one turn could tell of another."""
    module = ast.Module(_continuing(body), [])
    own = {*code.co_varnames[code.co_argcount :]}
    # From Python 3.12, a comprehension's variable is among those, and may hide an outer one.
    outer = {op.argval for op in dis.get_instructions(code) if op.opname == "LOAD_GLOBAL"}
    rebinds_owner = any(
        isinstance(node, ast.Name) and node.id in owner and not isinstance(node.ctx, ast.Load)
        for node in ast.walk(module)
    )
    if code.co_cellvars or own & {*outer, *code.co_freevars} or rebinds_owner:
        return None
    if count(module, ast.Return, ast.Global):
        return None
    names = sorted(own)
    unbind = f"{' = '.join(names)} = None; del {', '.join(names)}" if names else "pass"
    (loop,) = parsed(f"for {key}, {value} in $records: {unbind}", body[0])
    loop.body += module.body
    return [loop]


def _continuing(body: list[ast.stmt]) -> list[ast.stmt]:
    """Return *body* with `continue` for each bare `return` that is inside nothing but `if`."""
    return [ast.copy_location(_continued(statement), statement) for statement in body]


def _continued(statement: ast.stmt) -> ast.stmt:
    if isinstance(statement, ast.If):
        return ast.If(statement.test, _continuing(statement.body), _continuing(statement.orelse))
    return (
        ast.Continue() if isinstance(statement, ast.Return) and not statement.value else statement
    )

"""Turns the body of a function of one record into a loop over many."""

from __future__ import annotations

import ast
import dis
from itertools import takewhile
from types import CodeType
from typing import Any

from mrtools.task.inlining.syntax import OURS, count, is_name, parsed, with_blocks


def looped(
    body: list[ast.stmt], code: CodeType, owner: list[str], key: str, value: str
) -> list[ast.stmt] | None:
    """Return *body* in a loop over $records, unless one turn could tell of another."""
    module = ast.Module(_continuing(body), [])
    own = {*code.co_varnames[code.co_argcount :]}
    # From Python 3.12, a comprehension's variable is among those, and may hide an outer one.
    outer = {op.argval for op in dis.get_instructions(code) if op.opname == "LOAD_GLOBAL"}
    rebinds_owner = _names_in(module, ast.Store, ast.Del) & {*owner}
    if code.co_cellvars or own & {*outer, *code.co_freevars} or rebinds_owner:
        return None
    returned = [node.value for node in ast.walk(module) if isinstance(node, ast.Return)]
    if count(module, ast.Global) or not all(is_name(each, OURS + "errors") for each in returned):
        return None
    names = sorted(_unsettled(own, body))
    unbind = f"{' = '.join(names)} = None; del {', '.join(names)}" if names else "pass"
    (loop,) = parsed(f"for {key}, {value} in $records: {unbind}", body[0])
    loop.body += module.body
    return [loop]


def _unsettled(names: set[str], body: list[ast.stmt]) -> set[str]:
    """Return those of *names* that the first statements do not assign before any use."""
    for statement in takewhile(lambda each: isinstance(each, ast.Assign), body):
        if _names_in(statement, ast.Load) & names or count(statement, ast.NamedExpr):
            break
        targets = ast.Tuple(statement.targets, ast.Store())  # type: ignore[attr-defined]
        names = names - _names_in(targets, ast.Store)
    return names


def _names_in(root: ast.AST, *uses: type) -> set[str]:
    found = (node for node in ast.walk(root) if isinstance(node, ast.Name))
    return {node.id for node in found if isinstance(node.ctx, uses)}


def _continuing(body: list[ast.stmt]) -> list[ast.stmt]:
    """Return *body* with `continue` for each bare `return` that is not inside a loop."""
    return [ast.copy_location(_continued(statement), statement) for statement in body]


def _continued(statement: ast.stmt) -> Any:
    if isinstance(statement, ast.Return) and not statement.value:
        return ast.Continue()
    is_loop = isinstance(statement, (ast.For, ast.While))
    return statement if is_loop else with_blocks(statement, _continuing)

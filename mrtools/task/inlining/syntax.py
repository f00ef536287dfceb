"""Small pieces of syntax tree."""

from __future__ import annotations

import ast
from collections.abc import Callable, Container
from copy import copy
from typing import Any

from mrtools.task.jsontext import SCALARS

#: Begins the name of each variable that we add. In our own code, $ stands for it.
OURS = "_mrtools_"


def parsed(code: str, place: ast.AST) -> list[Any]:
    """Return the statements of our own *code*, as if they stood at *place*."""
    module = ast.parse(code.replace("$", OURS))
    for node in ast.walk(module):
        ast.copy_location(node, place)
    return module.body


def with_blocks(node: Any, change: Callable[[list[ast.stmt]], list[ast.stmt]]) -> Any:
    """Return a statement with each block that runs as part of it changed."""
    if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
        return node
    new = copy(node)
    for name, value in ast.iter_fields(node):
        if name in ("body", "orelse", "finalbody"):
            setattr(new, name, change(value))
        elif name in ("handlers", "cases"):
            setattr(new, name, [with_blocks(clause, change) for clause in value])
    return new


def literal(node: Any) -> str:
    """Return a constant as code for parsed()."""
    return ast.unparse(node).replace("$", r"\x24")


def is_scalar(node: ast.expr | None, kinds: Container[object] = SCALARS) -> bool:
    return isinstance(node, ast.Constant) and type(node.value) in kinds


def is_name(node: ast.expr | None, *names: str) -> bool:
    return isinstance(node, ast.Name) and node.id in names


def has_star(nodes: list[ast.expr]) -> bool:
    return any(isinstance(node, ast.Starred) for node in nodes)


def count(root: ast.AST, *kinds: type) -> int:
    return sum(isinstance(node, kinds) for node in ast.walk(root))

"""Small pieces of syntax tree."""

from __future__ import annotations

import ast
from collections.abc import Container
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


def literal(node: Any) -> str:
    """Return a constant as code for parsed()."""
    return ast.unparse(node).replace("$", r"\x24")


def is_scalar(node: ast.expr | None, kinds: Container[object] = SCALARS) -> bool:
    return isinstance(node, ast.Constant) and type(node.value) in kinds


def is_name(node: ast.expr, *names: str) -> bool:
    return isinstance(node, ast.Name) and node.id in names


def has_star(nodes: list[ast.expr]) -> bool:
    return any(isinstance(node, ast.Starred) for node in nodes)


def count(root: ast.AST, *kinds: type) -> int:
    return sum(isinstance(node, kinds) for node in ast.walk(root))

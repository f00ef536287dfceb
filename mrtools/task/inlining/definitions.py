"""Compiling a changed copy of a function, which has the original's scopes and line numbers."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping
from contextlib import suppress
from types import CellType, CodeType, FunctionType
from typing import Any

from mrtools.plan.bytecode import nested_code
from mrtools.plan.syntax import is_def_of, quietly, text_of
from mrtools.task.inlining.syntax import OURS, parsed


class Definition:
    """A function's syntax tree. Raises LookupError unless its file still compiles to *code*."""

    def __init__(self, code: CodeType) -> None:
        self._code, nodes = code, []
        with suppress(SyntaxError, ValueError, RecursionError), quietly():
            self._module = ast.parse(text_of(code))
            nodes = list(ast.walk(self._module)) if code in self._compiled() else []
        self.node = [
            node for node in nodes if isinstance(node, ast.FunctionDef) and is_def_of(node, code)
        ].pop()

    @property
    def parameters(self) -> list[str]:
        """Return their names, or none unless each takes one argument by position."""
        args = self.node.args
        plain = not (args.vararg or args.kwarg or args.kwonlyargs)
        return [arg.arg for arg in (*args.posonlyargs, *args.args) if plain]

    def compile(self, parameters: list[str], body: list[ast.stmt], free: list[str]) -> CodeType:
        """Return code with other *parameters* and *body*, and further *free* variables."""
        name, names = OURS + "inlined", ", ".join(free)
        (shell,) = parsed(
            f"def _({names}):\n def {name}({', '.join(parameters)}): nonlocal {names}", self.node
        )
        shell.body[0].body += body
        # It stays in its class, so that private names and super() keep their meaning.
        self.node.args, self.node.body = shell.args, shell.body
        code = next(code for code in self._compiled() if code.co_name == name)
        return code.replace(co_name=self._code.co_name)

    def _compiled(self) -> Iterator[CodeType]:
        with quietly():
            module = compile(self._module, self._code.co_filename, "exec", dont_inherit=True)
        return nested_code(module)


def with_code(function: FunctionType, code: CodeType, free: Mapping[str, Any]) -> FunctionType:
    """Return a copy of *function* that runs *code*. Further variables are in *free*, or None."""
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or ()))
    closure = (
        cells[name] if name in cells else CellType(free.get(name)) for name in code.co_freevars
    )
    return FunctionType(code, function.__globals__, closure=tuple(closure))

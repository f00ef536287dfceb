"""Rewrites the statements at which a hook gives a pair."""

from __future__ import annotations

import ast
from enum import Enum, auto
from textwrap import indent
from typing import Any

from mrtools.task.inlining.syntax import (
    count,
    has_star,
    is_name,
    is_scalar,
    literal,
    parsed,
    with_blocks,
)

_FLUSH_IF_FULL = "if $len($keys) >= $batch: $batch = $flush()"
#: What Json.collect() does for one item. Each place remembers the type that it last had.
_COPY = """
if $type({item}) is not {kind}:
    if {may_be_tuple} and $type({item}) is $tuple:
        for $part in {item}:
            if $type($part) is not $str and $type($part) not in $scalars:
                {item} = $snapshot({item})
                break
    elif $type({item}) in $scalars: {kind} = $type({item})
    else: {item} = $snapshot({item})
"""
_BY_PROTOCOL = """
$line = $write({}, {})
$keys.append($line if $type($line) is $bytes else $bytes($memoryview($line)))
"""
#: A generator could not catch an error of ours, so it is carried past the hook's handlers.
_GUARDED = """
try:
{}
except $BaseException as $error:
    $errors.append($error)
    return $errors
"""
#: One look at the batch serves for a list that is short, or whose items are the keys and so take
#: no more room.
_QUICK_IF_LIST = """
$items = ...
if $type($items) is $list{}: $items
"""
_IS_SHORT = " and $len($items) <= $batch"


class Writes(Enum):
    """What the protocol writes."""

    JSON = auto()
    JSON_VALUES = auto()
    #: So it is called for each pair.
    UNKNOWN = auto()


class Rewriter:
    """*key* is a parameter that could hold text, and *emit* holds one that takes the pairs."""

    def __init__(
        self, function: ast.FunctionDef, key: str | None, emit: list[str], writes: Writes
    ) -> None:
        self._function, self._emit, self._writes = function, emit, writes
        self._pairs: dict[ast.stmt, list[ast.expr]] = {}
        self._find_pairs(function.body)
        self._catches = count(function, ast.ExceptHandler, ast.With) > 0
        keys, values = ([pair[side] for pair in self._pairs.values()] for side in (0, 1))
        self._has_constant = len(set(map(ast.dump, values))) == 1 and is_scalar(values[0])
        self.constant = ast.literal_eval(values[0]) if self._has_constant else None
        self.takes_key_texts = bool(
            key and all(is_name(each, key) for each in keys) and self._is_only_in_pairs(key)
        )
        self._encodes_keys = writes is Writes.JSON and not self.takes_key_texts
        #: The variables in which the new code remembers types.
        self.kinds: list[str] = []

    def is_safe(self) -> bool:
        """Return whether the function gives pairs only in ways that can be rewritten."""
        yields = count(self._function, ast.Yield, ast.YieldFrom)
        if self._emit:  # unlike a yield, a call can catch the error that a bad pair causes
            return not (yields or self._catches) and self._is_only_in_pairs(self._emit[0])
        return yields == len(self._pairs) > 0

    def rewritten(self, body: list[ast.stmt]) -> list[ast.stmt]:
        new: list[ast.stmt] = []
        for statement, following in zip(body, [*body[1:], None]):
            if statement in self._pairs:
                last = following not in self._pairs or self._catches
                new += self._appending(statement, _FLUSH_IF_FULL if last else "")
            else:
                new += self._with_checks(statement)
        return new

    def _is_only_in_pairs(self, parameter: str) -> bool:
        return ast.dump(self._function).count(repr(parameter)) == len(self._pairs) + 1

    def _find_pairs(self, body: list[ast.stmt]) -> list[ast.stmt]:
        for statement in body:
            with_blocks(statement, self._find_pairs)
            pair = self._items_given(statement.value) if isinstance(statement, ast.Expr) else []
            if len(pair) == 2 and not has_star(pair):
                self._pairs[statement] = pair
        return body

    def _items_given(self, node: ast.expr) -> list[ast.expr]:
        if isinstance(node, ast.Call) and is_name(node.func, *self._emit) and not node.keywords:
            return node.args
        if isinstance(node, ast.Yield) and isinstance(node.value, ast.Tuple):
            return node.value.elts
        return []

    def _with_checks(self, statement: ast.stmt) -> list[ast.stmt]:
        new = with_blocks(statement, self.rewritten)
        is_innermost = isinstance(new, ast.For) and count(statement, ast.For, ast.While) == 1
        if not is_innermost or set(ast.walk(statement)).isdisjoint(self._pairs):
            return [new]
        condition = "" if self._hands_items_on(statement) else _IS_SHORT
        start, choice = parsed(_QUICK_IF_LIST.format(condition), statement)
        quick = with_blocks(statement, self._without_checks)
        start.value = new.iter
        new.iter = quick.iter = choice.body[0].value
        choice.body = [*parsed(self._guarded(_FLUSH_IF_FULL), statement), quick]
        choice.orelse = [new]
        return [start, choice]

    def _without_checks(self, body: list[ast.stmt]) -> list[ast.stmt]:
        return [
            new
            for statement in body
            for new in (
                self._appending(statement)
                if statement in self._pairs
                else [with_blocks(statement, self._without_checks)]
            )
        ]

    def _hands_items_on(self, loop: Any) -> bool:
        pair = self._pairs.get(loop.body[0])
        if not pair or loop.body[1:] or self._writes is Writes.UNKNOWN:
            return False
        return (
            isinstance(loop.target, ast.Name)
            and is_name(pair[0], loop.target.id)
            and is_scalar(pair[1])
        )

    def _guarded(self, code: str) -> str:
        return _GUARDED.format(indent(code, " ")) if self._catches else code

    def _appending(self, statement: ast.stmt, then: str = "") -> list[ast.stmt]:
        key, value = self._pairs[statement]
        parts = _Parts(self.kinds)
        first = (parts.copy_of if self._encodes_keys else parts.held)(key)
        appends = [f"$keys.append({first})"]
        if self._writes is Writes.UNKNOWN:
            appends = [_BY_PROTOCOL.format(first, parts.held(value))]
        elif not self._has_constant:
            appends.append(f"$values.append({parts.copy_of(value)})")
        # Working out a later part may change an earlier one, so all come before any copy.
        holds = [f"${number} = ..." for number in range(len(parts.sources))]
        ours = self._guarded("\n".join([*parts.copies, *appends, then]))
        new = parsed("\n".join([*holds, ours]), statement)
        for assignment, source in zip(new, parts.sources):
            assignment.value = source
        return new


class _Parts:
    """The expressions in a pair, each held in a variable, and the code that copies them."""

    def __init__(self, kinds: list[str]) -> None:
        self._kinds = kinds
        self.sources: list[ast.expr] = []
        self.copies: list[str] = []

    def held(self, node: ast.expr) -> str:
        self.sources.append(node)
        return f"${len(self.sources) - 1}"

    def copy_of(self, node: ast.expr, *, outermost: bool = True) -> str:
        """Return code for a copy of *node*. A tuple, list or dict written out needs none itself."""
        if isinstance(node, (ast.Tuple, ast.List)) and not has_star(node.elts):
            items = "".join(f"{self.copy_of(item, outermost=False)}," for item in node.elts)
            return f"({items})" if outermost else f"[{items}]"
        if isinstance(node, ast.Dict) and all(is_scalar(name, {str}) for name in node.keys):
            entries = (
                f"{literal(name)}: {self.copy_of(item, outermost=False)}"
                for name, item in zip(node.keys, node.values)
            )
            return f"{{{', '.join(entries)}}}"
        if is_scalar(node):
            return literal(node)
        item, kind = self.held(node), f"kind{len(self._kinds)}"
        self._kinds.append(kind)
        self.copies.append(_COPY.format(item=item, kind="$" + kind, may_be_tuple=outermost))
        return item

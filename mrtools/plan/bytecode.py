"""What one function does and names, as its bytecode shows."""

from __future__ import annotations

import dis
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType, FunctionType
from typing import NamedTuple

_TAKE_ATTRIBUTES, SEARCHED = ("LOAD_ATTR", "LOAD_METHOD"), "in"
_MUTATORS = {"add", "append", "appendleft", "extend", "pop", "setdefault", "update", "heappush"}


def nested_code(code: CodeType) -> Iterator[CodeType]:
    """Yield *code* and that of every function, class and comprehension inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


class Summary(NamedTuple):
    sets_attributes: bool
    sets_globals: bool
    #: It assigns to a variable of an enclosing function.
    sets_enclosed: bool
    #: It changes a container that is not in a local variable.
    mutates: bool
    #: The modules that it imports, with a dot before each that is relative.
    imports: frozenset[str]
    names: frozenset[str]


@lru_cache(maxsize=1024)
def summary_of(code: CodeType) -> Summary:
    parts = list(nested_code(code))
    opcodes = {opcode for part in parts for opcode in part.co_code[::2]}
    sets_enclosed = dis.opmap["STORE_DEREF"] in opcodes and any(
        op.opname == "STORE_DEREF" and op.argval in code.co_freevars
        for part in parts
        for op in dis.get_instructions(part)
    )
    names = _names_in(code)
    suspect = dis.opmap["STORE_SUBSCR"] in opcodes or not _MUTATORS.isdisjoint(names)
    mutates = suspect and any(map(_mutates, parts))
    sets_globals = any(dis.opmap[op] in opcodes for op in ("STORE_GLOBAL", "DELETE_GLOBAL"))
    sets_attributes = dis.opmap["STORE_ATTR"] in opcodes
    importers = parts if dis.opmap["IMPORT_NAME"] in opcodes else []
    imports = frozenset(name for part in importers for name in _imported_by(part))
    return Summary(sets_attributes, sets_globals, sets_enclosed, mutates, imports, names)


@lru_cache(maxsize=1024)
def _names_in(code: CodeType) -> frozenset[str]:
    return frozenset(name for part in nested_code(code) for name in part.co_names)


def _imported_by(code: CodeType) -> Iterator[str]:
    ops = [op for op in dis.get_instructions(code) if op.opname != "EXTENDED_ARG"]
    for level, op in zip(ops, ops[2:]):
        if op.opname == "IMPORT_NAME":
            yield "." * bool(level.argval) + op.argval


def _mutates(code: CodeType) -> bool:
    ops = list(dis.get_instructions(code))
    return any(
        (op.opcode in dis.hasname and op.argval in _MUTATORS)
        or then.opname in ("STORE_SUBSCR", "DUP_TOP_TWO")
        or (then.opname, then.arg) == ("COPY", 2)  # how x[key] += 1 begins
        for owner, op, then in zip(ops, ops[1:], ops[2:])
        if "FAST" not in owner.opname and owner.opname.startswith(("LOAD", "BINARY"))
        if op.opname != "COPY"
    )


def names_used(function: FunctionType) -> frozenset[str]:
    """Return the global names and attributes that a function mentions."""
    return _names_in(function.__code__)


@lru_cache(maxsize=1024)
def uses_in(code: CodeType) -> dict[str, set[str]]:
    """Return what follows each name in *code*: an attribute, SEARCHED or, if neither, nothing.

    The class in super(Class, self) is left out.
    """
    ops = [op for part in nested_code(code) for op in dis.get_instructions(part)]
    uses = defaultdict(set)
    for before, op, then in zip([ops[-1], *ops], ops, ops[1:]):
        if op.opcode in dis.hasname and (before.argval, op.opname) != ("super", "LOAD_GLOBAL"):
            other = SEARCHED if then.opname == "CONTAINS_OP" else ""
            uses[op.argval].add(then.argval if then.opname in _TAKE_ATTRIBUTES else other)
    return uses

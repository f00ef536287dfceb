"""Reads a job's bytecode to learn whether it could notice a shortcut.

Every doubt is settled against the shortcut, so a wrong guess costs only time.
"""

from __future__ import annotations

import dis
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from inspect import CO_OPTIMIZED
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

_CONSTANTS = (str, bytes, int, float, bool, type(None), frozenset, re.Pattern, BuiltinFunctionType)
_CONTAINERS = (list, dict, set)
_CONTEXT_NAMES = {
    *("environ", "getenv", "jobconf_from_env", "getcwd", "getpid"),
    *("seed", "Random", "RandomState", "default_rng"),
}
_TASK_NAMES = {*_CONTEXT_NAMES, "running_task", "random", "stdin"}
_WAYS_OUT = {"__class__", "type", "globals", "os", "sys", "random", "exec", "eval", "__import__"}
_MUTATORS = {"add", "append", "appendleft", "extend", "pop", "setdefault", "update", "heappush"}


def _is_library(module: str | None) -> bool:
    return (module or "").partition(".")[0] in ("mrjob", "mrtools", "builtins", "collections")


def nested_code(code: CodeType) -> Iterator[CodeType]:
    """Yield *code* and that of every function, class and comprehension inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


class _Summary(NamedTuple):
    sets_attributes: bool
    #: It assigns to a global, or to a variable of an enclosing function.
    sets_variables: bool
    #: It changes a container that is not in a local variable.
    mutates: bool
    imports: bool
    names: frozenset[str]


@lru_cache(maxsize=1024)
def _summary(code: CodeType) -> _Summary:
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
    sets_variables = sets_enclosed or dis.opmap["STORE_GLOBAL"] in opcodes
    sets_attributes, imports = (dis.opmap[op] in opcodes for op in ("STORE_ATTR", "IMPORT_NAME"))
    return _Summary(sets_attributes, sets_variables, mutates, imports, names)


@lru_cache(maxsize=1024)
def _names_in(code: CodeType) -> frozenset[str]:
    return frozenset(name for part in nested_code(code) for name in part.co_names)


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


def _reachable(roots: Iterable[Any], job: object) -> Iterator[Any]:
    """Yield *roots* and what their code names, following the user's own functions."""
    pending, seen = list(roots), set()
    while pending:
        item = pending.pop()
        if isinstance(item, (MethodType, staticmethod, classmethod)):
            item = item.__func__
        if id(item) in seen or item is job:
            continue
        seen.add(id(item))
        if isinstance(item, partial):
            pending += [item.func, *item.args, *item.keywords.values()]
        elif isinstance(item, BuiltinFunctionType) and isinstance(item.__self__, _CONTAINERS):
            pending.append(item.__self__)
        elif isinstance(item, tuple):
            pending += item[:100]
        elif isinstance(item, FunctionType) and _is_library(item.__globals__.get("__name__")):
            pending.append(vars(item).get("__wrapped__"))
            if item.__name__ == "jobconf_from_env":  # under whatever name it was imported
                yield item
        elif isinstance(item, FunctionType):
            yield item
            pending += _named_by(item, job)
            with suppress(ValueError):  # a cell that is not filled yet
                pending += [cell.cell_contents for cell in item.__closure__ or ()]
        else:
            yield item


def _named_by(function: FunctionType, job: object) -> list[Any]:
    scopes = [function.__globals__, vars(job), *map(vars, type(job).__mro__[:-1])]
    names = names_used(function) - {"options"}
    found = [scope[name] for name in names for scope in scopes if name in scope]
    return [*found, *(function.__defaults__ or ())]


def keeps_state(function: object, job: object) -> bool:
    """Return whether one call of *function* seems to leave something for the next."""
    reached = list(_reachable([function], job))
    summaries = [_summary(item.__code__) for item in reached if isinstance(item, FunctionType)]
    shares_container = any(isinstance(item, _CONTAINERS) for item in reached)
    return any(isinstance(item, Iterator) for item in reached) or any(
        summary.sets_attributes or summary.sets_variables or (shares_container and summary.mutates)
        for summary in summaries
    )


def ignores_its_task(functions: Iterable[object], job: object) -> bool:
    """Return whether neither *functions* nor the job's set-up look at the task they are in."""
    for item in _reachable([*functions, *overriding_methods(job)], job):
        if isinstance(item, FunctionType):
            if not _TASK_NAMES.isdisjoint(names_used(item)):
                return False
        elif not _is_standard(item):
            return False
    return True


def _is_standard(item: object) -> bool:
    """Return whether *item* is data, a class or a module that holds no code of the user's."""
    owner = item if isinstance(item, (type, ModuleType)) else type(item)
    name = owner.__name__ if isinstance(owner, ModuleType) else owner.__module__
    file = getattr(sys.modules.get(name), "__file__", None)
    if file is None:
        return name in sys.builtin_module_names
    stdlib = os.path.dirname(os.__file__)
    return _is_library(name) or (file.startswith(stdlib) and "-packages" not in file)


def overriding_methods(job: object) -> list[object]:
    """Return what the job's classes put in place of MRJob's methods and protocols."""
    mrjob_class = next(base for base in type(job).__mro__ if base.__module__ == "mrjob.job")
    return [
        value
        for base in type(job).__mro__[:-1]
        for name, value in vars(base).items()
        if base is not mrjob_class and callable(value) and hasattr(mrjob_class, name)
        if name not in ("configure_args", "steps")
    ]


def is_self_contained(functions: Iterable[object], job: object) -> bool:
    """Return whether *functions* touch nothing that another task in this process could see."""
    for item in _reachable(functions, job):
        if isinstance(item, FunctionType):
            summary = _summary(item.__code__)
            if summary.sets_variables or summary.imports or vars(item).keys() - {"__wrapped__"}:
                return False
            if not _WAYS_OUT.isdisjoint(summary.names):
                return False
        elif isinstance(item, ModuleType):
            if item.__name__ not in ("re", "json", "math", "string", "itertools", "collections"):
                return False
        elif isinstance(item, type):
            if not _is_library(item.__module__):
                return False
        elif not isinstance(item, _CONSTANTS):
            return False
    return True


def depends_on_context(module_code: CodeType) -> bool:
    """Return whether importing a module reads the environment or sets up random numbers."""
    return any(
        op.opname.startswith("LOAD") and op.opcode in dis.hasname and op.argval in _CONTEXT_NAMES
        for part in nested_code(module_code)
        if not part.co_flags & CO_OPTIMIZED and not _CONTEXT_NAMES.isdisjoint(part.co_names)
        for op in dis.get_instructions(part)
    )

"""Follows the names in a job's code to learn whether it could notice a shortcut.

Every doubt is settled against the shortcut, so a wrong guess costs only time.
"""

from __future__ import annotations

import dis
import os
import sys
import types
from collections.abc import Callable, Iterable, Iterator, Set
from contextlib import suppress
from functools import partial
from inspect import CO_OPTIMIZED
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from mrtools.mrjob_private.job import HOOK_NAMES
from mrtools.plan.bytecode import names_used, nested_code, summary_of, uses_in

CONTAINERS = (list, dict, set)
_CODE = (FunctionType, MethodType, staticmethod, classmethod, partial)
#: Their code is taken on trust.
LIBRARIES = {"mrjob", "mrtools", "builtins", "collections"}
_CONTEXT_NAMES = {
    *("environ", "getenv", "jobconf_from_env", "getcwd", "getpid"),
    *("seed", "Random", "RandomState", "default_rng"),
}
_TASK_NAMES = {*_CONTEXT_NAMES, "running_task", "random", "stdin", "import_module", "__import__"}
# Nodes may have a Python with neither of these.
_STANDARD_LIBRARY: Set[str] = getattr(sys, "stdlib_module_names", frozenset())
_LAZY_IMPORT = getattr(types, "LazyImportType", ())


def is_among(module: str | None, packages: Set[str]) -> bool:
    """Return whether *module* is one of *packages*, or in one."""
    return module in packages or (module or "").partition(".")[0] in packages


def named_by(item: Any, job: object, but: Set[str] = frozenset()) -> list[Any]:
    """Return what *item* mentions or encloses, if it is a function."""
    if not isinstance(item, FunctionType):
        return []
    scopes = [item.__globals__, vars(job), *map(vars, classes_of(job))]
    names: Set[str] = names_used(item)
    names = (uses_in(item.__code__).keys() if "super" in names else names) - {"options", *but}
    found = [scope[name] for name in names for scope in scopes if name in scope]
    defaults = *(item.__defaults__ or ()), *(item.__kwdefaults__ or {}).values()
    return [*found, *defaults, *_enclosed(item)]


def reachable(
    roots: Iterable[Any],
    job: object,
    trusted: Set[str] = LIBRARIES,
    leads_to: Callable[[Any, object], list[Any]] = named_by,
) -> Iterator[Any]:
    """Yield *roots* and what each thing *leads_to*, but nothing within *trusted* modules."""
    pending, seen = list(roots), {}
    while pending:
        item = pending.pop()
        if id(item) in seen or item is job:
            continue
        seen[id(item)] = item  # held, so that nothing else gets its id
        if isinstance(item, (MethodType, staticmethod, classmethod)):
            pending += [item.__func__, *_users_among([_owner(item, job)], job)]
        elif isinstance(item, property):
            pending += [item.fget, item.fset]
        elif isinstance(item, partial):
            pending += [item.func, *item.args, *item.keywords.values()]
        elif isinstance(item, BuiltinFunctionType) and not isinstance(item.__self__, ModuleType):
            pending.append(item.__self__)
        elif isinstance(item, tuple):
            pending += item[:100]
        elif isinstance(item, _LAZY_IMPORT) and _is_standard_name(repr(item).split("'")[1]):
            pending.append(item.resolve())  # any other might act on being imported here
        elif isinstance(item, FunctionType) and is_among(item.__globals__.get("__name__"), trusted):
            pending += _users_among([*vars(item).values(), *_enclosed(item)], job)
            if item.__name__ == "jobconf_from_env":  # under whatever name it was imported
                yield item
        else:
            yield item
            pending += leads_to(item, job)


def _owner(method: Any, job: object) -> object:
    """Return what a method is called on. mrjob's own class methods change nothing."""
    if not isinstance(method, classmethod):
        return getattr(method, "__self__", None)
    is_ours = is_among(getattr(method.__func__, "__module__", None), LIBRARIES)
    return None if is_ours else classes_of(job)[0]


def _enclosed(function: FunctionType) -> Iterator[Any]:
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):
        with suppress(ValueError):  # it is not filled yet
            if name != "__class__":  # which is there for super()
                yield cell.cell_contents


def _users_among(held: list[Any], job: object) -> Iterator[Any]:
    """Yield what the user may have handed to code of ours, such as a mapper to aggregate()."""
    seen = {id(job)}
    for item in held:
        if id(item) in seen:
            continue
        seen.add(id(item))
        if isinstance(item, _CODE) or not _is_standard(item):
            yield item
        elif isinstance(item, dict):
            held += item.values()
        elif is_among(type(item).__module__, {"mrtools"}):
            held += getattr(item, "__dict__", {}).values()


def classes_of(job: object) -> tuple[type, ...]:
    """Return the class of *job*, or *job* if it is a class, and its bases."""
    return (job if isinstance(job, type) else type(job)).__mro__[:-1]


def keeps_state(function: object, job: object) -> bool:
    """Return whether one call of *function* seems to leave something for the next."""
    reached = list(reachable([function], job))
    summaries = [summary_of(item.__code__) for item in reached if isinstance(item, FunctionType)]
    shares_container = any(isinstance(item, CONTAINERS) for item in reached)
    return any(isinstance(item, (Iterator, _LAZY_IMPORT)) for item in reached) or any(
        summary.sets_attributes
        or summary.sets_globals
        or summary.sets_enclosed
        or (shares_container and summary.mutates)
        for summary in summaries
    )


def ignores_its_task(
    functions: Iterable[object], job: object, also: Set[str] = frozenset()
) -> bool:
    """Return whether neither *functions* nor the job's set-up look at the task they are in."""
    for item in reachable([*functions, *overriding_methods(job)], job):
        if isinstance(item, FunctionType):
            summary = summary_of(item.__code__)
            imports_unread_code = not all(map(_is_standard_name, summary.imports))
            if imports_unread_code or summary.names & {*_TASK_NAMES, *also}:
                return False
        elif item is os.environ or isinstance(item, _LAZY_IMPORT) or not _is_standard(item):
            return False
    return True


def _is_standard_name(module: str) -> bool:
    return is_among(module, _STANDARD_LIBRARY) or is_among(module, LIBRARIES)


def _is_standard(item: object) -> bool:
    """Return whether *item* is data, a class or a module that holds no code of the user's."""
    owner = item if isinstance(item, (type, ModuleType)) else type(item)
    name = owner.__name__ if isinstance(owner, ModuleType) else owner.__module__
    file = getattr(sys.modules.get(name), "__file__", None)
    if file is None:
        return name in sys.builtin_module_names
    stdlib = os.path.dirname(os.__file__)
    return is_among(name, LIBRARIES) or (file.startswith(stdlib) and "-packages" not in file)


def hooks_of(step: Any, role: str = "") -> list[Any]:
    """Return what an MRStep has for one role, or for all."""
    return [step[name] for name in HOOK_NAMES if name.startswith(role)]


def overriding_methods(job: object) -> list[object]:
    """Return what the job puts in place of its bases' protocols and methods, hooks aside."""
    ours = [base for base in classes_of(job) if is_among(base.__module__, LIBRARIES)]
    replaceable = {name for base in ours for name in vars(base)}
    replaceable -= {"configure_args", "steps", *HOOK_NAMES}
    own = (vars(base) for base in classes_of(job) if base not in ours)
    return [*_users_among([each[name] for each in own for name in replaceable & {*each}], job)]


def depends_on_context(module_code: CodeType) -> bool:
    """Return whether importing a module reads the environment or sets up random numbers."""
    return any(
        op.opname.startswith("LOAD") and op.opcode in dis.hasname and op.argval in _CONTEXT_NAMES
        for part in nested_code(module_code)
        if not part.co_flags & CO_OPTIMIZED and not _CONTEXT_NAMES.isdisjoint(part.co_names)
        for op in dis.get_instructions(part)
    )

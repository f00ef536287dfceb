"""Faults that show in a job's code, without running it."""

import ast
import inspect
import os
import re
import textwrap
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from itertools import chain
from types import CodeType, FunctionType
from typing import Any

from mrjob.job import MRJob
from mrjob.step import MRStep

from mrtools.mrjob_private.job import HOOK_NAMES
from mrtools.plan.bytecode import nested_code
from mrtools.soundness.report import Finding

_SETTINGS = (
    *("INPUT_PROTOCOL", "INTERNAL_PROTOCOL", "OUTPUT_PROTOCOL", "SORT_VALUES", "JOBCONF"),
    *("FILES", "ARCHIVES", "PARTITIONER"),
)
_METHODS = (*HOOK_NAMES, "steps", "configure_args")
#: What other frameworks, and older versions of mrjob, call the parts of a hook's name.
_SYNONYMS = {
    "map": "mapper",
    "reduce": "reducer",
    "combine": "combiner",
    "options": "args",
    **dict.fromkeys(["setup", "start", "begin", "initial", "initialize", "initialise"], "init"),
    **dict.fromkeys(["cleanup", "close", "end", "finish", "teardown", "finally"], "final"),
    **dict.fromkeys(["finalize", "finalise"], "final"),
}


def locate(function: Any) -> tuple[str, str | None]:
    """Return the name of a function, and its file and line."""
    function = inspect.unwrap(getattr(function, "func", function))
    name = getattr(function, "__qualname__", type(function).__name__).rpartition("<locals>.")[2]
    code = getattr(function, "__code__", None)
    return name, code and _place(code)


def _place(code: CodeType) -> str:
    return f"{short_path(code.co_filename)}:{code.co_firstlineno}"


def short_path(path: str) -> str:
    return path.removeprefix(os.getcwd() + os.sep)


def hook_of(job: MRJob, step: int, hook: str) -> tuple[str, str | None]:
    """Return the name and the place of whatever plays a hook's part."""
    described, role = job.steps()[step], hook.partition("_")[0]
    if command := described[f"{role}_cmd"]:
        return f"{role}_cmd {command!r}", None
    for name in (
        hook,
        f"{role}_raw" if role == "mapper" else role,
        f"{role}_final",
        f"{role}_init",
    ):
        if described[name] and getattr(described[name], "__module__", "") != "mrjob.step":
            return locate(described[name])
    return f"{type(job).__name__}.{role}", None


def faults_in_code(job: MRJob) -> list[Finding]:
    return [*_unused_hooks(job), *_stranded_hooks(job), *_dropped_generators(job)]


def mentions(job: MRJob) -> set[str]:
    """Return the names and strings in a job's methods, and in the functions beside them."""
    return _words_in(_code_around(job))


def _own_classes(job: MRJob) -> list[type]:
    theirs = ("builtins", "mrjob", "mrtools")
    return [base for base in type(job).__mro__ if base.__module__.partition(".")[0] not in theirs]


def _methods(job: MRJob) -> dict[str, FunctionType]:
    members = {n: m for base in reversed(_own_classes(job)) for n, m in vars(base).items()}
    return {name: function for name, m in members.items() if (function := _function_in(m))}


def _function_in(member: Any) -> FunctionType | None:
    for wrapping in ("__func__", "fget", "func"):  # as in staticmethod and cached_property
        member = getattr(member, wrapping, member)
    member = inspect.unwrap(member) if callable(member) else member
    return member if isinstance(member, FunctionType) else None


def _code_around(job: MRJob) -> list[CodeType]:
    members = (member for base in _own_classes(job) for member in vars(base).values())
    functions = list(filter(None, map(_function_in, members)))
    functions += [
        value
        for module, scope in {f.__module__: f.__globals__ for f in functions}.items()
        for value in scope.values()
        if isinstance(value, FunctionType) and value.__module__ == module
    ]
    return [code for function in functions for code in nested_code(function.__code__)]


def _unused_hooks(job: MRJob) -> Iterator[Finding]:
    used = mentions(job) | {getattr(hook, "__name__", "") for _, hook in _hooks(job)}
    for base in _own_classes(job):
        for name, member in vars(base).items():
            if name in used or name.startswith("_"):
                continue
            function = _function_in(member)
            place = locate(function) if function else (f"{base.__name__}.{name}", None)
            if name in HOOK_NAMES:
                if base is type(job) and _is_left_out(job, name):
                    yield Finding("unused-hook", None, *place, f"steps() does not list {name}.")
            elif not _is_inherited(job, name):
                meant = _meant(name, _METHODS if function else _SETTINGS)
                if meant and meant not in vars(base):
                    detail = f"Nothing uses {name}. Did you mean {meant}?"
                    yield Finding("unused-hook", None, *place, detail)


def _stranded_hooks(job: MRJob) -> Iterator[Finding]:
    """Yield a finding for each hook that its indentation has put outside the class."""
    codes, hooks = _code_around(job), [_function_in(hook) for _, hook in _hooks(job)]
    named = {name for code in codes for name in code.co_names} | set(_methods(job))
    local_classes = (code for code in codes if not code.co_flags & inspect.CO_OPTIMIZED)
    claimed = [*(hook.__code__ for hook in hooks if hook), *chain(*map(nested_code, local_classes))]
    for code in codes:
        name = code.co_name
        looks_like_one = name in HOOK_NAMES and code.co_varnames[:1] == ("self",)
        if looks_like_one and name not in named and code not in claimed:
            detail = f"{name} is not a method of {type(job).__name__}. Check its indentation."
            yield Finding("unused-hook", None, name, _place(code), detail)


def _is_inherited(job: MRJob, name: str) -> bool:
    bases = type(job).__mro__
    return any(name in vars(b) for b in bases if b.__module__.startswith(("mrjob.", "mrtools.")))


def _is_left_out(job: MRJob, name: str) -> bool:
    # A subclass may well drop a base's hook, and a step that lacks a combiner is only slower.
    own = vars(type(job))
    return (
        name in own
        and "steps" in own
        and "super" not in _words_in(nested_code(inspect.unwrap(own["steps"]).__code__))
        and not name.startswith("combiner")
        and not any(_is_same(hook, own[name]) for _, hook in _hooks(job))
    )


def _is_same(hook: Any, function: Any) -> bool:
    return getattr(hook, "__func__", hook) is function


def _hooks(job: MRJob) -> list[tuple[int, Any]]:
    steps = [(n, step) for n, step in enumerate(job.steps()) if isinstance(step, MRStep)]
    return [(number, step[name]) for number, step in steps for name in HOOK_NAMES if step[name]]


def _meant(name: str, names: tuple[str, ...]) -> str | None:
    """Return the one of *names* that *name* is a slip for."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", name)
    if any(map(str.isdigit, words)):
        return None  # such as a reducer2 that is no longer used
    spoken = sorted(_SYNONYMS.get(word.lower(), word.lower()) for word in words)
    if name in ("setup", "cleanup") and names is _METHODS:  # as in Hadoop's Java API
        spoken = sorted(["mapper", *spoken])
    for known in names:
        if spoken == sorted(known.lower().split("_")):
            return known
    slips = {known: _slips(name.lower(), known.lower()) for known in names}
    nearest = min(slips, key=slips.__getitem__)
    same_case = name.isupper() == nearest.isupper()
    return nearest if same_case and slips[nearest] <= (2 if len(nearest) > 5 else 1) else None


def _slips(one: str, other: str) -> int:
    """Return how many letters must be dropped or added to turn one name into the other."""
    shared = sum(block.size for block in SequenceMatcher(None, one, other).get_matching_blocks())
    return len(one) + len(other) - 2 * shared


def _words_in(codes: Iterable[CodeType]) -> set[str]:
    return {w for code in codes for w in (*code.co_names, *code.co_consts) if isinstance(w, str)}


def _dropped_generators(job: MRJob) -> Iterator[Finding]:
    """Yield a finding for each statement that calls a generator method and drops the result."""
    functions = _methods(job)
    generators = {name for name, f in functions.items() if inspect.isgeneratorfunction(f)}
    for function in functions.values():
        if generators.isdisjoint(function.__code__.co_names):
            continue
        for called in _calls_as_statements(function):
            if called in generators:
                step = next((n + 1 for n, hook in _hooks(job) if _is_same(hook, function)), None)
                detail = f"It calls self.{called}(), which yields, and drops the records."
                yield Finding("not-yielded", step, *locate(function), detail)


def _calls_as_statements(function: FunctionType) -> list[str]:
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(function)))
    except OSError, SyntaxError:
        return []
    calls = [n.value for n in ast.walk(tree) if isinstance(n, ast.Expr)]
    targets = [call.func for call in calls if isinstance(call, ast.Call)]
    return [
        target.attr
        for target in targets
        if isinstance(target, ast.Attribute) and getattr(target.value, "id", "") == "self"
    ]

"""The data that a job's code can reach and that outlives the job, such as a global list."""

from __future__ import annotations

import datetime
import logging
import operator
import re
import sys
from collections import defaultdict
from collections.abc import Iterable
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

from mrtools.plan.bytecode import SEARCHED, summary_of, uses_in
from mrtools.plan.effects import CONTAINERS, LIBRARIES, is_among, named_by, reachable

_ATOMS = {str, bytes, int, float, bool, type(None)}
_FUNCTIONS = FunctionType, BuiltinFunctionType
_CONSTANTS = (
    *(*_ATOMS, frozenset, range, re.Pattern, re.RegexFlag),
    *(datetime.date, datetime.timedelta, operator.itemgetter, operator.attrgetter),
)
#: Those that have any state at all keep it behind one of the _SETTINGS.
_STATELESS = {
    *("ast", "base64", "binascii", "bisect", "bz2", "cmath", "codecs", "collections", "copy"),
    *("csv", "datetime", "difflib", "email", "fnmatch", "fractions", "functools", "gzip"),
    *("hashlib", "heapq", "html", "io", "ipaddress", "itertools", "json", "lzma", "math", "numpy"),
    *("operator", "pathlib", "re", "shlex", "statistics", "string", "struct", "tarfile"),
    *("textwrap", "time", "ujson", "unicodedata", "urllib.parse", "xml", "xml.etree.ElementTree"),
    *("zipfile", "zlib"),
}
_SETTINGS = {
    *("add_alias", "add_charset", "add_codec", "field_size_limit", "random", "register"),
    *("register_dialect", "register_error", "register_namespace", "set_printoptions"),
    *("setbufsize", "seterr", "seterrcall"),
}
_CLOSED = {*LIBRARIES, *_STATELESS, *(f"_{name}" for name in _STATELESS)}
#: What a job may use of other modules. A worker puts the environment and the streams back.
_HARMLESS = {
    "os": {"environ", "getenv", "path", "sep"},
    "sys": {"stderr", "stdout", "maxsize", "float_info"},
}
_LOGGING = {"debug", "info", "warning", "error", "exception", "critical", "log"}
_WAYS_OUT = {
    *("__class__", "type", "globals", "exec", "eval", "__import__"),
    *("getattr", "vars", "__dict__"),
    *_SETTINGS,
}
#: To compare more items than this takes about as long as to start a process.
_MOST_ITEMS = 30_000


def shared_data(functions: Iterable[object], job: object) -> list[Any] | None:
    """Return what *functions* reach that could change, or None unless all of it can be put back."""
    shared, room = [], _MOST_ITEMS
    for item in reachable(functions, job, _CLOSED, _leads_to):
        if isinstance(item, FunctionType):
            if is_closed(item):
                continue
            if not _stays_in_sight(item):
                return None
            if summary_of(item.__code__).sets_globals:
                shared.append(item.__globals__)
        elif not is_constant(item):
            room -= len(item) if isinstance(item, CONTAINERS) else 1
            if room < 0 or not _is_plain_data(item):
                return None
            shared.append(item)
    return shared


def _stays_in_sight(function: FunctionType) -> bool:
    summary = summary_of(function.__code__)
    has_attributes = vars(function).keys() - {"__wrapped__"}
    named = map(function.__globals__.get, summary.names)
    unaliased = {item.__name__ for item in named if isinstance(item, _FUNCTIONS)}
    strays = summary.sets_enclosed or summary.imports or (summary.names | unaliased) & _WAYS_OUT
    return not (strays or has_attributes)


def is_constant(item: object) -> bool:
    if isinstance(item, ModuleType):
        return item.__name__ in _STATELESS
    is_definition = isinstance(item, (type, BuiltinFunctionType))
    return is_closed(item) if is_definition else isinstance(item, _CONSTANTS)


def is_closed(definition: object) -> bool:
    """Return whether a class or function is from a library that keeps no state."""
    if isinstance(definition, FunctionType):  # a decorator may have copied __module__
        return is_among(definition.__globals__.get("__name__"), _CLOSED)
    return is_among(definition.__module__, _CLOSED)


def _is_plain_data(item: object) -> bool:
    """Return whether all that *item* holds is in its items and attributes."""
    if isinstance(item, CONTAINERS):
        return is_closed(type(item))
    return isinstance(item, type) or (
        hasattr(item, "__dict__") and not any(map(is_closed, type(item).__mro__[:-1]))
    )


def contents(item: Any) -> list[Any]:
    """Return the items and the attributes of something that shared_data() found."""
    items = [*item] if isinstance(item, CONTAINERS) else []
    items += item.values() if isinstance(item, dict) else ()
    attributes = getattr(item, "__dict__", {})
    return [*items, *attributes, *attributes.values()]


def _leads_to(item: Any, job: object) -> list[Any]:
    if isinstance(item, FunctionType):
        return [] if is_closed(item) else _named_by(item, job)
    if is_constant(item):
        return []
    if isinstance(item, type):
        members = (v for name, v in vars(item).items() if callable(v) or not name.startswith("__"))
        return [*members, *item.__bases__]
    held = [part for part in contents(item) if type(part) not in _ATOMS]
    return [*held, type(item), item.default_factory if isinstance(item, defaultdict) else None]


def _named_by(function: FunctionType, job: object) -> list[Any]:
    """As named_by(), less what is only searched, and of a module only the attributes taken."""
    uses = uses_in(function.__code__)
    settled = {name for name in uses if uses[name] == {SEARCHED}}
    # Searching anything but a container may run code, or use an iterator up.
    searched = named_by(function, job, but=uses.keys() - settled) if settled else []
    found = [item for item in searched if type(item) not in CONTAINERS]
    for name in uses.keys() & function.__globals__.keys():
        item = function.__globals__[name]
        if (harmless := _harmless_in(item)) is not None:
            taken = uses[name] - harmless
            if taken <= (vars(item).keys() if isinstance(item, ModuleType) else set()):
                settled.add(name)
                found += map(vars(item).get, taken)
    return [*found, *named_by(function, job, but=settled)]


def _harmless_in(item: object) -> set[str] | None:
    if isinstance(item, ModuleType):
        return None if is_constant(item) else _HARMLESS.get(item.__name__, set())
    is_logger = type(item) in (logging.Logger, logging.RootLogger)
    return _LOGGING if is_logger and not _holds_stderr(item) else None


def _holds_stderr(logger: Any) -> bool:
    """Return whether *logger* would go on writing to this task's stderr."""
    streams = (getattr(handler, "stream", None) for handler in logger.handlers)
    return sys.stderr in streams or bool(logger.parent and _holds_stderr(logger.parent))

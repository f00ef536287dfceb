"""Control of a task's random numbers and clock, so that only a new attempt changes them."""

import ctypes
import gc
import random
import sys
import time
import zlib
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from typing import Any

#: Changes every field of a date and a time.
_LATER = timedelta(days=402, hours=5, minutes=17, seconds=23).total_seconds()


def reseed(generators: list[Any], text: str) -> None:
    """Put Python's and NumPy's generators, and *generators*, in a state that *text* decides."""
    number = zlib.crc32(text.encode(errors="replace"))
    shared = filter(None, [random, sys.modules.get("numpy.random")])
    for generator in (*shared, *generators):
        if hasattr(generator, "seed"):
            generator.seed(number)
        else:
            generator.bit_generator.state = type(generator.bit_generator)(number).state


def generators_of(job: object) -> list[Any]:
    """Return the random generators that a job keeps in attributes or in its module."""
    scopes = [vars(job), *map(vars, type(job).__mro__)]
    scopes += {
        id(value.__globals__): value.__globals__
        for value in vars(type(job)).values()
        if hasattr(value, "__code__")
    }.values()
    return [
        value
        for scope in scopes
        for value in scope.values()
        if isinstance(value, random.Random) or type(value).__name__ in ("Generator", "RandomState")
        if hasattr(value, "random")
    ]


def shared_state() -> object:
    """Return something that changes when Python's or NumPy's own generator is used."""
    numpy = sys.modules.get("numpy.random")
    state = numpy.get_state() if numpy else ()
    return random.getstate(), [bytes(part) if hasattr(part, "shape") else part for part in state]


def move_clock(attempt: int) -> None:
    """Make time and datetime tell a later time in this process."""
    seconds, nanoseconds, shift = time.time, time.time_ns, attempt * _LATER
    local, universal, format_time = time.localtime, time.gmtime, time.strftime
    time.time = lambda: seconds() + shift
    time.time_ns = lambda: nanoseconds() + int(shift * 1e9)
    time.localtime = lambda at=None: local(time.time() if at is None else at)
    time.gmtime = lambda at=None: universal(time.time() if at is None else at)
    time.strftime = lambda text, at=None: format_time(text, at or time.localtime())
    _set_method(date, "today", lambda kind: kind.fromtimestamp(time.time()))
    _set_method(datetime, "now", lambda kind, tz=None: kind.fromtimestamp(time.time(), tz))
    _set_method(datetime, "utcnow", lambda kind: kind.now(UTC).replace(tzinfo=None))


def _set_method(kind: type, name: str, method: Callable[..., Any]) -> None:
    # datetime reads the clock in C and refuses setattr. A subclass in its place would change
    # what the job does, as in `type(x) is datetime`. This process ends with its task.
    gc.get_referents(vars(kind))[0][name] = classmethod(method)
    ctypes.pythonapi.PyType_Modified(ctypes.py_object(kind))

"""Turns what went wrong in a task into a message about the user's job."""

from __future__ import annotations

import dis
import errno
import os
import re
import reprlib
import traceback
from collections.abc import Iterator
from types import FrameType, TracebackType
from typing import NamedTuple

from mrtools.errors import MrtoolsError, TaskError

_OURS = os.path.dirname(os.path.dirname(os.path.abspath(__file__))) + os.sep
_PLUMBING = (_OURS, os.path.join("mrjob", "job.py"), "contextlib.py", "<frozen ")
_NO_ROOM = (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)
_HINTS = {
    "SystemExit": "sys.exit() in a task would drop the rest of its input. Return, or raise.",
    "BdbQuit": "To use the debugger, run with -r inline.",
}
_WANTS_A_LIST = re.compile(
    r"has no len\(\)|not subscriptable|not reversible|no attribute '(sort|count|index|pop|append)'"
)
_UNENCODABLE_ITERATOR = re.compile(r"type (generator|chain|map|filter|zip|\w+_iterator) is not")


class Variable(NamedTuple):
    name: str
    value: object


def brief(value: object) -> str:
    """Return a repr of *value* that fits a message."""
    short = reprlib.Repr()
    short.maxstring = short.maxother = 300
    short.maxlist = short.maxtuple = short.maxdict = 20
    return short.repr(value)


def task_error(heading: str, error: BaseException, place: str, hint: str = "") -> TaskError:
    """Return the error to show for *error*, which arose at *place*."""
    if isinstance(error, MrtoolsError):
        cause = str(error)
    else:
        report = traceback.TracebackException.from_exception(error)
        is_ours = all(_is_plumbing(frame.filename) for frame in report.stack[-1:])
        for link in _chain(report):
            link.stack[:] = [f for f in link.stack if not _is_plumbing(f.filename)]
        cause = "".join(report.format()).rstrip()
        if getattr(error, "errno", None) in _NO_ROOM and is_ours:
            cause, place = f"Cannot write temporary files: {error}.", ""
            hint = "Free some space, or name another disk with --local-tmp-dir or TMPDIR."
        hint = hint or _hint(error, own_frames=bool(report.stack))
    failure = TaskError("\n".join(filter(None, [heading, cause, place, hint])))
    failure.original = error
    return failure


def taken_for_a_list(error: BaseException) -> Variable | None:
    """Return the iterator that *error* came from using as a list, under its outermost name."""
    last = error.__traceback__
    if not (last and _WANTS_A_LIST.search(str(error))):
        return None
    while last.tb_next:
        last = last.tb_next
    operands = (last.tb_frame.f_locals.get(name) for name in _last_loaded(last))
    suspect = next((each for each in operands if f"{type(each).__name__}'" in str(error)), None)
    frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__))
    known = (variable for frame in frames for variable in _iterators_in(frame))
    return next((variable for variable in known if variable.value is suspect), None)


def _last_loaded(place: TracebackType) -> Iterator[str]:
    """Yield the variables loaded since the last call, latest first. A node may have no source."""
    code = dis.get_instructions(place.tb_frame.f_code)
    for step in reversed([step for step in code if step.offset < place.tb_lasti]):
        if step.opname.startswith("CALL"):
            return
        if "LOAD_FAST" in step.opname or step.opname == "LOAD_DEREF":
            yield from reversed(step.argval) if isinstance(step.argval, tuple) else [step.argval]


def _iterators_in(frame: FrameType) -> list[Variable]:
    if _is_plumbing(frame.f_code.co_filename):
        return []
    named = (Variable(name, value) for name, value in frame.f_locals.items())
    return [each for each in named if isinstance(each.value, Iterator) and each.name.isidentifier()]


def _is_plumbing(path: str) -> bool:
    return any(part in path for part in _PLUMBING)


def _chain(report: traceback.TracebackException | None) -> Iterator[traceback.TracebackException]:
    while report:
        yield report
        report = report.__cause__ or report.__context__


def _hint(error: BaseException, *, own_frames: bool) -> str:
    if isinstance(error, FileNotFoundError) and not os.path.isabs(str(error.filename or "/")):
        return (
            "Each task has its own working directory, here as on a cluster. "
            f"To put {error.filename} there, list it in FILES, or name it in an option "
            "made by add_file_arg()."
        )
    if iterator := taken_for_a_list(error):
        return (
            f"`{iterator.name}` is an iterator: it has no length or index, and can be read once. "
            f"Make it a list first: {iterator.name} = list({iterator.name})"
        )
    if "JSON serializable" in str(error):
        return f"The job's protocol cannot encode this. {_how_to_encode(str(error))}"
    if not own_frames and ("unpack" in str(error) or "not iterable" in str(error)):
        return "Every record must be a pair: yield key, value."
    return _HINTS.get(type(error).__name__, "")


def _how_to_encode(complaint: str) -> str:
    if _UNENCODABLE_ITERATOR.search(complaint):
        return "It is an iterator, as a reducer's values are. Yield list(...) of it."
    if "Decimal" in complaint:  # what row.number() gives
        return "Yield float(...) of it, or str(...) to keep it exact and Decimal(...) to read it."
    return "Convert it, or use PickleProtocol."

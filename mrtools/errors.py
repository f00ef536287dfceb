"""Errors that are shown to users as they are, without our own traceback."""

from __future__ import annotations

from collections.abc import Callable

#: Tells the user of something that is no error.
Warn = Callable[[str], None]


class MrtoolsError(Exception):
    """The base of every error that mrtools raises on purpose."""


class InputError(MrtoolsError):
    """An input is missing, damaged or past a limit."""


class TaskError(MrtoolsError):
    """A task failed. The message names the step, the cause and the record."""

    #: What the job itself raised, when that is known and could be carried here.
    original: BaseException | None = None

"""From the paths a user typed to the files they mean."""

from __future__ import annotations

import glob
import os
import stat
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mrtools.errors import InputError

STDIN = "-"
_HIDDEN = ("_", ".")


class InputFile(NamedTuple):
    path: str
    #: Bytes on disk, or None for a pipe.
    size: int | None
    #: The position, on the command line, of the argument that named it.
    argument: int = 0


def is_hidden(path: str) -> bool:
    """Return whether Hadoop would skip this file."""
    return os.path.basename(path).startswith(_HIDDEN)


def find_inputs(arguments: Iterable[str]) -> list[InputFile]:
    """Return the files that paths, directories and globs name, in a fixed order."""
    return [
        InputFile(path, size, position)
        for position, argument in enumerate(arguments)
        for path, size in _expand(argument.removeprefix("file://"))
    ]


def _expand(argument: str) -> Iterator[tuple[str, int | None]]:
    if argument == STDIN:
        yield STDIN, None
    elif os.path.exists(argument):
        yield from _walk(os.path.abspath(argument))
    elif matches := [path for path in sorted(glob.glob(argument)) if not is_hidden(path)]:
        for path in matches:
            yield from _walk(os.path.abspath(path))
    elif "://" in argument:
        raise InputError(f"{argument}: not on this machine. Use -r hadoop or -r emr to read it.")
    else:
        raise InputError(f"{argument}: no such file or directory. Check the path or the pattern.")


def _walk(path: str) -> Iterator[tuple[str, int | None]]:
    try:
        status = os.stat(path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Repair it, or move it away.") from None
    if not stat.S_ISDIR(status.st_mode):
        yield path, status.st_size if stat.S_ISREG(status.st_mode) else None
        return
    folder = os.path.join(path, "")
    for name in sorted(os.listdir(path)):
        if not name.startswith(_HIDDEN):
            yield from _walk(folder + name)

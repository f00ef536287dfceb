"""Makes a task's process like one on a node: without this machine's files and variables."""

import errno
import os
import re
import sys
import time
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from mrtools.soundness.evidence import Evidence

_ON_ANY_NODE = re.compile(
    r"PATH|HOME|USER|LOGNAME|SHELL|LANG|TMP|TEMP|SYSTEMROOT|COMSPEC|PATHEXT|VIRTUAL_ENV"
    r"|(LC|LD|DYLD|JAVA|HADOOP|PYENV|CONDA)_.*|PYTHON(?!PATH).*"
)
_WRAPPERS = ("os", "posixpath", "genericpath", "collections.abc", "_collections_abc")
_MRTOOLS = os.path.dirname(os.path.dirname(os.path.abspath(__file__))) + os.sep


@dataclass(frozen=True)
class Machine:
    """What a node has, and what only the launcher has."""

    #: Whether a node has what is under each folder. The longest match counts.
    folders: Mapping[str, bool]
    #: The folders of Python, its libraries and mrtools.
    installed: tuple[str, ...]
    #: Where tasks find shipped files, besides their own directory.
    shipped: Sequence[str]
    #: Where the launcher would find a file by a relative path.
    homes: Sequence[str]
    #: The launcher's import path.
    path: Sequence[str]

    def has(self, path: str) -> bool:
        matches = [folder for folder in self.folders if _is_under(path, folder)]
        return bool(matches) and self.folders[max(matches, key=len)]


def _is_under(path: str, folder: str) -> bool:
    return (path + os.sep).startswith(folder.rstrip(os.sep) + os.sep)


def become_node(machine: Machine, given: Mapping[str, str], evidence: Evidence) -> None:
    """Take away what is not shipped, and note each time that the job misses something."""
    _hide_variables(machine, given, evidence)
    sys.meta_path.append(_MissedModules(machine, evidence))
    disk = _Disk(machine, evidence)
    sys.addaudithook(disk.audit)
    os.stat, os.lstat = disk.hiding(os.stat), disk.hiding(os.lstat)


def _hide_variables(machine: Machine, given: Mapping[str, str], evidence: Evidence) -> None:
    hidden = {name for name in os.environ if name not in given and not _ON_ANY_NODE.fullmatch(name)}
    for name in hidden:
        del os.environ[name]
    if hasattr(time, "tzset"):
        os.environ.setdefault("TZ", "UTC")
        time.tzset()

    class Environment(type(os.environ)):  # type: ignore[misc]
        def __getitem__(self, name: str) -> Any:
            if name in hidden and not _caller().startswith(machine.installed):
                evidence.note("variable", name)
            return super().__getitem__(name)

    os.environ.__class__ = Environment


@dataclass
class _MissedModules:
    """The last finder that an import asks."""

    machine: Machine
    evidence: Evidence

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if path is None and any(
            os.access(os.path.join(folder, name + ending), os.F_OK)
            for folder in (*self.machine.path, *sys.path)
            for ending in (".py", os.sep + "__init__.py")
        ):
            self.evidence.note("module", name)


class _Disk:
    def __init__(self, machine: Machine, evidence: Evidence) -> None:
        self._machine, self._evidence = machine, evidence
        self._shipped = [os.getcwd(), *machine.shipped]
        self._written: set[str] = set()

    def audit(self, event: str, args: tuple[Any, ...]) -> None:
        if event == "open" and args[2] & os.O_CREAT:
            self._written.update(_absolute(args[:1]))
        elif event in ("os.mkdir", "os.rename"):
            self._written.update(_absolute(args[:2]))
        elif event in ("open", "os.listdir", "os.scandir", "sqlite3.connect"):
            # The engine itself reads the input and the job's source.
            if not _caller().startswith(_MRTOOLS):
                self._require(args[:1])
        elif event == "subprocess.Popen":
            words = re.findall(r"[^\s'\"<>|;=]+", " ".join(map(str, args[1])))
            self._require(word for word in words if not os.access(word + os.sep, os.F_OK))

    def hiding(self, stat: Callable[..., Any]) -> Callable[..., Any]:
        def stat_on_node(path: Any, *args: Any, **kwargs: Any) -> Any:
            # Folders stay, as they lead to what a node does have.
            if kwargs.get("dir_fd") is None and not _caller().startswith(_MRTOOLS):
                self._require(p for p in _absolute([path]) if not os.access(p + os.sep, os.F_OK))
            return stat(path, *args, **kwargs)

        return stat_on_node

    def _require(self, paths: Iterable[Any]) -> None:
        for path in _absolute(paths):
            if not os.access(path, os.F_OK):
                self._note_if_left_behind(path)
            elif not (self._machine.has(path) or any(_is_under(path, w) for w in self._written)):
                if path in sys.path and _is_explaining():
                    continue
                if not (path.endswith((".py", ".pyc")) or path in sys.path):
                    self._evidence.note("file", path)
                raise FileNotFoundError(errno.ENOENT, "No such file on a node", path)

    def _note_if_left_behind(self, path: str) -> None:
        for folder in self._shipped:
            if _is_under(path, folder) and "__pycache__" not in path:
                name = os.path.relpath(path, folder)
                if any(os.access(os.path.join(h, name), os.F_OK) for h in self._machine.homes):
                    self._evidence.note("file", name)


def _caller() -> str:
    """Return the file of the code that called our caller, looking past Python's thin wrappers."""
    frame = sys._getframe(2)
    while frame.f_back and frame.f_globals.get("__name__") in _WRAPPERS:
        frame = frame.f_back
    return frame.f_code.co_filename


def _is_explaining() -> bool:
    """Return whether a traceback is being made. From 3.15, that searches the import path."""
    frames = traceback.walk_stack(sys._getframe())
    return any(frame.f_globals is vars(traceback) for frame, _ in frames)


def _absolute(paths: Iterable[Any]) -> list[str]:
    named = (path for path in paths if isinstance(path, (str, bytes, os.PathLike)))
    return [os.path.abspath(os.fsdecode(path)) for path in named]

"""How another process finds a job's class."""

from __future__ import annotations

import io
import os
import pickle
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, field, replace
from importlib import import_module
from types import CodeType, ModuleType
from typing import Any, Literal

import mrtools.mrjob_private  # noqa: F401  # isort: skip
from mrjob.job import MRJob

from mrtools.errors import MrtoolsError
from mrtools.plan.effects import depends_on_context


@dataclass(frozen=True)
class JobSource:
    """A job's class and the arguments its tasks get. It can be pickled.

    The kinds: "main" runs the script at *path* as far as its Job.run(); "script" runs it without
    its `__main__` block; "module" imports *module*; "pickle" carries the class itself.
    """

    kind: Literal["main", "script", "module", "pickle"]
    name: str
    args: tuple[str, ...] = ()
    module: str | None = None
    path: str | None = None
    #: The command line that a "main" script saw when it was launched.
    argv: tuple[str, ...] = ()
    pickled: bytes | None = field(default=None, repr=False)
    #: The class, while this object is in the process that has it.
    loaded: type[MRJob] | None = field(default=None, repr=False, compare=False)

    def __getstate__(self) -> dict[str, object]:
        state = {**vars(self), "loaded": None}
        if self.kind == "pickle" and self.pickled is None:
            from mrtools.plan.pickling import pickled_class

            state["pickled"] = pickled_class(self.loaded)
        return state

    def load(self, task_flags: Sequence[str] = ()) -> type[MRJob]:
        """Return the class, running the user's code if this process lacks it."""
        if self.loaded:
            return self.loaded
        outlet = _StdoutWhileLoading()
        with redirect_stdout(io.TextIOWrapper(outlet, "utf-8", write_through=True)):  # type: ignore[type-var]
            if self.pickled:
                found = pickle.loads(self.pickled)
            elif self.kind == "main":
                found = self._run_until_job_starts(task_flags)
            else:
                found = _lookup(self._import(), self.name)
        outlet.loaded = True
        return found  # type: ignore[no-any-return]

    def _import(self) -> ModuleType:
        if self.kind == "module":
            return import_module(str(self.module))
        return run_script(str(self.path), as_main=False)

    def _run_until_job_starts(self, task_flags: Sequence[str]) -> type[MRJob]:
        def stop(job: MRJob, args: object = None) -> None:
            if type(job).__qualname__ == self.name:
                raise _Started(type(job))
            build(job, args)

        argv, build = sys.argv, MRJob.__init__
        sys.argv, MRJob.__init__ = [str(self.path), *self.argv, *task_flags], stop
        try:
            run_script(str(self.path))
        except _Started as started:
            return started.args[0]  # type: ignore[no-any-return]
        finally:
            sys.argv, MRJob.__init__ = argv, build
        raise MrtoolsError(f"{self.path} did not reach {self.name}.run() when run as a task.")

    def own_modules(self) -> dict[str, str]:
        """Return the name and file of each imported module that lives beside the script."""
        if not self.path:
            return {}
        home = os.path.dirname(os.path.realpath(self.path)) + os.sep
        files = {name: vars(m).get("__file__") for name, m in list(sys.modules.items()) if m}
        return {
            name: file
            for name, file in files.items()
            if file and file.startswith(home) and file.endswith(".py") and name != "__main__"
            if file[len(home) :].startswith(name.partition(".")[0])
            if name.partition(".")[0] not in ("mrtools", "mrjob")
        }

    def for_forked_tasks(self) -> JobSource:
        """Return a source that loads the script anew if it would load differently in a task."""
        if self.kind in ("main", "script"):
            files = {"__main__": str(self.path), **self.own_modules()}
            if any(
                _holds_open_handle(sys.modules[name]) or depends_on_context(_compile(file))
                for name, file in files.items()
            ):
                return replace(self, loaded=None)
        return self


class _StdoutWhileLoading(io.RawIOBase):
    """Drops what a script prints as it loads. If the script keeps it, it is the task's stdout."""

    loaded = False

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        return sys.stdout.buffer.write(data) if self.loaded else len(data)


def _holds_open_handle(module: ModuleType) -> bool:
    """Return whether a global is a file or a connection, which forks must not share."""
    return any(
        not value.closed
        if isinstance(value, io.IOBase)
        else type(value).__module__ in ("sqlite3", "socket", "concurrent.futures.thread")
        for value in vars(module).values()
    )


class _Started(BaseException):
    pass


def source_of(job_class: type[MRJob], args: Sequence[str], *, from_main: bool) -> JobSource:
    """Return the source of a class. *from_main* says that its script called run() on it."""
    name, module = job_class.__qualname__, sys.modules.get(job_class.__module__)
    source = JobSource("pickle", name, tuple(args), loaded=job_class)
    script = getattr(sys.modules["__main__"], "__file__", None)
    if from_main and script and os.path.isfile(script):
        return replace(source, kind="main", path=os.path.abspath(script), argv=tuple(sys.argv[1:]))
    path = getattr(module, "__file__", None)
    if not (module and path and os.path.isfile(path)):
        return source
    if _lookup(module, name) is not job_class:  # one that a function made may have any name
        aliases = [alias for alias, value in vars(module).items() if value is job_class]
        if not aliases:
            return source
        source = replace(source, name=aliases[0])
    if module.__name__ != "__main__":
        return replace(source, kind="module", module=module.__name__, path=path)
    return replace(source, kind="script", path=os.path.abspath(path))


def _lookup(owner: Any, qualified_name: str) -> Any:
    for name in qualified_name.split("."):
        owner = getattr(owner, name, None)
    return owner


def _compile(path: str) -> CodeType:
    with open(path, "rb") as file:
        return compile(file.read(), path, "exec", dont_inherit=True)


def run_script(path: str, *, as_main: bool = True) -> ModuleType:
    """Run a script as `python PATH` would, and return it as the new __main__ module."""
    name = "__main__" if as_main else "__mrtools_main__"
    module = sys.modules["__main__"] = sys.modules[name] = ModuleType(name)
    module.__file__ = path
    directory = os.path.dirname(os.path.realpath(path))
    sys.path.insert(0, directory)
    packages = []
    while os.path.isfile(os.path.join(directory, "__init__.py")):
        directory, package = os.path.split(directory)
        packages.append(package)
    if packages:  # lets a script inside a package use relative imports
        module.__package__ = ".".join(reversed(packages))
        sys.path.append(directory)
    exec(_compile(path), vars(module))
    return module

"""What the tasks of a check are given: the same code that a cluster would be sent."""

import os
import pickle
import shutil
import site
import sys
import sysconfig
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from mrtools.cluster.code import code_of
from mrtools.cluster.imports import RUNTIME, locations
from mrtools.errors import MrtoolsError
from mrtools.plan.source import JobSource
from mrtools.plan.steps import Plan, Shipped
from mrtools.soundness.conditions import Host
from mrtools.soundness.node import Machine

_SYSTEM = ("/bin", "/dev", "/etc", "/lib", "/lib64", "/proc", "/sbin", "/sys", "/usr", "/System")


class _Unloaded(JobSource):
    """A source for new processes, which need not search for modules to load again."""

    def own_modules(self) -> dict[str, str]:
        return {}


class Shipping:
    """Gathers the job's code under *root*, which is also where its tasks run."""

    def __init__(self, plan: Plan, root: str) -> None:
        assert plan.source
        self._plan, self._source = plan, plan.source
        self._travelling = _without_class(plan.source)
        self._root, self._library = root, os.path.join(root, "lib")
        self._code = code_of(plan.source)
        own = {n: f for n, f in self._code.files.items() if n.partition("/")[0] not in RUNTIME}
        for name, file in own.items():
            Path(self._library, name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, Path(self._library, name))
        self.third_party = sorted(self._code.third_party)
        #: Where a new interpreter finds mrtools and the installed packages.
        self.python_path = [*_package_folders(), *(str(p.parent) for p in _runtime())]
        self.machine = self._machine()

    def _machine(self) -> Machine:
        script = self._source.path
        homes = [os.getcwd(), *([os.path.dirname(script)] if script else [])]
        installed = [sysconfig.get_path("stdlib"), *_package_folders(), *map(str, _runtime())]
        programs = [folder for folder in os.get_exec_path() if os.path.isabs(folder)]
        present = [*installed, sys.prefix, sys.base_prefix, self._root, *self._plan.py_files]
        folders = {
            **dict.fromkeys([*_SYSTEM, *programs], True),
            **dict.fromkeys([*homes, "/usr/share/dict", "/dev/shm"], False),
            **dict.fromkeys([*present, *map(os.path.realpath, present)], True),
        }
        return Machine(
            folders,
            installed=tuple(folder + os.sep for folder in installed),
            shipped=[self._library, os.path.join(self._root, "files")],
            homes=homes,
            path=[os.path.abspath(entry) for entry in sys.path],
        )

    def plan_for(self, host: Host) -> Plan:
        """Return the plan whose tasks load the job as they would on *host*."""
        plan, source = self._plan, self._travelling
        if host in ("shared", "launcher"):
            # Forking is only fair to a module that would load the same way in a task.
            as_script = replace(self._source, kind="script") if self._source.path else self._source
            source = self._source if as_script.for_forked_tasks().loaded else source
        else:
            source = _Unloaded(**vars(source))
        if host == "node" and self._code.script:
            source = replace(source, path=self._script_on_node(self._code.script))
        return replace(plan, source=source, py_files=(*plan.py_files, self._library))

    def _script_on_node(self, name: str) -> str:
        links = [file.name for file in self._plan.files if file.path == self._source.path]
        return links[0] if links and "/" not in name else os.path.join(self._library, name)

    def left_behind(self, names: Iterable[str]) -> list[Shipped]:
        """Return what would have to be shipped for tasks to find these relative paths."""
        found = {
            name: Shipped("file", os.path.join(home, name), name)
            for name in names
            for home in self.machine.homes
            if not os.path.isabs(name) and os.path.exists(os.path.join(home, name))
        }
        return list(found.values())


def _without_class(source: JobSource) -> JobSource:
    try:
        return pickle.loads(pickle.dumps(source))  # type: ignore[no-any-return]
    except (TypeError, pickle.PicklingError) as error:
        raise MrtoolsError(
            f"{source.name} has no file of its own and cannot be sent to another process: {error}. "
            "Create that object in mapper_init or reducer_init, or move the class into a .py file."
        ) from None


def _package_folders() -> list[str]:
    named = (entry for entry in sys.path if entry.endswith(("site-packages", "dist-packages")))
    return list(dict.fromkeys([*site.getsitepackages(), *named]))


def _runtime() -> list[Path]:
    return [locations(package)[0] for package in RUNTIME]

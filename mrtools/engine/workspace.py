"""A run's temporary directory, with the files and variables that its tasks are given."""

from __future__ import annotations

import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Callable, Iterable

from mrtools.errors import InputError, MrtoolsError
from mrtools.plan import properties as names
from mrtools.plan.properties import Properties
from mrtools.plan.steps import Plan, Shipped, Step
from mrtools.records.splits import Split
from mrtools.signals import uninterrupted


class Workspace:
    def __init__(self, parent: str | None = None) -> None:
        if parent:
            os.makedirs(parent, exist_ok=True)
        self.root = os.path.abspath(tempfile.mkdtemp(prefix="mrtools-", dir=parent))
        self._job_id = f"local{int.from_bytes(os.urandom(3), 'big')}_0001"
        self._owner = os.getpid()
        self.links: dict[str, str] = {}
        self._setup_variables: dict[str, str] = {}

    def remove(self) -> None:
        if os.getpid() == self._owner:
            with uninterrupted():
                shutil.rmtree(self.root, ignore_errors=True)

    def discard(self, prefix: str) -> None:
        """Remove the files of finished tasks, so that a long job does not fill the disk."""
        remove_from(self.root, lambda name: name.startswith(prefix))

    def spool(self, name: str, chunks: Iterable[bytes]) -> str:
        """Return the path of a new file that holds *chunks*."""
        path = os.path.join(tempfile.mkdtemp(prefix="input-", dir=self.root), name)
        with open(path, "wb") as file:
            file.writelines(chunks)
        return path

    def prepare(self, plan: Plan) -> None:
        """Copy in what the plan ships, so that no task can harm the originals, and run setup."""
        if not (plan.files or plan.setup):
            return
        cache = os.path.join(self.root, "files")
        os.mkdir(cache)
        for shipped in plan.files:
            _install(shipped, os.path.join(cache, shipped.name))
        if plan.setup:
            self._setup_variables = _run_setup(plan, cache)
        self.links = {name: os.path.join(cache, name) for name in os.listdir(cache)}

    def place(
        self, plan: Plan, step: Step, name: str, number: int, split: Split | None
    ) -> tuple[str, dict[str, str], dict[str, str]]:
        """Return one task's directory, links and variables. It is a map task if it has a split."""
        directory = os.path.join(self.root, name)
        return directory, self.links, self.variables(plan, step, directory, number, split)

    def variables(
        self, plan: Plan, step: Step, directory: str, number: int, split: Split | None
    ) -> dict[str, str]:
        task_id = f"{self._job_id}_{'m' if split else 'r'}_{number:06d}"
        own = {
            "mapreduce.job.id": f"job_{self._job_id}",
            "mapreduce.job.local.dir": directory,
            "mapreduce.task.id": f"task_{task_id}",
            "mapreduce.task.attempt.id": f"attempt_{task_id}_0",
            "mapreduce.task.ismap": "true" if split else "false",
            "mapreduce.task.partition": str(number),
            "mapreduce.task.output.dir": directory,
        }
        for group, kinds in (("files", ["file"]), ("archives", ["dir", "archive"])):
            if chosen := [file for file in plan.files if file.kind in kinds]:
                own[f"mapreduce.job.cache.{group}"] = ",".join(f"{f.path}#{f.name}" for f in chosen)
                paths = (os.path.join(directory, file.name) for file in chosen)
                own[f"mapreduce.job.cache.local.{group}"] = ",".join(paths)
        if split:
            scheme = "file:" if plan.streaming else "file://"
            own["mapreduce.map.input.file"] = scheme + split.path
            own["mapreduce.map.input.start"] = str(split.start)
            own["mapreduce.map.input.length"] = str(split.length)
            own[names.INPUT_INDEX] = str(split.argument)
        count = {names.REDUCES: str(1 if step.reducers is None else step.reducers)}
        properties = Properties({**step.properties, **count, **names.with_old_names(own)})
        variables = {**properties.environment(), **_cmdenv(plan), **self._setup_variables}
        # Hadoop has the last word on TMPDIR, and what a task leaves there goes with it.
        return {**variables, "PWD": directory, "TMPDIR": directory}


def remove_from(directory: str, is_chosen: Callable[[str], bool] = bool) -> None:
    """Remove the files and folders in *directory* whose names are chosen, or else all."""
    for entry in list(os.scandir(directory)):
        if is_chosen(entry.name):
            (shutil.rmtree if entry.is_dir(follow_symlinks=False) else os.remove)(entry.path)


def _cmdenv(plan: Plan) -> dict[str, str]:
    """Return --cmdenv. As in mrjob, a variable that ends in PATH goes before the present one."""
    variables = dict(plan.cmdenv)
    for name, value in variables.items():
        if not plan.streaming and name.endswith("PATH") and os.environ.get(name):
            variables[name] = value + os.pathsep + os.environ[name]
    return variables


def _install(shipped: Shipped, target: str) -> None:
    if not os.path.exists(shipped.path):
        raise InputError(f"{shipped.path}: no such file to ship to the tasks. Check the path.")
    if shipped.kind == "link":
        os.symlink(shipped.path, target)
        return
    if shipped.kind == "archive":
        _unpack(shipped.path, target)
    else:
        (shutil.copytree if os.path.isdir(shipped.path) else shutil.copyfile)(shipped.path, target)
    inside = (os.path.join(top, name) for top, _, files in os.walk(target) for name in files)
    for path in (target, *inside):
        if not os.path.islink(path):
            os.chmod(path, stat.S_IRWXU)  # Hadoop lets every shipped file be run


def _unpack(path: str, target: str) -> None:
    import tarfile
    import zipfile

    os.mkdir(target)
    try:
        if not tarfile.is_tarfile(path):
            shutil.unpack_archive(path, target, "zip")
        elif hasattr(tarfile, "data_filter"):
            shutil.unpack_archive(path, target, "tar", filter="data")
        else:
            raise MrtoolsError(
                f"{path}: this Python cannot unpack tar safely. Update it, or use zip."
            )
    except (tarfile.TarError, zipfile.BadZipFile, shutil.ReadError, EOFError) as error:
        raise InputError(f"{path}: cannot be unpacked as tar or zip: {error}.") from None


def _run_setup(plan: Plan, directory: str) -> dict[str, str]:
    """Run --setup commands, and return the variables that they set."""
    import json
    import subprocess

    dump = '"$0" -c "import json, os; print(json.dumps(dict(os.environ)))"'
    script = "\n".join(["{", *plan.setup, "} >&2", dump])
    before = {**os.environ, **_cmdenv(plan), "MRTOOLS_HOME": directory}
    done = subprocess.run(
        ["sh", "-ec", script, sys.executable],
        cwd=directory,
        env=before,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
    )
    if done.returncode:
        raise MrtoolsError(f"A setup command exited with status {done.returncode}: {plan.setup}")
    return {k: v for k, v in json.loads(done.stdout).items() if before.get(k) != v}

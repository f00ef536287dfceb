"""From JOB on a command line to a running script."""

import os
import sys
from importlib import import_module
from importlib.util import find_spec

from mrtools import launch  # isort: skip
from mrjob.job import MRJob

from mrtools.errors import MrtoolsError
from mrtools.mrjob_private.job import switches
from mrtools.plan.source import run_script
from mrtools.task.failures import task_error


def split_arguments(argv: list[str]) -> tuple[str | None, list[str]]:
    """Return JOB and the other arguments. mrjob's and our options may come before it."""
    position = 0
    while position < len(argv) and argv[position].startswith("-"):
        flag = argv[position]
        attached = "=" in flag or (len(flag) > 2 and flag[1] != "-")
        position += 1 if attached or flag in {*switches(), "--dry-run", "--json"} else 2
    if position >= len(argv):
        return None, argv
    return argv[position], argv[:position] + argv[position + 1 :]


def start(name: str, args: list[str]) -> None:
    """Run a script, or a library job, as `python JOB ARGS` would, with mrtools as its runner."""
    launch.lend_to_mrjob()
    sys.argv = [name, *args]
    if not os.path.isfile(name):
        library_job(name).run()
        return
    built: list[MRJob] = []
    try:
        with launch.on("build", built.append):
            module = run_script(os.path.abspath(name))
        if not built:
            _only_job(name, vars(module)).run()
    except MrtoolsError:
        raise
    except Exception as error:
        raise task_error(f"{name} failed:", error, "") from None


class _Launched(BaseException):
    pass


def load_job(name: str, args: list[str]) -> MRJob:
    """Return the job that `mrtools run NAME ARGS` would run, without running it."""

    def stop(job: MRJob) -> None:
        raise _Launched(job)

    try:
        with launch.on("launch", stop):
            start(name, args)
    except _Launched as launched:
        return launched.args[0]
    raise MrtoolsError(f"{name} ended without running a job.")


def library_job(name: str) -> type[MRJob]:
    """Return the class of the job in streaming_jobs with this name."""
    if not (name.isidentifier() and name[0] != "_" and find_spec(f"streaming_jobs.{name}")):
        raise MrtoolsError(f"{name}: no such script, nor a job that `mrtools jobs` lists.")
    return _only_job(name, vars(import_module(f"streaming_jobs.{name}")))


def _only_job(name: str, namespace: dict[str, object]) -> type[MRJob]:
    classes = {
        value
        for value in namespace.values()
        if isinstance(value, type) and issubclass(value, MRJob)
        if value.__module__ == namespace["__name__"]
    }
    leaves = classes - {base for job in classes for base in job.__mro__[1:]}
    if len(leaves) != 1:
        found = ", ".join(sorted(job.__name__ for job in leaves)) or "no MRJob class"
        raise MrtoolsError(
            f"{name} ran no job, and defines {found}. "
            'End it with: if __name__ == "__main__": YourJob.run()'
        )
    return leaves.pop()

"""Where a job meets a runner. mrtools.Job has these methods; `mrtools run` lends them to MRJob."""

from __future__ import annotations

import codecs
import logging
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, Literal

from mrtools.engine.runner import LocalRunner  # isort: skip
from mrjob.job import MRJob

from mrtools.errors import MrtoolsError
from mrtools.exits import reporting_failure
from mrtools.mrjob_private.job import help_amended
from mrtools.plan.options import add_own_options, amend_mrjobs_options, own_options
from mrtools.signals import terminating_cleanly

_mrjob_init, _mrjob_load_args, _mrjob_execute = MRJob.__init__, MRJob.load_args, MRJob.execute
_lending = threading.RLock()
_listeners: dict[str, Callable[[MRJob], object]] = dict.fromkeys(
    ["build", "launch"], lambda _: None
)


@contextmanager
def on(event: Literal["build", "launch"], listener: Callable[[MRJob], object]) -> Iterator[None]:
    """Meanwhile, show *listener* each job that is about to be built, or to get a runner."""
    before, _listeners[event] = _listeners[event], listener
    try:
        yield
    finally:
        _listeners[event] = before


def _init(job: MRJob, args: list[str] | None = None) -> None:
    _listeners["build"](job)
    _mrjob_init(job, args)


def load_args(job: MRJob, args: list[str]) -> None:
    add_own_options(job.arg_parser)
    with nullcontext() if {"-h", "--help"}.isdisjoint(args) else help_amended(amend_mrjobs_options):
        _mrjob_load_args(job, args)


@contextmanager
def own_options_lent() -> Iterator[None]:
    """Let any MRJob that is built meanwhile take our options."""
    with _lending:
        before, MRJob.load_args = MRJob.load_args, load_args
        try:
            yield
        finally:
            MRJob.load_args = before


def make_runner(job: MRJob) -> Any:
    """Return the runner that -r names."""
    _listeners["launch"](job)
    alias = job.options.runner or "local"
    if alias in ("local", "inline"):
        return LocalRunner(
            job, quiet=bool(job.options.quiet) or not getattr(job, "launched", False)
        )
    if alias == "hadoop":
        from mrtools.cluster.hadoop import HadoopRunner

        return HadoopRunner(job)
    if alias == "emr":
        from mrtools.cluster.emr import EMRRunner

        return EMRRunner(job)
    raise MrtoolsError(f"There is no runner {alias} in mrtools. Use local, inline, hadoop or emr.")


def run_job(job: MRJob) -> None:
    """Run the job as a command does: output to stdout, and failure as a message and a status."""
    _listeners["launch"](job)
    options = job.options
    job.launched = True
    log = codecs.getwriter("utf-8")(job.stderr)
    job.set_up_logging(quiet=options.quiet, verbose=options.verbose, stream=log)
    logging.getLogger("mrjob.conf").addFilter(lambda record: "No configs" not in str(record.msg))
    wanted = not options.output_dir if options.cat_output is None else options.cat_output
    with reporting_failure(), terminating_cleanly(), job.make_runner() as runner:
        runner.run()
        if wanted and not own_options(job).dry_run:
            job.stdout.writelines(getattr(job, "join_parts", iter)(runner.cat_output()))
            job.stdout.flush()


def execute(job: MRJob) -> None:
    caller = sys._getframe(1)
    while caller.f_back and caller.f_code.co_name in ("run", "execute"):
        caller = caller.f_back
    # Tasks can then find the class by running the script again, as far as this call.
    job.started_by_script = caller.f_globals is vars(sys.modules["__main__"])
    _mrjob_execute(job)


def lend_to_mrjob() -> None:
    """Make every MRJob in this process use mrtools."""
    MRJob.__init__, MRJob.load_args, MRJob.execute = _init, load_args, execute
    MRJob.make_runner, MRJob.run_job = make_runner, run_job

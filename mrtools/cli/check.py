"""usage: mrtools check [--json] [--seed N] JOB [job options] INPUT...

Run a job under the schedules that Hadoop is free to choose, and report what changes its answer.
With no INPUT it reads stdin. A large input is sampled.

  --json    print the report as JSON
  --seed N  choose other schedules and another sample (default 0)

These may also follow JOB, unless the job has an option of the same name.
Exit status: 0, nothing found; 1, findings; 2, the job could not be checked.
"""

import json
import shlex
import sys
import traceback
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from functools import partial

from mrtools.cli.scripts import load_job, split_arguments  # isort: skip
from mrjob.job import MRJob

from mrtools.errors import MrtoolsError
from mrtools.exits import reporting_failure, show_usage
from mrtools.plan.options import OPTIONS
from mrtools.soundness.checking import check_job
from mrtools.soundness.report import Finding

_OPTIONS = {
    "json": {"action": "store_true", "help": "With mrtools check: print the report as JSON"},
    "seed": {"type": int, "metavar": "N", "help": "With mrtools check: choose other schedules"},
}


def main(argv: list[str]) -> int:
    name, args = split_arguments(argv)
    if name is None or "-h" in args or "--help" in args:
        return show_usage(__doc__, asked="-h" in args or "--help" in args)
    position = next(n for n in range(len(argv)) if split_arguments(argv[: n + 1])[0])
    own, before = _parser().parse_known_args(argv[:position])
    args = [*before, *argv[position + 1 :]]
    with reporting_failure(2):
        try:
            job = _load(name, args, own)
            seed = own.seed or 0
            with redirect_stdout(sys.stderr):
                report = check_job(job, seed, partial(_command, job, name, args, seed))
        except MrtoolsError as error:
            if own.json or "--json" in args:
                print(json.dumps({"ok": False, "error": str(error)}, indent=2))
            raise
        except OSError:
            raise
        except Exception:  # Python's own status, 1, would pass for findings
            traceback.print_exc()
            return 2
        text = json.dumps(report.as_json(), indent=2) if own.json else str(report)
        print(text.encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding))
    return 0 if report.ok else 1


def _parser() -> ArgumentParser:
    parser = ArgumentParser("mrtools check", add_help=False, allow_abbrev=False)
    for name, settings in _OPTIONS.items():
        parser.add_argument(f"--{name}", **settings)  # type: ignore[arg-type]
    return parser


def _load(name: str, args: list[str], own: Namespace) -> MRJob:
    """Return the job, and add to *own* those of our options that came after JOB."""
    try:
        with _options_lent(), redirect_stdout(sys.stderr):
            job = load_job(name, args)
    except SystemExit as ending:
        raise MrtoolsError(f"{name} exited before it ran a job ({ending.code}).") from None
    for option in _OPTIONS:
        setattr(own, option, getattr(job.options, f"mrtools_{option}", None) or vars(own)[option])
    return job


@contextmanager
def _options_lent() -> Iterator[None]:
    OPTIONS.update(_OPTIONS)  # type: ignore[arg-type]
    try:
        yield
    finally:
        for name in _OPTIONS:
            del OPTIONS[name]


def _command(job: MRJob, name: str, args: list[str], seed: int, finding: Finding) -> str:
    command = shlex.join(["mrtools", "check", "--seed", str(seed), name, *args])
    if job.options.args not in ([], ["-"]):
        return command
    # What came on stdin is gone, so the example stands in for it.
    lines = finding.example.input["STDIN"] if finding.example else [""]
    return f"printf '%s\\n' {shlex.join(lines)} | {command}"

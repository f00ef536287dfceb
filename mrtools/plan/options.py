"""The options that mrtools adds to every job. Where the job has the same flag, the job's wins."""

from __future__ import annotations

import re
from argparse import ArgumentParser, ArgumentTypeError
from typing import TYPE_CHECKING, Any, NamedTuple

from mrtools.errors import MrtoolsError

if TYPE_CHECKING:
    from mrjob.job import MRJob


class OwnOptions(NamedTuple):
    memory: int | None
    dry_run: bool | None
    requirements: str | None


def parse_size(text: str) -> int:
    """Return the bytes in a size such as 256M or 1.5G."""
    match = re.fullmatch(r"(\d+\.?\d*) *([KMGT]?)(?:I?B)?", text.strip().upper())
    size = int(float(match[1]) * 1024 ** " KMGT".index(match[2] or " ")) if match else 0
    if size < 1024:
        raise ArgumentTypeError(f"{text!r} is not a size of 1K or more, such as 256M or 2G")
    return size


OPTIONS: dict[str, dict[str, Any]] = {
    "memory": {
        "type": parse_size,
        "metavar": "SIZE",
        "help": "Memory for sorting and grouping on this machine, such as 256M",
    },
    "dry-run": {
        "action": "store_true",
        "help": "With -r hadoop or -r emr: print what would be submitted, and stop",
    },
    "requirements": {
        "metavar": "FILE",
        "help": "With -r hadoop or -r emr: ship the packages in this requirements file",
    },
}


def amend_mrjobs_options(parser: ArgumentParser) -> None:
    from mrtools.mrjob_private.job import amend_option

    runners = ["local", "inline", "hadoop", "emr"]
    amend_option(parser, "--runner", choices=runners, help="Where to run (default: local)")
    amend_option(parser, "--output-dir", help="A new directory for the output, in place of stdout")
    amend_option(parser, "--step-output-dir", help="Keep the output of earlier steps here")


def add_own_options(parser: ArgumentParser) -> None:
    from mrtools.mrjob_private.job import takes_option

    if not takes_option(parser, "--runner"):
        raise MrtoolsError("A job's configure_args() must begin with: super().configure_args()")
    amend_mrjobs_options(parser)
    for name, settings in OPTIONS.items():
        if not takes_option(parser, f"--{name}"):
            parser.add_argument(f"--{name}", dest=f"mrtools_{name.replace('-', '_')}", **settings)


def own_options(job: MRJob) -> OwnOptions:
    return OwnOptions(*(getattr(job.options, f"mrtools_{n}", None) for n in OwnOptions._fields))

"""usage: mrtools bundle JOB [job options] [--requirements FILE] -o DIR

Write a job's files, and the Hadoop commands that run it, into the new directory DIR. On a machine
that has Hadoop but need not have mrtools, run: DIR/run.sh INPUT... OUTPUT
"""

from pathlib import Path

from mrtools.cli.scripts import load_job, split_arguments
from mrtools.cluster.export import Exporter
from mrtools.errors import MrtoolsError
from mrtools.exits import show_usage


def main(argv: list[str]) -> int:
    name, args = split_arguments(argv)
    asked = "-h" in args or "--help" in args
    if asked or name is None:
        return show_usage(__doc__, asked=asked)
    job = load_job(name, ["-r", "hadoop", *args])
    if not job.options.output_dir:
        raise MrtoolsError("Name the directory to write with -o DIR.")
    if job.options.args:
        raise MrtoolsError(f"A bundle has no inputs. Pass {job.options.args[0]} to its run.sh.")
    job.set_up_logging(quiet=not job.options.verbose, verbose=job.options.verbose)
    with Exporter(job) as exporter:
        exporter.write(Path(job.options.output_dir))
    return 0

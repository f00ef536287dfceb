"""usage: mrtools run JOB [job options] INPUT... [-o DIR] [-r local|inline|hadoop|emr]

Run an mrjob script, or a job that `mrtools jobs` lists. With no INPUT it reads stdin, and with
no -o it writes to stdout. For all options, run: mrtools run JOB --help
"""

from mrtools.cli.scripts import split_arguments, start
from mrtools.exits import show_usage


def main(argv: list[str]) -> int:
    name, args = split_arguments(argv)
    if name is None:
        return show_usage(__doc__, asked="-h" in args or "--help" in args)
    start(name, args)
    return 0

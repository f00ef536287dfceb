"""usage: mrtools jobs

List the jobs that come with mrtools. To have one explained, run: mrtools run NAME --help
"""

import inspect
import pkgutil

import streaming_jobs
from mrtools.cli.scripts import library_job
from mrtools.exits import show_usage


def job_names() -> list[str]:
    """Return the name of each job in streaming_jobs."""
    modules = pkgutil.iter_modules(streaming_jobs.__path__)
    return sorted(module.name for module in modules if not module.name.startswith("_"))


def main(argv: list[str]) -> int:
    if argv:
        return show_usage(__doc__, asked=argv[0] in ("-h", "--help"))
    for name in job_names():
        summary = (inspect.getdoc(library_job(name)) or "").partition("\n")[0]
        print(f"{name:<12}{summary.partition('. ')[0].removesuffix('.')}")
    return 0

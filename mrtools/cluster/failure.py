"""Why a step failed, from its tasks' reports and Hadoop's log."""

import re
from collections.abc import Iterable
from itertools import chain

from mrtools.errors import MrtoolsError

REPORT_START = "mrtools: task failed:"
REPORT_END = "mrtools: end of report"

_REPORT = re.compile(rf"^{REPORT_START} attempt_(\w+)_\d+\n(.*?)\n*^{REPORT_END}", re.M | re.S)
_BLAMED_TASK = re.compile(r"Task failed task_(\w+)")
_COMPLAINT = re.compile(r"ERROR |^Error|Exception|failed with state|Diagnostics|killed", re.M)
MORE_MEMORY = (
    "Ask for larger containers with -D mapreduce.map.memory.mb=N or "
    "-D mapreduce.reduce.memory.mb=N, or hold less in memory."
)
OUTPUT_EXISTS = "The output directory {0} already exists. Remove it, or choose another with -o."
INPUT_MISSING = "The input {0} does not exist, or matches no file."
_KNOWN_CAUSES = {
    r"Output directory (.+) already exists": OUTPUT_EXISTS,
    r"Input (?:path does not exist:|Pattern) (.+?)(?: matches 0 files)?$": INPUT_MISSING,
    r"beyond (?:the ')?\w+'? memory limits?\. Current usage: (.+? used)": (
        "YARN killed a task for using too much memory ({0}). " + MORE_MEMORY
    ),
    r"java\.lang\.OutOfMemoryError: (.+)": "A task's JVM ran out of memory ({0}). " + MORE_MEMORY,
    r"Timed out after (\d+) secs": (
        "A task read and wrote nothing for {0} seconds, so Hadoop killed it. "
        "Call set_status() now and then, or raise -D mapreduce.task.timeout=MILLISECONDS."
    ),
    r"InvalidPathException: .*unmappable characters: (.+)": (
        "YARN runs without a UTF-8 locale, so it cannot unpack {0}. "
        "Ship that archive's contents as a directory, with DIRS or --dirs."
    ),
    r"LimitExceededException: (Too many counter.+)": (
        "{0}. Use fewer counters, or have mapreduce.job.counters.max raised on the cluster."
    ),
}


class ClusterError(MrtoolsError):
    """A job could not be shipped to a cluster, or failed there."""


def explain(log: str, reports: Iterable[str] = (), *, are_all: bool = True) -> str | None:
    """Return the cause of a failure in plain words, or None if no text so far shows it."""
    blamed = _BLAMED_TASK.search(log)
    other = None
    for text in chain([log], reports):
        for task, report in _REPORT.findall(text):
            if blamed and task == blamed[1]:
                return str(report)
            other = other or report
    # Another task may have failed once and then succeeded, so its report comes last.
    return _known_cause(log) or (other if are_all or not blamed else None)


def complaints(log: str) -> str:
    """Return the lines of Hadoop's log that are most likely to matter."""
    lines = [line for line in log.splitlines() if line.strip() and not line.startswith("\t")]
    chosen = [line for line in lines if _COMPLAINT.search(line)] or lines
    return "\n".join(list(dict.fromkeys(chosen))[-10:])


def _known_cause(log: str) -> str | None:
    for pattern, message in _KNOWN_CAUSES.items():
        if match := re.search(pattern, log, re.MULTILINE):
            return message.format(*match.groups())
    return None

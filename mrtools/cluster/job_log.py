"""What Hadoop's client prints while it runs a job."""

import re

from mrtools.plan.steps import Counters

_HADOOPS_OWN_GROUPS = {
    "File Input Format Counters",
    "File Output Format Counters",
    "File System Counters",
    "Job Counters",
    "Map-Reduce Framework",
    "Shuffle Errors",
}
_COUNTERS = re.compile(r"Counters: \d+\n((?:\t.*\n?)*)")
_JOB_ID = re.compile(r"(?:Submitting tokens for|Running) job: (job_\w+)")
_NEWS = re.compile(
    r"The url to (track the job: \S+)| (map \d+% reduce \d+%)|Task Id : (\S+, Status : FAILED)"
)


def job_id(log: str) -> str | None:
    """Return the job's id, which is logged just before the job is submitted."""
    match = _JOB_ID.search(log)
    return match[1] if match else None


def news(line: str) -> str | None:
    """Return the tracking URL, progress or failed attempt that a line announces."""
    match = _NEWS.search(line)
    return next(filter(None, match.groups())) if match else None


def job_counters(log: str) -> Counters | None:
    """Return the counters that the job itself incremented, or None if the log lacks the table."""
    tables = _COUNTERS.findall(log)
    if not tables:
        return None
    groups: Counters = {}
    group: dict[str, int] = {}
    for line in tables[-1].rstrip("\n").split("\n"):
        if line.startswith("\t\t"):
            name, _, amount = line[2:].rpartition("=")
            group[name] = int(amount)
        else:
            group = groups.setdefault(line[1:], {})
    return {
        name: group for name, group in groups.items() if name.strip() not in _HADOOPS_OWN_GROUPS
    }


def has_ended(log: str) -> bool:
    """Return whether the client saw the job end, as opposed to losing sight of it."""
    return re.search(r"Job job_\w+ (?:completed successfully|failed with state)", log) is not None


def blames_a_task(log: str) -> bool:
    return "Task failed task_" in log


def failed_without_a_task(log: str) -> bool:
    """Return whether the job is seen to have failed, with no task to ask why."""
    gave_up = re.search(r"Streaming Command Failed|Exception in thread|failed with state", log)
    return gave_up is not None and not blames_a_task(log)

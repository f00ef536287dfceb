"""Following one step to its end, and learning how it went."""

import time
from collections.abc import Callable

from botocore.exceptions import ClientError

from mrtools.cluster import failure, job_log
from mrtools.cluster.command import Leg
from mrtools.cluster.emr.aws import Json
from mrtools.cluster.emr.cluster import ACTIVE_STEP, Cluster
from mrtools.cluster.emr.logs import Logs
from mrtools.cluster.emr.s3 import S3
from mrtools.cluster.emr.steps import own_log, step_name
from mrtools.cluster.failure import ClusterError
from mrtools.cluster.settings import Settings
from mrtools.plan.steps import Counters

_LOG_DELAY_SECONDS = 7 * 60


class Watch:
    def __init__(
        self, cluster: Cluster, s3: S3, settings: Settings, say: Callable[[str], None]
    ) -> None:
        self._cluster, self._s3, self._settings, self._say = cluster, s3, settings, say
        self._shown: dict[str, str] = {}

    def outcome(self, leg: Leg) -> Json:
        """Return the step once it has ended, showing its state and the cluster's till then."""
        while True:
            cluster = self._cluster.describe()
            step = self._cluster.describe_step(step_name(self._settings.key, leg))
            self._show(f"Cluster {cluster['Id']}", cluster)
            if step:
                self._show(leg.title, step)
            if step and step["Status"]["State"] not in (*ACTIVE_STEP, "CANCEL_PENDING"):
                return step
            if _has_ended(cluster):
                return step or {"Id": "", "Status": {"State": "CANCELLED"}}
            self._cluster.pause()

    def counters(self, leg: Leg, step: Json, *, needed: bool) -> Counters | None:
        """Return a finished step's counters. Only if they are *needed* do we wait for its log."""

        def read() -> Counters | None:
            return job_log.job_counters(self._logs().of_step(step["Id"], own_log(leg)))

        if not needed:
            try:
                return read() if self._settings.read_logs else None
            except ClientError, ClusterError:
                return None  # the logs of someone else's cluster need not be ours to read
        counters = self._await_logs(lambda _: read())
        if counters is None:
            raise ClusterError(f"{leg.title} left no counters in S3, and the job needs them.")
        return counters

    def explain(self, leg: Leg, step: Json) -> str:
        """Return why a step did not complete."""
        cluster = self._cluster.describe()
        reason = _reason(step, cluster)
        try:
            cause = self._cause(leg, step, cluster) if self._settings.read_logs else None
        except (ClientError, ClusterError) as error:
            cause = f"{reason}\nThe logs could not be read: {error}"
        logs = self._logs().uri
        where = f"\nThe logs are kept in {logs}/" if logs else ""
        return (cause or reason) + where

    def _cause(self, leg: Leg, step: Json, cluster: Json) -> str | None:
        logs, reason = self._logs(), _reason(step, cluster)
        if _change(cluster).get("Code") == "BOOTSTRAP_FAILURE":
            stderr = self._await_logs(lambda _: logs.bootstrap_failure(reason), reason)
            return stderr and f"{reason}\n{stderr}"
        if step["Status"]["State"] != "FAILED":
            return None

        def read(are_all: bool) -> str | None:
            log = logs.of_step(step["Id"], own_log(leg))
            cause = logs.task_failure(log, leg.reports, are_all=are_all)
            if cause is None and job_log.failed_without_a_task(log):
                return f"{reason}\n{failure.complaints(log)}"
            return cause

        return self._await_logs(read, reason)

    def _await_logs[T](self, read: Callable[[bool], T | None], meanwhile: str = "") -> T | None:
        """Return what *read* finds. It is told whether this is its last look."""
        deadline = time.monotonic() + _LOG_DELAY_SECONDS
        while True:
            has_ended = _has_ended(self._cluster.describe())
            is_final = has_ended or not self._logs().uri or time.monotonic() > deadline
            if (found := read(is_final)) is not None or is_final:
                return found
            if meanwhile:
                self._say(f"{meanwhile}\nWaiting up to 7 minutes for its logs; Ctrl-C stops.")
                meanwhile = ""
            self._cluster.pause()

    def _logs(self) -> Logs:
        return Logs(self._s3, self._cluster.latest)

    def _show(self, name: str, described: Json) -> None:
        message = _change(described).get("Message")
        state = described["Status"]["State"] + (f" ({message})" if message else "")
        if self._shown.get(name) != state:
            self._shown[name] = state
            self._say(f"{name}: {state}")


def _has_ended(cluster: Json) -> bool:
    return bool(cluster["Status"]["State"].startswith("TERMINATED"))


def _change(described: Json) -> Json:
    return described["Status"].get("StateChangeReason") or {}


def _reason(step: Json, cluster: Json) -> str:
    """Return EMR's own account of a step that did not complete."""
    details = step["Status"].get("FailureDetails") or {}
    facts = [_change(step).get("Message"), details.get("Reason"), details.get("Message")]
    if cluster["Status"]["State"].startswith("TERMINAT"):
        facts.append(_change(cluster).get("Message"))
    return "\n".join([f"EMR reports it {step['Status']['State']}.", *filter(None, facts)])

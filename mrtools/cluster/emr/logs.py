"""What a step left in S3. EMR copies logs there only every five minutes."""

import re
from collections.abc import Iterable

from mrtools.cluster import failure, job_log
from mrtools.cluster.emr.aws import Json
from mrtools.cluster.emr.s3 import S3
from mrtools.records.compression import file_chunks

_FAILED_ACTION = re.compile(r"\((i-\w+)\), bootstrap action (\d+)")
_BOOTSTRAP_LINES = 30


class Logs:
    def __init__(self, s3: S3, cluster: Json) -> None:
        self._s3 = s3
        uri = re.sub(r"^s3[an]?:", "s3:", cluster.get("LogUri") or "").rstrip("/")
        #: None if the cluster keeps no logs in S3.
        self.uri = f"{uri}/{cluster['Id']}" if uri else None

    def of_step(self, step_id: str, own_copy: str) -> str:
        """Return what Hadoop's client printed, as far as it has arrived."""
        names = [*self._s3.names(own_copy)] or self._under(f"steps/{step_id}/")
        return self._text(name for name in names if "controller" not in name.rpartition("/")[2])

    def task_failure(self, log: str, reports_uri: str, *, are_all: bool) -> str | None:
        """Return why a step failed, from the tasks' own reports or else their containers' logs."""
        if cause := failure.explain(log, map(self._read, self._s3.names(f"{reports_uri}/"))):
            return cause
        job_id = job_log.job_id(log)
        names = self._under(f"containers/application{job_id[3:]}/") if job_id else []
        texts = (self._read(name) for name in names if "/stderr" in name)
        return failure.explain(log, texts, are_all=are_all)

    def bootstrap_failure(self, reason: str) -> str | None:
        """Return the end of what the bootstrap action that *reason* blames wrote to stderr."""
        blamed = _FAILED_ACTION.search(reason)
        names = (
            self._under("node/{}/bootstrap-actions/{}/stderr".format(*blamed.groups()))
            if blamed
            else []
        )
        return "\n".join(self._text(names).splitlines()[-_BOOTSTRAP_LINES:]) or None

    def _under(self, prefix: str) -> list[str]:
        return [*self._s3.names(f"{self.uri}/{prefix}")] if self.uri else []

    def _text(self, names: Iterable[str]) -> str:
        return "\n".join(map(self._read, names))

    def _read(self, name: str) -> str:
        with self._s3.downloaded(name) as path:
            return b"".join(file_chunks(path)).decode(errors="replace")

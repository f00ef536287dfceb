"""One EMR cluster: giving it steps exactly once, watching them, and taking them back."""

import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any

from mrtools.cluster.emr.aws import Aws, Json, is_outage, is_throttling, paged
from mrtools.cluster.emr.request import JOB_TAG
from mrtools.cluster.failure import ClusterError

ACTIVE_STEP = ("PENDING", "RUNNING")
_ATTEMPTS = 8
_FAILED_POLLS = 30
_CLOCK_SKEW = timedelta(minutes=20)


class Cluster:
    def __init__(self, aws: Aws, job_key: str, poll_seconds: float, cluster_id: str | None) -> None:
        self.id = cluster_id
        #: What describe() last returned.
        self.latest: Json = {}
        self._emr = aws.client("emr")
        # RunJobFlow and AddJobFlowSteps have no idempotency token, so botocore must not retry.
        self._emr_once = aws.client("emr", attempts=1)
        self._job_key = job_key
        self._poll_seconds = poll_seconds
        self._step_ids: dict[str, str] = {}
        self._unanswered: Json | None = None
        self._not_before = datetime.now(UTC) - _CLOCK_SKEW

    def start(self, request: Json) -> None:
        self._unanswered = request
        try:
            self.id = self._send_once(
                lambda: str(self._emr_once.run_job_flow(**request)["JobFlowId"]), self._find
            )
        except Exception:
            self._unanswered = None  # refused, or searched for in vain
            raise

    def add_steps(self, request: Json) -> None:
        name = request["Steps"][0]["Name"]
        self._send_once(
            lambda: str(self._emr_once.add_job_flow_steps(**request)["StepIds"][0]),
            lambda: self._step_id(name),
        )

    def describe(self) -> Json:
        self.latest = self._patiently(
            lambda: self._emr.describe_cluster(ClusterId=self.id)["Cluster"]
        )
        return dict(self.latest)

    def check_takes_steps(self) -> int:
        """Return how many steps the cluster runs at once, or raise if it is ending."""
        state = self.describe()["Status"]["State"]
        if state.startswith("TERMINAT"):
            raise ClusterError(
                f"The cluster {self.id} is {state}. Name another, or leave out --cluster-id."
            )
        return int(self.latest.get("StepConcurrencyLevel", 1))

    def describe_step(self, name: str) -> Json | None:
        """Return the step, or None if EMR does not list it yet."""
        step_id = self._patiently(lambda: self._step_id(name))
        if step_id is None:
            return None
        request = {"ClusterId": self.id, "StepId": step_id}
        return self._patiently(lambda: dict(self._emr.describe_step(**request)["Step"]))

    def instance_types(self) -> list[str]:
        instances = paged(self._emr, "list_instances", "Instances", ClusterId=self.id)
        return [instance["InstanceType"] for instance in instances]

    def pause(self) -> None:
        time.sleep(self._poll_seconds)

    def terminate(self) -> bool:
        """End the cluster, even one whose request was interrupted. Return whether there is one."""
        self.id = self.id or self._find()
        if self.id:
            self._emr.terminate_job_flows(JobFlowIds=[self.id])
        return bool(self.id)

    def cancel_our_steps(self) -> list[str]:
        """Cancel this job's unfinished steps, and return the states they were in."""
        active = paged(self._emr, "list_steps", "Steps", ClusterId=self.id, StepStates=ACTIVE_STEP)
        ours = [step for step in active if step["Name"].startswith(f"{self._job_key}:")]
        if ours:
            self._emr.cancel_steps(ClusterId=self.id, StepIds=[step["Id"] for step in ours])
        return [step["Status"]["State"] for step in ours]

    def _send_once(self, send: Callable[[], str], find: Callable[[], str | None]) -> str:
        """Send a request, and again only if EMR said that it turned it away."""
        attempt = 1
        while True:
            try:
                return send()
            except Exception as error:
                if is_outage(error):
                    return self._await_effect(find, error)
                if not is_throttling(error) or attempt == _ATTEMPTS:
                    raise
            time.sleep(self._poll_seconds * attempt)
            attempt += 1

    def _await_effect(self, find: Callable[[], str | None], error: Exception) -> str:
        for _ in range(_ATTEMPTS):
            if found := self._patiently(find):
                return found
            self.pause()
        raise ClusterError(
            f"EMR did not answer ({error}) and lists nothing named {self._job_key}. The request "
            "was not repeated, lest the job run twice. Check the EMR console, then run it again."
        )

    def _patiently[T](self, ask: Callable[[], T]) -> T:
        """Outlast throttling or a dropped network, which are no reason to give up a running job."""
        for _ in range(_FAILED_POLLS):
            try:
                return ask()
            except Exception as error:
                if not (is_outage(error) or is_throttling(error)):
                    raise
            self.pause()
        return ask()

    def _find(self) -> str | None:
        """Return the id of the cluster that our RunJobFlow request started, if any."""
        if self._unanswered is None:
            return None
        for cluster in paged(self._emr, "list_clusters", "Clusters", CreatedAfter=self._not_before):
            if cluster["Name"] == self._unanswered["Name"] and self._is_ours(cluster["Id"]):
                return str(cluster["Id"])
        return None

    def _is_ours(self, cluster_id: str) -> bool:
        tags: Any = self._emr.describe_cluster(ClusterId=cluster_id)["Cluster"].get("Tags", [])
        return {"Key": JOB_TAG, "Value": self._job_key} in tags

    def _step_id(self, name: str) -> str | None:
        if name not in self._step_ids:
            for step in paged(self._emr, "list_steps", "Steps", ClusterId=self.id):
                self._step_ids[step["Name"]] = step["Id"]
                if step["Name"] == name:
                    break
        return self._step_ids.get(name)

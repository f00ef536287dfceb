"""Running a job on a new EMR cluster, or on one that exists."""

import json
import os
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path

lazy from mrjob.job import MRJob

from mrtools.cluster import paths
from mrtools.cluster.command import Leg
from mrtools.cluster.emr import preflight, request
from mrtools.cluster.emr.aws import Json, plain_errors
from mrtools.cluster.emr.cluster import Cluster
from mrtools.cluster.emr.roles import check_roles
from mrtools.cluster.emr.s3 import S3
from mrtools.cluster.emr.steps import MAX_ACTIVE_STEPS, StepMaker, kill_step
from mrtools.cluster.emr.watch import Watch
from mrtools.cluster.inputs import Inputs
from mrtools.cluster.runner import ClusterRunner
from mrtools.plan.job import print_warning
from mrtools.records.compression import file_chunks
from mrtools.signals import uninterrupted
lazy from mrtools.mrjob_private.emr import StockEMR  # it imports this package


class EMRRunner(ClusterRunner):
    def __init__(self, job: MRJob) -> None:
        super().__init__(job, StockEMR)
        self._options = options = self._stock.options
        # Unlike mrjob's, an output that was not named is not among the temporary files.
        unnamed = f"{options['cloud_tmp_dir']}output/{self._settings.key}"
        self._output = (job.options.output_dir or unnamed).rstrip("/")
        #: Nobody else uses the cluster, so it is ours to end.
        self._is_private = not (options["cluster_id"] or options["pool_clusters"])
        self._one_by_one = (
            self._course.needs_counters
            or options["add_steps_in_batch"] is False
            or options["max_concurrent_steps"] > 1
            or len(self._plan.steps) >= MAX_ACTIVE_STEPS
        )
        if options["ssh_tunnel"]:
            print_warning("--ssh-tunnel has no effect: mrtools does not connect to the nodes.")

    def get_cluster_id(self) -> str | None:
        return self._cluster.id

    def get_hadoop_version(self) -> str | None:
        applications = self._cluster.latest.get("Applications", [])
        return next((app.get("Version") for app in applications if app["Name"] == "Hadoop"), None)

    def _describe(self) -> None:
        cluster_id, batch = self._options["cluster_id"], next(self._batches())
        self._print(json.dumps(self._request(cluster_id, batch), indent=2))

    def _run(self) -> None:
        with plain_errors():
            self._prepare()
            watch = Watch(self._cluster, self._s3, self._settings, self._say)
            try:
                unfinished = self._run_steps(watch)
            finally:
                with uninterrupted():
                    self._release_cluster()
            if unfinished:
                raise self._step_failed(unfinished[0], watch.explain(*unfinished))
        self._say(f"The output is in {self._output}/")

    def _prepare(self) -> None:
        """Do all that can fail before anything is billed."""
        first = self._plan.steps[0]
        preflight.check_output(self._s3, self._output, self._stock.temp_uri)
        preflight.check_apart(self._inputs, self._stock.temp_uri)
        preflight.check_shipped(self._s3, self._plan)
        if self._settings.check_inputs or first.raw:
            preflight.settle_inputs(self._s3, self._inputs)
        target = request.wheel_target(self._settings.python, self._inspect_cluster())
        self._inputs.stage(first, self._job.stdin)
        self._pack(self._maker.shipment, target)
        self._has_remote_files = True
        self._say(f"Copying the job to {self._stock.temp_uri}/")
        self._s3.upload(self._files())
        if self._options["pool_clusters"] and not self._cluster.id:
            self._cluster.id = self._stock.join_pool()

    def _inspect_cluster(self) -> list[str]:
        """Check what the cluster is or will be, and return its instance types."""
        if self._cluster.id:
            self._one_by_one |= self._cluster.check_takes_steps() > 1
            return self._cluster.instance_types() if self._own.requirements else []
        wanted = self._request(None, [])
        check_roles(self._stock.aws.client("iam"), wanted)
        return request.instance_types(wanted)

    def _files(self) -> dict[str, Path]:
        files = self._maker.local_jars()
        if not self._options["cluster_id"]:
            files.update(self._stock.bootstrap_files())
        for staged in (self._inputs, self._maker.shipment):
            inside = (path for path in staged.folder.rglob("*") if path.is_file())
            files.update(
                {f"{staged.uri}/{p.relative_to(staged.folder).as_posix()}": p for p in inside}
            )
        return files

    def _run_steps(self, watch: Watch) -> tuple[Leg, Json] | None:
        """Return the first step that did not complete, if any."""
        late: list[tuple[Leg, Json]] = []
        for batch in self._batches():
            self._submit(batch)
            for leg in batch:
                step = watch.outcome(leg)
                if step["Status"]["State"] != "COMPLETED":
                    return leg, step
                counters = watch.counters(leg, step, needed=self._course.needs_counters)
                self._record(leg.title, counters or {})
                if counters is None:
                    late.append((leg, step))
        self._collect_counters(watch, late)
        return None

    def _collect_counters(self, watch: Watch, late: list[tuple[Leg, Json]]) -> None:
        """Look once more for the logs of steps that finished earlier."""
        for leg, step in late:
            counters = None if leg.is_last else watch.counters(leg, step, needed=False)
            if counters is None:
                self._say(f"{leg.title}: its counters have not reached S3 yet.")
            else:
                self._counters[leg.turn] = counters
                self._show_counters(leg.title, counters)

    def _batches(self) -> Iterator[list[Leg]]:
        # HDFS is faster, but files left there would fill a shared cluster, and EMR does not count
        # a cluster as idle while they take a tenth of it.
        lasts = self._one_by_one or not self._is_private
        temp = self._stock.temp_uri if lasts else f"hdfs:///tmp/mrtools/{self._settings.key}"
        remaining = self._legs(self._route(self._inputs, f"{temp}/step-output"))
        while batch := list(islice(remaining, 1 if self._one_by_one else None)):
            yield batch

    def _submit(self, batch: list[Leg]) -> None:
        shipment, files = self._maker.shipment, []
        for leg in batch:
            files.append(shipment.write_orders(leg.step, leg.turn, self._inputs.origins))
            if script := self._maker.step(leg)[1]:
                files.append(shipment.folder / self._maker.script_uri(leg).rpartition("/")[2])
                files[-1].write_bytes(os.fsencode(script))
        self._s3.upload({f"{shipment.uri}/{file.name}": file for file in files})
        send = self._cluster.add_steps if self._cluster.id else self._cluster.start
        send(self._request(self._cluster.id, batch))

    def _request(self, cluster_id: str | None, batch: list[Leg]) -> Json:
        steps = [self._maker.step(leg)[0] for leg in batch]
        if cluster_id:
            return {"JobFlowId": cluster_id, "Steps": steps}
        keep_alive = self._one_by_one or not self._is_private
        idle_minutes = self._options["max_mins_idle"]
        bounded = request.bounded(self._stock.cluster_request(), idle_minutes, keep_alive)
        wanted = self._stock.with_extra_params(bounded)
        return request.completed(wanted, self._settings.key, self._stock.tags(), steps)

    def _release_cluster(self) -> None:
        cluster = self._cluster
        name = cluster.id or self._settings.key
        if self._is_private:
            self._tidy(f"terminate the cluster {name}", self._terminate)
        elif cluster.id:
            self._tidy(f"cancel the steps of {self._settings.key} on {name}", self._cancel)

    def _terminate(self) -> None:
        if self._cluster.terminate():
            self._say(f"Cluster {self._cluster.id} is shutting down.")

    def _cancel(self) -> None:
        if "RUNNING" in self._cluster.cancel_our_steps():
            steps = [kill_step(self._settings.key)]
            self._cluster.add_steps({"JobFlowId": self._cluster.id, "Steps": steps})

    @cached_property
    def _maker(self) -> StepMaker:
        folder, uri = self._stock.local_folder() / "files", f"{self._stock.temp_uri}/job"
        # CANCEL_AND_WAIT would cancel other people's steps too.
        ends = self._is_private and self._options["max_concurrent_steps"] == 1
        on_failure = self._options["emr_action_on_failure"] or (
            "TERMINATE_CLUSTER" if ends else "CONTINUE"
        )
        shipment = self._new_shipment(folder, uri, "--cloud-tmp-dir")
        return StepMaker(self._settings, shipment, on_failure, self._course.needs_counters)

    @cached_property
    def _inputs(self) -> Inputs:
        return self._new_inputs(self._stock.local_folder() / "input")

    @cached_property
    def _cluster(self) -> Cluster:
        poll_seconds, cluster_id = self._options["check_cluster_every"], self._options["cluster_id"]
        return Cluster(self._stock.aws, self._settings.key, poll_seconds, cluster_id)

    @cached_property
    def _s3(self) -> S3:
        return S3(self._stock.aws.client("s3"), self._stock.part_bytes)

    def _output_chunks(self) -> Iterator[bytes]:
        with plain_errors():
            names = self._s3.names(f"{self._output}/")
            for uri in paths.files_of(paths.escape(self._output), names):
                with self._s3.downloaded(uri) as path:
                    yield from file_chunks(path)

    def _download(self, uri: str, path: Path) -> None:
        self._s3.download(uri, path)

    def _withdraw_output(self) -> None:
        self._s3.remove([f"{self._output}/_SUCCESS"])
        self._say(f"{self._output}/ is kept, but without its _SUCCESS.")

    def _remove_remote_files(self) -> None:
        self._s3.remove([*self._s3.names(f"{self._stock.temp_uri}/")])

"""Running a job through the `hadoop` command."""

import shlex
import sys
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

lazy from mrjob.job import MRJob

from mrtools.cluster import failure, job_log, paths
from mrtools.cluster.command import Leg, Route, streaming_args
from mrtools.cluster.failure import ClusterError
from mrtools.cluster.hadoop_client import HadoopClient
from mrtools.cluster.inputs import Inputs
from mrtools.cluster.requirements import Target, version_in
from mrtools.cluster.runner import ClusterRunner
from mrtools.cluster.shipment import Shipment
from mrtools.mrjob_private.hadoop import StockHadoop
from mrtools.plan.properties import COMPRESS
from mrtools.signals import uninterrupted

_REMOVE = ("fs", "-rm", "-r", "-f", "-skipTrash")


class HadoopRunner(ClusterRunner):
    def __init__(self, job: MRJob) -> None:
        super().__init__(job, StockHadoop)
        self._output = self._stock.output_uri.rstrip("/")
        self._hadoop = HadoopClient(self._stock.get_hadoop_bin())
        self._target = Target(version_in(self._settings.python))

    def _run(self) -> None:
        jar = self._streaming_jar()
        self._look_at_cluster()
        self._inputs.stage(self._plan.steps[0], self._job.stdin)
        self._pack(self._shipment, self._target)
        self._has_remote_files = True
        for upload in self._uploads():
            self._say(f"Copying local input to {self._inputs.uri}")
            self._hadoop.call(*upload)
        for leg in self._legs(self._hdfs_route()):
            self._shipment.write_orders(leg.step, leg.turn, self._inputs.origins)
            self._run_leg(leg, self._jar_command(jar, leg))
        if self._job.options.output_dir:
            self._say(f"The output is in {self._output}")

    def _describe(self) -> None:
        jar = self._stock.get_hadoop_streaming_jar() or "hadoop-streaming.jar"
        for args in self._uploads():
            self._print(shlex.join([*self._hadoop.binary, *args]))
        for leg in self._legs(self._hdfs_route()):
            self._print(shlex.join([*self._hadoop.binary, *self._jar_command(jar, leg)]))
            if self._course.needs_counters:
                self._print("# The steps that follow depend on this one's counters.")
                break
        self._print(shlex.join([*self._hadoop.binary, *_REMOVE, self._stock.temp_uri]))

    @cached_property
    def _shipment(self) -> Shipment:
        # `hadoop jar` uploads local -files itself, which saves a JVM.
        folder = self._stock.local_folder() / "files"
        return self._new_shipment(folder, f"file://{folder}", "--local-tmp-dir")

    @cached_property
    def _inputs(self) -> Inputs:
        remote = paths.split_uri(self._stock.temp_uri)[1].lstrip("/")
        return self._new_inputs(self._stock.local_folder() / "root" / remote / "input")

    def _uploads(self) -> list[list[str]]:
        if not self._inputs.needs_upload(self._plan.steps[0]):
            return []
        # -put makes no parents but does merge directories, so we copy the whole path to the root.
        root, path = paths.split_uri(self._stock.temp_uri)
        top = self._stock.local_folder() / "root" / path.split("/")[1]
        return [["fs", "-put", "-d", top.as_uri(), f"{root}/"]]

    def _hdfs_route(self) -> Route:
        return self._route(self._inputs, f"{self._stock.temp_uri}/step-output")

    def _jar_command(self, jar: str, leg: Leg) -> list[str]:
        return ["jar", jar, *streaming_args(leg, self._settings, self._shipment)]

    def _streaming_jar(self) -> str:
        jar = self._stock.get_hadoop_streaming_jar()
        if not jar:
            self._hadoop.require_binary()  # with no Hadoop at all, naming a jar would not help
            raise ClusterError(
                "Cannot find Hadoop's streaming jar. Set HADOOP_HOME or HADOOP_STREAMING_JAR, or "
                "pass --hadoop-streaming-jar."
            )
        return str(jar)

    def _look_at_cluster(self) -> None:
        """Check the output and settle the inputs in one listing, if either is needed."""
        # Hadoop itself refuses a missing input before it runs anything.
        raw = self._plan.steps[0].raw
        unsettled = {
            position: glob
            for position, glob in self._inputs.globs.items()
            if raw or paths.escape(glob) != glob
        }
        globs = [form for glob in unsettled.values() for form in (glob, paths.escape(glob))]
        output = [paths.escape(self._output)] if self._job.options.output_dir else []
        if not globs + output:
            return
        listing = self._hadoop.ls(list(dict.fromkeys(globs + output)))
        if output and listing.has(self._output):
            raise ClusterError(failure.OUTPUT_EXISTS.format(self._output))
        for position in unsettled:
            self._inputs.resolve(position, listing.files, listing.has)

    def _run_leg(self, leg: Leg, args: list[str]) -> None:
        lines: list[str] = []

        def on_line(line: str) -> None:
            lines.append(line)
            if self._job.options.verbose:
                sys.stderr.write(line)
            elif news := job_log.news(line):
                self._say(f"{leg.title}: {news}")

        try:
            status = self._hadoop.follow(args, on_line)
        except BaseException:
            self._abandon(leg, "".join(lines))
            raise
        log = "".join(lines)
        if status:
            self._abandon(leg, log)
            raise self._step_failed(leg, self._explain(leg, log))
        self._record(leg.title, job_log.job_counters(log) or {})

    def _abandon(self, leg: Leg, log: str) -> None:
        """Kill the job unless it has ended, and remove any output directory that it began."""
        job_id = job_log.job_id(log)
        if job_id is None:
            return
        with uninterrupted():
            if not job_log.has_ended(log):
                self._tidy(f"kill {job_id}", lambda: self._hadoop.call("job", "-kill", job_id))
                self._say(f"Killed {job_id}")
            if leg.is_last and self._job.options.output_dir:
                # Hadoop gives a job an id only if its output did not exist, so this is ours.
                self._tidy(f"remove {leg.output}", self._withdraw_output)

    def _explain(self, leg: Leg, log: str) -> str:
        cause = failure.explain(log)
        if job_log.blames_a_task(log) and self._settings.read_logs:
            reports = self._text_of("fs", "-cat", f"{paths.escape(leg.reports)}/*")
            cause = failure.explain(log, [reports])
            if cause is None:  # the client never shows what became of a task's last attempt
                log += self._text_of("job", "-history", str(job_log.job_id(log)))
                cause = failure.explain(log)
        return cause or failure.complaints(log)

    def _text_of(self, *args: str) -> str:
        """Return a command's output, or else its complaint, which must not hide the job's."""
        try:
            return b"".join(self._hadoop.read(*args)).decode(errors="replace")
        except ClusterError as error:
            return str(error)

    def _output_chunks(self) -> Iterator[bytes]:
        globs = [f"{paths.escape(self._output)}/part-*"]
        if self._settings.output_format:  # it may have named its files anything
            output = paths.escape(self._output)
            globs = list(map(paths.escape, paths.files_of(output, self._hadoop.ls([output]).files)))
        # -text unpacks, but also guesses at formats from the first bytes.
        verb = "-text" if self._plan.steps[-1].properties.flag(COMPRESS) else "-cat"
        return self._hadoop.read("fs", verb, *globs) if globs else iter(())

    def _download(self, uri: str, path: Path) -> None:
        self._hadoop.call("fs", "-get", paths.escape(uri), path.as_uri())

    def _withdraw_output(self) -> None:
        self._remove(self._output)

    def _remove_remote_files(self) -> None:
        self._remove(self._stock.temp_uri)

    def _remove(self, uri: str) -> None:
        self._hadoop.call(*_REMOVE, paths.escape(uri))

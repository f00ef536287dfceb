"""`mrtools run -r emr` against moto, with each step run as submitted on real Hadoop.

Hadoop reaches moto's S3 through S3A, so no argument is rewritten.
"""

import gzip
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.cluster.hdfs import applications
from tests.shipping.fake_aws import BUCKET, ON_EMR, fake_aws
from tests.shipping.fake_emr import Outcome
from tests.shipping.support import (
    JOBS,
    MOODY,
    ODD,
    STEERED,
    STEERED_INPUTS,
    bare_python,
    counter_lines,
    fails,
    finish,
    requirements_of_a_wheel,
    start,
    succeeds,
    write,
)
from tests.support import wait_until

S3 = f"s3://{BUCKET}"
OPTIONS = [*ON_EMR, "--check-cluster-every", "0.3", *bare_python("OLDEST"), "-o", f"{S3}/out"]


@pytest.fixture
def aws(monkeypatch, tmp_path):
    command = b'#!/bin/sh\nexec hadoop jar "$HADOOP_STREAMING_JAR" "$@"\n'
    folder = write(tmp_path / "emr-bin", {"hadoop-streaming": command})
    (folder / "hadoop-streaming").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    with fake_aws(monkeypatch, tmp_path, port=5000) as account:
        account.perform = run_as_command_runner
        yield account


def run_as_command_runner(step):
    assert step.jar == "command-runner.jar"
    environment = {**os.environ, "LC_ALL": "C"}
    with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("w+") as log:
        options = {"cwd": folder, "env": environment, "stdout": log, "stderr": log}
        with subprocess.Popen(step.args, stdin=subprocess.DEVNULL, **options) as process:
            wait_until(lambda: process.poll() is not None or step.state != "RUNNING", seconds=300)
            process.terminate()  # all that cancelling a step does
        log.seek(0)
        return Outcome(process.returncode, log.read())


def output(aws):
    return b"".join(map(aws.get, aws.keys("out/part-"))).decode()


def test_two_steps_with_requirements_on_a_new_cluster(aws, tmp_path):
    aws.put("data/deeper/a b.gz", gzip.compress(b"x y shout\n"))
    aws.put("data/_hidden", b"unseen\n")
    requirements = ["--requirements", requirements_of_a_wheel(tmp_path)]
    done = succeeds("run", MOODY, f"{S3}/data/", "-", *OPTIONS, *requirements, stdin="x é\n")

    assert output(aws) == '"SHOUT"\t1\n"\\u00e9"\t1\n"x"\t2\n"y"\t1\n'
    assert counter_lines(done.stderr) == ["\twords", "\t\tseen=5"]
    assert aws.keys("out/_SUCCESS")
    assert aws.leftovers() == []


def test_a_step_over_the_size_limit_on_an_existing_cluster(aws, tmp_path):
    cluster = aws.someone_elses_cluster()
    aws.put("tables/a b", b"present")
    jar = shutil.make_archive(tmp_path / "library", "zip", write(tmp_path / "classes", {"x": b""}))
    shipped = ["--dirs", f"{S3}/tables", "--setup", "grep present 'tables/a b'", "--libjars", jar]
    shipped += ["-D", f"long={ODD * 400}"]
    aws.put("in/é [1].txt", b"\r\n")
    inputs = [f"{S3}/in/é [1].txt", *shipped]
    succeeds("run", JOBS / "whole_files.py", *inputs, *OPTIONS, "--cluster-id", cluster.id)

    assert output(aws) == '"\\u00e9 [1].txt"\t["0d0a"]\n'
    assert aws.leftovers() == []


def test_a_loop_gets_its_counters_though_logs_are_late(aws, tmp_path):
    inputs = [write(tmp_path, STEERED_INPUTS) / name for name in STEERED_INPUTS]
    aws.logs_are_late = True
    succeeds("run", STEERED, *inputs, *OPTIONS)
    assert output(aws) == succeeds("run", STEERED, *inputs).stdout != ""
    assert aws.clusters[0].state.startswith("TERMINAT")


def test_a_traceback_comes_before_the_logs_and_later_steps_cannot_run(aws):
    cluster, before = aws.someone_elses_cluster(), len(applications())
    aws.logs_are_late = True
    aws.put("in.txt", b"please raise\n")
    message = fails("run", MOODY, f"{S3}/in.txt", *OPTIONS, "--cluster-id", cluster.id)

    for phrase in ("ValueError: no such word allowed", f"{S3}/in.txt", "please raise"):
        assert phrase in message
    assert len(applications()) == before + 1
    assert aws.keys("out") == []


def test_a_signal_kills_our_application_on_someone_elses_cluster(aws, tmp_path):
    cluster, marker = aws.someone_elses_cluster(), tmp_path / "pid"
    aws.put("in.txt", f"hang:{marker}".encode())
    launcher = start("run", MOODY, f"{S3}/in.txt", *OPTIONS, "--cluster-id", cluster.id)
    wait_until(marker.exists, seconds=300)
    launcher.terminate()

    assert finish(launcher).returncode == 128 + signal.SIGTERM
    wait_until(lambda: cluster.steps[-1].state == "COMPLETED", seconds=300)
    assert applications()[-1]["finalStatus"] == "KILLED"


def test_a_pooled_cluster_is_reused_and_has_an_idle_timeout(aws):
    aws.perform = lambda step: Outcome()  # here only because joining a pool takes ten seconds
    pooled = ["run", MOODY, MOODY, *OPTIONS, "--pool-clusters"]
    succeeds(*pooled)
    wait_until(lambda: aws.clusters[0].state == "WAITING")
    aws.clusters[0].ebs_root_volume_size = None  # moto reports one that nobody asked for
    succeeds(*pooled)

    [cluster] = aws.clusters
    assert [step.state for step in cluster.steps] == ["COMPLETED"] * 4
    assert aws.lives[cluster.id].request["AutoTerminationPolicy"] == {"IdleTimeout": 600}
    assert aws.lives[cluster.id].request["BootstrapActions"] == []

"""What `mrtools run -r emr` asks of AWS. Steps are only pretended; tests/cluster runs them."""

import signal
import time

import pytest

from tests.shipping.fake_aws import BUCKET, ON_EMR
from tests.shipping.fake_emr import Outcome
from tests.shipping.support import MOODY, fails, finish, start, succeeds
from tests.support import wait_until

RUN = ["run", MOODY, MOODY, *ON_EMR, "-o", f"s3://{BUCKET}/out"]
COUNTERS = "INFO mapreduce.Job: Counters: 2\n\tJob Counters \n\t\tMaps=1\n\twords\n\t\tseen=-4\n"
TASK_FAILED = """\
INFO mapreduce.Job: Running job: job_17_10001
INFO mapreduce.Job: Job job_17_10001 failed with state FAILED due to: Task failed task_17_10001_m_7
"""
REPORT = """\
mrtools: task failed: attempt_17_10001_m_{}_3
{}
mrtools: end of report
"""


def hang(step):
    wait_until(lambda: step.state != "RUNNING" or "Kill" in step.name)
    return Outcome()


def step_states(cluster):
    return [step.state for step in cluster.steps]


def has_ended(cluster):
    return cluster.state.startswith("TERMINAT")


def their_step(name):
    return {"Name": name, "ActionOnFailure": "CONTINUE", "HadoopJarStep": {"Jar": "x", "Args": []}}


def test_a_new_cluster_gets_everything_in_one_request(aws):
    aws.perform = lambda step: Outcome(syslog=COUNTERS)
    done = succeeds(*RUN, "--tag", "team=data")

    [cluster] = aws.clusters
    assert step_states(cluster) == ["COMPLETED", "COMPLETED"]
    assert has_ended(cluster)
    assert {"Key": "team", "Value": "data"} in cluster.tags
    assert not {"AddJobFlowSteps", "AddTags"} & set(aws.calls)
    for unwanted in ("Action=Create", "Action=Attach", "?location", "GET /? ", f"PUT /{BUCKET}? "):
        assert not [call for call in aws.calls if unwanted in call]
    assert f"Cluster {cluster.id}: " in done.stderr
    assert "Step 2 of 2: COMPLETED\nStep 2 of 2: Counters: 1\n\twords\n\t\tseen=-4" in done.stderr
    assert aws.leftovers() == []
    assert aws.keys(f"tmp/mrtools/logs/{cluster.id}/")


def test_a_finished_job_does_not_wait_for_late_logs_and_keeps_unnamed_output(aws):
    def perform(step):
        aws.put(step.args[step.args.index("-output") + 1].split("/", 3)[3] + "/part-00000", b"hi\n")
        return Outcome(syslog=COUNTERS)

    cluster = aws.someone_elses_cluster()
    aws.perform, aws.logs_are_late = perform, True
    where = ["--cluster-id", cluster.id, "--cloud-tmp-dir", f"s3://{BUCKET}/tmp"]
    done = succeeds("run", MOODY, MOODY, *ON_EMR, *where)
    assert done.stdout == "hi\n"
    assert "counters have not reached S3 yet" in done.stderr
    assert [key.split("/")[1] for key in aws.leftovers()] == ["output"]
    assert not has_ended(cluster)


def test_steps_take_turns_on_a_cluster_that_runs_several_at_once(aws):
    cluster = aws.someone_elses_cluster(StepConcurrencyLevel=4)
    succeeds(*RUN, "--cluster-id", cluster.id)
    assert aws.calls.count("AddJobFlowSteps") == len(cluster.steps) == 2


def test_throttling_and_lost_replies_start_one_cluster_and_each_step_once(aws):
    others = [aws.someone_elses_cluster() for _ in range(3)]  # ours is on a later page
    aws.faults.update(
        RunJobFlow=["throttle", "throttle", "lose reply"],
        AddJobFlowSteps=["throttle", "lose reply"],
        DescribeStep=["throttle"],
    )
    succeeds(*RUN, "--no-add-steps-in-batch")
    [ours] = [cluster for cluster in aws.clusters if cluster not in others]
    assert step_states(ours) == ["COMPLETED", "COMPLETED"]
    assert has_ended(ours)
    assert not any(map(has_ended, others))


def test_a_request_with_no_answer_is_not_repeated(aws):
    aws.faults["RunJobFlow"] = ["outage"]
    assert "was not repeated" in fails(*RUN)
    assert aws.calls.count("RunJobFlow") == 1
    assert aws.leftovers() == []


def test_a_failure_shows_the_traceback_from_late_container_logs(aws):
    logs = {
        f"containers/application_17_10001/container_e03_{n:02d}/stderr": "noise" for n in range(12)
    }
    logs["containers/application_17_10001/container_e03_98/stderr"] = REPORT.format(1, "Retried")
    logs["containers/application_17_10001/container_e03_99/stderr"] = REPORT.format(7, "KeyError")
    aws.perform = lambda step: Outcome(1, TASK_FAILED, logs)
    aws.logs_are_late, aws.seconds_to_end = True, 0.5
    message = fails(*RUN)

    [cluster] = aws.clusters
    assert "mrtools: Step 1 of 2 failed. KeyError" in message
    assert f"kept in s3://{BUCKET}/tmp/mrtools/logs/{cluster.id}/" in message
    assert aws.keys(f"tmp/mrtools/logs/{cluster.id}/steps/")
    assert step_states(cluster) == ["FAILED", "CANCELLED"]
    assert aws.leftovers() == []


def test_a_failure_with_no_task_to_blame_shows_emrs_reason(aws):
    aws.perform = lambda step: Outcome(1, details={"Reason": "S3 Service Error.", "Message": "403"})
    assert "S3 Service Error.\n403" in fails(*RUN)


def test_a_failed_bootstrap_shows_its_stderr(aws):
    aws.seconds_to_end = 0.3
    message = fails(*RUN, "--bootstrap", "sudo dnf install x", "--bootstrap", "ls /no-such-folder")
    assert "bootstrap action 1 returned a non-zero return code" in message
    assert "/no-such-folder" in message.partition("non-zero return code\n")[2]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["ctrl_c", "sigterm"])
def test_a_signal_ends_our_cluster(aws, number):
    aws.perform = hang
    launcher = start(*RUN)
    wait_until(lambda: "DescribeStep" in aws.calls)
    launcher.send_signal(number)
    assert finish(launcher).returncode == 128 + number
    assert has_ended(aws.clusters[0])
    assert aws.leftovers() == []


def test_a_signal_before_the_clusters_id_is_known_still_ends_it(aws):
    aws.perform = hang
    aws.faults["RunJobFlow"] = [lambda: (launcher.terminate(), time.sleep(0.5))]
    launcher = start(*RUN)
    assert finish(launcher).returncode == 128 + signal.SIGTERM
    assert has_ended(aws.clusters[0])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["ctrl_c", "sigterm"])
def test_a_signal_cancels_only_our_steps_on_someone_elses_cluster(aws, number):
    cluster, aws.perform = aws.someone_elses_cluster(), hang
    launcher = start(*RUN, "--cluster-id", cluster.id)
    wait_until(lambda: "RUNNING" in step_states(cluster))
    aws.client("emr").add_job_flow_steps(JobFlowId=cluster.id, Steps=[*map(their_step, "abc")])
    launcher.send_signal(number)
    assert finish(launcher).returncode == 128 + number

    assert [state == "CANCELLED" for state in step_states(cluster)] == [True] * 2 + [False] * 4
    assert "application -kill" in cluster.steps[-1].args[2]
    assert not has_ended(cluster)


@pytest.mark.parametrize("options", [[], ["--no-add-steps-in-batch"]], ids=["batch", "kept_alive"])
def test_our_cluster_ends_by_itself_after_sigkill(aws, options):
    aws.speed_up = 3000
    aws.perform = lambda step: (launcher.kill(), Outcome())[1]
    launcher = start(*RUN, *options, "--local-tmp-dir", aws.folder)
    assert finish(launcher).returncode == -signal.SIGKILL
    wait_until(lambda: has_ended(aws.clusters[0]), seconds=10)
    assert "TerminateJobFlows" not in aws.calls


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["-o", f"s3://{BUCKET}/data"], f"s3://{BUCKET}/data already exists"),
        (["-o", f"s3://{BUCKET}/tmp"], "would hold the temporary files"),
        (["-o", "s3://absent/out"], "aws s3 mb s3://absent"),
        (["--iam-service-role", "mine"], "aws iam create-role --role-name mine"),
        (["--files", f"s3://{BUCKET}/table"], f"Cannot ship s3://{BUCKET}/table"),
    ],
    ids=["output", "nested", "bucket", "role", "file"],
)
def test_mistakes_are_refused_before_anything_is_billed(aws, options, expected):
    aws.put("data/part-00000", b"precious")
    assert expected in fails(*RUN, *options)
    assert (aws.clusters, aws.keys()) == ([], ["data/part-00000"])


def test_syntax_that_emrs_python_lacks_is_refused_before_anything_is_billed(aws, tmp_path):
    job = tmp_path / "job.py"
    job.write_text("lazy import json\n" + MOODY.read_text())
    assert f"{job}:1: the nodes' Python 3.9 cannot read this" in fails("run", job, *RUN[2:])
    assert (aws.clusters, aws.keys()) == ([], [])
    aws.perform = lambda step: Outcome()
    succeeds("run", job, *RUN[2:], "--python-bin", "/opt/own/bin/python")


def test_missing_archived_and_overlapping_inputs_are_refused(aws):
    assert "would include the temporary" in fails("run", MOODY, f"s3://{BUCKET}/", *RUN[3:])
    aws.put("data2/cold", b"x", StorageClass="GLACIER")
    assert "data does not exist" in fails("run", MOODY, f"s3://{BUCKET}/data", *RUN[3:])
    assert "cold is archived" in fails("run", MOODY, f"s3://{BUCKET}/data*", *RUN[3:])


def test_a_missing_default_role_names_the_command_that_creates_it(aws):
    aws.client("iam").delete_instance_profile(InstanceProfileName="EMR_EC2_DefaultRole")
    assert "    aws emr create-default-roles\n" in fails(*RUN)
    assert aws.clusters == []


def test_missing_credentials_get_a_plain_message(aws, monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    assert "No AWS credentials were found" in fails(*RUN)

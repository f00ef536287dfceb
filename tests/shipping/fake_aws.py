"""moto on loopback, behind a front that enforces EMR's rules, pages finely and injects faults."""

import json
import logging
import threading
from collections import defaultdict
from contextlib import contextmanager
from datetime import datetime
from io import BytesIO
from pathlib import Path

import boto3
from moto.core import DEFAULT_ACCOUNT_ID
from moto.emr.models import emr_backends
from moto.moto_api._internal.models import moto_api_backend
from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug import Request, Response
from werkzeug.serving import make_server

from tests.shipping.emr_rules import violations
from tests.shipping.fake_emr import Life, Outcome

REGION = "eu-west-1"
BUCKET = "users-bucket"
ON_EMR = ["-r", "emr", "--no-conf", "--check-cluster-every", "0.05"]
_PAGE = 2
_MOTO = DomainDispatcherApplication(create_backend_app)


class FakeAws:
    def __init__(self, folder, port):
        self.folder = folder
        self.server = make_server(
            "127.0.0.1", port, Request.application(self._serve), threaded=True
        )
        self.url = f"http://127.0.0.1:{self.server.port}"
        self.lock = threading.RLock()
        #: EMR's operations by name, and other services' requests as "METHOD path?query body".
        self.calls = []
        self.refusals = []
        #: For each operation, what befalls its next requests.
        self.faults = defaultdict(list)
        self.lives = {}
        self.perform = lambda step: Outcome()
        self.logs_are_late = False
        self.seconds_to_end = 0
        self.speed_up = 1
        self._session = boto3.Session("dummy", "dummy", region_name=REGION)
        self.s3 = self.client("s3")

    def client(self, service):
        return self._session.client(service, endpoint_url=self.url)

    def put(self, key, body=b"", bucket=BUCKET, **options):
        self.s3.put_object(Bucket=bucket, Key=key, Body=body, **options)

    def get(self, key):
        return self.s3.get_object(Bucket=BUCKET, Key=key)["Body"].read()

    def keys(self, prefix=""):
        listing = self.s3.list_objects(Bucket=BUCKET, Prefix=prefix)
        return [found["Key"] for found in listing.get("Contents", [])]

    def leftovers(self):
        """Return the temporary files, which are all under tmp/ but the logs."""
        return [key for key in self.keys("tmp/") if "/logs/" not in key and key[-1] != "/"]

    @property
    def clusters(self):
        # moto tells EMR's region by the host name, so on loopback it is always its default.
        return list(emr_backends[DEFAULT_ACCOUNT_ID]["us-east-1"].clusters.values())

    def someone_elses_cluster(self, **request):
        instances = {"MasterInstanceType": "m5.xlarge", "KeepJobFlowAliveWhenNoSteps": True}
        self.client("emr").run_job_flow(
            Name="theirs",
            ReleaseLabel="emr-7.13.0",
            LogUri=f"s3://{BUCKET}/their-logs/",
            Instances=instances,
            ServiceRole="theirs",
            **request,
        )
        return self.clusters[-1]

    def _serve(self, request):
        body = request.get_data()
        service, _, operation = request.headers.get("X-Amz-Target", "").partition(".")
        if service != "ElasticMapReduce":
            self.calls.append(f"{request.method} {request.full_path} {body[:40]}")
            return self._forward(request, body)
        self.calls.append(operation)
        fault = self.faults[operation].pop(0) if self.faults[operation] else None
        if fault == "throttle":
            return _error("ThrottlingException", "Rate exceeded")
        if fault == "outage":
            return _error("InternalFailure", "Try again", 500)
        with self.lock:
            reply = self._emr(request, operation, json.loads(body))
        if callable(fault):
            fault()
        return _error("InternalFailure", "Timed out", 504) if fault == "lose reply" else reply

    def _emr(self, request, operation, asked):
        life = self.lives.get(asked.get("ClusterId") or asked.get("JobFlowId"))
        typed = {
            k: datetime.fromtimestamp(v) if k == "CreatedAfter" else v for k, v in asked.items()
        }
        if refused := list(violations(operation, typed, life and life.cluster)):
            self.refusals += refused
            return _error("ValidationException", "; ".join(refused))
        if operation == "TerminateJobFlows":
            for cluster_id in asked["JobFlowIds"]:
                self.lives[cluster_id].end("USER_REQUEST", "Terminated by user request")
            return _reply({})
        if operation == "CancelSteps":
            life.cancel(step for step in life.cluster.steps if step.id in asked["StepIds"])
            return _reply({})
        first = int(asked.pop("Marker", 0))
        state = life and life.cluster.state
        response = self._forward(request, json.dumps(asked).encode())
        if response.status_code != 200:
            return response
        answer = json.loads(response.get_data() or "{}")
        if operation == "RunJobFlow":
            self.lives[answer["JobFlowId"]] = Life(self, self.clusters[-1], asked)
            self.lives[answer["JobFlowId"]].start()
        elif operation == "AddJobFlowSteps":
            life.cluster.state = state
            for step in life.cluster.steps[-len(asked["Steps"]) :]:
                step.state = "PENDING"
        elif operation == "DescribeCluster" and life.code:
            answer["Cluster"]["Status"]["StateChangeReason"]["Code"] = life.code
        elif operation == "DescribeStep":
            answer["Step"]["Status"]["FailureDetails"] = life.details.get(asked["StepId"], {})
        elif operation in ("ListSteps", "ListClusters"):
            items = answer[operation[4:]]
            more = {"Marker": str(first + _PAGE)} if len(items) > first + _PAGE else {}
            answer = {operation[4:]: items[first : first + _PAGE], **more}
        return _reply(answer)

    def _forward(self, request, body):
        environ = {**request.environ, "wsgi.input": BytesIO(body), "CONTENT_LENGTH": str(len(body))}
        environ.pop("werkzeug.request", None)
        if "list-type=2" in environ["QUERY_STRING"] and "max-keys" not in environ["QUERY_STRING"]:
            environ["QUERY_STRING"] += "&max-keys=10"
        return Response.from_app(_MOTO, environ, buffered=True)


def _reply(answer, status=200):
    return Response(json.dumps(answer), status, content_type="application/x-amz-json-1.1")


def _error(code, message, status=400):
    return _reply({"__type": code, "message": message}, status)


@contextmanager
def fake_aws(monkeypatch, folder, port=0):
    """Serve an account with a bucket and the default roles, and point launchers at it."""
    for name in ("AWS_PROFILE", "AWS_REGION", "AWS_DEFAULT_REGION", "AWS_SESSION_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    (folder / "aws-config").write_text(f"[default]\nregion = {REGION}\n")
    settings = {
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": folder / "aws-config",
        "AWS_SHARED_CREDENTIALS_FILE": folder / "no-credentials",
        "PYTHONPATH": Path(__file__).with_name("loopback_only"),
        "no_proxy": "*",
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, str(value))
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    moto_api_backend.reset()
    aws = FakeAws(folder, port)
    monkeypatch.setenv("AWS_ENDPOINT_URL", aws.url)
    serving = threading.Thread(target=aws.server.serve_forever, args=[0.01], daemon=True)
    serving.start()
    try:
        _open_account(aws)
        yield aws
        assert aws.refusals == []
    finally:
        for life in aws.lives.values():
            life.end("USER_REQUEST", "The test is over")
            life.join()
        aws.server.shutdown()
        serving.join()  # it closes the socket, and the next test may want the same port


def _open_account(aws):
    aws.s3.create_bucket(Bucket=BUCKET, CreateBucketConfiguration={"LocationConstraint": REGION})
    iam = aws.client("iam")
    iam.create_role(RoleName="EMR_DefaultRole", AssumeRolePolicyDocument="{}")
    iam.create_instance_profile(InstanceProfileName="EMR_EC2_DefaultRole")
    aws.calls.clear()

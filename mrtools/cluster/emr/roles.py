"""The two IAM roles that a new cluster needs. We look for them, and never create them."""

import json
import shlex
from collections.abc import Callable
from typing import Any

from botocore.exceptions import ClientError

from mrtools.cluster.emr.aws import Json, error_code
from mrtools.cluster.failure import ClusterError

DEFAULT_SERVICE_ROLE = "EMR_DefaultRole"
DEFAULT_INSTANCE_PROFILE = "EMR_EC2_DefaultRole"

_CREATE_DEFAULTS = "aws emr create-default-roles"
_SERVICE_POLICY = "arn:aws:iam::aws:policy/service-role/AmazonEMRServicePolicy_v2"


def check_roles(iam: Any, request: Json) -> None:
    """Raise, with the commands that create it, if a role in a RunJobFlow request is missing."""
    # Either may be given as an ARN, which ends in its name.
    role, profile = (request[key].rpartition("/")[2] for key in ("ServiceRole", "JobFlowRole"))
    if _is_missing(lambda: iam.get_role(RoleName=role)):
        raise _missing("service role", role, _role_commands(role), "--iam-service-role")
    if _is_missing(lambda: iam.get_instance_profile(InstanceProfileName=profile)):
        commands = _profile_commands(profile)
        raise _missing("instance profile", profile, commands, "--iam-instance-profile")


def _is_missing(look_up: Callable[[], object]) -> bool:
    try:
        look_up()
    except ClientError as error:
        # Many who may start clusters may not read IAM. EMR then reports a missing role itself.
        return error_code(error) == "NoSuchEntity"
    return False


def _missing(kind: str, name: str, commands: list[str], option: str) -> ClusterError:
    listed = "".join(f"    {command}\n" for command in commands)
    return ClusterError(
        f"The IAM {kind} {name} does not exist, and mrtools creates none. To create it, run:\n"
        f"{listed}Or name an existing one with {option}."
    )


def _role_commands(name: str) -> list[str]:
    if name == DEFAULT_SERVICE_ROLE:
        return [_CREATE_DEFAULTS]
    return [
        _create_role(name, "elasticmapreduce.amazonaws.com"),
        _iam("attach-role-policy", "--role-name", name, "--policy-arn", _SERVICE_POLICY),
    ]


def _profile_commands(name: str) -> list[str]:
    if name == DEFAULT_INSTANCE_PROFILE:
        return [_CREATE_DEFAULTS]
    return [
        _create_role(name, "ec2.amazonaws.com"),
        _iam("create-instance-profile", "--instance-profile-name", name),
        _iam("add-role-to-instance-profile", "--instance-profile-name", name, "--role-name", name),
        "# then let that role read and write the job's buckets",
    ]


def _create_role(name: str, service: str) -> str:
    statement = {"Effect": "Allow", "Principal": {"Service": service}, "Action": "sts:AssumeRole"}
    trust = json.dumps({"Version": "2012-10-17", "Statement": [statement]})
    return _iam("create-role", "--role-name", name, "--assume-role-policy-document", trust)


def _iam(*args: str) -> str:
    return shlex.join(["aws", "iam", *args])

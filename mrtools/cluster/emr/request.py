"""The RunJobFlow request: mrjob's, made unable to leave a cluster running."""

import re
from typing import Any

from mrtools.cluster.failure import ClusterError
from mrtools.cluster.requirements import Target, version_in

JOB_TAG = "mrtools-job"

# The v2 service policy covers only clusters that carry this tag from the start.
_POLICY_TAG = "for-use-with-amazon-emr-managed-policies"
_LIFETIME = "yarn.scheduler.capacity.root.default.maximum-application-lifetime"
_LIFETIME_SECONDS = 24 * 3600
_IDLE_SECONDS = range(60, 604_801)
_MAX_BOOTSTRAP_ACTIONS = 16
_GLIBC_MINOR = 34  # Amazon Linux 2023


def check_release(label: str, python_chosen: bool) -> None:
    match = re.fullmatch(r"emr-(\d+)\.(\d+)\.\d+", label)
    if not match or (int(match[1]), int(match[2])) < (6, 1):
        raise ClusterError(
            f"The release {label} cannot run this job: it takes Hadoop and an idle timeout. "
            "Leave out --release-label and --image-version, or name a release such as emr-7.13.0."
        )
    if int(match[1]) < 7 and not python_chosen:
        raise ClusterError(
            f"The release {label} has Python 3.7, and tasks need 3.9 or later. Use a 7.x release, "
            "or install a newer Python with --bootstrap and name it with --python-bin."
        )


def bounded(request: dict[str, Any], idle_minutes: float, keep_alive: bool) -> dict[str, Any]:
    """Return the request with limits on how long the cluster may idle and a step may run."""
    idle_seconds = round(idle_minutes * 60)
    if idle_seconds not in _IDLE_SECONDS:
        raise ClusterError(f"--max-mins-idle must be from 1 to 10080 (a week), not {idle_minutes}.")
    return {
        **request,
        "Instances": {**request["Instances"], "KeepJobFlowAliveWhenNoSteps": keep_alive},
        "AutoTerminationPolicy": {"IdleTimeout": idle_seconds},
        "Configurations": _with_lifetime(request.get("Configurations", [])),
    }


def completed(
    request: dict[str, Any], job_key: str, tags: dict[str, str], steps: list[dict[str, Any]]
) -> dict[str, Any]:
    """Return the request with its tags and steps, so that no second call can be missed."""
    if len(request["BootstrapActions"]) > _MAX_BOOTSTRAP_ACTIONS:
        raise ClusterError(
            f"EMR allows {_MAX_BOOTSTRAP_ACTIONS} bootstrap actions. Use --bootstrap commands, "
            "which all count as one."
        )
    given = {tag["Key"]: tag.get("Value", "") for tag in request.get("Tags", [])}
    every_tag = {_POLICY_TAG: "true", **tags, **given, JOB_TAG: job_key}
    return {
        **request,
        "Tags": [{"Key": key, "Value": value} for key, value in every_tag.items()],
        "Steps": [*request.get("Steps", []), *steps],
    }


def instance_types(request: dict[str, Any]) -> list[str]:
    instances = request["Instances"]
    groups = instances.get("InstanceGroups", [])
    fleets = instances.get("InstanceFleets", [])
    choices = [choice for fleet in fleets for choice in fleet.get("InstanceTypeConfigs", [])]
    return [choice["InstanceType"] for choice in groups + choices]


def wheel_target(python_bin: list[str], types: list[str]) -> Target:
    """Return the Python and platform of nodes of these instance types."""
    graviton = any(re.match(r"a1\.|[a-z]+\d+g", name) for name in types)
    machine = "aarch64" if graviton else "x86_64"
    # pip takes a manylinux_2_N tag literally, rather than as "2.N or older".
    tags = [f"manylinux_2_{minor}" for minor in range(_GLIBC_MINOR, 16, -1)] + ["manylinux2014"]
    platforms, named = tuple(f"{tag}_{machine}" for tag in tags), version_in(python_bin)
    return Target(named or "3.9", platforms, is_guess=not named and python_bin != ["python3"])


def _with_lifetime(configurations: list[dict[str, Any]]) -> list[dict[str, Any]]:
    by_name = {entry["Classification"]: entry for entry in configurations}
    scheduler = by_name.get("capacity-scheduler", {"Classification": "capacity-scheduler"})
    properties = {_LIFETIME: str(_LIFETIME_SECONDS), **scheduler.get("Properties", {})}
    return list({**by_name, "capacity-scheduler": {**scheduler, "Properties": properties}}.values())

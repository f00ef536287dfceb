"""Clients for AWS, and their errors in plain words."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import boto3
from boto3.exceptions import Boto3Error
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, HTTPClientError, NoCredentialsError
from botocore.exceptions import ConnectionError as NoConnection

from mrtools.cluster.failure import ClusterError

Json = dict[str, Any]

# botocore waits at most 20 seconds between attempts, so a call gives up within about a minute.
_ATTEMPTS = 7
_THROTTLED = {
    "Throttling",
    "ThrottlingException",
    "RequestLimitExceeded",
    "TooManyRequestsException",
}


class Aws:
    """The user's AWS profile, with whatever mrjob's options override."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        self._options = options

    @cached_property
    def session(self) -> Any:
        session = boto3.Session(
            aws_access_key_id=self._options["aws_access_key_id"],
            aws_secret_access_key=self._options["aws_secret_access_key"],
            aws_session_token=self._options["aws_session_token"],
            region_name=self._options["region"] or os.environ.get("AWS_REGION"),
        )
        if not session.region_name:
            raise ClusterError(
                "Your AWS profile has no region. Pass --region or run `aws configure`."
            )
        return session

    def client(self, service: str, attempts: int = _ATTEMPTS) -> Any:
        return self.session.client(service, **self._connection(service, attempts))

    def resource(self, service: str) -> Any:
        return self.session.resource(service, **self._connection(service, _ATTEMPTS))

    def _connection(self, service: str, attempts: int) -> Json:
        endpoint = self._options[f"{service}_endpoint"]
        if endpoint and "://" not in endpoint:
            endpoint = f"https://{endpoint}"
        retries = {"mode": "standard", "total_max_attempts": attempts}
        return {"endpoint_url": endpoint, "config": Config(retries=retries)}


def paged(client: Any, call: str, key: str, **request: Any) -> Iterator[Json]:
    for page in client.get_paginator(call).paginate(**request):
        yield from page.get(key, [])


def error_code(error: Exception) -> str:
    return str(error.response["Error"]["Code"]) if isinstance(error, ClientError) else ""


def is_throttling(error: Exception) -> bool:
    return error_code(error) in _THROTTLED


def is_outage(error: Exception) -> bool:
    """Return whether a call got no verdict, so that it may or may not have taken effect."""
    if isinstance(error, ClientError):
        return bool(error.response["ResponseMetadata"]["HTTPStatusCode"] >= 500)
    return isinstance(error, (NoConnection, HTTPClientError))


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except NoCredentialsError as error:
        raise ClusterError(
            "No AWS credentials were found. Run `aws configure`, or set AWS_PROFILE."
        ) from error
    except (Boto3Error, BotoCoreError, ClientError) as error:
        raise ClusterError(f"AWS: {error}") from error

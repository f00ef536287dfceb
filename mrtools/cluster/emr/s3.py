"""Objects in S3, by exact name or prefix: nothing here treats a name as a glob."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from boto3.s3.transfer import TransferConfig, create_transfer_manager
from botocore.exceptions import ClientError

from mrtools.cluster.emr.aws import Json, error_code, paged
from mrtools.cluster.failure import ClusterError

_DELETES_PER_REQUEST = 1000


def is_s3(uri: str) -> bool:
    return uri.startswith(("s3://", "s3a://", "s3n://"))


def bucket_and_key(uri: str) -> tuple[str, str]:
    bucket, _, key = uri.partition("://")[2].partition("/")
    return bucket, key


class S3:
    def __init__(self, client: Any, part_bytes: int | None) -> None:
        self._client = client
        self._part_bytes = part_bytes

    def objects(self, prefix: str) -> Iterator[Json]:
        """Yield, in name order, the objects whose URI starts so, each with its "Uri"."""
        bucket, key = bucket_and_key(prefix)
        root = f"{prefix.partition('://')[0]}://{bucket}/"
        request = {"Bucket": bucket, "Prefix": key}
        try:
            for found in paged(self._client, "list_objects_v2", "Contents", **request):
                yield {**found, "Uri": root + found["Key"]}
        except ClientError as error:
            if error_code(error) != "NoSuchBucket":
                raise
            raise ClusterError(
                f"The bucket {bucket} does not exist. To create it, run: aws s3 mb s3://{bucket}"
            ) from error

    def names(self, prefix: str) -> Iterator[str]:
        return (found["Uri"] for found in self.objects(prefix))

    def exists(self, uri: str) -> bool:
        """Return whether there is an object or a directory of this name."""
        return any(self.names(f"{uri}/")) or next(self.names(uri), None) == uri

    def is_restored(self, uri: str) -> bool:
        bucket, key = bucket_and_key(uri)
        restore = self._client.head_object(Bucket=bucket, Key=key).get("Restore", "")
        return 'ongoing-request="false"' in restore

    def upload(self, files: Mapping[str, Path]) -> None:
        """Copy local files to the URIs they are listed under."""
        part = self._part_bytes or 2**63
        config = TransferConfig(multipart_threshold=part, multipart_chunksize=part)
        # If interrupted, the manager abandons unfinished multipart uploads, which would be billed.
        with create_transfer_manager(self._client, config) as manager:
            uploads = [
                manager.upload(str(path), *bucket_and_key(uri)) for uri, path in files.items()
            ]
            for upload in uploads:
                upload.result()

    @contextmanager
    def downloaded(self, uri: str) -> Iterator[str]:
        """Yield the path of a temporary copy, whose suffix still tells how it is compressed."""
        with tempfile.TemporaryDirectory(prefix="mrtools-") as folder:
            path = str(Path(folder, f"object{Path(uri).suffix}"))
            self._client.download_file(*bucket_and_key(uri), path)
            yield path

    def download(self, uri: str, path: Path) -> None:
        """Copy an object, or a directory of them."""
        for name in self.names(uri):
            inside = name.removeprefix(uri.rstrip("/"))
            if inside[:1] in ("", "/") and not name.endswith("/") and ".." not in inside.split("/"):
                target = Path(f"{path}{inside}")
                target.parent.mkdir(parents=True, exist_ok=True)
                self._client.download_file(*bucket_and_key(name), str(target))

    def remove(self, uris: list[str]) -> None:
        """Delete objects that are all in one bucket."""
        for start in range(0, len(uris), _DELETES_PER_REQUEST):
            batch = [bucket_and_key(uri) for uri in uris[start : start + _DELETES_PER_REQUEST]]
            objects = [{"Key": key} for _, key in batch]
            reply = self._client.delete_objects(Bucket=batch[0][0], Delete={"Objects": objects})
            for refused in reply.get("Errors", []):
                raise ClusterError(f"S3 would not delete {refused['Key']}: {refused['Message']}")

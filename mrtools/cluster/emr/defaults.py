"""Where our defaults for EMR differ from mrjob's."""

from mrtools.cluster.emr.roles import DEFAULT_INSTANCE_PROFILE, DEFAULT_SERVICE_ROLE
from mrtools.cluster.emr.s3 import bucket_and_key, is_s3
from mrtools.cluster.failure import ClusterError

OPTIONS = {
    "image_version": "7.13.0",
    "region": None,  # the profile's
    "iam_service_role": DEFAULT_SERVICE_ROLE,
    "iam_instance_profile": DEFAULT_INSTANCE_PROFILE,
    "check_cluster_every": 5,
}


def temp_root(output: str | None) -> str:
    """Return a place for temporary files in the one bucket that the user has pointed us to."""
    if not (output and is_s3(output)):
        raise ClusterError(
            "-r emr writes to S3, and neither picks nor creates a bucket. "
            "Name the output with -o s3://BUCKET/PATH."
        )
    return f"s3://{bucket_and_key(output)[0]}/tmp/mrtools/"

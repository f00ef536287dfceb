"""What can be found wrong in S3 before a cluster costs anything."""

from mrtools.cluster import paths
from mrtools.cluster.emr.s3 import S3, bucket_and_key, is_s3
from mrtools.cluster.failure import OUTPUT_EXISTS, ClusterError
from mrtools.cluster.inputs import Inputs
from mrtools.plan.steps import Plan

_ARCHIVED = ("GLACIER", "DEEP_ARCHIVE")


def check_output(s3: S3, output: str, temp: str) -> None:
    if f"{temp}/".startswith(f"{output}/"):
        raise ClusterError(
            f"The output {output} would hold the temporary files in {temp}. "
            "Choose another with -o, or move them with --cloud-tmp-dir."
        )
    if s3.exists(output):
        raise ClusterError(OUTPUT_EXISTS.format(output))


def check_apart(inputs: Inputs, temp: str) -> None:
    """Refuse an input, such as a whole bucket, that would take in our own files."""
    for glob in inputs.globs.values():
        same_bucket = bucket_and_key(glob)[0] == bucket_and_key(temp)[0]
        if same_bucket and paths.files_of(glob, [f"{temp}/file"]):
            raise ClusterError(
                f"The input {glob} would include the temporary files in {temp}. "
                "Move them with --cloud-tmp-dir."
            )


def check_shipped(s3: S3, plan: Plan) -> None:
    for path in [*(item.path for item in plan.files), *plan.py_files]:
        if is_s3(path) and not s3.exists(path.rstrip("/")):
            raise ClusterError(f"Cannot ship {path}: there is no such object. Check the path.")


def settle_inputs(s3: S3, inputs: Inputs) -> None:
    """Resolve each input that is in S3, and refuse one that is missing or archived."""
    for position, glob in list(inputs.globs.items()):
        if not is_s3(glob):
            continue
        objects = {found["Uri"]: found for found in s3.objects(paths.fixed_prefix(glob))}
        files = [uri for uri in objects if not uri.endswith("/")]
        for uri in inputs.resolve(position, files, lambda path: s3.exists(path.rstrip("/"))):
            if objects[uri].get("StorageClass") in _ARCHIVED and not s3.is_restored(uri):
                raise ClusterError(f"{uri} is archived in Glacier. Restore it, then run again.")

"""mrjob's EMR runner: its options, its description of a cluster, and its pools."""

from functools import cached_property
from pathlib import Path
from typing import Any

from mrtools.cluster.emr.aws import Aws, Json  # isort: skip
import mrjob
from mrjob.emr import EMRJobRunner
from mrjob.fs.composite import CompositeFilesystem
from mrjob.fs.local import LocalFilesystem
from mrjob.fs.s3 import S3Filesystem

from mrtools.cluster.emr import defaults
from mrtools.cluster.emr.request import check_release
from mrtools.cluster.requirements import version_in
from mrtools.mrjob_private.cluster import StockRunner


class StockEMR(StockRunner, EMRJobRunner):
    @classmethod
    def _default_opts(cls) -> dict[str, Any]:
        return {**super()._default_opts(), **defaults.OPTIONS}

    def _combine_opts(self, opt_list: list[Json]) -> Any:
        opts = super()._combine_opts(opt_list)
        if not opts["cluster_id"]:
            label = opts["release_label"] or opts["image_version"]
            check_release(label, bool(opts["python_bin"] or opts["task_python_bin"]))
        return opts

    def _set_cloud_tmp_dir(self) -> None:
        self._opts["cloud_tmp_dir"] = defaults.temp_root(self._output_dir)

    def _bootstrap_python(self) -> list[list[str]]:
        version = self._opts["bootstrap_python"] and version_in(self._task_python_bin())
        return [[f"sudo dnf install -y python{version}"]] if version else []

    def _applications(self, add_spark: bool = True) -> set[str]:
        return set(super()._applications(add_spark)) or {"Hadoop"}

    def _sh_pre_commands(self) -> list[str]:
        return ["set -e"]

    def _add_extra_cluster_params(self, params: Json) -> Json:
        return params  # we apply them last, in with_extra_params()

    def make_emr_client(self) -> Any:
        return self.aws.client("emr")

    @cached_property
    def aws(self) -> Aws:
        return Aws(self._opts)

    @cached_property
    def fs(self) -> Any:
        combined = CompositeFilesystem()
        combined.add_fs("s3", _Filesystem(self.aws, self.part_bytes))
        combined.add_fs("local", LocalFilesystem())
        return combined

    @property
    def part_bytes(self) -> int | None:
        return self._upload_part_size()  # type: ignore[no-any-return]

    @property
    def temp_uri(self) -> str:
        return str(self._cloud_tmp_dir).rstrip("/")

    def bootstrap_files(self) -> dict[str, Path]:
        """Write the bootstrap script, and return the local file for each URI that it needs."""
        self._create_dir_archives()
        self._add_bootstrap_files_for_upload()
        return {uri: Path(path) for path, uri in self._upload_mgr.path_to_uri().items()}

    def cluster_request(self) -> Json:
        self._add_bootstrap_files_for_upload()
        request: Json = self._cluster_kwargs()
        del request["VisibleToAllUsers"]  # EMR ignores it
        if self._opts["pool_clusters"]:
            request["BootstrapActions"].pop()  # an idle script; EMR now has a timeout of its own
        return request

    def with_extra_params(self, request: Json) -> Json:
        return dict(super()._add_extra_cluster_params(request))

    def tags(self) -> dict[str, str]:
        tags = {"version": mrjob.__version__, "label": self._label(), "owner": self._owner()}
        if self._opts["pool_clusters"]:
            tags.update(pool_hash=self._pool_hash(), pool_name=self._opts["pool_name"])
        return {**{f"__mrjob_{name}": tags[name] for name in tags}, **self._opts["tags"]}

    def join_pool(self) -> str | None:
        """Return the id of an idle pooled cluster, locked for the next minute."""
        return self._find_cluster()[0]  # type: ignore[no-any-return]


class _Filesystem(S3Filesystem):
    """mrjob's view of S3, less its hours of retries and its GetBucketLocation per call."""

    def __init__(self, aws: Aws, part_bytes: int | None) -> None:
        super().__init__(part_size=part_bytes)
        self._aws = aws

    def make_s3_client(self, region_name: str | None = None) -> Any:
        return self._aws.client("s3")

    def make_s3_resource(self, region_name: str | None = None) -> Any:
        return self._aws.resource("s3")

    def get_bucket(self, bucket_name: str) -> Any:
        return self.make_s3_resource().Bucket(bucket_name)

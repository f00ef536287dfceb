"""What mrjob's Hadoop and EMR runners share. We use them to read options, not to run jobs."""

import re
import secrets
import time
from pathlib import Path
from typing import Any

from mrjob.bin import MRJobBinRunner
from mrjob.job import MRJob

from mrtools.cluster.failure import ClusterError
from mrtools.cluster.settings import Settings


class StockRunner(MRJobBinRunner):
    def __init__(self, job: MRJob) -> None:
        # The plan has already taken care of what goes in a task's working directory.
        planned = ("extra_args", "setup", "upload_archives", "upload_dirs", "upload_files")
        try:
            super().__init__(**{**job._runner_kwargs(), **dict.fromkeys(planned)})
        except (OSError, TypeError, ValueError) as error:
            raise ClusterError(f"Check the options for -r {self.alias}: {error}") from error

    @classmethod
    def _default_opts(cls) -> dict[str, Any]:
        return {**super()._default_opts(), "cleanup_on_failure": ["TMP"], "sh_bin": ["/bin/sh"]}

    def _make_unique_job_key(self) -> str:
        name = re.sub(r"[^A-Za-z0-9-]+", "_", f"{self._label()}-{self._owner()}").strip("_-")
        return f"{name[:60]}-{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(4)}"

    def _default_python_bin(self, local: bool = False) -> list[str]:
        return ["python3"]

    @property
    def options(self) -> dict[str, Any]:
        """The command line over mrjob.conf over the defaults."""
        return self._opts  # type: ignore[no-any-return]

    def settings(self) -> Settings:
        return Settings(
            key=self._job_key,
            inputs=[str(path) for path in self._input_paths],
            step_output_dir=self._step_output_dir,
            python=self._task_python_bin(),
            shell=self._sh_bin(),
            streaming_jar=self._opts["hadoop_streaming_jar"],
            libjars=self._opts["libjars"],
            extra_args=self._opts["hadoop_extra_args"],
            input_format=self._hadoop_input_format,
            output_format=self._hadoop_output_format,
            check_inputs=self._opts["check_input_paths"],
            read_logs=self._opts["read_logs"],
        )

    def local_folder(self) -> Path:
        folder = Path(self._get_local_tmp_dir()).absolute()
        folder.chmod(0o700)
        return folder

    def remove_local_folder(self) -> None:
        self._cleanup_local_tmp()

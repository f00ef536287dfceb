"""mrjob's Hadoop runner: its options, and its search for Hadoop."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from mrjob.fs.composite import CompositeFilesystem
from mrjob.fs.hadoop import HadoopFilesystem
from mrjob.fs.local import LocalFilesystem
from mrjob.hadoop import HadoopJobRunner, _hadoop_prefix_from_bin

from mrtools.mrjob_private.cluster import StockRunner


class StockHadoop(StockRunner, HadoopJobRunner):
    @classmethod
    def _default_opts(cls) -> dict[str, Any]:
        jar = os.environ.get("HADOOP_STREAMING_JAR")
        return {**super()._default_opts(), "hadoop_streaming_jar": jar}

    @property
    def temp_uri(self) -> str:
        return str(self._hadoop_tmp_dir)

    @property
    def output_uri(self) -> str:
        return str(self._output_dir)

    @cached_property
    def fs(self) -> Any:
        combined = CompositeFilesystem()
        combined.add_fs("hadoop", _Filesystem(self._opts["hadoop_bin"] or None))
        combined.add_fs("local", LocalFilesystem())
        return combined

    def _hadoop_dirs(self) -> Iterator[str]:
        yield from super()._hadoop_dirs()
        # Packages put a symlink to hadoop in /usr/bin.
        binary = shutil.which(self.get_hadoop_bin()[0])
        if binary and (home := _hadoop_prefix_from_bin(os.path.realpath(binary))):
            yield home


class _Filesystem(HadoopFilesystem):
    def invoke_hadoop(
        self, args: list[str], ok_stderr: Iterable[re.Pattern[bytes]] = (), **options: Any
    ) -> Any:
        # Warnings often come before the message that mrjob expects on the first line.
        on_any_line = [re.compile(rb"(?m)(?:.*\n)*?" + ok.pattern) for ok in ok_stderr]
        return super().invoke_hadoop(args, ok_stderr=on_any_line, **options)

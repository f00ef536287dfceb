"""Hadoop properties: their old names, their values, and how tasks see them."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from functools import lru_cache

from mrtools.errors import MrtoolsError

REDUCES = "mapreduce.job.reduces"
MAPS = "mapreduce.job.maps"
MIN_SPLIT = "mapreduce.input.fileinputformat.split.minsize"
MAX_SPLIT = "mapreduce.input.fileinputformat.split.maxsize"
RECURSIVE = "mapreduce.input.fileinputformat.input.dir.recursive"
PARTITIONER = "mapred.partitioner.class"
PARTITIONER_OPTIONS = "mapreduce.partition.keypartitioner.options"
COMPARATOR = "mapreduce.job.output.key.comparator.class"
COMPARATOR_OPTIONS = "mapreduce.partition.keycomparator.options"
KEY_FIELD_SEPARATOR = "mapreduce.map.output.key.field.separator"
MAP_KEY_FIELDS = "stream.num.map.output.key.fields"
OUTPUT_SEPARATOR = "mapreduce.output.textoutputformat.separator"
COMPRESS = "mapreduce.output.fileoutputformat.compress"
CODEC = "mapreduce.output.fileoutputformat.compress.codec"
KEY_VALUE_SEPARATOR = "mapreduce.input.keyvaluelinerecordreader.key.value.separator"
LINES_PER_MAP = "mapreduce.input.lineinputformat.linespermap"
MAX_LINE = "mapreduce.input.linerecordreader.line.maxlength"
#: Ours: the position on the command line of the input that a map task reads.
INPUT_INDEX = "mrtools.input.index"

_NEW_NAMES = {
    "mapred.reduce.tasks": REDUCES,
    "mapred.map.tasks": MAPS,
    "mapred.job.name": "mapreduce.job.name",
    "mapred.min.split.size": MIN_SPLIT,
    "mapred.max.split.size": MAX_SPLIT,
    "mapred.input.dir.recursive": RECURSIVE,
    "mapred.text.key.partitioner.options": PARTITIONER_OPTIONS,
    "mapred.output.key.comparator.class": COMPARATOR,
    "mapred.text.key.comparator.options": COMPARATOR_OPTIONS,
    "map.output.key.field.separator": KEY_FIELD_SEPARATOR,
    "mapred.textoutputformat.separator": OUTPUT_SEPARATOR,
    "mapred.output.compress": COMPRESS,
    "mapred.output.compression.codec": CODEC,
    "key.value.separator.in.input.line": KEY_VALUE_SEPARATOR,
    "mapred.line.input.format.linespermap": LINES_PER_MAP,
    "mapred.linerecordreader.maxlength": MAX_LINE,
}
_OLD_TASK_NAMES = {
    "mapreduce.job.id": "mapred.job.id",
    "mapreduce.job.local.dir": "job.local.dir",
    "mapreduce.task.id": "mapred.tip.id",
    "mapreduce.task.attempt.id": "mapred.task.id",
    "mapreduce.task.ismap": "mapred.task.is.map",
    "mapreduce.task.partition": "mapred.task.partition",
    "mapreduce.task.output.dir": "mapred.work.output.dir",
    "mapreduce.map.input.file": "map.input.file",
    "mapreduce.map.input.start": "map.input.start",
    "mapreduce.map.input.length": "map.input.length",
}
_REFERENCE = re.compile(r"\$\{([^}$ ]+)\}")
_NOT_IN_VARIABLES = re.compile(r"[^A-Za-z0-9]")


class Properties(dict[str, str]):
    """Properties by name. One set under an old name is also there under today's."""

    def merged(self, *layers: Mapping[str, str]) -> Properties:
        """Return these properties with each of *layers* set in turn."""
        result = Properties(self)
        for layer in layers:
            for name, value in layer.items():
                result[name] = result[_NEW_NAMES.get(name, name)] = value
        result.update({old: result[new] for old, new in _NEW_NAMES.items() if old in result})
        return result

    def text(self, name: str, default: str = "") -> str:
        """Return a value with ${references} filled in."""
        value = self.get(name, default)
        for _ in range(20):  # Hadoop's own limit on nesting
            if "${" not in value:
                break
            value = _REFERENCE.sub(self._referenced, value)
        return value

    def _referenced(self, match: re.Match[str]) -> str:
        name = match[1]
        if name.startswith("env."):
            return os.environ.get(name[4:], match[0])
        return self.get(name, match[0])

    def octets(self, name: str, default: str = "\t") -> str:
        """Return a value's bytes as a Latin-1 string, the form that shuffled keys have."""
        return os.fsencode(self.text(name, default)).decode("latin-1")

    def number(self, name: str, default: int = 0) -> int:
        value = self.text(name, str(default)).strip()
        if not value.isdecimal():
            raise MrtoolsError(f"{name} must be a whole number, 0 or more, not {value!r}.")
        return int(value)

    def flag(self, name: str, default: bool = False) -> bool:
        return {"true": True, "false": False}.get(self.text(name).strip().lower(), default)

    def environment(self) -> dict[str, str]:
        """Return the variables through which a task sees these properties."""
        limit = int(self.get("stream.jobconf.truncate.limit", -1))
        end = limit if limit >= 0 else None
        return {variable_name(name): self.text(name)[:end] for name in self}


@lru_cache(maxsize=1024)
def variable_name(name: str) -> str:
    """Return the environment variable that carries a property."""
    return _NOT_IN_VARIABLES.sub("_", name)


def with_old_names(per_task: Mapping[str, str]) -> dict[str, str]:
    """Return per-task properties under both their names, as Hadoop passes them."""
    old = {_OLD_TASK_NAMES[name]: per_task[name] for name in per_task if name in _OLD_TASK_NAMES}
    return {**per_task, **old}

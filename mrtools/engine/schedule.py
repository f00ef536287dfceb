"""The choices that Hadoop is free to make, and how this engine makes them by default.

They follow the input and the settings, never the machine. `mrtools check` makes them otherwise.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, repeat

from mrtools.engine.sharing import cannot_tell_splits, shared, sharing_of
from mrtools.plan import properties as names
from mrtools.plan.steps import Plan, Step
from mrtools.records.compression import compression_suffix, file_chunks, stream_chunks
from mrtools.records.inputs import STDIN, InputFile
from mrtools.records.splits import Split, cut_file, cut_file_at, cut_stream
from mrtools.task.roles import Deliver
from mrtools.task.tables import Table

Combiner = Callable[[bytes, Deliver], None]
_MB = 1 << 20
_MANY_FILES = 64


class Schedule:
    #: So a task may skip combine(), and hand its combiner objects in place of lines.
    combines_once = True
    #: It is safe for a task to fork.
    may_fork = False

    def splits(self, plan: Plan, step: Step, files: Sequence[InputFile]) -> Iterator[Split]:
        """Return the input of each map task, in task order."""
        size = split_size(step, sum(file.size or 0 for file in files))
        splits = (split for file in files for split in self.cut(plan, step, file, size))
        many = len(files) > _MANY_FILES and all(file.size is not None for file in files)
        sharing = sharing_of(plan, step, may_fork=self.may_fork) if many else None
        return shared(splits, size, sharing) if sharing else splits

    def cut(self, plan: Plan, step: Step, file: InputFile, size: int) -> Iterator[Split]:
        """Return the splits of one file, of about *size* bytes where the step allows."""
        if file.size is None:
            return cut_stream(stream_of(plan, file), _named(plan, file), growing_sizes())
        if step.raw:
            return cut_file(file, sys.maxsize)
        if step.input_format.lines_per_split:
            return step.input_format.cut(file)
        if step.whole_files:
            assert plan.job
            plain = not compression_suffix(file.path) and file.size > size
            return cut_file_at(file, plan.job.record_offsets(file, size) if plain else ())
        if compression_suffix(file.path) and file.size > _MB // 2 and cannot_tell_splits(step):
            return cut_stream(file_chunks(file.path), file, growing_sizes())
        return cut_file(file, size)

    def reducers(self, step: Step) -> int | None:
        """Return the number of hash partitions, or None for one reducer's order."""
        return step.reducers

    def combine(self, step: Step, block: bytes, combiner: Combiner, deliver: Deliver) -> None:
        """Pass a full buffer of lines on to *deliver*."""
        combiner(block, deliver)

    def arrange(self, step: Step, tables: Iterable[Table]) -> Iterable[Table]:
        """Return sorted lines with each key's values in the order that the reducer gets."""
        return tables


def split_size(step: Step, total: int) -> int:
    """Return a size that gives several cores work, and each combiner plenty to combine."""
    properties = step.properties
    if maps := properties.number(names.MAPS):
        size = -(-total // maps)
    else:
        size = min(max(-(-total // 8), _MB), 32 * _MB)
    size = min(size, properties.number(names.MAX_SPLIT) or size)
    return max(size, properties.number(names.MIN_SPLIT), 1)


def growing_sizes() -> Iterator[int]:
    """Return split sizes for input of unknown length."""
    return chain((size * _MB for size in (1, 1, 2, 2, 4, 4, 4, 4)), repeat(8 * _MB))


def stream_of(plan: Plan, file: InputFile) -> Iterator[bytes]:
    """Return the content of stdin or of a pipe."""
    if file.path == STDIN:
        return stream_chunks(plan.job.stdin if plan.job else sys.stdin.buffer)
    return file_chunks(file.path)


def _named(plan: Plan, file: InputFile) -> InputFile:
    label = getattr(plan.job and plan.job.stdin, "label", "STDIN")
    return file._replace(path=label) if file.path == STDIN else file

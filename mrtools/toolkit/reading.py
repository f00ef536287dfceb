"""From a split to the first mapper: a format and a mapper for each input, by record or batch."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import wraps
from inspect import isgeneratorfunction
from types import MethodType
from typing import TYPE_CHECKING, Any, NamedTuple

from mrtools.errors import InputError
from mrtools.records.splits import Split
from mrtools.task.codecs import Pair, Records
from mrtools.toolkit.bad_records import Rejects
from mrtools.toolkit.formats import InputFormat, Reject, decode_lines

if TYPE_CHECKING:
    from mrtools.task.script import Script

Mapper = Callable[..., Any]


class Input(NamedTuple):
    """How one input of the command line is read. With no format, INPUT_PROTOCOL reads it."""

    mapper: Mapper
    format: InputFormat | None = None


def batched(mapper: Mapper) -> Mapper:
    """Give a first step's mapper a sequence of records in place of one.

    If it raises, it is called again on pieces of the batch to find the record at fault, so it
    must not change any state before it has checked them all. What it yields is held until it
    ends; an iterator that it returns is read lazily.
    """

    @wraps(mapper)
    def on_one(*args: Any) -> Any:
        *leading, record = args
        return mapper(*leading, record.alone() if hasattr(record, "alone") else [record])

    vars(on_one)["on_batch"] = mapper
    return on_one


def input_at(inputs: Sequence[Input], position: int, path: str) -> Input:
    """Return the one of *inputs* that reads a file. A lone one reads them all."""
    if len(inputs) > 1 and position >= len(inputs):
        raise InputError(
            f"{path} is input {position + 1}, but this job takes {len(inputs)}. To give several "
            "files as one input, name their directory or put a pattern in quotes."
        )
    return inputs[min(position, len(inputs) - 1)]


class Reading:
    """One map task of the first step."""

    def __init__(self, task: Script, inputs: Sequence[Input], split: Split, limit: int) -> None:
        self._task, self._split = task, split
        self._mapper, self._format = input_at(inputs, split.argument, split.path)
        self._rejects = Rejects(task, limit)
        self._on_batch = _batch_function(self._mapper)
        #: The step's mapper, to be called on what records() yields.
        self.map = _pairs_of if self._on_batch else self._map_or_skip if limit else self._mapper

    def records(self, blocks: Iterator[bytes]) -> Iterator[Records]:
        """Yield the records of the split. A batch is mapped here, and goes on as one record."""
        task = self._task
        if self._format:
            batches = self._format.read(blocks, self._split, self._rejects, task.context.warn)
        else:
            batches = decode_lines(task.reads, blocks, self._rejects)
        task.context.records_read = task.context.records_read or 0
        for batch in batches:
            _, values, lines = batch
            task.context.records_read += len(values)
            if not self._on_batch:
                yield batch
                continue
            for pairs in salvage(self._on_batch, values, lines, self._rejects):
                yield Records([None], [_Mapped(pairs)], lines[:1] or [0])

    def _map_or_skip(self, key: Any, value: Any) -> Iterable[Pair]:
        try:
            return list(self._mapper(key, value) or ())  # a skipped record leaves no pair
        except Exception as error:
            self._rejects.add(error, self._task.place)
            return ()


def _batch_function(mapper: Mapper) -> Mapper | None:
    function = getattr(mapper, "on_batch", None)
    bound = function and isinstance(mapper, MethodType)
    return MethodType(function, mapper.__self__) if bound else function  # type: ignore[arg-type,attr-defined]


class _Mapped:
    def __init__(self, pairs: Iterable[Pair]) -> None:
        self.pairs = pairs

    def __repr__(self) -> str:
        return "one of the batch that begins on this line"


def _pairs_of(_: None, mapped: _Mapped) -> Iterable[Pair]:
    return mapped.pairs


def salvage(
    mapper: Mapper, values: Sequence[Any], lines: Sequence[int], reject: Reject
) -> Iterator[Iterable[Pair]]:
    """Yield what a batched mapper gives for the good records, and reject the others."""
    try:
        pairs = mapper(None, values) or ()
        pairs = list(pairs) if isgeneratorfunction(mapper) else pairs
    except Exception as error:
        if isinstance(error, InputError) or not lines:
            raise
        if len(lines) == 1:
            reject(error, lines[0], values[0])
            return
    else:
        yield pairs
        return
    step = -(-len(lines) // 16)
    for start in range(0, len(lines), step):
        piece = slice(start, start + step)
        yield from salvage(mapper, values[piece], lines[piece], reject)

"""mrtools.run(): a job on lines or files, from Python."""

from __future__ import annotations

import html
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice, repeat
from typing import Any, NoReturn, Union

from mrtools import launch  # isort: skip
from mrjob.job import MRJob

from mrtools.engine.core import Inputs
from mrtools.engine.executors import InlineExecutor
from mrtools.engine.runner import LocalRunner
from mrtools.errors import TaskError
from mrtools.job import Job
from mrtools.plan.job import overrides
from mrtools.plan.steps import Counters, add_counters
from mrtools.plan.traces import shares_nothing
from mrtools.records.lines import whole_lines
from mrtools.task.batches import next_batch
from mrtools.task.codecs import Pair, codec_of
from mrtools.task.streams import BlockReader

Data = Union[Iterable[Union[str, bytes]], "os.PathLike[str]", Iterable["os.PathLike[str]"]]

_TINY = 1000
_KEPT_IN_MEMORY = 1 << 20
_ROWS_SHOWN = 20


class Result:
    """The (key, value) pairs that a job gave. Iterate as often as you like; it reads lazily."""

    def __init__(
        self,
        chunks: Callable[[], Iterable[bytes]],
        parse: Callable[[Iterable[bytes]], Iterable[Pair]],
        step_counters: list[Counters],
    ) -> None:
        self._chunks, self._parse = chunks, parse
        #: The counters of each step, as {group: {name: amount}}.
        self.step_counters = step_counters
        #: The same, summed over the steps.
        self.counters: Counters = {}
        for counters in step_counters:
            add_counters(self.counters, counters)

    def __iter__(self) -> Iterator[Pair]:
        return iter(self._parse(self._chunks()))

    # These two let dict(result) take compound keys, which JSON decodes as lists.
    def keys(self) -> Iterable[Any]:
        return self._by_key.keys()

    def __getitem__(self, key: Any) -> Any:
        return self._by_key[hashable(key)]

    @cached_property
    def _by_key(self) -> dict[Any, Any]:
        return {hashable(key): value for key, value in self}

    def _first_rows(self) -> tuple[list[Pair], bool]:
        rows = list(islice(self, _ROWS_SHOWN + 1))
        return rows[:_ROWS_SHOWN], len(rows) > _ROWS_SHOWN

    def __repr__(self) -> str:
        rows, more = self._first_rows()
        return f"Result([{', '.join([*map(repr, rows), *['...'] * more])}])"

    def _repr_html_(self) -> str:
        rows, more = self._first_rows()
        cells = ("".join(f"<td>{html.escape(repr(x)[:200])}</td>" for x in row) for row in rows)
        body = "".join(f"<tr>{row}</tr>" for row in cells)
        note = f"<p>The first {_ROWS_SHOWN} records.</p>" if more else ""
        return f"<table><tr><th>key</th><th>value</th></tr>{body}</table>{note}"


def run(
    job_class: type[MRJob],
    data: Data,
    args: Sequence[object] = (),
    *,
    stop_after: int | None = None,
) -> Result:
    """Run a job on lines, or on one or several pathlib.Path inputs.

    *args* are command-line arguments, such as the job's options, "--memory" or "-r".
    With *stop_after*, the result is what that step gave, counting from 1.
    """
    data = settled(data)
    paths = as_paths(data)
    job = build_job(job_class, args, paths or ())
    if paths is None:
        lines: Any = data
        job.sandbox(BlockReader(line_blocks(lines)), sys.stdout, sys.stderr)
    return run_built(job, tiny=paths is None and is_tiny(data), stop_after=stop_after)


def settled(data: Any) -> Any:
    """Return *data*, as a sorted list if it is a set or an iterator of paths, as from glob()."""
    if not isinstance(data, (Iterator, set, frozenset)):
        return data
    items = iter(data)
    first = list(islice(items, 1))
    whole = chain(first, items)
    return sorted(whole) if first and isinstance(first[0], os.PathLike) else whole


def as_paths(data: object) -> list[str] | None:
    """Return the paths that *data* names, or None if it holds lines."""
    if isinstance(data, (str, bytes)):
        raise TypeError(
            f"{data[:60]!r} could be a path or a line. Pass pathlib.Path(...) for a file, "
            "or a list such as text.splitlines() for lines."
        )
    items: Any = [data] if isinstance(data, os.PathLike) else data
    if isinstance(items, Sequence) and items and isinstance(items[0], os.PathLike):
        return [os.path.abspath(item) for item in items]
    return None


def build_job(job_class: type[MRJob], args: Sequence[object], paths: Iterable[str] = ()) -> MRJob:
    """Return an instance that knows our options, and has not looked at sys.argv."""
    if not (isinstance(job_class, type) and issubclass(job_class, MRJob)):
        raise TypeError(f"Expected an MRJob class, not {job_class!r}.")
    if isinstance(args, str):
        raise TypeError(f"args must be a list, such as {args.split()!r}.")
    with launch.own_options_lent():
        return job_class([*map(str, args), *paths])


def is_tiny(data: object) -> bool:
    return isinstance(data, (list, tuple, dict, range)) and len(data) <= _TINY


def run_built(
    job: MRJob, inputs: Inputs | None = None, *, tiny: bool, stop_after: int | None = None
) -> Result:
    """Run an instance from build_job(), by default on its arguments or its stdin."""
    runner = launch.make_runner(job)
    steps = len(job.steps())
    if stop_after is not None and not (
        isinstance(runner, LocalRunner) and 1 <= stop_after <= steps
    ):
        raise ValueError(f"stop_after must be from 1 to {steps}, with the local or inline runner.")
    try:
        if isinstance(runner, LocalRunner):
            executor = InlineExecutor() if tiny and _needs_no_process(job, runner) else None
            runner.run(inputs, last_step=stop_after and stop_after - 1, executor=executor)
        else:
            runner.run()
        chunks = _output_of(runner)
    except BaseException as error:
        runner.cleanup()
        raise_original(error)
    return Result(chunks, _parser(job, final=stop_after in (None, steps)), runner.counters())


def raise_original(error: BaseException) -> NoReturn:
    """Raise what the job raised, with our account of where as its cause."""
    original = error.original if isinstance(error, TaskError) else None
    if not isinstance(original, Exception):
        raise error
    account = TaskError(str(error))
    original.__notes__ = [*getattr(original, "__notes__", ()), *_place_in(str(error))]
    raise original from account


def _place_in(message: str) -> list[str]:
    lines = message.splitlines()
    return [line for line in lines if line.startswith(("Step ", "Input: ", "Record: ", "Key: "))]


def hashable(key: Any) -> Any:
    """Return *key* with lists as tuples."""
    return tuple(map(hashable, key)) if type(key) is list else key


def line_blocks(lines: Iterable[Any]) -> Iterator[bytes]:
    """Yield lines, given as text or bytes and with or without their ends, as blocks."""
    lines, count = iter(lines), 16
    while batch := list(islice(lines, count)):
        kind: Any = bytes if isinstance(batch[0], bytes) else str
        end: Any = b"\n" if kind is bytes else "\n"
        try:
            text = kind().join(batch)
            text = end.join(map(kind.removesuffix, batch, repeat(end)) if end in text else batch)
            text += end
        except TypeError:
            odd = next(line for line in batch if not isinstance(line, kind))
            raise TypeError(
                f"Expected lines, or a list of paths, but found {odd!r}. "
                "For other objects use mrtools.mapred, or encode them as the job reads them."
            ) from None
        yield text if isinstance(text, bytes) else text.encode("utf-8", "surrogateescape")
        count = next_batch(count, len(batch), len(text))


def _needs_no_process(job: MRJob, runner: LocalRunner) -> bool:
    """Return whether the job cannot tell this process from a new one, which costs milliseconds."""
    plan = runner.plan
    if job.options.runner or plan.cmdenv or plan.setup or plan.py_files:
        return False
    on_main_thread = threading.current_thread() is threading.main_thread()
    return on_main_thread and shares_nothing(job)


def _output_of(runner: Any) -> Callable[[], Iterable[bytes]]:
    """Return a way to read the output. A large local one stays on disk while that is held."""
    head, size = [], 0
    for chunk in runner.cat_output():
        head.append(chunk)
        size += len(chunk)
        if size > _KEPT_IN_MEMORY and isinstance(runner, LocalRunner):
            return runner.cat_output
    runner.cleanup()
    return lambda: head


def _parser(job: MRJob, *, final: bool) -> Callable[[Iterable[bytes]], Iterable[Pair]]:
    # Job's own parse_output adds nothing to mrjob's unless the job has an output format.
    ours = type(job).parse_output is Job.parse_output and not getattr(job, "output_format", bool)()
    if final and overrides(job, "parse_output") and not ours:
        return job.parse_output  # type: ignore[no-any-return]
    return parser_for((job.output_protocol() if final else job.internal_protocol()).read)


def parser_for(read: Callable[[bytes], Pair]) -> Callable[[Iterable[bytes]], Iterable[Pair]]:
    """Return a function from chunks of output to the pairs that a protocol reads in them."""

    def parse(chunks: Iterable[bytes]) -> Iterable[Pair]:
        batches = codec_of(read).decode_all(whole_lines(chunks, "the output"))
        return chain.from_iterable(zip(keys, values) for keys, values, _ in batches)

    return parse

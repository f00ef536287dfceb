"""A job's own methods, run as one mapper, combiner or reducer."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from itertools import chain, repeat
from operator import length_hint
from typing import TYPE_CHECKING, Any

from mrtools.errors import InputError, TaskError
from mrtools.plan.job import PAIRS_METHODS, overrides
from mrtools.plan.layout import Layout
from mrtools.plan.steps import RoleName
from mrtools.records.framing import to_block
from mrtools.records.lines import LineAssembler, decode_text
from mrtools.task.codecs import Codec, Records, UndecodableLineError, codec_of
from mrtools.task.context import TaskContext
from mrtools.task.encoder import Encoder
from mrtools.task.failures import brief, task_error
from mrtools.task.regroup import regroup
from mrtools.task.sinks import Sink
from mrtools.task.streams import redirected, text_input
from mrtools.task.tables import ListTable, Table

if TYPE_CHECKING:
    from mrtools.task.inlining import Feed, Hook

#: Inlining compiles the hook's file again. This many bytes of input repay each byte of that.
_INPUT_PER_SOURCE = 100
_SHORTEST_SOURCE = 1300
_UNREADABLE_INPUT = "Repair this line, or set INPUT_PROTOCOL to match the file."
_UNREADABLE_SHUFFLE = (
    "Whatever a task prints to stdout becomes a record. Print messages to sys.stderr."
)


class Script:
    """One new instance of the job in one role. The job finds this object as `running_task`."""

    def __init__(self, context: TaskContext, role: RoleName) -> None:
        self.context, self.role = context, role
        self._function: str = role
        self._is_raw = role == "mapper" and bool(context.raw_input)
        self._current: tuple[Records, Iterator[Any]] | None = None
        self._inlined_hook: Hook | None = None
        self._stderr = LineAssembler("stderr")
        self._early_output = bytearray()
        self.sink: Sink
        with self._running(self._early_output.extend):
            self.job = job = context.new_job(role)
            self.hooks = job.steps()[context.step.number]
            self.reads, self.writes = self.codecs_of(role)
        #: It reads and writes lines itself, so it cannot be handed objects.
        self.owns_streams = overrides(job, f"run_{role}")
        job.running_task = self
        if not overrides(job, "increment_counter"):
            job.increment_counter = self._counter_function(job.increment_counter)

    def codecs_of(self, role: RoleName) -> list[Codec]:
        """Return how a role of this step reads, and how it writes."""
        functions = self.job.pick_protocols(self.context.step.number, role)
        return list(map(codec_of, functions))

    def run_lines(self, blocks: Iterator[bytes], deliver: Callable[[bytes], object]) -> None:
        """Run on blocks of lines, and pass blocks of lines to *deliver*."""
        self.run(blocks, self.encoder(deliver))

    def run_tables(self, tables: Iterable[Table], deliver: Callable[[bytes], object]) -> None:
        """Run on sorted lines, and pass blocks of lines to *deliver*."""
        same_keys = self.context.keys_are_encoded and self.reads.json is self.writes.json
        hook = self._inlined(has_key_texts=same_keys)
        batches = regroup(tables, self.reads, key_texts=bool(hook and hook.takes_key_texts))
        self._run([batches], self.encoder(deliver), hook)

    def run_groups(
        self, batches: Iterable[Records], encoded: bool, deliver: Callable[[bytes], object]
    ) -> None:
        """Run on groups of decoded values, whose keys may be *encoded* as this role writes them."""
        hook = self._inlined(has_key_texts=encoded)
        if encoded and not (hook and hook.takes_key_texts):
            load = self.reads.load_lines
            assert load
            batches = (Records(load(to_block(keys)), values) for keys, values, _ in batches)
        self._run([batches], self.encoder(deliver), hook)

    def encoder(self, deliver: Callable[[bytes], object]) -> Encoder:
        """Return a sink that passes blocks of lines to *deliver*."""
        return Encoder(self.writes, deliver, exact=self.role == "reducer" or not self.feeds_json)

    @cached_property
    def feeds_json(self) -> bool:
        """Whether nothing but this role's own JSON protocol sees the values that it shuffles."""
        step, json = self.context.step, self.writes.json
        if not (json and self.writes.keyed and step.layout.is_plain) or step.layout.sort_values:
            return False
        name: RoleName
        for name in ("combiner", "reducer") if step.combiner else ("reducer",):
            role = step.role(name)
            if (
                not (role and role.is_script)
                or role.pre_filter
                or overrides(self.job, f"run_{name}")
            ):
                return False
            codecs = self.codecs_of(name)[: 2 if name == "combiner" else 1]
            if any((codec.json, codec.keyed) != (json, True) for codec in codecs):
                return False
        return not self.owns_streams

    def run(self, blocks: Iterator[bytes], sink: Sink) -> None:
        """Run on blocks of lines, and close *sink*."""
        context = self.context
        if self.role == "mapper" and context.turns and context.apart:
            for own in context.turns:
                context.apart(partial(self._run_alone, own), sink.write)
                sink.end_turn()
            sink.close()
        elif self.owns_streams:
            with self._running(sink.write):
                sys.stdin = text_input(blocks)
                getattr(self.job, f"run_{self.role}")(context.step.number)
                sink.close()
        else:
            self._run(self._turns(blocks), sink, self._inlined(has_key_texts=False))

    def _run_alone(self, blocks: Iterator[bytes], deliver: Callable[[bytes], object]) -> None:
        """Take one file's turn, in a process that takes no other."""
        if self.context.raw_input:
            self.job.options.args[-2:] = self.context.raw_input
        self.hooks = self.job.steps()[self.context.step.number]  # it may open a file for them
        self._run([self._decode(blocks)], self.encoder(deliver), None)

    def _inlined(self, *, has_key_texts: bool) -> Hook | None:
        # Batches on the map side decide where spills fall, so must not depend on earlier tasks.
        earlier = self.context.earlier_size if self.role == "reducer" else 0
        longest = (self.context.size + earlier) / _INPUT_PER_SOURCE
        if longest < _SHORTEST_SOURCE or overrides(self.job, PAIRS_METHODS[self.role]):
            return None
        from mrtools.task.inlining import inline

        hook = self.hooks["mapper_raw" if self._is_raw else self.role]
        return inline(hook, self.writes, longest, has_key_texts=has_key_texts)

    def _run(self, turns: Iterable[Iterable[Records]], sink: Sink, hook: Hook | None) -> None:
        self.sink, self._inlined_hook = sink, hook
        inlined = hook.feeding(sink) if hook else None
        with self._running(self._print):
            for batches in turns:
                if self._early_output:
                    self._print(bytes(self._early_output))
                self._call_hooks(batches, inlined)
            sink.close()

    def _call_hooks(self, batches: Iterable[Records], inlined: Feed | None) -> None:
        role = self.role
        if overrides(self.job, PAIRS_METHODS[role]):
            method = getattr(self.job, PAIRS_METHODS[role])
            self.sink.consume(method(self._flattened(batches), step_num=self.context.step.number))
            return
        self._call(f"{role}_init")
        if self._is_raw:
            self._call("mapper_raw", self.context.raw_input, inlined)
        else:
            self._call_for_each(batches, inlined)
        self._call(f"{role}_final")

    def _turns(self, blocks: Iterator[bytes]) -> Iterator[Iterator[Records]]:
        """Yield the records of *blocks* or, if files take turns in this task, those of each."""
        if not (self.role == "mapper" and self.context.turns):
            yield self._decode(blocks)
            return
        from mrtools.task.renewal import Renewal

        renew = Renewal(self.job, self.hooks)
        for own in self.context.turns:
            renew(self.context.raw_input)
            yield self._decode(own)
            self.sink.end_turn()
            self.context.report(self._stderr.finish())

    def _decode(self, blocks: Iterator[bytes]) -> Iterator[Records]:
        context = self.context
        if self.role != "mapper":
            return regroup((ListTable(block, Layout()) for block in blocks if block), self.reads)
        if context.split and context.split.pairs:
            return iter([Records(*context.split.pairs, range(len(context.split.pairs[1])))])
        if not context.step.number and getattr(self.job, "reads_records", bool)():
            return self.job.read_records(blocks, context.split)  # type: ignore[no-any-return]
        return self.reads.decode_all(blocks)

    def _call(self, hook: str, args: Any = (), inlined: Feed | None = None) -> None:
        if self.hooks[hook]:
            self._function = hook
            if inlined:
                inlined([args])
            else:
                self.sink.consume(self.hooks[hook](*args) or ())
            self._function = self.role

    def _call_for_each(self, batches: Iterable[Records], inlined: Feed | None) -> None:
        function = self.hooks[self.role]
        for records in batches:
            values = records.values if self.role == "mapper" else map(iter, records.values)
            with self._tracking(records) as keys:
                if inlined:
                    inlined(zip(keys, values))
                else:
                    pairs = filter(None, map(function, keys, values))
                    self.sink.consume(chain.from_iterable(pairs))

    def _flattened(self, batches: Iterable[Records]) -> Iterator[tuple[Any, Any]]:
        for records in batches:
            with self._tracking(records) as keys:
                for key, value in zip(keys, records.values):
                    yield from [(key, value)] if self.role == "mapper" else zip(repeat(key), value)

    @contextmanager
    def _tracking(self, records: Records) -> Iterator[Iterator[Any]]:
        # The iterator's position tells which record is in hand, at no cost for each record.
        keys = iter([*records.keys, None])
        self._current = records, keys
        yield keys
        if length_hint(keys):  # map() takes a StopIteration from the job for the end of input
            raise RuntimeError(f"the {self.role} raised StopIteration")
        self._current = None

    def place(self) -> str:
        """Return where in the input this task is: a file, line and record, or a key."""
        if not (self._current and length_hint(self._current[1])):
            split = self.context.split
            return f"Input: {split.path}" if split else ""
        records, keys = self._current
        index = max(len(records.keys) - length_hint(keys), 0)
        key, value = records.keys[index], records.values[index]
        if self.role != "mapper":
            json = self._inlined_hook and self._inlined_hook.takes_key_texts and self.reads.json
            return f"Key: {brief(json.loads(key) if json else key)}"
        return self.describe(records.lines[index], value if key is None else (key, value))

    def describe(self, line: int, record: object) -> str:
        """Return the place of *record*, which begins on a line of the split counted from 0."""
        split = self.context.split
        where = f"Input: {split.locate(line)}\n" if split else ""
        return f"{where}Record: {brief(record)}"

    @contextmanager
    def _running(self, stdout: Callable[[bytes], object]) -> Iterator[None]:
        try:
            with redirected(stdout, self._log, attended=self.context.attended):
                yield
        except (TaskError, KeyboardInterrupt):
            raise
        except UndecodableLineError as error:
            raise self._undecodable(error) from None
        except (Exception, SystemExit) as error:
            place = "" if isinstance(error, InputError) else self.place()
            raise task_error(self._heading(), error, place) from None
        finally:
            self.context.report(self._stderr.finish())

    def _heading(self) -> str:
        return f"{self.context.title} failed in {self._function}:"

    def _undecodable(self, error: UndecodableLineError) -> TaskError:
        assert error.__cause__
        cause, line = error.__cause__.with_traceback(None), decode_text(error.line)
        cause.__context__ = None
        from_input = self.role == "mapper" and error.codec is self.reads
        place = self.describe(error.number, line) if from_input else f"Record: {brief(line)}"
        hint = (
            _UNREADABLE_INPUT
            if from_input and not self.context.step.number
            else _UNREADABLE_SHUFFLE
        )
        heading = f"{self._heading()} its protocol cannot read a line."
        return task_error(heading, cause, place, hint)

    def _print(self, data: bytes) -> None:
        if data:
            self.context.keys_are_encoded = False
        self.sink.write(data)

    def _log(self, data: bytes) -> None:
        self.context.report(self._stderr.feed(bytes(data)))

    def _counter_function(self, through_stderr: Callable[..., None]) -> Callable[..., None]:
        counters = self.context.counters

        def increment_counter(group: Any, counter: Any, amount: int = 1) -> None:
            if type(amount) is int:
                try:
                    counters[group][counter] += amount
                    return
                except (KeyError, TypeError):
                    pass
            through_stderr(group, counter, amount)  # mrjob checks and respells the names

        return increment_counter

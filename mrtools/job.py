"""mrtools.Job: an MRJob that runs on mrtools by itself, and what it can declare beyond one."""

from __future__ import annotations

import inspect
import os
from argparse import ArgumentTypeError
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from types import FunctionType
from typing import TYPE_CHECKING, Any

from mrtools import launch  # isort: skip
from mrjob.job import MRJob
from mrjob.protocol import StandardJSONProtocol
from mrjob.step import MRStep

from mrtools.errors import MrtoolsError
from mrtools.mrjob_private.job import takes_option
from mrtools.plan.bytecode import names_used
from mrtools.plan.job import overrides
from mrtools.plan.properties import variable_name
from mrtools.records.inputs import InputFile
from mrtools.records.splits import Split
from mrtools.task.codecs import Pair, Records
from mrtools.toolkit import bad_records, loops
from mrtools.toolkit.formats import InputFormat, Lines, OutputFormat
from mrtools.toolkit.reading import Input, Reading, input_at
from mrtools.toolkit.steps import unchanged, with_heading, with_hooks

if TYPE_CHECKING:
    from mrtools.toolkit.aggregations import Aggregation

_TOTALS_VARIABLE = variable_name(loops.TOTALS)


class Job(MRJob):
    """An MRJob for which `python job.py` and make_runner() use mrtools.

    Its JSON is spelt the same whichever libraries a machine has, so nodes cannot disagree.
    """

    INTERNAL_PROTOCOL = StandardJSONProtocol
    OUTPUT_PROTOCOL = StandardJSONProtocol
    #: How input is read, in place of INPUT_PROTOCOL: Csv() or JsonLines().
    INPUT: InputFormat | None = None
    #: How output is written, in place of OUTPUT_PROTOCOL: CsvOutput(...) or JsonLines().
    OUTPUT: OutputFormat | None = None
    #: What to make of each key's values, in place of a combiner and a reducer.
    AGGREGATE: Aggregation | None = None

    execute = launch.execute
    make_runner = launch.make_runner
    run_job = launch.run_job

    def __init__(self, args: list[str] | None = None) -> None:
        super().__init__(args)
        self.__reading: Reading | None = None
        self.__steps: Callable[[], list[Any]] = cache(self.steps)
        if overrides(self, "steps") or self.AGGREGATE or self.__declares_formats():
            # Set on the instance, so that it wraps whatever steps() a subclass has.
            self.__dict__["steps"] = cache(self.__complete_steps)

    def load_args(self, args: list[str]) -> None:
        if not takes_option(self.arg_parser, "--max-bad-records"):
            self.add_passthru_arg(
                "--max-bad-records",
                dest="mrtools_max_bad_records",
                type=whole_number,
                metavar="N",
                help="Skip up to N input records that cannot be read or mapped (default: 0)",
            )
        if type(self).__doc__ and not {"-h", "--help"}.isdisjoint(args):
            print(inspect.getdoc(type(self)), end="\n\n")
        launch.load_args(self, args)

    def input_format(self) -> InputFormat | None:
        """Return INPUT. Override this if it depends on options."""
        return self.INPUT

    def output_format(self) -> OutputFormat | None:
        """Return OUTPUT. Override this if it depends on options."""
        return self.OUTPUT

    def input_mappers(self) -> Sequence[Input]:
        """Override this to give each input of the command line its own mapper and format."""
        return ()

    def add_total(self, name: str, amount: Any = 1) -> None:
        """Add a number to a total, which later steps can read and a loop can test."""
        if not name.isidentifier():
            raise MrtoolsError(f"A total's name must be letters, digits and _, unlike {name!r}.")
        for group, increment in loops.as_counters(amount):
            self.increment_counter(group, name, increment)

    def read_total(self, name: str) -> Any:
        """Return a total as the latest earlier step to add to it left it, or else 0."""
        spelt = os.environ.get(_TOTALS_VARIABLE)
        if spelt is None and self.options.step_num:
            raise MrtoolsError(
                f"The total {name} did not reach this step, as no method of the job calls "
                "add_total() itself. Define is_steered() to return True."
            )
        return loops.read_totals(spelt or "{}").get(name, 0)

    # mrjob calls these.

    def output_protocol(self) -> Any:
        output = self.output_format()
        return output.protocol() if output else super().output_protocol()

    def parse_output(self, chunks: Iterable[bytes]) -> Iterator[Pair]:
        output = self.output_format()
        return output.parse(chunks) if output else iter(super().parse_output(chunks))

    # The runners call these.

    def join_parts(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        output = self.output_format()
        return output.join_parts(chunks) if output else iter(chunks)

    def is_steered(self) -> bool:
        """Return whether what runs next depends on the counters."""
        methods = (m for base in type(self).__mro__ for m in vars(base).values())
        return (
            bool(self.__bad_record_limit())
            or any(map(loops.in_loop, self.steps()))
            or any("add_total" in names_used(m) for m in _functions(methods))
        )

    def steer(self, done: loops.Done) -> tuple[int, dict[str, str]]:
        steps = self.steps()
        bad_records.check_limit(done[0][1], self.__bad_record_limit())
        return loops.next_step(steps, done), {loops.TOTALS: loops.spell_totals(steps, done)}

    def labels_inputs(self) -> bool:
        inputs = self.__inputs()
        return len(inputs) > 1 or any(e.format and e.format.tells_files_apart for e in inputs)

    def reads_whole_files(self) -> bool:
        return any(each.format and each.format.whole_files for each in self.__inputs())

    def record_offsets(self, file: InputFile, size: int) -> Iterator[int]:
        chosen = input_at(self.__inputs(), file.argument, file.path)
        return (chosen.format or Lines()).offsets(file, size)

    def reads_records(self) -> bool:
        return bool(self.__inputs())

    def read_records(self, blocks: Iterator[bytes], split: Split) -> Iterator[Records]:
        limit = self.__bad_record_limit()
        self.__reading = Reading(self.running_task, self.__inputs(), split, limit)
        return self.__reading.records(blocks)

    def __bad_record_limit(self) -> int:
        return getattr(self.options, "mrtools_max_bad_records", None) or 0

    def __declares_formats(self) -> bool:
        return bool(
            self.input_format()
            or self.output_format()
            or self.input_mappers()
            or self.__bad_record_limit()
            or hasattr(self.mapper, "on_batch")
        )

    def __inputs(self) -> Sequence[Input]:
        """Return how the first step reads and maps, or nothing if it does so as an MRJob's."""
        if inputs := self.input_mappers():
            return [Input(mapper, format or self.input_format()) for mapper, format in inputs]
        first = next(iter(self.__steps()), None) or MRStep(mapper=unchanged)
        if not isinstance(first, MRStep) or first["mapper_raw"] or first["mapper_cmd"]:
            return ()
        mapper, format = first["mapper"], self.input_format()
        wanted = format or self.__bad_record_limit() or hasattr(mapper, "on_batch")
        return [Input(mapper, format)] if wanted else ()

    def __complete_steps(self) -> list[Any]:
        steps, output = list(self.__steps()), self.output_format()
        if not steps and (self.input_mappers() or self.input_format() or output or self.AGGREGATE):
            steps = [MRStep(mapper=unchanged)]
        if steps and (inputs := self.__inputs()):
            steps[0] = with_hooks(steps[0], mapper=self.__first_mapper(inputs))
        if self.AGGREGATE:
            steps[-1] = self.AGGREGATE.added_to(steps[-1])
        if steps and loops.in_loop(steps[-1]):  # only the very last step has the output protocol
            steps.append(MRStep(mapper=unchanged))
        if output and output.heading:
            steps[-1] = with_heading(steps[-1], output.heading)
        return steps

    def __first_mapper(self, inputs: Sequence[Input]) -> Callable[..., Any]:
        first = inputs[0].mapper
        if not (inputs[1:] or self.__bad_record_limit() or hasattr(first, "on_batch")):
            return first
        # As arguments, the job's own mappers stay in sight of plan.effects.
        return partial(self.__map, tuple(each.mapper for each in inputs))

    def __map(self, mappers: Sequence[Callable[..., Any]], key: Any, value: Any) -> Any:
        return (self.__reading.map if self.__reading else mappers[0])(key, value)


def whole_number(text: str) -> int:
    """Return the value of an option that is 0 or more."""
    if not text.isdecimal():
        raise ArgumentTypeError(f"{text!r} is not a whole number, 0 or more")
    return int(text)


def _functions(attributes: Iterable[object]) -> Iterator[FunctionType]:
    return (inspect.unwrap(item) for item in attributes if isinstance(item, FunctionType))

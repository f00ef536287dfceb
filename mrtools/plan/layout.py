"""How a step's lines are cut, partitioned, sorted and joined, as its properties say."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from mrtools.errors import Warn
from mrtools.plan import properties as names
from mrtools.plan.classes import known_class
from mrtools.plan.properties import Properties
from mrtools.records.framing import NO_VALUE, Framing
from mrtools.records.keyfields import Span, parse_spans
from mrtools.records.ordering import Comparator
from mrtools.records.partitioning import Partitioner

#: What a line sorts by: its key, and with SORT_VALUES then the whole line.
Rank = tuple[str, ...]
_FIRST_FIELD = Partitioner("fields", (Span(last_field=1),))


@dataclass(frozen=True)
class Layout:
    map_output: Framing = Framing()  # noqa: RUF009
    partitioner: Partitioner = Partitioner()  # noqa: RUF009
    comparator: Comparator | None = None
    #: Each key's values are sorted too.
    sort_values: bool = False
    #: Goes between key and value on the way to a reducer; None sends the key alone.
    reduce_joiner: str | None = "\t"
    #: Takes its place for a built-in reducer, which is handed key and value apart.
    builtin_joiner: str | None = None
    reduce_output: Framing = Framing()  # noqa: RUF009
    #: Goes between key and value in part files; None keeps lines as they were written.
    output_joiner: str | None = None

    @property
    def is_plain(self) -> bool:
        """Whether keys end at the first tab and sort by their bytes."""
        return (self.map_output, self.comparator, self.reduce_joiner) == (Framing(), None, "\t")

    def ranks(self, keys: list[str], lines: Iterable[str]) -> list[Rank]:
        """Return what each line sorts by, given its key."""
        keys = self.comparator.rank(keys) if self.comparator else keys
        return list(zip(keys, lines) if self.sort_values else zip(keys))


def layout_of(properties: Properties, warn: Warn, *, streaming: bool) -> Layout:
    """Return the layout that Hadoop would use. *streaming* gives every line a separator."""
    map_output = _framing(properties, "map", streaming)
    partitioner = _partitioner(properties, warn)
    comparator = _comparator(properties, warn)
    # SORT_VALUES asks for a key of two fields. Sorting within the first is the same, and faster.
    sort_values = (map_output, partitioner, comparator) == (Framing(fields=2), _FIRST_FIELD, None)
    keys_only = properties.text("stream.reduce.input").lower() == "keyonlytext"
    rejoined = streaming or names.OUTPUT_SEPARATOR in properties
    return Layout(
        map_output=Framing() if sort_values else map_output,
        partitioner=partitioner,
        comparator=comparator,
        sort_values=sort_values,
        reduce_joiner=(
            None if keys_only else properties.octets("stream.reduce.input.field.separator")
        ),
        reduce_output=_framing(properties, "reduce", streaming),
        output_joiner=properties.octets(names.OUTPUT_SEPARATOR) if rejoined else None,
    )


def _framing(properties: Properties, side: str, streaming: bool) -> Framing:
    if properties.text(f"stream.{side}.output").lower() == "keyonlytext":
        return Framing(fields=0)
    return Framing(
        properties.octets(f"stream.{side}.output.field.separator") or "\t",
        max(properties.number(f"stream.num.{side}.output.key.fields", 1), 1),
        "" if streaming else NO_VALUE,
    )


def _spans(options: str, warn: Warn) -> tuple[Span, ...]:
    spans, ignored = parse_spans(options)
    for word in ignored:
        warn(f"Hadoop ignores {word} in {options!r}. It knows only -k, -n, -r and -nr.")
    return spans


def _partitioner(properties: Properties, warn: Warn) -> Partitioner:
    options = properties.text(names.PARTITIONER_OPTIONS)
    name = properties.text(names.PARTITIONER) or "org.apache.hadoop.mapred.lib.HashPartitioner"
    if known_class(name, "partitioner") == "HashPartitioner":
        if options:
            warn(f"{names.PARTITIONER_OPTIONS} has no effect without KeyFieldBasedPartitioner.")
        return Partitioner()
    if fields := properties.number("num.key.fields.for.partition"):
        options = f"-k1,{fields}"
    return Partitioner("fields", _spans(options, warn), _key_separator(properties))


def _comparator(properties: Properties, warn: Warn) -> Comparator | None:
    options = properties.text(names.COMPARATOR_OPTIONS)
    if name := properties.text(names.COMPARATOR):
        known_class(name, "comparator")
        return Comparator(_spans(options, warn), _key_separator(properties)) if options else None
    if options:
        warn(f"{names.COMPARATOR_OPTIONS} has no effect unless {names.COMPARATOR} is set.")
    return None


def _key_separator(properties: Properties) -> str:
    return properties.octets(names.KEY_FIELD_SEPARATOR) or "\t"

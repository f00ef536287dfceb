"""From streaming flags to a plan."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
lazy from xml.etree import ElementTree

from mrtools.errors import InputError, MrtoolsError, Warn
from mrtools.plan import properties as names
from mrtools.plan.classes import NeedsClusterError, compression_of, input_format_of, known_class
from mrtools.plan.layout import layout_of
from mrtools.plan.properties import Properties
from mrtools.plan.steps import Plan, Role, RoleName, Step
from mrtools.records.framing import Framing
from mrtools.records.partitioning import Partitioner
from mrtools.streaming.aggregate import JOINER, aggregate
from mrtools.streaming.flags import Flags
from mrtools.streaming.shipping import Shipment

_CLASS_NAME = re.compile(r"(?:[a-z_][a-z0-9_]*\.)+[A-Z][A-Za-z0-9_$]+")
_STREAMS = [f"stream.{task}.{end}" for task in ("map", "reduce") for end in ("input", "output")]
_PADDING = re.compile(rb"(?m)^0+(?=\d)")


def plan_streaming(flags: Flags, warn: Warn) -> Plan:
    for required in ("input", "output"):
        if not flags[required]:
            raise MrtoolsError(f"-{required} is required. See: mrtools streaming -help")
    properties = _properties(flags, warn)
    _refuse_java(flags, properties, warn)
    shipment = Shipment(flags, warn)
    reducers = 0 if flags.first("reducer") == "NONE" else properties.number(names.REDUCES, 1)
    if flags["combiner"] and not reducers:
        warn("a job with no reducers never runs its combiner.")
    step = Step(
        0,
        _role("mapper", flags, shipment),
        _role("combiner", flags, shipment) if reducers else None,
        _role("reducer", flags, shipment) if reducers else None,
        properties,
        layout_of(properties, warn, streaming=True),
        reducers=reducers,
        input_format=input_format_of(flags.first("inputformat"), properties, verify=False),
        compression=compression_of(properties),
        lazy_output=bool(flags["lazyOutput"]),
    )
    step = _with_java_mapper(_with_java_reducer(step, flags, warn))
    return Plan((step,), files=tuple(shipment.files.values()), cmdenv=_cmdenv(flags, warn))


def _properties(flags: Flags, warn: Warn) -> Properties:
    layers = [*map(_read_configuration, flags["conf"]), _assignments(flags["D"], "-D", warn)]
    layers.append(_assignments(flags["jobconf"], "-jobconf", warn))
    if name := flags.first("io"):
        layers.append(dict.fromkeys(_STREAMS, name))
    for flag, name in (("numReduceTasks", names.REDUCES), ("partitioner", names.PARTITIONER)):
        layers += [{name: value} for value in flags[flag][:1]]
    return Properties().merged(*layers)


def _assignments(words: list[str], flag: str, warn: Warn) -> dict[str, str]:
    for word in words:
        if "=" not in word:
            warn(f"Hadoop ignores {flag} {word}, which has no =.")
    return {name: value for name, equals, value in (w.partition("=") for w in words) if equals}


def _read_configuration(path: str) -> dict[str, str]:
    try:
        found = ElementTree.parse(path).iter("property")
    except (OSError, ElementTree.ParseError) as error:
        raise InputError(f"{path}: cannot be read as a Hadoop configuration: {error}.") from None
    return {item.findtext("name", "").strip(): item.findtext("value", "") for item in found}


def _cmdenv(flags: Flags, warn: Warn) -> dict[str, str]:
    for setting in flags["cmdenv"]:
        if " " in setting:
            warn(f"Hadoop cuts -cmdenv {setting!r} at its first space. Pass such text with -D.")
    words = " ".join(flags["cmdenv"]).split(" ")
    return _assignments([word for word in words if word.find("=") > 0], "-cmdenv", warn)


def _refuse_java(flags: Flags, properties: Properties, warn: Warn) -> None:
    if reader := flags.first("inputreader"):
        raise NeedsClusterError(f"The input reader {reader}")
    if name := flags.first("outputformat"):
        known_class(name, "output format")
    for kind in map(properties.text, _STREAMS):
        if kind.lower() in ("typedbytes", "rawbytes"):
            raise NeedsClusterError(f"The format {kind}")
        if kind.lower() not in ("", "text", "keyonlytext"):
            warn(f"Hadoop does not know the format {kind}, and reads it as text.")
    if flags.first("fs") not in (None, "local", "file:/", "file:///"):
        raise NeedsClusterError(f"The file system {flags.first('fs')}")
    for flag in ("libjars", "mapdebug", "reducedebug", "background"):
        if flags[flag]:
            warn(f"-{flag} has no effect here.")
    if properties.number(names.MAPS, 1) != 1:
        warn(f"{names.MAPS} is ignored, as in Hadoop's local mode. Set fs.local.block.size.")


def _role(name: RoleName, flags: Flags, shipment: Shipment) -> Role | None:
    """Return the role if a command plays it, and None if Hadoop's own class does."""
    text = flags.first(name)
    if text is None or (name, text) == ("reducer", "aggregate"):
        return None
    if _CLASS_NAME.fullmatch(text) and text not in shipment.files:
        known_class(text, name)
        return None
    if not (words := shipment.command(text)):
        raise MrtoolsError(f"-{name} needs a command.")
    return Role(command=words)


def _with_java_reducer(step: Step, flags: Flags, warn: Warn) -> Step:
    if step.reducer and not step.layout.map_output.fields:  # how Java prints the absent value
        return replace(step, layout=replace(step.layout, map_output=Framing("\t", 0, "(null)")))
    if step.reducer or not step.reducers:
        return step
    separator = step.layout.output_joiner
    assert separator is not None
    layout = replace(step.layout, output_joiner=None)
    if not (flags.first("reducer") or "").endswith(("aggregate", "ValueAggregatorReducer")):
        return replace(
            step, reducer=Role(builtin=iter), layout=replace(layout, builtin_joiner=separator)
        )
    if step.combiner:
        warn("-reducer aggregate has its own combiner, so -combiner is ignored.")
    reducer = Role(builtin=partial(aggregate, separator.encode("latin-1")))
    return replace(
        step, combiner=None, reducer=reducer, layout=replace(layout, builtin_joiner=JOINER)
    )


def _with_java_mapper(step: Step) -> Step:
    """IdentityMapper passes on what the input format reads, which for text is offset and line."""
    if step.mapper:
        return step
    input_format = replace(step.input_format, joiner=JOINER.encode(), sent=(0, 1))
    layout = replace(step.layout, map_output=Framing(JOINER, missing=""))
    if not input_format.key_separator:
        if step.combiner or (step.reducer and step.reducer.builtin is not iter):
            raise MrtoolsError(
                "With no -mapper command the keys are byte offsets, which Hadoop cannot send to "
                "this reducer or combiner. Use: -mapper cat"
            )
        # Padded, the offsets sort as numbers.
        input_format = replace(input_format, offset_format=b"%020d" if step.reducer else b"%d")
        layout = replace(layout, partitioner=Partitioner("long"))
        step = replace(step, reducer=step.reducer and Role(builtin=_unpadded))
    return replace(step, input_format=input_format, layout=layout)


def _unpadded(blocks: Iterator[bytes]) -> Iterator[bytes]:
    return (_PADDING.sub(b"", block) for block in blocks)

"""A job's protocols, applied to a block at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from mrtools.mrjob_private.job import KeyedProtocol  # isort: skip
from mrjob import protocol

from mrtools.records.framing import uniform_width
from mrtools.records.lines import count_lines, decode_text
from mrtools.task import pickles
from mrtools.task.jsontext import Json
from mrtools.task.standard_json import STANDARD

Pair = tuple[Any, Any]
Pairs = Iterable[Any]


class Records(NamedTuple):
    """The arguments of consecutive calls to a mapper, combiner or reducer."""

    keys: Sequence[Any]
    values: Sequence[Any]
    #: For a mapper, the line of the split on which each record begins, counted from 0.
    lines: Sequence[int] = ()


#: Runs a combiner on groups, and is told whether their keys are still encoded.
Combine = Callable[[Iterator[Records], bool], None]


class UndecodableLineError(Exception):
    """The protocol could not read a line. The protocol's own exception is the cause."""

    def __init__(self, codec: Codec, line: bytes, number: int) -> None:
        super().__init__(f"the protocol cannot read the line {line[:200]!r}")
        self.codec, self.line, self.number = codec, line, number


@dataclass(frozen=True)
class Codec:
    """A protocol's read or write method, with what we know of its behaviour."""

    function: Callable[..., Any]
    json: Json | None = None
    text: bool = False
    #: Lines are key, tab, value, so equal keys are equal bytes before the first tab.
    keyed: bool = False
    #: Reads a block of lines that are each one key, or each one value.
    load_lines: Callable[[bytes], list[Any]] | None = None

    def decode(self, block: bytes, first_line: int = 0) -> Records:
        """Return the keys and values in a block of lines."""
        try:
            keys, values = self._decode_at_once(block)
        except (ValueError, NotImplementedError):
            return self._decode_line_by_line(block, first_line)
        return Records(keys, values, range(first_line, first_line + len(values)))

    def _decode_at_once(self, block: bytes) -> tuple[Sequence[Any], Sequence[Any]]:
        if self.json and self.keyed:
            if uniform_width(block, "\t") != 2:
                raise NotImplementedError
            items = self.json.load_lines(block.replace(b"\t", b"\n"))
            return items[::2], items[1::2]
        if self.json:
            values = self.json.load_lines(block)
        elif not self.text:
            raise NotImplementedError
        else:
            values = decode_text(block).split("\n")[:-1]
        if self.keyed:
            parts = [line.partition("\t") for line in values]
            return [part[0] for part in parts], [part[2] if part[1] else None for part in parts]
        return [None] * len(values), values

    def _decode_line_by_line(self, block: bytes, first_line: int) -> Records:
        keys, values, lines, read = [], [], [], self.function
        for number, line in enumerate(block.split(b"\n")[:-1], first_line):
            if self.json and not line.strip():
                continue
            try:
                key, value = read(line)
            except Exception as error:
                raise UndecodableLineError(self, line, number) from error
            keys.append(key)
            values.append(value)
            lines.append(number)
        return Records(keys, values, lines)

    def decode_all(self, blocks: Iterable[bytes]) -> Iterator[Records]:
        """Yield the records of consecutive blocks, numbering their lines."""
        line = 0
        for block in blocks:
            yield (records := self.decode(block, line))
            line += len(records.lines) if type(records.lines) is range else count_lines(block)


@cache
def _ultra() -> Json:
    return Json(protocol.ujson.dumps, protocol.ujson.loads, protocol.ujson.dumps)


def codec_of(function: Callable[..., Any]) -> Codec:
    """Return the codec for a protocol's method. Subclasses may differ, so they get no shortcut."""
    owner = getattr(function, "__self__", None)
    kind = type(owner)
    if getattr(function, "__name__", "") not in ("read", "write"):
        return Codec(function)
    if kind in (protocol.StandardJSONProtocol, protocol.UltraJSONProtocol):
        json = STANDARD if kind is protocol.StandardJSONProtocol else _ultra()
        return Codec(function, json, keyed=True, load_lines=json.load_lines)
    if kind in (protocol.StandardJSONValueProtocol, protocol.UltraJSONValueProtocol):
        return Codec(function, STANDARD if kind is protocol.StandardJSONValueProtocol else _ultra())
    if kind is protocol.PickleProtocol:
        writes = function.__name__ == "write"
        return Codec(
            pickles.write if writes else function, keyed=True, load_lines=pickles.load_lines
        )
    if kind in (protocol.TextProtocol, protocol.TextValueProtocol):
        return Codec(function, text=True, keyed=kind is protocol.TextProtocol)
    keyed = kind is protocol.BytesProtocol or getattr(kind, "read", None) is KeyedProtocol.read
    return Codec(function, keyed=keyed or getattr(kind, "KEYED", False))

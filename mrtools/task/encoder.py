"""From the pairs that a job yields to lines."""

from __future__ import annotations

from collections.abc import Callable
from itertools import islice
from math import inf
from typing import Any

from mrtools.records.framing import to_block
from mrtools.records.lines import LineWriter
from mrtools.task.batches import next_batch
from mrtools.task.codecs import Codec, Pairs

_EXACT_BYTES = 1 << 20


class Encoder:
    """Writes the pairs that a job yields, and the bytes that it prints, as lines in one order."""

    def __init__(
        self, codec: Codec, deliver: Callable[[bytes], object], *, exact: bool = True
    ) -> None:
        self._codec = codec
        #: How many bytes to spell exactly. Later steps are cut by size, so the spelling must
        #: follow from this task's records, and not from what its process has imported.
        self._exact_for = inf if exact else _EXACT_BYTES
        self._output = LineWriter(deliver, "the job's output")
        #: Pairs that wait to be encoded in one call, or else lines that are encoded already.
        self._keys: list[Any] = []
        self._values: list[Any] = []
        self._lines: list[Any] = []
        self._batch, self._written = 8, 0
        self._take = self._collect_json if codec.json else self._encode_by_protocol

    def consume(self, pairs: Pairs) -> None:
        self._flush()  # a job may call this from inside another call
        pairs = iter(pairs)
        while True:
            before = self._written
            self._take(islice(pairs, self._batch))
            has_dicts = self._values and type(self._values[-1]) is dict
            self._flush()
            if self._written == before:
                return
            if has_dicts and self._codec.json and self._codec.json.is_slow_in_bulk:
                self._take = self._encode_json

    def write(self, data: bytes) -> None:
        self._flush()
        self._output.write(data)

    def close(self) -> None:
        self._flush()
        self._output.close()

    def _collect_json(self, pairs: Pairs) -> None:
        assert self._codec.json
        if not self._codec.keyed:  # the key is dropped, so it need not be fit for JSON
            pairs = (("", value) for _, value in pairs)
        self._codec.json.collect(pairs, self._keys, self._values)

    def _encode_json(self, pairs: Pairs) -> None:
        assert self._codec.json
        json, join, lines = self._codec.json, "".join, self._lines
        dump_str, pieces = json.dump_str, json.pieces
        if self._codec.keyed:
            for key, value in pairs:
                text = dump_str(key) if type(key) is str else join(pieces(key, 0))
                lines.append(f"{text}\t{join(pieces(value, 0))}")
        else:
            for _, value in pairs:
                lines.append(join(pieces(value, 0)))

    def _encode_by_protocol(self, pairs: Pairs) -> None:
        write, lines = self._codec.function, self._lines
        if self._codec.text and not self._codec.keyed:
            for _, value in pairs:
                lines.append(value.encode("utf_8"))
        else:
            for key, value in pairs:
                line = write(key, value)
                lines.append(line if type(line) is bytes else bytes(memoryview(line)))

    def _flush(self) -> None:
        json, lines, values = self._codec.json, self._lines, self._values
        if json and values:
            keys = self._keys if self._codec.keyed else None
            block = json.dump_lines(keys, values, exact=self._exact_for > 0)
            self._exact_for -= len(block)
        elif lines:
            block = to_block(lines) if json else b"\n".join(lines) + b"\n"
        else:
            return
        count = len(lines or values)
        self._batch = next_batch(self._batch, count, len(block))
        self._written += count
        for held in (self._keys, values, lines):
            held.clear()
        self._output.write(block)

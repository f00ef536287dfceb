"""From the pairs that a job yields to lines."""

from __future__ import annotations

from collections.abc import Callable
from math import inf
from typing import Any

from mrtools.records.framing import paired, to_block
from mrtools.records.lines import LineWriter
from mrtools.task.batches import next_batch
from mrtools.task.codecs import Codec, Pairs
from mrtools.task.sinks import Sink

_EXACT_BYTES = 1 << 20


class Encoder(Sink):
    """Writes the pairs that a job yields, and the bytes that it prints, as lines in one order."""

    def __init__(
        self, codec: Codec, deliver: Callable[[bytes], object], *, exact: bool = True
    ) -> None:
        super().__init__()
        self._codec = codec
        #: How many bytes to spell exactly. Later steps are cut by size, so the spelling must
        #: follow from this task's records, and not from what its process has imported.
        self._exact_for = inf if exact else _EXACT_BYTES
        self._output = LineWriter(deliver, "the job's output")
        self._in_bulk = True

    def write(self, data: bytes) -> None:
        self.flush()
        self._output.write(data)

    def close(self) -> None:
        self.flush()
        self._output.close()

    def add(self, keys: list[Any], values: list[Any]) -> None:
        """Write pairs that have been through Json.collect()."""
        assert self._codec.json
        exact = self._exact_for > 0
        block = self._codec.json.dump_lines(
            keys if self._codec.keyed else None, values, exact=exact
        )
        self._exact_for -= len(block)
        self._send(block, len(values))

    def _take(self, pairs: Pairs) -> None:
        json = self._codec.json
        if not json:
            self._encode_by_protocol(pairs)
        elif not self._in_bulk:
            self._encode_json(pairs)
        else:
            if not self._codec.keyed:  # the key is dropped, so it need not be fit for JSON
                pairs = (("", value) for _, value in pairs)
            json.collect(pairs, self.keys, self.values)
            has_dicts = self.values and type(self.values[-1]) is dict
            self._in_bulk = not (has_dicts and json.is_slow_in_bulk)

    def _encode_json(self, pairs: Pairs) -> None:
        assert self._codec.json
        json, join, lines = self._codec.json, "".join, self.lines
        dump_str, pieces = json.dump_str, json.pieces
        if self._codec.keyed:
            for key, value in pairs:
                text = dump_str(key) if type(key) is str else join(pieces(json.snapshot(key), 0))
                lines.append(f"{text}\t{join(pieces(value, 0))}")
        else:
            for _, value in pairs:
                lines.append(join(pieces(value, 0)))

    def _encode_by_protocol(self, pairs: Pairs) -> None:
        write, lines = self._codec.function, self.lines
        if self._codec.text and not self._codec.keyed:
            for _, value in pairs:
                lines.append(value.encode("utf_8"))
        else:
            for key, value in pairs:
                line = write(key, value)
                lines.append(line if type(line) is bytes else bytes(memoryview(line)))

    def _pass_on(self) -> int:
        json, lines = self._codec.json, self.lines
        if not (count := len(lines or self.keys or self.key_texts)):
            return 0
        if lines:
            self._send(to_block(lines) if json else b"\n".join(lines) + b"\n", count)
            return count
        values = self.values or [self.constant] * count
        if json and self.key_texts:
            self._send(paired(self.key_texts, json.dump_all(values)), count)
        else:
            self.add(self.keys, values)
        return count

    def _send(self, block: bytes, count: int) -> None:
        self.batch = next_batch(self.batch, count, len(block))
        self._output.write(block)

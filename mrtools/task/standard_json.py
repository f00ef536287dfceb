"""The standard library's JSON, which passes large batches on to msgspec."""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from mrtools.records import acceleration
from mrtools.records.framing import to_lines
from mrtools.task.batches import weigh
from mrtools.task.jsontext import Json


class _Standard(Json):
    def __init__(self) -> None:
        escape = json.encoder.encode_basestring_ascii
        # json.dumps builds this encoder anew on every call.
        encode = json.encoder.c_make_encoder(  # type: ignore[attr-defined]
            None, json.JSONEncoder().default, escape, None, ": ", ", ", False, False, True
        )
        super().__init__(lambda value: "".join(encode(value, 0)), json.loads, escape, encode)

    @property
    def is_slow_in_bulk(self) -> bool:
        return not acceleration.allowed

    def dump_all(self, items: Sequence[Any]) -> list[str]:
        block = _dump_quickly(None, items, exact=True)
        return to_lines(block) if block else super().dump_all(items)

    def dump_lines(self, keys: list[Any] | None, values: list[Any], *, exact: bool = True) -> bytes:
        return _dump_quickly(keys, values, exact=exact) or super().dump_lines(keys, values)

    def _load_array(self, data: bytes) -> Any:
        if acceleration.repays(len(data)):
            import msgspec

            # It refuses NaN, infinities and lone surrogates, besides what is bad.
            with suppress(msgspec.DecodeError, UnicodeError):
                return msgspec.json.decode(data)
        return super()._load_array(data)


def _dump_quickly(keys: list[Any] | None, values: Sequence[Any], *, exact: bool) -> bytes:
    size = weigh(values[:1]) * len(values) // 4
    if not (acceleration.repays(size) if exact else acceleration.turn_on()):
        return b""
    from mrtools.task import msgspec_json

    return msgspec_json.dump_lines(keys, values, exact=exact)


STANDARD = _Standard()

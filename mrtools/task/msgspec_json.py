"""The standard library's JSON, written by msgspec wherever the two are sure to agree.

msgspec is three to five times as fast. It accepts types that the standard library refuses, but it
sees only what Json.collect() has let through. Its spelling differs in ways that show in its output.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np

from mrtools.records.spans import NEWLINE
from mrtools.task.respelling import escaped, holds, may_need_exponents, spaced

_PACKED_NAN_OR_INFINITY = re.compile(rb"\xcb[\x7f\xff][\xf0-\xff]")
_PLAIN_KEYS = {int, type(None)}
_LONG_ITEM = 200
_encode_lines, _pack = msgspec.json.Encoder().encode_lines, msgspec.msgpack.encode


def dump_lines(keys: list[Any] | None, values: Sequence[Any], *, exact: bool) -> bytes:
    """Return what Json.dump_lines() would, or nothing."""
    items = values
    if keys:
        items = [*keys, *values]
        items[::2], items[1::2] = keys, values
    exact = exact or bool(keys and not _are_plain(keys))
    try:
        block = _encode_lines(items)
        if _spells_floats_otherwise(items, block, exact):
            return b""
    except (msgspec.EncodeError, ValueError, OverflowError):
        return b""
    block = spaced(escaped(block)) if exact else block
    return _paired(block) if keys else block


def _spells_floats_otherwise(items: Sequence[Any], block: bytes, exact: bool) -> bool:
    """Return whether NaN or infinity may have become null or, if *exact*, an exponent differs."""
    if exact and len(block) > _LONG_ITEM * len(items) and b"\xcb" not in _pack(items):
        return False  # there is no float, which is quicker to see in MessagePack
    if holds(block, b"null") and _PACKED_NAN_OR_INFINITY.search(_pack(items)):
        return True
    return exact and may_need_exponents(block)


def _are_plain(keys: list[Any]) -> bool:
    """Return whether both libraries are sure to spell *keys* alike."""
    try:
        text = "".join(keys)
    except TypeError:
        return type(keys[0]) in _PLAIN_KEYS and set(map(type, keys)) <= _PLAIN_KEYS
    return text.isascii() and "\x7f" not in text


def _paired(block: bytes) -> bytes:
    """Return *block* with every other line end as a tab."""
    data = np.frombuffer(block, np.uint8).copy()
    data[np.flatnonzero(data == NEWLINE)[::2]] = ord("\t")
    return data.tobytes()

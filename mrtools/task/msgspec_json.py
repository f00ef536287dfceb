"""The standard library's JSON, from msgspec wherever the two are sure to agree.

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

_PACKED_NAN_OR_INFINITY = re.compile(rb"\xcb[\x7f\xff][\xf0-\xff]")
_ALL_BUT_PUNCTUATION = bytes(set(range(256)) - set(b'",:\n'))
_encode_lines = msgspec.json.Encoder().encode_lines


def dump_lines(keys: list[Any] | None, values: Sequence[Any], *, exact: bool) -> bytes:
    """Return what Json.dump_lines() would, or nothing."""
    items = values
    if keys:
        items = [*keys, *values]
        items[::2], items[1::2] = keys, values
    block = _compact(items)
    if exact or not (keys and _are_plain_text(keys)):
        block = _respelt(block)
    return _paired(block) if keys and block else block


def load(data: bytes) -> Any:
    """Return the value of JSON, or None for NaN, infinities, lone surrogates and what is bad."""
    try:
        return msgspec.json.decode(data)
    except ValueError:
        return None


def _compact(items: Sequence[Any]) -> bytes:
    """Return a line for each item, or nothing if one would not decode as it should."""
    try:
        block = _encode_lines(items)
        lossy = b"null" in block and _PACKED_NAN_OR_INFINITY.search(msgspec.msgpack.encode(items))
    except (ValueError, OverflowError):
        return b""
    return b"" if lossy else block


def _respelt(block: bytes) -> bytes:
    """Return compact JSON as the standard library spells it, or nothing if that is hard."""
    data = np.frombuffer(block, np.uint8)
    if not block or data.max() > ord("~") or b".0000" in block:
        return b""  # it would escape a character, or write an exponent
    if ((data[1:] == ord("e")) & (data[:-1] - ord("0") < 10)).any():
        return b""
    if b"," not in block and b":" not in block:
        return block
    punctuation = block.translate(None, _ALL_BUT_PUNCTUATION)
    if b"\\" in block or b'"' in punctuation.replace(b'""', b""):
        return b""  # there may be commas and colons inside strings
    return block.replace(b",", b", ").replace(b":", b": ")


def _are_plain_text(keys: list[Any]) -> bool:
    try:
        text = "".join(keys)
    except TypeError:
        return False
    return text.isascii() and "\x7f" not in text


def _paired(block: bytes) -> bytes:
    """Return *block* with every other line end as a tab."""
    data = np.frombuffer(block, np.uint8).copy()
    data[np.flatnonzero(data == NEWLINE)[::2]] = ord("\t")
    return data.tobytes()

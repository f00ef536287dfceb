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

from mrtools.records.spans import NEWLINE, Ints

_PACKED_NAN_OR_INFINITY = re.compile(rb"\xcb[\x7f\xff][\xf0-\xff]")
_TINY = re.compile(rb"\.0000(?<![0-9]0\.0000)(?<=0\.0000)")
_PLAIN_KEYS = {int, type(None)}
_LONG_ITEM = 200
_encode_lines, _pack = msgspec.json.Encoder().encode_lines, msgspec.msgpack.encode


def dump_lines(keys: list[Any] | None, values: Sequence[Any], *, exact: bool) -> bytes:
    """Return what Json.dump_lines() would, or nothing."""
    items = values
    if keys:
        items = [*keys, *values]
        items[::2], items[1::2] = keys, values
    exact = exact or not (keys and _are_plain(keys))
    try:
        block = _encode_lines(items)
        if _spells_floats_otherwise(items, block, exact):
            return b""
    except (msgspec.EncodeError, ValueError, OverflowError):
        return b""
    block = _respelt(block) if exact else block
    return _paired(block) if keys and block else block


def load(data: bytes) -> Any:
    """Return the value of JSON, or None for NaN, infinities, lone surrogates and what is bad."""
    try:
        return msgspec.json.decode(data)
    except (msgspec.DecodeError, UnicodeError):
        return None


def _spells_floats_otherwise(items: Sequence[Any], block: bytes, exact: bool) -> bool:
    """Return whether NaN or infinity may have become null or, if *exact*, an exponent differs."""
    if len(block) > _LONG_ITEM * len(items) and b"\xcb" not in _pack(items):
        return False  # there is no float, which is quicker to see in MessagePack
    if _holds(block, b"null") and _PACKED_NAN_OR_INFINITY.search(_pack(items)):
        return True
    if not exact:
        return False
    data = np.frombuffer(block, np.uint8)
    if ((data[1:] == ord("e")) & (data[:-1] - np.uint8(ord("0")) < 10)).any():
        return True
    return b"." in block and _holds(block, b".000") and bool(_TINY.search(block))


def _holds(block: bytes, word: bytes) -> bool:
    """Return whether *block* holds a *word* of four bytes. `in` is ten times as slow."""
    wanted = int.from_bytes(word, "little")
    return any(
        (np.frombuffer(block, "<u4", (len(block) - offset) // 4, offset) == wanted).any()
        for offset in range(min(len(block) - 3, 4))
    )


def _respelt(block: bytes) -> bytes:
    """Return compact JSON spaced as by the standard library, or nothing if that would escape it."""
    if not block.isascii() or b"\x7f" in block:
        return b""
    if b"[" not in block and b"{" not in block:
        return block
    data = np.frombuffer(block, np.uint8)
    marks = _bits((data == ord(",")) | (data == ord(":"))) & ~_within_strings(block)
    # The block is ASCII, so the top bit can single these out.
    flags = np.unpackbits(marks.view(np.uint8), count=len(data), bitorder="little")
    flagged: bytes = (data + flags * np.uint8(0x80)).tobytes()
    return flagged.replace(b"\xac", b", ").replace(b"\xba", b": ")


def _within_strings(block: bytes) -> Ints:
    """Return, as bits, whether each byte comes after an odd number of unescaped quotes."""
    if b"\\" in block:
        block = block.replace(b"\\\\", b"..").replace(b'\\"', b"..")
    odd = _bits(np.frombuffer(block, np.uint8) == ord('"'))
    for distance in (1, 2, 4, 8, 16, 32):
        odd ^= odd << distance
    odd[1:] ^= -np.bitwise_xor.accumulate(odd[:-1] >> 63)
    return odd


def _bits(flags: Ints) -> Ints:
    """Return *flags* as words of 64, the first in the lowest bit."""
    packed = np.packbits(flags, bitorder="little")
    return np.append(packed, np.zeros(-len(packed) % 8, np.uint8)).view("<u8")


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

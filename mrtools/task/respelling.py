"""From lines of msgspec's JSON to the standard library's spelling, a whole block at a time."""

from __future__ import annotations

import json
import re

import numpy as np

from mrtools.records.spans import Ints

_ASTRAL = re.compile(rb"\\U(.{8})")
_TINY = re.compile(rb"\.0000(?<![0-9]0\.0000)(?<=0\.0000)")


def holds(block: bytes, word: bytes) -> bool:
    """Return whether *block* holds a *word* of four bytes. `in` is ten times as slow."""
    wanted = int.from_bytes(word, "little")
    return all(byte in block for byte in word) and any(
        (np.frombuffer(block, "<u4", (len(block) - offset) // 4, offset) == wanted).any()
        for offset in range(min(len(block) - 3, 4))
    )


def may_need_exponents(block: bytes) -> bool:
    """Return whether a float may be one that the standard library writes otherwise, as 1e-05."""
    data = np.frombuffer(block, np.uint8)
    before_e = (data[:-1] - np.uint8(ord("0")) < 10) & (data[1:] == ord("e"))
    if before_e.any() and (_bits(before_e) & ~_within_strings(block[:-1])).any():
        return True
    return holds(block, b".000") and bool(_TINY.search(block))


def escaped(block: bytes) -> bytes:
    """Return JSON with all but printable ASCII escaped, as the standard library has it."""
    if block.isascii() and b"\x7f" not in block:
        return block
    # With no backslash of the text's own left, Python's \x and \U are plain to see.
    hidden = block.replace(b"\\\\", b"\0") if b"\\" in block else block
    text = hidden.replace(b"\x7f", b"\\u007f").decode().encode("ascii", "backslashreplace")
    if b"\xc2" in block or b"\xc3" in block:
        text = text.replace(b"\\x", b"\\u00")
    if np.frombuffer(block, np.uint8).max() >= 0xF0:
        text = _ASTRAL.sub(_as_surrogates, text)
    return text.replace(b"\0", b"\\\\")


def _as_surrogates(match: re.Match[bytes]) -> bytes:
    return json.dumps(chr(int(match[1], 16)))[1:-1].encode()


def spaced(block: bytes) -> bytes:
    """Return compact ASCII JSON with a space after each comma and colon."""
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

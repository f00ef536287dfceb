"""Many spans of one block of bytes, handled at once with numpy and no Python object for each."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

Ints = NDArray[Any]
NEWLINE = ord("\n")
_FIRST_BYTES = np.array([(1 << 64) - (1 << 64 - 8 * count) for count in range(9)], np.uint64)
_FITS_CACHE = 1 << 17
_INVERSE_OF_31 = pow(31, -1, 1 << 32)


def _windows(data: Any, kind: str) -> Ints:
    """Return a view of *data* with an item of this kind starting at every byte."""
    return np.ndarray(max(len(data) - np.dtype(kind).itemsize + 1, 0), kind, data, strides=(1,))


def first_words(padded: bytes, starts: Ints, sizes: Ints) -> Ints:
    """Return each span's first 8 bytes as an integer that sorts as they do, filled with zeros."""
    words: Ints = _windows(padded, ">u8")[starts] & _FIRST_BYTES.take(sizes, mode="clip")
    return words


def padded_rows(block: bytes, starts: Ints, sizes: Ints, width: int) -> Ints:
    """Return each span filled with zeros to *width* bytes, as a row of 64-bit words."""
    rows = _windows(block + bytes(width), f"V{width}")[starts].view(np.uint64)
    if width == 8:
        rows &= _FIRST_BYTES.astype(">u8").view(np.uint64).take(sizes)
    else:
        masks = _windows(b"\xff" * width + bytes(width), f"V{width}")
        rows &= masks[width - sizes].view(np.uint64)
    return rows.reshape(len(starts), -1)


class Fields:
    """Where the lines of a block are, and the fields that one byte separates in them."""

    def __init__(self, block: bytes, separator: str) -> None:
        self._block, data = block, np.frombuffer(block, np.uint8)
        self._marks = np.flatnonzero((data == NEWLINE) | (data == ord(separator)))
        self._last = np.flatnonzero(data[self._marks] == NEWLINE)
        self._before = np.append(-1, self._last[:-1])
        self.ends = self._marks[self._last]
        self.starts = np.append(0, self.ends[:-1] + 1)

    def end_of(self, field: int) -> Ints:
        """Return where a field, counted from 1, ends in each line. 0 is the last field."""
        return self._marks[np.minimum(self._before + field, self._last)] if field else self.ends

    def start_of(self, field: int) -> Ints:
        """Return where a field starts, which is past the end of a line that lacks it."""
        return self.end_of(field - 1) + 1 if field > 1 else self.starts

    def column(self, field: int) -> bytes:
        """Return a field that every line has, as a block of lines."""
        return gather(self._block, self.start_of(field), self.end_of(field))

    def lines(self, positions: Sequence[int]) -> bytes:
        rows = np.array(positions)
        return gather(self._block, self.starts[rows], self.ends[rows])


def gather(block: bytes, starts: Ints, ends: Ints) -> bytes:
    """Return each span of *block* as a line. No span may reach the block's last byte."""
    sizes = ends - starts + 1
    stops = sizes.cumsum()
    result = np.empty(stops[-1], np.uint8)
    # Two copies of one width, from the front and from the back, cover any size up to twice that.
    width, widest = int(sizes.min()), int(sizes.max())
    everything = widest <= 2 * width
    while width <= widest:
        rows = (
            slice(None) if everything else np.flatnonzero((sizes >= width) & (sizes <= 2 * width))
        )
        source, target = _windows(block, f"V{width}"), _windows(result, f"V{width}")
        start, stop, size = starts[rows], stops[rows], sizes[rows]
        target[stop - size] = source[start]
        target[stop - width] = source[start + size - width]
        width = 2 * width + 1
    result[stops - 1] = NEWLINE
    return result.tobytes()


def plain_floats(block: bytes) -> list[float] | None:
    """Return the number on each line, if all are written like -12.5 with no leading zero."""
    if block.translate(None, b"0123456789.-\n"):
        return None
    try:
        return (
            msgspec.json.decode(b"[%b]" % block[:-1].replace(b"\n", b","), type=list[float]) or None
        )
    except msgspec.DecodeError:
        return None


def slices(sizes: Ints, target: int) -> Iterator[slice]:
    """Yield slices of *sizes* that each add up to about *target*, or hold one item."""
    totals = sizes.cumsum()
    stops = totals.searchsorted(np.arange(target, totals[-1], target))
    bounds = sorted({0, *stops.tolist(), len(sizes)})
    return map(slice, bounds, bounds[1:])


def java_hashes(block: bytes, starts: Ints, ends: Ints, seeds: Ints) -> Ints:
    """Return h = 31 * h + byte, folded from its seed over each span, in 32 bits."""
    sizes = ends - starts
    return np.concatenate(
        [
            _fold(gather(block, starts[rows], ends[rows]), sizes[rows], seeds[rows])
            for rows in slices(sizes + 1, _FITS_CACHE)
        ]
    )


def _fold(lines: bytes, sizes: Ints, seeds: Ints) -> Ints:
    # 31 has an inverse, so one running sum of byte / 31 ** position serves every line.
    bits = len(lines).bit_length()
    powers = _powers(31, bits)
    terms = np.frombuffer(lines, np.int8).astype(np.uint32)
    terms *= _powers(_INVERSE_OF_31, bits)[1 : len(terms) + 1]
    sums = np.zeros(len(terms) + 1, np.uint32)
    terms.cumsum(out=sums[1:])
    ends = (sizes + 1).cumsum() - 1
    hashes: Ints = (sums[ends] - sums[ends - sizes]) * powers[ends] + seeds * powers[sizes]
    return hashes


@cache
def _powers(base: int, bits: int) -> Ints:
    factors = np.full(1 << bits, base, np.uint32)
    factors[0] = 1
    return factors.cumprod(dtype=np.uint32)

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
_CHEAP_COPY = 96
_INVERSE_OF_31 = pow(31, -1, 1 << 32)


def _windows(data: Any, kind: str) -> Ints:
    """Return a view of *data* with an item of this kind starting at every byte."""
    return np.ndarray(max(len(data) - np.dtype(kind).itemsize + 1, 0), kind, data, strides=(1,))


def first_words(block: bytes, starts: Ints, sizes: Ints) -> Ints:
    """Return each span's first 8 bytes as an integer that sorts as they do, filled with zeros."""
    windows = _windows(block.ljust(8), ">u8")
    places = np.minimum(starts, len(windows) - 1)
    words: Ints = windows[places].astype(np.uint64)
    near_end = np.flatnonzero(places != starts)
    words[near_end] <<= 8 * (starts[near_end] - places[near_end]).view(np.uint64)
    words &= _FIRST_BYTES.take(sizes, mode="clip")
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


def line_starts(ends: Ints) -> Ints:
    """Return where each line of a block starts, given where each ends."""
    starts = np.empty(len(ends), np.int64)
    starts[:1] = 0
    np.add(ends[:-1], 1, out=starts[1:])
    return starts


class Fields:
    """Where the lines of a block are, and the fields that one byte separates in them."""

    def __init__(self, block: bytes, separator: str) -> None:
        self._block, data = block, np.frombuffer(block, np.uint8)
        marks, ends = [], []
        for offset in range(0, len(data), _FITS_CACHE):
            piece = data[offset : offset + _FITS_CACHE]
            found = np.flatnonzero((piece == NEWLINE) | (piece == ord(separator)))
            ends.append(piece.take(found) == NEWLINE)
            marks.append(found + offset)
        self._marks, is_end = np.concatenate(marks), np.concatenate(ends)
        #: The number of fields that every line has, or 0 if they differ.
        self._width = len(is_end) // int(np.count_nonzero(is_end))
        self._last: Any = slice(self._width - 1, None, self._width)
        if len(is_end) % self._width or not is_end[self._last].all():
            self._width, self._last = 0, np.flatnonzero(is_end)
        self.ends: Ints = self._marks[self._last]
        self.starts = line_starts(self.ends)

    def end_of(self, field: int) -> Ints:
        """Return where a field, counted from 1, ends in each line. 0 is the last field."""
        if not field or field >= self._width > 0:
            return self.ends
        if self._width:
            return self._marks[field - 1 :: self._width]
        places: Ints = np.minimum(np.append(-1, self._last[:-1]) + field, self._last)
        return self._marks[places]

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
    # A copy of a few dozen bytes costs the same whatever its width. So each span is copied with
    # what follows it, and as numpy assigns in order, the next span overwrites that.
    width = min(int(sizes.max()), _CHEAP_COPY)
    result, places = np.empty(stops[-1] + width, np.uint8), stops - sizes
    source, last = _windows(block, f"V{width}"), len(block) - width
    _windows(result, f"V{width}")[places] = source[np.minimum(starts, last)]
    if len(rows := np.flatnonzero((sizes > width) | (starts > last))):
        _copy_exactly(block, starts[rows], sizes[rows], result, places[rows])
    result[stops - 1] = NEWLINE
    return result[: stops[-1]].tobytes()


def _copy_exactly(block: bytes, starts: Ints, sizes: Ints, result: Ints, places: Ints) -> None:
    # Two copies of one width, from the front and from the back, cover any size up to twice that.
    width, widest = int(sizes.min()), int(sizes.max())
    while width <= widest:
        rows = np.flatnonzero((sizes >= width) & (sizes <= 2 * width))
        source, target = _windows(block, f"V{width}"), _windows(result, f"V{width}")
        start, place, extra = starts[rows], places[rows], sizes[rows] - width
        target[place] = source[start]
        target[place + extra] = source[start + extra]
        width = 2 * width + 1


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

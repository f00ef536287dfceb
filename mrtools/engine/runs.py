"""Runs: sorted lines in a range of a file, which can be cut at any rank by bisection."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from mmap import ACCESS_READ, mmap
from typing import IO, NamedTuple

from mrtools.plan.layout import Layout, Rank

_SAMPLES_PER_PIECE = 12
_LARGEST_SAMPLE = 4 << 20
#: Enough of a line to hold most keys.
_GLANCE = 256
_OPEN_FILES = 16
_GOLDEN = 0.6180339887


class Run(NamedTuple):
    path: str
    start: int
    end: int
    #: False when a streaming combiner wrote its keys out of order, which Hadoop does not mend.
    ordered: bool = True


def write_run(file: IO[bytes], blocks: Iterable[bytes], *, ordered: bool = True) -> Run:
    start = file.tell()
    file.writelines(blocks)
    file.flush()
    return Run(file.name, start, file.tell(), ordered)


def size_of(runs: Iterable[Run]) -> int:
    return sum(run.end - run.start for run in runs)


def read_run(run: Run, size: int) -> Iterator[bytes]:
    """Yield a run's lines in blocks of about *size* bytes."""
    with open(run.path, "rb") as file:
        file.seek(run.start)
        while (left := run.end - file.tell()) > 0:
            block = file.read(min(size, left))
            yield block if block.endswith(b"\n") else block + file.readline()


def end_lines(run: Run) -> bytes:
    """Return a run's first line and its last."""
    with _mapped(run.path) as data:
        first = data[run.start : data.find(b"\n", run.start) + 1]
        return first + data[data.rfind(b"\n", 0, run.end - 1) + 1 : run.end]


def divide(runs: Sequence[Run], count: int, layout: Layout, samples: int = 0) -> list[list[Run]]:
    """Return *runs* cut into about *count* ranges of ranks, of like size.

    More *samples* even them out. Just one comes back only if all lines have the same rank.
    """
    sample = sorted(_sample(runs, max(count * _SAMPLES_PER_PIECE, samples), layout))
    cuts = {sample[len(sample) * number // count] for number in range(1, count)}
    if (lowest := sample[0]) in cuts:
        cuts.add((*lowest[:-1], lowest[-1] + "\0"))
    pieces = zip(*(_cut(run, sorted(cuts), layout) for run in runs))
    return list(filter(None, ([run for run in piece if run.start < run.end] for piece in pieces)))


def _sample(runs: Sequence[Run], count: int, layout: Layout) -> Iterator[Rank]:
    """Yield the ranks at up to *count* well-spread places, fewer if they are long."""
    starts = [0, *accumulate(run.end - run.start for run in runs)]
    room, mapped = _LARGEST_SAMPLE, lru_cache(_OPEN_FILES)(_mapped)
    for number in range(1, count + 1):
        # Even steps would find the same place in each of several runs of one size.
        offset = int(number * _GOLDEN % 1 * starts[-1])
        index = bisect_right(starts, offset) - 1
        data = mapped(runs[index].path)
        start = data.rfind(b"\n", 0, runs[index].start + offset - starts[index]) + 1
        rank = _rank_at(data, start, layout)
        yield rank
        if (room := room - len(rank[-1])) < 0:
            return


def _cut(run: Run, cuts: list[Rank], layout: Layout) -> list[Run]:
    """Return the part of *run* before each of *cuts*, and the rest."""
    bounds = [run.start]
    with _mapped(run.path) as data:
        for cut in cuts:
            low, high = bounds[-1], run.end
            while low < high:
                middle = (low + high) // 2
                start = data.rfind(b"\n", low, middle) + 1 or low
                if _rank_at(data, start, layout) < cut:
                    low = data.find(b"\n", middle) + 1
                else:
                    high = start
            bounds.append(low)
    return [Run(run.path, start, end) for start, end in zip(bounds, [*bounds[1:], run.end])]


def _mapped(path: str) -> mmap:
    with open(path, "rb") as file:
        return mmap(file.fileno(), 0, access=ACCESS_READ)


def _rank_at(data: mmap, start: int, layout: Layout) -> Rank:
    framing = layout.map_output
    line = data[start : start + _GLANCE].decode("latin-1")
    has_key = 0 < framing.fields <= line.count(framing.separator) and not layout.sort_values
    if not (has_key or "\n" in line):
        line = data[start : data.find(b"\n", start)].decode("latin-1")
    line = line.partition("\n")[0]
    return layout.ranks([framing.key_of(line)], [line])[0]

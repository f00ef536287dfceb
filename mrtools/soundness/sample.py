"""The records that a check runs on: all of a small input, or pieces of a large one."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain, groupby, pairwise
from random import Random
from typing import NamedTuple

from mrtools.engine.schedule import stream_of
from mrtools.engine.workspace import Workspace
from mrtools.plan.steps import Plan
from mrtools.records.compression import compression_suffix
from mrtools.records.inputs import InputFile
from mrtools.records.lines import whole_records
from mrtools.records.splits import Split

MOST_RECORDS = 10_000
MOST_BYTES = 2 << 20
MOST_FILES = 16
_WINDOWS = 5


class Record(NamedTuple):
    #: Its file's position in the sample.
    file: int
    position: int
    #: With its line end, so that byte offsets stay true.
    data: bytes


@dataclass(frozen=True)
class Sample:
    files: Sequence[InputFile]
    records: Sequence[Record]
    #: Nothing of the input was left out.
    whole: bool = True
    #: Each file's first record is a header that the others need.
    headed: bool = False

    def only(self, records: Iterable[Record]) -> Sample:
        """Return a sample of these records, in their first order and under their headers."""
        kept = set(records)
        if self.headed:
            files = {record.file for record in kept}
            kept.update(r for r in self.records if not r.position and r.file in files)
        return replace(self, records=sorted(kept), whole=False)

    def by_file(self) -> dict[int, list[Record]]:
        """Return each file's records. A file that sampling or shrinking emptied is left out."""
        found = {file: list(group) for file, group in groupby(self.records, lambda r: r.file)}
        return {n: found.get(n, []) for n in range(len(self.files))} if self.whole else found


def take_sample(
    plan: Plan, workspace: Workspace, files: Sequence[InputFile], seed: int
) -> list[Sample]:
    """Return a sample, then one of beginnings alone in case the job cannot read across gaps."""
    chosen = _spread(files)
    heads = [_head(_records(plan, stream_of(plan, file), file.path), 1) for file in chosen]
    shares = _fair_shares([_weight(records) if ended else 1 for records, ended in heads])
    heads = [
        (kept, ended and fits)
        for (records, ended), share in zip(heads, shares, strict=True)
        for kept, fits in [_head(iter(records), share * 1.001)]
    ]
    whole = len(chosen) == len(files) and all(ended for _, ended in heads)
    headed = plan.steps[0].whole_files
    if headed:
        heads = [
            (_rows(plan, workspace, f, *head), head[1])
            for f, head in zip(chosen, heads, strict=True)
        ]
    beginnings = [records for records, _ in heads]
    scattered = [
        records if ended else _with_windows(plan, file, records, share, Random(seed))
        for file, (records, ended), share in zip(chosen, heads, shares, strict=True)
    ]
    contents = [scattered] if scattered == beginnings else [scattered, beginnings]
    return [Sample(chosen, _numbered(content), whole, headed) for content in contents]


def _spread(files: Sequence[InputFile]) -> list[InputFile]:
    """Return at most MOST_FILES files, taking turns between the arguments that named them."""
    groups = groupby(enumerate(files), lambda item: item[1].argument)
    ranked = sorted((rank, n) for _, group in groups for rank, (n, _) in enumerate(group))
    return [files[n] for n in sorted(n for _, n in ranked[:MOST_FILES])]


def _records(plan: Plan, chunks: Iterable[bytes], name: str) -> Iterator[bytes]:
    step = plan.steps[0]
    delimiter = step.input_format.delimiter
    if step.raw:  # it may not be text, so not a byte may be added
        return (line for chunk in _rejoined(chunks) for line in chunk.splitlines(keepends=True))
    cut: Callable[[bytes], list[bytes]] = (
        (lambda block: [record + delimiter for record in block.split(delimiter)[:-1]])
        if delimiter
        else (lambda block: block.splitlines(keepends=True))
    )
    return chain.from_iterable(map(cut, whole_records(chunks, name, delimiter)))


def _rejoined(chunks: Iterable[bytes]) -> Iterator[bytes]:
    held = bytearray()
    for chunk in chunks:
        held += chunk
        if len(held) > 2 * MOST_BYTES:
            break
    yield bytes(held)


def _weight(records: Sequence[bytes]) -> float:
    return max(len(records) / MOST_RECORDS, sum(map(len, records)) / MOST_BYTES)


def _head(records: Iterator[bytes], share: float) -> tuple[list[bytes], bool]:
    """Return the records that fit a share of the limits, and whether they are all there is."""
    taken: list[bytes] = []
    size = 0
    for record in records:
        size += len(record)
        if len(taken) > 1 and (len(taken) >= share * MOST_RECORDS or size > share * MOST_BYTES):
            return taken, False
        taken.append(record)
    return taken, True


def _fair_shares(wants: Sequence[float]) -> list[float]:
    """Divide 1 so that small files, such as a join's lookup table, stay whole."""
    shares, left = list(wants), 1.0
    for done, n in enumerate(sorted(range(len(wants)), key=wants.__getitem__)):
        shares[n] = min(wants[n], left / (len(wants) - done))
        left -= shares[n]
    return shares


def _rows(
    plan: Plan, workspace: Workspace, file: InputFile, lines: list[bytes], ended: bool
) -> list[bytes]:
    """Return lines joined into the records that the job sees, such as quoted CSV rows."""
    assert plan.job
    data = b"".join(lines)
    file = InputFile(workspace.spool(_plain_name(file), [data]), len(data), file.argument)
    offsets = [0, *plan.job.record_offsets(file, 1), len(data)]
    rows = [data[start:end] for start, end in pairwise(offsets) if start < end]
    if len(rows) == 1:  # the job allows no cut, so it does not say where its records end
        return lines
    return rows if ended else rows[:-1]


def _with_windows(
    plan: Plan, file: InputFile, head: list[bytes], share: float, random: Random
) -> list[bytes]:
    """Return half of *head*, then runs of neighbouring records from all over the file."""
    step = plan.steps[0]
    if not file.size or compression_suffix(file.path) or step.raw or step.whole_files:
        return head
    records = head[: len(head) // 2 + 1]
    start = sum(map(len, records))
    stride = (file.size - start) // _WINDOWS
    for window in range(_WINDOWS):
        skipped = random.randrange(stride // 2 + 1)
        split = Split(file.path, start + window * stride + skipped, stride - skipped)
        found = _records(plan, split.chunks(step.input_format.delimiter), file.path)
        records += _head(found, share / 2 / _WINDOWS)[0]
    return records


def _numbered(contents: Iterable[list[bytes]]) -> list[Record]:
    return [
        Record(file, position, data)
        for file, records in enumerate(contents)
        for position, data in enumerate(records)
    ]


class Written(NamedTuple):
    """A file of a sample, on disk."""

    copy: InputFile
    original: InputFile
    #: Where its marked records begin.
    offsets: list[int]


def write_sample(sample: Sample, folder: str, marks: frozenset[tuple[int, int]]) -> list[Written]:
    """Write each file under its own name, unpacked."""
    written = []
    for number, records in sample.by_file().items():
        original = sample.files[number]
        path = os.path.join(folder, str(number), _plain_name(original))
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "wb") as file:
            size = file.write(b"".join(record.data for record in records))
        cuts = [position for file, position in marks if file == number]
        written.append(
            Written(InputFile(path, size, original.argument), original, _offsets(records, cuts))
        )
    return written


def _plain_name(file: InputFile) -> str:
    name = os.path.basename(file.path)
    return name[: -len(compression_suffix(name)) or None]


def _offsets(records: Sequence[Record], cuts: Sequence[int]) -> list[int]:
    # Two records stay apart while the records between them are shrunk away.
    ends = accumulate(len(record.data) for record in records)
    return [
        end
        for end, (before, after) in zip(ends, pairwise(records), strict=False)
        if any(before.position < cut <= after.position for cut in cuts)
    ]

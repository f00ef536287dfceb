"""The engine's schedule, making the choices that some conditions name."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise
from pathlib import Path
from random import Random
from typing import Any

from mrtools.engine.schedule import Combiner, Schedule
from mrtools.plan import properties as names
from mrtools.plan.layout import Layout
from mrtools.plan.steps import Plan, Step
from mrtools.records.compression import compression_suffix
from mrtools.records.framing import to_block
from mrtools.records.inputs import InputFile
from mrtools.records.splits import Split, cut_file_at
from mrtools.soundness.conditions import Conditions
from mrtools.soundness.sample import Written
from mrtools.task.roles import Deliver
from mrtools.task.tables import ListTable, Table, piles


def may_cut(step: Step, file: InputFile) -> bool:
    """Return whether Hadoop could give parts of this file to different tasks."""
    smallest = step.properties.number(names.MIN_SPLIT)
    return not (
        step.raw
        or step.input_format.lines_per_split
        or compression_suffix(file.path) not in ("", ".bz2")
        or (smallest > 1 and smallest >= (file.size or 0))
    )


@dataclass
class VariedSchedule(Schedule):
    conditions: Conditions
    #: The job's input, by the path of each copy.
    inputs: dict[str, Written]

    combines_once = False

    def __post_init__(self) -> None:
        # Each task gets a copy in this state, since the launcher draws nothing from it.
        self._random = Random(self.conditions.seed)

    def splits(self, plan: Plan, step: Step, files: Sequence[InputFile]) -> Iterator[Split]:
        choices = self.conditions.of(step.number)
        if files and files[0].path not in self.inputs:
            files = [file for file in files if file.size] or files[:1]
        for file in _ordered(list(files), choices.files, Random(self.conditions.seed)):
            written = self.inputs.get(file.path)
            whole = (file.size or 0) + 1
            if choices.splits == 1 or not may_cut(step, written.original if written else file):
                yield from self.cut(plan, step, file, whole)
            elif step.whole_files:
                yield from self.cut(plan, step, file, whole // choices.splits or 1)
            elif written:
                yield from cut_file_at(file, written.offsets)
            else:
                yield from cut_file_at(file, self._some_lines(file, choices.splits // len(files)))

    def _some_lines(self, file: InputFile, pieces: int) -> list[int]:
        lines = Path(file.path).read_bytes().splitlines(keepends=True)
        starts = list(accumulate(map(len, lines[:-1])))
        count = min(max(pieces - 1, 0), len(starts))
        return sorted(Random(self.conditions.seed).sample(starts, count))

    def reducers(self, step: Step) -> int:
        return step.reducers or self.conditions.of(step.number).reducers

    def arrange(self, step: Step, tables: Iterable[Table]) -> Iterable[Table]:
        order = "input" if step.layout.sort_values else self.conditions.of(step.number).order
        if order == "input" or not (block := b"".join(table.block() for table in tables)):
            return tables
        groups = (_ordered(group, order, self._random) for group in _groups(block, step.layout))
        return [ListTable(to_block(chain.from_iterable(groups)), step.layout)]

    def combine(self, step: Step, block: bytes, combiner: Combiner, deliver: Deliver) -> None:
        # Values keep their sequence here, so that what differs is the combiner's doing alone.
        manner = self.conditions.of(step.number).combiner
        if manner == "never":
            deliver(block)
        elif manner == "once":
            combiner(block, deliver)
        elif manner == "on a part":
            first, rest = self._divided(block, step.layout, 2)
            combiner(first, deliver)
            deliver(rest)
        else:
            combined: list[bytes] = []
            for piece in self._divided(block, step.layout, 3):
                combiner(piece, combined.append if manner == "repeatedly" else deliver)
            if combined:
                combiner(b"".join(combined), deliver)

    def _divided(self, block: bytes, layout: Layout, count: int) -> list[bytes]:
        """Return *count* buffers that share each key's lines unevenly."""
        pieces: list[list[str]] = [[] for _ in range(count)]
        for lines in _groups(block, layout):
            # Seeded by the size alone, so that dropping other keys leaves these cuts in place.
            random, size = Random(f"{self.conditions.seed} {len(lines)}"), len(lines)
            places = range(2, size) if count == 2 else range(1, size)
            cuts = random.sample(places, min(count - 1, max(len(places) - count + 2, 0)))
            bounds = [0, *sorted(cuts or [size - 1 or 1]), size]
            for piece, (start, end) in zip(pieces, pairwise(bounds), strict=False):
                piece += lines[start:end]
        return list(map(to_block, pieces))


def _ordered(items: list[Any], order: str, random: Random) -> list[Any]:
    if order == "shuffled":
        return random.sample(items, len(items))
    return items[::-1] if order == "reversed" else items


def _groups(block: bytes, layout: Layout) -> Iterable[list[str]]:
    """Return the lines of each key, in the order in which keys first come."""
    return piles(block, layout.map_output.split(block)[0]).values()

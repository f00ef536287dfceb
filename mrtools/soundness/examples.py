"""From a fault on the whole sample to an example of a few lines."""

import inspect
import re
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from mrjob.job import MRJob

from mrtools.plan.bytecode import names_used
from mrtools.records.lines import decode_text
from mrtools.soundness.answers import Read, differences
from mrtools.soundness.conditions import Conditions
from mrtools.soundness.lab import Lab, Outcome, name_of
from mrtools.soundness.reading import short_path
from mrtools.soundness.report import Answer, Example
from mrtools.soundness.sample import Record, Sample
from mrtools.soundness.shrink import shrink

#: Shrinking stops after this many tasks. A limit in seconds would not be repeatable.
_MOST_TASKS = 200
_ALL_SHOWN = 6
_LINES_TRACED = 200
_WORD = re.compile(rb"\w+(?:\.\w+)*")


class Side(NamedTuple):
    label: str
    conditions: Conditions
    outcome: Outcome


@dataclass
class Judge:
    """Compares outcomes, reading records with the job's output protocol."""

    read: Read | None
    #: Whether the job rounds only at its end, so that a last digit can change by float error alone.
    tipping: bool

    def differences(self, one: Outcome, other: Outcome) -> tuple[list[bytes], list[bytes]]:
        return differences(one.lines, other.lines, self.read, tipping=self.tipping)

    def agree(self, one: Outcome, other: Outcome) -> bool:
        if one.error or other.error:
            return bool(one.error and other.error)
        return self.differences(one, other) == ([], [])


def judge_of(job: MRJob) -> Judge:
    combiners = (inspect.unwrap(step["combiner"]) for step in job.steps() if step["combiner"])
    rounds_early = any("round" in names_used(f) for f in combiners if hasattr(f, "__code__"))
    return Judge(getattr(job.output_protocol(), "read", None), tipping=not rounds_early)


def shrunk(
    lab: Lab, sample: Sample, sides: Sequence[Side], shows: Callable[..., bool]
) -> tuple[Sample, list[Side]]:
    """Return a small sample whose outcomes still satisfy *shows*, and those outcomes."""
    if any(side.outcome.is_endless for side in sides):
        return sample, list(sides)  # each try would take as long again
    best, spent = (sample, list(sides)), 0

    def still_shows(records: list[Record]) -> bool:
        nonlocal best, spent
        smaller, rerun = sample.only(records), []
        for side in sides:
            if spent > _MOST_TASKS:
                return False
            outcome = lab.run(smaller, side.conditions)
            spent += outcome.tasks
            if bool(outcome.error) != bool(side.outcome.error):
                return False  # another fault, such as a missing header
            rerun.append(side._replace(outcome=outcome))
        if not shows(*(side.outcome for side in rerun)):
            return False
        if len(smaller.records) <= len(best[0].records):
            best = smaller, rerun
        return True

    shrink(_likeliest_first(sample.records, sides), still_shows)
    return best


def _likeliest_first(records: Sequence[Record], sides: Sequence[Side]) -> list[Record]:
    """Return records in an order that makes for a short search.

    First come those that mention the key of an output line that differs. Then files take turns,
    so that a short prefix has both sides of a join.
    """
    mentions = defaultdict(list)
    for record in records:
        for word in dict.fromkeys(_WORD.findall(record.data)):
            mentions[word].append(record)
    odd = differences(sides[0].outcome.lines, sides[-1].outcome.lines)
    groups = [_about(line, mentions) for lines in odd for line in lines[:_LINES_TRACED]]
    likely = set(min(groups, key=lambda group: len(group) or len(records), default=[]))
    return sorted(records, key=lambda record: (record not in likely, record.position))


def _about(line: bytes, mentions: Mapping[bytes, list[Record]]) -> list[Record]:
    found = next((mentions[word] for word in _WORD.findall(line) if word in mentions), [])
    if len(found) != 1:
        return found
    # A name from one row of a lookup table leads on to the rows that are joined with it.
    shared = (mentions[word] for word in _WORD.findall(found[0].data) if len(mentions[word]) > 1)
    return min(shared, key=len, default=found)


def example_of(sample: Sample, sides: Sequence[Side], judge: Judge) -> Example:
    outputs = [side.outcome.lines for side in sides]
    suffix = ""
    if len(sides) == 2 and max(map(len, outputs)) > _ALL_SHOWN and all(outputs):
        outputs = list(judge.differences(sides[0].outcome, sides[1].outcome))
        suffix = " (the records that differ)"
    answers = [
        Answer(side.label + suffix, [decode_text(line) for line in lines], side.outcome.error)
        for side, lines in zip(sides, outputs, strict=True)
    ]
    inputs: dict[str, list[str]] = {}
    for number, records in sample.by_file().items():
        lines = inputs.setdefault(short_path(name_of(sample.files[number].path)), [])
        texts = (decode_text(record.data.removeprefix(BOM_UTF8)) for record in records)
        lines += [text.rstrip("\r\n") for text in texts]
    return Example(inputs, answers)

"""What a check found, as objects, as text and as JSON."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from mrtools.soundness.rules import RULES

_SHOWN = 10
_WIDTH = 100


@dataclass(frozen=True)
class Answer:
    """What the job gave for an example under one schedule."""

    schedule: str
    #: The output's lines. When there are many, only those that the other answer lacks.
    records: Sequence[str] = ()
    error: str | None = None


@dataclass(frozen=True)
class Example:
    #: The lines of each input file.
    input: dict[str, list[str]]
    #: Two that differ, or one if the job is wrong under every schedule.
    answers: Sequence[Answer]


@dataclass(frozen=True)
class Finding:
    rule: str
    #: Counted from 1. None if the fault belongs to no one step.
    step: int | None
    #: Such as "WordCount.reducer".
    function: str
    #: The function's file and line, if it has them.
    location: str | None
    #: What was seen in this job.
    detail: str
    #: None for a fault that is plain from the code alone.
    example: Example | None = None
    reproduce: str = ""

    @property
    def law(self) -> str:
        return RULES[self.rule].law

    @property
    def remedy(self) -> str:
        return RULES[self.rule].remedy

    def __str__(self) -> str:
        step = f"step {self.step}, " if self.step else ""
        location = f" ({self.location})" if self.location else ""
        lines = [f"{self.rule}: {step}{self.function}{location}"]
        lines += _paragraph(self.detail, "  ") + _paragraph(f"Rule: {self.law}", "  ")
        lines += _paragraph(f"Change: {self.remedy}", "  ")
        if self.example:
            lines += _example(self.example)
        return "\n".join([*lines, f"  Reproduce: {self.reproduce}"])


@dataclass(frozen=True)
class Report:
    job: str
    seed: int
    findings: Sequence[Finding]
    #: How many records the job was run on, and whether those were a sample of the input.
    records: int = 0
    sampled: bool = False
    #: What was varied.
    tried: Sequence[str] = field(default_factory=list)
    #: What limits the result.
    notes: Sequence[str] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not self.findings

    def as_json(self) -> dict[str, Any]:
        findings = [{**asdict(f), "law": f.law, "remedy": f.remedy} for f in self.findings]
        return {"ok": self.ok, **asdict(self), "findings": findings}

    def __str__(self) -> str:
        blocks = [self._verdict(), *map(str, self.findings)]
        if self.ok:
            blocks.append("\n".join(["Tried:", *_bullets(self.tried)]))
        if self.notes:
            blocks.append("\n".join(["Notes:", *_bullets(self.notes)]))
        if self.ok:
            blocks.append("This is evidence, not proof: other input may show what this did not.")
        return "\n\n".join(blocks)

    __repr__ = __str__

    def _verdict(self) -> str:
        found = counted(len(self.findings), "finding") if self.findings else "nothing found"
        records = f"{'a sample of ' * self.sampled}{counted(self.records, 'record')}"
        return (
            f"{self.job}: {found}"
            + f" on {records}, with seed {self.seed}" * bool(self.tried)
            + "."
        )


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _paragraph(text: str, first: str) -> list[str]:
    return textwrap.wrap(
        text,
        _WIDTH,
        initial_indent=first,
        subsequent_indent="    ",
        break_long_words=False,
        break_on_hyphens=False,
    )


def _bullets(items: Sequence[str]) -> list[str]:
    return [line for item in items for line in _paragraph(item, "  - ")]


def _example(example: Example) -> Iterator[str]:
    for name, lines in example.input.items():
        yield f"  Input, from {name}:"
        yield from _listing(lines)
    for answer in example.answers:
        yield f"  {answer.schedule}{', it fails' * bool(answer.error)}:"
        if answer.error:
            yield textwrap.indent(answer.error, "      ")
        else:
            yield from _listing(answer.records or ["(no records)"])


def _listing(lines: Sequence[str]) -> Iterator[str]:
    for line in lines[:_SHOWN]:
        shown = line if len(line) <= 200 else f"{line[:200]}..."
        yield "      " + shown.replace("\n", "\n      ")  # a CSV row may span lines
    if len(lines) > _SHOWN:
        yield f"      ... and {len(lines) - _SHOWN:,} more"

"""Faults that a watched task saw for itself, which no schedule could mend."""

import os
from dataclasses import replace

from mrtools.plan.steps import Plan
from mrtools.soundness.blame import Blame
from mrtools.soundness.conditions import Conditions
from mrtools.soundness.evidence import Clue
from mrtools.soundness.inquiry import Inquiry
from mrtools.soundness.lab import Outcome
from mrtools.task.codecs import codec_of

_DETAILS = {
    "starved": "Line {line} reads values that have already been used up.",
    "values-as-list": "It uses `{detail}` as a list, but is given an iterator.",
    "not-yielded": "It ran: {detail}",
    "not-a-pair": "It ran: {detail}",
    "equal-keys": "It was called twice for one key: {detail}.",
    "print": "It printed {detail!r}, which the job's protocol cannot read.",
}


def report_misuse(inquiry: Inquiry) -> None:
    runs = {c: outcome for c, outcome in inquiry.outcomes.items() if c.host == inquiry.base.host}
    clues = {clue for outcome in runs.values() for clue in outcome.clues}
    seen = set()
    for conditions, outcome in runs.items():
        for clue in outcome.seen(*_DETAILS):
            # A loop that can take up where another stopped is meant to get only the rest.
            if clue[:3] in seen or clue._replace(kind="resumed") in clues:
                continue
            seen.add(clue[:3])
            if clue.kind != "print" or _is_stray(inquiry.plan, clue, outcome):
                _report(inquiry, clue, conditions)


def _report(inquiry: Inquiry, clue: Clue, conditions: Conditions) -> None:
    def recurs(outcome: Outcome) -> bool:
        return any(other[:3] == clue[:3] for other in outcome.clues)

    detail = _DETAILS[clue.kind].format(detail=clue.detail, line=clue.detail.partition(" ")[0])
    sides = [inquiry.side("As it is written", conditions)]
    if clue.kind != "starved":
        inquiry.report(Blame(*clue[:3]), detail, sides, recurs)
        return
    replayed = replace(conditions, replay=True)
    if not (inquiry.outcome(replayed).error or inquiry.agree(conditions, replayed)):
        sides.append(inquiry.side("If values were a list", replayed))
        inquiry.report(Blame("values-twice", clue.step, clue.hook), detail, sides)


def _is_stray(plan: Plan, clue: Clue, outcome: Outcome) -> bool:
    """Return whether a printed line is a message among records, not the job's way to write."""
    assert plan.job
    role = clue.hook.partition("_")[0]
    write = plan.job.pick_protocols(clue.step, role)[1]
    try:
        write.__self__.read(os.fsencode(clue.detail))
    except Exception:
        stage = next(stage for stage in outcome.stages if stage.step == clue.step)
        yields = any(digest for hook, digest in stage.digests.items() if hook.startswith(role))
        return bool(yields and (outcome.error or codec_of(write).json))
    return False

"""Tries each schedule, and tracks a changed answer down to the one choice that changed it."""

from collections.abc import Iterable
from dataclasses import replace

from mrtools.soundness.blame import blame, explains, labels
from mrtools.soundness.conditions import Conditions, Move
from mrtools.soundness.examples import Side
from mrtools.soundness.inquiry import Inquiry
from mrtools.soundness.lab import Outcome


def try_schedules(inquiry: Inquiry, trials: Iterable[Conditions]) -> bool:
    """Report what the trials show. Return whether answers can still be compared."""
    for trial in trials:
        while moves := [move for move in trial.moves if _is_open(inquiry, move)]:
            inquiry.tried.update(moves)
            start = replace(inquiry.base, seed=trial.seed, marks=trial.marks)
            inquiry.outcomes[start] = inquiry.plain  # with no move, neither has any effect
            if inquiry.agree(start, start.plus(moves)):
                break
            if not is_repeatable(inquiry, start):
                return False
            track_down(inquiry, start, moves)
            if inquiry.plain.error:
                return False
    return True


def _is_open(inquiry: Inquiry, move: Move) -> bool:
    return move[:2] not in inquiry.spent and not any(explains(c, move) for c in inquiry.causes)


def is_repeatable(inquiry: Inquiry, conditions: Conditions) -> bool:
    """Return whether a second run gives the same answer, having reported it if not."""
    again = inquiry.differing_rerun(conditions)
    if again:
        _report(inquiry, conditions, Move(0, "attempt", 0), again, "the job was run again")
        inquiry.notes.append(
            "The answer changes from run to run, which may hide other faults. "
            "Mend that, and check again."
        )
    return not again


def track_down(inquiry: Inquiry, start: Conditions, moves: list[Move]) -> None:
    """Report the first of *moves* that changes the answer, as all of them together do."""
    low, high = 0, len(moves)
    while high - low > 1:
        middle = (low + high) // 2
        same = inquiry.agree(start, start.plus(moves[:middle]))
        low, high = (middle, high) if same else (low, middle)
    move = moves[low]
    before = start.plus(moves[:low]) if inquiry.agree(start, start.plus([move])) else start
    if move.field != "attempt" and _only_shifts_a_seeded_stream(inquiry, before, move):
        inquiry.base = replace(inquiry.base, steady=True)
        inquiry.notes.append(
            "The job draws from a seeded random stream, so which records it picks depends on how "
            "they are divided between tasks. For the same picks everywhere, seed from each record."
        )
        return
    report_move(inquiry, before, move)
    if move.field == "attempt" and inquiry.plain.seen("random"):
        inquiry.base = replace(inquiry.base, steady=True)


def _only_shifts_a_seeded_stream(inquiry: Inquiry, before: Conditions, move: Move) -> bool:
    if before.steady or not inquiry.plain.seen("random"):
        return False
    steady = replace(before, steady=True)
    return not inquiry.outcome(steady).error and inquiry.agree(steady, steady.plus([move]))


def report_move(inquiry: Inquiry, before: Conditions, move: Move) -> None:
    change = labels(move, before.of(move.step))[2]
    _report(inquiry, before, move, inquiry.outcome(before.plus([move])), change)
    inquiry.spent.add(move[:2])
    if move[1:] == ("combiner", "once"):
        inquiry.spent.add((move.step, "order"))  # the reducer never meant to get raw values


def _report(inquiry: Inquiry, before: Conditions, move: Move, after: Outcome, change: str) -> None:
    one, other, _ = labels(move, before.of(move.step))
    sides = [inquiry.side(one, before), Side(other, before.plus([move]), after)]
    cause = blame(inquiry.plan, move, sides[0].outcome, after)
    inquiry.report(cause, f"The answer changed when {change}.", sides)

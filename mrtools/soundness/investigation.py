"""The order in which a check looks for faults."""

from dataclasses import replace

from mrtools.errors import MrtoolsError
from mrtools.soundness.conditions import SPARE_HASH_SEEDS, Move
from mrtools.soundness.hosts import MISSED, report_host, try_hosts
from mrtools.soundness.inquiry import Inquiry
from mrtools.soundness.misuse import report_misuse
from mrtools.soundness.reading import mentions
from mrtools.soundness.search import report_move, try_schedules
from mrtools.soundness.trials import trials, with_hash_seeds

#: So few records make so few sets that all our seeds may well put them in one order.
_FEW_RECORDS = 50


def investigate(inquiry: Inquiry, seed: int) -> None:
    """Add findings to *inquiry*, or raise if the job fails and no rule explains why."""
    if inquiry.plain.error:
        _try_with_local_files(inquiry)
        _try_with_combiners(inquiry)
    if not inquiry.plain.error:
        _vary(inquiry, seed)
    report_misuse(inquiry)
    if not inquiry.plain.error:
        return
    if not inquiry.findings:
        _vary(inquiry, seed)  # it may work by luck under another schedule
    if not inquiry.findings:
        sampled = "" if inquiry.sample.whole else " on a sample of the input"
        raise MrtoolsError(
            f"The job fails{sampled}, so it cannot be checked.\n{inquiry.plain.error}"
        )
    inquiry.notes.append("The job fails, which may hide other faults. Mend that, and check again.")


def _vary(inquiry: Inquiry, seed: int) -> None:
    plan, sample = inquiry.plan, inquiry.sample
    schedules = list(trials(plan, sample, len(inquiry.plain.stages), seed))
    few = len(sample.records) < _FEW_RECORDS and not inquiry.lab.fixes_hash_seed
    if few and not mentions(plan.job).isdisjoint(["set", "frozenset", "hash"]):
        schedules += with_hash_seeds(plan, SPARE_HASH_SEEDS[:3])
    if try_schedules(inquiry, schedules):
        try_hosts(inquiry)


def _try_with_local_files(inquiry: Inquiry) -> None:
    """Go on with this machine's files and variables, if the lack of them fails the job."""
    stocked = replace(inquiry.base, host="stocked")
    error = inquiry.outcome(stocked).error
    if not error or (inquiry.plain.seen(*MISSED) and error != inquiry.plain.error):
        report_host(inquiry, stocked, inquiry.base)
        inquiry.base = stocked


def _try_with_combiners(inquiry: Inquiry) -> None:
    """Go on with each combiner run once, if the job fails without it."""
    for step in inquiry.plan.steps:
        if not (step.combiner and inquiry.plain.error):
            continue
        move = Move(step.number, "combiner", "once")
        outcome = inquiry.outcome(inquiry.base.plus([move]))
        if not outcome.error or len(outcome.stages) > len(inquiry.plain.stages):
            report_move(inquiry, inquiry.base, move)
            inquiry.base = inquiry.base.plus([move])
            # More map tasks would mean more runs of that same combiner.
            inquiry.spent.update([(step.number, "splits"), (step.number - 1, "reducers")])

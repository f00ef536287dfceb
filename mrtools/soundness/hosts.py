"""Finds what a job inherits on one machine and would lack on a node."""

import itertools
from collections.abc import Iterable
from dataclasses import replace

from mrtools.soundness.blame import Blame, first_change
from mrtools.soundness.conditions import SPARE_HASH_SEEDS, Conditions, Host
from mrtools.soundness.executor import CAN_FORK
from mrtools.soundness.inquiry import Inquiry
from mrtools.soundness.search import is_repeatable, try_schedules
from mrtools.soundness.trials import with_hash_seeds

MISSED = ("file", "module", "variable")
_LABELS: dict[Host, str] = {
    "shared": "If tasks shared their memory",
    "launcher": "If tasks shared the launcher's memory",
    "stocked": "With a new process for each task, on this machine",
    "node": "On a node",
}
#: What it means when a host's answer differs from that of the next.
_FAULTS = {
    "shared": ("shared-state", "It uses something that an earlier task left in memory."),
    "launcher": ("launcher-state", "It uses something that only the launcher has set."),
    "stocked": ("unshipped", "It depends on this machine's files, variables or time zone."),
}


def try_hosts(inquiry: Inquiry) -> None:
    """Compare with tasks that inherit everything, then find which inheritance matters."""
    base = inquiry.base
    base = replace(base, steady=base.steady or bool(inquiry.plain.seen("random")))
    hosts = list(_LABELS)[: list(_LABELS).index(base.host) + 1]
    # A fork has the launcher's hash seed, which is not ours to choose.
    if not CAN_FORK or inquiry.lab.fixes_hash_seed or _depends_on_hashing(inquiry):
        del hosts[:2]
    ladder = [replace(base, host=host) for host in hosts]
    if not inquiry.outcome(ladder[0]).error and inquiry.agree(ladder[0], base):
        return
    for richer, poorer in itertools.pairwise(ladder):
        if inquiry.outcome(richer).error or inquiry.agree(richer, poorer):
            continue
        if not is_repeatable(inquiry, base):
            return
        if richer.host != "launcher" or not _is_only_its_hash_seed(inquiry, richer):
            report_host(inquiry, richer, poorer)


def _depends_on_hashing(inquiry: Inquiry) -> bool:
    return any(cause.rule == "hash-seed" for cause in inquiry.causes)


def _is_only_its_hash_seed(inquiry: Inquiry, launcher: Conditions) -> bool:
    # The few seeds tried so far may all have put a small set in one order.
    if not inquiry.outcome(launcher).seen("option"):
        try_schedules(inquiry, with_hash_seeds(inquiry.plan, SPARE_HASH_SEEDS))
    return _depends_on_hashing(inquiry)


def report_host(inquiry: Inquiry, richer: Conditions, poorer: Conditions) -> None:
    sides = [inquiry.side(_LABELS[each.host], each) for each in (richer, poorer)]
    if poorer.host == "launcher":
        sides[1] = sides[1]._replace(label="With a process for each task")
    rich, poor = (side.outcome for side in sides)
    step, hook = first_change(inquiry.plan, rich, poor)
    rule, detail = _FAULTS[richer.host]
    if richer.host == "launcher" and (options := rich.seen("option")):
        names = _listed(f"options.{clue.detail}" for clue in options)
        rule, detail = "unsent-option", f"Tasks are not sent {names}."
    if richer.host == "stocked" and (missed := poor.seen(*MISSED)):
        step, hook = missed[0].step, missed[0].hook
        detail = f"A node lacks {_listed(f'the {clue.kind} {clue.detail}' for clue in missed)}."
    fail_apart = (lambda one, other: one.error != other.error) if rich.error else None
    inquiry.report(Blame(rule, step, hook), detail, sides, fail_apart)


def _listed(names: Iterable[str]) -> str:
    return " or ".join(list(dict.fromkeys(names))[:3])

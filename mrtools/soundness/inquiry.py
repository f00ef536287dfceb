"""The state of one check: the runs so far, and what they have shown."""

from collections.abc import Callable, Sequence

from mrtools.soundness.blame import Blame
from mrtools.soundness.conditions import Conditions, Move
from mrtools.soundness.examples import Side, example_of, judge_of, shrunk
from mrtools.soundness.lab import Lab, Outcome
from mrtools.soundness.reading import hook_of
from mrtools.soundness.report import Finding
from mrtools.soundness.sample import Sample


class Inquiry:
    def __init__(self, lab: Lab, samples: Sequence[Sample]) -> None:
        """Settle on the first of *samples* that the job can run on, or else the last."""
        assert lab.plan.job
        self.lab, self.plan, self._job = lab, lab.plan, lab.plan.job
        self._judge = judge_of(self._job)
        self.findings: list[Finding] = []
        self.causes: list[Blame] = []
        self.notes: list[str] = []
        self.tried: set[Move] = set()
        #: The (step, field) of each move that has nothing more to show.
        self.spent: set[tuple[int, str]] = set()
        #: What every other run is compared with.
        self.base = Conditions()
        for self.sample in samples:
            self.outcomes: dict[Conditions, Outcome] = {}
            if not self.plain.error:
                break

    @property
    def plain(self) -> Outcome:
        return self.outcome(self.base)

    def outcome(self, conditions: Conditions) -> Outcome:
        if conditions not in self.outcomes:
            self.outcomes[conditions] = self.lab.run(self.sample, conditions)
        return self.outcomes[conditions]

    def agree(self, one: Conditions, other: Conditions) -> bool:
        return self._judge.agree(self.outcome(one), self.outcome(other))

    def differing_rerun(self, conditions: Conditions) -> Outcome | None:
        """Run again with nothing changed, and return the outcome if it is another answer."""
        again = self.lab.run(self.sample, conditions)
        return None if self._judge.agree(self.outcome(conditions), again) else again

    def side(self, label: str, conditions: Conditions) -> Side:
        return Side(label, conditions, self.outcome(conditions))

    def report(
        self,
        cause: Blame,
        detail: str,
        sides: Sequence[Side],
        shows: Callable[..., bool] | None = None,
    ) -> None:
        """Add a finding. *shows* tells it from the sides' outcomes; by default, they disagree."""
        self.causes.append(cause)
        function, location = hook_of(self._job, cause.step, cause.hook)
        known = [(finding.rule, finding.function, finding.location) for finding in self.findings]
        if (cause.rule, function, location) in known:
            return
        if cause.rule == "combiner" and _combiner_wants_a_list(sides):
            return  # it fails however it is run, which has a finding of its own
        shows = shows or (lambda one, other: not self._judge.agree(one, other))
        example = example_of(*shrunk(self.lab, self.sample, sides, shows), self._judge)
        self.findings.append(
            Finding(cause.rule, cause.step + 1, function, location, detail, example)
        )


def _combiner_wants_a_list(sides: Sequence[Side]) -> bool:
    clues = (clue for side in sides for clue in side.outcome.seen("values-as-list"))
    return any(clue.hook == "combiner" for clue in clues)

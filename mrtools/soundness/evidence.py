"""What a watched task saw, besides its output."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Clue(NamedTuple):
    kind: str
    step: int
    #: Such as "mapper_init".
    hook: str
    detail: str = ""


@dataclass
class Evidence:
    step: int
    #: The hook that is running, or the role while the job is being loaded.
    hook: str
    #: In the order in which they were first seen.
    clues: dict[Clue, None] = field(default_factory=dict)
    #: For each hook, a hash of what it yielded that ignores the order.
    digests: dict[str, int] = field(default_factory=dict)

    def note(self, kind: str, detail: str = "") -> None:
        self.clues[Clue(kind, self.step, self.hook, detail)] = None


def text_of(value: object) -> str:
    try:
        return repr(value)
    except Exception:  # a broken __repr__ would not fail the job on a cluster
        return ""

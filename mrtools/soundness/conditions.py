"""The conditions of one run: a choice for each thing that Hadoop is free to vary."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

#: From the most that a task could inherit to the least. "shared" keeps what earlier tasks left
#: in memory; "launcher" is a fork of this process; "stocked" is a new process that still has this
#: machine's files and variables; "node" has only what is shipped.
Host = Literal["shared", "launcher", "stocked", "node"]
#: Each costs the start of an interpreter, so the spare ones are used only on a suspicion.
HASH_SEEDS = 4
SPARE_HASH_SEEDS = range(HASH_SEEDS, 12)


class Choices(NamedTuple):
    """How one step is run. When several fields change an answer, the first takes the blame."""

    #: A later attempt has another clock and other random numbers.
    attempt: int = 0
    #: 0, or a spare, gives all tasks that hash seed. The rest give each task the next of the rest.
    hashing: int = 0
    order: Literal["input", "reversed", "shuffled"] = "input"
    files: Literal["given", "reversed", "shuffled"] = "given"
    #: 1 leaves files whole.
    splits: int = 1
    reducers: int = 1
    combiner: Literal["never", "once", "in pieces", "repeatedly", "on a part"] = "never"


class Move(NamedTuple):
    """One departure from the plain schedule."""

    step: int
    field: str
    value: Any


@dataclass(frozen=True)
class Conditions:
    moves: tuple[Move, ...] = ()
    host: Host = "node"
    #: Seeds this run's shuffles and cuts.
    seed: str = ""
    #: The records of the input, as (file, index), that begin a split if the first step is cut.
    marks: frozenset[tuple[int, int]] = frozenset()
    #: Random numbers follow the record in hand, not how many were drawn before it.
    steady: bool = False
    #: A second pass over `values` starts again, as it would over a list.
    replay: bool = False

    def of(self, step: int) -> Choices:
        return Choices(**{move.field: move.value for move in self.moves if move.step == step})

    def plus(self, moves: Iterable[Move]) -> Conditions:
        return replace(self, moves=(*self.moves, *moves))

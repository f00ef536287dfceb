"""The names that the launcher and the nodes agree on."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mrtools.plan.source import JobSource
    from mrtools.plan.steps import Step

# In Hadoop's working directory for a task.
CODE = "mrtools-code"
LIBRARY = f"{CODE}/lib"
REQUIREMENTS = f"{CODE}/site"
TASK_SCRIPT = "mrtools-task.sh"
ORDERS = "mrtools-step.pickle"

# Properties.
REPORTS = "mrtools.reports"
INPUT_GLOB = "mrtools.input.glob.{}"


@dataclass(frozen=True)
class Orders:
    """What the tasks of one step are told."""

    #: Its path is in the task's working directory, or under LIBRARY.
    source: JobSource
    step: Step
    title: str
    #: For each uploaded input, by the end of its path: its first URI and its argument's position.
    origins: dict[str, tuple[str, int]]
    #: Variables that no property may overwrite.
    cmdenv: frozenset[str]
    #: The Python that compiled requirements are for, if there are any.
    requirements_python: str | None

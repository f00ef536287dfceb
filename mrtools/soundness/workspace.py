"""One workspace for all the runs of a check."""

import os
import shutil
from collections.abc import Iterable

from mrtools.engine.workspace import Workspace
from mrtools.plan.steps import Plan, Shipped, Step
from mrtools.records.splits import Split


class ReusedWorkspace(Workspace):
    """Ships the job's files once for all runs."""

    _prepared = False
    #: Files that were not shipped, for the runs that are to have them.
    extra: Iterable[Shipped] = ()

    def prepare(self, plan: Plan) -> None:
        if not self._prepared:
            super().prepare(plan)
            if plan.source and plan.source.kind == "module":  # or each task would compile it
                self.links["__pycache__"] = os.path.join(self.root, "compiled")
                os.mkdir(self.links["__pycache__"])
        self._prepared = True

    def place(
        self, plan: Plan, step: Step, name: str, number: int, split: Split | None
    ) -> tuple[str, dict[str, str], dict[str, str]]:
        directory, links, variables = super().place(plan, step, name, number, split)
        return directory, {**self._extra_links(), **links}, variables

    def _extra_links(self) -> dict[str, str]:
        # Copies, so that no task can harm the originals.
        links = {}
        for file in self.extra:
            top = file.name.split(os.sep)[0]
            links[top] = os.path.join(self.root, "left-behind", top)
            copy = os.path.join(self.root, "left-behind", file.name)
            if not os.path.exists(copy):
                os.makedirs(os.path.dirname(copy), exist_ok=True)
                (shutil.copytree if os.path.isdir(file.path) else shutil.copy)(file.path, copy)
        return links

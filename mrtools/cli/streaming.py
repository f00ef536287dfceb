"""usage: mrtools streaming [generic options] -input PATH... -output DIR [streaming flags]

Gives the answer of hadoop-streaming.jar, on this machine and with no JVM.

Generic options, which must come first:
  -D name=value   -conf FILE   -files A,B#alias   -archives X.tgz#dir
  -D mrtools.memory=256M      memory for sorting and grouping
  -D mrtools.cores=N          tasks to run at once

Streaming flags:
  -input PATH          a file, directory or glob; repeat it, or join several with commas
  -output DIR          must not exist yet
  -mapper COMMAND      run with no shell
  -combiner COMMAND
  -reducer COMMAND     or NONE, or aggregate
  -numReduceTasks N    1 by default
  -partitioner CLASS   -inputformat CLASS   -io keyonlytext
  -cmdenv NAME=value   -file PATH   -jobconf name=value   -lazyOutput
"""

import sys
from argparse import ArgumentTypeError

from mrtools.engine.budget import Budget, budget_of
from mrtools.engine.core import Engine
from mrtools.engine.processes import default_executor
from mrtools.engine.progress import Progress, StepReport, format_counters
from mrtools.engine.workspace import Workspace
from mrtools.errors import MrtoolsError
from mrtools.exits import reporting_failure
from mrtools.plan import properties as names
from mrtools.plan.options import parse_size
from mrtools.records.output import commit, refuse_existing
from mrtools.signals import terminating_cleanly
from mrtools.streaming.flags import parse_flags
from mrtools.streaming.inputs import HadoopSchedule, find_inputs, local_path
from mrtools.streaming.planning import plan_streaming

#: Hadoop's exit status for a missing input or an existing output.
_CANNOT_SUBMIT = 5


class _HadoopProgress(Progress):
    def summary(self, report: StepReport) -> list[str]:
        counters = {**report.counters, "Map-Reduce Framework": report.framework}
        return [*super().summary(report)[:2], *format_counters(counters)]


def main(argv: list[str]) -> int:
    progress = _HadoopProgress()
    flags = parse_flags(argv, progress.warn)
    if flags["help"] or flags["info"] or flags["h"] or not argv:
        print(__doc__, end="", file=sys.stdout if argv else sys.stderr)
        return 0 if argv else 1
    plan = plan_streaming(flags, progress.warn)
    properties = plan.steps[0].properties
    with reporting_failure(_CANNOT_SUBMIT):
        output = local_path(flags["output"][0])
        refuse_existing(output)
        recursive = properties.flag(names.RECURSIVE)
        inputs = find_inputs(flags["input"], progress.warn, recursive=recursive)
    budget, executor = _budget(properties), default_executor(reuse=True)
    with terminating_cleanly():
        workspace = Workspace()
        try:
            engine = Engine(plan, workspace, executor, budget, progress, HadoopSchedule())
            commit(engine.run(inputs), output)
        finally:
            workspace.remove()
    return 0


def _budget(properties: names.Properties) -> Budget:
    memory = properties.text("mrtools.memory")
    try:
        return budget_of(parse_size(memory) if memory else None, properties.number("mrtools.cores"))
    except ArgumentTypeError as error:
        raise MrtoolsError(f"mrtools.memory: {error}.") from None

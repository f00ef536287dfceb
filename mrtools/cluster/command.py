"""The arguments of hadoop-streaming.jar for one step."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from mrtools.cluster import names
from mrtools.cluster.paths import escape
from mrtools.cluster.settings import Settings
from mrtools.cluster.shipment import Shipment
from mrtools.plan import properties as hadoop
from mrtools.plan.course import Course
from mrtools.plan.steps import Plan, Step

_ONE_LINE_A_TASK = "org.apache.hadoop.mapred.lib.NLineInputFormat"
_SMALLEST_SPLIT = 1 << 20
_DEFAULTS = {
    hadoop.RECURSIVE: "true",
    # Without it a task's JVM turns the non-ASCII characters of a file name into question marks.
    "mapreduce.map.env.LC_ALL": "C.UTF-8",
    "mapreduce.reduce.env.LC_ALL": "C.UTF-8",
    # Each property becomes a variable, and a long list of inputs is more than a process may get.
    "stream.jobconf.truncate.limit": "20000",
}


@dataclass(frozen=True)
class Route:
    """Where a job's data comes from, passes through and ends."""

    inputs: list[str]
    between: str
    output: str
    reports: str
    #: The globs of Inputs, for a job that tells its inputs apart.
    labels: dict[int, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Leg:
    """One run of Hadoop Streaming."""

    step: Step
    #: How many ran before it.
    turn: int
    title: str
    inputs: list[str]
    output: str
    is_last: bool
    reports: str
    labels: dict[int, str]
    #: The output of the leg before.
    after: str | None


def legs(plan: Plan, course: Course, route: Route) -> Iterator[Leg]:
    after = None
    for turn, step in enumerate(course):
        is_last = step.number == len(plan.steps) - 1
        output = route.output if is_last else f"{route.between}/{turn:04d}"
        inputs = [escape(after)] if after else route.inputs
        reports = f"{route.reports}/{turn:04d}"
        labels = route.labels if step.input_labels else {}
        yield Leg(step, turn, plan.title(step), inputs, output, is_last, reports, labels, after)
        after = output


def streaming_args(
    leg: Leg, settings: Settings, shipment: Shipment, required: tuple[str, ...] = ()
) -> list[str]:
    """Return the arguments. Hadoop refuses them unless every *required* file exists."""
    task = " ".join([*settings.shell, names.TASK_SCRIPT])
    args = ["-files", ",".join([*shipment.files(leg.turn), *required])]
    args += ["-archives", ",".join(shipment.archives())]
    if settings.libjars:
        args += ["-libjars", ",".join(settings.libjars)]
    for name, value in _properties(leg, settings).items():
        args += ["-D", f"{name}={value}"]
    args += [*settings.extra_args, *_formats(leg, settings)]
    for glob in leg.inputs:
        args += ["-input", glob]
    args += ["-output", leg.output, "-mapper", f"{task} mapper"]
    return [*args, "-reducer", f"{task} reducer" if leg.step.reducer else "NONE"]


def _formats(leg: Leg, settings: Settings) -> list[str]:
    reader = _ONE_LINE_A_TASK if leg.step.raw else leg.turn == 0 and settings.input_format
    writer = leg.is_last and settings.output_format
    return [
        *(["-inputformat", reader] if reader else []),
        *(["-outputformat", writer] if writer else []),
    ]


def _properties(leg: Leg, settings: Settings) -> dict[str, str]:
    given = leg.step.properties
    tags = [tag for tag in (given.get("mapreduce.job.tags"), job_tag(settings.key)) if tag]
    return {
        **_defaults(leg, settings),
        **given,
        **_essentials(leg),
        "mapreduce.job.tags": ",".join(tags),
    }


def job_tag(key: str) -> str:
    """Return the tag of a run's YARN applications."""
    return key.lower()


def _defaults(leg: Leg, settings: Settings) -> dict[str, str]:
    step = leg.step
    defaults = {"mapreduce.job.name": f"{settings.key}: {leg.title}", **_DEFAULTS}
    if hadoop.MAPS not in step.properties:
        defaults[hadoop.MIN_SPLIT] = str(_SMALLEST_SPLIT)  # Hadoop would halve even a tiny file
    if step.reducer and (step.reducer.stateful or not step.reducer.is_script):
        defaults[hadoop.REDUCES] = "1"  # as it is locally; a cluster's default may be more
    if step.layout.output_joiner is None and not (leg.is_last and settings.output_format):
        # Otherwise Hadoop appends a tab to each line that has none.
        defaults[f"stream.{'reduce' if step.reducer else 'map'}.output"] = "keyonlytext"
    return defaults


def _essentials(leg: Leg) -> dict[str, str]:
    essentials = {names.INPUT_GLOB.format(position): glob for position, glob in leg.labels.items()}
    essentials[names.REPORTS] = leg.reports
    if leg.step.whole_files:
        essentials[hadoop.MIN_SPLIT] = str(2**63 - 1)
    if leg.step.raw:
        essentials.update({hadoop.LINES_PER_MAP: "1", "stream.map.input.ignoreKey": "true"})
    if not leg.is_last:
        essentials["mapreduce.fileoutputcommitter.marksuccessfuljobs"] = "true"
    return essentials

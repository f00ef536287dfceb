"""A job as files and a script of Hadoop commands, to be submitted without mrtools."""

import re
import shlex
import shutil
from pathlib import Path

from mrtools.cluster import names
from mrtools.cluster.command import Leg, Route, legs, streaming_args
from mrtools.cluster.failure import ClusterError
from mrtools.cluster.hadoop import HadoopRunner
from mrtools.cluster.shipment import Shipment

# What the script fills in is written as \0NAME\0, since no real argument holds a NUL.
_VARIABLE = re.compile("\0(\\w+)\0")

_SCRIPT = """\
#!/bin/bash
# Runs {job} with Hadoop Streaming. INPUT and OUTPUT are full paths or URIs on the cluster.
{note}set -eu
[ $# -ge 2 ] || {{ echo "usage: $0 INPUT... OUTPUT" >&2; exit 2; }}
jar=${{HADOOP_STREAMING_JAR:?set it to the path of hadoop-streaming.jar}}
export LC_ALL=C.UTF-8

output=${{!#}}
work=${{output%/}}.tmp-$$-$RANDOM
inputs=() labels=()
for ((n = 1; n < $#; n++)); do
  inputs+=(-input "${{!n}}")
  labels+=(-D "{label}$((n - 1))=${{!n}}")
done

# Hadoop cannot ship from a path with spaces, so it reads this folder through a link.
link=$(mktemp -d)
ln -s "$(cd "$(dirname "$0")" && pwd)" "$link/job"
files=file://$link/job

finish() {{
  [ $? = 0 ] || hadoop fs -cat "$work/reports/*/*" >&2 || true
  rm -r "$link"
  hadoop fs -rm -r -f -skipTrash "$work" >&2
}}
trap finish EXIT

{commands}
"""
_RAW_NOTE = (
    "# The job has a mapper_raw, so INPUT is a file that lists its inputs' URIs, one a line.\n"
)


class Exporter(HadoopRunner):
    def write(self, folder: Path) -> None:
        if self._course.needs_counters:
            raise ClusterError(
                "This job picks each step by the counters of the last, so its commands cannot be "
                "written in advance. Run it with `mrtools run -r hadoop`."
            )
        if folder.exists():
            raise ClusterError(f"{folder} already exists. Remove it, or choose another with -o.")
        staged = self._stock.local_folder() / "files"
        shipment = Shipment(self._plan, self._settings.python, staged, "\0files\0")
        self._pack(shipment, self._target)
        route = Route([], "\0work\0", "\0output\0", "\0work\0/reports")
        commands = [self._command(leg, shipment) for leg in legs(self._plan, self._course, route)]
        script = _SCRIPT.format(
            job=type(self._job).__name__,
            note=_RAW_NOTE if self._plan.steps[0].raw else "",
            label=names.INPUT_GLOB.format(""),
            commands="\n\n".join(commands),
        )
        (staged / "run.sh").write_bytes(script.encode(errors="surrogateescape"))
        (staged / "run.sh").chmod(0o755)
        shutil.copytree(staged, folder)

    def _command(self, leg: Leg, shipment: Shipment) -> str:
        shipment.write_orders(leg.step, leg.turn, {})
        args = streaming_args(leg, self._settings, shipment)
        lines = [" ".join(map(_quoted, args[n : n + 2])) for n in range(0, len(args), 2)]
        if leg.turn == 0:
            lines = [*['"${labels[@]}"'] * leg.step.input_labels, *lines, '"${inputs[@]}"']
        return f"# {leg.title}\n" + " \\\n  ".join(['hadoop jar "$jar"', *lines])


def _quoted(word: str) -> str:
    pieces = _VARIABLE.split(word)  # text and names by turns
    quoted = (f'"${{{p}}}"' if n % 2 else shlex.quote(p) for n, p in enumerate(pieces) if p)
    return "".join(quoted) or "''"

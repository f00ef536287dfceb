"""The shell script that Hadoop runs as mapper and reducer.

It is shell so that it can report what Python cannot: a failed setup command, a missing or old
interpreter, a crash. Hadoop tells the client only a task's exit status, and task logs stay on the
nodes, so a failing task saves its report in the cluster's file system.
"""

import shlex
from collections.abc import Mapping

from mrtools.cluster import names
from mrtools.cluster.archive import NESTED
from mrtools.cluster.failure import MORE_MEMORY, REPORT_END, REPORT_START, ClusterError
from mrtools.plan.properties import variable_name
from mrtools.plan.steps import Plan

_START_PYTHON = """\
import sys
if sys.version_info < (3, 9):
    sys.exit("Tasks need Python 3.9 or later, but %s on this node is %d.%d. Name another with "
             "--python-bin." % ((sys.executable,) + sys.version_info[:2]))
from mrtools.cluster.node import main
main(*sys.argv[1:])
"""

_SCRIPT = """\
set +e
# The container's own Java and classpath are there even when `hadoop` is not on the PATH.
hadoop_fs() {{
  "$JAVA_HOME/bin/java" -Xmx256m org.apache.hadoop.fs.FsShell -conf job.xml "$@"
}}
if [ "$1" = fs ]; then shift; hadoop_fs "$@"; exit; fi

shipped=$PWD
scratch=$(mktemp -d) || exit
MRTOOLS_HOME=$scratch/work

run_task() (
  set -e
  mkdir "$MRTOOLS_HOME"
  cd "$MRTOOLS_HOME"
{prepare}
  if ! command -v {interpreter} >/dev/null; then
    echo There is no {interpreter} "on the node $(uname -n). Install Python 3.9 or later on" \\
      "every node, or name the one they have with --python-bin." >"$scratch/report"
    exit 127
  fi
  {python} -c {start} "$shipped" "$scratch" "$1"
)

{{
  {{ run_task "$1"; echo $? >"$scratch/status"; }} 2>&1 >&3 3>&- | tee "$scratch/stderr" >&2
}} 3>&1
status=$(cat "$scratch/status")

explain() {{
  if [ -s "$scratch/report" ]; then cat "$scratch/report"; return; fi
  echo "A $1 or its setup ended with status $status. Its last output was:"
  grep -a -v '^reporter:' "$scratch/stderr" | tail -n 30
  if [ "$status" = 137 ]; then echo It was killed, perhaps for its memory. {memory}; fi
}}

if [ "$status" != 0 ]; then
  {{
    printf '\\n%s %s\\n' {report_start} "$mapreduce_task_attempt_id"
    explain "$1"
    printf '\\n%s\\n' {report_end}
  }} >"$scratch/framed"
  cat "$scratch/framed" >&2
  if [ -n "${reports}" ]; then
    hadoop_fs -put - "${reports}/$mapreduce_task_attempt_id" <"$scratch/framed" >&2
  fi
fi
rm -rf "$scratch"
exit "${{status:-1}}"
"""


def task_script(
    plan: Plan,
    python: list[str],
    links: Mapping[str, str],
    python_path: list[str],
    nested: list[str],
) -> str:
    """Return the script. *links* and *python_path* hold paths in Hadoop's working directory."""

    def place(path: str) -> str:
        root = "scratch" if path.partition("/")[0] in nested else "shipped"
        return f'"${root}"/{shlex.quote(path)}'

    prepare = [
        *(f'mkdir {place(x)}; tar -xzf "$shipped"/{x}/{NESTED} -C {place(x)}' for x in nested),
        *(f"ln -s {place(path)} {shlex.quote(f'./{name}')}" for name, path in links.items()),
        *(_export(name, shlex.quote(value)) for name, value in plan.cmdenv.items()),
        _export("PYTHONPATH", ":".join(map(place, python_path))),
        *_setup(plan),
    ]
    return _SCRIPT.format(
        prepare="\n".join(f"  {line}" for line in prepare),
        interpreter=shlex.quote(python[0]),
        python=shlex.join(python),
        start=shlex.quote(_START_PYTHON),
        memory=shlex.quote(MORE_MEMORY),
        report_start=shlex.quote(REPORT_START),
        report_end=shlex.quote(REPORT_END),
        reports=variable_name(names.REPORTS),
    )


def _export(name: str, quoted: str) -> str:
    """Return a line that sets a variable. As in mrjob, a PATH goes before the present one."""
    if not (name.isascii() and name.isidentifier()):
        raise ClusterError(f"--cmdenv {name}: use only letters, digits and _ in a variable's name.")
    rest = f'"${{{name}:+:${name}}}"' if name.endswith("PATH") else ""
    return f"export {name}={quoted}{rest}"


def _setup(plan: Plan) -> list[str]:
    if not plan.setup:
        return []
    # Tasks on a node share unpacked archives, so they take turns, as under mrjob.
    return [
        f'exec 9<"$shipped"/{names.CODE}',
        "flock 9",
        "{",
        *plan.setup,
        "} </dev/null >&2 9<&-",
        "exec 9<&-",
        'cd "$MRTOOLS_HOME"',
    ]

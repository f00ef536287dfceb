"""Shipped jobs beside stock mrjob's: the CPU of their tasks, and a whole run on real Hadoop."""

import os
import pickle
import shlex
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from benchmarks import data
from benchmarks.engine import SHAPES, script
from benchmarks.harness import CACHE, MRTOOLS, ROOT, SCALE, Contender, Workload

# With no packages, stock mrjob cannot be imported on a newer Python.
NODE_PYTHON = os.environ.get("MRTOOLS_TEST_OLDEST_PYTHON") or sys.exit(
    "The cluster suite needs MRTOOLS_TEST_OLDEST_PYTHON. Set it to a Python 3.9, as on EMR."
)


def bare(python):
    """Return the options for tasks on *python* with no packages, as on a node."""
    return ["--no-conf", "--python-bin", f"{python} -S"]


def our_tasks(shape, folder):
    """Return each step's plan, and a function giving the command of one of its tasks."""
    bundle = [MRTOOLS, "bundle", script(shape), "-q", *bare(sys.executable), "-o", folder]
    subprocess.run(bundle, check=True)
    shutil.unpack_archive(folder / "mrtools-code.tar.gz", folder / "mrtools-code")
    steps = [pickle.loads(path.read_bytes()).step for path in sorted(folder.glob("*.pickle"))]

    def command(step, role):
        if role == "combiner":
            return None  # it runs inside the mapper
        orders = f"ln -sf mrtools-step-{step.number + 1}.pickle mrtools-step.pickle"
        variables = [f"{name}={value}" for name, value in step.properties.environment().items()]
        task = shlex.join(["env", *variables, "sh", "mrtools-task.sh", role])
        return f"(cd {shlex.quote(str(folder))} && {orders} && {task})"

    return steps, command


def mrjobs_tasks(shape):
    def command(step, role):
        if not step.role(role):
            return "cat"
        flags = [f"--step-num={step.number}", f"--{role}"]
        return shlex.join([sys.executable, str(script(shape)), *flags])

    return command


def tasks_alone(name, steps, command, source, folder, kind):
    """Return a contender that runs every task on input sorted beforehand, as Hadoop would."""
    stages = []
    for step in steps:
        for role in ("mapper", "combiner", "reducer"):
            if (role == "mapper" or step.role(role)) and (task := command(step, role)):
                stages.append((task, role != "reducer" and bool(step.reducer)))
    lines = []
    for number, (task, is_sorted) in enumerate(stages[:-1]):
        lines.append(f"{task} <{shlex.quote(str(source))}")
        source = folder / f"{name}-{number}"
        keep(lines[-1] + " | LC_ALL=C sort" * is_sorted, source)
    last = f"{stages[-1][0]} <{shlex.quote(str(source))}"
    program = "\n".join([*(f"{line} >/dev/null" for line in lines), last])
    return Contender(name, ["sh", "-ec", program], kind)


def keep(pipeline, path):
    """Save a stage's output. mrjob's is kept between runs, since it is slow and cannot change."""
    if not path.exists():
        with path.with_suffix(".partial").open("wb") as file:
            subprocess.run(["bash", "-o", "pipefail", "-c", pipeline], stdout=file, check=True)
        path.with_suffix(".partial").rename(path)


def task_workload(shape, scratch):
    name, make_input = SHAPES[shape]
    source, kept = make_input(), CACHE / f"data-{SCALE:g}" / f"stages-{shape}"
    kept.mkdir(parents=True, exist_ok=True)
    steps, ours = our_tasks(shape, scratch / "bundle")
    contenders = [
        tasks_alone("mrtools", steps, ours, source, scratch, "ours"),
        tasks_alone("mrjob", steps, mrjobs_tasks(shape), source, kept, "peer"),
    ]
    goal = 3 if steps[0].combiner else 2
    return Workload(f"task CPU: {name}", contenders, goal=goal, clock="cpu")


@contextmanager
def hadoop_shell(scratch):
    """Yield a function that wraps a command to run in one test cluster, started untimed."""
    replies = scratch / "replies"
    requests = scratch / "requests"
    for pipe in (requests, replies):
        os.mkfifo(pipe)
    serve = (
        'echo up; while read -r job <requests; do sh -c "$job" >out 2>err; echo $? >replies; done'
    )
    ask = 'cd "$0"; echo "$1" >requests; read status <replies; cat out; cat err >&2; exit $status'
    rig = ROOT / "tests" / "cluster" / "with-hadoop"
    with subprocess.Popen([rig, "sh", "-c", serve], cwd=scratch, stdout=subprocess.PIPE) as cluster:
        try:
            if not cluster.stdout.readline():
                raise RuntimeError("The test cluster did not start.")
            yield lambda command: ["sh", "-c", ask, scratch, command]
        finally:
            cluster.terminate()


def end_to_end(in_cluster):
    words = [script("hot_keys"), data.text(), "-r", "hadoop", *bare(NODE_PYTHON)]
    args = shlex.join(map(str, words))
    args += ' --hadoop-streaming-jar "$HADOOP_STREAMING_JAR"'
    contenders = [
        Contender("mrtools", in_cluster(f"{shlex.quote(MRTOOLS)} run {args}"), "ours"),
        Contender("mrjob", in_cluster(f"{shlex.quote(sys.executable)} {args}")),
    ]
    return Workload("word count on Hadoop, end to end", contenders)


def workloads():
    for shape in SHAPES:
        with tempfile.TemporaryDirectory(prefix="bench-") as scratch:
            yield task_workload(shape, Path(scratch))
    with (
        tempfile.TemporaryDirectory(prefix="bench-") as scratch,
        hadoop_shell(Path(scratch)) as ask,
    ):
        yield end_to_end(ask)

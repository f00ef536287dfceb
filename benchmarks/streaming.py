"""`mrtools streaming` beside a sort pipeline, madoop and Hadoop's local mode."""

from __future__ import annotations

import os
import shlex
import subprocess
import sys
from pathlib import Path

from benchmarks import data
from benchmarks.harness import (
    MRTOOLS,
    OUT,
    PEER_PYTHON,
    ROOT,
    Contender,
    Workload,
    cached,
    quiet_environment,
)

SCRIPTS = ROOT / "benchmarks" / "peers"
HADOOP = [ROOT / "tests" / "cluster" / "with-hadoop", "--local"]
REDUCERS = os.cpu_count()
#: Scripts find this interpreter as python3.
PATH = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
KEY_FIELDS = [
    "-Dstream.num.map.output.key.fields=2",
    "-Dmapreduce.partition.keypartitioner.options=-k1,1",
    "-Dmapreduce.partition.keycomparator.options=-k1,1 -k2,2nr",
    "-Dmapreduce.job.output.key.comparator.class="
    "org.apache.hadoop.mapred.lib.KeyFieldBasedComparator",
    *("-partitioner", "org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner"),
]


def programs_alone(source, mapper, reducer, shuffle):
    """Each core maps its share of the input, then reduces its share of lines sorted beforehand."""

    def shuffled():
        command, env = ["sh", "-c", shuffle, source, mapper], {**quiet_environment(), **PATH}
        return [subprocess.check_output(command, env=env, encoding="utf-8")]

    lines = cached(f"{source.name}-{mapper.name}-sorted", shuffled)
    share = f"split -n l/$core/{REDUCERS}"
    script = f"""for core in $(seq {REDUCERS}); do
        {{ {share} "$0" | "$1"; {share} "$2" | "$3"; }} >/dev/null &
    done; wait"""
    command = ["sh", "-c", script, source, mapper, lines, reducer]
    return Contender("programs alone", command, "limit", PATH)


def contenders(source, mapper, reducer, options=(), sort_options=""):
    mapper, reducer = SCRIPTS / mapper, SCRIPTS / reducer
    flags = [*options, "-input", source, "-output", OUT, "-mapper", mapper, "-reducer", reducer]
    flags += ["-numReduceTasks", REDUCERS]
    shuffle = '"$1" < "$0" | LC_ALL=C sort ' + sort_options
    parallel = [
        f"-Dmapreduce.local.{phase}.tasks.maximum={REDUCERS}" for phase in ("map", "reduce")
    ]
    hadoop = [*HADOOP, "sh", "-c", 'exec hadoop jar "$HADOOP_STREAMING_JAR" "$@"', "sh", *parallel]
    commands = {
        "pipeline": ["sh", "-c", shuffle + ' | "$2"', source, mapper, reducer],
        "Hadoop local": [*hadoop, *flags],
    }
    if not options:  # madoop has no key fields
        commands["madoop"] = [Path(PEER_PYTHON).with_name("madoop"), *flags]
    yield programs_alone(source, mapper, reducer, shuffle)
    yield Contender("mrtools", [MRTOOLS, "streaming", *flags], "ours", PATH, parse=bytes)
    yield from (Contender(name, argv, env=PATH, parse=bytes) for name, argv in commands.items())


def workloads():
    subprocess.run([*HADOOP, "true"], check=True)  # the first call downloads it
    for name, suffix in (("Python", "py"), ("awk", "sh")):
        scripts = f"words_mapper.{suffix}", f"words_reducer.{suffix}"
        yield Workload(f"word count, {name}", list(contenders(data.text(), *scripts)), goal=1.3)
    scripts = "prices_mapper.sh", "prices_reducer.sh"
    keys = f"-t {shlex.quote(chr(9))} -k1,1 -k2,2nr"
    sorting = contenders(data.orders(), *scripts, KEY_FIELDS, keys)
    yield Workload("key-field sort, awk", list(sorting), goal=1.3)
    tiny = cached("line.txt", lambda: ["one line\n"])
    _, ours, _, *peers = contenders(tiny, "words_mapper.sh", "words_reducer.sh")
    yield Workload("one line", [ours, *peers], goal=1)

"""Every interface and ready-made job on a tiny input, the usual one and ten times that."""

from __future__ import annotations

import json
import os
import subprocess
import sys

from benchmarks import data, library, python, streaming
from benchmarks.engine import script
from benchmarks.harness import MRTOOLS, OUT, SCALE, peak

SIZES = {"tiny, s": 0.001, "usual, s": 1, "tenfold, s": 10}


def commands():
    text, job = data.text(), script("hot_keys")
    for runner in ("local", "inline"):
        yield f"run -r {runner}", [MRTOOLS, "run", job, "-r", runner, text]
    yield "python job.py", [sys.executable, script("as_job"), text]
    for name, way in (("mrtools.run", "run"), ("mapred", "mapred"), ("the fixture", "fixture")):
        yield name, python.way(f"{way}-path").command
    yield "check", [MRTOOLS, "check", job, text]
    contenders = streaming.contenders(text, "words_mapper.sh", "words_reducer.sh")
    ours = next(each for each in contenders if each.kind == "ours")
    yield "streaming", ["out" if word == OUT else word for word in ours.command]
    for work in library.workloads():
        yield work.name, work.contenders[0].command


def measured_at(scale):
    # The size of every input is fixed when the harness is imported.
    env = {**os.environ, "BENCH_SCALE": str(scale * SCALE)}
    return json.loads(subprocess.check_output([sys.executable, "-m", __name__], env=env))


def rows():
    columns = {title: measured_at(scale) for title, scale in SIZES.items()}
    for name, (_, most) in columns["tenfold, s"].items():
        seconds = {title: measured[name][0] for title, measured in columns.items()}
        yield {"workload": name, **seconds, "peak at tenfold, MB": most}


if __name__ == "__main__":
    print(json.dumps({name: peak(command) for name, command in commands()}))

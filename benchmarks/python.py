"""The ways in from Python, each as a whole script that prints a word count."""

from __future__ import annotations

import sys

from benchmarks import data
from benchmarks.engine import HERE, dask
from benchmarks.harness import Contender, Workload


def way(name, label="mrtools", kind="ours", source=None):
    script = HERE / "peers" / "from_python.py"
    return Contender(label, [sys.executable, script, name, source or data.text()], kind)


def workloads():
    for form, label, env in (
        ("path", "a path", {}),
        ("lines", "a list of lines", {"AS_LIST": "1"}),
    ):
        peers = dask("hot_keys", data.text(), **env)
        yield Workload(f"mrtools.run on {label}", [way(f"run-{form}"), *peers])
        as_class = way(f"run-{form}", "the same as a class", "peer")
        yield Workload(f"mapred on {label}", [way(f"mapred-{form}"), as_class], goal=0.8)
    small = data.text(1)
    stock = way("mrjob-tiny", "mrjob inline", "peer", small)
    for name, label in (("run", "mrtools.run"), ("mapred", "mapred"), ("fixture", "the fixture")):
        yield Workload(
            f"{label}, 100 runs of ten lines", [way(f"{name}-tiny", source=small), stock]
        )

"""`mrtools run` on plain MRJob classes, beside mrjob, Dask bag and PySpark."""

from __future__ import annotations

import sys

from benchmarks import data
from benchmarks.harness import MRTOOLS, OUT, PEER_PYTHON, ROOT, WITH_UJSON, Contender, Workload

HERE = ROOT / "benchmarks"
SHAPES = {
    "hot_keys": ("few hot keys, combiner", data.text),
    "compound_keys": ("millions of compound keys, combiner", data.text),
    "compound_values": ("compound values, no combiner", data.orders),
    "map_only": ("map only", data.orders),
    "several_steps": ("three steps", data.text),
    "sort_values": ("SORT_VALUES", data.orders),
}


def script(shape):
    return HERE / "shapes" / f"{shape}.py"


def ours(job, *args, **settings):
    return Contender("mrtools", [MRTOOLS, "run", job, *args, "-o", OUT], "ours", **settings)


def mrjob_inline(job, *args, **settings):
    return Contender("mrjob inline", [sys.executable, job, *args, "-o", OUT], **settings)


def mrjob_local(job, *args, **settings):
    command = [sys.executable, job, "-r", "local", "--no-bootstrap-mrjob", *args, "-o", OUT]
    return Contender("mrjob local", command, env=WITH_UJSON, **settings)


def dask(shape, source, **env):
    """Return Dask as installed, and Dask told to hand its tasks out one at a time.

    By default it hands them out six at a time, which leaves cores idle on a few large partitions.
    """
    command = [PEER_PYTHON, HERE / "peers" / "with_dask.py", shape, source, OUT]
    tuned = {**env, "DASK_CHUNKSIZE": "1"}
    return Contender("Dask", command, env=env), Contender("Dask tuned", command, env=tuned)


def spark(shape, source):
    return Contender("PySpark", [PEER_PYTHON, HERE / "peers" / "with_spark.py", shape, source, OUT])


def workloads():
    for shape, (name, make_input) in SHAPES.items():
        job, source = script(shape), make_input()
        alone = [sys.executable, HERE / "peers" / "mapper_alone.py", job, source]
        peers = [*dask(shape, source), spark(shape, source)]
        peers += [mrjob_local(job, source), mrjob_inline(job, source)]
        yield Workload(name, [Contender("mapper alone", alone, "limit"), ours(job, source), *peers])

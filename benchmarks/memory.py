"""Peak memory of all processes together, and growth in time, under a budget of 256M."""

from __future__ import annotations

from benchmarks import data
from benchmarks.engine import HERE, script
from benchmarks.harness import MRTOOLS, peak


def rows():
    run = [MRTOOLS, "run", "--memory=256M", "-o", "out"]
    streaming = [MRTOOLS, "streaming", "-Dmrtools.memory=256M", "-output", "out"]
    streaming += ["-numReduceTasks", 2, "-mapper", HERE / "peers" / "words_mapper.sh"]
    commands = {
        "millions of compound keys": [*run, script("compound_keys")],
        "one key holds every value": [*run, script("one_key")],
        "one key, SORT_VALUES": [*run, script("one_key"), "--sort"],
        "streaming word count": [
            *streaming,
            "-reducer",
            HERE / "peers" / "words_reducer.sh",
            "-input",
        ],
    }
    for name, command in commands.items():
        (usual, _), (tenfold, most) = (peak([*command, data.text(size)]) for size in (40, 400))
        yield {
            "workload": name,
            "40 MB, s": usual,
            "400 MB, s": tenfold,
            "peak at 400 MB, MB": most,
        }

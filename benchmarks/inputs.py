"""`mrtools run` on inputs and settings that the engine was not tuned to."""

from __future__ import annotations

import gzip
import random
import sys

from benchmarks import data
from benchmarks.engine import HERE, dask, mrjob_inline, mrjob_local, ours, script
from benchmarks.harness import OUT, SCALE, WITH_UJSON, Contender, Workload, cached

WORDS = script("hot_keys")
ODD = HERE / "shapes" / "odd.py"
USUAL = HERE / "shapes" / "usual.py"
_CYRILLIC = str.maketrans("abcdefghijklmnopqrstuvwxyz", "абцдефгхийклмнопярстувщжыз")


def small_files():
    directory = data.text().with_name("small-files")
    if not directory.exists():
        directory.mkdir()
        lines = data.text(10).read_text().splitlines(keepends=True)
        count = int(5000 * SCALE)
        for number in range(count):
            (directory / f"{number:04}.txt").write_text("".join(lines[number::count]))
    return directory


def packed():
    path = data.text().with_suffix(".txt.gz")
    if not path.exists():
        path.write_bytes(gzip.compress(data.text().read_bytes(), 6))
    return path


def rewritten(name, change):
    return cached(name, lambda: [change(data.text().read_text())])


def long_lines(text):
    flat = text.replace("\n", " ")
    return "".join(flat[start : start + 2**20] + "\n" for start in range(0, len(flat), 2**20))


def readings():
    rng = random.Random(2)
    count = int(1_500_000 * SCALE)
    lines = (f"sensor{rng.randrange(20_000)},{rng.gauss(20, 5)!r}\n" for _ in range(count))
    return cached("readings.csv", lambda: lines)


def words(name, source, *args, **settings):
    return Workload(name, [ours(WORDS, source, *args, **settings), *dask("hot_keys", source)])


def usual(name, kind, *args, source=None):
    source = source or data.text()
    return Workload(name, [ours(USUAL, f"--kind={kind}", source, *args), *dask(kind, source)])


def odd(name, kind, source):
    args = ODD, f"--kind={kind}", source
    # Dask has no protocols.
    others = dask(kind, source) if kind in ("floats", "hot") else ()
    return Workload(name, [ours(*args), *others, mrjob_local(*args)])


def workloads():
    line, text = cached("line.txt", lambda: ["one line\n"]), data.text()
    yield Workload("one line", [ours(WORDS, line), mrjob_inline(WORDS, line)], goal=1)
    script_itself = [sys.executable, script("as_job"), text, "-o", OUT]
    alone = Contender("mrtools", script_itself, "ours")
    yield Workload("python job.py", [alone, *dask("hot_keys", text)])
    yield words("ten times the size", data.text(400))
    yield words("5,000 small files", small_files())
    yield usual("5,000 small files, an init hook", "hooked", source=small_files())
    yield usual("5,000 small files, mapper_raw", "whole_files", source=small_files())
    yield usual("5,000 small files, a global cache", "cached", source=small_files())
    sampled = USUAL, "--kind=sampled", small_files()
    peers = *dask("sampled", small_files()), mrjob_inline(*sampled)
    yield Workload("5,000 small files, a process for each", [ours(*sampled), *peers])
    per_file = USUAL, "--kind=per_file", small_files()
    peers = *dask("per_file", small_files(), FILE_BY_FILE="1"), mrjob_inline(*per_file)
    yield Workload("5,000 small files, a part for each", [ours(*per_file), *peers])
    yield words("one large .gz", packed())
    yield Workload("stdin", [ours(WORDS, stdin=text), *dask("hot_keys", text)])
    yield words(
        "non-ASCII text", rewritten("cyrillic.txt", lambda t: t.lower().translate(_CYRILLIC))
    )
    yield words("lines of 1 MB", rewritten("long.txt", long_lines))
    yield words("ujson installed", text, env=WITH_UJSON)
    yield words("200 reducers", text, "-Dmapreduce.job.reduces=200")
    yield words("spawn", text, env={"MRTOOLS_START_METHOD": "spawn"})
    yield usual("three totals, no combiner", "totals")
    yield usual("ten commonest words", "commonest")
    yield usual(
        "stop words and a logger, 200 reducers", "stop_words", "-Dmapreduce.job.reduces=200"
    )
    yield odd("floats", "floats", readings())
    yield odd("one hot key", "hot", readings())
    yield odd("PickleProtocol", "pickle", readings())
    yield odd("custom protocol", "custom", readings())
    steps = ODD, "--kind=steps", data.text(1)
    yield Workload("20 steps", [ours(*steps), mrjob_inline(*steps)])

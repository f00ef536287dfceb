"""Times commands side by side, and checks that their answers agree.

A suite is a module of this package with `workloads()`, which yields Workload objects, or with
`rows()`, which measures in its own way and yields the rows of its table.
"""

from __future__ import annotations

import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

ROOT = Path(__file__).resolve().parent.parent
CACHE = ROOT / ".cache" / "bench"
MRTOOLS = str(Path(sys.executable).with_name("mrtools"))
#: Has Dask, PySpark and madoop. They are kept apart because mrjob imports PySpark if it can.
PEER_PYTHON = str(CACHE / "peers" / "bin" / "python")
WITH_UJSON = {"PYTHONPATH": str(CACHE / "ujson")}
#: Multiplies the size of every input: BENCH_SCALE=0.02 tries a suite out.
SCALE = float(os.environ.get("BENCH_SCALE", 1))
#: In a command, stands for an output directory that does not exist yet.
OUT = "{out}"


_load = json.JSONDecoder(parse_float=lambda text: f"{float(text):.9g}").decode


def json_fields(line: bytes) -> object:
    """Return a line of tab-separated JSON in a form that ignores spelling and float noise."""
    return list(map(_load, line.decode().split("\t")))


@dataclass
class Contender:
    name: str
    #: Writes its answer to stdout, or to files in OUT.
    command: Sequence[object]
    #: "ours", "peer", or "limit" for a bound whose answer is not compared.
    kind: str = "peer"
    env: Mapping[str, str] = field(default_factory=dict)
    stdin: Path | None = None
    #: Turns a line of the answer into what is compared.
    parse: Callable[[bytes], object] = json_fields


@dataclass
class Workload:
    name: str
    contenders: Sequence[Contender]
    #: The wanted ratio of the fastest peer's time to ours.
    goal: float = 2.0
    #: Compare "wall" seconds, or "cpu" seconds of all processes.
    clock: str = "wall"


def cached(name: str, lines: Callable[[], Iterable[str]]) -> Path:
    """Return the path of a generated input, writing it the first time."""
    path = CACHE / f"data-{SCALE:g}" / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f".{path.name}.{os.getpid()}")
        with partial.open("w", encoding="utf-8", newline="") as file:
            file.writelines(lines())
        partial.rename(path)
    return path


def _answer(directory: Path) -> Iterator[bytes]:
    parts = sorted((directory / "out").glob("[!._]*")) or [directory / "stdout"]
    for part in parts:
        with part.open("rb") as file:
            yield from (line.rstrip(b"\r\n") for line in file)


def _digest(directory: Path, parse: Callable[[bytes], object], known: dict) -> tuple[int, int]:
    """Return the number of lines and a hash that ignores their order."""
    lines = list(_answer(directory))
    spelling = len(lines), sum(map(hash, lines)), parse
    if spelling not in known:  # parsing is slow, and most contenders spell alike
        known[spelling] = len(lines), sum(map(hash, map(repr, map(parse, lines))))
    return known[spelling]


def _cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def quiet_environment() -> dict[str, str]:
    """Return our environment without the settings that would slow a contender down."""
    # The first slows peers up to threefold; the second makes every start recompile.
    unset = ("PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE")
    env = {name: value for name, value in os.environ.items() if name not in unset}
    return {**env, "SETUPTOOLS_USE_DISTUTILS": "stdlib"}  # or mrjob imports all of setuptools


def _run(contender: Contender, clock: str, directory: Path) -> float:
    shutil.rmtree(directory / "out", ignore_errors=True)
    command = [str(word).replace(OUT, str(directory / "out")) for word in contender.command]
    env = {**quiet_environment(), **contender.env}
    now = time.perf_counter if clock == "wall" else _cpu_seconds
    with open(contender.stdin or os.devnull) as stdin, (directory / "stdout").open("wb") as stdout:
        start = now()
        done = subprocess.run(
            command, stdin=stdin, stdout=stdout, stderr=subprocess.PIPE, env=env, cwd=directory
        )
        seconds = now() - start
    if done.returncode:
        raise RuntimeError(f"{contender.name} failed:\n{done.stderr[-3000:].decode()}")
    return seconds


def peak(command: Sequence[object]) -> tuple[float, int]:
    """Return the seconds that a command takes, and the most MB that its processes hold at once."""
    sizes = [0]

    def sample() -> None:
        while process.returncode is None:
            with suppress(psutil.Error):
                parent = psutil.Process(process.pid)
                family = [parent, *parent.children(recursive=True)]
                sizes.append(sum(member.memory_info().rss for member in family))
            time.sleep(0.05)

    with tempfile.TemporaryDirectory() as home:
        start, silent = time.perf_counter(), subprocess.DEVNULL
        process = subprocess.Popen(
            list(map(str, command)), cwd=home, env=quiet_environment(), stdout=silent, stderr=silent
        )
        threading.Thread(target=sample).start()
        if process.wait():
            raise RuntimeError(f"{command} failed")
        seconds = time.perf_counter() - start
    return round(seconds, 2 if seconds < 10 else 1), round(max(sizes) / 1e6)


def _rounds(seconds: float) -> int:
    """Return how often to run the close contenders, if the fastest peer takes *seconds*."""
    return 1 if seconds > 20 else min(max(round(5 / seconds), 3), 10)


def measure(workload: Workload, only_ours: bool = False) -> dict[str, object]:
    """Return each contender's best time, and the ratio of the fastest peer's to ours."""
    contenders = [each for each in workload.contenders if each.kind == "ours" or not only_ours]
    seconds, answers, known = {}, {}, {}

    def run(contender: Contender) -> None:
        with tempfile.TemporaryDirectory(prefix="bench-") as name:
            taken = round(_run(contender, workload.clock, Path(name)), 3)
            if contender.name not in seconds and contender.kind != "limit" and contenders[1:]:
                answers[contender.name] = _digest(Path(name), contender.parse, known)
        seconds[contender.name] = min(taken, seconds.get(contender.name, taken))

    def best(kind: str) -> float:
        return min((seconds[each.name] for each in contenders if each.kind == kind), default=0)

    for contender in contenders:
        run(contender)
    if len(set(answers.values())) > 1:
        raise RuntimeError(f"{workload.name}: the answers differ (lines, hash): {answers}")
    # In turn and equally often, so that a slow spell of the machine favours neither side.
    to_beat = best("peer") or best("ours")
    close = [c for c in contenders if c.kind != "peer" or seconds[c.name] <= 1.25 * to_beat]
    for contender in close * (_rounds(to_beat) - 1):
        run(contender)
    ratio = round(best("peer") / best("ours"), 2) or None
    return {"workload": workload.name, "seconds": seconds, "ratio": ratio, "goal": workload.goal}

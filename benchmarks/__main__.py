"""Run benchmark suites. A whole suite at full size rewrites its table in docs/benchmarks.md."""

from __future__ import annotations

import argparse
import json
from importlib import import_module

from benchmarks import report
from benchmarks.harness import SCALE, measure

SUITES = [
    "engine",
    "inputs",
    "memory",
    "python",
    "streaming",
    "check",
    "library",
    "sizes",
    "cluster",
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", default=SUITES, help=", ".join(SUITES))
    parser.add_argument("-k", default="", help="only workloads whose name holds this")
    parser.add_argument("--ours", action="store_true", help="time mrtools alone")
    options = parser.parse_args()
    # All first, so that what a suite lacks is told before an hour has passed.
    suites = {name: import_module(f"benchmarks.{name}") for name in options.suites}
    for name, suite in suites.items():
        rows = []
        if hasattr(suite, "rows"):
            measured = suite.rows()
        else:
            chosen = (work for work in suite.workloads() if options.k in work.name)
            measured = (measure(work, options.ours) for work in chosen)
        for row in measured:
            print(json.dumps(row), flush=True)
            rows.append(row)
        if SCALE == 1 and not (options.ours or options.k):
            report.write_table(name, rows)
            if name == "engine":
                report.draw_chart(rows)


main()

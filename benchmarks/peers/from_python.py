"""usage: from_python.py WAY INPUT. A word count through one of the ways in from Python."""

import io
import json
import sys
from pathlib import Path

import shapes

way, source = sys.argv[1], Path(sys.argv[2])
SCRIPT = Path(__file__).parent.parent / "shapes" / "hot_keys.py"


def split(key, line, emit):
    for word in shapes.WORD.findall(line.lower()):
        emit(word, 1)


def add(word, counts, emit):
    emit(word, sum(counts))


def functions(data):
    from mrtools import mapred

    return mapred.configuration(lambda: data).run(split, add, add)


def job_class():
    sys.path.insert(0, str(SCRIPT.parent))
    return __import__(SCRIPT.stem).HotKeys


def a_class(data):
    import mrtools

    return mrtools.run(job_class(), data)


def fixture(lines):
    from mrtools.testing.driver import Driver

    return Driver().run(job_class(), lines)


def through_mrjob(lines):
    job = job_class()(["--no-conf"]).sandbox(io.BytesIO("\n".join(lines).encode()))
    with job.make_runner() as runner:
        runner.run()
        return list(job.parse_output(runner.cat_output()))


def repeated(run):
    lines = source.read_text().splitlines()[:10]
    return [list(run(lines)) for _ in range(100)][-1]


WAYS = {
    "run-path": lambda: a_class(source),
    "run-lines": lambda: a_class(source.read_text().splitlines()),
    "mapred-path": lambda: functions(source),
    "mapred-lines": lambda: functions(source.read_text().splitlines()),
    "fixture-path": lambda: fixture(source).pairs,
    "run-tiny": lambda: repeated(a_class),
    "mapred-tiny": lambda: repeated(functions),
    "mrjob-tiny": lambda: repeated(through_mrjob),
    "fixture-tiny": lambda: repeated(fixture),
}
print("\n".join(f"{json.dumps(word)}\t{count}" for word, count in WAYS[way]()))

"""The ways in from Python, on the cluster."""

import shlex
import sys

from tests.shipping.support import bare_python

FUNCTIONS = """
from mrtools import mapred

def split(key, line, emit):
    for word in line.split():
        emit(word)(1)

def add(word, counts, emit):
    emit(word, sum(counts))

mapred.job(split, add, add).then(lambda word, count, emit: emit(count, word)).run()
"""
TEST = """
from mrjob.job import MRJob

def test_a_class_from_a_closure(mr):
    start = 10

    class Total(MRJob):
        def mapper(self, _, line):
            self.increment_counter("lines", "seen")
            if line.isdecimal():
                yield None, int(line)
        def reducer_init(self):
            import os
            self.on_yarn, self.total = "CONTAINER_ID" in os.environ, start
        def reducer(self, _, numbers):
            self.total += sum(numbers)
        def reducer_final(self):
            yield self.on_yarn, self.total

    output = mr.run(Total, ["1", "2"])
    assert output == {True: 13} and output.counters == {"lines": {"seen": 2}}
    assert mr.run(Total, ["no number"]) == {True: 10}
"""


def test_a_script_of_functions_ships_unchanged(shell):
    shell.write("job.py", FUNCTIONS)
    found = [
        shell.run("run", "job.py", "-r", r, stdin="a b\na").stdout for r in ("local", "hadoop")
    ]
    assert found == ['1\t["b"]\n2\t["a"]\n'] * 2


def test_the_fixture_runs_whole_jobs_on_the_cluster(shell):
    shell.write("test_total.py", TEST)
    pytest = [sys.executable, "-m", "pytest"]
    on_hadoop = ["--mr-runner", "hadoop", f"--mr-args={shlex.join(bare_python('OLDEST'))}"]
    done = shell.start(*on_hadoop, "test_total.py", command=pytest).communicate()
    assert b"1 passed" in done[0], done[0].decode()

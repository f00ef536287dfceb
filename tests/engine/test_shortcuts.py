"""A job cannot tell how its work is shared among processes."""

import pytest

NOTES_ITS_PROCESS = """
def mapper(self, _, line):
    {line}
    yield line, open("/proc/self/stat").read().split()[0]
"""


def processes_of_three_tasks(shell, method, top, line):
    shell.env["MRTOOLS_START_METHOD"] = method
    shell.write("helper.py", "import re\nWORD, SEEN = re.compile('a'), []\nnote = SEEN.append")
    shell.job(NOTES_ITS_PROCESS.format(line=line), top)
    inputs = [shell.write(name, name) for name in "abc"]
    lines = shell.run("run", "job.py", "--num-cores=1", *inputs).stdout.splitlines()
    assert len(lines) == 3
    return len({line.split()[1] for line in lines})


@pytest.mark.parametrize("method", ["fork", "spawn"])
@pytest.mark.parametrize(
    ("top", "line", "processes"),
    [
        ("", "self.seen = line", 1),
        ("STOP = {'a', 'the'}", "line in STOP", 1),
        ("from heapq import nlargest", "print(nlargest(1, line), file=sys.stderr)", 1),
        ("import logging\nlog = logging.getLogger()", "log.info(os.environ['TMPDIR'])", 1),
        ("class Own:\n    def size(self): return 1\nOWN = Own()", "OWN.size()", 1),
        ("import helper", "helper.WORD.findall(line)", 1),
        ("import helper", "helper.last = line", 3),
        ("from os import umask", "umask(0)", 3),
        ("class Own(dict): pass\nSEEN = Own()", "SEEN[line] = 1", 3),
        ("import itertools\nnumbers = itertools.count()", "next(numbers)", 3),
        ("import collections\nnote = collections.deque().append", "note(line)", 3),
        ("class Own: __slots__ = 'x'\nOWN = Own()", "OWN.x = line", 3),
        ("", "sys.setrecursionlimit(2000)", 3),
        ("import csv", "csv.field_size_limit(9)", 3),
        ("import numpy", "numpy.zeros(2).sum()", 1),
        ("import numpy", "numpy.seterr(all='raise')", 3),
        ("import numpy", "numpy.random.rand()", 3),
        ("from numpy import random as dice", "dice.rand()", 3),
        ("from numpy.random import rand", "rand()", 3),
        ("from numpy import seterr as set_up", "set_up(all='raise')", 3),
        ("import logging\nlog = logging.getLogger()", "log.setLevel(5)", 3),
        ("", "import json", 3),
        ("lazy import re", "re.findall('a', line)", 1),
        ("lazy from helper import note", "note(line)", 3),
        ("def note(): note.calls += 1\nnote.calls = 0", "note()", 3),
    ],
)
def test_tasks_share_a_process_only_if_they_cannot_tell(shell, method, top, line, processes):
    assert processes_of_three_tasks(shell, method, top, line) == processes


@pytest.mark.parametrize("method", ["fork", "spawn"])
@pytest.mark.parametrize(
    ("top", "line"),
    [
        ("import helper", "assert not helper.SEEN; helper.note(line)"),
        ("SEEN = []", "assert not SEEN; SEEN.append(line)"),
        ("SEEN = {'lines': ([],)}", "alias = SEEN['lines'][0]; assert not alias; alias += line"),
        ("take = ['only'].pop", "take()"),
        ("class Own: last = None", "assert not Own.last; Own.last = line"),
        ("class Own:\n    n = 1\n    def use(me): me.n -= 1 / me.n\nuse = Own().use", "use()"),
        ("", "assert not hasattr(TheJob, 'last'); TheJob.last = line"),
        ("last = None", "global last; assert not last; last = line"),
        ("once = 1", "global once; del once"),
    ],
)
def test_shared_data_is_put_back_for_the_next_task(shell, method, top, line):
    assert processes_of_three_tasks(shell, method, top, line) == 1


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_no_reducer_sees_what_another_left(shell, method):
    shell.env["MRTOOLS_START_METHOD"] = method
    shell.job(
        """
        def mapper(self, _, line): yield int(line), None
        def reducer(self, key, _):
            yield key, len(LEFT)
            if key % 7 == 0: LEFT.append(key)
        """,
        "LEFT = []",
    )
    # Keys of two digits, all in different partitions.
    shell.write("in", "".join(f"{number}\n" for number in range(10, 99)))
    done = shell.run("run", "job.py", "in", "-Dmapreduce.job.reduces=400", "--num-cores=2")
    assert sorted(done.stdout.splitlines()) == [f"{number}\t0" for number in range(10, 99)]


def test_each_spawned_task_has_the_counters_that_it_logs(shell):
    shell.env["MRTOOLS_START_METHOD"] = "spawn"
    shell.job(
        "def mapper(self, _, line): log.warning('reporter:counter:seen,lines,1')",
        "import logging; logging.basicConfig(format='%(message)s'); log = logging.getLogger()",
    )
    inputs = [shell.write(name, name) for name in "abc"]
    assert "lines=3" in shell.run("run", "job.py", "--num-cores=1", *inputs).stderr


@pytest.mark.parametrize("method", ["load_args", "configure_args"])
def test_what_building_a_job_leaves_is_seen(shell, method):
    shell.job(
        f"""
        def {method}(self, *args):
            super().{method}(*args)
            BUILT.append(1)
        def mapper(self, _, line): yield line, len(BUILT)
        """,
        "BUILT = []",
    )
    inputs = [shell.write(name, name) for name in "abc"]
    lines = shell.run("run", "job.py", "--num-cores=1", *inputs).stdout.splitlines()
    assert len(lines) == 3 and len({line.split()[1] for line in lines}) == 1


@pytest.mark.parametrize(
    "step",
    [
        "aggregate(Sum(), mapper=lambda _, line: [(line, count())])",
        "aggregate(Several(n=Own()), mapper=lambda _, line: [(line, 0)])",
    ],
)
def test_code_that_the_toolkit_wraps_is_watched_too(shell, step):
    shell.job(
        f"def steps(self): return [{step}]",
        """
        from mrtools.toolkit import Several, Sum, aggregate
        CALLS = []
        def count():
            CALLS.append(1)
            return len(CALLS)
        class Own(Sum):
            def of(self, values): return super().of([count()])
        """,
    )
    inputs = [shell.write(name, name) for name in "abc"]
    lines = shell.run("run", "job.py", "--num-cores=1", *inputs).stdout.splitlines()
    assert len(lines) == 3 and len({line.split("\t")[1] for line in lines}) == 1


def test_a_large_job_gives_the_same_bytes_on_any_number_of_cores(shell):
    shell.job("""
    def steps(self):
        return [MRStep(mapper=self.spread, reducer=self.keep), MRStep(
            mapper=self.gather, combiner=self.add, reducer=self.add)]
    def spread(self, _, line):
        yield line, (1 / (int(line) + 1), "é, " * 8)
    def keep(self, key, values):
        yield key, next(values)
    def gather(self, key, value):
        yield key[-1], value[0]
    def add(self, key, values):
        yield key, sum(values)
    """)
    shell.write("in", "".join(f"{number}\n" for number in range(300_000)))
    one, *others = (shell.run("run", "job.py", "in", f"--num-cores={n}").stdout for n in (1, 2, 5))
    assert others == [one, one] and len(one.splitlines()) == 10


def test_packed_values_count_as_records(shell):
    shell.job("""
    def mapper(self, _, line): yield "rare" if line.endswith("0") else "hot", int(line)
    def reducer(self, key, values): yield key, sum(values)
    """)
    shell.write("in", "".join(f"{number}\n" for number in range(800_000)))
    done = shell.run("run", "job.py", "in")
    rare = sum(range(0, 800_000, 10))
    assert done.stdout == f'"hot"\t{sum(range(800_000)) - rare}\n"rare"\t{rare}\n'
    assert '"hot" (90%), "rare" (10%)' in done.stderr


def test_a_custom_protocols_equal_keys_are_never_parted(shell):
    shell.job(
        """
        INTERNAL_PROTOCOL = Whole
        def mapper(self, _, line): yield line[0], line
        def reducer(self, key, values): yield key, sum(1 for _ in values)
        """,
        """
        class Whole:
            def write(self, key, value): return value.encode()
            def read(self, line): return line[:1].decode(), line.decode()
        """,
    )
    shell.write("in", "".join(f"{'ab'[number % 2]}{number:099}\n" for number in range(40_000)))
    assert shell.run("run", "job.py", "in").stdout == '"a"\t20000\n"b"\t20000\n'

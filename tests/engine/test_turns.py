"""Small files share a map task, and a job cannot tell."""

import gzip
import json
import os

import pytest

import mrtools
from mrtools.toolkit import Csv

IN_TURNS = """
def configure_args(self):
    super().configure_args()
    self.add_passthru_arg("--seen", action="append", default=[])
def __init__(self, args=None):
    super(TheJob, self).__init__(args)
    {built}
@classmethod
def count(cls):
    cls.calls = cls.calls + 1
    return cls.calls
calls = 0
def mapper_init(self):
    {begun}
    yield "~place", os.path.abspath(".")
def mapper(self, _, line):
    {mapped}
    yield line[0], int(line[1:])
def mapper_final(self):
    yield "final", {final}
    {ended}
def reducer(self, key, values):
    yield key, len(set(values)) if key == "~place" else list(values)
"""
SHARED = """
from collections import defaultdict
from itertools import count
from pathlib import Path
class Own: last = None
STOP, SEEN, OWN, NUMBERS = {"a1"}, defaultdict(list, b=["first"]), Own(), count()
"""
APART = "import mrtools.engine.schedule as ours; ours._MANY_FILES = 999; TheJob.run()"


@pytest.mark.parametrize(
    ("parts", "shares"),
    [
        ({"mapped": "self.last = line", "final": "hasattr(self, 'last') and self.last"}, True),
        ({"begun": "self.options.seen.append(1)", "final": "self.options.seen"}, True),
        ({"begun": "open('note', 'a').write('x')", "final": "open('note').read()"}, True),
        ({"final": "[os.environ['map_input_file'], os.environ['mapred_task_partition']]"}, True),
        ({"begun": "os.environ['X'] = os.getenv('X', '') + 'x'", "final": "os.getenv('X')"}, True),
        ({"mapped": "if line in STOP: return"}, True),
        ({"ended": "print('[]', 1, sep='\\t', end='')"}, True),
        ({"built": "self.all = []", "mapped": "self.all.append(1)", "final": "self.all"}, True),
        ({"mapped": "alias = STOP; alias.add(line)", "final": "len(STOP)"}, True),
        ({"mapped": "SEEN[line[0]].append(line)", "final": "SEEN"}, True),
        ({"mapped": "OWN.last = line", "final": "OWN.last", "ended": "del Own.last"}, True),
        ({"final": "self.count()"}, True),
        ({"begun": "Path('made').mkdir()"}, True),
        ({"mapped": "global STOP; STOP = line", "final": "len(STOP)"}, True),
        ({"final": "next(NUMBERS)"}, True),
        ({"begun": "sys.path.append('x')", "final": "sys.path.count('x')"}, True),
        ({"begun": "import json; json.n = getattr(json, 'n', 0) + 1", "final": "json.n"}, True),
        ({"built": "self.file = open(__file__)", "final": "self.file.read(5)"}, False),
        ({"built": "self.n = self.is_task() and count()", "final": "next(self.n)"}, False),
        ({"built": "self.file = os.getenv('map_input_file')", "final": "self.file"}, False),
    ],
)
def test_small_files_take_turns_only_if_the_job_cannot_tell(shell, parts, shares):
    nothing = dict.fromkeys(("built", "begun", "mapped", "ended"), "pass")
    body = IN_TURNS.format(**{**nothing, "final": "0", **parts})
    shell.job(body, SHARED)
    shell.job(body, SHARED, "apart.py", APART)
    for number in range(70):
        shell.write(f"in/{number:02}", f"a{number}\nb1\n" * (number % 3))
    found, expected = (shell.run("run", name, "in").stdout for name in ("job.py", "apart.py"))
    assert '"~place"\t70\n' in expected
    assert found == expected.replace("\t70\n", "\t1\n" if shares else "\t70\n")


def test_inline_shares_globals_among_many_files_too(shell):
    shell.job("def mapper(self, _, line): SEEN.append(1); yield line, len(SEEN)", "SEEN = []")
    for number in range(70):
        shell.write(f"in/{number:02}", "a")
    assert shell.run("run", "job.py", "in", "-r", "inline").stdout.endswith('"a"\t70\n')
    assert shell.run("run", "job.py", "in").stdout == '"a"\t1\n' * 70


def test_whole_files_take_turns_each_with_its_own_copy(shell, way):
    check_whole_files(shell, way, "pass")


def test_whole_files_have_their_own_copies_in_forks_too(shell):
    check_whole_files(shell, [], "sys.setrecursionlimit(2000)")


def check_whole_files(shell, way, line):
    shell.job(
        """
    def mapper_raw(self, path, uri):
        LINE
        assert self.options.args[-2:] == [path, uri]
        with open(path, "r+") as file:
            yield "read", [os.path.basename(path), os.path.relpath(uri, HOME), file.read()]
            file.write("spoilt")
        yield "places", os.path.abspath(".")
    def reducer(self, key, values):
        yield key, len(set(values)) if key == "places" else sorted(values)
    """.replace("HOME", repr(str(shell.home))).replace("LINE", line)
    )
    expected = [["same", f"in/{number:02}/same.gz", str(number)] for number in range(70)]
    for _, name, text in expected:
        shell.write(name, gzip.compress(text.encode()))
    found = shell.run("run", "job.py", "in", *way).stdout
    assert found == f'"places"\t1\n"read"\t{json.dumps(expected)}\n'


def test_with_no_reducer_each_file_that_takes_a_turn_has_its_part(shell, way):
    shell.job("""
    OUTPUT_PROTOCOL = RawValueProtocol
    def mapper_init(self): yield None, "begin"
    def mapper(self, _, line): yield None, line
    def mapper_final(self): print("end", end="")
    """)
    texts = [f"{number}\n" * (number % 3) for number in range(70)]
    for number, text in enumerate(texts):
        shell.write(f"in/{number:02}", text)
    assert "69 records in, 209 out" in shell.run("run", "job.py", "in", "-o", "out", *way).stderr
    assert [*shell.parts().values()] == [b"", *(f"begin\n{text}end\n".encode() for text in texts)]


def test_an_error_names_the_file_whose_turn_it_is(shell, way):
    shell.job("""
    def mapper_init(self): self.one = 1
    def mapper(self, _, line): yield "sum", self.one / int(line)
    def reducer(self, key, values): yield key, sum(values)
    """)
    for number in range(70):
        shell.write(f"in/{number:02}", f"1\n{number - 42}\n")
    assert "in/42, line 2" in shell.run("run", "job.py", "in", *way, status=1).stderr


def small_files(shell):
    for number in range(70):
        shell.write(f"in/{number:02}", f"{number}\n")


@pytest.mark.parametrize("reducer", ["", "def reducer(self, key, values): yield key, [*values]"])
def test_forks_pass_on_all_that_tasks_would(shell, reducer):
    body = f"""
    def mapper(self, _, line):
        self.increment_counter("seen", "lines")
        self.set_status(line)
        print("reporter:counter:seen,logged,2", file=sys.stderr)
        print("at", line, file=sys.stderr)
        yield "place", os.path.abspath(".") == os.environ["PWD"]
        os.system(f"printf '0\\t{{line}}'")
        LEFT_OPEN.append(open(os.path.join({str(shell.home)!r}, "notes"), "a"))
        LEFT_OPEN[0].write("x")
    {reducer}
    """
    shell.job(body, "LEFT_OPEN = []")
    shell.job(body, "LEFT_OPEN = []", "apart.py", APART)
    small_files(shell)
    found = shell.run("run", "job.py", "in", "-o", "out")
    assert (shell.home / "notes").read_text() == "x" * 70
    shell.run("run", "apart.py", "in", "-o", "expected")
    assert shell.parts() == shell.parts("expected")
    for expected in ("70 records in", "lines=70", "logged=140", "at 0\n", "at 69\n"):
        assert expected in found.stderr


def test_each_fork_has_its_own_random_numbers(shell):
    shell.job(
        """
        def mapper(self, _, line):
            yield from [("a", random.random()), ("b", numpy.random.rand()), ("c", os.getppid())]
        def reducer(self, key, values): yield key, len(set(values))
        """,
        "import random, numpy.random",
    )
    small_files(shell)
    assert shell.run("run", "job.py", "in").stdout == '"a"\t70\n"b"\t70\n"c"\t1\n'


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ("1 / 0", "in/42, line 1"),
        ("os._exit(3)", "exited with status 3"),
        ("os.kill(os.getpid(), 9)", "killed by SIGKILL"),
    ],
)
def test_a_fork_that_fails_is_named(shell, fault, said):
    shell.job(f"def mapper(self, _, line): os.getpid(); line == '42' and {fault}; yield line, 1")
    small_files(shell)
    stderr = shell.run("run", "job.py", "in", "-o", "out", status=1).stderr
    assert said in stderr and "in/42" in stderr and not (shell.home / "out").exists()


def test_large_files_among_forks_keep_their_order(shell):
    shell.job("""
    def mapper(self, _, line): pass
    def mapper_final(self): yield os.getpid() and "files", int(os.environ["map_input_file"][-2:])
    def reducer(self, key, values): yield key, [*values]
    """)
    small_files(shell)
    shell.write("in/30", "large\n" * 20_000)
    assert shell.run("run", "job.py", "in").stdout == f'"files"\t{[*range(70)]}\n'


def test_a_run_ends_when_the_parent_of_a_fork_is_killed(shell):
    shell.job("""
    def mapper_init(self):
        os.kill(os.getppid(), 9)
        yield from enumerate(range(100_000))
    """)
    small_files(shell)
    assert "killed by SIGKILL" in shell.run("run", "job.py", "in", status=1).stderr


class Table(mrtools.Job):
    INPUT = Csv()

    def mapper(self, _, row):
        yield os.getppid(), int(row["n"])

    def combiner(self, key, values):
        yield key, sum(values)

    reducer = combiner


def test_forks_read_tables_and_share_a_combiner(tmp_path):
    for number in range(70):
        (tmp_path / f"{number}.csv").write_text(f"name,n\na,{number}\nb,1\n")
    ((parent, total),) = mrtools.run(Table, tmp_path)
    assert parent != os.getpid() and total == sum(range(70)) + 70


@pytest.mark.parametrize(
    ("top", "line"),
    [
        ("from helper import name", "pass"),
        ("lazy from helper import name", "pass"),
        ("lazy import helper", "name = helper.name"),
        ("", "from helper import name"),
        ("import importlib", "name = importlib.import_module('helper').name"),
        ("from os import environ as own", "name = lambda: own['map_input_file']"),
        ("lazy from os import environ as own", "name = lambda: own['map_input_file']"),
    ],
)
def test_each_small_file_has_its_name_however_the_job_gets_at_it(shell, top, line):
    shell.write("helper.py", "import os\ndef name(): return os.environ['map_input_file']")
    shell.job(f"def mapper(self, _, line):\n    {line}\n    yield name(), line", top)
    for number in range(70):
        shell.write(f"in/{number}", "word")
    assert len(set(shell.run("run", "job.py", "in").stdout.splitlines())) == 70

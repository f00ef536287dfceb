"""Tasks whose Python is older than the launcher's, as on EMR."""

import dataclasses
import linecache
import pickle
import traceback
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mrtools
from mrtools import mapred
from mrtools.cluster.code import code_of
from mrtools.plan.newer_syntax import check_syntax
from mrtools.plan.portable import portable
from mrtools.plan.source import JobSource
from tests.library.support import COMMANDS, write_inputs
from tests.shipping.support import bare_python, fails, succeeds, write

from mrjob.job import MRJob  # isort: skip

OLDEST = bare_python("OLDEST")
NEW_SYNTAX = b"""
from mrjob.job import MRJob
class Job(MRJob):
    def mapper(self, _, line):
        match line:
            case "": pass
Job.run()
"""


@pytest.fixture(params=["the launcher's Python", "another"])
def recompiled(request, monkeypatch):
    """Tasks recompile from source if they take the launcher for another version."""
    if request.param == "another":
        monkeypatch.setattr("mrtools.plan.portable.python_version", lambda: "3.99")


@pytest.mark.parametrize("name", COMMANDS)
def test_a_library_job_gives_the_same_on_the_oldest_python(shell, name):
    write_inputs(shell.home)
    command = ["run", *COMMANDS[name].split()]
    assert shell.run(*command, *OLDEST).stdout == shell.run(*command).stdout != ""


@pytest.mark.usefixtures("recompiled")
def test_a_class_from_a_closure_runs():
    start = 10

    def doubled(function):
        return lambda *args: 2 * function(*args)

    class Total(MRJob):
        __step = 1

        @staticmethod
        @doubled
        def weigh(line):
            return sum(int(word) for word in line.split())

        def __init__(self, args):
            super().__init__(args)

        def mapper(self, _, line):
            def inner(number: int | None):
                return number + self.__step

            yield None, inner(self.weigh(line))

        def reducer(self, _, numbers):
            yield "total", start + sum(numbers)

    assert dict(mrtools.run(Total, ["1 2", "3"], args=OLDEST)) == {"total": 24}


@pytest.mark.usefixtures("recompiled")
def test_lambdas_on_one_line_stay_apart():
    steps = [lambda k, v, e: e(v, 1), lambda k, v, e: e(v, 1), lambda k, v, e: e(k, sum(v))]
    é, scaled = "é", (lambda n: lambda key, value, emit: emit(key + é, [value * n for _ in é]))(3)
    job = mapred.job(steps[1], steps[2]).then(scaled)
    assert dict(mrtools.run(job, ["a", "b", "a"], args=OLDEST)) == {"aé": [[6]], "bé": [[3]]}


EXPRESSIONS = st.recursive(
    st.sampled_from(["x", "1", "2", "len('é')"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            [
                "{} + 3 * {}",
                "(lambda x: {})({})",
                "(lambda y=(lambda x: {}): y(x) - {})()",
                "sum([{} for x in (x, {})])",
                "({} -\n{})",
            ]
        ),
        inner,
        inner,
    ),
    max_leaves=5,
)


@given(st.lists(EXPRESSIONS, min_size=1, max_size=4), st.sampled_from(["", "é = 0; "]))
def test_recompiling_changes_no_functions_answer(bodies, before):
    text = f"{before}functions = [{', '.join(f'lambda x: {body}' for body in bodies)}]\n"
    scope = {}
    exec(compile(text, "<cell>", "exec"), scope)
    with (
        patch.dict(linecache.cache, {"<cell>": (0, None, text.splitlines(True), "<cell>")}),
        patch("mrtools.plan.portable.python_version", lambda: "3.99"),
    ):
        pickled = portable(JobSource("pickle", "job", loaded=scope["functions"])).pickled
    assert [copy(7) for copy in pickle.loads(pickled)] == [each(7) for each in scope["functions"]]


@pytest.mark.usefixtures("recompiled")
def test_a_traceback_has_the_file_and_line_of_a_class_from_a_closure():
    class Failing(MRJob):
        def mapper(self, _, line):
            yield line, 1 / 0

    with pytest.raises(ZeroDivisionError) as raised:
        mrtools.run(Failing, ["a"], args=OLDEST)
    line = Failing.mapper.__code__.co_firstlineno + 1
    assert f'{__file__}", line {line}, in mapper' in "".join(
        traceback.format_exception(raised.value)
    )


def test_code_with_no_source_is_named(monkeypatch):
    @dataclasses.dataclass
    class Point:
        x: int

    job = mapred.job(lambda key, line, emit: emit(line, Point(1).x))
    monkeypatch.setattr("mrtools.plan.portable.python_version", lambda: "3.99")
    with pytest.raises(mrtools.MrtoolsError, match=r"with no source.*dataclass.*into a \.py file"):
        mrtools.run(job, ["a"], args=bare_python("NEWEST"))


def test_only_the_statement_that_defines_a_class_travels():
    job = mapred.job(lambda key, line, emit: emit(line, 1))
    pickled = portable(JobSource("pickle", "job", loaded=job)).pickled
    assert b"def test_only_the_statement" in pickled
    assert NEW_SYNTAX not in pickled


def test_the_modules_of_a_class_with_no_file_travel(tmp_path, monkeypatch):
    modules = {"lazily.py": b"", "inside.py": b"", "unused.py": b""}
    monkeypatch.syspath_prepend(write(tmp_path, modules))
    cell = {"__name__": "__main__"}
    exec("lazy import lazily\ndef mapper(*_):\n    import inside\n    lazily.use()", cell)
    files = code_of(JobSource("pickle", "job", loaded=mapred.job(cell["mapper"]))).files
    assert files.keys() & modules == {"lazily.py", "inside.py"}


def test_syntax_that_the_nodes_lack_is_refused_before_shipping(tmp_path):
    job = write(tmp_path, {"job.py": NEW_SYNTAX}) / "job.py"
    bundle = ["bundle", job, "--no-conf", "-o", tmp_path / "out"]
    message = fails(*bundle, "--python-bin", "python3.9")
    assert f"{job}:" in message
    assert "Python 3.9 cannot read this. Pattern matching" in message
    succeeds(*bundle, "--python-bin", "python3.10")


@pytest.mark.parametrize(
    ("text", "minor"),
    [
        ("with a as b: pass", 9),
        ('''f"{row['a']}" "b" f"""{row["a"]}"""''', 9),
        ('f"{row["a"]}"', 12),
        ("f'{f'{a}'}'", 12),
        ("type Pair = tuple", 12),
        ("lazy from json import dumps", 15),
    ],
)
def test_syntax_passes_from_the_version_that_has_it(text, minor):
    check_syntax(text, "job.py", f"3.{minor}")
    for older in range(9, minor):
        with pytest.raises(mrtools.MrtoolsError, match=f"job.py:1: the nodes' Python 3.{older} "):
            check_syntax(text, "job.py", f"3.{older}")

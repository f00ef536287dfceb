import io
import os
import sys
from pathlib import Path

import pytest

import mrtools
from mrtools import Job
from tests.shipping.support import bare_python

from mrjob.job import MRJob  # isort: skip
from mrjob.step import MRStep, StepFailedException  # isort: skip

CALLS = 0


class Count(MRJob):
    def configure_args(self):
        super().configure_args()
        self.add_passthru_arg("--weight", type=int, default=1)

    def mapper(self, _, line):
        self.increment_counter("lines", "seen")
        for word in line.split():
            yield word, self.options.weight

    def reducer(self, word, counts):
        yield word, sum(counts)


@pytest.fixture(params=["fork", "spawn"])
def start_method(request, monkeypatch):
    monkeypatch.setenv("MRTOOLS_START_METHOD", request.param)


def test_lines_of_any_kind_and_paths(tmp_path):
    (tmp_path / "1.txt").write_text("a b")
    (tmp_path / "2.txt").write_text("b")
    for data in (
        ["a b", "b"],
        [b"a b\r\n", b"b\n"],
        io.StringIO("a b\nb"),
        (line for line in ["a b\n", "b"]),
        tmp_path,
        tmp_path.glob("*.txt"),
    ):
        result = mrtools.run(Count, data, args=["--weight", 2])
        assert dict(result) == {"a": 2, "b": 4}
        assert list(result) == [("a", 2), ("b", 4)]
        assert result.counters == {"lines": {"seen": 2}}


def test_a_bare_string_is_refused():
    with pytest.raises(TypeError, match="Path"):
        mrtools.run(Count, "in.txt")


def test_the_process_is_left_as_it_was(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["pytest", "--mapper", "--nonsense"])

    def state():
        return os.getcwd(), dict(os.environ), list(sys.path), sys.stdin, sys.stdout, sys.stderr

    before = state()
    for args in ([], ["-r", "inline", "--cmdenv", "HOME=/nowhere"]):
        assert dict(mrtools.run(Count, ["a"], args)) == {"a": 1}
        assert state() == before


def test_even_a_tiny_run_shares_no_state_between_tasks():
    class Leaky(Job):
        def mapper(self, _, line):
            global CALLS
            CALLS += 1
            yield None, CALLS

        def reducer(self, _, values):
            yield max(values), CALLS

    assert dict(mrtools.run(Leaky, ["a", "b"])) == {2: 0}


def test_a_closure_can_stop_after_a_step(start_method):
    suffix = ["!"]

    class Two(Job):
        def steps(self):
            return [MRStep(mapper=self.first), MRStep(reducer=lambda key, _: [(len(key), 0)])]

        def first(self, _, line):
            yield (line, suffix[0]), 1

    assert dict(mrtools.run(Two, ["a"], stop_after=1)) == {("a", "!"): 1}
    assert dict(mrtools.run(Two, ["a"])) == {2: 0}
    with pytest.raises(ValueError, match="from 1 to 2"):
        mrtools.run(Two, ["a"], stop_after=3)


class Numbers(Job):
    def mapper(self, _, line):
        yield int(line), 1


@pytest.mark.parametrize("args", [[], ["-r", "local"]])
def test_the_jobs_own_exception_arrives_with_its_record(args):
    with pytest.raises(ValueError, match="invalid literal") as caught:
        mrtools.run(Numbers, ["1", "x"], args)
    account = str(caught.value.__cause__)
    assert "yield int(line), 1" in account and "line 2\nRecord: 'x'" in account


def test_make_runner_fails_as_mrjobs_does():
    job = Numbers([]).sandbox(io.BytesIO(b"x"))
    with job.make_runner() as runner, pytest.raises(StepFailedException, match="Record: 'x'"):
        runner.run()


def test_a_large_result_is_read_lazily_and_then_removed(tmp_path):
    result = mrtools.run(Numbers, map(str, range(300_000)), ["--local-tmp-dir", tmp_path])
    assert [key for key, _ in result] == list(range(300_000)) and list(tmp_path.iterdir())
    del result
    assert not list(tmp_path.iterdir())


def test_the_table_keeps_text_as_text():
    assert "&lt;b&gt;" in mrtools.run(Count, ["<b>"])._repr_html_()


NOTEBOOK = """
import mrtools
%precision 3
lazy from shlex import split as words
from mrjob.job import MRJob
from mrtools import mapred
SKIP = {"the"}
class Cell(MRJob):
    def mapper(self, _, line):
        yield from ((word, 1) for word in words(line) if word not in SKIP)
    def reducer(self, word, counts):
        yield word, sum(counts)
def split(key, line, emit):
    emit(line, len(SKIP))
assert mapred.configuration(lambda: ["a"], dict).run(split) == {"a": [1]}
assert dict(mrtools.run(Cell, ["the cat"], args=OLDEST)) == {"cat": 1}
mrtools.run(Cell, ["the cat", "cat"])
"""


def test_classes_and_functions_from_a_notebook_cell(start_method, tmp_path):
    from jupyter_client.manager import KernelManager

    manager = KernelManager(transport="ipc", ip=str(Path(tmp_path, "k")))
    manager.start_kernel()
    client, messages = manager.client(), []
    try:
        client.start_channels()
        client.wait_for_ready(60)
        cell = f"OLDEST = {bare_python('OLDEST')}{NOTEBOOK}"
        reply = client.execute_interactive(cell, timeout=60, output_hook=messages.append)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    assert reply["content"]["status"] == "ok", reply["content"]
    [shown] = [m["content"]["data"] for m in messages if m["msg_type"] == "execute_result"]
    assert "<td>&#x27;cat&#x27;</td><td>2</td>" in shown["text/html"]

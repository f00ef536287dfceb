"""Each job of streaming_jobs, and what mrtools.Job adds, on real Hadoop and locally."""

import pytest

from tests.cluster.hdfs import names_in
from tests.library.support import COMMANDS, write, write_inputs
from tests.shipping.support import fails, succeeds

IN_ORDER = {"sort", "sample", "top", "wordcount"}


@pytest.fixture(autouse=True)
def _inputs(tmp_path, monkeypatch):
    write_inputs(tmp_path)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_job_gives_the_same_records(name, on_hadoop):
    command = ["run", *COMMANDS[name].split()]
    here, there = (succeeds(*command, *more).stdout.splitlines() for more in ([], on_hadoop))
    assert len(here) > 1
    assert here == there if name in IN_ORDER else sorted(here) == sorted(there)


def test_bad_records_are_limited_over_all_tasks(tmp_path, home, on_hadoop):
    for name in "ab":
        write(tmp_path, name, "\ufeffn\r\n1\r\nbad\r\n2\r\n")
    command = ["run", "groupby", "--sum", "n", "a", "b", *on_hadoop, "--max-bad-records"]
    done = succeeds(*command, 2)
    assert done.stdout == "sum_n\n6\n"
    assert "bad records skipped=2" in done.stderr
    assert "a line 3=1" in done.stderr
    assert "2 records are bad" in fails(*command, 1, "-o", f"hdfs://{home}/out")
    assert "out" not in names_in(home)

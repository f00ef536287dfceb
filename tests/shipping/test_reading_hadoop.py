"""Hadoop's globs and logs."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mrtools.cluster import failure, job_log
from mrtools.cluster.paths import escape, files_of

names = st.text("a*?[]{},\\!^ é#-", min_size=1, max_size=6)
labels = st.text("ab =é-:", min_size=1, max_size=6)


@given(names, names)
def test_an_escaped_path_matches_itself_and_nothing_else(name, other):
    files = [f"hdfs://node:8020/{name}", f"hdfs://node:8020/{other}"]
    assert set(files_of(escape(f"hdfs:///{name}"), files)) == {files[0]}


@given(names, names)
def test_any_text_may_be_tried_as_a_glob(glob, name):
    assert set(files_of(f"/{glob}", [f"/{name}"])) <= {f"/{name}"}


@pytest.mark.parametrize(
    ("glob", "expected"),
    [
        ("/in", ["/in/a1", "/in/b2", "/in/sub/c"]),
        ("/in/*", ["/in/a1", "/in/b2", "/in/sub/c"]),
        ("/in/{a,s}*", ["/in/a1", "/in/sub/c"]),
        ("/in/[!a]?", ["/in/b2"]),
        ("/*1", []),
        ("/in/[2027-01]", []),
    ],
)
def test_globs_recurse_and_skip_hidden_names(glob, expected):
    files = ["/in/a1", "/in/b2", "/in/_SUCCESS", "/in/sub/c", "/in/.git/d", "/input/e"]
    assert files_of(glob, files) == expected


@given(st.dictionaries(labels, st.dictionaries(labels, st.integers(), min_size=1)))
def test_counters_are_read_back_without_hadoops_own(counters):
    lines = ["INFO mapreduce.Job: Counters: 9"]
    for group, amounts in {"Job Counters ": {"Launched map tasks": 1}, **counters}.items():
        lines += [f"\t{group}", *(f"\t\t{name}={amount}" for name, amount in amounts.items())]
    assert job_log.job_counters("\n".join([*lines, "INFO done"])) == counters


def test_a_task_that_was_retried_is_not_blamed_for_another_ones_death():
    retried = f"{failure.REPORT_START} attempt_1_12345_m_0_0\nKeyError\n{failure.REPORT_END}\n"
    log = (
        "Container [pid=1,containerID=container_e03_1] is running 9B beyond the 'PHYSICAL' memory "
        "limit. Current usage: 2.1 GB of 2 GB physical memory used; 4 GB of 9 GB virtual.\n"
        "Job job_1_12345 failed with state FAILED due to: Task failed task_1_12345_m_1\n"
    )
    assert "too much memory (2.1 GB of 2 GB" in failure.explain(log, [retried])
    assert failure.explain(log.replace("_m_1", "_m_0"), [retried]) == "KeyError"


def test_another_tasks_report_waits_until_no_more_can_come():
    retried = f"{failure.REPORT_START} attempt_1_12345_m_0_0\nKeyError\n{failure.REPORT_END}\n"
    log = "Job job_1_12345 failed with state FAILED due to: Task failed task_1_12345_m_1\n"
    assert failure.explain(log, [retried], are_all=False) is None
    assert failure.explain(log, [retried], are_all=True) == "KeyError"

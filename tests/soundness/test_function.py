"""mrtools.check(), on classes that have no script of their own."""

import os
import random
import threading

import pytest

import mrtools
from mrtools import mapred
from mrtools.soundness import executor, lab


def last_value_job():
    class Last(mrtools.Job):
        def mapper(self, _, line):
            yield line.split()

        def reducer(self, key, values):
            yield key, list(values)[-1]

    return Last


def test_a_closure_is_checked_and_this_process_is_left_as_it_was():
    before = os.getcwd(), dict(os.environ), os.stat, print
    report = mrtools.check(last_value_job(), iter(["a 1", "b 2", "a 3"]))
    (finding,) = report.findings
    assert (finding.rule, finding.step, finding.function) == ("value-order", 1, "Last.reducer")
    assert [answer.records for answer in finding.example.answers] == [['"a"\t"3"'], ['"a"\t"1"']]
    assert not report.ok
    assert before == (os.getcwd(), dict(os.environ), os.stat, print)


def test_where_there_is_no_fork_each_task_gets_a_new_interpreter(monkeypatch):
    monkeypatch.setattr(executor, "CAN_FORK", False)

    class Hashed(mrtools.Job):
        def mapper(self, _, line):
            yield line, hash(line)

    assert [finding.rule for finding in mrtools.check(Hashed, ["a"]).findings] == ["hash-seed"]


def test_the_fixture_fails_a_test_with_the_report(mr):
    with pytest.raises(AssertionError, match=r"value-order: step 1, Last\.reducer"):
        mr.check(last_value_job(), ["a 1", "a 2"])


def test_plain_functions_are_named():
    def split(key, line, emit):
        emit(line, 1)

    def count(word, ones, emit):
        emit(word, len(list(ones)))

    (finding,) = mrtools.check(mapred.job(split, count, count), ["a"] * 3).findings
    assert (finding.rule, finding.function) == ("combiner", "count")


def test_an_example_keeps_the_header_and_whole_rows_of_a_csv_file(tmp_path):
    from mrtools.toolkit.csv_input import Csv

    class LastNote(mrtools.Job):
        INPUT = Csv()

        def mapper(self, _, row):
            yield row["who"], row["note"]

        def reducer(self, who, notes):
            yield who, list(notes)[-1]

    rows = ["who,note", "bob,alone", 'ann,"two\nlines"', "cy,alone", "ann,short"]
    (finding,) = mrtools.check(LastNote, rows).findings
    assert list(finding.example.input.values()) == [[rows[0], rows[2], rows[4]]]
    saved = tmp_path / "saved.csv"
    saved.write_bytes("\r\n".join(rows).encode("utf-8-sig"))
    assert '\n      who,note\n      ann,"two\n      lines"\n' in str(mrtools.check(LastNote, saved))


def test_numbers_that_sort_as_text_get_a_note():
    class Smallest(mrtools.Job):
        SORT_VALUES = True

        def mapper(self, _, line):
            yield None, int(line)

        def reducer(self, _, numbers):
            yield "smallest", next(numbers)

    report = mrtools.check(Smallest, ["9", "10", "11"])
    assert report.ok
    assert "10 before 9" in " ".join(report.notes)


def test_a_schedule_that_never_ends_is_a_finding(monkeypatch):
    monkeypatch.setattr(lab, "_PATIENCE", 0.5)

    class Waits(mrtools.Job):
        def mapper(self, _, line):
            yield None, line

        def reducer(self, _, lines):
            first = next(lines)
            while first != "a":
                pass

    (finding,) = mrtools.check(Waits, ["a", "b"]).findings
    assert "did not end" in finding.example.answers[1].error


def test_what_cannot_be_checked_is_refused_with_a_remedy():
    lock = threading.Lock()

    class Locked(mrtools.Job):
        def mapper(self, _, line):
            yield line, lock.locked()

    with pytest.raises(mrtools.MrtoolsError, match="Create that object in mapper_init"):
        mrtools.check(Locked, ["a"])
    with pytest.raises(TypeError, match="could be a path or a line"):
        mrtools.check(Locked, "a")


def job_that_calls(function, role="reducer"):
    class Calls(mrtools.Job):
        def mapper(self, _, line):
            yield line, 1

        def reducer(self, key, counts):
            yield key, sum(counts)

    def hook(self, key, amounts):
        yield key, function(amounts)

    setattr(Calls, role, hook)
    return Calls


@pytest.mark.parametrize(
    ("role", "function"),
    [
        ("reducer", lambda items: sum(items) / len(items)),
        ("reducer", lambda items: items[0]),
        ("reducer", lambda items: items.sort()),
        ("reducer", lambda items: list(reversed(items))),
        ("reducer", lambda items: random.Random(0).choice(items)),
        ("combiner", lambda items: len(items)),
    ],
)
def test_values_used_as_a_list_are_one_finding_and_a_run_says_the_same(role, function):
    job = job_that_calls(function, role)
    (finding,) = mrtools.check(job, ["a", "b", "a"]).findings
    assert (finding.rule, finding.step) == ("values-as-list", 1)
    assert "`amounts`" in finding.detail and "list(values)" in finding.remedy
    with pytest.raises((TypeError, AttributeError)) as raised:
        mrtools.run(job, ["a", "b", "a"])
    assert "amounts = list(amounts)" in str(raised.value.__cause__)


def test_a_generator_of_the_jobs_own_is_not_blamed_on_values():
    def count_positive(items):
        positive = (item for item in items if item > 0)
        return len(positive) + sum(items)

    with pytest.raises(mrtools.MrtoolsError, match=r"positive = list\(positive\)"):
        mrtools.check(job_that_calls(count_positive), ["a"])
    with pytest.raises(mrtools.MrtoolsError, match="has no len"):
        mrtools.check(job_that_calls(lambda items: len(item for item in items)), ["a"])

import pytest

import mrtools
from mrtools.toolkit import Csv, CsvOutput, JsonLines

JOB = """
import pytest
from mrjob.job import MRJob

class Mean(MRJob):
    def mapper(self, _, line):
        self.increment_counter("lines", "seen")
        yield line[0], (int(line[1:]), 1)
    def combiner(self, key, parts):
        yield key, tuple(map(sum, zip(*parts)))
    def reducer(self, key, parts):
        parts = list(parts)
        assert all(type(part) is list for part in parts)
        total, count = map(sum, zip(*parts))
        yield key, total / count
"""


def test_whole_jobs_and_single_roles(pytester):
    pytester.makepyfile(JOB + """
def test_all(mr):
    output = mr.run(Mean, ["a1", "a0", "a0", "b2"])
    assert output == [("b", 2), ("a", 1 / 3)] and output != {"b": 2}
    assert output == {"a": pytest.approx(0.333, abs=0.01), "b": 2}
    assert output.counters == {"lines": {"seen": 4}}
    output.expect([("a", 0.3333), ("b", 2)], ordered=True, tolerance=1e-3)
    with pytest.raises(AssertionError, match="record 1"):
        output.expect([("b", 2), ("a", 1 / 3)], ordered=True)
    assert mr.mapper(Mean, ["a1", "a1"]) == [("a", (1, 1))] * 2
    assert mr.mapper(Mean, ["a1"]).counters == {"lines": {"seen": 1}}
    assert mr.combiner(Mean, {"a": [(1, 1), (2, 1)]}) == {"a": [3, 2]}
    assert mr.reducer(Mean, {"a": [(3, 2)]}) == {"a": 1.5}
    with pytest.raises(ZeroDivisionError):
        mr.reducer(Mean, {"a": [(3, 0)]})
    mr.check(Mean, ["a1", "a2", "b3"])
""")  # fmt: skip
    pytester.runpytest_subprocess().assert_outcomes(passed=1)
    pytester.runpytest_subprocess("--mr-runner=local").assert_outcomes(passed=1)


def test_every_difference_is_reported_at_once(pytester):
    pytester.makepyfile(JOB + """
def test_wrong(mr):
    assert mr.run(Mean, ["a1", "b2"]) == {"c": 1, "d": 2}
""")  # fmt: skip
    result = pytester.runpytest_subprocess()
    result.stdout.fnmatch_lines(
        ["*missing: *'c'*", "*missing: *'d'*", "*unexpected: *'a'*", "*unexpected: *'b'*"]
    )


def test_other_suites_load_next_to_nothing(pytester):
    pytester.makepyfile("""
import sys
def test_unrelated():
    loaded = {name for name in sys.modules if name.startswith(("mrtools", "mrjob"))}
    assert loaded == {"mrtools", "mrtools.testing", "mrtools.testing.plugin"}
""")
    pytester.runpytest_subprocess().assert_outcomes(passed=1)


class Notes(mrtools.Job):
    INPUT = Csv()
    OUTPUT = CsvOutput("who", "note")

    def mapper(self, _, row):
        yield row["who"], row["note"]

    def reducer(self, who, notes):
        yield who, max(notes)


@pytest.mark.parametrize(
    "table", [Csv(), Csv(delimiter=";", skip_lines=2), Csv(columns=["Note", "Who"]), JsonLines()]
)
def test_a_mapper_takes_the_rows_that_it_would_be_given(mr, table):
    class Reads(Notes):
        INPUT = table

        def mapper(self, _, row):
            yield row["Who"], row["Note"]

    rows = [{"Who": "ann", "Note": 'a,"b";\nc'}, {"Who": "bob", "Note": "=1"}]
    expected = {row["Who"]: row["Note"] for row in rows}
    assert mr.mapper(Reads, rows) == expected
    assert mr.mapper(Reads, [(None, row) for row in rows]) == expected


def test_a_mapper_reads_a_file_as_a_spreadsheet_saves_it(mr, tmp_path):
    saved = tmp_path / "saved.csv"
    saved.write_bytes('Who,Note\r\nzoë,"a\nb"\r\nbob,c'.encode("utf-8-sig"))
    assert mr.mapper(Notes, saved) == {"zoë": "a\nb", "bob": "c"}


def test_a_reducer_gives_the_rows_that_the_whole_job_gives(mr):
    rows = [(None, {"who": "ann", "note": "a\nb"})]
    assert mr.reducer(Notes, {"ann": ["a\nb"]}) == rows
    assert mr.run(Notes, ["who,note", 'ann,"a\nb"']) == rows


def test_what_the_fixture_cannot_take_is_refused_with_what_it_can(mr):
    with pytest.raises(TypeError, match="args must be a list"):
        mr.run(Notes, ["who,note"], args="--memory 64M")
    with pytest.raises(TypeError, match=r"lines or \(key, value\) pairs, but found 7"):
        mr.mapper(Notes, [7])

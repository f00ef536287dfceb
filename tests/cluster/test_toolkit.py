"""Formats, aggregations and orderings on real Hadoop and locally. Each test is one Hadoop job."""

import json

import pytest

from tests.cluster.hdfs import hadoop, parts
from tests.shipping.support import succeeds, write

SCRIPT = """
import mrtools
from mrtools.toolkit import *

class Pairs(mrtools.Job):
    INPUT = JsonLines()

    def mapper(self, _, pair):
        yield tuple(pair)
{}
if __name__ == "__main__":
    Pairs.run()
"""
SUMMARY = """
    AGGREGATE = Several(
        n=Count(), sum=Sum(), mean=Mean(), var=Variance(), min=Min(), max=Max(), kinds=Distinct()
    )
    OUTPUT = CsvOutput("town", "n", "sum", "mean", "var", "min", "max", "kinds")
"""
ORDERED = """
    INTERNAL_PROTOCOL = OrderedProtocol
    SORT_VALUES = True
    OUTPUT = JsonLines()

    def reducer(self, key, values):
        yield key, list(values)
"""
TABLE = """
    OUTPUT = CsvOutput("name", "note", delimiter="\\t")
"""


def as_lines(*pairs):
    return "".join(json.dumps(pair, ensure_ascii=False) + "\n" for pair in pairs).encode()


@pytest.fixture
def run_on_both(tmp_path, home, on_hadoop):
    """Return what a job prints and its parts, having seen that Hadoop's are the local ones."""

    def run(body, files, *options):
        write(tmp_path, {"job.py": SCRIPT.format(body).encode()})
        command = ["run", tmp_path / "job.py", write(tmp_path / "in", files), "--cat-output"]
        local = succeeds(*command, *options, "-o", tmp_path / "local")
        shipped = succeeds(*command, *options, *on_hadoop, "-o", f"hdfs://{home}/out")
        hadoop("fs", "-get", f"{home}/out", tmp_path / "shipped")
        found = parts(tmp_path / "shipped")
        assert found == parts(tmp_path / "local")
        assert shipped.stdout == local.stdout
        return shipped.stdout, [
            found[name].decode() for name in sorted(found.keys() - {"_SUCCESS"})
        ]

    return run


def test_json_lines_are_aggregated_into_csv_with_a_header_in_each_part(run_on_both):
    files = {
        "a": b'\xef\xbb\xbf["Oslo", 0.1]\r\n\r\n["Oslo", null]\r\n["=A1", 9]\r\n["=A1", 9]',
        "b": as_lines(["Oslo", 0.2], ["Graz", 1], ["=A1", 12], ['東京, "two"\nlines', -1]),
        "c": as_lines(["Graz", 10**20], ["tab\there", None]),
    }
    printed, found = run_on_both(SUMMARY, files, "-D", "mapreduce.job.reduces=2")
    header = "town,n,sum,mean,var,min,max,kinds\n"
    first = (
        "'=A1,3,30,10.0,3.0,9,12,2\n"
        "Oslo,2,0.3,0.15,0.005,0.1,0.2,2\n"
        '"東京, ""two""\nlines",1,-1,-1.0,,-1,-1,1\n'
        "tab\there,0,,,,,,0\n"
    )
    second = f"Graz,2,{10**20 + 1},5e+19,5e+39,1,{10**20},2\n"
    assert found == [header + first, header + second]
    assert printed == header + first + second


def test_keys_and_values_come_in_order_of_value_and_leave_as_json_lines(run_on_both):
    files = {
        "a": as_lines([10, 10], [["a", 10], 1], [9, "é\t\u2028"], [10, -2], ["b", 1], [-1.5, {}]),
        "b": as_lines([10, 9.5], [9, "z"], [None, 0], [["a", 9], 2], [10, None], [-20, [1]]),
    }
    printed, _ = run_on_both(ORDERED, files)
    assert printed.splitlines() == [
        "[0]",
        '{"key": -20, "value": [[1]]}',
        '{"key": -1.5, "value": [{}]}',
        r'{"key": 9, "value": ["z", "\u00e9\t\u2028"]}',
        '{"key": 10, "value": [null, -2, 9.5, 10]}',
        '{"key": "b", "value": [1]}',
        '{"key": ["a", 9], "value": [2]}',
        '{"key": ["a", 10], "value": [1]}',
    ]


def test_tsv_from_mappers_keeps_its_tabs_and_line_ends(run_on_both):
    """Hadoop cuts a task's output at each line end and first tab, and joins it again."""
    rows = [["a\tb", "one\n\nname\tnote\nfour"], ["returns", "one\rtwo\r\nthree"]]
    # The larger file comes first, since Hadoop numbers its map tasks by size.
    files = {
        "a": as_lines(*rows),
        "b": as_lines(["x", None], ["", "y"], ["", ""], ["name", "note"]),
    }
    printed, found = run_on_both(TABLE, files)
    header = "name\tnote\n"
    first = '"a\tb"\t"one\n\nname\tnote\nfour"\nreturns\t"one\ntwo\nthree"\n'
    second = 'x\t\n\ty\n""\t""\n"name"\t"note"\n'
    assert found == [header + first, header + second]
    assert printed == header + first + second

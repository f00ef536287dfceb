"""Files as people save them, and the laws of reading and writing CSV."""

import codecs
import csv
import gzip
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mrtools import MrtoolsError
from mrtools.records.formats import InputFormat
from mrtools.records.inputs import InputFile
from mrtools.records.splits import cut_file_at
from mrtools.toolkit import Csv, CsvOutput
from mrtools.toolkit.csv_output import guard, may_need_guard, unguard
from mrtools.toolkit.numbers import number_in
from tests.library.support import as_csv, output, write

ROWS = [["town", "item", "amount"], ["Zürich", "a, b", "1234.50"], ["Oslo", '5" nail', "-3.25"]]
ROWS += [["Oslo", "x", "0.10"], ["Zürich", "y", "1"]]
CLEAN = as_csv(ROWS)
SUMS = "town,sum_amount\nOslo,-3.15\nZürich,1235.50\n"

SAME = {
    "BOM": codecs.BOM_UTF8 + as_csv(ROWS, quoting=csv.QUOTE_ALL).encode(),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "Latin-1": CLEAN.encode("latin-1"),
    "no last line end": CLEAN[:-1],
    "semicolons": as_csv(ROWS, delimiter=";"),
    "tabs": as_csv(ROWS, delimiter="\t"),
    "sep line": "sep=|\n" + as_csv(ROWS, delimiter="|"),
    "bare quote": CLEAN.replace('"5"" nail"', '5" nail'),
    "spaces after commas": CLEAN.replace(",", ", "),
    "spaces around a key": CLEAN.replace("Oslo,x", " Oslo ,x"),
    "header case": CLEAN.replace("town,item,amount", "TOWN ,Item,Amount"),
    "separate accent": CLEAN.replace("ü", "u\u0308", 1),
    "empty rows": "\n\n" + CLEAN.replace("\nOslo", "\n\n,,\n  \nOslo") + ",,\n\n",
    "title": "Sales, 2024\n\n" + CLEAN,
    "title with no gap": "Sales\n" + CLEAN,
    "padded title": "Sales,,\nDraft,,\n" + CLEAN,
    "export details": "Exported:,2024-01-01\nBy:,me\n\n" + CLEAN,
    "separator ends lines": CLEAN.replace("\n", ",\n"),
    "column order": as_csv([row[::-1] for row in ROWS]),
    "joined with cat": as_csv(ROWS[:3]) + "\ufeff" + as_csv([ROWS[0], *ROWS[3:]]),
    "thousands": CLEAN.replace("1234.50", '"1,234.50"'),
    "minus sign": CLEAN.replace("-", "\N{MINUS SIGN}"),
}
REFUSED = {
    "UTF-16": (CLEAN.encode("utf-16"), "UTF-16"),
    "total": (CLEAN + "Total,,1232.35\n\n", r"(?s)looks like a total.*line 6"),
    "decimal comma": (CLEAN.replace("0.10", '"0,10"'), r"(?s)--decimal ,.*line 4"),
    "either mark": (CLEAN.replace("0.10", '"1,100"'), "decimals or thousands"),
    "points for thousands": ("town;amount\nOslo;12\nOslo;1.234\n", "decimals or thousands"),
    "unit": (CLEAN.replace("0.10", "5 EUR"), "'5 EUR', which is not a number"),
    "NaN": (CLEAN.replace("0.10", "NaN"), "'NaN', which is not a number"),
    "unquoted comma": (CLEAN.replace("x", "x,z"), r"(?s)4 cells.*3 columns.*line 4"),
    "short row": (CLEAN + "Bern,1\n", r"(?s)2 cells.*line 6"),
    "open quote": (CLEAN.replace("x", '"x'), "line 4: The quotes"),
    "no header": (as_csv(ROWS[1:]), "looks like data.*--columns"),
    "repeated name": (CLEAN.replace("item", "amount"), "town, amount_1, amount_2"),
    "units": (CLEAN.replace("amount\n", "amount\n,,EUR\n"), "line 2.*looks like units"),
    "JSON": ('{"town": "Oslo", "amount": 1}\n', "is JSON"),
}


def sums(path, *args, **options):
    return output("groupby", "--by", "town", "--sum", "amount", *args, path, **options)


@pytest.mark.parametrize("split", [None, 1])
@pytest.mark.parametrize("name", SAME)
def test_a_file_as_people_save_it_gives_the_clean_result(tmp_path, name, split):
    assert sums(write(tmp_path, "t.csv", SAME[name]), split=split) == SUMS


@pytest.mark.parametrize("split", [None, 1])
@pytest.mark.parametrize("name", REFUSED)
def test_a_doubtful_file_gets_a_message_that_names_the_cause(tmp_path, name, split):
    content, message = REFUSED[name]
    with pytest.raises(MrtoolsError, match=message):
        sums(write(tmp_path, "t.csv", content), split=split)


@pytest.mark.parametrize(
    ("content", "flags"),
    [
        (
            as_csv(ROWS, delimiter=";").replace(".", ",").replace("1234", "1.234"),
            ["--decimal", ","],
        ),
        (as_csv(ROWS[1:]), ["--columns", "town,item,amount"]),
        ("a,b,c\n" + CLEAN, ["--skip-lines", 1]),
        (as_csv(ROWS, delimiter=":"), ["--delimiter", ":"]),
        (as_csv(ROWS, delimiter="\t").replace("x", '"x'), ["--no-quotes", "--delimiter", "tab"]),
        (CLEAN + "Total,,9\n", ["--max-bad-records", 1]),
    ],
)
def test_options_settle_what_is_doubtful(tmp_path, content, flags):
    assert sums(write(tmp_path, "t.csv", content), *flags, split=20) == SUMS


def test_a_lone_column_that_holds_separators_keeps_its_header(tmp_path):
    text = "tags\na|b\nc|d\ne|f\n"
    assert output("distinct", write(tmp_path, "t.csv", text)) == text


def test_compressed_files_and_stdin_are_read(shell):
    shell.write("t.csv.gz", gzip.compress(CLEAN.encode()))
    command = ["run", "groupby", "--by", "town", "--sum", "amount"]
    assert shell.run(*command, "t.csv.gz").stdout == shell.run(*command, stdin=CLEAN).stdout == SUMS


def test_the_summary_counts_rows_and_not_lines(shell):
    shell.write("in.csv", 'name,note\na,"two\nlines"\n\nb,one\n')
    assert "2 records in" in shell.run("run", "sample", "--size", "5", "in.csv").stderr


def test_an_open_quote_is_never_skipped_with_the_rows_that_it_swallows(tmp_path):
    with pytest.raises(MrtoolsError, match="line 4: The quotes"):
        sums(write(tmp_path, "t.csv", CLEAN.replace("x", '"x')), "--max-bad-records", 9)


def read_in_splits(format, path, size):
    def fail(*problem):
        raise AssertionError(problem)

    file = InputFile(str(path), path.stat().st_size)
    splits = list(cut_file_at(file, format.offsets(file, size)))
    return len(splits), [
        list(row.values())
        for split in splits
        for batch in format.read((b for b, _ in InputFormat().read(split, fail)), split, fail, fail)
        for row in batch.values
    ]


cells = st.text("ab,;\"'\n =-+1.é\t", max_size=5)


@settings(max_examples=300)
@given(
    rows=st.lists(st.tuples(st.just("k"), cells, cells).map(list), max_size=8),
    end=st.sampled_from(["\n", "\r\n"]),
    delimiter=st.sampled_from(",;\t"),
    size=st.integers(1, 40),
)
def test_no_row_is_lost_wherever_a_file_is_cut(tmp_path, rows, end, delimiter, size):
    content = as_csv([["x", "y", "z"], *rows], lineterminator=end, delimiter=delimiter)
    assert read_in_splits(Csv(verbatim=True), write(tmp_path, "t", content), size)[1] == rows


@settings(max_examples=300)
@given(st.lists(st.lists(cells, min_size=2, max_size=2), max_size=6), st.integers(1, 40))
def test_what_is_written_is_read_back_however_many_parts_it_has(tmp_path, rows, size):
    format = CsvOutput("a", "b")
    lines = [format.write(*format.heading), *(format.write(*row) for row in rows)]
    part = b"".join(line + b"\n" for line in lines)
    assert read_in_splits(Csv(",", skip_lines=0), write(tmp_path, "t", part), size)[1] == rows
    assert [list(row.values()) for _, row in format.parse([part, part])] == rows * 2


def test_a_file_full_of_quotes_is_still_cut(tmp_path):
    path = write(tmp_path, "t", "a,b\n" + '5" nail,"x\ny,z"\n' * 100)
    assert read_in_splits(Csv(), path, 300) == (4, [['5" nail', "x\ny,z"]] * 100)


@given(st.text("'=-+@\t1.e x", max_size=6))
def test_guarding_is_undone_and_its_quick_test_misses_nothing(cell):
    assert unguard(guard(cell)) == cell
    assert not guard(cell).startswith(("=", "@", "\t"))
    assert guard(cell) == cell or may_need_guard(f"a,{cell},b", ",")


@given(st.decimals(-(10**9), 10**9, places=2))
def test_a_number_is_read_in_either_notation_and_never_guarded(number):
    english = f"{number:,}"
    assert number_in(english) == number_in(str(number)) == number
    assert number_in(english.translate(str.maketrans(",.", ".,")), ",") == number
    assert guard(english) == english


def test_a_comma_before_three_digits_needs_the_decimal_mark():
    found = [number_in("1,234", mark) for mark in (None, ".", ",")]
    assert found == [None, 1234, Decimal("1.234")]

import bz2
import gzip
import lzma
import random
import re
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mrtools.errors import InputError
from mrtools.records.compression import file_chunks
from mrtools.records.formats import InputFormat
from mrtools.records.framing import Framing, to_block
from mrtools.records.inputs import InputFile
from mrtools.records.keyfields import Span, parse_spans, span_columns
from mrtools.records.lines import decode_text, whole_lines
from mrtools.records.ordering import Comparator
from mrtools.records.partitioning import Partitioner
from mrtools.records.splits import cut_file, cut_stream

PACKERS = {
    ".gz": gzip.compress,
    ".bz2": bz2.compress,
    ".xz": lzma.compress,
    ".deflate": zlib.compress,
}
texts = st.text("ab\r\n", max_size=40).map(str.encode)
lines = st.lists(st.text("ab\t,\xe9", max_size=6), max_size=8)


def as_lf(data):
    return b"".join(line + b"\n" for line in data.splitlines())


def read(splits, input_format=InputFormat()):  # noqa: B008
    return b"".join(block for split in splits for block, _ in input_format.read(split, print))


@given(data=texts, size=st.integers(1, 12))
def test_every_line_is_in_exactly_one_split(tmp_path, data, size):
    (path := tmp_path / "in").write_bytes(data)
    file = InputFile(str(path), len(data))
    assert read(cut_file(file, size)) == as_lf(data)
    if data[:1] == b"a":  # Hadoop's NLineInputFormat reads a blank first line twice
        assert read(InputFormat(lines_per_split=size).cut(file)) == as_lf(data)
    assert read(cut_stream([data[:size], data[size:]], file, iter([size] * 99))) == as_lf(data)


@given(records=st.lists(st.text("ab", min_size=1, max_size=4)), size=st.integers(1, 12))
def test_every_delimited_record_is_in_exactly_one_split(tmp_path, records, size):
    (path := tmp_path / "in").write_text("<>".join(records))
    splits = cut_file(InputFile(str(path), path.stat().st_size), size)
    assert read(splits, InputFormat(delimiter=b"<>")).decode().splitlines() == records


@given(chunks=st.lists(texts))
def test_lines_do_not_depend_on_where_chunks_end(chunks):
    assert b"".join(whole_lines(chunks, "in")) == as_lf(b"".join(chunks))


@pytest.mark.parametrize("suffix", PACKERS)
def test_every_member_is_read_and_damage_is_named(tmp_path, suffix):
    members = [b"a" * 300_000, random.Random(0).randbytes(200_000), b"", b"end"]
    packed = [PACKERS[suffix](member) for member in members]
    path = tmp_path / f"in{suffix}"
    path.write_bytes(b"".join(packed))
    assert b"".join(file_chunks(str(path))) == b"".join(members)
    for damaged, cause in [
        (b"".join(packed)[:-3], "truncated"),
        (packed[0] + b"junk" * 9, "damaged"),
    ]:
        path.write_bytes(damaged)
        with pytest.raises(InputError, match=f"{re.escape(str(path))}.*{cause}"):
            list(file_chunks(str(path)))


def test_one_bad_byte_spoils_only_itself():
    assert decode_text("naïve ".encode() + b"caf\xe9") == "naïve café"


@given(lines=lines, separator=st.sampled_from(["\t", ",", ",,"]), fields=st.integers(1, 3))
def test_cutting_lines_and_joining_them_changes_nothing(lines, separator, fields):
    keys, values = Framing(separator, fields).split(to_block(lines))
    assert keys == [separator.join(line.split(separator)[:fields]) for line in lines]
    assert Framing(separator, fields).rejoin(to_block(lines), "=") == to_block(
        key if key == line else f"{key}={value}" for line, key, value in zip(lines, keys, values)
    )


@given(
    keys=st.lists(st.lists(st.text("ab", max_size=2), min_size=3, max_size=3).map("\t".join)),
    span=st.builds(Span, st.integers(1, 4), st.just(1), st.integers(0, 4)),
)
def test_spans_by_column_equal_spans_by_key(keys, span):
    assert list(span_columns(keys, [span], "\t")[0]) == [span.of(key, "\t") for key in keys]


@given(rows=st.lists(st.tuples(st.text("a\0\xff", max_size=3), st.decimals(-999, 999, places=2))))
def test_the_comparator_sorts_text_and_numbers(rows):
    comparator = Comparator(parse_spans("-k2,2nr -k1,1")[0])
    keys = [f"{text}\t{number}" for text, number in rows]
    expected = sorted(set(rows), key=lambda row: (-row[1], row[0]))
    found = [
        key.split("\t") for key in (key for _, key in sorted(zip(comparator.rank(keys), keys)))
    ]
    assert list(dict.fromkeys((t, float(n)) for t, n in found)) == [
        (t, float(n)) for t, n in expected
    ]


def test_hashes_are_javas():
    assert Partitioner().assign(["the", "é".encode().decode("latin-1")], 2**31) == [
        144592,
        2147482631,
    ]
    assert Partitioner("fields").assign(["hello"], 2**31) == [99162322]  # "hello".hashCode()

"""Sorting, dealing and merging give the same lines with numpy as without, however they are cut."""

import random
from collections import Counter
from dataclasses import replace
from unittest.mock import patch

from hypothesis import given, settings
from hypothesis import strategies as st

from mrtools.engine.merge import Merger
from mrtools.engine.runs import divide, read_run, write_run
from mrtools.plan.layout import Layout
from mrtools.records.framing import Framing, to_block
from mrtools.records.keyfields import Span
from mrtools.records.ordering import Comparator
from mrtools.records.partitioning import Partitioner
from mrtools.records.tally import Tally
from mrtools.task.array_table import ArrayTable
from mrtools.task.tables import ListTable
from tests.support import accelerated

fields = st.one_of(
    st.text("ab\0\x01,\xff", max_size=3),
    st.text("-.019", max_size=4),
    st.decimals(-99, 99, places=1).map(str),
    st.builds(
        lambda n, end: "a long start" * n + end, st.integers(1, 20), st.text("ab", max_size=2)
    ),
)


@st.composite
def blocks(draw):
    pool = draw(st.lists(fields, min_size=1, max_size=6))
    fewest = draw(st.sampled_from([1, 4]))
    line = st.lists(st.sampled_from(pool), min_size=fewest, max_size=4).map("\t".join)
    return to_block(draw(st.lists(line, min_size=1, max_size=40)))


separators = st.sampled_from(["\t", "\t", "\t", ",", "a\t"])
rarely = st.sampled_from([0, 0, 0, 0, 1])
spans = st.lists(
    st.builds(
        Span,
        *(st.integers(1, 3), rarely.map(lambda n: n + 1), st.integers(0, 3), rarely),
        *(st.booleans(), st.booleans()),
    ),
    min_size=1,
    max_size=2,
).map(tuple)
layouts = st.just(Layout(sort_values=True)) | st.builds(
    Layout,
    map_output=st.builds(Framing, separators, st.integers(0, 3)),
    partitioner=st.just(Partitioner())
    | st.builds(Partitioner, st.just("fields"), spans, separators),
    comparator=st.none() | st.builds(Comparator, spans, separators),
)


def seen(table):
    columns = table.block(), table.keys(), table.values()
    return *columns, table.sizes(), table.key(-1), table.size, table.census(2)


def hands(table, partitions):
    return {number: b"".join(blocks) for number, blocks in table.dealt(partitions).items()}


@settings(max_examples=600)
@given(blocks(), layouts, st.integers(2, 300), st.sampled_from([1, 5]))
def test_arrays_sort_and_deal_as_lists_do(block, layout, partitions, few):
    with (
        patch("mrtools.records.radix._FEW_ROWS", few),
        patch("mrtools.task.array_table._PIECE", 64),
    ):
        expected, found = ListTable(block, layout).sorted(), ArrayTable.of(block, layout).sorted()
        assert seen(found) == seen(expected)
        assert b"".join(piece.block() for piece in found.pieces()) == expected.block()
        assert hands(found, partitions) == hands(expected, partitions)
        unsorted = ArrayTable.of(block, layout), ListTable(block, layout)
        assert hands(unsorted[0], partitions) == hands(unsorted[1], partitions)
    assert expected.ranks() == sorted(ListTable(block, layout).ranks())


@given(
    st.lists(st.from_regex(r"-?0?[0-9]{0,2}(\.[015]{0,2})?|[19]{17}", fullmatch=True), min_size=1),
    spans,
)
def test_arrays_sort_numbers_as_lists_do(numbers, spans):
    block = to_block(f"{one}\t{other}\tz" for one, other in zip(numbers, numbers[::-1]))
    spans = tuple(replace(span, numeric=True, last_field=span.first_field) for span in spans)
    layout = Layout(Framing(fields=3), comparator=Comparator(spans))
    assert seen(ArrayTable.of(block, layout).sorted()) == seen(ListTable(block, layout).sorted())


def test_many_rows_sort_stably():
    rng = random.Random(0)
    words = [f"{rng.choice(['', 'prefix/' * 3])}{rng.getrandbits(40):b}"[: rng.randrange(60)]
             for _ in range(50_000)]  # fmt: skip
    lines = [f"{rng.choice(words)}\t{number}" for number in range(200_000)]
    found = ArrayTable.of(to_block(lines), Layout()).sorted().block()
    assert found == to_block(sorted(lines, key=lambda line: line.partition("\t")[0]))


def written(path, pieces, layout):
    with path.open("wb") as file:
        return [write_run(file, [ListTable(piece, layout).sorted().block()]) for piece in pieces]


@given(st.lists(blocks(), min_size=1, max_size=7), layouts, st.booleans())
def test_merging_equals_sorting_everything(tmp_path, pieces, layout, fast):
    runs = written(tmp_path / "runs", pieces, layout)
    scratch = str(tmp_path / "scratch")
    with patch("mrtools.engine.merge._FEW_RUNS", 2), accelerated(fast):
        tables = Merger(layout, 1, scratch).merge(runs)
        merged = b"".join(table.block() for table in tables)
        with (tmp_path / "unsorted").open("wb") as file:
            unsorted = [write_run(file, [piece]) for piece in pieces]
        tables = Merger(layout, 3000, scratch).sort(unsorted)
        assert b"".join(table.block() for table in tables) == merged
    assert merged == ListTable(b"".join(pieces), layout).sorted().block()


@given(st.lists(blocks(), min_size=1, max_size=4), st.integers(2, 6), st.booleans())
def test_no_key_is_in_two_ranges(tmp_path, pieces, count, sort_values):
    layout = Layout(sort_values=sort_values)
    runs = written(tmp_path / "runs", pieces, layout)
    keys = [
        ListTable(b"".join(b for run in part for b in read_run(run, 9)), layout).sorted().keys()
        for part in divide(runs, count, replace(layout, sort_values=False))
    ]
    assert b"".join(keys) == ListTable(b"".join(pieces), layout).sorted().keys()


@given(st.lists(st.text("ab", max_size=3), min_size=1), st.lists(st.integers(0, 70), min_size=1))
def test_a_tally_counts_as_a_dict_does(endings, sizes):
    lines = [f"{'é' * size}{ending}\n".encode() for ending in endings for size in sizes]
    tally, found = Tally(), []
    with patch("mrtools.records.tally._FITS_CACHE", 200):
        for line in lines:
            tally.add(line)
        for block, counts in tally.counts():
            found += zip(block.splitlines(keepends=True), counts)
    assert sorted(found) == sorted(Counter(lines).items())

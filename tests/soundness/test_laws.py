"""The laws that the parts of a check obey."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mrtools.plan.layout import Layout
from mrtools.records.framing import to_block
from mrtools.soundness.answers import differences
from mrtools.soundness.conditions import Conditions, Move
from mrtools.soundness.schedule import VariedSchedule
from mrtools.soundness.shrink import shrink
from mrtools.task.tables import ListTable

NONE = [], []
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner, max_size=3)
    ),
    max_leaves=6,
)


def lines(records, **spelling):
    return [json.dumps(record, **spelling).encode() for record in records]


@given(st.lists(values, max_size=5), st.data())
def test_neither_order_nor_spelling_changes_an_answer(records, data):
    shuffled = data.draw(st.permutations(records))
    respelt = lines(shuffled, sort_keys=True, separators=(",", ":"))
    assert differences(lines(records), respelt, json.loads) == NONE


@given(st.lists(values, min_size=1, max_size=5))
def test_a_repeated_record_changes_an_answer(records):
    missing, extra = differences(lines(records), lines([*records, records[0]]), json.loads)
    assert (len(missing), len(extra)) == (0, 1)


@given(st.lists(st.lists(st.floats(0, 1e12), max_size=20), max_size=5))
def test_the_order_of_a_float_sum_does_not_change_an_answer(groups):
    forwards, backwards = (
        [f"total {sum(group[::step], 0.0)}kg".encode() for group in groups] for step in (1, -1)
    )
    assert differences(forwards, backwards) == NONE


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (10**18, 10**18 + 1),
        (1700000000.123456, 1700000009.123456),
        (2.5, 2.53),
        (2.0, 3.0),
        ("10.0.0.1", "10.0.0.10"),
        ([1, 2], [2, 1]),
        (True, 1),
    ],
)
def test_these_are_different_answers(one, other):
    assert differences(lines([one]), lines([other]), json.loads) != NONE


@given(st.sets(st.integers(0, 299), min_size=1, max_size=5))
def test_shrinking_keeps_exactly_what_is_needed(needed):
    assert shrink(range(300), needed.issubset) == sorted(needed)


@given(
    st.lists(st.lists(st.integers(), min_size=1, max_size=9), min_size=1, max_size=4),
    st.sampled_from(["never", "once", "in pieces", "repeatedly", "on a part"]),
)
def test_no_way_of_combining_loses_or_reorders_a_value(groups, manner):
    records = [f"{key}\t{value}" for key, values in enumerate(groups) for value in values]
    schedule = VariedSchedule(Conditions((Move(0, "combiner", manner),)), {})
    step, spilled = type("Step", (), {"number": 0, "layout": Layout()}), []
    schedule.combine(step, to_block(records), lambda block, onward: onward(block), spilled.append)
    assert ListTable(b"".join(spilled), Layout()).sorted().block() == to_block(records)

from collections import Counter, OrderedDict, defaultdict
from functools import partial

from hypothesis import given
from hypothesis import strategies as st

from mrtools.plan.snapshot import Snapshot

MAPPINGS = st.dictionaries(st.sampled_from("abcd"), st.integers(-1, 1))


@given(
    st.sampled_from([list, set, dict, Counter, OrderedDict, partial(defaultdict, int)]),
    MAPPINGS,
    MAPPINGS,
)
def test_a_container_is_put_back_in_its_order(kind, before, after):
    item = kind(before)
    snapshot = Snapshot([item])
    item.clear()
    (item.extend if kind is list else item.update)(after)
    snapshot.restore()
    assert item == kind(before) and (kind is set or list(item) == list(before))


@given(st.booleans(), MAPPINGS, MAPPINGS)
def test_attributes_are_put_back(is_class, before, after):
    item = type("Own", (), {}) if is_class else type("Own", (), {})()
    for name, value in before.items():
        setattr(item, name, value)
    snapshot = Snapshot([item])
    for name in before.keys() - after.keys():
        delattr(item, name)
    for name, value in after.items():
        setattr(item, name, value)
    snapshot.restore()
    assert {name: value for name, value in vars(item).items() if len(name) == 1} == before

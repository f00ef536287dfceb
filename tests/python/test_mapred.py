import dataclasses
import doctest
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mrtools
from mrtools import mapred
from mrtools.mapred import functions


def split(key, line, emit):
    for word in re.split(r"[\s!,]+", line):
        if word:
            emit(word, 1)


def add(word, counts, emit):
    emit(word)(sum(counts))


def echo(key, value, emit):
    emit(key, value)


CONF = mapred.configuration(load=lambda: ["one world,one dream!", "hello,world!"], save=dict)
COUNTS = {"dream": 1, "hello": 1, "one": 2, "world": 2}


def test_the_founding_example():
    assert CONF.run(split, add) == CONF.run(split, add, add) == COUNTS
    assert CONF.run()()()(split) == {word: [1] * count for word, count in COUNTS.items()}
    assert CONF.run(reducer=add)(split) == COUNTS


def test_a_configuration_is_immutable():
    assert CONF.extend(save=len_of).run(split) == 4 and CONF.save is dict
    with pytest.raises(dataclasses.FrozenInstanceError):
        CONF.save = list


def len_of(pairs):
    assert iter(pairs) is pairs
    return sum(1 for _ in pairs)


def test_keys_follow_what_load_gives(tmp_path):
    (path := tmp_path / "in").write_text("a\nb")
    for data, expected in [
        (iter("ab"), {0: ["a"], 1: ["b"]}),
        ({("x", 1): 5}, {("x", 1): [5]}),
        ([path], {None: ["a", "b"]}),
        ([], {}),
    ]:
        assert CONF.extend(load=lambda data=data: data).run(echo) == expected


@pytest.mark.parametrize("form", [iter, list])
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_many_splits_and_a_key_with_many_values(monkeypatch, method, form):
    monkeypatch.setenv("MRTOOLS_START_METHOD", method)
    conf = mapred.configuration(lambda: form(map(str, range(150_000))), args=["--memory=4M"])

    def spread(_, pairs, emit):
        mapred.each(pairs, lambda _, pair: emit(*pair))

    found = conf.run(lambda index, text, emit: emit(None, (index, text)), spread)
    assert found == [(n, str(n)) for n in range(150_000)]


def test_a_task_does_not_see_what_another_did_to_the_data():
    def mark(index, shared, emit):
        emit(shared.setdefault("first", index), None)

    conf = mapred.configuration(lambda: [{"pad": "x" * 3000}] * 4000, args=["--num-cores=1"])
    assert len(conf.run(mark)) > 1


def test_what_is_emitted_is_as_it_was_then():
    def grow(key, line, emit):
        seen = []
        for letter in line:
            seen.append(letter)
            emit((len(seen), seen), seen)

    found = CONF.extend(load=lambda: ["ab"]).run(grow)
    assert found == {(1, ("a",)): [["a"]], (2, ("a", "b")): [["a", "b"]]}


def test_ready_loads_and_saves(tmp_path):
    text, table, lines = (tmp_path / name for name in ("a.txt", "a.tsv", "a.jsonl"))
    text.write_text("é b é")
    mapred.configuration(mapred.load_text(text), mapred.save_tsv(table)).run(split, add)
    assert table.read_text() == "é\t2\nb\t1\n"
    mapred.configuration(mapred.load_tsv(table), mapred.save_json_lines(lines)).run(echo)
    mapred.configuration(mapred.load_json_lines(lines), mapred.save_text(text)).run(
        lambda _, row, emit: emit(0, row["key"] + row["value"][0]),
        lambda k, v, emit: emit(k, "".join(v)),
    )
    assert text.read_text() == "é2b1\n"
    with pytest.raises(mrtools.MrtoolsError, match="line end"):
        mapred.save_text(text)(iter([(0, "a\nb")]))
    assert text.read_text() == "é2b1\n"


def test_jobs_compose():
    by_count = mapred.job(lambda word, count, emit: emit(count, 1), add)
    both = mapred.job(split, add, add).then(by_count)
    assert dict(mrtools.run(both, ["a b a c"])) == {1: 2, 2: 1}
    assert CONF.run(both.then(None, add)) == {1: 2, 2: 2}


def test_a_script_of_functions(shell, way):
    shell.write("job.py", "from mrtools import mapred\n"
                "mapred.job(lambda k, line, emit: emit(line, 1)).run()")  # fmt: skip
    assert shell.run("run", "job.py", *way, stdin="a\na").stdout == '"a"\t[1, 1]\n'


@given(cuts=st.lists(st.integers(0, 2), max_size=4))
def test_currying_at_any_points_is_one_call(cuts):
    function, bounds = mapred.curry(lambda a, b, c, *rest: (a, b, c)), [0, *sorted(cuts), 3]
    for start, end in zip(bounds, bounds[1:]):
        function = function(*"abc"[start:end])
    assert function == ("a", "b", "c")


def test_currying_hides_no_type_error():
    with pytest.raises(TypeError, match="unsupported operand"):
        mapred.curry(lambda *args: 1 + "")(1)
    with pytest.raises(TypeError, match="unsupported operand"):
        CONF.run(lambda key, line, emit: key + line)


def test_each_stops_at_false_alone():
    seen = []
    mapred.each({"a": 0, "b": False, "c": 1}, lambda key, value: seen.append(key) or value)
    assert seen == ["a", "b"]


def test_docstring_examples():
    failed, tried = doctest.testmod(functions)
    assert tried and not failed

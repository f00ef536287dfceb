"""An inlined hook gives what the generator would, and one that might not is left alone."""

import inspect
import json
import linecache
import runpy
import sys
import tracemalloc
from functools import wraps
from textwrap import indent

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import mrtools.api  # isort: skip
from mrjob import protocol
from mrjob.job import MRJob

from mrtools import mapred
from mrtools.task.codecs import codec_of
from mrtools.task.encoder import Encoder
from mrtools.task.inlining import inline
from tests.support import accelerated

JSON = protocol.StandardJSONProtocol()
MODULE = """
from contextlib import suppress
class Name(str): pass
box, part = [], "global"
type = len = str = tuple = list = None

def grown():
    box.append(box.__len__())
    return box[-1]

class Base:
    def inherited(self): return "base"

def enclosing(enclosed):
    class Job(Base):
        __private = "private"
        def hook(self, key, value{emit}):
{body}
    return Job()

hook = enclosing([1]).hook
"""
atoms = st.sampled_from([
    "key", "value", "1", "1.0", "True", "None", "'$ \\\\$'", "box", "grown()", "Name('n')", "local",
    "item", "(key, box)[:]", "(key, 2.5)[:]", "self.__private", "super().inherited()", "enclosed",
    "{1}", "[*value]", "[part for part in 'ab']", "part", "(local := 5)", "(lambda: value)()",
])  # fmt: skip
expressions = st.recursive(
    atoms,
    lambda inner: st.builds(
        str.format, st.sampled_from(["({}, {})", "[{}]", "{{'a': {}, '$': {}}}"]), inner, inner
    ),
    max_leaves=3,
)
pairs = st.builds("GIVE({}, {})".format, st.just("key") | expressions, st.just("1") | expressions)
others = st.sampled_from([
    "local = [key]", "local.append(2)", "item = 0", "box.clear()", "grown()", "return",
    "part = key", "for item in value: GIVE(item, 1)", "for item in [box, key]: GIVE(item, 'a')",
])  # fmt: skip
statements = st.sampled_from([
    "if value:\n{}", "if not value:\n{}", "for item in value:\n{}", "for _ in 'ab':\n{}",
    "for item in value:\n{}\n if item == 3: break\nelse: GIVE(key, 0)",
    "try:\n{}\nexcept Exception: return", "try: local\nexcept NameError:\n{}",
    "try:\n{}\nfinally: grown()", "with suppress(TypeError, NameError):\n{}",
])  # fmt: skip
blocks = st.recursive(
    pairs | others,
    lambda inner: (
        st.builds("{}\n{}".format, inner, inner)
        | st.builds(lambda outer, body: outer.format(indent(body, " ")), statements, inner)
    ),
    max_leaves=5,
)
records = st.lists(
    st.tuples(st.sampled_from(["k", 7, ["é", None]]), st.lists(st.sampled_from(["v", 3, [4]]))),
    max_size=4,
)


@pytest.fixture(scope="module")
def hook_of(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hooks")

    def load(body, emits=False):
        body = body.replace("GIVE(", "emit(" if emits else "yield (")
        body = "global part\n" * ("part =" in body) + body
        source = MODULE.format(emit=", emit" * emits, body=indent(body, " " * 12))
        (path := folder / f"{hash(source)}.py").write_text(source, encoding="utf-8")
        return runpy.run_path(str(path))["hook"]

    return load


def outcome(run):
    try:
        return run()
    except (NameError, TypeError, AttributeError) as error:
        return NameError if isinstance(error, NameError) else type(error)


def tricky(body, last):
    records = [("k", [3]), ("k", [])]
    return example(body=body, last=last, records=records, writer=JSON, flags=(False,) * 3)


@settings(max_examples=400)
@given(
    body=blocks,
    last=pairs,
    records=records,
    writer=st.sampled_from([JSON, protocol.StandardJSONValueProtocol(), protocol.ReprProtocol()]),
    flags=st.tuples(st.booleans(), st.booleans(), st.booleans()),
)
@tricky("if value: local = 1", "GIVE(key, local)")
@tricky("GIVE(key, (key, box)[:])", "GIVE(box, grown())")
@tricky("try: GIVE(key, {1})\nexcept Exception: pass", "GIVE(key, 1)")
@tricky("with suppress(TypeError): GIVE(key, {(lambda: value)})", "GIVE(key, 1)")
def test_a_generated_hook_gives_the_same_inlined(hook_of, body, last, records, writer, flags):
    body, (emits, has_key_texts, fast) = f"{body}\n{last}", flags
    emits = emits and "try" not in body and "with" not in body

    def as_written():
        hook = hook_of(body)
        return b"".join(writer.write(*p) + b"\n" for record in records for p in hook(*record))

    def inlined():
        hook, codec, lines = hook_of(body, emits), codec_of(writer.write), []
        if emits:
            hook = mapred.jobs._as_hook(hook, None)
        hook, sink = inline(hook, codec, has_key_texts=has_key_texts), Encoder(codec, lines.append)
        spell = json.dumps if hook.takes_key_texts else lambda key: key
        with accelerated(fast):
            hook.feeding(sink)((spell(key), value) for key, value in records)
            sink.close()
        return b"".join(lines)

    assert outcome(inlined) == outcome(as_written)


@pytest.mark.parametrize(
    "body",
    [
        "yield key, 1\nyield from value",
        "yield key, sorted(locals())",
        "answer = yield key, 1",
        "yield key, 1, 2",
        "yield (*key, value)",
        "return [(key, value)]",
    ],
)
def test_a_hook_that_could_tell_is_left_alone(hook_of, body):
    assert inline(hook_of(body), codec_of(JSON.write)) is None


def test_a_hook_whose_file_has_changed_is_left_alone(hook_of):
    hook = hook_of("yield key, 'before'")
    path = hook.__code__.co_filename
    with open(path, "w", encoding="utf-8") as file:
        file.write(MODULE.format(emit="", body=" " * 12 + "yield key, 'after!'"))
    linecache.checkcache(path)
    assert inline(hook, codec_of(JSON.write)) is None


def test_a_function_that_could_catch_what_emit_raises_is_left_alone(hook_of):
    function = hook_of("try: GIVE(key, {1})\nexcept TypeError: pass", emits=True)
    assert inline(mapred.jobs._as_hook(function, None), codec_of(JSON.write)) is None


def test_a_decorator_is_not_skipped():
    def give(key, value, emit):
        emit(key, value)

    hook, codec = mapred.jobs._as_hook(give, None), codec_of(JSON.write)
    assert inline(hook, codec)
    assert not inline(wraps(hook)(lambda key, value: ()), codec)


@pytest.mark.parametrize(
    ("body", "records", "items"),
    [
        ("for i in value: yield key, 'x' * i", 1, 500),
        ("for i in value:\n yield key, 'x' * i\n return", 500, 1),
        ("yield key, 'x' * value[0]\nyield key, 1", 500, 1),
    ],
)
def test_a_hook_may_give_more_than_fits_in_memory(hook_of, body, records, items):
    codec = codec_of(JSON.write)
    hook = inline(hook_of(body), codec)
    run = hook.feeding(Encoder(codec, len))
    tracemalloc.start()
    with accelerated(False):
        run([("key", [100_000] * items)] * records)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10_000_000


class Halving(MRJob):
    INTERNAL_PROTOCOL = OUTPUT_PROTOCOL = protocol.StandardJSONProtocol

    def mapper(self, _, line):
        if line.startswith("["):
            print(line)
            return
        yield (line, "é"), 1 // len(line)

    def reducer(self, key, counts):
        yield key, 2 // sum(counts)


def test_a_printed_key_is_written_again_by_the_protocol(tmp_path):
    with accelerated():
        mrtools.run(Halving, ["a", '[ "b" ]\t2'], ["-r", "inline", "-o", tmp_path / "out"])
    assert (tmp_path / "out" / "part-00000").read_text() == '["b"]\t1\n["a", "\\u00e9"]\t2\n'


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("", ["in mapper", "1 // len(line)", "line 2\nRecord: ''"]),
        ("bb", ["in reducer", "2 // sum(counts)", "Key: ['bb', 'é']"]),
    ],
)
def test_a_failure_is_told_as_if_nothing_were_inlined(line, expected):
    with accelerated(), pytest.raises(ZeroDivisionError) as raised:
        mrtools.run(Halving, ["a", line, "c"], ["-r", "inline"])
    message = str(raised.value.__cause__)
    assert [text for text in expected if text not in message] == []
    assert "mrtools_" not in message


class WholeFile(MRJob):
    def mapper_raw(self, path, uri):
        with open(path) as file:
            for line in file:
                yield self.inlined(), 1 // int(line)

    def inlined(self):
        return not sys._getframe(1).f_code.co_flags & inspect.CO_GENERATOR

    def reducer(self, key, values):
        yield key, sum(values)


def test_mapper_raw_is_inlined_too(tmp_path):
    path = tmp_path / "numbers"
    path.write_text("1\n" * 600_000)
    assert list(mrtools.run(WholeFile, path)) == [(True, 600_000)]
    path.write_text("1\n" * 600_000 + "0\n")
    with pytest.raises(ZeroDivisionError) as raised:
        mrtools.run(WholeFile, path)
    assert "in mapper_raw" in str(raised.value.__cause__)
    assert f"Input: {path}" in str(raised.value.__cause__)

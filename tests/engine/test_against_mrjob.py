"""Generated jobs give the same records here as through mrjob's own runner.

JSONProtocol is ujson's when that is installed, so CI runs this file both with and without it.
"""

import collections
import datetime
import enum
import io
import json
import subprocess
import sys
import uuid
from decimal import Decimal
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mrtools.api  # isort: skip
import mrjob.examples
from mrjob import protocol
from mrjob.job import MRJob
from mrjob.step import MRStep

from mrtools.records.framing import to_block
from mrtools.task.codecs import codec_of
from mrtools.task.encoder import Encoder
from mrtools.task.standard_json import STANDARD
from tests.support import accelerated

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

Point = collections.namedtuple("Point", "x y")


class Level(enum.IntEnum):
    HIGH = 7


class Hue(enum.Enum):
    RED = 1


class Name(str):
    pass


words = st.text('ab\0\t\n"\\/,] \x7fé😀\ud83d', max_size=3)
# 1 and 1.0 are left out of keys: mrjob merges them or not, depending on its task count.
plain = st.none() | words | st.integers(2, 12) | st.sampled_from([2**70, -3, Level.HIGH, Name("a")])
scalars = plain | st.booleans() | st.floats()
keys = st.recursive(
    plain | st.booleans() | st.sampled_from([0.5, 1e-7, 1e22]),
    lambda inner: (
        st.lists(inner, max_size=2) | st.tuples(inner, inner) | st.builds(Point, inner, inner)
    ),
    max_leaves=3,
)
values = st.recursive(
    scalars,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.tuples(inner, inner)
        | st.dictionaries(words | st.integers(0, 3) | st.none(), inner, max_size=3)
        | st.dictionaries(words, inner, max_size=2).map(collections.OrderedDict)
    ),
    max_leaves=5,
)


class Tagged:
    """A custom protocol."""

    def read(self, line):
        key, value = line.split(b"\t")
        return json.loads(key[1:]), json.loads(value)

    def write(self, key, value):
        return f"#{json.dumps(key)}\t{json.dumps(value)}".encode()


class Generated(MRJob):
    """Input lines are indexes into PAIRS."""

    PAIRS = ()
    combining = False
    extra_steps = ()

    def steps(self):
        first = MRStep(
            mapper=self.look_up, reducer=self.show, combiner=(self.combining and self.same) or None
        )
        choices = {
            "reduce": MRStep(reducer=self.show),
            "swap": MRStep(mapper=self.swap, reducer=self.count),
            "map": MRStep(mapper=self.swap),
        }
        return [first, *(choices[name] for name in self.extra_steps)]

    def look_up(self, _, line):
        key, value = self.PAIRS[int(line)]
        box = [value]
        yield key, box
        box.append("changed after it was yielded")
        yield key, value

    def same(self, key, values):
        for value in values:
            yield key, value

    def show(self, key, values):
        self.increment_counter("keys", "seen")
        yield key, [repr(key), [repr(value) for value in values]]

    def swap(self, key, value):
        yield len(repr(value)) % 3, key

    def count(self, key, values):
        yield key, sorted(map(repr, values))


def through_mrjob(job_class, lines):
    job = job_class(["--no-conf", "--num-cores=1"]).sandbox(io.BytesIO("\n".join(lines).encode()))
    with job.make_runner() as runner:
        runner.run()
        return sorted(map(repr, job.parse_output(runner.cat_output()))), runner.counters()


@settings(max_examples=200)
@given(
    pairs=st.lists(st.tuples(keys, values), min_size=1, max_size=6),
    data=st.data(),
    internal=st.sampled_from([protocol.JSONProtocol] * 3 + [protocol.PickleProtocol, Tagged]),
    sort_values=st.booleans(),
    combining=st.booleans(),
    extra_steps=st.lists(st.sampled_from(["reduce", "swap", "map"]), max_size=2),
    args=st.sampled_from([[], ["--memory=2K"], ["--memory=8K", "-Dmapreduce.job.reduces=3"]]),
)
def test_generated_jobs_agree(pairs, data, internal, sort_values, combining, extra_steps, args):
    if internal is protocol.PickleProtocol:  # equal objects may pickle differently
        pairs = [(repr(key), value) for key, value in pairs]
    if not sort_values:  # the order in which a later step's values come is not promised
        extra_steps = [name for name in extra_steps if name != "reduce"]
    lines = data.draw(st.lists(st.integers(0, len(pairs) - 1).map(str), max_size=30))
    traits = {"PAIRS": pairs, "INTERNAL_PROTOCOL": internal, "SORT_VALUES": sort_values}
    traits.update(combining=combining, extra_steps=extra_steps, __module__=__name__)
    job_class = type("Case", (Generated,), traits)
    job_class.mr_job_script = classmethod(lambda cls: __file__)
    with accelerated(data.draw(st.booleans())):
        result = mrtools.run(job_class, lines, ["-r", "inline", *args])
    expected, counters = through_mrjob(job_class, lines)
    assert sorted(map(repr, result)) == expected
    assert result.step_counters == counters


class Counting(MRJob):
    """Each line is a JSON list of pairs."""

    def mapper(self, _, line):
        yield from json.loads(line)

    def reducer(self, key, counts):
        yield key, sum(counts)

    combiner = reducer


@settings(max_examples=150)
@given(
    st.lists(st.text("ab", max_size=9), min_size=9, max_size=40),
    st.lists(st.tuples(words | st.just(7), st.sampled_from([1, 1, 2])), max_size=3),
    st.sampled_from([[], ["--memory=8K"]]),
)
def test_counting_agrees_whatever_comes_between(usual, odd, args):
    ones = [(key, 1) for key in usual]
    lines = list(map(json.dumps, [ones * 3, odd, ones * 9]))
    with accelerated(), patch("mrtools.records.tally._FITS_CACHE", 64):
        result = mrtools.run(Counting, lines, ["-r", "inline", *args])
    assert sorted(map(repr, result)) == through_mrjob(Counting, lines)[0]


class Listing(MRJob):
    """Each line is a JSON list of pairs, or else a record to print."""

    def mapper(self, _, line):
        if "\t" in line:
            print(line)
        else:
            yield from json.loads(line)

    def reducer(self, key, values):
        yield key, list(values)


@settings(max_examples=200)
@given(
    st.lists(
        st.lists(st.tuples(st.sampled_from(["a", "é", None]), st.just(1) | values), max_size=9)
        | st.lists(st.tuples(st.integers(2, 30), st.just(1)), max_size=9)
        | st.just('"a"\t[1,\t2]'),
        max_size=8,
    ),
    st.integers(0, 3),
    st.sampled_from([[], ["--memory=2K"], ["-Dmapreduce.job.reduces=2"]]),
)
def test_values_keep_their_order_however_they_are_held(tmp_path, records, cut, args):
    lines = [each if isinstance(each, str) else json.dumps(each) for each in records]
    paths = [tmp_path / "first", tmp_path / "second"]
    for path, own in zip(paths, (lines[:cut], lines[cut:])):
        path.write_text("".join(f"{line}\n" for line in own))
    expected = collections.defaultdict(list)
    for line in lines:
        for key, value in [("a", [1, 2])] if "\t" in line else json.loads(line):
            expected[key].append(value)
    with accelerated():
        result = mrtools.run(Listing, paths, ["-r", "inline", *args])
    assert sorted(map(repr, result)) == sorted(map(repr, expected.items()))


@pytest.mark.parametrize("printed", ["1,2", "oops"])
def test_a_bad_line_is_named_among_packed_values(printed):
    lines = [json.dumps([("a", number) for number in range(50)]), f'"a"\t{printed}']
    with accelerated(), pytest.raises(ValueError) as raised:
        mrtools.run(Listing, lines, ["-r", "inline"])
    assert f"\\t{printed}" in str(raised.value.__cause__)


numbers = st.floats() | st.floats(-1e-3, 1e-3) | st.floats(1e15, 1e22) | st.integers()
ordinary = st.recursive(
    st.none()
    | numbers
    | st.text('e0.,: null[\\"', max_size=5)
    | st.text("\\xU\0\x7fé\u2028😀", max_size=5)
    | st.text(',\\"', min_size=30, max_size=70),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("k:", max_size=2), inner),
    max_leaves=3,
)


@settings(max_examples=400)
@given(st.lists(values, min_size=1, max_size=3) | st.lists(ordinary, min_size=1, max_size=3))
@pytest.mark.parametrize("fast", [False, True])
def test_bulk_json_is_the_protocols(fast, items):
    texts = [json.dumps(item) for item in items]
    decoded = [json.loads(text) for text in texts]
    names, copies = [], []
    STANDARD.collect([("key", item) for item in items], names, copies)
    copies = [list(copy) if type(copy) is tuple else copy for copy in copies]
    assert repr(copies) == repr(decoded)
    with accelerated(fast):
        assert STANDARD.dump_all(copies) == [json.dumps(copy) for copy in decoded]
        assert repr(STANDARD.load_lines(to_block(texts))) == repr(decoded)
        loose = STANDARD.dump_lines(names, copies, exact=False).splitlines()
    assert repr([json.loads(line.removeprefix(b'"key"\t')) for line in loose]) == repr(decoded)


@pytest.mark.parametrize(
    "odd", [{1}, b"x", datetime.date.min, uuid.UUID(int=0), Decimal(1), Hue.RED]
)
def test_what_the_protocol_refuses_is_refused(odd):
    for value in (odd, (odd,), [[odd]], {"name": odd}, *([] if odd == {1} else [{odd: 1}])):
        encoder = Encoder(codec_of(protocol.StandardJSONProtocol().write), print)
        with accelerated(), pytest.raises(TypeError):
            encoder.consume([("key", value)])


EXAMPLES = Path(mrjob.examples.__file__).parent
TEXTS = sorted(map(str, (EXAMPLES / "docs-to-classify").iterdir()))[:12]
STOCK = [sys.executable, "-c", "import mrtools.mrjob_private, runpy, sys; sys.argv.pop(0); "
         "runpy.run_path(sys.argv[0], run_name='__main__')"]  # fmt: skip


def records(text):
    load = json.JSONDecoder(parse_float=lambda number: round(float(number), 8)).decode
    rows = (list(map(load, line.split("\t"))) for line in text.splitlines())
    return sorted(json.dumps(row, sort_keys=True) for row in rows)


@pytest.mark.parametrize(
    "name",
    ["count_lines_by_file", "count_lines_right", "most_used_word", "next_word_stats", "nick_nack",
     "text_classifier", "wc", "word_freq_count", "words_containing_u_freq_count"],
)  # fmt: skip
def test_mrjobs_examples(shell, name):
    script = EXAMPLES / f"mr_{name}.py"
    runner = (
        ["-r", "local", "--no-bootstrap-mrjob"] if "containing" in name else []
    )  # it has a pre-filter
    stock = subprocess.run(
        [*STOCK, script, *runner, *TEXTS], capture_output=True, text=True, check=True
    )
    ours = shell.run("run", script, *TEXTS).stdout
    if name == "nick_nack":
        assert sorted(ours.splitlines()) == sorted(stock.stdout.splitlines())
    else:
        assert records(ours) == records(stock.stdout) != []


def test_mrjobs_examples_with_no_fixed_answer(shell):
    lines = [line for path in TEXTS for line in Path(path).read_text().splitlines()]
    found = shell.run("run", EXAMPLES / "mr_grep.py", "-e", "the [a-c]", *TEXTS).stdout
    assert found.splitlines() == [x for x in lines if any(f"the {c}" in x for c in "abc")] != []
    sample = shell.run("run", EXAMPLES / "mr_log_sampler.py", "--sample-size=5", *TEXTS).stdout
    assert len(sample.splitlines()) == 5 and set(sample.splitlines()) <= set(lines)
    counts = shell.run("run", EXAMPLES / "mr_count_lines_wrong.py", *TEXTS).stdout
    assert sum(int(line.split()[1]) for line in counts.splitlines()) == len(lines)
    assert "BOOM" in shell.run("run", EXAMPLES / "mr_boom.py", status=1).stderr


def test_mrjobs_example_that_reads_an_archive_of_pages(shell):
    from warcio.warcwriter import WARCWriter

    with open(shell.home / "pages.warc.wet.gz", "wb") as file:
        writer = WARCWriter(file, gzip=True)
        page, url = io.BytesIO(b"Call 612-555-0100 now"), "http://shop.example/"
        writer.write_record(
            writer.create_warc_record(url, "conversion", page, warc_content_type="text/plain")
        )
    found = shell.run("run", EXAMPLES / "mr_phone_to_url.py", "pages.warc.wet.gz").stdout
    assert records(found) == [json.dumps(["+16125550100", url])]


@given(pairs=st.lists(st.tuples(keys, values | st.dictionaries(words, values)), max_size=30))
@pytest.mark.parametrize("kind", [protocol.JSONProtocol, protocol.JSONValueProtocol])
@pytest.mark.parametrize("fast", [False, True])
def test_output_is_spelt_as_the_protocol_spells_it(kind, fast, pairs):
    blocks = []
    encoder = Encoder(codec_of(kind().write), blocks.append)
    with accelerated(fast):
        encoder.consume(pairs)
        encoder.consume(pairs)
    encoder.close()
    assert b"".join(blocks) == b"".join(kind().write(*pair) + b"\n" for pair in pairs) * 2

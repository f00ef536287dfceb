"""Generated flags and data give the same part files through real Hadoop and through us."""

import bz2
import gzip
import os
import random
import re
import subprocess
import zlib
from pathlib import Path

import pytest

from tests.support import MRTOOLS

LIB = "org.apache.hadoop.mapred."
UNPACK = {".gz": gzip.decompress, ".bz2": bz2.decompress, ".deflate": zlib.decompress}
CASES = int(os.environ.get("MRTOOLS_STREAMING_CASES", 40))
WORDS = ["a", "ab", "b", "B", "é", "日本", "a b", "\udcff", "\1", "zz"]
NUMBERS = ["0", "7", "007", "-3", "12", "12kg", "1.5", "-1.25", "100", "9", "word", "1e3"]


def table(rng, separator, ragged):
    """Return lines of: word, number, word, and a value that the first three decide."""
    lines = []
    for _ in range(rng.randint(0, 60)):
        fields = [rng.choice(WORDS), rng.choice(NUMBERS), rng.choice(WORDS), "v"]
        lines.append(separator.join(fields[: rng.randint(0, 4) if ragged else 4]))
    ends = rng.choice([["\n"], ["\n", "\r\n", "\r"]])
    text = "".join(line + rng.choice(ends) for line in lines)
    return os.fsencode(rng.choice(["", "\ufeff"]) + text)


def span(rng, fields, letters):
    first = rng.randint(1, fields)
    end = rng.choice(["", f",{first}", f",{rng.randint(first, fields)}"])
    return f"-k{first}{end}{rng.choice(letters)}"


def keyed_case(rng):
    separator, fields, sorts = rng.choice("\t\t:|"), rng.randint(1, 3), rng.random() < 0.5
    properties = {
        "stream.map.output.field.separator": separator,
        "stream.num.map.output.key.fields": fields,
        "map.output.key.field.separator": separator,
    }
    flags = ["-mapper", "cat", "-numReduceTasks", str(rng.choice([1, 2, 3, 5]))]
    flags += rng.choice([[], ["-reducer", "cat"], ["-reducer", LIB + "lib.IdentityReducer"]])
    if rng.random() < 0.6:
        flags += ["-partitioner", LIB + "lib.KeyFieldBasedPartitioner"]
        options = [span(rng, fields + 1, [""]), f"-k1.{rng.randint(1, 2)},1.3", ""]
        properties["mapred.text.key.partitioner.options"] = rng.choice(options)
    if sorts:
        # The last span breaks every tie, since Hadoop orders tied keys as it likes.
        first = rng.choice(["-k2,2n", "-k2,2nr"]) if fields > 1 else span(rng, 1, ["", "r"])
        last = rng.choice(["-k1", "-k1r"])
        properties["mapred.output.key.comparator.class"] = LIB + "lib.KeyFieldBasedComparator"
        properties["mapred.text.key.comparator.options"] = f"{first} {last}"
    return properties, flags, [table(rng, separator, ragged=not sorts) for _ in range(2)]


def map_only_case(rng):
    properties = {"fs.local.block.size": rng.choice([50, 200, 10**6])}
    properties["mapred.textoutputformat.separator"] = rng.choice("\t=")
    properties["stream.map.input.field.separator"] = rng.choice("\t#")
    flags = ["-numReduceTasks", "0", *rng.choice([[], ["-mapper", "cat"], ["-mapper", "wc -l"]])]
    kind = rng.choice(["TextInputFormat", "KeyValueTextInputFormat", "lib.NLineInputFormat"])
    properties["mapreduce.input.lineinputformat.linespermap"] = 25
    if rng.random() < 0.3:
        properties["stream.map.input.ignoreKey"] = rng.choice(["true", "false"])
    return properties, [*flags, "-inputformat", LIB + kind], [table(rng, "\t", ragged=True)]


def aggregate_case(rng):
    kinds = ["LongValueSum", "LongValueMax", "LongValueMin", "DoubleValueSum", "UniqValueCount"]
    kinds += ["StringValueMax", "StringValueMin", "ValueHistogram"]
    lines = (
        f"{rng.choice(kinds)}:{rng.choice(WORDS[:6])}\t{rng.choice([-4, 3, 25, 10**9])}\n"
        for _ in range(200)
    )
    flags = ["-mapper", "cat", "-reducer", "aggregate", "-numReduceTasks", str(rng.randint(1, 3))]
    return {}, flags, ["".join(lines).encode()]


def counting_case(rng):
    flags = ["-mapper", "cut -f1", "-reducer", rng.choice(["uniq -c", "wc -l"])]
    flags += ["-numReduceTasks", str(rng.choice([1, 4, 9]))]
    flags += rng.choice([[], ["-combiner", "uniq"], ["-lazyOutput"]])
    codec = rng.choice(["Default", "Gzip", "BZip2"])
    properties = {
        "mapred.output.compress": rng.choice(["true", "false"]),
        "mapred.output.compression.codec": f"org.apache.hadoop.io.compress.{codec}Codec",
        "stream.reduce.output.field.separator": rng.choice("\t "),
    }
    return properties, flags, [table(rng, "\t", ragged=True) for _ in range(2)]


def parts(directory):
    paths = sorted(directory.glob("[!._]*"))
    return {path.name: UNPACK.get(path.suffix, bytes)(path.read_bytes()) for path in paths}


def with_values_sorted(found, properties):
    """Sort each run of lines with one key: the only freedom that Hadoop has."""
    if "stream.num.map.output.key.fields" not in properties:
        return found

    def settle(content):
        runs = []
        for line in content.split(b"\n"):
            key = line.split(b"\t")[: 1 if separator != "\t" else fields]
            if not runs or runs[-1][0] != key:
                runs.append((key, []))
            runs[-1][1].append(line)
        return [line for _, lines in runs for line in sorted(lines)]

    separator = properties["stream.map.output.field.separator"]
    fields = properties["stream.num.map.output.key.fields"]
    return {name: settle(content) for name, content in found.items()}


def compare(home, properties, flags, contents):
    (home / "in").mkdir()
    for number, content in enumerate(contents):
        (home / "in" / str(number)).write_bytes(content)
    generic = [f"-D{name}={value}" for name, value in properties.items()]
    hadoop = [
        "hadoop",
        "jar",
        os.environ["HADOOP_STREAMING_JAR"],
        "-fs",
        "file:///",
        "-jt",
        "local",
    ]
    answers = []
    for command in (hadoop, [*MRTOOLS, "streaming"]):
        out = Path(home, f"out{len(answers)}")
        argv = [*command, *generic, "-input", "in", "-output", out, *flags]
        done = subprocess.run(argv, cwd=home, capture_output=True, errors="replace")
        totals = done.stderr.rpartition("Counters: ")[2]
        counted = re.findall(r"(?:Map (?:in|out)put|Reduce output) records=\d+", totals)
        found = with_values_sorted(parts(out), properties)
        answers.append((done.returncode == 0, found, sorted(counted)))
    assert answers[1] == answers[0], [*generic, *flags]


@pytest.mark.parametrize("seed", range(CASES))
def test_generated_cases(tmp_path, seed):
    make = [keyed_case, map_only_case, keyed_case, counting_case, aggregate_case][seed % 5]
    compare(tmp_path, *make(random.Random(seed)))


@pytest.mark.parametrize(
    ("properties", "flags"),
    [
        ({}, ["-io", "keyonlytext"]),
        ({"stream.map.input.ignoreKey": "false"}, ["-io", "keyonlytext"]),
        ({"stream.map.input.ignoreKey": "true"}, ["-inputformat", LIB + "KeyValueTextInputFormat"]),
        ({}, ["-io", "keyonlytext", "-inputformat", LIB + "KeyValueTextInputFormat"]),
        ({"stream.map.output": "keyonlytext"}, []),
        ({"stream.reduce.input": "keyonlytext", "stream.reduce.output": "keyonlytext"}, []),
        ({}, ["-combiner", "tr ab ba", "-numReduceTasks", "2"]),
        ({"stream.num.map.output.key.fields": 2}, ["-combiner", "cat"]),
        ({"mapreduce.input.linerecordreader.line.maxlength": "5"}, []),
    ],
)
def test_corners(tmp_path, properties, flags):
    properties = {"stream.map.output.field.separator": "\t", **properties}
    compare(
        tmp_path,
        properties,
        ["-mapper", "cat", "-reducer", "cat", *flags],
        [b"c\t1\nb\na\t22\tx\nd\t4\n"],
    )

"""Each job of streaming_jobs on just over 50 MB, beside the same job for Dask bag or PySpark."""

from __future__ import annotations

import json
import random
import time

from benchmarks import data
from benchmarks.harness import (
    MRTOOLS,
    OUT,
    PEER_PYTHON,
    ROOT,
    SCALE,
    Contender,
    Workload,
    cached,
    json_fields,
)

PEERS = {"Dask": "with_dask.py", "PySpark": "with_spark.py"}
SIZE = 51_000_000


def filled(name, lines, header=""):
    """Return a file of just over 50 MB, from a function of a random generator to endless lines."""

    def enough():
        yield header
        left = SIZE * SCALE
        for line in lines(random.Random(1)):
            yield line
            left -= len(line)
            if left < 0:
                return

    return cached(name, enough)


def text():
    return data.text(51)


def documents():
    def lines(_):
        paragraphs = text().read_text(encoding="utf-8").split("\n\n")
        for start in range(0, len(paragraphs), 8):
            yield f"entry{start}\t{' '.join(' '.join(paragraphs[start : start + 8]).split())}\n"
        yield from (f"again-{line}" for line in lines(_))

    return filled("documents.tsv", lines)


def sales():
    def lines(_):
        with data.orders().open() as file:
            yield from file

    return filled("sales.csv", lines, "time,customer,town,product,quantity,price\n")


def products():
    rows = (f"sku{n},product {n},shelf{n % 40}\n" for n in range(5000))
    return cached("products.csv", lambda: ["product,name,shelf\n", *rows])


def customers():
    rows = (f"customer{n},Customer {n},{'street ' * 10}{n}\n" for n in range(120_000))
    return cached("customers.csv", lambda: ["customer,name,address\n", *rows])


def access_log():
    def lines(rng):
        agent = "Mozilla/5.0 (X11; Linux x86_64; rv:{0}.0) Gecko/20100101 Firefox/{0}.0"
        for now in range(1_700_000_000, 1_800_000_000):
            when = time.strftime("%d/%b/%Y:%H:%M:%S +0000", time.gmtime(now))
            page = int(rng.paretovariate(0.7)) % 5000
            yield (
                f'10.0.{rng.randrange(40)}.{rng.randrange(250)} - - [{when}] "GET /page/{page}?'
                f'ref={rng.randrange(99)} HTTP/1.1" {rng.choice([200, 200, 200, 304, 404])} '
                f'{rng.randrange(90_000)} "https://example.com/" "{agent.format(now % 30 + 100)}"\n'
            )

    return filled("access.log", lines)


def links():
    def lines(rng):
        nodes = int(90_000 * SCALE)
        while True:
            source, target = rng.randrange(nodes), int(nodes * 1.1 * rng.random() ** 2)
            yield f"https://example.com/p/{source}\thttps://example.com/p/{target}\n"

    return filled("links.tsv", lines)


def rounded(digits):
    def parse(line):
        return [
            json.loads(part, parse_float=lambda t: f"{float(t):.{digits}g}")
            for part in line.split(b"\t")
        ]

    return parse


def only_counted(line):
    return None


GRAPH_ROUNDS = ["--tolerance", "1e-3"]
#: The workload, our arguments, the inputs, and how to compare a line of the answer.
JOBS = [
    ("wordcount", [], [text], json_fields),
    ("grep", ["-e", r"\b[Ss]hip(s|ping)?\b"], [text], bytes),
    ("ngrams", [], [text], json_fields),
    ("index", ["--by-line"], [documents], json_fields),
    ("tfidf", ["--by-line"], [documents], rounded(5)),
    ("groupby", ["--by", "town", "--sum", "price", "--count"], [sales], bytes),
    ("join", ["--on", "product"], [sales, products], bytes),
    (
        "join shuffled",
        ["--on", "customer", "--how", "outer"],
        [sales, customers],
        bytes,
    ),
    ("distinct", ["--by", "town,product"], [sales], bytes),
    ("top", ["--by", "price", "-n", "100"], [sales], lambda line: line.split(b",")[-1]),
    ("sort", ["--by", "price"], [sales], bytes),
    ("sample", ["--size", "1000"], [sales], only_counted),
    ("accesslog", ["--by", "path"], [access_log], bytes),
    (
        "sessions",
        ["--user", "customer", "--time", "time", "--gap", "30d"],
        [sales],
        bytes,
    ),
    ("sessions log", [], [access_log], bytes),
    ("pagerank", GRAPH_ROUNDS, [links], rounded(3)),
    ("components", [], [links], json_fields),
]


def workloads():
    for name, args, makers, parse in JOBS:
        inputs = [make() for make in makers]
        command = [MRTOOLS, "run", name.split()[0], *args, *inputs]
        contenders = [Contender("mrtools", command, "ours", parse=parse)]
        for peer in ["PySpark"] if name == "sort" else PEERS:  # Dask bag has no sort
            script = ROOT / "benchmarks" / "library_peers" / PEERS[peer]
            command = [PEER_PYTHON, script, name.replace(" ", "_"), OUT, *inputs]
            contenders.append(Contender(peer, command, parse=parse))
        yield Workload(name, contenders)

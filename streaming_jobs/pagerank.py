from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from mrtools import Job  # isort: skip
from mrjob.step import MRStep

from mrtools.task.codecs import Pairs
from mrtools.toolkit import batched, in_order, repeat, spooled
from mrtools.toolkit.spooling import chunks, without_repeats
from streaming_jobs._edges import Edge, Edges
from streaming_jobs._grouping import buckets_of, group
from streaming_jobs._options import fraction, positive

#: Ranks are whole parts of this, so that sums come out the same in any order.
WHOLE = 10**18
#: Nodes are hashed into buckets of about this many edges, since a record for each node would
#: cost more than its arithmetic. A bucket travels as pages of at most this many:
#: (nodes, their numbers of links, their links on this page, their ranks).
PAGE = 20_000
#: How many nodes a mapper adds up shares for before it passes them on.
HELD = 500_000


class PageRank(Job):
    """Rank the nodes of a directed graph. Read "source target" lines; write (node, rank).

    The ranks add up to 1. A node with no links shares its rank among all, and an edge that is
    listed twice counts once.

    Example: mrtools run pagerank --tolerance 1e-4 links.txt
    """

    INPUT = Edges()

    def configure_args(self) -> None:
        super().configure_args()
        add = self.add_passthru_arg
        add("--damping", type=fraction, default=0.85, help="Chance of following a link (0.85)")
        add("--tolerance", type=fraction, default=1e-6, help="Stop once all ranks move less (1e-6)")
        add("--max-rounds", type=positive, default=100, metavar="N", help="Then fail (100)")

    def steps(self) -> list[MRStep]:
        rounds = repeat(
            MRStep(
                mapper_init=self.begin,
                mapper=self.share,
                mapper_final=self.send,
                reducer=self.collect,
            ),
            until=lambda round: round.total("moved") <= self.options.tolerance * WHOLE,
            max_rounds=self.options.max_rounds,
            at_cap="Raise --max-rounds or --tolerance.",
        )
        return [
            MRStep(mapper=self.count_edges),
            MRStep(mapper=self.spread, reducer=self.make_pages),
            *rounds,
            MRStep(mapper=self.unpack, reducer=self.present),
        ]

    def buckets_of(self, nodes: Iterable[str]) -> list[int]:
        return buckets_of(nodes, self.read_total("edges") // PAGE + 1)

    @batched
    def count_edges(self, _: None, edges: Sequence[Edge]) -> Pairs:
        self.add_total("edges", len(edges))
        return [(None, "\n".join(chain.from_iterable(edges)))] if edges else ()

    def spread(self, _: None, text: str) -> Pairs:
        names = text.split("\n")
        ends = list(filter(None, set(names[1::2])))  # a node that is only linked to is one too
        sources, targets = names[::2] + ends, names[1::2] + [""] * len(ends)
        buckets = group(self.buckets_of(sources), map("\r".join, zip(sources, targets)))
        return zip(buckets, map("\n".join, buckets.values()))

    def make_pages(self, bucket: int, texts: Iterator[str]) -> Pairs:
        edges = without_repeats(in_order(chain.from_iterable(t.split("\n") for t in texts)))
        pages = spooled(map(links_by_node, chunks(edges, PAGE)), held=10)
        degrees: Counter[str] = Counter()
        for page in pages:
            degrees.update({node: len(links) for node, links in page.items()})
        self.add_total("nodes", len(degrees))
        self.add_total("dead_ends", list(degrees.values()).count(0))
        for page in pages:
            links = "\r".join(map("\n".join, page.values()))
            yield bucket, (list(page), [degrees[node] for node in page], links, None)

    def begin(self) -> None:
        self.shares: dict[str, int] = defaultdict(int)

    def share(self, bucket: int, page: list[Any]) -> Pairs:
        nodes, degrees, links, ranks = page
        ranks, shares = ranks or [self.first_rank()] * len(nodes), self.shares
        for rank, degree, targets in zip(ranks, degrees, links.split("\r")):
            if targets:
                share = rank // degree
                for target in targets.split("\n"):
                    shares[target] += share
        yield bucket, (nodes, degrees, links, ranks)
        if len(shares) > HELD:
            yield from self.send()

    def send(self) -> Pairs:
        shares = self.shares
        self.begin()
        for bucket, nodes in group(self.buckets_of(shares), shares).items():
            yield bucket, ("\n".join(nodes), list(map(shares.__getitem__, nodes)))

    def collect(self, bucket: int, values: Iterator[list[Any]]) -> Pairs:
        received: dict[str, int] = defaultdict(int)
        pages = spooled(pages_among(values, received), held=10)
        baseline, damping, moved, stranded = self.baseline(), self.options.damping, {}, {}
        for nodes, degrees, links, before in pages:
            ranks = [baseline + int(damping * received[node]) for node in nodes]
            moved.update({node: abs(a - b) for node, a, b in zip(nodes, ranks, before)})
            stranded.update(
                {node: r for node, r, degree in zip(nodes, ranks, degrees) if not degree}
            )
            yield bucket, (nodes, degrees, links, ranks)
        self.add_total("moved", sum(moved.values()))
        self.add_total("stranded", sum(stranded.values()))

    def first_rank(self) -> int:
        return WHOLE // int(self.read_total("nodes"))

    def baseline(self) -> int:
        """Return what every node gets this round: from random jumps, and from dead ends."""
        stranded = self.read_total("stranded") or self.read_total("dead_ends") * self.first_rank()
        damping = self.options.damping
        return int(((1 - damping) * WHOLE + damping * stranded) / self.read_total("nodes"))

    def unpack(self, bucket: int, page: list[Any]) -> Pairs:
        return zip(page[0], page[3])

    def present(self, node: str, ranks: Iterator[int]) -> Pairs:
        yield node, max(ranks) / WHOLE  # it is on several pages if it has many links


def links_by_node(edges: Iterable[str]) -> dict[str, list[str]]:
    names = "\r".join(edges).split("\r")
    return {node: list(filter(None, to)) for node, to in group(names[::2], names[1::2]).items()}


def pages_among(values: Iterable[list[Any]], received: dict[str, int]) -> Iterator[list[Any]]:
    """Yield the pages, and add the other values, which are shares, to *received*."""
    for value in values:
        if len(value) > 2:
            yield value
        else:
            for node, share in zip(value[0].split("\n"), value[1]):
                received[node] += share


if __name__ == "__main__":
    PageRank.run()

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, groupby, repeat
from operator import itemgetter, truediv
from typing import Any

from mrtools.toolkit import batched, in_order, spooled  # isort: skip
from mrjob.step import MRStep

from mrtools.toolkit.spooling import chunks
from streaming_jobs._grouping import group
from streaming_jobs._text import LONGEST_RECORD, DocumentJob

#: How many words of documents a mapper gathers before it passes them on.
HELD = 1_000_000
#: Begins the keys that stand for documents, so that they are counted once each. No word does.
DOCUMENT = "#"


class TfIdf(DocumentJob):
    """Score the words of each document by TF-IDF. Read text; write (name, {word: score}).

    A score is count * (ln((1 + documents) / (1 + documents with the word)) + 1), scaled so that
    a document's squares add up to 1, as in scikit-learn. A document with more than 100,000
    different words goes on in further records.

    Example: mrtools run tfidf letters/
    """

    def steps(self) -> list[MRStep]:
        return [
            MRStep(mapper_init=self.begin, mapper=self.count_words, reducer=self.count_documents),
            MRStep(
                mapper_init=self.hold, mapper=self.weigh, mapper_final=self.send, reducer=self.scale
            ),
        ]

    def begin(self) -> Iterable[tuple[str, Any]]:
        # Even an empty file is a document.
        return () if self.options.by_line else [(DOCUMENT + self.file_name(), [])]

    @batched
    def count_words(self, _: None, lines: Sequence[str]) -> Iterable[tuple[str, Any]]:
        # A word's postings travel as one string, with a name and a count on alternate lines.
        postings: dict[str, list[str]] = defaultdict(list)
        for name, text in self.documents(lines):
            postings[DOCUMENT + name] = []
            counts = Counter(text.split())
            spelt = {count: f"{name}\n{count}" for count in set(counts.values())}
            group(counts, map(spelt.__getitem__, counts.values()), postings)
        return zip(postings, map("\n".join, postings.values()))

    def count_documents(self, word: str, postings: Iterator[str]) -> Iterable[Any]:
        if word.startswith(DOCUMENT):
            self.add_total("documents")
            return ()
        texts = spooled(postings, held=64)
        if sum(map(len, texts)) < 1 << 21:
            names = (text := "\n".join(texts)).split("\n")[::2]
            if len(set(names)) == len(names):  # no document came in pieces
                return [(word, (len(names), text))]
        cells = chain.from_iterable(text.split("\n") for text in texts)
        totals = spooled(summed(in_order(zip(cells, map(int, cells)))))
        return ((word, (len(totals), "\n".join(chunk))) for chunk in chunks(totals, 1000))

    def hold(self) -> None:
        self.held: dict[str, list[str]] = defaultdict(list)
        self.postings = 0

    def weigh(self, word: str, posting: list[Any]) -> Iterable[tuple[str, str]]:
        holders, cells = posting[0], posting[1].split("\n")
        names, counts = cells[::2], cells[1::2]
        spelt = {count: f"{word} {count}/{holders}" for count in set(counts)}
        group(names, map(spelt.__getitem__, counts), self.held)
        self.postings += len(counts)
        return self.send() if self.postings > HELD else ()

    def send(self) -> Iterable[tuple[str, str]]:
        held = self.held
        self.hold()
        return zip(held, map("\n".join, held.values()))

    def scale(self, name: str, texts: Iterator[str]) -> Iterator[Any]:
        postings = in_order(chain.from_iterable(text.split("\n") for text in texts))
        pieces = spooled(map(self.weights, chunks(postings, LONGEST_RECORD)), held=2)
        length = math.hypot(*(math.hypot(*weights) for _, weights in pieces))
        for words, weights in pieces:
            yield name, dict(zip(words, map(truediv, weights, repeat(length))))
            self.write_out(len(words))

    def weights(self, postings: list[str]) -> tuple[list[str], list[float]]:
        cells = " ".join(postings).split()
        return cells[::2], list(map(weigher(self.read_total("documents")), cells[1::2]))


@lru_cache(maxsize=1)
def weigher(documents: int) -> Callable[[str], float]:
    """Return a function from "count/holders" to a weight."""

    @lru_cache(maxsize=100_000)
    def weight(spelt: str) -> float:
        count, holders = map(int, spelt.split("/"))
        return count * (math.log((1 + documents) / (1 + holders)) + 1)

    return weight


def summed(counts: Iterable[tuple[str, int]]) -> Iterator[str]:
    """Yield a posting for each name in sorted (name, count) pairs."""
    for name, pairs in groupby(counts, itemgetter(0)):
        yield f"{name}\n{sum(count for _, count in pairs)}"


if __name__ == "__main__":
    TfIdf.run()

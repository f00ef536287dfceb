"""Documents stay whole, in bundles. Only each bundle's vocabulary is shuffled by word."""

from __future__ import annotations

import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, repeat
from operator import itemgetter, mul, truediv
from typing import Any

from mrtools.toolkit import batched, in_order, spooled  # isort: skip
from mrjob.step import MRStep

from mrtools.task.codecs import Pairs
from mrtools.toolkit.spooling import chunks
from streaming_jobs._grouping import buckets_of, group
from streaming_jobs._text import LONGEST_RECORD, DocumentJob

#: Different words of one document, in order and joined by spaces, and their counts as JSON.
Page = Sequence[str]
#: About how many words a bundle of pages holds, and a bucket of the vocabulary at most.
HELD = 300_000


class TfIdf(DocumentJob):
    """Score the words of each document by TF-IDF. Read text; write (name, {word: score}).

    A score is count * (ln((1 + documents) / (1 + documents with the word)) + 1), scaled so that
    a document's squares add up to 1, as in scikit-learn. A document with more than 100,000
    different words goes on in further records.

    Example: mrtools run tfidf letters/
    """

    def steps(self) -> list[MRStep]:
        return [
            MRStep(mapper_init=self.begin, mapper=self.count_words, reducer=self.make_pages),
            MRStep(
                mapper_init=self.hold,
                mapper=self.bundle,
                mapper_final=self.send,
                reducer=self.answer,
            ),
            MRStep(reducer=self.score),
        ]

    def begin(self) -> Pairs:
        # Even an empty file is a document.
        return () if self.options.by_line else [(self.file_name(), ("", ""))]

    @batched
    def count_words(self, _: None, lines: Sequence[str]) -> Pairs:
        for name, text in self.documents(lines):
            counts = Counter(text.split())
            words = sorted(counts)
            yield name, page_of(words, map(counts.__getitem__, words))

    def make_pages(self, name: str, pieces: Iterator[Page]) -> Pairs:
        self.add_total("documents")
        pages = spooled((piece for piece in pieces if piece[0]), held=8)
        if len(pages) > 1 or any(words.count(" ") >= LONGEST_RECORD for words, _ in pages):
            pages = spooled(merged(pages), held=8)
        for number, (words, counts) in enumerate(pages, len(pages) > 1):
            self.add_total("words", words.count(" ") + 1)
            yield name, (number, words, counts)  # a document's only page is number 0

    def hold(self) -> None:
        self.pages: list[tuple[str, str, str]] = []
        self.vocabulary: Counter[str] = Counter()
        self.words = 0

    def bundle(self, name: str, page: list[Any]) -> Pairs:
        number, words, counts = page
        if number:  # such pages go alone, and so meet again under their document's name
            yield from self.send()
        self.pages.append((name, words, counts))
        self.vocabulary.update(found := words.split())
        self.words += len(found)
        if number or self.words > HELD:
            yield from self.send(number)

    def send(self, number: int = 0) -> Pairs:
        """Pass the bundle on under its first name, and ask how many documents have its words."""
        pages, vocabulary = self.pages, self.vocabulary
        self.hold()
        if pages:
            name, buckets = pages[0][0], int(self.read_total("words")) // HELD + 1
            yield name, (number, "pages", pages)
            for bucket, words in group(buckets_of(vocabulary, buckets), vocabulary).items():
                yield bucket, (name, number, " ".join(words), [vocabulary[word] for word in words])

    def answer(self, key: int | str, values: Iterator[Any]) -> Pairs:
        if isinstance(key, str):
            yield from zip(repeat(key), values)
            return
        questions, documents = spooled(values, held=64), self.read_total("documents")
        holders: dict[str, int] = defaultdict(int)
        for _, _, words, counts in questions:
            for word, count in zip(words.split(), counts):
                holders[word] += count
        rarity = {word: math.log((1 + documents) / (1 + n)) + 1 for word, n in holders.items()}
        for name, number, words, _ in questions:
            yield name, (number, "answer", (words, [rarity[word] for word in words.split()]))

    def score(self, _: str, values: Iterator[Any]) -> Pairs:
        for name, own in groupby(weighed(in_order(values, held=64)), itemgetter(0)):
            pages = spooled(own, held=2)
            length = math.hypot(*(math.hypot(*weights) for _, _, weights in pages))
            for _, words, weights in pages:
                yield name, dict(zip(words, map(truediv, weights, repeat(length))))
                self.write_out(len(words))


def page_of(words: Iterable[str], counts: Iterable[int]) -> Page:
    return " ".join(words), json.dumps(list(counts))


def merged(pieces: Iterable[Page]) -> Iterator[Page]:
    """Yield the pages of a document that came in pieces, or is too long for one."""
    pairs = (pair for words, counts in pieces for pair in zip(words.split(), json.loads(counts)))
    groups = groupby(in_order(pairs), itemgetter(0))
    totals = ((word, sum(count for _, count in own)) for word, own in groups)
    return (page_of(*zip(*chunk)) for chunk in chunks(totals, LONGEST_RECORD))


def weighed(values: Iterable[Any]) -> Iterator[tuple[str, list[str], list[float]]]:
    """Yield each page's name, words and weights. The answers for a bundle come before it."""
    rarity: dict[str, float] = {}
    for _, kind, content in values:
        if kind == "answer":
            rarity.update(zip(content[0].split(), content[1]))
            continue
        for name, text, counts in content:
            words = text.split()
            yield name, words, [*map(mul, json.loads(counts), map(rarity.__getitem__, words))]
        rarity.clear()


if __name__ == "__main__":
    TfIdf.run()

"""Jobs as tutorials write them, on lines of text."""

import heapq
import logging
import random
import re

from mrjob.job import MRJob
from mrjob.step import MRStep

WORD = re.compile(r"[\w']+")
STOP_WORDS = {"a", "and", "in", "of", "or", "the", "to"}
LOWERED = {}
#: All, so that answers can be compared.
SHARE = 1
log = logging.getLogger(__name__)


class Usual(MRJob):
    def configure_args(self):
        super().configure_args()
        self.add_passthru_arg("--kind")

    def steps(self):
        if self.options.kind == "totals":
            return [MRStep(mapper=self.measure, reducer=self.add)]
        if self.options.kind == "stop_words":
            return [MRStep(mapper=self.telling_words, combiner=self.add, reducer=self.add)]
        if self.options.kind == "hooked":
            hooks = {"mapper_init": self.begin, "mapper": self.own_words}
            return [MRStep(**hooks, combiner=self.add, reducer=self.add)]
        if self.options.kind == "whole_files":
            return [MRStep(mapper_raw=self.file_words, combiner=self.add, reducer=self.add)]
        if self.options.kind == "cached":
            return [MRStep(mapper=self.cached_words, combiner=self.add, reducer=self.add)]
        if self.options.kind == "sampled":
            return [MRStep(mapper=self.sampled_words, combiner=self.add, reducer=self.add)]
        if self.options.kind == "per_file":
            return [MRStep(mapper_init=self.begin, mapper=self.tally, mapper_final=self.report)]
        count = MRStep(mapper=self.words, combiner=self.add, reducer=self.rank)
        return [count, MRStep(reducer=self.commonest)]

    def measure(self, _, line):
        yield "chars", len(line)
        yield "words", len(line.split())
        yield "lines", 1

    def words(self, _, line):
        for word in WORD.findall(line):
            yield word.lower(), 1

    def telling_words(self, _, line):
        if "\0" in line:
            log.warning("This may not be text: %r", line)
        for word in WORD.findall(line):
            word = word.lower()
            if word not in STOP_WORDS:
                yield word, 1

    def begin(self):
        self.stop_words = {"a", "and", "in", "of", "or", "the", "to"}
        self.total = 0

    def own_words(self, _, line):
        for word in WORD.findall(line):
            word = word.lower()
            if word not in self.stop_words:
                yield word, 1

    def file_words(self, path, _):
        with open(path, encoding="utf-8") as file:
            for word in WORD.findall(file.read()):
                yield word.lower(), 1

    def cached_words(self, _, line):
        for word in WORD.findall(line):
            if word not in LOWERED:
                LOWERED[word] = word.lower()
            yield LOWERED[word], 1

    def sampled_words(self, _, line):
        if random.random() < SHARE:
            for word in WORD.findall(line):
                yield word.lower(), 1

    def tally(self, _, line):
        self.total += len(line.split())

    def report(self):
        yield "words", self.total

    def add(self, key, counts):
        yield key, sum(counts)

    def rank(self, word, counts):
        yield None, (sum(counts), word)

    def commonest(self, _, ranked):
        for count, word in heapq.nlargest(10, ranked):
            yield word, count


if __name__ == "__main__":
    Usual.run()

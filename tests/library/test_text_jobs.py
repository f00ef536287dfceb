import os
import re
import subprocess
from contextlib import suppress
from itertools import product
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

import mrtools
from streaming_jobs import _text, index, tfidf
from streaming_jobs.grep import literal_in
from streaming_jobs.index import Index
from streaming_jobs.ngrams import Ngrams
from streaming_jobs.tfidf import TfIdf
from streaming_jobs.wordcount import WordCount
from tests.library.support import SPLIT, output, prose, write

TOKENS = {"token_pattern": r"[\w']+"}
SHORT_LINES = ["".join(line) for n in range(4) for line in product("ab .{]", repeat=n)]
SMALL_SPLITS = ["-r", "inline", "-D", f"{SPLIT}=500"]


@given(st.text(st.characters(codec="utf-8") | st.sampled_from("a' \n\x1c\x85Σİ")))
def test_the_fast_way_to_words_agrees_with_the_pattern(text):
    found = [line.split() for line in _text.spaced(text).split("\n")]
    assert found == [_text.WORD.findall(line.lower()) for line in text.split("\n")]


@pytest.mark.parametrize(("job", "n"), [(WordCount, 1), (Ngrams, 1), (Ngrams, 2), (Ngrams, 4)])
def test_counts_agree_with_scikit_learn(job, n):
    vectorizer = CountVectorizer(ngram_range=(n, n), **TOKENS)
    counts = vectorizer.fit_transform(prose()).sum(axis=0).tolist()[0]
    result = mrtools.run(job, prose(), ["-n", n] if job is Ngrams else [])
    assert dict(result) == dict(zip(vectorizer.get_feature_names_out(), counts))


def test_ngrams_leaves_out_rare_runs():
    assert dict(mrtools.run(Ngrams, ["a b c", "a b"], ["--min-count", 2])) == {"a b": 2}


def test_a_subclass_may_map_one_line_at_a_time():
    class LongWords(WordCount):
        def mapper(self, _, line):
            return (pair for pair in super().mapper(_, line) if len(pair[0]) > 2)

    assert dict(mrtools.run(LongWords, ["a gull", "the gull"])) == {"gull": 2, "the": 1}


@pytest.mark.parametrize(
    "flags",
    [["-e", "^the|42 $"], ["-i", "-e", "nine", "-e", "^$"], ["-F", "-e", "! "], ["-v", "-e", "e"]],
)
def test_grep_agrees_with_coreutils(tmp_path, flags):
    path = write(tmp_path, "text", prose())
    syntax = [] if "-F" in flags else ["-E"]
    expected = subprocess.run(["grep", *syntax, *flags, path], capture_output=True, check=True)
    ours = ["--invert" if flag == "-v" else flag for flag in flags]
    assert output("grep", *ours, path, split=300) == expected.stdout.decode()


TOKENS_OF_PATTERNS = [
    *"ab|()?*+.^$ {}]",
    "[ab]",
    "[]|(]",
    "[^]]",
    "{0}",
    "{,2}",
    "\\.",
    "\\b",
    "(?!",
]


@settings(max_examples=1000)
@given(st.lists(st.sampled_from(TOKENS_OF_PATTERNS), max_size=6).map("".join))
def test_a_line_without_a_patterns_literal_never_matches(pattern):
    with suppress(re.error):
        matching = filter(re.compile(pattern).search, SHORT_LINES)
        assert all(literal_in(pattern) in line for line in matching)


def test_the_longest_literal_is_found():
    assert literal_in(r"\b[Ss]hip(s|ping)?\b") == "hip"
    assert literal_in(r"a\.bcd?e") == "a.bc"


def test_grep_explains_a_bad_pattern():
    with pytest.raises(ValueError, match="add -F"):
        output("grep", "-e", "a(")


@pytest.fixture(params=["files", "lines"])
def corpus(request, tmp_path, monkeypatch):
    """Documents by name, and the inputs and options that hold them."""
    monkeypatch.chdir(tmp_path)
    documents = {f"doc {n}.txt": prose(n * 5, seed=n) for n in range(6)}
    if request.param == "files":
        return documents, [write(tmp_path, *item) for item in documents.items()], SMALL_SPLITS
    lines = [f"{name}\t{line}" for name, text in documents.items() for line in text or [""]]
    return documents, write(tmp_path, "all.tsv", lines), [*SMALL_SPLITS, "--by-line"]


def test_index_agrees_with_scikit_learn(corpus):
    documents, inputs, args = corpus
    vectorizer = CountVectorizer(**TOKENS)
    by_word = vectorizer.fit_transform(map("\n".join, documents.values())).T.toarray()
    assert dict(mrtools.run(Index, inputs, args)) == {
        word: [name for name, count in zip(documents, counts) if count]
        for word, counts in zip(vectorizer.get_feature_names_out(), by_word)
    }


def test_tfidf_agrees_with_scikit_learn(corpus):
    documents, inputs, args = corpus
    vectorizer = TfidfVectorizer(**TOKENS)
    scores = vectorizer.fit_transform(map("\n".join, documents.values())).toarray()
    words = vectorizer.get_feature_names_out()
    assert dict(mrtools.run(TfIdf, inputs, args)) == {
        name: pytest.approx({word: score for word, score in zip(words, row) if score})
        for name, row in zip(documents, scores)
        if row.any()
    }


def test_tfidf_does_not_depend_on_pages_or_bundles(monkeypatch):
    lines = [f"doc{n % 9}\t{line}" for n in range(12) for line in prose(n % 3, seed=n)]
    lines += [f"short{n}\tone w{n % 3} one" for n in range(20)]
    expected = dict(mrtools.run(TfIdf, lines, ["--by-line"]))
    monkeypatch.setattr(tfidf, "LONGEST_RECORD", 3)
    monkeypatch.setattr(tfidf, "HELD", 5)
    pages, found = list(mrtools.run(TfIdf, lines, ["--by-line", *SMALL_SPLITS])), {}
    for name, scores in pages:
        found.setdefault(name, {}).update(scores)
    assert max(len(scores) for _, scores in pages) == 3 and len(pages) > len(found)
    assert found == {name: pytest.approx(scores) for name, scores in expected.items()}


def test_a_long_list_of_documents_goes_on_in_further_records(monkeypatch):
    monkeypatch.setattr(index, "LONGEST_RECORD", 2)
    result = mrtools.run(Index, ["c\tx", "a\tx", "b\tx"], ["--by-line", "-r", "inline"])
    assert list(result) == [("x", ["a", "b"]), ("x", ["c"])]


def test_a_line_with_no_name_is_a_bad_record(tmp_path):
    path = write(tmp_path, "docs", ["a\tone", "two"])
    with pytest.raises(mrtools.TaskError, match=r"(?s)a name, a tab.*docs, line 2"):
        output("index", "--by-line", path)


def test_files_elsewhere_keep_their_full_names(tmp_path):
    path = write(tmp_path, "far", ["word"])
    assert not path.is_relative_to(Path.cwd())
    assert dict(mrtools.run(Index, path)) == {"word": [os.fspath(path)]}

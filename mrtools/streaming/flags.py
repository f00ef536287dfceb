"""The command line of hadoop-streaming.jar."""

import re
from collections import defaultdict, deque

from mrtools.errors import MrtoolsError, Warn

_GENERIC = {"D", "conf", "files", "archives", "libjars", "fs", "jt", "tokenCacheFile"}
_SEVERAL_WORDS = {"input", "file"}
_REPEATABLE = {"D", "conf", "cmdenv", "jobconf", "cacheFile", "cacheArchive", *_SEVERAL_WORDS}
_ONE_WORD = {
    *("output", "mapper", "combiner", "reducer", "numReduceTasks", "partitioner", "inputformat"),
    *("outputformat", "inputreader", "io", "cmdenv", "jobconf", "cacheFile", "cacheArchive"),
    *("mapdebug", "reducedebug", "dfs", "additionalconfspec"),
}
_SWITCHES = {"lazyOutput", "verbose", "background", "debug", "inputtagged", "help", "info", "h"}
_WORD = re.compile(r"""'([^']*)'?|"([^"]*)"?|([^ '"]+)""")


class Flags(defaultdict[str, list[str]]):
    """The values of each flag, by its name without the dash."""

    def first(self, name: str) -> str | None:
        return self[name][0] if self[name] else None


def parse_flags(argv: list[str], warn: Warn) -> Flags:
    flags, words, past_generic = Flags(list), deque(argv), False
    while words:
        word = words.popleft()
        if re.match("-D.", word):
            words.appendleft(word[2:])
            word = "-D"
        name = _flag_name(word)
        if name is None:
            raise MrtoolsError(
                f"{word} is not a streaming flag. Quote a command that has spaces, "
                "and see: mrtools streaming -help"
            )
        if name in _GENERIC and past_generic:
            raise MrtoolsError(f"{word} is a generic option. Put it before -input and the rest.")
        past_generic = name not in _GENERIC
        if flags[name] and name not in _REPEATABLE | _SWITCHES:
            warn(f"Hadoop ignores a second {word}.")
        flags[name] += _values(name, words)
    return flags


def _flag_name(word: str) -> str | None:
    name = word.removeprefix("-").removeprefix("-")
    known = name in _GENERIC | _SEVERAL_WORDS | _ONE_WORD | _SWITCHES
    return name if known and word != name else None


def _values(name: str, words: deque[str]) -> list[str]:
    if name in _SWITCHES:
        return ["true"]
    values: list[str] = []
    while words and not _flag_name(words[0]) and (not values or name in _SEVERAL_WORDS):
        if values and words[0].startswith("-"):
            break
        values.append(words.popleft())
    if not values:
        raise MrtoolsError(f"-{name} needs a value.")
    return values


def split_command(command: str) -> tuple[str, ...]:
    """Return a command's words. There is no shell: each quote ends a word, and nothing expands."""
    return tuple(filter(None, map("".join, _WORD.findall(command))))

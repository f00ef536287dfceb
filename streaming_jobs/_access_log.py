"""Apache's and nginx's access logs, read as a table."""

from __future__ import annotations

import re
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from operator import methodcaller

from mrtools.toolkit import BadRecordError, Rows  # isort: skip
from mrtools.errors import Warn
from mrtools.records.lines import decode_text
from mrtools.records.splits import Split
from mrtools.task.codecs import Records
from mrtools.toolkit.formats import BATCH_SIZE, InputFormat, Reject, joined
from mrtools.toolkit.rows import Header

_MONTHS = {name: f"{n:02d}" for n, name in enumerate(
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"], 1
)}  # fmt: skip
_TIME = rf"\d\d/(?:{'|'.join(_MONTHS)})/\d{{4}}:\d\d:\d\d:\d\d [-+]\d{{4}}"
_ANY_TEXT = r'[^"\\]*(?:\\.[^"\\]*)*'
_NOT_A_REQUEST = (
    "This is not a line of the common or combined log format, such as\n"
    '203.0.113.9 - - [10/Oct/2024:13:55:36 +0200] "GET / HTTP/1.1" 200 2326'
)


def _pattern(start: str, request: str, text: str, end: str) -> re.Pattern[str]:
    middle = rf'\[({_TIME})\] "{request}" (\d\d\d) (\d+|-)(?: "({text})" "({text})")?'
    return re.compile(start + middle + end, re.ASCII)


#: Most logs have no escapes, broken requests or extra fields, and are read a block at a time.
_USUAL = _pattern(
    r"(?m)^([^ ]+) - ([^ ]+) ", r'([A-Z]+) ([^ ?"]+)\??([^ "]*) (HTTP/[\d.]+)', r'[^"]*', r"\n"
)
_GROUPS = 11
#: It may begin with a virtual host, as in vhost_combined, and end with further fields.
_GENERAL = _pattern(
    r"\s*(?:[\w.-]+:\d+ (?=\S+ \S+ [^[]))?(\S+) \S+ (.+?) ",
    f"({_ANY_TEXT})",
    _ANY_TEXT,
    r"(?:\s.*)?",
)


def _iso(time: str) -> str:
    return f"{time[7:11]}-{_MONTHS[time[3:6]]}-{time[:2]}T{time[12:20]}{time[21:24]}:{time[24:]}"


def _request(text: str) -> tuple[str, str, str, str]:
    """Return the method, path, query and protocol. What is no request has none."""
    method, _, rest = text.partition(" ")
    if not (method.isalpha() and rest):
        return "", "", "", ""
    target, _, protocol = rest.rpartition(" ")
    if not protocol.startswith("HTTP/"):
        target, protocol = rest, ""
    path, _, query = target.partition("?")
    return method, path, query, protocol


def _or_empty(text: str | None) -> str:
    return "" if text == "-" else text or ""


#: For each column, the group of the pattern that it comes from, and how.
_COLUMNS: dict[str, tuple[int, Callable[[str], str]]] = {
    "ip": (0, str),
    "user": (1, _or_empty),
    "time": (2, _iso),
    "day": (2, lambda time: _iso(time)[:10]),
    "hour": (2, lambda time: _iso(time)[:13]),
    "method": (3, str),
    "path": (4, str),
    "query": (5, str),
    "protocol": (6, str),
    "status": (7, str),
    "bytes": (8, methodcaller("replace", "-", "0")),
    "referer": (9, _or_empty),
    "agent": (10, _or_empty),
}
FIELDS = tuple(_COLUMNS)


class Requests(Rows):
    """Works a column out from its group of the pattern, when it is asked for."""

    def __init__(self, header: Header, count: int, group: Callable[[int], Sequence[str]]) -> None:
        self.header, self._count, self._group = header, count, group

    def __len__(self) -> int:
        return self._count

    def take(self, positions: Sequence[int]) -> Rows:
        def group(number: int) -> list[str]:
            return list(map(self._group(number).__getitem__, positions))

        return Requests(self.header, len(positions), group)

    def column_at(self, position: int) -> Sequence[str]:
        number, convert = _COLUMNS[FIELDS[position]]
        texts = self._group(number)
        return texts if convert is str else list(map(convert, texts))


@cache
def _capturing(wanted: tuple[int, ...]) -> re.Pattern[str]:
    """Return _USUAL with only some of its groups, since each costs a string for every line."""
    first, *rest = re.split(r"\((?!\?)", _USUAL.pattern)
    parts = (("(" if number in wanted else "(?:") + part for number, part in enumerate(rest))
    return re.compile(first + "".join(parts), _USUAL.flags)


def _usual_groups(text: str, count: int, wanted: Iterable[int]) -> dict[int, Sequence[str]]:
    """Return the texts of some groups, or nothing unless all *count* lines are usual."""
    numbers = tuple(sorted(wanted))
    parts, stride = _capturing(numbers).split(text), len(numbers) + 1
    # What split() leaves between the matches is what they missed.
    if len(parts) != stride * count + 1 or any(parts[::stride]):
        return {}
    return {number: parts[place::stride] for place, number in enumerate(numbers, 1)}


class AccessLogs(InputFormat):
    """The common and combined formats, as rows with the columns in FIELDS."""

    def __init__(self, options: Namespace, hint: str = "") -> None:
        self._problem = f"{_NOT_A_REQUEST}\n{hint}".strip()
        self._header = Header("access logs", FIELDS, None, options.verbatim, options.ignore_case)
        #: The groups that the mapper asks for. It shows them on the first batch, which is empty.
        self._wanted: set[int] = set()

    def read(
        self, blocks: Iterator[bytes], split: Split, reject: Reject, warn: Warn
    ) -> Iterator[Records]:
        yield self._records([], self._note_wanted)
        first = 0
        for block in joined(blocks, BATCH_SIZE):
            text, count = decode_text(block), block.count(b"\n")
            yield self._at_once(text, first, count) or self._line_by_line(text, first, reject)
            first += count

    def _note_wanted(self, number: int) -> Sequence[str]:
        self._wanted.add(number)
        return ()

    def _at_once(self, text: str, first: int, count: int) -> Records | None:
        def group(number: int) -> Sequence[str]:
            if number not in groups:
                self._wanted.update(range(_GROUPS))
                groups.update(_usual_groups(text, count, self._wanted))
            return groups[number]

        usual = "\\" not in text and _USUAL.match(text)
        groups = _usual_groups(text, count, self._wanted or [0]) if usual else {}
        return self._records(range(first, first + count), group) if groups else None

    def _line_by_line(self, text: str, first: int, reject: Reject) -> Records:
        matches, numbers = [], []
        for number, line in enumerate(text.split("\n"), first):
            if match := _GENERAL.fullmatch(line):
                ip, user, time, request, *rest = match.groups("")
                matches.append((ip, user, time, *_request(request), *rest))
                numbers.append(number)
            elif line.strip():
                reject(BadRecordError(self._problem), number, line)
        return self._records(numbers, (list(zip(*matches)) or [()] * _GROUPS).__getitem__)

    def _records(self, lines: Sequence[int], group: Callable[[int], Sequence[str]]) -> Records:
        return Records([None] * len(lines), Requests(self._header, len(lines), group), lines)

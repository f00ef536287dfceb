"""A graph as a list of edges."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator

from mrtools.toolkit import BadRecordError  # isort: skip
from mrtools.errors import Warn
from mrtools.records.lines import decode_text
from mrtools.records.splits import Split
from mrtools.task.codecs import Records
from mrtools.toolkit.formats import BATCH_SIZE, InputFormat, Reject, joined

Edge = tuple[str, str]

_HEADER = re.compile(
    r"(source|src|from)[_ ]?(node)?[_ ]?(id)?\n"
    r"(target|dst|dest|destination|to)[_ ]?(node)?[_ ]?(id)?"
    r"|(node|id|vertex)[_ ]?1\n(node|id|vertex)[_ ]?2",
    re.IGNORECASE,
)
_PLAIN = bytes(range(33, 127)).translate(None, b',;"#%')


class Edges(InputFormat):
    """Each line as (source, target). A name alone is a node, and has the target ""."""

    tells_files_apart = True

    def read(
        self, blocks: Iterator[bytes], split: Split, reject: Reject, warn: Warn
    ) -> Iterator[Records]:
        first = 0
        for block in joined(blocks, BATCH_SIZE):
            count = block.count(b"\n")
            edges, lines = _at_once(block, first, count) or _line_by_line(block, first, reject)
            if edges and not (split.start or lines[0]) and _HEADER.fullmatch("\n".join(edges[0])):
                edges, lines = edges[1:], lines[1:]
            yield Records([None] * len(edges), edges, lines)
            first += count


def _at_once(block: bytes, first: int, count: int) -> tuple[list[Edge], list[int]] | None:
    if block.translate(None, _PLAIN) not in (gap * count for gap in (b"\t\n", b" \n", b",\n")):
        return None
    names = block.decode().replace(",", " ").split()
    edges = list(zip(names[::2], names[1::2]))
    return (edges, list(range(first, first + count))) if len(names) == 2 * count else None


def _line_by_line(block: bytes, first: int, reject: Reject) -> tuple[list[Edge], list[int]]:
    edges, lines = [], []
    for number, line in enumerate(decode_text(block).split("\n"), first):
        if line.startswith(("#", "%")) or not line.strip(" \t,;"):
            continue
        source, *targets = _names(line)
        if source and len(targets) <= 1:
            edges.append((source, "".join(targets)))
            lines.append(number)
        else:
            problem = "Expected two names with a tab, a comma or spaces between, and no weight."
            reject(BadRecordError(problem), number, line)
    return edges, lines


def _names(line: str) -> list[str]:
    separator = next((mark for mark in "\t,;" if mark in line), " ")
    cells = next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True))
    names = [cell.strip() for cell in cells]
    return names[:1] + list(filter(None, names[1:]))

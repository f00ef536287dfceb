"""PickleProtocol's lines, without its four method calls and two codec look-ups for each."""

from __future__ import annotations

import codecs
from operator import itemgetter
from pickle import dumps, loads
from typing import Any

_escape = codecs.getencoder("unicode_escape")


def write(key: Any, value: Any) -> bytes:
    spelt_key, spelt_value = dumps(key).decode("latin-1"), dumps(value).decode("latin-1")
    return _escape(spelt_key)[0] + b"\t" + _escape(spelt_value)[0]


def load_lines(block: bytes) -> list[Any]:
    """Return the object on each line."""
    unescaped = map(codecs.escape_decode, block.split(b"\n")[:-1])
    return list(map(loads, map(itemgetter(0), unescaped)))

"""Ready-made load and save functions."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Union

from mrtools.task.codecs import Pair  # isort: skip
from mrjob.protocol import StandardJSONValueProtocol, TextProtocol, TextValueProtocol

from mrtools.errors import MrtoolsError

Name = Union[str, "os.PathLike[str]"]


class Files(NamedTuple):
    """Paths with the protocol that reads them, so that tasks decode them in parallel."""

    paths: list[Path]
    protocol: type


def _loader(protocol: type, paths: Iterable[Name]) -> Callable[[], Files]:
    return partial(Files, list(map(Path, paths)), protocol)


def load_text(*paths: Name) -> Callable[[], Files]:
    """Return a load that gives (None, line) from files, directories or globs."""
    return _loader(TextValueProtocol, paths)


def load_tsv(*paths: Name) -> Callable[[], Files]:
    """Return a load that gives (text before the first tab, text after it)."""
    return _loader(TextProtocol, paths)


def load_json_lines(*paths: Name) -> Callable[[], Files]:
    """Return a load that gives (None, the JSON value on each line)."""
    return _loader(StandardJSONValueProtocol, paths)


def save_text(path: Name) -> Callable[[Iterator[Pair]], Path]:
    """Return a save that writes each value on a line, and returns the path."""
    return partial(_save, Path(path), lambda _, value: _text(value, "\n\r"))


def save_tsv(path: Name) -> Callable[[Iterator[Pair]], Path]:
    """Return a save that writes key, tab, value. What is not text is written as JSON."""
    return partial(_save, Path(path), _tsv_line)


def save_json_lines(path: Name) -> Callable[[Iterator[Pair]], Path]:
    """Return a save that writes {"key": ..., "value": ...} on each line."""
    return partial(_save, Path(path), lambda key, value: _json({"key": key, "value": value}))


_json = json.JSONEncoder(ensure_ascii=False).encode


def _tsv_line(key: Any, value: Any) -> str:
    return _text(key, "\t\n\r") + "\t" + _text(value, "\n\r")


def _text(item: Any, forbidden: str) -> str:
    if not isinstance(item, str):
        return _json(item)
    if not item.isprintable() and any(character in item for character in forbidden):
        raise MrtoolsError(f"{item[:60]!r} holds a tab or a line end. Use save_json_lines.")
    return item


def _save(path: Path, line: Callable[[Any, Any], str], pairs: Iterator[Pair]) -> Path:
    """Write beside *path* and rename, so that a failure leaves any older file whole."""
    unfinished = path.with_name(f".{path.name}.mrtools-{os.getpid()}")
    try:
        with open(unfinished, "w", encoding="utf-8", newline="\n") as file:
            file.writelines(line(key, value) + "\n" for key, value in pairs)
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)
    return path

"""The files that streaming flags put in each task's working directory."""

import glob
import os
from collections.abc import Iterator
from typing import Literal

from mrtools.errors import Warn
from mrtools.plan.steps import Shipped
from mrtools.streaming.flags import Flags, split_command
from mrtools.streaming.inputs import local_path

_UNPACKED = (".jar", ".zip", ".tar", ".tgz", ".tar.gz")


class Shipment:
    def __init__(self, flags: Flags, warn: Warn) -> None:
        self._warn = warn
        self._given_with_file = {os.path.abspath(local_path(path)) for path in flags["file"]}
        files = [*_listed(flags.first("files")), *flags["cacheFile"], *flags["file"]]
        archives = [*_listed(flags.first("archives")), *flags["cacheArchive"]]
        shipped = [
            *(_shipped(f, "file") for f in files),
            *(_shipped(a, "archive") for a in archives),
        ]
        self.files = {item.name: item for item in shipped}

    def command(self, text: str) -> tuple[str, ...]:
        """Return a command's words, and provide any file here that they name."""
        words = list(split_command(text))
        if words and os.path.abspath(words[0]) in self._given_with_file:
            words[0] = os.path.basename(words[0])
        return tuple(map(self._provide, words))

    def _provide(self, word: str) -> str:
        # Hadoop's local mode runs tasks in the launcher's directory, so it finds such a file.
        top = os.path.normpath(word).split(os.sep)[0]
        if os.path.isabs(word) or top in self.files or not os.path.isfile(word):
            return word
        self._warn(f"{word} is not shipped, so a cluster would not find it. Add it to -files.")
        if top == os.pardir:
            return os.path.abspath(word)
        self.files[top] = Shipped("link", os.path.abspath(top), top)
        return word


def _listed(paths: str | None) -> Iterator[str]:
    for path in filter(None, (paths or "").split(",")):
        yield from sorted(glob.glob(local_path(path))) if path.endswith("*") else [path]


def _shipped(text: str, kind: Literal["file", "archive"]) -> Shipped:
    path, _, alias = local_path(text).partition("#")
    path = os.path.abspath(path)
    unpacked = kind == "archive" and path.lower().endswith(_UNPACKED)
    return Shipped("archive" if unpacked else "file", path, os.path.basename(alias or path))

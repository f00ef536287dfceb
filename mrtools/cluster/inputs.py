"""A job's inputs, as its first step is told of them."""

import os
import re
import shutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from mrtools.cluster import paths
from mrtools.cluster.failure import INPUT_MISSING, ClusterError
from mrtools.plan.steps import Step
from mrtools.records.compression import file_chunks
from mrtools.records.inputs import STDIN, InputFile, find_inputs
from mrtools.records.lines import text_start


@dataclass
class Inputs:
    """Local inputs are linked into *folder*, which is to be copied to *uri*."""

    folder: Path
    uri: str
    #: The inputs that are already on the cluster, by their position on the command line.
    globs: dict[int, str] = field(default_factory=dict)
    #: The files that those match, as far as they were listed.
    remote_files: list[str] = field(default_factory=list)
    #: See names.Orders.
    origins: dict[str, tuple[str, int]] = field(default_factory=dict)
    _local: list[InputFile] = field(default_factory=list)

    def add(self, arguments: list[str]) -> None:
        for position, argument in enumerate(arguments):
            if is_on_cluster(argument):
                self.globs[position] = argument
            else:
                self._local += [
                    file._replace(argument=position) for file in find_inputs([argument])
                ]

    def resolve(
        self, position: int, listing: list[str], exists: Callable[[str], bool]
    ) -> list[str]:
        """Return the files of the listing that a remote input means. A literal path wins."""
        typed = self.globs[position]
        literal = paths.files_of(paths.escape(typed), listing)
        files = literal or paths.files_of(typed, listing)
        if not files and not exists(typed):
            raise ClusterError(INPUT_MISSING.format(typed))
        if literal or not files:
            self.globs[position] = paths.escape(typed)
        self.remote_files += files
        return files

    def globs_for(self, step: Step) -> list[str]:
        """Return the values of -input."""
        if step.raw:
            return [f"{self.uri}/manifest"]
        uploaded = [f"{self.uri}/data"] if self._local or not self.globs else []
        return [*uploaded, *self.globs.values()]

    def needs_upload(self, step: Step) -> bool:
        return bool(step.raw or self._local or not self.globs)

    def stage(self, step: Step, stdin: IO[bytes]) -> None:
        """Fill the folder, with names that every file system and locale can take."""
        (self.folder / "data").mkdir(parents=True)
        if not (self._local or self.globs):
            (self.folder / "data" / "_empty").touch()  # S3 has no empty directories
        for number, file in enumerate(self._local):
            suffix = re.search(r"\.[a-z0-9]+$", file.path.lower())
            name = f"data/mrtools-input-{number:06d}{suffix[0] if suffix else ''}"
            _place(file, self.folder / name, stdin)
            origin = "stdin" if file.path == STDIN else f"file://{file.path}"
            self.origins[name] = (origin, file.argument)
            if step.input_format.verify and not step.raw:
                text_start(
                    filter(None, _start_of(file, self.folder / name)), file.path, verify=True
                )
        if step.raw:
            files = [*(f"{self.uri}/{name}" for name in self.origins), *self.remote_files]
            (self.folder / "manifest").write_bytes(b"".join(os.fsencode(f"{f}\n") for f in files))


def is_on_cluster(argument: str) -> bool:
    return paths.is_remote(argument) and not argument.startswith("file://")


def _place(file: InputFile, path: Path, stdin: IO[bytes]) -> None:
    if file.size is not None:
        path.symlink_to(file.path)
    elif file.path == STDIN:
        with path.open("wb") as copy:
            copy.writelines(stdin)
    else:
        with open(file.path, "rb") as pipe, path.open("wb") as copy:
            shutil.copyfileobj(pipe, copy)


def _start_of(file: InputFile, staged: Path) -> Iterable[bytes]:
    return file_chunks(str(staged) if file.size is None else file.path)

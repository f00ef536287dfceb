"""The `hadoop` command. Each call starts a JVM, so each does as much as it can."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import IO, Any

from mrtools.cluster.failure import ClusterError, complaints
from mrtools.cluster.paths import escape, split_uri
from mrtools.records.compression import stream_chunks

_FILE = re.compile(r"^-\S+ .*? \d+ \d{4}-\d\d-\d\d \d\d:\d\d (.+)$", re.MULTILINE)
_NO_SUCH_FILE = re.compile(r"^\w+: `(.*)': No such file or directory$", re.MULTILINE)
_FS_ERROR = re.compile(r"^-?(?:ls|cat|text): .*", re.MULTILINE)
# The log must be there to be read, and Java decodes arguments by the locale.
_ENVIRONMENT = {"HADOOP_ROOT_LOGGER": "INFO,console", "LC_ALL": "C.UTF-8"}
_HOW_TO_NAME_HADOOP = "Put hadoop on the PATH, set HADOOP_HOME, or pass --hadoop-bin."


@dataclass(frozen=True)
class Listing:
    files: list[str]
    #: The globs that matched nothing, not even an empty directory.
    missing: list[str]

    def has(self, path: str) -> bool:
        """Return whether a path exists, given that its escaped form was listed."""
        # Hadoop names what is missing in a normal form, and sometimes without the escapes.
        forms = {split_uri(path)[1], split_uri(escape(path))[1]}
        return forms.isdisjoint(split_uri(glob)[1] for glob in self.missing)


class HadoopClient:
    def __init__(self, binary: list[str]) -> None:
        self.binary = binary

    def require_binary(self) -> None:
        if not shutil.which(self.binary[0]):
            raise ClusterError(f"Cannot find {self.binary[0]}. {_HOW_TO_NAME_HADOOP}")

    def call(self, *args: str) -> None:
        for _ in self.read(*args, missing_ok=False):
            pass

    def read(self, *args: str, missing_ok: bool = True) -> Iterator[bytes]:
        """Yield a command's output."""
        with tempfile.TemporaryFile() as errors:
            yield from self._read(args, errors, missing_ok)

    def ls(self, globs: list[str]) -> Listing:
        """Return every file at or under these globs."""
        with tempfile.TemporaryFile() as errors:
            text = os.fsdecode(b"".join(self._read(("fs", "-ls", "-R", *globs), errors, True)))
            missing = _NO_SUCH_FILE.findall(_text_of(errors))
        return Listing(list(dict.fromkeys(_FILE.findall(text))), missing)

    def follow(self, args: list[str], on_line: Callable[[str], None]) -> int:
        """Run a job and return its exit status. Even if interrupted, pass on its whole log."""
        with self._running(args, stderr=subprocess.STDOUT) as process:
            assert process.stdout
            try:
                for line in process.stdout:
                    on_line(line.decode(errors="replace"))
                return process.wait()
            except BaseException:
                _end(process)
                on_line(process.stdout.read().decode(errors="replace"))
                raise

    def _read(self, args: tuple[str, ...], errors: IO[bytes], missing_ok: bool) -> Iterator[bytes]:
        with self._running([*args], stderr=errors) as process:
            assert process.stdout
            yield from stream_chunks(process.stdout)
            status = process.wait()
        log = _text_of(errors)
        if status and not (missing_ok and _only_found_nothing(log)):
            raise ClusterError(f"`hadoop {' '.join(args[:2])}` failed:\n{complaints(log)}")

    @contextmanager
    def _running(self, args: list[str], stderr: Any) -> Iterator[subprocess.Popen[bytes]]:
        try:
            process = subprocess.Popen(
                [*self.binary, *args],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=stderr,
                env={**os.environ, **_ENVIRONMENT},
                start_new_session=True,  # so that a second Ctrl-C cannot cut our clean-up short
            )
        except OSError as error:
            raise ClusterError(
                f"Cannot run {self.binary[0]}: {error.strerror}. {_HOW_TO_NAME_HADOOP}"
            ) from None
        with process:
            try:
                yield process
            finally:
                _end(process)


def _only_found_nothing(log: str) -> bool:
    errors = _FS_ERROR.findall(log)
    # A name such as log[2027-01] is no valid glob, but may well be a file.
    harmless = (_NO_SUCH_FILE.match(line) or "Illegal file pattern" in line for line in errors)
    return bool(errors) and all(harmless)


def _end(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


def _text_of(file: IO[bytes]) -> str:
    file.seek(0)
    return os.fsdecode(file.read())

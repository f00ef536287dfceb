"""Piping blocks of lines through a command."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from threading import Thread
from typing import IO

from mrtools.errors import MrtoolsError, TaskError
from mrtools.plan.steps import RoleName
from mrtools.records.lines import whole_lines, whole_records, with_lf
from mrtools.signals import uninterrupted
from mrtools.task.context import TaskContext
from mrtools.task.pipes import read_chunks, write_all, write_in_bulk
from mrtools.task.programs import interpreter_for, script_problem

#: Hadoop overlooks a task that stops reading when the rest of the input fits this buffer.
_HADOOP_BUFFER = 128 << 10


class Command:
    """One run of a mapper, combiner or reducer command, or of a pre-filter."""

    def __init__(
        self, context: TaskContext, role: RoleName, argv: Sequence[str], *, is_filter: bool = False
    ) -> None:
        self._context, self._role, self._argv, self._is_filter = context, role, argv, is_filter
        self._stderr_tail: deque[bytes] = deque(maxlen=15)
        self._input_error: BaseException | None = None
        self._sent = 0
        self._cut_short = False

    def pipe(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        """Yield the command's output for *blocks*, and raise if it fails."""
        with ExitStack() as stack:
            with uninterrupted():
                process = self._start()
                stack.callback(_end, process)
            assert process.stdin and process.stdout and process.stderr
            threads = [
                Thread(target=self._feed, args=(blocks, process.stdin), daemon=True),
                Thread(target=self._listen, args=(process.stderr,), daemon=True),
            ]
            for thread in threads:
                thread.start()
            for block in whole_records(read_chunks(process.stdout), f"the {self._role}'s output"):
                if b"\r" in block and block.count(b"\r") != block.count(b"\r\n"):
                    self._context.warn(f"a CR in the {self._role}'s output splits the record.")
                yield with_lf(block)
            for thread in threads:
                thread.join()
            self._judge(process.wait())

    def _start(self) -> subprocess.Popen[bytes]:
        # As on Hadoop, a file in the working directory comes before PATH.
        name = self._argv[0]
        program = os.path.abspath(name) if os.path.isfile(name) else shutil.which(name) or name
        pipe = subprocess.PIPE
        try:
            if problem := script_problem(program):
                raise self._failure(problem)
            return subprocess.Popen(
                [*interpreter_for(program), program, *self._argv[1:]],
                bufsize=0,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
            )
        except FileNotFoundError:
            raise self._failure(
                f"{name} is neither on PATH nor in the task's directory. Ship it with -files."
            ) from None
        except OSError as error:
            raise self._failure(f"{name} cannot be run: {error.strerror}.") from None

    def _feed(self, blocks: Iterable[bytes], stdin: IO[bytes]) -> None:
        try:
            with stdin:
                for block in blocks:
                    self._sent += len(block)
                    # Only past Hadoop's buffer, so that an early exit is noticed as it is there.
                    if self._sent - len(block) <= 4 * _HADOOP_BUFFER < self._sent:
                        write_in_bulk(stdin)
                    self._cut_short |= not write_all(stdin, block)
                    if self._cut_short and self._sent > _HADOOP_BUFFER:
                        break
        except BaseException as error:
            self._input_error = error

    def _listen(self, stderr: IO[bytes]) -> None:
        with stderr, suppress(MrtoolsError):
            for block in whole_lines(read_chunks(stderr), "stderr"):
                self._stderr_tail.extend(self._context.report(block))

    def _judge(self, status: int) -> None:
        if self._input_error:
            raise self._input_error
        if self._is_filter and status in (0, 1):  # grep's way of saying that nothing matched
            return
        ending = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
        if status and self._context.step.properties.flag("stream.non.zero.exit.is.failure", True):
            raise self._failure(f"It {ending}.")
        if status:
            self._context.warn(f"the {self._role} {ending}, and its output was kept.")
        if self._cut_short and self._sent > _HADOOP_BUFFER:
            raise self._failure(
                "It ended before reading all of its input, which fails on Hadoop. "
                "Make it read to the end, as with: cat > /dev/null"
            )
        if self._cut_short:
            self._context.warn(
                f"the {self._role} ended before reading all of its input. "
                "On a larger input that fails."
            )

    def _failure(self, problem: str) -> TaskError:
        context, split = self._context, self._context.split
        what = f"{self._role}'s pre-filter" if self._is_filter else self._role
        lines = [f"{context.title} failed in the {what}: {shlex.join(self._argv)}", problem]
        if self._stderr_tail:
            lines.append("The end of its stderr:")
            lines += ["  " + line.decode(errors="replace").rstrip() for line in self._stderr_tail]
        if split:
            lines.append(
                f"Input: {split.path}, bytes {split.start} to {split.start + split.length}"
            )
        return TaskError("\n".join(lines))


def _end(process: subprocess.Popen[bytes]) -> None:
    assert process.stdout
    process.kill()
    process.wait()
    process.stdout.close()

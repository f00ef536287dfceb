"""What tests in several folders share."""

import sys
import time
from contextlib import contextmanager
from math import inf
from unittest.mock import patch

MRTOOLS = [sys.executable, "-m", "mrtools"]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)


@contextmanager
def accelerated(on=True):
    """Take, or keep off, the paths that are meant for large inputs, whatever the size."""
    with (
        patch.multiple("mrtools.records.acceleration", allowed=on, _on=on, _SMALLEST=1),
        patch("mrtools.records.radix._FEW_ROWS", 1),
        patch("mrtools.task.encoder._EXACT_BYTES", 0),
        patch("mrtools.task.holders._MANY_VALUES", 2),
        patch("mrtools.task.mapping._LARGE_SPLIT", 0),
        patch("mrtools.task.packing._WORTH_IMPORTS", 4),
        patch("mrtools.task.pairs._SAMPLE", 6),
        patch("mrtools.task.script._INPUT_PER_SOURCE", 1e-9 if on else inf),
    ):
        yield

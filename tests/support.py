"""What tests in several folders share."""

import sys
import time
from unittest.mock import patch

MRTOOLS = [sys.executable, "-m", "mrtools"]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)


def accelerated(on=True):
    """Take, or keep off, the paths that are meant for large inputs, whatever the size."""
    return patch.multiple("mrtools.records.acceleration", allowed=on, _SMALLEST=1, PATIENCE=0)

"""What tests in several folders share."""

import sys
import time

MRTOOLS = [sys.executable, "-m", "mrtools"]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)

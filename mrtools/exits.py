"""How a command ends when something goes wrong."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from mrtools.errors import MrtoolsError


@contextmanager
def reporting_failure(status: int = 1) -> Iterator[None]:
    """Turn our errors, signals and a closed pipe into a message and an exit status."""
    try:
        yield
    except BrokenPipeError:
        # Python would otherwise complain as it flushes stdout on the way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        raise SystemExit(141) from None
    except (MrtoolsError, OSError) as error:
        print(f"mrtools: {error}", file=sys.stderr)
        raise SystemExit(status) from None
    except KeyboardInterrupt as interrupt:
        print("mrtools: interrupted.", file=sys.stderr)
        raise SystemExit(128 + getattr(interrupt, "number", 2)) from None


def show_usage(usage: str | None, *, asked: bool) -> int:
    """Print a command's usage, as help or as an error, and return the exit status."""
    print(usage, end="", file=sys.stdout if asked else sys.stderr)
    return 0 if asked else 2

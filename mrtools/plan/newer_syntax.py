"""Finds syntax that the launcher's Python reads and the nodes' does not."""

import ast
import io
import tokenize
from collections.abc import Iterator

from mrtools.errors import MrtoolsError
from mrtools.plan.syntax import quietly


def check_syntax(text: str, file: str, python: str | None) -> None:
    """Refuse *text* if *python*, the nodes' version where that is known, cannot read it."""
    if python is None:
        return
    for line, cause in _too_new(text, int(python.partition(".")[2])):
        raise MrtoolsError(
            f"{file}:{line}: the nodes' Python {python} cannot read this. {cause}. Rewrite it, or "
            "install a newer Python on the nodes and name it: --python-bin python3.X"
        )


def _too_new(text: str, minor: int) -> Iterator[tuple[int | None, str]]:
    try:
        with quietly():
            tree = ast.parse(text, feature_version=(3, minor))
    except SyntaxError as error:
        yield error.lineno, error.msg
        return
    # feature_version lets these two pass.
    for node in ast.walk(tree):
        if minor < 15 and isinstance(node, ast.Import | ast.ImportFrom) and node.is_lazy:
            yield node.lineno, "A lazy import needs Python 3.15"
    for line in _reused_quotes(text) if minor < 12 else ():
        yield line, "An f-string that holds its own kind of quote needs Python 3.12"


def _reused_quotes(text: str) -> Iterator[int]:
    open_quotes: list[str] = []
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        starts_string = token.type in (tokenize.STRING, tokenize.FSTRING_START)
        if starts_string and any(quote in token.string for quote in open_quotes):
            yield token.start[0]
        if token.type == tokenize.FSTRING_START:
            open_quotes.append(token.string.lstrip("fFrR"))
        elif token.type == tokenize.FSTRING_END:
            open_quotes.pop()

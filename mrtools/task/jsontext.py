"""JSON in bulk, spelt exactly as a job's protocol spells it one record at a time."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from mrtools.records.framing import paired, to_block

#: Immutable, and unchanged by a trip through JSON.
SCALARS = frozenset({str, int, float, bool, type(None)})
_MAPPINGS = frozenset({dict, defaultdict, Counter})
_MARK = "\0"


class Json:
    """One JSON library."""

    def __init__(
        self,
        dumps: Callable[[Any], str],
        loads: Callable[[str | bytes], Any],
        dump_str: Callable[[str], str],
        pieces: Callable[[Any, int], Iterable[str]] | None = None,
    ) -> None:
        #: As dumps, but not yet joined. For the standard library that saves a Python call.
        self.pieces = pieces or (lambda value, _: (dumps(value),))
        self.dumps, self.loads, self.dump_str = dumps, loads, dump_str
        self._mark = dumps(_MARK)
        self._between = dumps([0, _MARK, 0])[2:-2]
        self._between_strings = dumps(["", ""])[2:-2]
        self._unescaped = bytes(code for code in range(128) if len(dump_str(chr(code))) == 3)

    @property
    def is_slow_in_bulk(self) -> bool:
        """Whether to encode a dict on the spot, and not copy it to encode many in one call."""
        return True

    def collect(self, pairs: Iterable[Any], keys: list[Any], values: list[Any]) -> None:
        """Append each key and value as decoding would give it, though a list may be a tuple.

        This is the innermost loop of a hook that is not inlined, so common types make no call.
        """
        snapshot, scalars = self.snapshot, SCALARS
        for key, value in pairs:
            if type(key) is not str:
                if type(key) is tuple or type(key) is list:
                    for part in key:
                        if type(part) not in scalars:
                            key = snapshot(key)
                            break
                    else:
                        key = key if type(key) is tuple else [*key]
                elif type(key) not in scalars:
                    key = snapshot(key)
            if type(value) is int:
                pass
            elif type(value) is tuple:
                for part in value:
                    if type(part) not in scalars:
                        value = snapshot(value)
                        break
            elif type(value) is dict:
                for name, part in value.items():
                    if type(name) is not str or type(part) not in scalars:
                        value = snapshot(value)
                        break
                else:
                    value = value.copy()
            elif type(value) not in scalars:
                value = snapshot(value)
            keys.append(key)
            values.append(value)

    def snapshot(self, value: Any) -> Any:
        """Return what loads(dumps(value)) would, sharing nothing mutable with *value*."""
        kind = type(value)
        if kind is tuple or kind is list:
            for item in value:
                if type(item) not in SCALARS:
                    return [x if type(x) in SCALARS else self.snapshot(x) for x in value]
            return [*value]
        if kind in _MAPPINGS:
            copy = dict(value)
            for name, item in copy.items():
                if type(name) is not str:
                    break
                if type(item) not in SCALARS:
                    copy[name] = self.snapshot(item)
            else:
                return copy
        return self.loads(self.dumps(value))

    def dump_all(self, items: Sequence[Any]) -> list[str]:
        """Return the text of each item, from one call of the encoder where that is safe."""
        kinds = set(map(type, items))
        if kinds <= {str}:
            return list(map(self.dump_str, items))
        if kinds == {int}:
            return list(map(repr, items))
        if kinds <= {tuple, list} and (texts := self._dump_rows_of_text(items)):
            return texts
        marked: list[Any] = [_MARK] * (2 * len(items) - 1)
        marked[::2] = items
        text = self.dumps(marked)
        if text.count(self._mark) != len(items) - 1:  # the data holds the mark itself
            return list(map(self.dumps, items))
        return text[1:-1].split(self._between)

    def _dump_rows_of_text(self, rows: Sequence[Any]) -> list[str] | None:
        """Return the text of rows of strings by joining them, if none needs an escape."""
        try:
            text = '["' + '"]\n["'.join(map(self._between_strings.join, rows)) + '"]'
        except TypeError:
            return None
        ours = 2 * sum(map(len, rows)) + len(rows) - 1  # quotes and line ends
        if text.isascii() and len(text.encode().translate(None, self._unescaped)) == ours:
            return text.split("\n")
        return None

    def dump_lines(self, keys: list[Any] | None, values: list[Any], *, exact: bool = True) -> bytes:
        """Return a line for each value, after its key and a tab if there are *keys*.

        Unless *exact*, a value may be spelt in any way that decodes the same.
        """
        texts = self.dump_all(values)
        return paired(self.dump_all(keys), texts) if keys else to_block(texts)

    def load_lines(self, block: bytes) -> list[Any]:
        """Return the value on each line. Raises ValueError for a bad one."""
        text = block[:-1].replace(b"\n", b",\n")
        values: list[Any] = self._load_array(b"[%b]" % text)
        if len(values) != len(text) - len(block) + 2:
            raise ValueError("a line does not hold exactly one JSON value")
        return values

    def _load_array(self, data: bytes) -> Any:
        return self.loads(data.decode())

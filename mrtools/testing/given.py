"""From what a test gives one mapper to the records that its task reads."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from mrtools import api
from mrtools.records.compression import file_chunks
from mrtools.records.inputs import find_inputs
from mrtools.records.lines import text_start, whole_lines
from mrtools.toolkit.csv_input import Csv
from mrtools.toolkit.csv_output import spell_cell, spell_row
from mrtools.toolkit.formats import InputFormat, JsonLines


def records_in(data: Any) -> list[Any]:
    """Return the items of *data*, or the lines of the files that it names."""
    data = api.settled(data)
    paths = api.as_paths(data)
    return list(data if paths is None else _lines_of(paths))


def _lines_of(paths: list[str]) -> Iterator[bytes]:
    for path in (file.path for file in find_inputs(paths)):
        for block in text_start(whole_lines(file_chunks(path), path), path, verify=True):
            yield from block.splitlines()


def spelt(records: list[Any], input_format: InputFormat | None) -> list[Any]:
    """Return lines and pairs, with rows and JSON values as the lines that the format reads."""
    values = [record[-1] if _is_pair(record) else record for record in records]
    if isinstance(input_format, JsonLines):
        return [value if _is_line(value) else json.dumps(value) for value in values]
    if isinstance(input_format, Csv) and values and all(isinstance(v, Mapping) for v in values):
        return _table(values, input_format)
    for record in records:
        if not (_is_line(record) or _is_pair(record)):
            raise TypeError(f"Expected lines or (key, value) pairs, but found {record!r}.")
    return records


def _table(rows: Sequence[Mapping[str, Any]], table: Csv) -> list[str]:
    names = table.columns or list(dict.fromkeys(name for row in rows for name in row))
    header = [] if table.columns else [names]
    body = [[spell_cell(row.get(name)) for name in names] for row in rows]
    delimiter = table.delimiter or ","
    lines = [
        spell_row(cells, delimiter, verbatim=table.verbatim)
        if table.quotes
        else delimiter.join(cells)
        for cells in [*header, *body]
    ]
    return [""] * (table.skip_lines or 0) + lines


def _is_line(record: object) -> bool:
    return isinstance(record, (str, bytes))


def _is_pair(record: object) -> bool:
    return isinstance(record, (tuple, list)) and len(record) == 2

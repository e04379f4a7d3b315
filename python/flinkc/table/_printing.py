"""Results as Flink prints them."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from flinkc import _native
from flinkc.common.types import KINDS

_WIDTHS = {"BOOLEAN": 5, "TINYINT": 4, "SMALLINT": 6, "INT": 11, "BIGINT": 20, "DATE": 10}
_CLOCKS = {"TIME": 8, "TIMESTAMP": 19, "TIMESTAMP_LTZ": 19}


def _width(text: str) -> int:
    return len(text) if text.isascii() else sum(1 + (unicodedata.east_asian_width(it) in "WF") for it in text)


def _printable(text: str) -> str:
    return text if text.isprintable() else "".join(it if it.isprintable() else repr(it)[1:-1] for it in text)


def _cell(text: str, width: int) -> str:
    if _width(text) > width:
        text = text[: max(width - 3, 0)]
        while _width(text) > max(width - 3, 0):
            text = text[:-1]
        text += "..."
    return " " * (width - _width(text)) + text


def _width_of_type(description: Sequence[Any], most: int) -> int:
    name, _, *parameters = description
    if name in _CLOCKS:
        return _CLOCKS[name] + (parameters[0] and max(parameters[0], 3) + 1)
    return int(parameters[0] + 2 if name == "DECIMAL" else _WIDTHS.get(name, most))


def rows_of(batches: Iterable[_native.Batch], null: str, with_kinds: bool = False) -> Iterator[list[str]]:
    for batch in batches:
        for kind, *cells in zip(batch.kinds(), *batch.texts(), strict=True):
            yield [str(KINDS[kind])] * with_kinds + [null if cell is None else cell for cell in cells]


def grid(names: list[str], rows: Iterable[list[str]], widths: list[int] | None = None) -> Iterator[str]:
    """The lines of a table. Without `widths` it waits for all rows, and fits them."""
    names, rows = [*map(_printable, names)], ([*map(_printable, row)] for row in rows)
    if widths is None:
        rows = list(rows)
        widths = [max(map(_width, column)) for column in zip(names, *rows, strict=True)]
    widths = [max(width, _width(name)) for width, name in zip(widths, names, strict=True)]
    border, count = "+" + "+".join("-" * (width + 2) for width in widths) + "+", 0
    for count, row in enumerate(rows, 1):
        if count == 1:
            yield from (border, f"| {' | '.join(map(_cell, names, widths))} |", border)
        yield f"| {' | '.join(map(_cell, row, widths))} |"
    yield f"{border}\n{count} row{'s' * (count > 1)} in set" if count else "Empty set"


def result_lines(job: _native.Job, batches: Iterable[_native.Batch], most: int) -> Iterator[str]:
    """A query's columns are as wide as their types, up to `most`, so that its rows can be shown as they come."""
    columns, with_kinds = job.columns or [], not job.is_batch
    names = [name for name, _, _ in columns]
    if job.is_listing:
        return grid(names, rows_of(batches, ""))
    widths = [max(_width_of_type(description, most), len("<NULL>")) for _, description, _ in columns]
    return grid(["op"] * with_kinds + names, rows_of(batches, "<NULL>", with_kinds), [2] * with_kinds + widths)

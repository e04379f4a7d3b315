"""The ways to look at a frame's rows."""

from __future__ import annotations

import html
from collections.abc import Iterable, Iterator
from typing import Any, NoReturn

from flinkc import _native
from flinkc._calls import require
from flinkc.common.types import KINDS, Row
from flinkc.table import Table
from flinkc.table._printing import grid, rows_of
from flinkc.table._running import Job
from flinkc.table.expressions import col
from flinkc.table.table_result import CloseableIterator, collected

# How long, and for how many changes, a look at an endless query lasts unless the caller says.
GLANCE_SECONDS, GLANCE_CHANGES = 2.0, 100_000
_NUMBERS = ("TINYINT", "SMALLINT", "INT", "BIGINT", "FLOAT", "DOUBLE", "DECIMAL")


def _as_dict(names: list[str], values: Iterable[Any]) -> dict[str, Any]:
    return dict(zip(names, values, strict=True))


def _kind_field(job: Job, is_wanted: bool, name: str) -> str | None:
    if is_wanted and name in job.names:
        raise ValueError(f"the frame has a column {name!r}; choose another row_kind_field")
    return name if is_wanted else None


def _dicts(job: Job, batches: Iterable[_native.Batch], kind_field: str | None = None) -> Iterator[dict[str, Any]]:
    names = job.names if kind_field is None else [*job.names, kind_field]
    for batch in batches:
        kinds = [] if kind_field is None else [[str(KINDS[kind]) for kind in batch.kinds()]]
        yield from (_as_dict(names, row) for row in zip(*batch.columns(_as_dict, False), *kinds, strict=True))


def _columns(job: Job, batches: list[_native.Batch], batch_format: str, kind_field: str | None) -> Any:
    table, pyarrow = job.to_arrow(batches), require("pyarrow")
    if kind_field is not None:
        kinds = [str(KINDS[kind]) for batch in batches for kind in batch.kinds()]
        table = table.append_column(kind_field, pyarrow.array(kinds, pyarrow.string()))
    return table.to_pandas() if batch_format == "pandas" else table.combine_chunks()


def _regrouped(batches: Iterable[_native.Batch], size: int) -> Iterator[list[_native.Batch]]:
    """Lists of batches that have `size` rows together, but for the last."""
    group, missing = list[_native.Batch](), size
    for batch in batches:
        while batch:
            group.append(batch.slice(0, missing))
            batch, missing = batch.slice(missing, len(batch)), missing - len(group[-1])
            if not missing:
                yield group
                group, missing = [], size
    if group:
        yield group


def check_format(batch_format: str) -> str:
    if batch_format not in ("pandas", "arrow", "pyarrow"):
        raise ValueError(f"batch_format is {batch_format!r}, and must be 'pandas', 'arrow' or 'pyarrow'")
    return batch_format


def _check_count(name: str, count: int, least: int) -> None:
    if not isinstance(count, int) or count < least:
        raise ValueError(f"{name} is {count!r}, and must be a whole number from {least}")


class Results:
    """Each of these runs the query anew."""

    _table: Table

    def to_table(self) -> Table:
        return self._table

    def explain(self) -> str:
        """The logical and the physical plan."""
        return self._table.explain()

    def collect(self) -> list[Row]:
        """Every change of a query that ends."""
        job = self._table._compile().require_end("collect")
        return list(collected(job.changes(), job.names))

    def to_pandas(self) -> Any:
        """The final rows of a query that ends."""
        return self._table.to_pandas()

    def to_arrow(self) -> Any:
        return self._table.to_arrow()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._table.__arrow_c_stream__(requested_schema)

    def __iter__(self) -> NoReturn:
        raise TypeError("a frame is a query, and holds no rows; use iter_rows() or to_list()")

    def iter_rows(
        self, *, include_row_kind: bool = False, row_kind_field: str = "__row_kind__"
    ) -> CloseableIterator[dict[str, Any]]:
        """Each change as it is produced. Its kind is "+I", "-U", "+U" or "-D"."""
        job = self._table._compile()
        field = _kind_field(job, include_row_kind, row_kind_field)
        return CloseableIterator._of_run(job.start(), lambda batches: _dicts(job, batches, field))

    def iter_batches(
        self,
        *,
        batch_size: int = 1000,
        batch_format: str = "pandas",
        include_row_kind: bool = False,
        row_kind_field: str = "__row_kind__",
    ) -> CloseableIterator[Any]:
        """The same as frames of pandas or tables of pyarrow. Each but the last waits until it is full."""
        _check_count("batch_size", batch_size, 1)
        job, batch_format = self._table._compile(), check_format(batch_format)
        field = _kind_field(job, include_row_kind, row_kind_field)
        return CloseableIterator._of_run(
            job.start(),
            lambda batches: (_columns(job, it, batch_format, field) for it in _regrouped(batches, batch_size)),
        )

    def take(
        self,
        n: int,
        *,
        timeout: float | None = None,
        include_row_kind: bool = False,
        row_kind_field: str = "__row_kind__",
    ) -> list[dict[str, Any]]:
        """The first `n` changes, or those that have come within `timeout` seconds."""
        _check_count("n", n, 0)
        job = self._table._compile()
        return list(_dicts(job, job.changes(timeout, n), _kind_field(job, include_row_kind, row_kind_field)))

    def take_batch(
        self,
        n: int,
        *,
        timeout: float | None = None,
        batch_format: str = "pandas",
        include_row_kind: bool = False,
        row_kind_field: str = "__row_kind__",
    ) -> Any:
        """The same as one frame of pandas or table of pyarrow."""
        _check_count("n", n, 0)
        job, batch_format = self._table._compile(), check_format(batch_format)
        field = _kind_field(job, include_row_kind, row_kind_field)
        return _columns(job, list(job.changes(timeout, n)), batch_format, field)

    def _glance(self, n: int | None, timeout: float | None) -> tuple[Job, list[_native.Batch]]:
        """The first `n` rows of the result when the query ends, or else after a while."""
        job = self._table._compile()
        is_cut_short = timeout is None and not job.native.is_bounded
        most = n if n is not None and not job.native.is_updating else None
        if is_cut_short and not job.native.is_updating:
            most = GLANCE_CHANGES if most is None else most
        batches = job.final_rows(GLANCE_SECONDS if is_cut_short else timeout, most)
        return job, batches if n is None else next(_regrouped(batches, n), []) if n else []

    def snapshot(self, *, timeout: float | None = None) -> list[dict[str, Any]]:
        """The rows that the changes add up to: at the end, or after `timeout` seconds. An endless query gets 2."""
        return self.to_list(timeout=timeout)

    def to_list(self, n: int | None = None, *, timeout: float | None = None) -> list[dict[str, Any]]:
        """The first `n` rows of a `snapshot`, or all."""
        return list(_dicts(*self._glance(n, timeout)))

    def _text(self, n: int, timeout: float | None) -> tuple[list[str], list[list[str]]]:
        job, batches = self._glance(n, timeout)
        return job.names, list(rows_of(batches, "NULL"))

    def show(self, n: int = 20, *, timeout: float | None = None) -> None:
        """Prints the first `n` rows of a `snapshot`."""
        print("\n".join(grid(*self._text(n, timeout))))

    def describe(self, *, timeout: float | None = None) -> list[dict[str, Any]]:
        """For each column of a `snapshot`: its type, its counts of values and of NULLs, and its range.

        A column of numbers also has its mean and its standard deviation.
        """
        columns, measures = _native.columns(self._table._value), {}
        for name, (kind, *_), _ in columns:
            value = col(name)
            measures[name, "count"], measures[name, "null_count"] = value.count, col("*").count - value.count
            if kind not in ("ARRAY", "MAP", "MULTISET", "ROW"):
                measures[name, "min"], measures[name, "max"] = value.min, value.max
            if kind in _NUMBERS:
                measures[name, "mean"], measures[name, "std"] = (
                    value.cast("DOUBLE").avg,
                    value.cast("DOUBLE").stddev_samp,
                )
        summary = Results()
        summary._table = self._table.select(*measures.values())
        found = dict(zip(measures, next(iter(summary.snapshot(timeout=timeout)), {}).values(), strict=False))
        defaults = {"count": 0, "null_count": 0, "mean": None, "std": None, "min": None, "max": None}
        return [
            {
                "column": name,
                "type": type_name,
                **{key: found.get((name, key), default) for key, default in defaults.items()},
            }
            for name, _, type_name in columns
        ]

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> dict[str, str]:
        names, rows = self._text(20, None)

        def line(tag: str, cells: list[str]) -> str:
            return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"

        table = (
            f"<table><thead>{line('th', names)}</thead><tbody>{''.join(line('td', it) for it in rows)}</tbody></table>"
        )
        return {"text/plain": "\n".join(grid(names, rows)), "text/html": table}

    def _repr_html_(self) -> str:
        return self._repr_mimebundle_()["text/html"]

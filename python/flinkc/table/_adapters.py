"""Between the engine, which has batches, and the forms that users' functions take."""

from __future__ import annotations

import contextlib
import inspect
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from flinkc import _native
from flinkc._calls import require
from flinkc.common.types import KINDS, Row, RowKind
from flinkc.table.types import DataType, RowType

_NO_LIMIT = 2**62
_AWAITED_AT_ONCE = 100


@dataclass(frozen=True)
class Form:
    """How a function is called."""

    # "general" for values, or "pandas" or "arrow" for columns.
    func_type: str = "general"
    # If set, it takes one whole row, with these names.
    row_names: tuple[str, ...] | None = None
    # Whether a row is a dictionary, as in the DataFrame API.
    uses_dicts: bool = False
    concurrency: int | None = None
    batch_size: int | None = None
    max_batch_bytes: int | None = None

    def make_row(self, names: list[str], values: list[Any]) -> Any:
        return dict(zip(names, values, strict=True)) if self.uses_dicts else Row._make(names, values)

    def values(self, batch: _native.Batch) -> list[list[Any]]:
        """Each argument's values."""
        columns = batch.columns(self.make_row, False)
        if self.row_names is None:
            return columns
        names = list(self.row_names)
        return [[self.make_row(names, list(row)) for row in zip(*columns, strict=True)]]

    def columns(self, table: Any) -> list[Any]:
        """Each argument, given a table of Arrow."""
        if self.row_names is not None and not self.uses_dicts:
            return [table.rename_columns(self.row_names).to_pandas()]
        columns = [it.to_pandas() if self.func_type == "pandas" else it.combine_chunks() for it in table.columns]
        return columns if self.row_names is None else [dict(zip(self.row_names, columns, strict=True))]


class Adapter:
    """Opens its function for the first job that uses it, and closes it after the last."""

    def __init__(self, function: Any, form: Form) -> None:
        self._function, self._form = function, form
        self._lock, self._jobs, self._context = threading.Lock(), 0, None
        self._opened: dict[int, Any] = {}

    def enter(self, context: Any) -> None:
        with self._lock:
            self._jobs, self._context = self._jobs + 1, context

    def leave(self) -> None:
        with self._lock:
            self._jobs -= 1
            while not self._jobs and self._opened:
                getattr(self._opened.popitem()[1], "close", lambda: None)()

    def _instance(self) -> Any:
        """A class is built once for each thread that calls it. Any other function serves all."""
        key = threading.get_ident() if inspect.isclass(self._function) else 0
        if key not in self._opened:
            # Threads load their models side by side.
            with contextlib.nullcontext() if key else self._lock:
                if key not in self._opened:
                    instance = self._function() if key else self._function
                    if hasattr(instance, "is_deterministic"):
                        instance.open(self._context)
                    self._opened[key] = instance
        return self._opened[key]

    def _callable(self) -> Any:
        instance = self._instance()
        return getattr(instance, "eval", instance)


class ScalarAdapter(Adapter):
    """Gives the results of a batch in parts: lists, or tables of Arrow with one column."""

    def __init__(self, function: Any, form: Form, result_type: DataType, name: str) -> None:
        super().__init__(function, form)
        self._result_type, self._name = result_type, name
        self._pool: Any = None
        body = getattr(function, "eval", function)
        self._is_async = inspect.iscoroutinefunction(body) or inspect.iscoroutinefunction(body.__call__)
        self.wanted_rows = form.batch_size and form.batch_size * (form.concurrency or 1)

    def leave(self) -> None:
        if self._jobs == 1 and self._pool is not None:
            self._pool.shutdown()
            self._pool = None
        super().leave()

    def call(self, batch: _native.Batch) -> list[Any]:
        threads = 1 if self._is_async else self._form.concurrency or 1
        parts = batch.split(self._form.batch_size or -(-len(batch) // threads), self._form.max_batch_bytes or _NO_LIMIT)
        compute = self._of_rows if self._form.func_type == "general" else self._of_columns
        if threads == 1:
            return list(map(compute, parts))
        with self._lock:
            self._pool = self._pool or require("concurrent.futures").ThreadPoolExecutor(threads, "flinkc-function")
        return list(self._pool.map(compute, parts))

    def _of_rows(self, batch: _native.Batch) -> list[Any]:
        function, arguments = self._callable(), self._form.values(batch)
        results: Any = map(function, *arguments) if arguments else (function() for _ in range(len(batch)))
        results = self._awaited(results) if self._is_async else list(results)
        # `map` takes a function's StopIteration for its own end.
        if len(results) < len(batch):
            raise RuntimeError(f"`{self._name}` raised StopIteration")
        return list(results)

    def _awaited(self, calls: Iterable[Any]) -> list[Any]:
        asyncio = require("asyncio")

        async def gather() -> list[Any]:
            pending, results = enumerate(calls), {}

            async def work() -> None:
                for position, call in pending:
                    results[position] = await call

            await asyncio.gather(*(work() for _ in range(self._form.concurrency or _AWAITED_AT_ONCE)))
            return [results[position] for position in range(len(results))]

        return list(asyncio.run(gather()))

    def _of_columns(self, batch: _native.Batch) -> Any:
        pyarrow = require("pyarrow")
        result = self._callable()(*self._form.columns(pyarrow.table(batch)))
        result = self._awaited([result])[0] if self._is_async else result
        if isinstance(self._result_type, RowType) and (isinstance(result, dict) or hasattr(result, "columns")):
            names = self._result_type.field_names()
            result = pyarrow.StructArray.from_arrays([_to_array(it) for it in _fields(result, names)], names)
        column = _to_array(result)
        if len(column) != len(batch):
            raise ValueError(f"`{self._name}` returned {len(column)} rows for {len(batch)}; return one for each")
        # pandas has only floats for integers that may be missing.
        if pyarrow.types.is_floating(column.type) and str(self._result_type).endswith("INT"):
            try:
                column = column.cast(pyarrow.int64())
            except pyarrow.ArrowInvalid as error:
                raise ValueError(f"the result of `{self._name}`: {error}") from None
        return pyarrow.table([column], ["result"])


def _fields(result: Any, names: list[str]) -> list[Any]:
    """The columns of a result by their names if it has those, and else by position."""
    if hasattr(result, "iloc"):
        given = [(name, result.iloc[:, at]) for at, name in enumerate(result.columns)]
    else:
        given = list(
            result.items() if isinstance(result, dict) else zip(result.column_names, result.columns, strict=True)
        )
    if {name for name, _ in given} == set(names):
        return [dict(given)[name] for name in names]
    if isinstance(result, dict) or len(given) != len(names):
        raise ValueError(f"a function returned the columns {[name for name, _ in given]}, and not {names}")
    return [column for _, column in given]


def _to_array(column: Any) -> Any:
    pyarrow = require("pyarrow")
    array = (
        column if isinstance(column, pyarrow.Array | pyarrow.ChunkedArray) else pyarrow.array(column, from_pandas=True)
    )
    return array.combine_chunks() if isinstance(array, pyarrow.ChunkedArray) else array


def as_rows(emitted: Any, width: int) -> list[Any]:
    """What a table function gives: an iterable of rows, one row, or None. A row of one column may be its value."""
    is_one_row = isinstance(emitted, Row | tuple | dict | str | bytes) or not isinstance(emitted, Iterable)
    rows = [] if emitted is None else [emitted] if is_one_row else emitted
    return [(row,) if width == 1 and not isinstance(row, Row | tuple | dict) else row for row in rows]


class TableAdapter(ScalarAdapter):
    """To the engine, a table function gives an array of rows."""

    def _of_rows(self, batch: _native.Batch) -> list[Any]:
        assert isinstance(self._result_type, RowType)
        return [as_rows(emitted, len(self._result_type)) for emitted in super()._of_rows(batch)]


class AggregateAdapter(Adapter):
    """`width` is that of the rows of a table aggregate."""

    def __init__(self, function: Any, form: Form, has: Callable[[str], bool], width: int | None) -> None:
        super().__init__(function, form)
        self.retracts, self.merges, self._width = has("retract"), has("merge"), width

    def create(self) -> Any:
        return self._instance().create_accumulator()

    def fold(self, accumulator: Any, batch: _native.Batch) -> None:
        function = self._instance()
        for kind, *arguments in zip(batch.kinds(), *self._form.values(batch), strict=True):
            (function.accumulate if KINDS[kind] is RowKind.INSERT else function.retract)(accumulator, *arguments)

    def merge(self, accumulator: Any, other: Any) -> None:
        self._instance().merge(accumulator, [other])

    def value(self, accumulator: Any) -> Any:
        if self._width is None:
            return self._instance().get_value(accumulator)
        return as_rows(self._instance().emit_value(accumulator), self._width)


class ColumnsAggregateAdapter(Adapter):
    """A function of all of a group's rows at once. Its accumulator is Arrow's schema, and then those rows."""

    retracts = merges = True

    def create(self) -> list[Any]:
        return [None]

    def fold(self, rows: list[Any], batch: _native.Batch) -> None:
        rows[0] = rows[0] or require("pyarrow").table(batch.slice(0, 0)).schema
        for kind, *row in zip(batch.kinds(), *batch.columns(Form(uses_dicts=True).make_row, False), strict=True):
            if KINDS[kind] is RowKind.INSERT:
                rows.append(row)
            else:
                # NaN equals nothing, but prints as itself.
                del rows[next(at for at, other in enumerate(rows) if other == row or repr(other) == repr(row))]

    def merge(self, rows: list[Any], other: list[Any]) -> None:
        rows[0] = rows[0] or other[0]
        rows.extend(other[1:])

    def value(self, rows: list[Any]) -> Any:
        if len(rows) == 1:
            return None
        pyarrow, function = require("pyarrow"), self._callable()
        columns = [
            pyarrow.array(values, field.type)
            for values, field in zip(zip(*rows[1:], strict=True), rows[0], strict=True)
        ]
        arguments = self._form.columns(pyarrow.table(columns, schema=rows[0]))
        if hasattr(function, "accumulate"):
            accumulator = function.create_accumulator()
            function.accumulate(accumulator, *arguments)
            return function.get_value(accumulator)
        result = function(*arguments)
        return result.as_py() if isinstance(result, pyarrow.Scalar) else result

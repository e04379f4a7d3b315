"""Frames of data in memory, and of SQL."""

from __future__ import annotations

import builtins
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from flinkc._calls import caller
from flinkc.dataframe.datatype import DataType
from flinkc.dataframe.environment import get_or_create_table_environment
from flinkc.dataframe.frame import DataFrame
from flinkc.table import DataTypes, Expression, Schema, Table, TableDescriptor
from flinkc.table._inference import infer_row
from flinkc.table.expressions import col, lit
from flinkc.table.table_environment import apply_schema, pandas_to_arrow
from flinkc.table.types import LocalZonedTimestampType, RowType, TimestampType
from flinkc.table.udf import UserDefinedFunctionWrapper

# Names for the columns, or names with types.
Names: TypeAlias = Sequence[str] | Mapping[str, object]
Computed: TypeAlias = Mapping[str, Expression | str]
# The column of the event time, and the watermark that a row gives.
Watermark: TypeAlias = tuple[str, Expression | str]


def additions(computed_columns: Computed | None, watermark: Watermark | None) -> Schema:
    added = Schema()
    for name, value in (computed_columns or {}).items():
        added.column_by_expression(name, value)
    return added if watermark is None else added.watermark(*watermark)


def _row_type(schema: Mapping[str, object]) -> RowType:
    row_type = DataType.struct(schema)._table_type
    assert isinstance(row_type, RowType)
    return row_type


def _with_event_time(row_type: RowType, watermark: Watermark | None) -> RowType:
    """An event time has milliseconds, and Python's times have more digits."""
    for field in row_type:
        if (
            watermark
            and field.name == watermark[0]
            and isinstance(field.data_type, TimestampType | LocalZonedTimestampType)
        ):
            field.data_type = type(field.data_type)(min(field.data_type.precision, 3), field.data_type._nullable)
    return row_type


def from_records(data: Iterable[Any], schema: Names | None = None, watermark: Watermark | None = None) -> DataFrame:
    """A frame of dictionaries, of which `schema` picks the keys, or of sequences, whose values it names."""
    rows, names = list(data), schema and list(schema)
    if rows and isinstance(rows[0], Mapping):
        names = names or list(dict.fromkeys(key for row in rows for key in row))
        rows = [[row.get(name) for name in names] for row in rows]
    elif rows and (isinstance(rows[0], str | bytes) or not isinstance(rows[0], Iterable)):
        raise TypeError(f"{rows[0]!r} is no record; give dictionaries or tuples")
    row_type = _row_type(schema) if isinstance(schema, Mapping) else infer_row(rows, list(names or []))
    row_type = _with_event_time(row_type, watermark)
    return DataFrame(get_or_create_table_environment()._of_rows(rows, row_type, additions(None, watermark)))


def from_dict(
    data: Mapping[str, Iterable[Any]], schema: Names | None = None, watermark: Watermark | None = None
) -> DataFrame:
    """A frame of columns, of which `schema` picks some."""
    return from_records(zip(*(data[name] for name in schema or data), strict=True), schema or list(data), watermark)


def from_arrow(table: object, schema: Names | None = None, watermark: Watermark | None = None) -> DataFrame:
    """A frame of all that `table` exports by `__arrow_c_stream__`, as pyarrow, Polars and DuckDB do."""
    chosen = _row_type(schema) if isinstance(schema, Mapping) else schema
    added = additions(None, watermark)
    return DataFrame(
        get_or_create_table_environment()._of_arrow(
            table, lambda it: _with_event_time(apply_schema(it, chosen), watermark), added
        )
    )


def from_pandas(pdf: Any, schema: Names | None = None, watermark: Watermark | None = None) -> DataFrame:
    """The same for a frame of pandas, without its index."""
    return from_arrow(pandas_to_arrow(pdf), schema, watermark)


def from_table(table: Table) -> DataFrame:
    return DataFrame(table)


def range(start_or_end: int, end: int | None = None, step: int = 1) -> DataFrame:
    """The numbers of Python's `range`, in the column `id`. They are made as they are needed."""
    numbers = builtins.range(0, start_or_end, step) if end is None else builtins.range(start_or_end, end, step)
    counter = TableDescriptor.for_connector("datagen").schema(Schema().column("id", DataTypes.BIGINT()))
    options = {
        "fields.id.kind": "sequence",
        "fields.id.start": 0,
        "fields.id.end": max(len(numbers) - 1, 0),
        "rows-per-second": 2**62,
    }
    for key, value in options.items():
        counter.option(key, value)
    table = (
        get_or_create_table_environment()
        .from_descriptor(counter)
        .select((col("id") * step + numbers.start).alias("id"))
    )
    return DataFrame(table if numbers else table.filter(lit(False)))


def sql(query: str, *, auto_bind: bool = True, **bindings: object) -> DataFrame:
    """The result of a query, in which the names of `bindings` stand for frames and functions.

    With `auto_bind`, so do the caller's variables. Nothing stays defined afterwards.
    """
    environment, frame = get_or_create_table_environment(), caller()
    for name, value in bindings.items():
        if not isinstance(value, DataFrame | Table | UserDefinedFunctionWrapper):
            raise TypeError(f"{name} is {value!r}; only frames and functions can be bound")
    visible = {**frame.f_globals, **frame.f_locals} if auto_bind else {}
    named = {name: it._table if isinstance(it, DataFrame) else it for name, it in {**visible, **bindings}.items()}
    tables = [
        (name, it._value)
        for name, it in named.items()
        if isinstance(it, Table) and (name in bindings or it._t_env is environment)
    ]
    functions = [(name, it._to_native()) for name, it in named.items() if isinstance(it, UserDefinedFunctionWrapper)]
    return DataFrame(environment._table("_sql_query", query, tables, functions))

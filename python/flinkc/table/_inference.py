"""The SQL types of Python's values."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

from flinkc.common import Row
from flinkc.table.types import DataType, DataTypes, DayTimeIntervalType, RowField, RowType

# The order matters, since a bool is an int and a datetime is a date.
SCALARS: dict[Any, DataType] = {
    bool: DataTypes.BOOLEAN(),
    Integral: DataTypes.BIGINT(),
    Real: DataTypes.DOUBLE(),
    Decimal: DataTypes.DECIMAL(38, 18),
    str: DataTypes.STRING(),
    bytes: DataTypes.BYTES(),
    bytearray: DataTypes.BYTES(),
    datetime: DataTypes.TIMESTAMP(),
    date: DataTypes.DATE(),
    time: DataTypes.TIME(),
    timedelta: DayTimeIntervalType(),
}


def scalar_type(python_type: type) -> DataType | None:
    return next((found for base, found in SCALARS.items() if issubclass(python_type, base)), None)


def infer(values: Iterable[Any], what: str, times_are_instants: bool = False) -> DataType:
    """The one type that holds all of these values. `what` names them in an error."""
    present = [value for value in values if value is not None]
    classes = set(map(type, present))
    if not classes:
        raise TypeError(f"{what} has only None, and so no type; give a schema")
    scalars = set(map(scalar_type, classes))
    if scalars == {DataTypes.BIGINT(), DataTypes.DOUBLE()}:
        return DataTypes.DOUBLE()
    if scalars == {DataTypes.TIMESTAMP()} and (times_are_instants or any(value.tzinfo for value in present)):
        return DataTypes.TIMESTAMP_LTZ()
    if len(scalars) == 1 and (only := scalars.pop()) is not None:
        return only

    def within(parts: Iterable[Any]) -> DataType:
        return infer(parts, what, times_are_instants)

    if all(issubclass(found, list) for found in classes):
        return DataTypes.ARRAY(within(item for value in present for item in value))
    if all(issubclass(found, dict) for found in classes):
        keys = within(key for value in present for key in value).not_null()
        return DataTypes.MAP(keys, within(item for value in present for item in value.values()))
    if all(issubclass(found, tuple | Row) for found in classes):
        return infer_row(present, None, times_are_instants)
    raise TypeError(
        f"{what} has {' and '.join(sorted(found.__name__ for found in classes))}, which no one SQL type holds"
    )


def infer_row(rows: Sequence[Any], names: Sequence[str] | None, times_are_instants: bool = False) -> RowType:
    """The type of rows that are sequences. A field without a name is `_1`, `_2` and so on."""
    if not rows:
        raise ValueError("there are no rows to take the types from; give a schema with types")
    given, width = list(names or getattr(rows[0], "_fields", None) or []), len(rows[0])
    if len(given) > width or any(len(row) != width for row in rows):
        raise ValueError(f"every row must have {max(width, len(given))} values")
    given += [f"_{number}" for number in range(len(given) + 1, width + 1)]
    columns = zip(given, zip(*rows, strict=True), strict=True)
    return RowType(
        [RowField(name, infer(values, f"the column {name!r}", times_are_instants)) for name, values in columns]
    )

"""Types, and the ways to name one."""

from __future__ import annotations

import builtins
import types
import typing
from collections.abc import Iterable, Mapping
from typing import Any

from flinkc import _native
from flinkc.table import types as table_types
from flinkc.table._inference import scalar_type
from flinkc.table.types import DataTypes, RowField


class DataType:
    """A type, with whether it allows NULL. It prints as SQL writes it."""

    def __init__(self, table_type: table_types.DataType) -> None:
        self._table_type = table_type

    def not_null(self) -> DataType:
        return DataType(self._table_type.not_null())

    def nullable(self) -> DataType:
        return DataType(self._table_type.nullable())

    def __eq__(self, other: object) -> builtins.bool:
        return isinstance(other, DataType) and self._table_type == other._table_type

    def __hash__(self) -> int:
        return hash(self._table_type)

    def __repr__(self) -> str:
        return _native.type_name(self._table_type._describe())

    @staticmethod
    def int8() -> DataType:
        return DataType(DataTypes.TINYINT())

    @staticmethod
    def int16() -> DataType:
        return DataType(DataTypes.SMALLINT())

    @staticmethod
    def int32() -> DataType:
        return DataType(DataTypes.INT())

    @staticmethod
    def int64() -> DataType:
        return DataType(DataTypes.BIGINT())

    @staticmethod
    def float32() -> DataType:
        return DataType(DataTypes.FLOAT())

    @staticmethod
    def float64() -> DataType:
        return DataType(DataTypes.DOUBLE())

    @staticmethod
    def decimal(precision: int, scale: int) -> DataType:
        return DataType(DataTypes.DECIMAL(precision, scale))

    @staticmethod
    def bool() -> DataType:
        return DataType(DataTypes.BOOLEAN())

    @staticmethod
    def null() -> DataType:
        return DataType(DataTypes.NULL())

    @staticmethod
    def string() -> DataType:
        return DataType(DataTypes.STRING())

    @staticmethod
    def fixed_size_string(length: int) -> DataType:
        return DataType(DataTypes.CHAR(length))

    @staticmethod
    def binary() -> DataType:
        return DataType(DataTypes.BYTES())

    @staticmethod
    def fixed_size_binary(length: int) -> DataType:
        return DataType(DataTypes.BINARY(length))

    @staticmethod
    def date() -> DataType:
        return DataType(DataTypes.DATE())

    @staticmethod
    def time(precision: int = 0) -> DataType:
        return DataType(DataTypes.TIME(precision))

    @staticmethod
    def timestamp(precision: int = 6) -> DataType:
        return DataType(DataTypes.TIMESTAMP(precision))

    @staticmethod
    def timestamp_ltz(precision: int = 6) -> DataType:
        return DataType(DataTypes.TIMESTAMP_LTZ(precision))

    @staticmethod
    def list(dtype: object) -> DataType:
        return DataType(DataTypes.ARRAY(to_table_type(dtype)))

    @staticmethod
    def map(key_type: object, value_type: object) -> DataType:
        return DataType(DataTypes.MAP(to_table_type(key_type), to_table_type(value_type)))

    @staticmethod
    def struct(fields: Mapping[str, object] | Iterable[tuple[str, object]]) -> DataType:
        return DataType(DataTypes.ROW(RowField(name, to_table_type(it)) for name, it in dict(fields).items()))


def to_table_type(dtype: Any) -> table_types.DataType:
    """Of a `DataType`, a name in SQL, a Python type, a type hint, or a `TypedDict`."""
    base, arguments = typing.get_origin(dtype), [it for it in typing.get_args(dtype) if it is not type(None)]
    if dtype is Any:
        return DataTypes.STRING()
    if isinstance(dtype, type) and issubclass(dtype, dict | tuple) and (hints := typing.get_type_hints(dtype)):
        return DataType.struct(hints)._table_type
    if base in (typing.Union, types.UnionType) and len(arguments) == 1:
        return to_table_type(arguments[0])
    if base is list and arguments:
        return DataType.list(*arguments)._table_type
    if base is dict and arguments:
        return DataType.map(*arguments)._table_type
    if base is tuple and arguments and ... not in arguments:
        return DataType.struct((f"f{index}", it) for index, it in enumerate(arguments))._table_type
    return (isinstance(dtype, type) and base is None and scalar_type(dtype)) or table_types.resolve(dtype)

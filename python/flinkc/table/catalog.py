"""The columns of a table that exists."""

from __future__ import annotations

from collections.abc import Iterable

from flinkc import _native
from flinkc.table.types import DataType, RowField, RowType, from_description


class Column:
    """A name and a type."""

    def __init__(self, column: _native.Column) -> None:
        self._name, self._description, self._type_name = column

    def get_name(self) -> str:
        return self._name

    def get_data_type(self) -> DataType:
        data_type: DataType = from_description(self._description)
        return data_type

    def __repr__(self) -> str:
        return f"`{self._name.replace('`', '``')}` {self._type_name}"


class ResolvedSchema:
    """The columns of a table or a result."""

    def __init__(self, columns: Iterable[_native.Column]) -> None:
        self._columns = [Column(column) for column in columns]

    def get_columns(self) -> list[Column]:
        return list(self._columns)

    def get_column(self, column_index_or_name: int | str) -> Column | None:
        matches = (it for at, it in enumerate(self._columns) if column_index_or_name in (at, it.get_name()))
        return next(matches, None)

    def get_column_count(self) -> int:
        return len(self._columns)

    def get_column_names(self) -> list[str]:
        return [column.get_name() for column in self._columns]

    def get_column_data_types(self) -> list[DataType]:
        return [column.get_data_type() for column in self._columns]

    def to_physical_row_data_type(self) -> RowType:
        return RowType(map(RowField, self.get_column_names(), self.get_column_data_types()), nullable=False)

    to_source_row_data_type = to_sink_row_data_type = to_physical_row_data_type

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ResolvedSchema) and repr(self) == repr(other)

    def __repr__(self) -> str:
        return "(\n" + ",\n".join(f"  {column}" for column in self._columns) + "\n)"

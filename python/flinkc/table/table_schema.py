"""The older view of a table's columns."""

from __future__ import annotations

from flinkc.table.catalog import ResolvedSchema
from flinkc.table.types import DataType, RowType


class TableSchema:
    """The names and the types of columns."""

    def __init__(self, schema: ResolvedSchema) -> None:
        self._schema = schema

    def get_field_count(self) -> int:
        return self._schema.get_column_count()

    def get_field_names(self) -> list[str]:
        return self._schema.get_column_names()

    def get_field_name(self, field_index: int) -> str | None:
        column = self._schema.get_column(field_index)
        return None if column is None else column.get_name()

    def get_field_data_types(self) -> list[DataType]:
        return self._schema.get_column_data_types()

    def get_field_data_type(self, field: int | str) -> DataType | None:
        column = self._schema.get_column(field)
        return None if column is None else column.get_data_type()

    def to_row_data_type(self) -> RowType:
        return self._schema.to_physical_row_data_type()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TableSchema) and self._schema == other._schema

    def __repr__(self) -> str:
        return "root\n" + "".join(f" |-- {it._name}: {it._type_name}\n" for it in self._schema.get_columns())

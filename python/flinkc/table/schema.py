"""The columns of a table that is being declared."""

from __future__ import annotations

from flinkc import _native
from flinkc._calls import invoke
from flinkc.table.expression import Expression
from flinkc.table.expressions import call_sql
from flinkc.table.types import RowType, native_type


def _formula(expr: Expression | str) -> _native.Value:
    return (call_sql(expr) if isinstance(expr, str) else expr)._value


class Schema:
    """Columns, with a watermark and a primary key. It is its own builder."""

    def __init__(self, value: _native.Value | None = None) -> None:
        self._value: _native.Value = value or invoke(None, "Schema::new")

    @staticmethod
    def new_builder() -> Schema:
        return Schema()

    def _add(self, method: str, *arguments: object) -> Schema:
        self._value = invoke(self._value, method, *arguments)
        return self

    def from_schema(self, unresolved_schema: Schema) -> Schema:
        self._value = unresolved_schema._value
        return self

    def from_row_data_type(self, data_type: RowType) -> Schema:
        return self.from_fields(data_type.field_names(), list(data_type.field_types()))

    def from_fields(self, field_names: list[str], field_data_types: list[object]) -> Schema:
        for name, data_type in zip(field_names, field_data_types, strict=True):
            self.column(name, data_type)
        return self

    def column(self, column_name: str, data_type: object) -> Schema:
        return self._add("column", column_name, native_type(data_type))

    def column_by_expression(self, column_name: str, expr: Expression | str) -> Schema:
        return self._add("column_by_expression", column_name, _formula(expr))

    def column_by_metadata(
        self, column_name: str, data_type: object, metadata_key: str | None = None, is_virtual: bool = False
    ) -> Schema:
        return self._add(
            "column_by_metadata", column_name, native_type(data_type), metadata_key or column_name, is_virtual
        )

    def watermark(self, column_name: str, watermark_expr: Expression | str) -> Schema:
        return self._add("watermark", column_name, _formula(watermark_expr))

    def primary_key(self, *column_names: str) -> Schema:
        return self._add("primary_key", list(column_names))

    def primary_key_named(self, constraint_name: str, *column_names: str) -> Schema:
        return self.primary_key(*column_names)

    def build(self) -> Schema:
        return Schema(self._value)

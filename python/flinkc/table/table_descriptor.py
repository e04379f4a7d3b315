"""Tables and formats as values. Each class is its own builder."""

from __future__ import annotations

import copy

from flinkc import _native
from flinkc._calls import invoke
from flinkc.common.configuration import as_text
from flinkc.table.schema import Schema


class FormatDescriptor:
    """A format with its options, whose keys lack the format's name."""

    def __init__(self, format: str) -> None:
        self._format, self._options = format, dict[str, str]()

    @staticmethod
    def for_format(format: str) -> FormatDescriptor:
        return FormatDescriptor(format)

    def option(self, key: str, value: object) -> FormatDescriptor:
        self._options = {**self._options, key: as_text(value)}
        return self

    def build(self) -> FormatDescriptor:
        return copy.copy(self)

    def get_format(self) -> str:
        return self._format

    def get_options(self) -> dict[str, str]:
        return dict(self._options)


class TableDescriptor:
    """A table: its connector, its options and its schema."""

    def __init__(self, connector: str) -> None:
        self._options, self._partition_keys = {"connector": connector}, list[str]()
        self._schema: Schema | None = None
        self._comment: str | None = None

    @staticmethod
    def for_connector(connector: str) -> TableDescriptor:
        return TableDescriptor(connector)

    def schema(self, schema: Schema) -> TableDescriptor:
        self._schema = schema.build()
        return self

    def option(self, key: str, value: object) -> TableDescriptor:
        self._options = {**self._options, key: as_text(value)}
        return self

    def format(self, format: str | FormatDescriptor, format_option: str = "format") -> TableDescriptor:
        """`format_option` may also be `key.format` or `value.format`."""
        format = FormatDescriptor(format) if isinstance(format, str) else format
        for key, value in format.get_options().items():
            self.option(f"{format_option.removesuffix('format')}{format.get_format()}.{key}", value)
        return self.option(format_option, format.get_format())

    def partitioned_by(self, *partition_keys: str) -> TableDescriptor:
        self._partition_keys = list(partition_keys)
        return self

    def comment(self, comment: str) -> TableDescriptor:
        self._comment = comment
        return self

    def build(self) -> TableDescriptor:
        return copy.copy(self)

    def get_schema(self) -> Schema | None:
        return self._schema

    def get_options(self) -> dict[str, str]:
        return dict(self._options)

    def get_partition_keys(self) -> list[str]:
        return list(self._partition_keys)

    def get_comment(self) -> str | None:
        return self._comment

    def _to_native(self) -> _native.Value:
        value: _native.Value = invoke(None, "TableDescriptor::for_connector", self._options["connector"])
        for key, text in self._options.items():
            value = invoke(value, "option", key, text)
        value = invoke(
            invoke(value, "partitioned_by", self._partition_keys), "schema", (self._schema or Schema())._value
        )
        commented: _native.Value = value if self._comment is None else invoke(value, "comment", self._comment)
        return commented


def native_target(target: str | TableDescriptor) -> str | _native.Value:
    return target if isinstance(target, str) else target._to_native()

"""Where tables, views, functions and options live."""

from __future__ import annotations

import itertools
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from enum import Enum
from typing import Any

from flinkc import _native
from flinkc._calls import invoke, origin, require
from flinkc.common import Configuration
from flinkc.table import _running
from flinkc.table._inference import infer_row
from flinkc.table.environment_settings import EnvironmentSettings
from flinkc.table.schema import Schema
from flinkc.table.statement_set import StatementSet
from flinkc.table.table import Table
from flinkc.table.table_config import TableConfig
from flinkc.table.table_descriptor import TableDescriptor
from flinkc.table.table_result import TableResult
from flinkc.table.types import DataType, RowField, RowType, from_description, resolve
from flinkc.table.udf import FunctionContext, wrapped

_UNNAMED = "UnnamedTable$"


class ExplainDetail(Enum):
    """What PyFlink can add to a plan. It makes no difference here."""

    ESTIMATED_COST, CHANGELOG_MODE, JSON_EXECUTION_PLAN, PLAN_ADVICE = range(4)


class TableEnvironment:
    """Holds definitions and options, as a script does."""

    def __init__(self, settings: EnvironmentSettings) -> None:
        self._value = _native.environment(settings.get_built_in_catalog_name(), settings.get_built_in_database_name())
        self._config, self._numbers = TableConfig(self._value), itertools.count()
        self._config.add_configuration(settings.get_configuration())

    @classmethod
    def create(cls, environment_settings: EnvironmentSettings | Configuration | None = None) -> TableEnvironment:
        if isinstance(environment_settings, EnvironmentSettings):
            return cls(environment_settings)
        if isinstance(environment_settings, Configuration | None):
            return cls(EnvironmentSettings(environment_settings))
        raise TypeError("give EnvironmentSettings or a Configuration; there is no DataStream API")

    def get_config(self) -> TableConfig:
        return self._config

    def add_python_file(self, file_path: str) -> None:
        """Lets functions import a module, or what a folder or an archive holds."""
        path = os.path.abspath(file_path)
        if not os.path.exists(path):
            raise FileNotFoundError(f"there is no {file_path!r}")
        sys.path.append(os.path.dirname(path) if path.endswith(".py") else path)

    def _jobs(self, program: tuple[list[_native.Job], list[str]]) -> list[_running.Job]:
        return _running.compiled(program, FunctionContext(self._config.to_map()))

    def _result(self, job: _running.Job | None) -> TableResult:
        return TableResult(job, self._config.get_configuration().get_integer("table.display.max-column-width", 30))

    def _table(self, method: str, *arguments: object) -> Table:
        return Table(invoke(self._value, method, *arguments), self)

    def _register(self, table: Table) -> str:
        name = f"{_UNNAMED}{next(self._numbers)}"
        self.create_temporary_view(name, table)
        return name

    def execute_sql(self, stmt: str) -> TableResult:
        """Runs statements. Of several, each insert ends before the next starts, and the result is that of the last."""
        jobs = self._jobs(_native.compile_sql(self._value, stmt, origin()))
        for job in jobs[:-1]:
            self._result(job).wait()
        return self._result(jobs[-1] if jobs else None)

    def sql_query(self, query: str) -> Table:
        return self._table("sql_query", query)

    def explain_sql(self, stmt: str, *extra_details: ExplainDetail) -> str:
        return "\n".join(self._list(f"EXPLAIN {stmt}"))

    def create_statement_set(self) -> StatementSet:
        return StatementSet(self)

    def from_path(self, path: str) -> Table:
        return self._table("from_path", path)

    def from_descriptor(self, descriptor: TableDescriptor) -> Table:
        return self._table("from_descriptor", descriptor._to_native())

    def from_elements(
        self, elements: Iterable[Any], schema: DataType | Sequence[str] | None = None, verify_schema: bool = True
    ) -> Table:
        """A table of tuples, lists, dictionaries or rows, or with a plain type of single values. All are verified."""
        rows = list(elements)
        if isinstance(schema, DataType):
            if not isinstance(schema, RowType):
                rows, schema = [(value,) for value in rows], RowType([RowField("value", schema)])
            return self._of_rows(rows, schema, Schema())
        if rows and isinstance(rows[0], dict):
            keys = sorted({key for row in rows for key in row})
            # Names that are the keys give their order. Any others rename them.
            keys = list(schema) if schema and sorted(schema) == keys else keys
            rows, schema = [[row.get(key) for key in keys] for row in rows], schema or keys
        if rows and (isinstance(rows[0], str | bytes) or not isinstance(rows[0], Iterable)):
            raise TypeError(f"{rows[0]!r} is no row; put each value in a tuple, or give its type as the schema")
        return self._of_rows(rows, infer_row(rows, schema, times_are_instants=True), Schema())

    def _of_rows(self, rows: Iterable[Any], row_type: RowType, added: Schema, alone: bool = False) -> Table:
        return self._table("from_descriptor", _native.table_of_rows(rows, row_type._describe(), added._value, alone))

    def from_arrow(self, data: object, schema: Any = None) -> Table:
        """A table of all that `data` exports by `__arrow_c_stream__`, as pyarrow, Polars and DuckDB do.

        `schema` is a `ROW`, or a list of names or of types for the columns in their order.
        """
        return self._of_arrow(data, lambda found: apply_schema(found, schema), Schema())

    def _of_arrow(self, data: object, choose: Callable[[RowType], RowType], added: Schema) -> Table:
        described = _native.table_of_arrow(
            data, lambda found: choose(from_description(found))._describe(), added._value
        )
        return self._table("from_descriptor", described)

    def from_pandas(self, pdf: Any, schema: Any = None, splits_num: int = 1) -> Table:
        """`from_arrow` for a frame of pandas, without its index."""
        return self.from_arrow(pandas_to_arrow(pdf), schema)

    def create_table(self, path: str, descriptor: TableDescriptor, ignoreIfExists: bool = False) -> None:
        invoke(self._value, "_create_table", path, descriptor._to_native(), False, ignoreIfExists)

    def create_temporary_table(self, path: str, descriptor: TableDescriptor, ignoreIfExists: bool = False) -> None:
        invoke(self._value, "_create_table", path, descriptor._to_native(), True, ignoreIfExists)

    def create_view(self, view_path: str, table: Table, ignore_if_exists: bool = False) -> None:
        invoke(self._value, "_create_view", view_path, table._value, False, ignore_if_exists)

    def create_temporary_view(self, view_path: str, table: Table) -> None:
        invoke(self._value, "_create_view", view_path, table._value, True, False)

    def create_temporary_function(self, path: str, function: object) -> None:
        invoke(self._value, "create_function", path, wrapped(function)._to_native())

    create_temporary_system_function = create_temporary_function

    def _drop(self, noun: str, path: str, temporary: bool, ignores_absence: bool = True) -> bool:
        try:
            invoke(self._value, "_drop", noun, path, temporary)
        except _native.ValidationException:
            if not ignores_absence:
                raise
            return False
        return True

    def drop_table(self, table_path: str, ignore_if_not_exists: bool = True) -> bool:
        return self._drop("table", table_path, False, ignore_if_not_exists)

    def drop_view(self, view_path: str, ignore_if_not_exists: bool = True) -> bool:
        return self._drop("view", view_path, False, ignore_if_not_exists)

    def drop_temporary_table(self, table_path: str) -> bool:
        return self._drop("table", table_path, True)

    def drop_temporary_view(self, view_path: str) -> bool:
        return self._drop("view", view_path, True)

    def drop_temporary_function(self, path: str) -> bool:
        return self._drop("function", path, True)

    drop_temporary_system_function = drop_function = drop_temporary_function

    def use_catalog(self, catalog_name: str) -> None:
        invoke(self._value, "_use_catalog", catalog_name)

    def use_database(self, database_name: str) -> None:
        invoke(self._value, "_use_database", database_name)

    def _list(self, sql: str) -> list[str]:
        return [row[0] for row in self.execute_sql(sql).collect()]

    def get_current_catalog(self) -> str:
        return self._list("SHOW CURRENT CATALOG")[0]

    def get_current_database(self) -> str:
        return self._list("SHOW CURRENT DATABASE")[0]

    def list_catalogs(self) -> list[str]:
        return self._list("SHOW CATALOGS")

    def list_databases(self) -> list[str]:
        return self._list("SHOW DATABASES")

    def list_tables(self) -> list[str]:
        return self._list("SHOW TABLES")

    def list_views(self) -> list[str]:
        return self._list("SHOW VIEWS")

    def list_functions(self) -> list[str]:
        return self._list("SHOW FUNCTIONS")

    def list_user_defined_functions(self) -> list[str]:
        return self._list("SHOW USER FUNCTIONS")

    def list_temporary_views(self) -> list[str]:
        return _native.temporary_names(self._value, True)

    def list_temporary_tables(self) -> list[str]:
        return sorted(_native.temporary_names(self._value, False) + self.list_temporary_views())


class StreamTableEnvironment(TableEnvironment):
    """The same, since there is no DataStream API."""


def apply_schema(found: RowType, schema: Any) -> RowType:
    """The type of rows whose own is `found`, given another, or a list of names or of types."""
    if schema is None or isinstance(schema, RowType):
        return found if schema is None else schema
    if len(schema) != len(found):
        raise ValueError(f"the schema has {len(schema)} columns, and the data has {len(found)}")
    pairs = zip(found, schema, strict=True)
    return RowType(
        RowField(it, own.data_type) if isinstance(it, str) else RowField(own.name, resolve(it)) for own, it in pairs
    )


def pandas_to_arrow(frame: Any) -> Any:
    return require("pyarrow").Table.from_pandas(frame, preserve_index=False)

"""Tables, and the steps between a table and the next."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from flinkc import _native
from flinkc._calls import invoke, origin
from flinkc.table import _running
from flinkc.table.catalog import ResolvedSchema
from flinkc.table.expression import Expression, natives, to_native
from flinkc.table.expressions import col
from flinkc.table.statement_set import StatementSet
from flinkc.table.table_descriptor import TableDescriptor
from flinkc.table.table_result import TableResult
from flinkc.table.table_schema import TableSchema
from flinkc.table.udf import wrapped
from flinkc.table.window import GroupWindow, OverWindow

if TYPE_CHECKING:
    from flinkc.table.table_environment import TableEnvironment


def _columns(fields: tuple[object, ...]) -> list[Any]:
    if any(isinstance(field, str) for field in fields):
        raise TypeError("text is no expression here; write col(name), lit(text) or call_sql(text)")
    return natives(fields)


class _Step:
    """Something that `select` makes a table of."""

    def __init__(self, value: _native.Value, t_env: TableEnvironment, source: Table | None = None) -> None:
        self._value, self._t_env, self._source = value, t_env, source

    def _derive(self, method: str, *arguments: object) -> Table:
        return Table(invoke(self._value, method, *arguments), self._t_env)

    def select(self, *fields: object) -> Table:
        return self._derive("select", _columns(fields))


class GroupedTable(_Step):
    """A table whose rows are in groups."""

    def _names(self) -> list[str]:
        return [name for name, _, _ in _native.columns((self._source or self)._value)]

    def _call(self, func: object) -> Any:
        """A call, or a function that takes whole rows."""
        return to_native(func if isinstance(func, Expression) else wrapped(func)._of_rows(self._names()))

    def aggregate(self, func: object) -> Table:
        """The keys and the fields of an aggregate's result."""
        return self._derive("aggregate", self._call(func))

    def flat_aggregate(self, func: object) -> Table:
        """The keys with each row that a table aggregate gives."""
        return self._derive("flat_aggregate", self._call(func))


class GroupWindowedTable:
    """A table with a group window, which `group_by` must name."""

    def __init__(self, table: Table, window: GroupWindow) -> None:
        self._table, self._value = table, invoke(table._value, "window", window._value)

    def group_by(self, *fields: object) -> GroupedTable:
        return GroupedTable(invoke(self._value, "group_by", _columns(fields)), self._table._t_env, self._table)


class OverWindowedTable(_Step):
    """A table with over windows, which `select` can name."""


class Table(GroupedTable):
    """A query that can be built upon. Each call is checked at once, and nothing runs before `execute`."""

    _view_name: str | None = None

    def __getattr__(self, name: str) -> Expression:
        """The column of this name."""
        if name.startswith("__") or name == "_value" or name not in self._names():
            known = "" if name.startswith("_") else f"; its columns are {', '.join(self._names())}"
            raise AttributeError(f"the table has no column or method {name!r}{known}")
        return col(name)

    def __str__(self) -> str:
        """A name by which SQL can read it."""
        self._view_name = self._view_name or self._t_env._register(self)
        return self._view_name

    def _as_native_table(self) -> _native.Value:
        return self._value

    def _compile(self) -> _running.Job:
        return self._t_env._jobs(_native.compile(self._value, origin()))[0]

    def add_columns(self, *fields: object) -> Table:
        return self._derive("add_columns", _columns(fields))

    def add_or_replace_columns(self, *fields: object) -> Table:
        return self._derive("add_or_replace_columns", _columns(fields))

    def rename_columns(self, *fields: object) -> Table:
        return self._derive("rename_columns", _columns(fields))

    def drop_columns(self, *fields: object) -> Table:
        return self._derive("drop_columns", _columns(fields))

    def order_by(self, *fields: object) -> Table:
        return self._derive("order_by", _columns(fields))

    def alias(self, field: str, *fields: str) -> Table:
        return self._derive("alias", [field, *fields])

    def filter(self, predicate: object) -> Table:
        return self._derive("filter", *_columns((predicate,)))

    where = filter

    def distinct(self) -> Table:
        return self._derive("distinct")

    def offset(self, offset: int) -> Table:
        return self._derive("offset", offset)

    def fetch(self, fetch: int) -> Table:
        return self._derive("fetch", fetch)

    def limit(self, fetch: int, offset: int = 0) -> Table:
        return self.offset(offset).fetch(fetch)

    def group_by(self, *fields: object) -> GroupedTable:
        return GroupedTable(invoke(self._value, "group_by", _columns(fields)), self._t_env, self)

    def window(self, window: GroupWindow) -> GroupWindowedTable:
        return GroupWindowedTable(self, window)

    def over_window(self, *over_windows: OverWindow) -> OverWindowedTable:
        return OverWindowedTable(invoke(self._value, "over_window", [it._value for it in over_windows]), self._t_env)

    def _join(self, method: str, right: object, predicate: object) -> Table:
        return self._derive(method, right, *_columns((True if predicate is None else predicate,)))

    def join(self, right: Table, join_predicate: object = None) -> Table:
        return self._join("join", right._value, join_predicate)

    def left_outer_join(self, right: Table, join_predicate: object = None) -> Table:
        return self._join("left_outer_join", right._value, join_predicate)

    def right_outer_join(self, right: Table, join_predicate: object = None) -> Table:
        return self._join("right_outer_join", right._value, join_predicate)

    def full_outer_join(self, right: Table, join_predicate: object = None) -> Table:
        return self._join("full_outer_join", right._value, join_predicate)

    def join_lateral(self, table_function_call: object, join_predicate: object = None) -> Table:
        return self._join("join_lateral", self._call(table_function_call), join_predicate)

    def left_outer_join_lateral(self, table_function_call: object, join_predicate: object = None) -> Table:
        return self._join("left_outer_join_lateral", self._call(table_function_call), join_predicate)

    def union(self, right: Table) -> Table:
        return self._derive("union", right._value)

    def union_all(self, right: Table) -> Table:
        return self._derive("union_all", right._value)

    def intersect(self, right: Table) -> Table:
        return self._derive("intersect", right._value)

    def intersect_all(self, right: Table) -> Table:
        return self._derive("intersect_all", right._value)

    def minus(self, right: Table) -> Table:
        return self._derive("minus", right._value)

    def minus_all(self, right: Table) -> Table:
        return self._derive("minus_all", right._value)

    def map(self, func: object) -> Table:
        return self._derive("map", self._call(func))

    def flat_map(self, func: object) -> Table:
        return self._derive("flat_map", self._call(func))

    def get_resolved_schema(self) -> ResolvedSchema:
        return ResolvedSchema(_native.columns(self._value))

    def get_schema(self) -> TableSchema:
        return TableSchema(self.get_resolved_schema())

    def print_schema(self) -> None:
        print(self.get_resolved_schema())

    def explain(self, *extra_details: object) -> str:
        """The logical and the physical plan. Estimates and changelog modes are always in it."""
        return str(invoke(self._value, "explain"))

    def print_explain(self, *extra_details: object) -> None:
        print(self.explain())

    def execute(self) -> TableResult:
        return self._t_env._result(self._compile())

    def insert_into(self, table_path_or_descriptor: str | TableDescriptor, overwrite: bool = False) -> StatementSet:
        return self._t_env.create_statement_set().add_insert(table_path_or_descriptor, self, overwrite)

    def execute_insert(self, table_path_or_descriptor: str | TableDescriptor, overwrite: bool = False) -> TableResult:
        return self.insert_into(table_path_or_descriptor, overwrite).execute()

    def to_arrow(self) -> Any:
        """Its final rows, as a table of pyarrow."""
        job = self._compile().require_end("a table in memory")
        return job.to_arrow(job.final_rows())

    def to_pandas(self) -> Any:
        """Its final rows, as a frame of pandas."""
        return self.to_arrow().to_pandas()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Its final rows, for any library that reads Arrow."""
        job = self._compile().require_end("a table in memory")
        return _native.arrow_stream(job.final_rows() or [job.native.empty()])

"""Inserts that run together."""

from __future__ import annotations

from typing import TYPE_CHECKING

from flinkc import _native
from flinkc._calls import invoke, origin
from flinkc.table.table_descriptor import TableDescriptor, native_target
from flinkc.table.table_result import TableResult

if TYPE_CHECKING:
    from flinkc.table.table import Table
    from flinkc.table.table_environment import TableEnvironment


class StatementSet:
    """Inserts that run as one job, and compute once what they have in common."""

    def __init__(self, t_env: TableEnvironment) -> None:
        self._t_env, self._value = t_env, invoke(t_env._value, "create_statement_set")

    def _add(self, method: str, *arguments: object) -> StatementSet:
        self._value = invoke(self._value, method, *arguments)
        return self

    def add(self, table_pipeline: StatementSet) -> StatementSet:
        return self._add("add_all", table_pipeline._value)

    def add_insert_sql(self, stmt: str) -> StatementSet:
        return self._add("add_insert_sql", stmt)

    def add_insert(
        self, target_path_or_descriptor: str | TableDescriptor, table: Table, overwrite: bool = False
    ) -> StatementSet:
        return self._add(
            "add_insert_overwrite" if overwrite else "add_insert",
            native_target(target_path_or_descriptor),
            table._value,
        )

    def explain(self, *extra_details: object) -> str:
        return str(invoke(self._value, "explain"))

    def print_explain(self, *extra_details: object) -> None:
        print(self.explain())

    def execute(self) -> TableResult:
        """Starts the job, and leaves the set empty."""
        [job] = self._t_env._jobs(_native.compile(self._value, origin()))
        self._value = invoke(self._t_env._value, "create_statement_set")
        return self._t_env._result(job)

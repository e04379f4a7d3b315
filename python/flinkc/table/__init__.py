"""The Table API, under the names of `pyflink.table`."""

from flinkc.common import Row, RowKind
from flinkc.table.catalog import ResolvedSchema
from flinkc.table.data_view import DataView, ListView, MapView
from flinkc.table.environment_settings import EnvironmentSettings
from flinkc.table.expression import Expression
from flinkc.table.schema import Schema
from flinkc.table.statement_set import StatementSet
from flinkc.table.table import GroupedTable, GroupWindowedTable, OverWindowedTable, Table
from flinkc.table.table_config import TableConfig
from flinkc.table.table_descriptor import FormatDescriptor, TableDescriptor
from flinkc.table.table_environment import ExplainDetail, StreamTableEnvironment, TableEnvironment
from flinkc.table.table_result import ResultKind, TableResult
from flinkc.table.table_schema import TableSchema
from flinkc.table.types import DataTypes
from flinkc.table.udf import (
    AggregateFunction,
    AsyncScalarFunction,
    FunctionContext,
    ScalarFunction,
    TableAggregateFunction,
    TableFunction,
)

__all__ = [
    "AggregateFunction",
    "AsyncScalarFunction",
    "DataTypes",
    "DataView",
    "EnvironmentSettings",
    "ExplainDetail",
    "Expression",
    "FormatDescriptor",
    "FunctionContext",
    "GroupWindowedTable",
    "GroupedTable",
    "ListView",
    "MapView",
    "OverWindowedTable",
    "ResolvedSchema",
    "ResultKind",
    "Row",
    "RowKind",
    "ScalarFunction",
    "Schema",
    "StatementSet",
    "StreamTableEnvironment",
    "Table",
    "TableAggregateFunction",
    "TableConfig",
    "TableDescriptor",
    "TableEnvironment",
    "TableFunction",
    "TableResult",
    "TableSchema",
]

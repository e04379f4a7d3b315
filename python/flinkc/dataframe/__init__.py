"""Flink's DataFrame API: lazy, immutable frames over batch and streaming data."""

from flinkc.dataframe.datatype import DataType
from flinkc.dataframe.environment import (
    config,
    create_statement_set,
    get_or_create_table_environment,
    get_table_environment,
    set_table_environment,
)
from flinkc.dataframe.frame import DataFrame, GroupedDataFrame
from flinkc.dataframe.functions import following, preceding, udaf, udf, udtf
from flinkc.dataframe.readers import (
    read_binary_files,
    read_catalog_table,
    read_csv,
    read_generic,
    read_json,
    read_kafka,
    read_parquet,
)
from flinkc.dataframe.sources import from_arrow, from_dict, from_pandas, from_records, from_table, range, sql
from flinkc.table.expressions import col, lit, proctime
from flinkc.table.table_result import CloseableIterator

__all__ = [
    "CloseableIterator",
    "DataFrame",
    "DataType",
    "GroupedDataFrame",
    "col",
    "config",
    "create_statement_set",
    "following",
    "from_arrow",
    "from_dict",
    "from_pandas",
    "from_records",
    "from_table",
    "get_or_create_table_environment",
    "get_table_environment",
    "lit",
    "preceding",
    "proctime",
    "range",
    "read_binary_files",
    "read_catalog_table",
    "read_csv",
    "read_generic",
    "read_json",
    "read_kafka",
    "read_parquet",
    "set_table_environment",
    "sql",
    "udaf",
    "udf",
    "udtf",
]

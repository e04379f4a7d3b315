"""Frames of tables that a connector reads."""

from __future__ import annotations

import glob
import os
import pathlib
from collections.abc import Mapping
from typing import TypeAlias

from flinkc._calls import invoke
from flinkc.dataframe.datatype import DataType, to_table_type
from flinkc.dataframe.environment import get_or_create_table_environment
from flinkc.dataframe.frame import DataFrame
from flinkc.dataframe.functions import udf
from flinkc.dataframe.options import Options, as_list, descriptor, kafka_options, present
from flinkc.dataframe.options import format_options as of_format
from flinkc.dataframe.sources import Computed, Watermark, additions
from flinkc.table import DataTypes, Schema, Table
from flinkc.table.expressions import col

Columns: TypeAlias = Mapping[str, object]
Path: TypeAlias = "str | os.PathLike[str]"


def _amended(table: Table, added: Schema) -> DataFrame:
    return DataFrame(table._derive("_with_schema", added._value))


def _read(connector: str, schema: Columns, options: Options, partition_by: object, added: Schema) -> DataFrame:
    columns = Schema().from_fields(list(schema), [to_table_type(dtype) for dtype in schema.values()])
    described = descriptor(connector, options, partition_by).schema(
        Schema(invoke(columns._value, "_extend", added._value))
    )
    return DataFrame(get_or_create_table_environment().from_descriptor(described))


def _listing(monitor_interval: object, path_regex_pattern: str | None) -> dict[str, object]:
    return {"source.monitor-interval": monitor_interval, "source.path.regex-pattern": path_regex_pattern}


def _read_files(
    path: Path, schema: Columns | None, options: dict[str, str], partition_by: object, added: Schema
) -> DataFrame:
    if schema is not None:
        return _read("filesystem", schema, {"path": os.fspath(path), **options}, partition_by, added)
    if as_list(partition_by):
        raise ValueError("partition_by needs a schema, which has the types of those columns")
    return _amended(
        get_or_create_table_environment()._table("from_file", os.fspath(path), list(options.items())), added
    )


def read_generic(
    connector: str,
    *,
    schema: Columns,
    options: Options,
    computed_columns: Computed | None = None,
    watermark: Watermark | None = None,
) -> DataFrame:
    """A table of any connector, with the options of its `WITH` clause."""
    return _read(connector, schema, options, None, additions(computed_columns, watermark))


def read_catalog_table(
    path: str, *, computed_columns: Computed | None = None, watermark: Watermark | None = None
) -> DataFrame:
    """A table or a view of the environment."""
    return _amended(get_or_create_table_environment().from_path(path), additions(computed_columns, watermark))


def read_csv(
    path: Path,
    *,
    schema: Columns | None = None,
    partition_by: object = None,
    monitor_interval: object = None,
    path_regex_pattern: str | None = None,
    delimiter: str | None = None,
    ignore_parse_errors: bool | None = None,
    connector_options: Options | None = None,
    format_options: Options | None = None,
    computed_columns: Computed | None = None,
    watermark: Watermark | None = None,
) -> DataFrame:
    """Files of CSV. Without a schema, the header, the delimiter and the types are inferred from a sample."""
    own = {"field-delimiter": delimiter, "ignore-parse-errors": ignore_parse_errors}
    options = present(
        _listing(monitor_interval, path_regex_pattern),
        of_format("csv", present(own, format_options)),
        connector_options,
    )
    return _read_files(path, schema, options, partition_by, additions(computed_columns, watermark))


def read_json(
    path: Path,
    *,
    schema: Columns | None = None,
    partition_by: object = None,
    monitor_interval: object = None,
    path_regex_pattern: str | None = None,
    ignore_parse_errors: bool | None = None,
    fail_on_missing_field: bool | None = None,
    timestamp_format: str | None = None,
    connector_options: Options | None = None,
    format_options: Options | None = None,
    computed_columns: Computed | None = None,
    watermark: Watermark | None = None,
) -> DataFrame:
    """Files of JSON lines. Without a schema, the types are inferred from a sample."""
    own = {
        "ignore-parse-errors": ignore_parse_errors,
        "fail-on-missing-field": fail_on_missing_field,
        "timestamp-format.standard": timestamp_format,
    }
    options = present(
        _listing(monitor_interval, path_regex_pattern),
        of_format("json", present(own, format_options)),
        connector_options,
    )
    return _read_files(path, schema, options, partition_by, additions(computed_columns, watermark))


def read_parquet(
    path: Path,
    *,
    schema: Columns | None = None,
    partition_by: object = None,
    monitor_interval: object = None,
    path_regex_pattern: str | None = None,
    utc_timezone: bool | None = None,
    connector_options: Options | None = None,
    format_options: Options | None = None,
    computed_columns: Computed | None = None,
    watermark: Watermark | None = None,
) -> DataFrame:
    """Files of Parquet. Without a schema, they have their own."""
    own = {"utc-timezone": utc_timezone}
    options = present(
        _listing(monitor_interval, path_regex_pattern),
        of_format("parquet", present(own, format_options)),
        connector_options,
    )
    return _read_files(path, schema, options, partition_by, additions(computed_columns, watermark))


def read_binary_files(path: Path) -> DataFrame:
    """The `path` and the `bytes` of a file, of those in a folder, or of those that a glob matches.

    The files are listed now, and each is read when its row is needed.
    """
    path = os.fspath(path)
    pattern = os.path.join(glob.escape(path), "**") if os.path.isdir(path) else path
    files = [path] if os.path.isfile(path) else sorted(filter(os.path.isfile, glob.glob(pattern, recursive=True)))
    if not files:
        raise FileNotFoundError(f"there is no file at {path!r}")
    row_type = DataTypes.ROW([DataTypes.FIELD("path", DataTypes.STRING())])
    paths = get_or_create_table_environment()._of_rows(zip(files), row_type, Schema(), alone=True)
    read = udf(lambda file: pathlib.Path(file).read_bytes(), return_dtype=DataType.binary(), name="read_file")
    return DataFrame(paths).with_column("bytes", read(col("path")))


def read_kafka(
    bootstrap_servers: str,
    *,
    schema: Columns,
    topic: object = None,
    topic_pattern: str | None = None,
    group_id: str | None = None,
    format: str = "json",
    format_options: Options | None = None,
    key_format: str | None = None,
    key_format_options: Options | None = None,
    key_fields: object = None,
    key_fields_prefix: str | None = None,
    value_format: str | None = None,
    value_format_options: Options | None = None,
    value_fields_include: str = "ALL",
    startup_mode: str = "group-offsets",
    startup_specific_offsets: str | Mapping[int, int] | None = None,
    startup_timestamp_millis: int | None = None,
    topic_partition_discovery_interval: object = "5 min",
    bounded_mode: str = "unbounded",
    bounded_timestamp_millis: int | None = None,
    bounded_specific_offsets: str | Mapping[int, int] | None = None,
    properties: Options | None = None,
    options: Options | None = None,
    computed_columns: Computed | None = None,
    watermark: Watermark | None = None,
) -> DataFrame:
    """One or more topics. Specific offsets are by partition."""

    def offsets(given: str | Mapping[int, int] | None) -> object:
        return [f"partition:{at},offset:{it}" for at, it in given.items()] if isinstance(given, Mapping) else given

    formats, of_formats = (format, key_format, value_format), (format_options, key_format_options, value_format_options)
    own = {
        "topic": topic,
        "topic-pattern": topic_pattern,
        "properties.group.id": group_id,
        "key.fields-prefix": key_fields_prefix,
        "scan.startup.mode": startup_mode,
        "scan.startup.specific-offsets": offsets(startup_specific_offsets),
        "scan.startup.timestamp-millis": startup_timestamp_millis,
        "scan.topic-partition-discovery.interval": topic_partition_discovery_interval,
        "scan.bounded.mode": bounded_mode,
        "scan.bounded.timestamp-millis": bounded_timestamp_millis,
        "scan.bounded.specific-offsets": offsets(bounded_specific_offsets),
    }
    shared = kafka_options(bootstrap_servers, formats, of_formats, key_fields, value_fields_include, properties)
    return _read("kafka", schema, present(shared, own, options), None, additions(computed_columns, watermark))

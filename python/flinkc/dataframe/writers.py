"""The ways to write a frame. A write runs at once, unless it is added to a statement set."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, TypedDict

from flinkc.dataframe.options import Options, descriptor, format_options, kafka_options, present
from flinkc.table import StatementSet, Table, TableDescriptor, TableResult

if TYPE_CHECKING:
    from typing_extensions import Unpack

_FILE_OPTIONS = {
    "sink_parallelism": "sink.parallelism",
    "sink_shuffle_by_partition": "sink.shuffle-by-partition.enable",
    "auto_compaction": "auto-compaction",
    "compaction_file_size": "compaction.file-size",
    "rolling_policy_file_size": "sink.rolling-policy.file-size",
    "rolling_policy_rollover_interval": "sink.rolling-policy.rollover-interval",
    "rolling_policy_inactivity_interval": "sink.rolling-policy.inactivity-interval",
    "rolling_policy_check_interval": "sink.rolling-policy.check-interval",
    "partition_commit_trigger": "sink.partition-commit.trigger",
    "partition_commit_delay": "sink.partition-commit.delay",
    "partition_commit_policy_kind": "sink.partition-commit.policy.kind",
}


class FileOptions(TypedDict, total=False):
    """The keywords that every writer of files takes. `mode` is "append" or "overwrite"."""

    mode: str
    partition_by: object
    sink_parallelism: object
    sink_shuffle_by_partition: object
    auto_compaction: object
    compaction_file_size: object
    rolling_policy_file_size: object
    rolling_policy_rollover_interval: object
    rolling_policy_inactivity_interval: object
    rolling_policy_check_interval: object
    partition_commit_trigger: object
    partition_commit_delay: object
    partition_commit_policy_kind: object
    connector_options: Options | None
    format_options: Options | None
    statement_set: StatementSet | None


class Writers:
    """A write of a query that ends returns when it is done. That of an endless one goes on in the background."""

    _table: Table

    def _write(
        self, target: str | TableDescriptor, overwrite: bool, statement_set: StatementSet | None
    ) -> TableResult | None:
        if statement_set is not None:
            statement_set.add_insert(target, self._table, overwrite)
            return None
        result = self._table.execute_insert(target, overwrite)
        if result._job is not None and result._job.native.is_bounded:
            result.wait()
        return result

    def write_generic(
        self, connector: str, *, options: Options, statement_set: StatementSet | None = None
    ) -> TableResult | None:
        return self._write(descriptor(connector, options), False, statement_set)

    def write_catalog_table(
        self, path: str, *, overwrite: bool = False, statement_set: StatementSet | None = None
    ) -> TableResult | None:
        return self._write(path, overwrite, statement_set)

    def _write_files(
        self, path: str | os.PathLike[str], format: str, own: Options, given: FileOptions
    ) -> TableResult | None:
        if unknown := given.keys() - FileOptions.__annotations__.keys():
            raise TypeError(f"write_{format} takes no {min(unknown)!r}")
        if (mode := given.get("mode", "append")) not in ("append", "overwrite"):
            raise ValueError(f"mode is {mode!r}, and must be 'append' or 'overwrite'")
        options = present(
            {"path": os.fspath(path), **{key: given.get(keyword) for keyword, key in _FILE_OPTIONS.items()}},
            format_options(format, present(own, given.get("format_options"))),
            given.get("connector_options"),
        )
        return self._write(
            descriptor("filesystem", options, given.get("partition_by")),
            mode == "overwrite",
            given.get("statement_set"),
        )

    def write_csv(
        self, path: str | os.PathLike[str], *, delimiter: str | None = None, **options: Unpack[FileOptions]
    ) -> TableResult | None:
        """Writes a folder of files, which have no header."""
        return self._write_files(path, "csv", {"field-delimiter": delimiter}, options)

    def write_json(
        self,
        path: str | os.PathLike[str],
        *,
        timestamp_format: str | None = None,
        ignore_null_fields: bool | None = None,
        decimal_as_plain_number: bool | None = None,
        **options: Unpack[FileOptions],
    ) -> TableResult | None:
        own = {
            "timestamp-format.standard": timestamp_format,
            "encode.ignore-null-fields": ignore_null_fields,
            "encode.decimal-as-plain-number": decimal_as_plain_number,
        }
        return self._write_files(path, "json", own, options)

    def write_parquet(
        self,
        path: str | os.PathLike[str],
        *,
        compression: str | None = None,
        utc_timezone: bool | None = None,
        **options: Unpack[FileOptions],
    ) -> TableResult | None:
        return self._write_files(path, "parquet", {"compression": compression, "utc-timezone": utc_timezone}, options)

    def write_kafka(
        self,
        bootstrap_servers: str,
        *,
        topic: str,
        format: str = "json",
        format_options: Options | None = None,
        key_format: str | None = None,
        key_format_options: Options | None = None,
        key_fields: object = None,
        value_format: str | None = None,
        value_format_options: Options | None = None,
        value_fields_include: str = "ALL",
        delivery_guarantee: str = "at-least-once",
        transactional_id_prefix: str | None = None,
        partitioner: str | None = None,
        properties: Options | None = None,
        parallelism: int | None = None,
        options: Options | None = None,
        statement_set: StatementSet | None = None,
    ) -> TableResult | None:
        formats, of_formats = (
            (format, key_format, value_format),
            (format_options, key_format_options, value_format_options),
        )
        own = {
            "topic": topic,
            "sink.delivery-guarantee": delivery_guarantee,
            "sink.transactional-id-prefix": transactional_id_prefix,
            "sink.partitioner": partitioner,
            "sink.parallelism": parallelism,
        }
        shared = kafka_options(bootstrap_servers, formats, of_formats, key_fields, value_fields_include, properties)
        return self.write_generic("kafka", options=present(shared, own, options), statement_set=statement_set)

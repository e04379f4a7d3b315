"""From keywords to the options of connectors and formats."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import timedelta

from flinkc.common.configuration import as_text
from flinkc.table import TableDescriptor

Options = Mapping[str, object]


def _text(value: object) -> str:
    if isinstance(value, timedelta):
        return f"{value // timedelta(milliseconds=1)} ms"
    return ";".join(map(as_text, value)) if isinstance(value, list | tuple) else as_text(value)


def present(*layers: Options | None) -> dict[str, str]:
    """The options that are not `None`. A later layer wins."""
    return {key: _text(value) for layer in layers for key, value in (layer or {}).items() if value is not None}


def prefixed(prefix: str, options: Options | None) -> dict[str, str]:
    """The same, with a prefix before each key that lacks it."""
    return {prefix + key.removeprefix(prefix): value for key, value in present(options).items()}


def format_options(format: str | None, options: Options | None, side: str = "") -> dict[str, str]:
    """`side` is "key." or "value." for a half of a message."""
    return {} if format is None else {f"{side}format": format, **prefixed(side, prefixed(f"{format}.", options))}


def as_list(names: object) -> list[str]:
    return [] if names is None else [str(name) for name in names] if isinstance(names, list | tuple) else [str(names)]


def descriptor(connector: str, options: Options, partition_by: object = None) -> TableDescriptor:
    described = TableDescriptor.for_connector(connector).partitioned_by(*as_list(partition_by))
    for key, value in present(options).items():
        described.option(key, value)
    return described


def kafka_options(
    servers: str,
    formats: tuple[str, str | None, str | None],
    options: tuple[Options | None, Options | None, Options | None],
    key_fields: object,
    value_fields_include: str,
    properties: Options | None,
) -> dict[str, str]:
    """What reading and writing share. Both triples are: the plain one, that of the key, that of the value."""
    (format, key_format, value_format), (plain, of_key, of_value) = formats, options
    return present(
        format_options(value_format or format, present(plain, of_value), "value."),
        format_options(key_format, of_key, "key."),
        {"key.fields": key_fields, "value.fields-include": value_fields_include if key_format else None},
        prefixed("properties.", {**(properties or {}), "bootstrap.servers": servers}),
    )

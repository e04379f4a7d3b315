"""The expressions that start from nothing, or from several others alike."""

from __future__ import annotations

from flinkc import _native
from flinkc._calls import invoke
from flinkc.table.expression import Expression, JsonOnNull, apply, given, literal, natives
from flinkc.table.types import native_type, resolve


def _make(function: str, *arguments: object) -> Expression:
    return Expression(invoke(None, function, *arguments))


UNBOUNDED_ROW, UNBOUNDED_RANGE = _make("unbounded_row"), _make("unbounded_range")
CURRENT_ROW, CURRENT_RANGE = _make("current_row"), _make("current_range")


def col(name: str) -> Expression:
    """The column of this name. `col("*")` stands for all."""
    return _make("col", name)


def lit(v: object, data_type: object = None) -> Expression:
    """A literal, of the type of its value unless another is given."""
    if data_type is None:
        return literal(v)
    return null_of(data_type) if v is None else Expression(_native.literal(v, resolve(data_type)._describe()))


def null_of(data_type: object) -> Expression:
    return _make("null_of", native_type(data_type))


def call(f: object, *args: object) -> Expression:
    """A call of a function, which is given by its name or as what `udf` and its like return."""
    if isinstance(f, str):
        return apply(f, *args)
    from flinkc.table.udf import wrapped

    return wrapped(f)(*args)


def call_sql(sql_expression: str) -> Expression:
    return _make("call_sql", sql_expression)


def if_then_else(condition: object, if_true: object, if_false: object) -> Expression:
    return _make("if_then_else", *natives([condition, if_true, if_false]))


def row_interval(rows: int) -> Expression:
    """So many rows, as the size of a window or the end of a frame."""
    return lit(rows)._invoke("rows")


def range_(start: object, end: object) -> Expression:
    """The columns from one to another, for `with_columns` and `without_columns`."""
    return _make("range", *natives([start, end]))


def with_columns(*columns: object) -> Expression:
    return _make("with_columns", natives(columns))


def without_columns(*columns: object) -> Expression:
    return _make("without_columns", natives(columns))


def with_all_columns() -> Expression:
    return col("*")


def json_string(value: object) -> Expression:
    return lit(value)._invoke("json_string")


def json_object(on_null: JsonOnNull = JsonOnNull.NULL, *args: object) -> Expression:
    """An object of names and values in turn."""
    return apply("JSON_OBJECT", on_null, *(json_string(it) if at % 2 else it for at, it in enumerate(args)))


def json_array(on_null: JsonOnNull = JsonOnNull.ABSENT, *args: object) -> Expression:
    return apply("JSON_ARRAY", on_null, *map(json_string, args))


def _member(on_null: JsonOnNull, value: object) -> Expression:
    return coalesce(json_string(value), "null") if on_null is JsonOnNull.NULL else json_string(value)


def json_object_agg(on_null: JsonOnNull, key_expr: object, value_expr: object) -> Expression:
    return apply("JSON_OBJECTAGG", key_expr, _member(on_null, value_expr))


def json_array_agg(on_null: JsonOnNull, item_expr: object) -> Expression:
    return apply("JSON_ARRAYAGG", _member(on_null, item_expr))


def current_database() -> Expression:
    return apply("CURRENT_DATABASE")


def current_date() -> Expression:
    return apply("CURRENT_DATE")


def current_time() -> Expression:
    return apply("CURRENT_TIME")


def current_timestamp() -> Expression:
    return apply("CURRENT_TIMESTAMP")


def pi() -> Expression:
    return apply("PI")


def e() -> Expression:
    return apply("E")


def uuid() -> Expression:
    return apply("UUID")


def proctime() -> Expression:
    return apply("PROCTIME")


def local_time() -> Expression:
    return apply("LOCALTIME")


def local_timestamp() -> Expression:
    return apply("LOCALTIMESTAMP")


def current_watermark(rowtime_attribute: object) -> Expression:
    return apply("CURRENT_WATERMARK", rowtime_attribute)


def and_(*predicates: object) -> Expression:
    return apply("AND", *predicates)


def or_(*predicates: object) -> Expression:
    return apply("OR", *predicates)


def not_(expression: object) -> Expression:
    return apply("NOT", expression)


def negative(v: object) -> Expression:
    return apply("-", v)


def to_date(date_str: object, format: object = None) -> Expression:
    return apply("TO_DATE", date_str, *given(format))


def to_timestamp(timestamp_str: object, format: object = None) -> Expression:
    return apply("TO_TIMESTAMP", timestamp_str, *given(format))


def to_timestamp_ltz(*args: object) -> Expression:
    return apply("TO_TIMESTAMP_LTZ", *args)


def temporal_overlaps(
    left_time_point: object, left_temporal: object, right_time_point: object, right_temporal: object
) -> Expression:
    return apply("OVERLAPS", left_time_point, left_temporal, right_time_point, right_temporal)


def date_format(timestamp: object, format: object) -> Expression:
    return apply("DATE_FORMAT", timestamp, format)


def timestamp_diff(time_point_unit: object, time_point1: object, time_point2: object) -> Expression:
    return apply("TIMESTAMPDIFF", time_point_unit, time_point1, time_point2)


def convert_tz(date_str: object, tz_from: object, tz_to: object) -> Expression:
    return apply("CONVERT_TZ", date_str, tz_from, tz_to)


def from_unixtime(unixtime: object, format: object = None) -> Expression:
    return apply("FROM_UNIXTIME", unixtime, *given(format))


def unix_timestamp(date_str: object = None, format: object = None) -> Expression:
    return apply("UNIX_TIMESTAMP", *given(date_str, format))


def array(*elements: object) -> Expression:
    return apply("ARRAY", *elements)


def row(*fields: object) -> Expression:
    return apply("ROW", *fields)


def map_(*keys_and_values: object) -> Expression:
    return apply("MAP", *keys_and_values)


def map_from_arrays(key: object, value: object) -> Expression:
    return apply("MAP_FROM_ARRAYS", key, value)


def rand(seed: object = None) -> Expression:
    return apply("RAND", *given(seed))


def rand_integer(bound: object, seed: object = None) -> Expression:
    return apply("RAND_INTEGER", *given(seed), bound)


def atan2(y: object, x: object) -> Expression:
    return apply("ATAN2", y, x)


def log(v: object, base: object = None) -> Expression:
    return apply("LOG", *given(base), v)


def concat(*texts: object) -> Expression:
    return apply("CONCAT", *texts)


def concat_ws(separator: object, *texts: object) -> Expression:
    return apply("CONCAT_WS", separator, *texts)


def coalesce(*args: object) -> Expression:
    return apply("COALESCE", *args)


def json(value: object) -> Expression:
    return apply("JSON", value)


def lag(expr: object, offset: object = None, default: object = None) -> Expression:
    return apply("LAG", expr, 1 if offset is None else offset, *given(default))


def lead(expr: object, offset: object = None, default: object = None) -> Expression:
    return apply("LEAD", expr, 1 if offset is None else offset, *given(default))

"""Expressions. Each method is the SQL function of a like name."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from numbers import Integral, Real
from typing import Any, NoReturn

from flinkc import _native
from flinkc._calls import invoke
from flinkc.table._keywords import (
    JsonExistsOnError,
    JsonOnNull,
    JsonQueryOnEmptyOrError,
    JsonQueryWrapper,
    JsonType,
    JsonValueOnEmptyOrError,
    TimeIntervalUnit,
    TimePointUnit,
)
from flinkc.table.types import DataTypes, native_type

__all__ = [
    "Expression",
    "JsonExistsOnError",
    "JsonOnNull",
    "JsonQueryOnEmptyOrError",
    "JsonQueryWrapper",
    "JsonType",
    "JsonValueOnEmptyOrError",
    "TimeIntervalUnit",
    "TimePointUnit",
]


def to_native(value: object) -> Any:
    """An expression, or a plain value as a literal. The native module takes the simplest as they are."""
    match value:
        case Expression():
            return value._value
        case Enum():
            return value.value
        case bool() | str():
            return value
        case Integral() if -(2**63) <= int(value) < 2**63:
            return int(value)
        case Integral() | Decimal():
            return invoke(None, "decimal", f"{value:f}" if isinstance(value, Decimal) else str(value))
        case Real():
            return _native.literal(value, DataTypes.DOUBLE()._describe())
        case None:
            return invoke(None, "null_of", native_type(DataTypes.NULL()))
        case bytes() | bytearray():
            return _native.literal(value, DataTypes.BINARY(len(value))._describe())
        case datetime() if value.tzinfo:
            return _native.literal(value, DataTypes.TIMESTAMP_LTZ()._describe())
        case datetime():
            return invoke(None, "timestamp", value.isoformat(" ").removesuffix("000"))
        case date() | time():
            return invoke(None, "date" if isinstance(value, date) else "time", value.isoformat())
        case timedelta():
            return _native.literal(value, DataTypes.SECOND()._describe())
        case list() | tuple():
            return apply("ARRAY" if isinstance(value, list) else "ROW", *value)._value
        case dict():
            return apply("MAP", *(part for entry in value.items() for part in entry))._value
    raise TypeError(f"{value!r} is no expression, and no value that SQL has")


def literal(value: object) -> Expression:
    return value if isinstance(value, Expression) else Expression(invoke(None, "lit", to_native(value)))


def natives(values: Iterable[object]) -> list[Any]:
    return [to_native(value) for value in values]


def apply(function: str, *arguments: object) -> Expression:
    """A call of the function with this name in SQL."""
    return Expression(invoke(None, "call", function, natives(arguments)))


def given(*arguments: object) -> list[object]:
    """Those optional arguments that a caller has given."""
    return [argument for argument in arguments if argument is not None]


class _Unary:
    """A method of the Rust API that takes nothing, as a property."""

    def __init__(self, method: str = "") -> None:
        self._method = method

    def __set_name__(self, owner: type, name: str) -> None:
        self._method = self._method or name

    def __get__(self, expression: Expression | None, owner: type | None = None) -> Expression:
        return self if expression is None else expression._invoke(self._method)  # type: ignore[return-value]


class Expression:
    """A value that is computed from a row. Use `&`, `|` and `~` in place of `and`, `or` and `not`."""

    def __init__(self, value: _native.Value) -> None:
        self._value = value

    def _invoke(self, method: str, *arguments: object) -> Expression:
        return Expression(invoke(self._value, method, *arguments))

    def __call__(self) -> Expression:
        """Lets `sum()` be written for `sum`."""
        return self

    def __bool__(self) -> NoReturn:
        raise TypeError("an expression is neither true nor false; use &, | and ~, and `between` for a < x < b")

    def __repr__(self) -> str:
        return str(invoke(self._value, "to_string"))

    def __getattr__(self, name: str) -> Expression:
        """A field of a `ROW`."""
        if name.startswith("_") and not name[1:].isdigit():
            raise AttributeError(name)
        return self.get(name)

    def __getitem__(self, index: object) -> Expression:
        return self.at(index)

    __hash__ = object.__hash__
    # Without this, Python would iterate by `__getitem__` for ever.
    __iter__ = None

    def __eq__(self, other: object) -> Expression:  # type: ignore[override]
        return apply("=", self, other)

    def __ne__(self, other: object) -> Expression:  # type: ignore[override]
        return apply("<>", self, other)

    def __lt__(self, other: object) -> Expression:
        return apply("<", self, other)

    def __le__(self, other: object) -> Expression:
        return apply("<=", self, other)

    def __gt__(self, other: object) -> Expression:
        return apply(">", self, other)

    def __ge__(self, other: object) -> Expression:
        return apply(">=", self, other)

    def __add__(self, other: object) -> Expression:
        return apply("+", self, other)

    def __radd__(self, other: object) -> Expression:
        return apply("+", other, self)

    def __sub__(self, other: object) -> Expression:
        return apply("-", self, other)

    def __rsub__(self, other: object) -> Expression:
        return apply("-", other, self)

    def __mul__(self, other: object) -> Expression:
        return apply("*", self, other)

    def __rmul__(self, other: object) -> Expression:
        return apply("*", other, self)

    def __truediv__(self, other: object) -> Expression:
        return apply("/", self, other)

    def __rtruediv__(self, other: object) -> Expression:
        return apply("/", other, self)

    def __mod__(self, other: object) -> Expression:
        return apply("%", self, other)

    def __rmod__(self, other: object) -> Expression:
        return apply("%", other, self)

    def __pow__(self, other: object) -> Expression:
        return apply("POWER", self, other)

    def __rpow__(self, other: object) -> Expression:
        return apply("POWER", other, self)

    def __and__(self, other: object) -> Expression:
        return apply("AND", self, other)

    def __rand__(self, other: object) -> Expression:
        return apply("AND", other, self)

    def __or__(self, other: object) -> Expression:
        return apply("OR", self, other)

    def __ror__(self, other: object) -> Expression:
        return apply("OR", other, self)

    def __neg__(self) -> Expression:
        return apply("-", self)

    def __invert__(self) -> Expression:
        """As in PyFlink, this is true of NULL. `not_` is SQL's `NOT`."""
        return apply("NOT", apply("IS TRUE", self))

    def __abs__(self) -> Expression:
        return self.abs

    exp = _Unary()
    log10 = _Unary()
    log2 = _Unary()
    ln = _Unary()
    cosh = _Unary()
    sinh = _Unary()
    sin = _Unary()
    cos = _Unary()
    tan = _Unary()
    cot = _Unary()
    asin = _Unary()
    acos = _Unary()
    atan = _Unary()
    tanh = _Unary()
    degrees = _Unary()
    radians = _Unary()
    sqrt = _Unary()
    abs = _Unary()
    sign = _Unary()
    bin = _Unary()
    hex = _Unary()
    unhex = _Unary()

    is_null = _Unary()
    is_not_null = _Unary()
    is_true = _Unary()
    is_false = _Unary()

    sum = _Unary()
    sum0 = _Unary()
    min = _Unary()
    max = _Unary()
    count = _Unary()
    avg = _Unary()
    first_value = _Unary()
    last_value = _Unary()
    stddev_pop = _Unary()
    stddev_samp = _Unary()
    var_pop = _Unary()
    var_samp = _Unary()
    collect = _Unary()
    array_agg = _Unary()
    distinct = _Unary()

    char_length = _Unary()
    upper_case = _Unary()
    lower_case = _Unary()
    init_cap = _Unary()
    from_base64 = _Unary()
    to_base64 = _Unary()
    ascii = _Unary()
    chr = _Unary()
    reverse = _Unary()
    url_decode = _Unary()
    url_encode = _Unary()
    md5 = _Unary()
    sha1 = _Unary()
    sha224 = _Unary()
    sha256 = _Unary()
    sha384 = _Unary()
    sha512 = _Unary()
    json_quote = _Unary()
    json_unquote = _Unary()

    flatten = _Unary()
    cardinality = _Unary()
    element = _Unary()
    array_distinct = _Unary()
    array_reverse = _Unary()
    array_max = _Unary()
    array_min = _Unary()
    map_keys = _Unary()
    map_values = _Unary()
    map_entries = _Unary()

    asc = _Unary()
    desc = _Unary()
    start = _Unary()
    end = _Unary()
    rowtime = _Unary()
    years = _Unary()
    quarters = _Unary()
    months = _Unary()
    weeks = _Unary()
    days = _Unary()
    hours = _Unary()
    minutes = _Unary()
    seconds = _Unary()
    millis = _Unary()

    year, quarter, month, week = _Unary("years"), _Unary("quarters"), _Unary("months"), _Unary("weeks")
    day, hour, minute, second = _Unary("days"), _Unary("hours"), _Unary("minutes"), _Unary("seconds")
    milli, proctime, mean = _Unary("millis"), _Unary("rowtime"), _Unary("avg")

    @property
    def is_not_true(self) -> Expression:
        return apply("NOT", self.is_true)

    @property
    def is_not_false(self) -> Expression:
        return apply("NOT", self.is_false)

    @property
    def to_date(self) -> Expression:
        return self.cast(DataTypes.DATE())

    @property
    def to_time(self) -> Expression:
        return self.cast(DataTypes.TIME())

    @property
    def to_timestamp(self) -> Expression:
        return self.cast(DataTypes.TIMESTAMP(3))

    def alias(self, name: str, *extra_names: str) -> Expression:
        return self._invoke("alias_all", [name, *extra_names])

    def cast(self, data_type: object) -> Expression:
        return self._invoke("cast", native_type(data_type))

    def try_cast(self, data_type: object) -> Expression:
        return self._invoke("try_cast", native_type(data_type))

    def get(self, name_or_index: str | int) -> Expression:
        """A field of a `ROW`, by its name or its position from 0."""
        if isinstance(name_or_index, int):
            return self._invoke("get_at", name_or_index)
        return self._invoke("get", name_or_index)

    def then(self, if_true: object, if_false: object) -> Expression:
        return self._invoke("then", *natives([if_true, if_false]))

    def not_between(self, lower_bound: object, upper_bound: object) -> Expression:
        return apply("NOT", self.between(lower_bound, upper_bound))

    def in_(self, first_element_or_table: object, *remaining_elements: object) -> Expression:
        table = getattr(type(first_element_or_table), "_as_native_table", None)
        if table is not None:
            return self._invoke("in_table", table(first_element_or_table))
        return self._invoke("is_in", natives([first_element_or_table, *remaining_elements]))

    def over(
        self,
        alias: object = None,
        *,
        partition_by: object = None,
        order_by: object = None,
        rows: tuple[Any, Any] | None = None,
        range: tuple[Any, Any] | None = None,
    ) -> Expression:
        """Over the window of `over_window` that `alias` names, or over the one that the keywords describe."""
        if alias is not None:
            return self._invoke("over", to_native(alias))
        from flinkc.table.window import inline_window

        return self._invoke("over", inline_window(partition_by, order_by, rows, range))

    def is_json(self, json_type: JsonType | None = None) -> Expression:
        return apply("IS_JSON", self, json_type or JsonType.VALUE)

    def json_exists(self, path: str, on_error: JsonExistsOnError | None = None) -> Expression:
        return apply("JSON_EXISTS", self, path, on_error or JsonExistsOnError.FALSE)

    def json_value(
        self,
        path: str,
        returning_type: object = "STRING",
        on_empty: JsonValueOnEmptyOrError = JsonValueOnEmptyOrError.NULL,
        default_on_empty: object = None,
        on_error: JsonValueOnEmptyOrError = JsonValueOnEmptyOrError.NULL,
        default_on_error: object = None,
    ) -> Expression:
        if_empty, if_error = (literal(it).cast(returning_type) for it in (default_on_empty, default_on_error))
        return apply("JSON_VALUE", self, path, on_empty, if_empty, on_error, if_error)

    def json_query(
        self,
        path: str,
        wrapping_behavior: JsonQueryWrapper = JsonQueryWrapper.WITHOUT_ARRAY,
        on_empty: JsonQueryOnEmptyOrError = JsonQueryOnEmptyOrError.NULL,
        on_error: JsonQueryOnEmptyOrError = JsonQueryOnEmptyOrError.NULL,
    ) -> Expression:
        returning = literal(None).cast("STRING")
        return apply("JSON_QUERY", self, path, returning, wrapping_behavior, on_empty, on_error)

    def log(self, base: object = None) -> Expression:
        return apply("LOG", *given(base), self)

    def round(self, places: object) -> Expression:
        return apply("ROUND", self, places)

    def truncate(self, n: object = None) -> Expression:
        return apply("TRUNCATE", self, *given(n))

    def concat(self, other: object) -> Expression:
        return apply("CONCAT", self, other)

    def between(self, lower_bound: object, upper_bound: object) -> Expression:
        return apply("BETWEEN", self, lower_bound, upper_bound)

    def if_null(self, null_replacement: object) -> Expression:
        return apply("IFNULL", self, null_replacement)

    def list_agg(self, separator: object = None) -> Expression:
        return apply("LISTAGG", self, *given(separator))

    def percentile(self, percentage: object, frequency: object = None) -> Expression:
        return apply("PERCENTILE", self, percentage, *given(frequency))

    def starts_with(self, start_expr: object) -> Expression:
        return apply("STARTSWITH", self, start_expr)

    def ends_with(self, end_expr: object) -> Expression:
        return apply("ENDSWITH", self, end_expr)

    def substring(self, begin_index: object, length: object = None) -> Expression:
        return apply("SUBSTRING", self, begin_index, *given(length))

    def substr(self, begin_index: object, length: object = None) -> Expression:
        return apply("SUBSTR", self, begin_index, *given(length))

    def trim_leading(self, character: object = None) -> Expression:
        return apply("LTRIM", self, *given(character))

    def trim_trailing(self, character: object = None) -> Expression:
        return apply("RTRIM", self, *given(character))

    def trim(self, character: object = None) -> Expression:
        return apply("BTRIM", self, *given(character))

    def ltrim(self, trim_str: object = None) -> Expression:
        return apply("LTRIM", self, *given(trim_str))

    def rtrim(self, trim_str: object = None) -> Expression:
        return apply("RTRIM", self, *given(trim_str))

    def btrim(self, trim_str: object = None) -> Expression:
        return apply("BTRIM", self, *given(trim_str))

    def replace(self, search: object, replacement: object) -> Expression:
        return apply("REPLACE", self, search, replacement)

    def translate(self, from_str: object, to_str: object) -> Expression:
        return apply("TRANSLATE", self, from_str, to_str)

    def like(self, pattern: object, escape: object = None) -> Expression:
        return apply("LIKE", self, pattern, *given(escape))

    def similar(self, pattern: object) -> Expression:
        return apply("SIMILAR TO", self, pattern)

    def position(self, haystack: object) -> Expression:
        return apply("POSITION", self, haystack)

    def lpad(self, length: object, pad: object) -> Expression:
        return apply("LPAD", self, length, pad)

    def rpad(self, length: object, pad: object) -> Expression:
        return apply("RPAD", self, length, pad)

    def overlay(self, new_string: object, starting: object, length: object = None) -> Expression:
        return apply("OVERLAY", self, new_string, starting, *given(length))

    def regexp(self, regex: object) -> Expression:
        return apply("REGEXP", self, regex)

    def regexp_count(self, regex: object) -> Expression:
        return apply("REGEXP_COUNT", self, regex)

    def regexp_replace(self, regex: object, replacement: object) -> Expression:
        return apply("REGEXP_REPLACE", self, regex, replacement)

    def regexp_extract(self, regex: object, extract_index: object = None) -> Expression:
        return apply("REGEXP_EXTRACT", self, regex, *given(extract_index))

    def regexp_extract_all(self, regex: object, extract_index: object = None) -> Expression:
        return apply("REGEXP_EXTRACT_ALL", self, regex, *given(extract_index))

    def regexp_instr(self, regex: object) -> Expression:
        return apply("REGEXP_INSTR", self, regex)

    def regexp_substr(self, regex: object) -> Expression:
        return apply("REGEXP_SUBSTR", self, regex)

    def decode(self, charset: object) -> Expression:
        return apply("DECODE", self, charset)

    def encode(self, charset: object) -> Expression:
        return apply("ENCODE", self, charset)

    def left(self, length: object) -> Expression:
        return apply("LEFT", self, length)

    def right(self, length: object) -> Expression:
        return apply("RIGHT", self, length)

    def instr(self, s: object) -> Expression:
        return apply("INSTR", self, s)

    def locate(self, s: object, pos: object = None) -> Expression:
        return apply("LOCATE", self, s, *given(pos))

    def inet_aton(self) -> Expression:
        return apply("INET_ATON", self)

    def inet_ntoa(self) -> Expression:
        return apply("INET_NTOA", self)

    def parse_url(self, part_to_extract: object, key: object = None) -> Expression:
        return apply("PARSE_URL", self, part_to_extract, *given(key))

    def printf(self, *obj: object) -> Expression:
        return apply("PRINTF", self, *obj)

    def repeat(self, n: object) -> Expression:
        return apply("REPEAT", self, n)

    def split(self, delimiter: object) -> Expression:
        return apply("SPLIT", self, delimiter)

    def split_index(self, separator: object, index: object) -> Expression:
        return apply("SPLIT_INDEX", self, separator, index)

    def str_to_map(self, list_delimiter: object = None, key_value_delimiter: object = None) -> Expression:
        if list_delimiter is None and key_value_delimiter is not None:
            list_delimiter = ","
        return apply("STR_TO_MAP", self, *given(list_delimiter, key_value_delimiter))

    def elt(self, *exprs: object) -> Expression:
        return apply("ELT", self, *exprs)

    def sha2(self, hash_length: object) -> Expression:
        return apply("SHA2", self, hash_length)

    def floor(self, time_interval_unit: object = None) -> Expression:
        return apply("FLOOR", self, *given(time_interval_unit))

    def ceil(self, time_interval_unit: object = None) -> Expression:
        return apply("CEIL", self, *given(time_interval_unit))

    def extract(self, time_interval_unit: object) -> Expression:
        return apply("EXTRACT", time_interval_unit, self)

    def at(self, index: object) -> Expression:
        return apply("ITEM", self, index)

    def array_append(self, addition: object) -> Expression:
        return apply("ARRAY_APPEND", self, addition)

    def array_prepend(self, addition: object) -> Expression:
        return apply("ARRAY_PREPEND", self, addition)

    def array_contains(self, needle: object) -> Expression:
        return apply("ARRAY_CONTAINS", self, needle)

    def array_position(self, needle: object) -> Expression:
        return apply("ARRAY_POSITION", self, needle)

    def array_remove(self, needle: object) -> Expression:
        return apply("ARRAY_REMOVE", self, needle)

    def array_slice(self, start_offset: object, end_offset: object = None) -> Expression:
        return apply("ARRAY_SLICE", self, start_offset, *given(end_offset))

    def array_sort(self, ascending_order: object = None, null_first: object = None) -> Expression:
        if ascending_order is None and null_first is not None:
            ascending_order = True
        return apply("ARRAY_SORT", self, *given(ascending_order, null_first))

    def array_union(self, array: object) -> Expression:
        return apply("ARRAY_UNION", self, array)

    def array_except(self, array: object) -> Expression:
        return apply("ARRAY_EXCEPT", self, array)

    def array_intersect(self, array: object) -> Expression:
        return apply("ARRAY_INTERSECT", self, array)

    def array_concat(self, *arrays: object) -> Expression:
        return apply("ARRAY_CONCAT", self, *arrays)

    def array_join(self, delimiter: object, null_replacement: object = None) -> Expression:
        return apply("ARRAY_JOIN", self, delimiter, *given(null_replacement))

    def map_union(self, *maps: object) -> Expression:
        return apply("MAP_UNION", self, *maps)


def as_columns(names: object) -> list[Expression]:
    """One column or several, each by its name or as an expression."""
    items = [] if names is None else names if isinstance(names, list | tuple) else [names]
    return [Expression(invoke(None, "col", it)) if isinstance(it, str) else literal(it) for it in items]

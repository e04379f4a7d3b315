"""Frames, and what turns one into the next."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from flinkc import _native
from flinkc._calls import invoke
from flinkc.dataframe import functions
from flinkc.dataframe._joins import explode, join
from flinkc.dataframe.options import as_list
from flinkc.dataframe.results import Results, check_format
from flinkc.dataframe.writers import Writers
from flinkc.table import Expression, ResolvedSchema, Table
from flinkc.table.expression import apply, as_columns, literal, natives, to_native
from flinkc.table.expressions import and_, call_sql, col, lit, not_, proctime
from flinkc.table.types import DataType, DoubleType, FloatType, RowType
from flinkc.table.udf import ScalarWrapper, TableWrapper
from flinkc.table.window import Over

T = TypeVar("T")

_RANK = "$rank"


def _expressions(positional: Iterable[object], named: Mapping[str, object]) -> list[Expression]:
    """Text is the name of a column. A list stands for its items."""
    return [column for item in positional for column in as_columns(item)] + [
        (col(value) if isinstance(value, str) else literal(value)).alias(name) for name, value in named.items()
    ]


def _sort_keys(
    by: object, descending: bool | Sequence[bool], nulls_first: bool | Sequence[bool] | None
) -> list[Expression]:
    """Unless it is said otherwise, NULL is the greatest value."""
    keys = as_columns(by)

    def for_each(flags: Any) -> Sequence[Any]:
        return flags if isinstance(flags, list | tuple) else [flags] * len(keys)

    directions = zip(keys, for_each(descending), for_each(nulls_first), strict=True)
    return [
        (key.desc if down else key)._invoke("nulls_first", down if first is None else first)
        for key, down, first in directions
    ]


def _holds(data_type: DataType, value: object) -> bool:
    """Whether a value can fill a column of this type."""
    if isinstance(value, bool) != (str(data_type) == "BOOLEAN"):
        return False
    try:
        _native.literal(value, data_type._describe())
    except (TypeError, ValueError):
        return False
    return True


class GroupedDataFrame:
    """A frame whose rows are in groups."""

    def __init__(self, table: Table, keys: list[Expression]) -> None:
        self._table, self._keys = table, keys

    def agg(self, *aggs: Expression, **named_aggs: Expression) -> DataFrame:
        """The keys of each group, and then these aggregates."""
        names = self._table.select(*self._keys)._names() if self._keys else []
        # The keys get columns of their own, so that an aggregate still sees any column that one has the name of.
        own = [col(f"$key{index}") for index in range(len(names))]
        keyed = self._table.add_columns(*(key.alias(f"$key{index}") for index, key in enumerate(self._keys)))
        return DataFrame(
            keyed.group_by(*own).select(*map(Expression.alias, own, names), *_expressions(aggs, named_aggs))
        )


class DataFrame(Results, Writers):
    """A query that can be built upon. It is lazy and immutable, and each call is checked at once."""

    def __init__(self, table: Table) -> None:
        self._table = table

    @property
    def schema(self) -> ResolvedSchema:
        return self._table.get_resolved_schema()

    @property
    def columns(self) -> list[str]:
        return self._table._names()

    def __repr__(self) -> str:
        return f"DataFrame[{', '.join(map(repr, self.schema.get_columns()))}]"

    def __getattr__(self, name: str) -> Expression:
        """The column of this name."""
        if name == "_table" or name not in self.columns:
            known = "" if name.startswith("_") else f"; its columns are {', '.join(self.columns)}"
            raise AttributeError(f"the frame has no column or method {name!r}{known}")
        return col(name)

    def __getitem__(self, item: str | list[Any] | tuple[Any, ...] | Expression) -> Any:
        """A column by its name, a frame of a list of columns, or the rows for which a condition is true."""
        if isinstance(item, str):
            return col(self._known([item])[0])
        return self.select(*item) if isinstance(item, list | tuple) else self.filter(item)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.columns]

    def _known(self, names: object) -> list[str]:
        """These names, or all for `None`. One that no column has is an error."""
        if names is not None:
            self._table.select(*map(col, as_list(names)), lit(0))
        return self.columns if names is None else as_list(names)

    def pipe(self, func: Callable[..., T], *args: object, **kwargs: object) -> T:
        return func(self, *args, **kwargs)

    def select(self, *columns: object, **projections: object) -> DataFrame:
        return DataFrame(self._table.select(*_expressions(columns, projections)))

    def filter(self, *predicates: object, **constraints: object) -> DataFrame:
        """The rows that meet every predicate, and have these values.

        A predicate is an expression, SQL, or a function of the frame. The value `None` asks for NULL.
        """
        given = [it(self) if callable(it) and not isinstance(it, Expression) else it for it in predicates]
        conditions = [call_sql(it) if isinstance(it, str) else it for it in given]
        conditions += [
            col(name).is_null if value is None else col(name) == value for name, value in constraints.items()
        ]
        return DataFrame(self._table.filter(and_(*conditions) if len(conditions) > 1 else next(iter(conditions), True)))

    where = filter

    def with_column(self, name: str, expr: object) -> DataFrame:
        return self.with_columns(**{name: expr})

    def with_columns(self, /, *exprs: Expression, **named_exprs: object) -> DataFrame:
        """Adds columns. One whose name is taken replaces that column in its place."""
        return DataFrame(self._table.add_or_replace_columns(*_expressions(exprs, named_exprs)))

    def drop_columns(self, *columns: object, strict: bool = True) -> DataFrame:
        """Unless it is `strict`, a name that no column has is passed over."""
        dropped = [it for it in _expressions(columns, {}) if strict or repr(it) in self.columns]
        return DataFrame(self._table.drop_columns(*dropped))

    drop = drop_columns

    def rename_columns(self, *args: Any, mapping: Mapping[str, str] | Callable[[str], str] | None = None) -> DataFrame:
        """By a dictionary, by a function of each name, or by old and new names in turn."""
        how = args[0] if len(args) == 1 else mapping if not args else dict(zip(args[::2], args[1::2], strict=True))
        if how is None or isinstance(how, str) or (args and mapping is not None):
            raise TypeError("give one dictionary, one function, or old and new names in pairs")
        pairs = {name: how(name) for name in self.columns} if callable(how) else how
        return DataFrame(self._table.rename_columns(*(col(old).alias(new) for old, new in pairs.items())))

    rename = rename_columns

    def _first(self, n: int, partition: list[Expression], order: list[Expression]) -> DataFrame:
        rank = apply("ROW_NUMBER")._invoke("over", Over.partition_by(*partition).order_by(*order)._value)
        return DataFrame(self._table.add_columns(rank.alias(_RANK)).filter(col(_RANK) <= n).drop_columns(col(_RANK)))

    def drop_duplicates(
        self, subset: object = None, *, keep: str = "first", order_by: object = None, nulls_first: bool | None = None
    ) -> DataFrame:
        """Of the rows that agree in `subset`, keeps the first or the last: by `order_by`, or else by arrival."""
        if keep not in ("first", "last"):
            raise ValueError(f"keep is {keep!r}, and must be 'first' or 'last'")
        if subset is None:
            return DataFrame(self._table.distinct())
        is_last = keep == "last"
        nulls = None if nulls_first is None else nulls_first != is_last
        return self._first(
            1, as_columns(subset), _sort_keys(proctime() if order_by is None else order_by, is_last, nulls)
        )

    distinct = unique = drop_duplicates

    def top_n(
        self,
        n: int,
        *,
        partition_by: object = None,
        order_by: object,
        descending: bool | Sequence[bool] = False,
        nulls_first: bool | Sequence[bool] | None = None,
    ) -> DataFrame:
        """The first `n` rows of each partition in an order, and so by default the smallest."""
        return self._first(n, as_columns(partition_by), _sort_keys(order_by, descending, nulls_first))

    def sort(
        self, by: object, *, descending: bool | Sequence[bool] = False, nulls_first: bool | Sequence[bool] | None = None
    ) -> DataFrame:
        return DataFrame(self._table.order_by(*_sort_keys(by, descending, nulls_first)))

    def limit(self, n: int) -> DataFrame:
        return DataFrame(self._table.fetch(n))

    head = limit

    def offset(self, n: int) -> DataFrame:
        return DataFrame(self._table.offset(n))

    def group_by(self, *columns: object) -> GroupedDataFrame:
        keys = _expressions(columns, {})
        self._table.select(*keys, lit(0))
        return GroupedDataFrame(self._table, keys)

    def agg(self, *aggs: Expression, **named_aggs: Expression) -> DataFrame:
        return self.group_by().agg(*aggs, **named_aggs)

    def join(
        self,
        other: DataFrame,
        *,
        on: object = None,
        how: str = "inner",
        left_on: object = None,
        right_on: object = None,
    ) -> DataFrame:
        """`on` is the names of keys that both have, which are then in the result once, or else any condition.

        `how` is inner, left, right, full, outer, semi, anti or cross. No other two columns may have the same name.
        """
        return DataFrame(join(self._table, other._table, how, on, left_on, right_on))

    def join_lateral(
        self, table_function_call: Expression, *, on: object = None, ignore_empty: bool = True
    ) -> DataFrame:
        """Each row with each that a table function gives for it. Unless `ignore_empty`, one without any is kept."""
        lateral = self._table.join_lateral if ignore_empty else self._table.left_outer_join_lateral
        return DataFrame(lateral(table_function_call, on))

    def explode(
        self, column: object, *, output_column: object = None, ignore_empty_and_null: bool = False
    ) -> DataFrame:
        """A row for each element of an array or entry of a map, in the collection's place. Arrays are zipped."""
        return DataFrame(explode(self._table, self._known(column), as_list(output_column), ignore_empty_and_null))

    def union(self, other: DataFrame) -> DataFrame:
        return DataFrame(self._table.union(other._table))

    def union_all(self, other: DataFrame) -> DataFrame:
        return DataFrame(self._table.union_all(other._table))

    def intersect(self, other: DataFrame) -> DataFrame:
        return DataFrame(self._table.intersect(other._table))

    def intersect_all(self, other: DataFrame) -> DataFrame:
        return DataFrame(self._table.intersect_all(other._table))

    def minus(self, other: DataFrame) -> DataFrame:
        return DataFrame(self._table.minus(other._table))

    def minus_all(self, other: DataFrame) -> DataFrame:
        return DataFrame(self._table.minus_all(other._table))

    def _windows(
        self, start: str, on: object, size: object, step: object = None, partition_by: object = None
    ) -> DataFrame:
        window = invoke(invoke(None, start, to_native(size)), "on", *natives(as_columns(on)))
        window = invoke(
            window if step is None else invoke(window, "every", to_native(step)),
            "partition_by",
            natives(as_columns(partition_by)),
        )
        return DataFrame(self._table._derive("with_windows", window))

    def tumble(self, *, on: object, size: object) -> DataFrame:
        """Adds `window_start`, `window_end` and `window_time`, as the next three do. Lengths are `timedelta`s."""
        return self._windows("Tumble::over", on, size)

    def hop(self, *, on: object, slide: object, size: object) -> DataFrame:
        return self._windows("Slide::over", on, size, slide)

    def cumulate(self, *, on: object, step: object, size: object) -> DataFrame:
        return self._windows("Cumulate::over", on, size, step)

    def session(self, *, on: object, gap: object, partition_by: object = None) -> DataFrame:
        return self._windows("Session::with_gap", on, gap, None, partition_by)

    def _typed(self, subset: object, test: Callable[[DataType], bool]) -> list[tuple[str, DataType]]:
        names, columns = self._known(subset), zip(self.columns, self.schema.get_column_data_types(), strict=True)
        return [(name, data_type) for name, data_type in columns if name in names and test(data_type)]

    def _floats(self, subset: object) -> list[tuple[str, DataType]]:
        return self._typed(subset, lambda data_type: isinstance(data_type, FloatType | DoubleType))

    def drop_null(self, subset: object = None) -> DataFrame:
        """The rows that have no NULL in these columns."""
        return self.filter(*(col(name).is_not_null for name in self._known(subset)))

    def drop_nan(self, subset: object = None) -> DataFrame:
        """The rows that have no NaN in these columns. NULL is no NaN."""
        return self.filter(*(_is_nan(name).is_not_true for name, _ in self._floats(subset)))

    def fill_null(self, value: object, subset: object = None) -> DataFrame:
        """Replaces NULL in those of these columns whose type holds the value."""
        columns = self._typed(subset, lambda data_type: _holds(data_type, value))
        return self.with_columns(*(apply("COALESCE", col(name), lit(value, it)).alias(name) for name, it in columns))

    def fill_nan(self, value: float | None, subset: object = None) -> DataFrame:
        """Replaces NaN in those of these columns that are floats."""
        return self.with_columns(
            *(_is_nan(name).then(lit(value, it), col(name)).alias(name) for name, it in self._floats(subset))
        )

    def map(
        self,
        func: Any,
        *,
        return_dtype: object = None,
        concurrency: int | None = None,
        batch_size: int | None = None,
        max_batch_bytes: int | None = None,
    ) -> DataFrame:
        """Replaces each row with what a function returns for it, given as a dictionary. See `udf` for the limits."""
        func, return_dtype = functions.unwrapped(func, return_dtype)
        form = functions.form("general", concurrency, batch_size, max_batch_bytes)
        return DataFrame(
            self._table.map(ScalarWrapper(func, functions.result_type(func, return_dtype), form, True, None))
        )

    def flat_map(self, func: Any, *, return_dtype: object = None) -> DataFrame:
        """The same with the rows that a function yields."""
        func, return_dtype = functions.unwrapped(func, return_dtype)
        result_type = functions.result_type(func, return_dtype, gives_rows=True)
        return DataFrame(self._table.flat_map(TableWrapper(func, result_type, functions.form("general"), True, None)))

    def map_batches(
        self,
        func: Any,
        *,
        return_dtype: object = None,
        batch_format: str,
        concurrency: int | None = None,
        batch_size: int | None = None,
        max_batch_bytes: int | None = None,
    ) -> DataFrame:
        """`map` for many rows at a time: the function takes and returns a dictionary of columns of one length."""
        func, return_dtype = functions.unwrapped(func, return_dtype)
        result_type = functions.result_type(func, return_dtype)
        if not isinstance(result_type, RowType):
            raise TypeError("return_dtype must name the columns, as DataType.struct and a TypedDict do")
        form = functions.form(check_format(batch_format), concurrency, batch_size, max_batch_bytes)
        return DataFrame(self._table.map(ScalarWrapper(func, result_type, form, True, None)))


def _is_nan(name: str) -> Expression:
    """Only NaN is neither below nor above nor at zero."""
    return not_((col(name) < 0.0) | (col(name) >= 0.0))

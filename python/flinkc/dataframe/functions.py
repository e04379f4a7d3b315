"""Users' functions, whose types may come from their hints."""

from __future__ import annotations

import collections.abc
import contextlib
import inspect
import typing
from typing import Any

from flinkc.dataframe.datatype import to_table_type
from flinkc.table._adapters import Form
from flinkc.table.types import DataType
from flinkc.table.udf import AggregateWrapper, ScalarWrapper, TableWrapper, UserDefinedFunctionWrapper, decorate
from flinkc.table.window import FrameBound

_ITERABLES = (list, collections.abc.Iterable, collections.abc.Iterator, collections.abc.Generator)


def preceding(value: object) -> FrameBound:
    """The end of a frame that is so many rows or so long before the current row, or with `None` has no bound."""
    return FrameBound(value, is_preceding=True)


def following(value: object) -> FrameBound:
    """The same after the current row."""
    return FrameBound(value, is_preceding=False)


def _hints(function: Any) -> dict[str, Any]:
    body = next((getattr(function, it) for it in ("get_value", "eval") if hasattr(function, it)), function)
    body = body if inspect.isroutine(body) else body.__call__
    # A hint that names something local cannot be looked up.
    with contextlib.suppress(NameError, TypeError):
        return typing.get_type_hints(body)
    return dict(getattr(body, "__annotations__", {}))


def _library(hint: object) -> str | None:
    """Which library's columns a hint names, if any."""
    name = hint if isinstance(hint, str) else getattr(hint, "__module__", "") + "."
    return {"pandas": "pandas", "pd": "pandas", "pyarrow": "arrow", "pa": "arrow"}.get(name.partition(".")[0])


def result_type(function: Any, return_dtype: object, gives_rows: bool = False) -> DataType:
    if return_dtype is None:
        hint = _hints(function).get("return")
        if hint is None or isinstance(hint, str) or _library(hint):
            raise TypeError("the type of the function's result is unknown; give return_dtype, or a return hint")
        is_iterable = gives_rows and typing.get_origin(hint) in _ITERABLES
        return_dtype = typing.get_args(hint)[0] if is_iterable else hint
    return to_table_type(return_dtype)


def form(
    func_type: str, concurrency: int | None = None, batch_size: int | None = None, max_batch_bytes: int | None = None
) -> Form:
    limits = {"concurrency": concurrency, "batch_size": batch_size, "max_batch_bytes": max_batch_bytes}
    for name, limit in limits.items():
        if limit is not None and (not isinstance(limit, int) or limit < 1):
            raise ValueError(f"{name} is {limit!r}, and must be a whole number above 0")
    return Form("arrow" if func_type == "pyarrow" else func_type, None, True, concurrency, batch_size, max_batch_bytes)


def unwrapped(function: Any, return_dtype: object) -> tuple[Any, object]:
    """The function within what `udf` or `udtf` has made, and its type unless another is given."""
    if isinstance(function, UserDefinedFunctionWrapper):
        return function._function, function._result_type if return_dtype is None else return_dtype
    return function, return_dtype


def udf(
    func: Any = None,
    *,
    return_dtype: object = None,
    deterministic: bool = True,
    name: str | None = None,
    func_type: str | None = None,
    concurrency: int | None = None,
    batch_size: int | None = None,
    max_batch_bytes: int | None = None,
) -> Any:
    """A scalar function, which may be `async`. A class is built once for each thread that calls it.

    `func_type` is "general", "pandas" or "arrow". `concurrency` is the number of threads, or of calls that are awaited
    together. A call has at most `batch_size` rows and, unless one row is larger, `max_batch_bytes`.
    """

    def wrap(func: Any) -> ScalarWrapper:
        chosen = func_type or next(filter(None, map(_library, _hints(func).values())), "general")
        how = form(chosen, concurrency, batch_size, max_batch_bytes)
        return ScalarWrapper(func, result_type(func, return_dtype), how, deterministic, name)

    return decorate(func, wrap)


def udtf(func: Any = None, *, return_dtype: object = None, deterministic: bool = True, name: str | None = None) -> Any:
    """A function that yields rows, for `join_lateral`."""

    def wrap(func: Any) -> TableWrapper:
        if inspect.iscoroutinefunction(func) or inspect.isasyncgenfunction(func):
            raise TypeError("a table function cannot be async")
        return TableWrapper(
            func, result_type(func, return_dtype, gives_rows=True), form("general"), deterministic, name
        )

    return decorate(func, wrap)


def udaf(
    func: Any = None,
    *,
    return_dtype: object = None,
    accumulator_type: object = None,
    func_type: str = "general",
    deterministic: bool = True,
    name: str | None = None,
) -> Any:
    """An aggregate: a class with `create_accumulator`, `accumulate` and `get_value`, or a function of columns.

    An input that updates needs `retract` too. The accumulator may be anything that `pickle` takes.
    """
    return decorate(
        func, lambda it: AggregateWrapper(it, result_type(it, return_dtype), form(func_type), deterministic, name)
    )

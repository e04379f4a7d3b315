"""Functions that users write in Python. They run in this process, and their input types are never needed."""

from __future__ import annotations

import copy
import dataclasses
from collections.abc import Callable, Iterable, Mapping
from typing import Any, ClassVar, Literal

from flinkc import _native
from flinkc._calls import invoke
from flinkc.table._adapters import AggregateAdapter, ColumnsAggregateAdapter, Form, ScalarAdapter, TableAdapter
from flinkc.table.expression import Expression, natives
from flinkc.table.expressions import col
from flinkc.table.types import ArrayType, DataType, RowField, RowType, resolve


class FunctionContext:
    """What `open` is given."""

    def __init__(self, job_parameters: Mapping[str, str]) -> None:
        self._job_parameters = job_parameters

    def get_job_parameter(self, key: str, default_value: str | None = None) -> str | None:
        """An option of the environment, or an entry of its `pipeline.global-job-parameters`."""
        entries = self._job_parameters.get("pipeline.global-job-parameters", "").split(",")
        listed = {name.strip(): value.strip() for name, _, value in (entry.partition(":") for entry in entries)}
        return {**self._job_parameters, **listed}.get(key, default_value)


class UserDefinedFunction:
    def open(self, function_context: FunctionContext) -> None:
        """Is called before a job's first row."""

    def close(self) -> None:
        """Is called when the job ends, however it does."""

    def is_deterministic(self) -> bool:
        return True


class ScalarFunction(UserDefinedFunction):
    """Has `eval`, which returns a value."""


class AsyncScalarFunction(UserDefinedFunction):
    """Has `async eval`. The calls for a batch are awaited together."""


class TableFunction(UserDefinedFunction):
    """Has `eval`, which yields rows."""


class ImperativeAggregateFunction(UserDefinedFunction):
    """Has `create_accumulator` and `accumulate`, and for an input that updates `retract`. `merge` saves work."""

    def retract(self, accumulator: Any, *args: Any) -> None:
        raise NotImplementedError(f"{type(self).__name__} has no `retract`")

    def merge(self, accumulator: Any, accumulators: Iterable[Any]) -> None:
        raise NotImplementedError(f"{type(self).__name__} has no `merge`")


class AggregateFunction(ImperativeAggregateFunction):
    """Also has `get_value`."""


class TableAggregateFunction(ImperativeAggregateFunction):
    """Also has `emit_value`, which yields rows."""


class UserDefinedFunctionWrapper:
    """A function that a query can call. A row-based operation can also be given it as it is, with whole rows."""

    _kind: ClassVar[Literal["scalar", "table", "aggregate"]]

    def __init__(
        self, function: Any, result_type: object, form: Form, deterministic: bool | None, name: str | None
    ) -> None:
        self._name = name or getattr(function, "__name__", type(function).__name__)
        if not (callable(function) or hasattr(function, "eval") or hasattr(function, "accumulate")):
            raise TypeError(f"{function!r} is no function, and has neither `eval` nor `accumulate`")
        if form.func_type not in ("general", "pandas", "arrow"):
            raise ValueError(f"func_type is {form.func_type!r}, and must be 'general', 'pandas' or 'arrow'")
        if result_type is None and not hasattr(function, "get_result_type"):
            raise TypeError(f"`{self._name}` needs the type of its result")
        if deterministic is None:
            deterministic = not isinstance(function, UserDefinedFunction) or function.is_deterministic()
        self._function, self._form, self._is_deterministic = function, form, deterministic
        self._result_type = self._resolve(function.get_result_type() if result_type is None else result_type)
        self._aliases: tuple[str, ...] = ()
        self._natives: dict[tuple[str, ...] | None, _native.Value] = {}

    def _resolve(self, result_type: object) -> DataType:
        return resolve(result_type)

    def _adapt(self, form: Form) -> tuple[object, DataType]:
        """What the engine calls, and the type that it gets."""
        raise NotImplementedError

    def _to_native(self, row_names: tuple[str, ...] | None = None) -> _native.Value:
        if row_names not in self._natives:
            adapter, result = self._adapt(dataclasses.replace(self._form, row_names=row_names))
            self._natives[row_names] = _native.function(
                self._name, self._kind, result._describe(), self._is_deterministic, adapter
            )
        return self._natives[row_names]

    def __call__(self, *args: object) -> Expression:
        return Expression(invoke(self._to_native(), "call", natives(args)))

    def alias(self, *alias_names: str) -> UserDefinedFunctionWrapper:
        """Names the columns that a row-based operation gives."""
        named = copy.copy(self)
        named._aliases = alias_names
        return named

    def _of_rows(self, names: list[str]) -> Expression:
        call = Expression(invoke(self._to_native(tuple(names)), "call", natives([col("*")])))
        return call.alias(*self._aliases) if self._aliases else call


def _as_row(result_types: object) -> RowType:
    """The rows of a function that gives these columns, or this `ROW`."""
    types = [resolve(it) for it in (result_types if isinstance(result_types, list | tuple) else [result_types])]
    if len(types) == 1 and isinstance(types[0], RowType):
        return types[0].not_null()
    return RowType([RowField(f"f{index}", it) for index, it in enumerate(types)], nullable=False)


class ScalarWrapper(UserDefinedFunctionWrapper):
    _kind = "scalar"

    def _adapt(self, form: Form) -> tuple[object, DataType]:
        return ScalarAdapter(self._function, form, self._result_type, self._name), self._result_type


class TableWrapper(UserDefinedFunctionWrapper):
    _kind = "table"

    def _resolve(self, result_type: object) -> DataType:
        return _as_row(result_type)

    def _adapt(self, form: Form) -> tuple[object, DataType]:
        return TableAdapter(self._function, form, self._result_type, self._name), ArrayType(self._result_type)


class AggregateWrapper(UserDefinedFunctionWrapper):
    _kind = "aggregate"

    def _has(self, method: str) -> bool:
        owner = self._function if isinstance(self._function, type) else type(self._function)
        return getattr(owner, method, None) not in (None, getattr(ImperativeAggregateFunction, method))

    def _adapt(self, form: Form) -> tuple[object, DataType]:
        if form.func_type != "general":
            return ColumnsAggregateAdapter(self._function, form), self._result_type
        return AggregateAdapter(self._function, form, self._has, None), self._result_type


class TableAggregateWrapper(AggregateWrapper):
    def _resolve(self, result_type: object) -> DataType:
        return _as_row(result_type)

    def _adapt(self, form: Form) -> tuple[object, DataType]:
        width = len(_as_row(self._result_type))
        return AggregateAdapter(self._function, form, self._has, width), ArrayType(self._result_type)


def wrapped(function: object) -> UserDefinedFunctionWrapper:
    """An aggregate that knows its own types needs no `udaf` around it."""
    if isinstance(function, ImperativeAggregateFunction):
        function = (udtaf if isinstance(function, TableAggregateFunction) else udaf)(function)
    if not isinstance(function, UserDefinedFunctionWrapper):
        raise TypeError(f"{function!r} is no function of a query; wrap it with `udf`, `udtf` or `udaf`")
    return function


def decorate(function: Any, wrap: Callable[[Any], Any]) -> Any:
    """The wrapped function, or without one a decorator."""
    return wrap if function is None else wrap(function)


def udf(
    f: Any = None,
    input_types: object = None,
    result_type: object = None,
    deterministic: bool | None = None,
    name: str | None = None,
    func_type: str = "general",
) -> Any:
    """A function of values, or with `func_type="pandas"` of series."""
    return decorate(f, lambda f: ScalarWrapper(f, result_type, Form(func_type), deterministic, name))


def udtf(
    f: Any = None,
    input_types: object = None,
    result_types: object = None,
    deterministic: bool | None = None,
    name: str | None = None,
) -> Any:
    """A function that gives rows."""
    return decorate(f, lambda f: TableWrapper(f, result_types, Form(), deterministic, name))


def udaf(
    f: Any = None,
    input_types: object = None,
    result_type: object = None,
    accumulator_type: object = None,
    deterministic: bool | None = None,
    name: str | None = None,
    func_type: str = "general",
) -> Any:
    """An aggregate. Its accumulator may be anything that `pickle` takes, whatever its declared type."""
    return decorate(f, lambda f: AggregateWrapper(f, result_type, Form(func_type), deterministic, name))


def udtaf(
    f: Any = None,
    input_types: object = None,
    result_type: object = None,
    accumulator_type: object = None,
    deterministic: bool | None = None,
    name: str | None = None,
    func_type: str = "general",
) -> Any:
    """An aggregate that gives rows, for `flat_aggregate`."""
    return decorate(f, lambda f: TableAggregateWrapper(f, result_type, Form(func_type), deterministic, name))

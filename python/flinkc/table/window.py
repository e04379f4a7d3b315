"""Group windows and over windows."""

from __future__ import annotations

from typing import Any, NamedTuple

from flinkc import _native
from flinkc._calls import invoke
from flinkc.table.expression import Expression, as_columns, literal, natives, to_native


class GroupWindow:
    """Windows of time, or of a number of rows."""

    def __init__(self, value: _native.Value) -> None:
        self._value = value

    def every(self, slide: object) -> GroupWindow:
        return GroupWindow(invoke(self._value, "every", to_native(slide)))

    def on(self, time_field: Expression) -> GroupWindow:
        return GroupWindow(invoke(self._value, "on", to_native(time_field)))

    def alias(self, alias: str) -> GroupWindow:
        return GroupWindow(invoke(self._value, "alias", alias))


class Tumble:
    """Windows that follow each other."""

    @staticmethod
    def over(size: object) -> GroupWindow:
        return GroupWindow(invoke(None, "Tumble::over", to_native(size)))


class Slide:
    """Windows that start `every` so often."""

    @staticmethod
    def over(size: object) -> GroupWindow:
        return GroupWindow(invoke(None, "Slide::over", to_native(size)))


class Session:
    """Windows that end once no row has come for a while."""

    @staticmethod
    def with_gap(gap: object) -> GroupWindow:
        return GroupWindow(invoke(None, "Session::with_gap", to_native(gap)))


class OverWindow:
    """The rows that a function sees for each row."""

    def __init__(self, value: _native.Value | None = None) -> None:
        self._value = value or invoke(None, "Over::new")

    def partition_by(self, *partition_by: Expression) -> OverWindow:
        return OverWindow(invoke(self._value, "partition_by", natives(partition_by)))

    def order_by(self, *order_by: Expression) -> OverWindow:
        return OverWindow(invoke(self._value, "order_by", natives(order_by)))

    def preceding(self, preceding: object) -> OverWindow:
        return OverWindow(invoke(self._value, "preceding", to_native(preceding)))

    def following(self, following: object) -> OverWindow:
        return OverWindow(invoke(self._value, "following", to_native(following)))

    def alias(self, alias: str) -> OverWindow:
        return OverWindow(invoke(self._value, "alias", alias))


Over = OverWindow()


class FrameBound(NamedTuple):
    """An end of a frame, which has no bound if its distance is `None`."""

    distance: Any
    is_preceding: bool


def inline_window(partition_by: object, order_by: object, rows: Any, range_: Any) -> _native.Value:
    """The window of `expr.over(order_by=...)`. An end of its frame that is 0 is the current row."""
    window = Over.partition_by(*as_columns(partition_by)).order_by(*as_columns(order_by))
    if rows is not None and range_ is not None:
        raise ValueError("give `rows` or `range`, and not both")

    def end(bound: Any, is_start: bool) -> Expression:
        if isinstance(bound, Expression):
            return bound
        distance, is_preceding = bound if isinstance(bound, FrameBound) else (bound, is_start)
        if distance is None and is_preceding != is_start:
            raise ValueError("a frame cannot start at following(None), or end at preceding(None); swap its ends")
        if distance is None or (not isinstance(distance, Expression) and not distance):
            reach = "unbounded" if distance is None else "current"
            return Expression(invoke(None, f"{reach}_{'row' if rows else 'range'}"))
        measure = literal(distance)._invoke("rows") if rows else literal(distance)
        return measure if is_preceding == is_start else -measure

    if frame := rows or range_:
        window = window.preceding(end(frame[0], True)).following(end(frame[1], False))
    return window._value

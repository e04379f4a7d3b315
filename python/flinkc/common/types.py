"""Rows, and the kinds of change."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum
from typing import Any


class RowKind(Enum):
    """What a change does to a table."""

    INSERT = 0
    UPDATE_BEFORE = 1
    UPDATE_AFTER = 2
    DELETE = 3

    def __str__(self) -> str:
        return ("+I", "-U", "+U", "-D")[self.value]


KINDS = tuple(RowKind)


class Row:
    """Values by position, or by name if it is made with keywords. `Row("a", "b")(1, 2)` gives names too."""

    __slots__ = ("_fields", "_row_kind", "_values")

    _fields: list[str] | None
    _row_kind: RowKind
    _values: list[Any]

    def __init__(self, *values: Any, **fields: Any) -> None:
        if values and fields:
            raise ValueError("a Row takes values or keywords, and not both")
        self._values, self._fields, self._row_kind = list(values or fields.values()), list(fields) or None, KINDS[0]

    @classmethod
    def _make(cls, names: list[str] | None, values: list[Any], kind: RowKind = RowKind.INSERT) -> Row:
        row = cls.__new__(cls)
        row._values, row._fields, row._row_kind = values, names, kind
        return row

    @staticmethod
    def of_kind(row_kind: RowKind, *values: Any, **fields: Any) -> Row:
        row = Row(*values, **fields)
        row.set_row_kind(row_kind)
        return row

    def get_row_kind(self) -> RowKind:
        return self._row_kind

    def set_row_kind(self, row_kind: RowKind) -> None:
        self._row_kind = row_kind

    def set_field_names(self, field_names: list[str]) -> None:
        self._fields = list(field_names)

    def get_fields_by_names(self, names: list[str]) -> list[Any]:
        return [self[name] for name in names]

    def as_dict(self, recursive: bool = False) -> dict[str, Any]:
        """The values by their names. If `recursive`, each row within them is a dictionary too."""
        if self._fields is None:
            raise TypeError("the fields of this Row have no names")
        return dict(zip(self._fields, map(_plain, self._values) if recursive else self._values, strict=False))

    def _position(self, key: Any) -> Any:
        if not isinstance(key, str):
            return key
        if key not in (self._fields or ()):
            raise ValueError(f"the Row has no field {key!r}")
        return (self._fields or []).index(key)

    def __getitem__(self, key: int | slice | str) -> Any:
        return self._values[self._position(key)]

    def __setitem__(self, key: int | slice | str, value: Any) -> None:
        self._values[self._position(key)] = value

    def __getattr__(self, name: str) -> Any:
        if name in Row.__slots__ or name not in (self._fields or ()):
            raise AttributeError(name)
        return self[name]

    def __call__(self, *values: Any) -> Row:
        return Row._make(list(self._values), list(values))

    def __contains__(self, item: object) -> bool:
        return item in (self._fields or self._values)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def _printed_names(self) -> list[str] | None:
        return self._fields

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Row):
            return False
        return (self._row_kind, self._printed_names(), self._values) == (
            other._row_kind,
            other._printed_names(),
            other._values,
        )

    def __hash__(self) -> int:
        return hash(tuple(self._values))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self)._make, (self._fields, self._values, self._row_kind)

    def __repr__(self) -> str:
        if names := self._printed_names():
            return f"Row({', '.join(f'{name}={value!r}' for name, value in zip(names, self._values, strict=False))})"
        return f"<Row({', '.join(map(repr, self._values))})>"


class CollectedRow(Row):
    """A row of a result. It has names, and still prints and compares as PyFlink's, which has none."""

    __slots__ = ()

    def _printed_names(self) -> None:
        return None


def _plain(value: Any) -> Any:
    if isinstance(value, Row):
        return value.as_dict(recursive=True)
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list) else value

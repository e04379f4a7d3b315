"""Collections for accumulators. Here they are in memory with the rest of their accumulator."""

from __future__ import annotations

from collections import UserDict, UserList
from collections.abc import Iterable, Mapping
from typing import Any


class DataView:
    """What both views are."""


class ListView(UserList[Any], DataView):
    def get(self) -> list[Any]:
        return self.data

    def add(self, value: Any) -> None:
        self.append(value)

    def add_all(self, values: Iterable[Any]) -> None:
        self.extend(values)


class MapView(UserDict[Any, Any], DataView):
    def __missing__(self, key: Any) -> None:
        return None

    def put(self, key: Any, value: Any) -> None:
        self[key] = value

    def put_all(self, dict_value: Mapping[Any, Any]) -> None:
        self.update(dict_value)

    def remove(self, key: Any) -> None:
        self.data.pop(key, None)

    def contains(self, key: Any) -> bool:
        return key in self

    def is_empty(self) -> bool:
        return not self

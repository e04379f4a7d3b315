"""Options by their keys."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

T = TypeVar("T")


def as_text(value: object) -> str:
    """A value as an option has it."""
    return str(value).lower() if isinstance(value, bool) else str(value)


class Configuration:
    """Options, each of which is kept as text."""

    def __init__(self, other: Configuration | None = None) -> None:
        self._options: dict[str, str] = {} if other is None else other.to_dict()
        self._on_change: Callable[[str, str], None] | None = None

    @staticmethod
    def from_dict(options: Mapping[str, Any]) -> Configuration:
        configuration = Configuration()
        for key, value in options.items():
            configuration.set_string(key, value)
        return configuration

    def set_string(self, key: str, value: object) -> Configuration:
        if self._on_change is not None:
            self._on_change(key, as_text(value))
        self._options[key] = as_text(value)
        return self

    set_integer = set_boolean = set_float = set_string

    def _get(self, key: str, read: Callable[[str], T], default: T) -> T:
        return read(self._options[key]) if key in self._options else default

    def get_string(self, key: str, default_value: str | None = None) -> str | None:
        return self._options.get(key, default_value)

    def get_integer(self, key: str, default_value: int) -> int:
        return self._get(key, int, default_value)

    def get_float(self, key: str, default_value: float) -> float:
        return self._get(key, float, default_value)

    def get_boolean(self, key: str, default_value: bool) -> bool:
        return self._get(key, lambda text: text.lower() == "true", default_value)

    def add_all(self, other: Configuration, prefix: str | None = None) -> Configuration:
        for key, value in other.to_dict().items():
            self.set_string((prefix or "") + key, value)
        return self

    def contains_key(self, key: str) -> bool:
        return key in self._options

    def key_set(self) -> set[str]:
        return set(self._options)

    def to_dict(self) -> dict[str, str]:
        return dict(self._options)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Configuration) and self._options == other._options

    def __repr__(self) -> str:
        return "{" + ", ".join(f"{key}={value}" for key, value in self._options.items()) + "}"

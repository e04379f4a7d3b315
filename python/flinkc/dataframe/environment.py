"""The one table environment that frames are made in."""

from __future__ import annotations

from flinkc.common import Configuration
from flinkc.table import StatementSet, TableEnvironment

_environment: TableEnvironment | None = None


class DataFrameConfig:
    """The options that the environment will be made with."""

    def __init__(self) -> None:
        self._options = Configuration()

    def set(self, key: str, value: str) -> DataFrameConfig:
        if not (isinstance(key, str) and isinstance(value, str)):
            raise TypeError("an option's key and value must be strings")
        if _environment is not None:
            raise RuntimeError("the environment exists already; set options first, or use its get_config().set")
        self._options.set_string(key, value)
        return self

    def get(self, key: str, default: str | None = None) -> str | None:
        return (
            self._options.get_string(key, default)
            if _environment is None
            else _environment.get_config().get(key, default)
        )


config = DataFrameConfig()


def set_table_environment(t_env: TableEnvironment | None) -> None:
    """Has later frames use this environment, or with `None` a new one."""
    global _environment
    _environment = t_env


def get_table_environment() -> TableEnvironment | None:
    return _environment


def get_or_create_table_environment() -> TableEnvironment:
    environment = _environment or TableEnvironment.create(config._options)
    set_table_environment(environment)
    return environment


def create_statement_set() -> StatementSet:
    """A set that writes can be added to, so that they run as one job."""
    return get_or_create_table_environment().create_statement_set()

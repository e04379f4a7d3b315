"""How an environment starts."""

from __future__ import annotations

from flinkc.common import Configuration

MODE = "execution.runtime-mode"


class EnvironmentSettings:
    """The mode and the first options of an environment."""

    class Builder:
        def __init__(self) -> None:
            self._configuration = Configuration()

        def _with(self, key: str, value: str) -> EnvironmentSettings.Builder:
            self._configuration.set_string(key, value)
            return self

        def with_configuration(self, config: Configuration) -> EnvironmentSettings.Builder:
            self._configuration.add_all(config)
            return self

        def in_streaming_mode(self) -> EnvironmentSettings.Builder:
            return self._with(MODE, "STREAMING")

        def in_batch_mode(self) -> EnvironmentSettings.Builder:
            return self._with(MODE, "BATCH")

        def with_built_in_catalog_name(self, built_in_catalog_name: str) -> EnvironmentSettings.Builder:
            return self._with("table.builtin-catalog-name", built_in_catalog_name)

        def with_built_in_database_name(self, built_in_database_name: str) -> EnvironmentSettings.Builder:
            return self._with("table.builtin-database-name", built_in_database_name)

        def build(self) -> EnvironmentSettings:
            return EnvironmentSettings(self._configuration)

    def __init__(self, configuration: Configuration | None = None) -> None:
        self._configuration = Configuration(configuration)

    @staticmethod
    def new_instance() -> EnvironmentSettings.Builder:
        return EnvironmentSettings.Builder()

    @staticmethod
    def in_streaming_mode() -> EnvironmentSettings:
        return EnvironmentSettings.new_instance().in_streaming_mode().build()

    @staticmethod
    def in_batch_mode() -> EnvironmentSettings:
        return EnvironmentSettings.new_instance().in_batch_mode().build()

    def is_streaming_mode(self) -> bool:
        return str(self._configuration.get_string(MODE)).upper() != "BATCH"

    def get_built_in_catalog_name(self) -> str:
        return self._configuration.get_string("table.builtin-catalog-name") or "default_catalog"

    def get_built_in_database_name(self) -> str:
        return self._configuration.get_string("table.builtin-database-name") or "default_database"

    def get_configuration(self) -> Configuration:
        return self._configuration

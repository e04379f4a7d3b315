"""The options of an environment."""

from __future__ import annotations

import re
from datetime import timedelta

from flinkc import _native
from flinkc._calls import invoke
from flinkc.common import Configuration

# An unknown key with one of these starts is a mistake. Any other is a parameter for the job's own functions.
_ENGINE_PREFIXES = ("execution.", "flinkc.", "parallelism.", "pipeline.", "restart-strategy.", "state.", "table.")
_ZONE, _TTL = "table.local-time-zone", "table.exec.state.ttl"
_SECONDS = {"ms": 0.001, "milli": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}


class TableConfig:
    """Each option takes effect as it is set."""

    def __init__(self, environment: _native.Value) -> None:
        self._environment, self._configuration = environment, Configuration()
        self._configuration._on_change = self._apply

    def _apply(self, key: str, value: str) -> None:
        try:
            invoke(self._environment, "set", key, value)
        except _native.ValidationException as error:
            if key.startswith(_ENGINE_PREFIXES) or not str(error).startswith("there is no option"):
                raise

    def set(self, key: str, value: object) -> TableConfig:
        self._configuration.set_string(key, value)
        return self

    def get(self, key: str, default_value: str | None = None) -> str | None:
        return self._configuration.get_string(key, default_value)

    def get_configuration(self) -> Configuration:
        return self._configuration

    def add_configuration(self, configuration: Configuration) -> None:
        self._configuration.add_all(configuration)

    def to_map(self) -> dict[str, str]:
        return self._configuration.to_dict()

    def set_local_timezone(self, timezone_id: str) -> None:
        self.set(_ZONE, timezone_id)

    def get_local_timezone(self) -> str | None:
        return self.get(_ZONE, "default")

    def set_idle_state_retention(self, duration: timedelta) -> None:
        self.set(_TTL, f"{duration // timedelta(milliseconds=1)} ms")

    def get_idle_state_retention(self) -> timedelta:
        count, unit = re.findall(r"(\d+)\s*(\w*)", self.get(_TTL) or "0")[0]
        seconds = next((size for start, size in _SECONDS.items() if unit.lower().startswith(start)), 0.001)
        return timedelta(seconds=int(count) * seconds)

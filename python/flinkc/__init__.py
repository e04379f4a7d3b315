"""Flink's Table API (`flinkc.table`) and DataFrame API (`flinkc.dataframe`) on a native engine."""

from flinkc._native import VERSION

__version__: str = VERSION

"""The errors of queries. An exception of a Python function arrives as itself."""

from flinkc._native import TableException, ValidationException

__all__ = ["TableException", "ValidationException"]

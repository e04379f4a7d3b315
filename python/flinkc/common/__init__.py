"""What `pyflink.common` has for table programs."""

from flinkc.common.configuration import Configuration
from flinkc.common.types import Row, RowKind

__all__ = ["Configuration", "Row", "RowKind"]

"""Calls into the native module, each with the line of the user's program that it comes from."""

from __future__ import annotations

import importlib
import os
import sys
from typing import Any

from flinkc import _native

_PACKAGE = os.path.dirname(__file__) + os.sep


def caller() -> Any:
    """The innermost frame outside this package."""
    frame = sys._getframe(1)
    while frame.f_back is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame = frame.f_back
    return frame


def origin() -> str:
    frame = caller()
    return f"{frame.f_code.co_filename}:{frame.f_lineno}"


def invoke(receiver: _native.Value | None, name: str, *arguments: object) -> Any:
    """Calls a method of the Rust Table API, or without a receiver one of its functions."""
    return _native.call(receiver, name, arguments, origin())


def require(module: str) -> Any:
    """Imports pandas or pyarrow, which only some calls need and which take long to load."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(f"this needs {module}; install it with `pip install pandas pyarrow`") from error

"""Runs the example that comes with pyzes, Intel's Python binding of the Sysman API."""

import ctypes
import runpy
from pathlib import Path
from unittest import mock

OPEN_LIBRARY = ctypes.CDLL


def open_from_search_path(path: str) -> ctypes.CDLL:
    """pyzes names the loader by its path under /usr/lib, where the rig's is not."""
    return OPEN_LIBRARY(Path(path).name)


with mock.patch("ctypes.CDLL", open_from_search_path):
    import pyzes

    runpy.run_path(str(Path(pyzes.__file__).parent / "examples/pyzes_example.py"), run_name="__main__")

"""A pytest plugin that runs this process on the SQLite library which `OLD_SQLITE` names."""

import ctypes
import importlib
import os
import sys

ctypes.CDLL(os.environ["OLD_SQLITE"], os.RTLD_GLOBAL)
# Python's module also names newer functions, which Lorewell never calls.
_flags = sys.getdlopenflags()
sys.setdlopenflags(os.RTLD_LAZY)
assert importlib.import_module("sqlite3").sqlite_version.startswith("3.34")
sys.setdlopenflags(_flags)

"""Adds ex's commands, printers and frame filter to gdb: gdb -x include/ex/gdb/load.py PROGRAM"""

import importlib
import sys
import types
from pathlib import Path


def load_ex() -> None:
    # The folder becomes a package with a name of its own, so that its modules hide nobody else's.
    package = types.ModuleType("ex_gdb")
    package.__path__ = [str(Path(__file__).resolve().parent)]
    if sys.modules.setdefault(package.__name__, package) is not package:
        return
    setting, sys.dont_write_bytecode = sys.dont_write_bytecode, True  # leave nothing among the headers
    try:
        for name in ("commands", "printers", "frame_filter"):
            importlib.import_module(f"ex_gdb.{name}").register()
    finally:
        sys.dont_write_bytecode = setting


load_ex()

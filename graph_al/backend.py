"""Imports DGL so that it works beside a current torch. All other modules get `dgl` from here."""

import os
import sys
from importlib.metadata import version
from types import ModuleType

# Without this DGL prints a notice and writes a file to the home folder.
os.environ.setdefault("DGLBACKEND", "pytorch")

# DGL 2 ships GraphBolt binaries for old torch versions only, and nothing here needs them.
if version("dgl").startswith("2.") and "dgl" not in sys.modules:
    sys.modules["dgl.graphbolt"] = ModuleType("dgl.graphbolt")

import dgl
import dgl.nn

__all__ = ["dgl"]

"""Make a later `import dgl` work beside a current torch, without the cost of importing either."""

import os
import sys
from functools import cache
from importlib.metadata import version
from types import ModuleType


@cache
def prepare_dgl_import() -> None:
    """Choose DGL's backend, and keep it from loading GraphBolt."""
    # Without this DGL prints a notice and writes a file to the home folder.
    os.environ.setdefault("DGLBACKEND", "pytorch")
    # DGL 2 ships GraphBolt binaries for old torch versions only, and nothing here needs them.
    if version("dgl").startswith("2.") and "dgl" not in sys.modules:
        sys.modules["dgl.graphbolt"] = ModuleType("dgl.graphbolt")

"""Imports DGL so that it works beside a current torch. All other modules get `dgl` from here."""

from graph_al.utils.dgl_import import prepare_dgl_import

prepare_dgl_import()

import dgl  # noqa: E402
import dgl.nn  # noqa: E402

__all__ = ["dgl"]

"""Builds the demo's input from scikit-learn's handwritten digits, with each image drawn as text."""

from typing import Any

import numpy as np
import pandas as pd

from graph_al.presets import preset

_SHADES = np.array([shade * 2 for shade in "·░▒▓█"])


def load_demo_inputs() -> dict[str, Any]:
    """Return the options of `Project.create` for the demo, which has no labels."""
    graph = preset("dataset", "digits").load().targets[0].graph
    pixels = graph.features.toarray()
    cells = _SHADES[(pixels / 4).round().astype(int)].reshape(-1, 8, 8)
    pictures = ["\n".join(map("".join, rows)) for rows in cells]
    edges = pd.DataFrame(graph.relations[0].ends, columns=["source", "target"])
    return {
        "edges": edges.assign(type="looks like"),
        "nodes": pd.DataFrame({"id": range(len(graph)), "picture": pictures}),
        "features": pixels,
        "text_column": "picture",
        "undirected": True,
        "classes": list("1234567890"),  # as on a keyboard, so that each digit is its own shortcut
    }

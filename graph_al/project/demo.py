"""Builds a demo project from scikit-learn's handwritten digits, with each image drawn as text."""

from pathlib import Path

import numpy as np
import pandas as pd

from graph_al.presets import preset
from graph_al.project.project import Project
from graph_al.project.storage.journal import FILE

_SHADES = np.array([shade * 2 for shade in "·░▒▓█"])


def open_demo_project(folder: Path) -> Project:
    """Open the project in this folder, or else create the demo there, without any labels."""
    if (folder / FILE).exists():
        return Project.open(folder)
    graph = preset("dataset", "digits").load().targets[0].graph
    pixels = graph.features.toarray()
    cells = _SHADES[(pixels / 4).round().astype(int)].reshape(-1, 8, 8)
    pictures = ["\n".join(map("".join, rows)) for rows in cells]
    edges = pd.DataFrame(graph.relations[0].ends, columns=["source", "target"])
    return Project.create(
        folder,
        edges=edges.assign(type="looks like"),
        nodes=pd.DataFrame({"id": range(len(graph)), "picture": pictures}),
        features=pixels,
        text_column="picture",
        undirected=True,
        classes=list("1234567890"),  # as on a keyboard, so that each digit's key is its shortcut
    )

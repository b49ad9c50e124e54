"""Writes the town, a small generated graph, as a user's files, and answers questions about it."""

import csv
from pathlib import Path

import numpy as np

from graph_al import Project

CLASSES = ["arts", "sport", "trade"]
TRUTH = {f"n{node}": CLASSES[node % 3] for node in range(120)}
_WORDS = [["paint", "music"], ["ball", "race"], ["shop", "bank"]]


def write_rows(path, rows):
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)


def read_rows(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_town(size=120):
    """Write edges.csv and nodes.csv into the working folder, and return each node's class."""
    rng = np.random.default_rng(0)
    ids = [f"n{node}" for node in range(size)]
    ends = [(node, (node + 3 * rng.integers(1, 9)) % size) for node in [*range(size)] * 3]
    write_rows("edges.csv", [("source", "target"), *((ids[a], ids[b]) for a, b in ends)])
    about = [f"likes {rng.choice(_WORDS[node % 3])} a lot" for node in range(size)]
    ages = rng.integers(18, 80, size)
    write_rows("nodes.csv", [("id", "about", "age"), *zip(ids, about, ages, strict=True)])
    return {node: CLASSES[place % 3] for place, node in enumerate(ids)}


def write_ring(ids):
    """Write edges.csv with one cycle through these ids."""
    write_rows("edges.csv", [("source", "target"), *zip(ids, ids[1:] + ids[:1], strict=True)])


def fill_sheet(path, truth, rows=slice(None)):
    """Fill in the true labels in some rows of a sheet, and return all of its nodes."""
    sheet = read_rows(path)
    for row in sheet[rows]:
        row["label"] = truth[row["node"]]
    write_rows(path, [list(sheet[0]), *(row.values() for row in sheet)])
    return [row["node"] for row in sheet]


def tell(project, answers, **options):
    """Record a mapping from nodes to answers."""
    return project.tell(list(answers), answers, **options)


def label_batch(project, truth, count, **options):
    """Ask for a batch, answer it from `truth`, and return its nodes."""
    nodes = project.ask(count, **options)
    project.tell(nodes, [truth[node] for node in nodes])
    return nodes


def stored_labels(folder="p"):
    """Return the labels on disk, by id: classes joined by semicolons, or None for a skip."""
    state = Project.open(folder)._store.state()
    return {
        state.version.index.name_at(node): ";".join(state.labels[node])
        if node in state.labels
        else None
        for node in state.votes
    }


def predicted_labels(project):
    """Return each target's predicted label, by id."""
    return project.predict().set_index("node").label.to_dict()


def first_labels(count):
    """Return the true labels of the town's first nodes, by id."""
    return dict(list(TRUTH.items())[:count])

"""Small generated graphs, shrunken settings and files in the published layouts."""

import io
import json
import runpy
import subprocess
import sys
import zipfile
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import scipy.sparse as sp
from hydra import compose, initialize_config_dir

from graph_al.data.dataset import Dataset, LabelledGraph
from graph_al.presets import CONF, preset
from graph_al.simulation import Setup

TINY_STRUC2VEC = {"dimensions": 8, "walks_per_node": 1, "walk_length": 6, "hops": 2}
BRIEF_TRAINING = {
    "episodes": 16,
    "episodes_per_split": 2,
    "validate_every": 8,
    "validation_runs": 1,
    "final_epochs": 5,
    "struc2vec": TINY_STRUC2VEC,
}


def family(**changes):
    return preset("dataset", "sbm", **{"nodes": 120, "classes": 3, "features": 10} | changes).load()


def small_data(multilabel=False, **changes):
    data = family(**changes).targets[0]
    if not multilabel:
        return data
    extra = np.random.default_rng(0).random(data.labels.shape) < 0.2
    return LabelledGraph.of(data.name, data.graph, data.labels | extra)


def alone(data):
    return Dataset(data.name, [data])


def with_shuffled_labels(data, nodes):
    labels = data.labels.copy()
    labels[nodes] = np.roll(labels[nodes], 1, axis=1)
    assert (labels != data.labels).any()
    return replace(data, labels=labels)


def small_setup(classifier="gcn", seed=0, **groups):
    defaults = {"trainer": {"final_epochs": 20}, "budget": {"per_class": 2}, "protocol": {}}
    parts = {
        group: preset(group, "default", **changes | groups.get(group, {}))
        for group, changes in defaults.items()
    }
    return Setup(classifier=preset("classifier", classifier), seed=seed, **parts)


def command(module, *arguments):
    return [sys.executable, "-m", module, *map(str, arguments)]


def run_command(module, *arguments, **options):
    return subprocess.run(command(module, *arguments), capture_output=True, text=True, **options)


def run_in_process(module, *arguments):
    """Spares the imports of a new process. Returns the exit message, or None on success."""
    with patch.object(sys, "argv", [module, *arguments]):
        try:
            runpy.run_module(module, run_name="__main__")
        except SystemExit as stop:
            return stop.code
    return None


def composed(name, *overrides):
    with initialize_config_dir(str(CONF), version_base="1.3"):
        return compose(name, list(overrides))


def write_sparse_npz(path, adjacency, features, labels, **extras):
    """The layout of Shchur et al."""
    arrays = {"labels": labels, **extras}
    for prefix, matrix in (("adj", adjacency), ("attr", features)):
        for part in ("data", "indices", "indptr", "shape"):
            arrays[f"{prefix}_{part}"] = getattr(sp.csr_array(matrix), part)
    np.savez(path, **arrays)
    return path


def write_ppi(path, nodes=60, degree=3, features=True):
    """24 random graphs in the layout of DGL's ppi.zip. Graph i has `nodes` + i nodes."""
    rng = np.random.default_rng(0)
    splits = {"train": range(1, 21), "valid": (21, 22), "test": (23, 24)}
    with zipfile.ZipFile(path, "w") as archive:
        for split, ids in splits.items():
            sizes = nodes + np.array(ids)
            starts, total = sizes.cumsum() - sizes, int(sizes.sum())
            edges = np.vstack(
                [
                    start + rng.integers(size, size=(degree * size, 2))
                    for start, size in zip(starts, sizes, strict=True)
                ]
            )
            both_ways = np.vstack([edges, edges[:, ::-1]]).tolist()
            node_link = {
                "directed": True,
                "multigraph": False,
                "graph": {},
                "nodes": [{"id": node} for node in range(total)],
                "links": [{"source": source, "target": target} for source, target in both_ways],
            }
            archive.writestr(f"{split}_graph.json", json.dumps(node_link))
            arrays = {
                "graph_id": np.repeat(ids, sizes),
                "labels": (rng.random((total, 121)) < 0.3).astype(np.int64),
            }
            if features:
                arrays["feats"] = rng.normal(size=(total, 50))
            for name, array in arrays.items():
                buffer = io.BytesIO()
                np.save(buffer, array)
                archive.writestr(f"{split}_{name}.npy", buffer.getvalue())
    return path

"""Help tests to train briefly, run commands, and write files in the published layouts."""

import io
import json
import runpy
import subprocess
import sys
import zipfile
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np
import scipy.sparse as sp
from hydra import compose, initialize_config_dir

from graph_al.data.dataset import Dataset
from graph_al.policy_training.base import Trainable
from graph_al.presets import preset
from graph_al.testing.samples import small_family, small_setup
from graph_al.utils.files import CONF
from graph_al.utils.parallel import Workers

ROOT = Path(__file__).parents[1]
TINY_STRUC2VEC = {"dimensions": 8, "walks_per_node": 1, "walk_length": 6, "hops": 2}
BRIEF_TRAINING = {
    "episodes": 16,
    "episodes_per_split": 2,
    "validate_every": 8,
    "validation_runs": 1,
    "final_epochs": 5,
    "trial_runs": 0,
    "struc2vec": TINY_STRUC2VEC,
}
BRIEF_CORRECTION = {"episodes": 8, "episodes_per_task": 4, "per_class": [2], "final_epochs": 5}


@cache
def ready(name):
    """Return a strategy that can pick on any graph, after a brief training if it needs one."""
    strategy = preset("strategy", name)
    if not isinstance(strategy, Trainable):
        return strategy
    brief = BRIEF_TRAINING | {"state": {"structure": "rings"}}
    if name == "age_tuned":
        brief = {"grid": 2, "basefs": [0.9], "validation_runs": 1}
    if name == "gpa":
        brief = {"episodes": 4, "episodes_per_split": 2, "validation_runs": 1, "final_epochs": 5}
    if name == "dag_lookahead":
        brief = BRIEF_CORRECTION
    trained = preset("strategy", name, **brief).train(
        small_family(seed=9), small_setup(), Workers(1)
    )
    return trained[0].strategy


def alone(data):
    """Wrap one graph as a dataset."""
    return Dataset(data.name, [data])


def command(module, *arguments):
    """Return the arguments that run `python -m module`."""
    return [sys.executable, "-m", module, *map(str, arguments)]


def run_command(module, *arguments, **options):
    """Run a module in a child process, capturing its output as text."""
    return subprocess.run(command(module, *arguments), capture_output=True, text=True, **options)


def run_in_process(module, *arguments):
    """Run a module here, to save a new process's imports. Return its exit code or message."""
    with patch.object(sys, "argv", [module, *arguments]):
        try:
            runpy.run_module(module, run_name="__main__")
        except SystemExit as stop:
            return stop.code
    return None


def composed(name, *overrides):
    """Compose a Hydra config from `conf/`."""
    with initialize_config_dir(str(CONF), version_base="1.3"):
        return compose(name, list(overrides))


def write_sparse_npz(path, adjacency, features, labels, **extras):
    """Write a graph in the npz layout of Shchur et al."""
    arrays = {"labels": labels, **extras}
    for prefix, matrix in (("adj", adjacency), ("attr", features)):
        for part in ("data", "indices", "indptr", "shape"):
            arrays[f"{prefix}_{part}"] = getattr(sp.csr_array(matrix), part)
    np.savez(path, **arrays)
    return path


def write_ppi(path, nodes=60, degree=3, features=True):
    """Write 24 random graphs in the layout of DGL's ppi.zip. Graph i has `nodes` + i nodes."""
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


def damaged(data, rng):
    """Return the bytes cut short, or with a stretch lost, repeated or overwritten."""
    start = int(rng.integers(len(data)))
    end = start + int(rng.choice([1, 1, 4, 40]))
    odd = [b"", data[start:end] * 2, rng.bytes(end - start), b"\xff" * (end - start)]
    odd += [b"\0", b"-", b'"', b"\n", b"nan", b"99999999999"]
    choice = rng.integers(len(odd) + 1)
    return data[:start] if choice == len(odd) else data[:start] + odd[choice] + data[end:]

"""The labelling commands on generated graphs of two sizes. It measures cost, not accuracy."""

import subprocess
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import numpy as np
import pandas as pd

from benchmarks.command import Cost, cost_of
from benchmarks.serving import report_waits

Result = TypeVar("Result")

_MANY_ANSWERS = 20_000
SIZES = (100_000, 1_000_000)
_EDGES_PER_NODE, _FEATURES, _CLASSES, _HOMOPHILY = 10, 128, 10, 0.7


def write_graph(folder: Path, size: int) -> None:
    """Node i has class i mod 10. Edges reach across the whole graph: the worst case for caches."""
    rng = np.random.default_rng(0)
    starts, ends = rng.integers(size, size=(2, _EDGES_PER_NODE * size))
    inside = rng.random(len(starts)) < _HOMOPHILY
    ends[inside] += starts[inside] % _CLASSES - ends[inside] % _CLASSES
    pd.DataFrame({"source": starts, "target": ends}).to_csv(folder / "edges.csv", index=False)
    features = rng.standard_normal((size, _FEATURES), np.float32)
    features[np.arange(size), np.arange(size) % _CLASSES] += 1
    np.save(folder / "features.npy", features)


def measure(size: int) -> pd.DataFrame:
    with TemporaryDirectory() as name:
        folder = Path(name)
        _in_new_process(write_graph, folder, size)
        files = ["--edges", folder / "edges.csv", "--features", folder / "features.npy"]
        classes = ",".join(map(str, range(_CLASSES)))
        project, sheet = folder / "project", folder / "batch.csv"
        costs = {"init": _cost("init", project, *files, "--classes", classes)}
        for _ in range(2):  # the second round has labels to learn from, and is the one kept
            costs["next -n 100"] = _cost("next", project, "-n", 100, "--out", sheet)
            batch = pd.read_csv(sheet)
            batch.assign(label=batch.node % _CLASSES).to_csv(sheet, index=False)
            costs["add"] = _cost("add", project, sheet)
        costs["status"] = _cost("status", project)
        costs["predict"] = _cost("predict", project, "--out", folder / "all.csv")
        costs["undo"] = _cost("undo", project)
        report_waits(project, [str(node % _CLASSES) for node in range(size)])
        many = np.random.default_rng(0).choice(size, _MANY_ANSWERS, replace=False)
        pd.DataFrame({"node": many, "label": many % _CLASSES}).to_csv(
            folder / "many.csv", index=False
        )
        costs["add 20,000"] = _cost("add", project, folder / "many.csv")
        costs["then next"] = _cost("next", project, "-n", 100, "--out", folder / "later.csv")
        costs["then status"] = _cost("status", project)
        costs["then predict"] = _cost("predict", project, "--out", folder / "all.csv")
        costs["--help"] = _cost("--help")
        stored = sum(path.stat().st_size for path in project.rglob("*"))
    table = pd.DataFrame(costs, index=["wall s", "CPU s", "peak GB"]).T
    print(f"Labelling {size:,} nodes, in {stored / 1e9:.2f} GB of disk:\n{table.round(2)}\n")
    return table


def _in_new_process(work: Callable[..., Result], *arguments: object) -> Result:
    """A command's peak memory starts from that of its parent, which must therefore stay small."""
    with ProcessPoolExecutor(1, get_context("spawn")) as worker:
        return worker.submit(work, *arguments).result()


def _cost(*arguments: object) -> Cost:
    return cost_of("graph_al.label", *arguments, stdout=subprocess.DEVNULL)


def main() -> None:
    small, large = (_in_new_process(measure, size) for size in SIZES)
    print(f"Growth:\n{(large / small).round(1)}\n")


if __name__ == "__main__":
    main()

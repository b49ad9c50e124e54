"""What `status` tells a user, checked against the truth: the stop signal and the audit interval."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from graph_al.data.dataset import LabelledGraph
from graph_al.data.graph import Graph
from graph_al.ingest.classes import Classes
from graph_al.presets import preset
from graph_al.project.audit import overlap
from graph_al.project.intervals import interval
from graph_al.project.model import Model
from graph_al.project.progress import WORTHWHILE_GAIN, Progress
from graph_al.project.state import Labels

# The signal's threshold was chosen on the first group alone.
GROUPS = {
    "development": ["cora", "citeseer", "pubmed", "amazon_photo", "actor", "airports", "pcg"],
    "held out": ["cora_ml", "coauthor_cs", "facebook_pages", "twitch"],
}
_CHECKED = (20, 40, 80, 160, 320, 640)
_BATCH, _RUNS = 20, 5
_AUDITS, _AUDIT_SIZE = 200, 50


class Check(NamedTuple):
    labels: int
    outlook: str
    signal: float
    gain: float  # true, from doubling the labels, on the nodes that are open after it
    coverage: float


def checks(data: LabelledGraph, seed: int, most: int = _CHECKED[-1]) -> Iterator[Check]:
    """One project, answered from the truth in batches, with a check at every doubling."""
    names = [str(column) for column in range(data.task.num_classes)]
    classes = Classes(names, data.task.multilabel)
    # A project's graph goes by positions, whatever ids the dataset has.
    model = Model(Graph(data.graph.relations, len(data.graph), data.graph.blocks), classes, {})
    truth = [tuple(names[column] for column in row.nonzero()[0]) for row in data.labels]
    rng = np.random.default_rng(seed)
    is_open = data.answerable.copy()
    labels: Labels = {}
    counts = [count for count in _CHECKED if count <= min(most, len(truth) // 3)]
    while len(labels) < 2 * counts[-1]:
        learner = model.learner(labels, seed=int(rng.integers(2**32)), pool=is_open)
        nodes = learner.ask(_BATCH)
        is_open[nodes] = False
        labels |= {node: truth[node] for node in rng.permutation(nodes).tolist()}

    def scores(known: Labels, among: Labels) -> np.ndarray:
        own = np.array(
            list(map(overlap, truth, model.predict(known, model.graph.target_nodes).answers()))
        )
        scored = data.answerable.copy()
        scored[list(among)] = False
        return own[scored]

    for count in counts:
        now, later = (dict(islice(labels.items(), n)) for n in (count, 2 * count))
        gain = scores(later, later).mean() - scores(now, later).mean()
        own, progress = scores(now, now), Progress(model, now, now)
        audits = [rng.choice(own, _AUDIT_SIZE, replace=False).tolist() for _ in range(_AUDITS)]
        coverage = np.mean([low <= own.mean() <= high for _, low, high in map(interval, audits)])
        yield Check(count, progress.outlook(), progress.last_gain(), float(gain), float(coverage))


def measure(group: str) -> pd.DataFrame:
    return pd.DataFrame(
        {"graph": name} | check._asdict()
        for name in GROUPS[group]
        for data in preset("dataset", name).load().targets[:1]
        for seed in range(_RUNS)
        for check in checks(data, seed)
    )


def report(group: str, table: pd.DataFrame) -> None:
    table = table.assign(paid=table.gain >= WORTHWHILE_GAIN)
    summary = table.groupby("outlook").agg(
        checks=("gain", "size"), mean_gain=("gain", "mean"), paid=("paid", "mean")
    )
    coverage = table.groupby("graph").coverage.mean()
    print(f"The stop signal, {group} graphs:\n{summary.round(3)}")
    print(f"The 95% interval holds the truth in {coverage.min():.1%} to {coverage.max():.1%}\n")


def main() -> None:
    for group in GROUPS:
        report(group, measure(group))

"""What `status` tells a user, checked against the truth: the stop signal and the intervals."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from graph_al.data.class_scores import class_scores
from graph_al.data.dataset import LabelledGraph
from graph_al.data.graph import Graph, Nodes
from graph_al.data.graph_cache import cached_per_graph
from graph_al.data.task import Goal
from graph_al.ingest.classes import Classes
from graph_al.presets import preset
from graph_al.project.model import Model, Predictions
from graph_al.project.reports.audit import (
    Checked,
    accuracy_of,
    class_audit,
    overlap,
    stratified_draw,
)
from graph_al.project.reports.intervals import Estimate
from graph_al.project.reports.progress import WORTHWHILE_GAIN, Progress
from graph_al.project.state import Labels

# The signal's threshold was chosen on the first group alone.
GROUPS = {
    "development": ["cora", "citeseer", "pubmed", "amazon_photo", "actor", "airports", "pcg"],
    "held out": ["cora_ml", "coauthor_cs", "facebook_pages", "twitch"],
    "rare": ["amazon_photo", "cora_ml", "facebook_pages", "coauthor_cs"],
}
_CHECKED = (20, 40, 80, 160, 320, 640)
_BATCH, _RUNS = 20, 3
_AUDITS, _AUDIT_SIZE = 40, 50
_RARE_SHARE = 0.02


class Check(NamedTuple):
    labels: int
    outlook: str
    signal: float
    gain: float  # true, from doubling the labels, on the nodes that are open after it
    # How often an interval held the truth: for the accuracy from a plain and from a stratified
    # audit, and for the smallest class's precision and recall from a stratified one.
    coverage: float
    stratified: float
    precision: float
    recall: float


def checks(
    data: LabelledGraph, seed: int, most: int = _CHECKED[-1], goal: Goal = "accuracy"
) -> Iterator[Check]:
    """One project, answered from the truth in batches, with a check at every doubling."""
    names = [str(column) for column in range(data.task.num_classes)]
    classes = Classes(names, data.task.multilabel)
    model = Model(_by_positions(data.graph), classes, {"goal": goal})
    truth = [tuple(names[column] for column in row.nonzero()[0]) for row in data.labels]
    rng = np.random.default_rng(seed)
    is_open = data.answerable
    labels: Labels = {}
    counts = [count for count in _CHECKED if count <= min(most, len(truth) // 3)]
    while len(labels) < 2 * counts[-1]:
        learner = model.learner(labels, seed=int(rng.integers(2**32)), pool=is_open)
        nodes = learner.ask(max(_BATCH, len(labels) // 160 * _BATCH))
        is_open[nodes] = False
        labels |= {node: truth[node] for node in rng.permutation(nodes).tolist()}

    def score(known: Labels, nodes: Nodes) -> float:
        predicted = model.predict(known, nodes)
        if goal == "balanced":
            return data.task.f1_scores(predicted.decided, data.labels[nodes])["macro_f1"]
        return float(np.mean([*map(overlap, (truth[own] for own in nodes), predicted.answers())]))

    for count in counts:
        now, later = (dict(islice(labels.items(), n)) for n in (count, 2 * count))
        before, after = (np.setdiff1d(data.answerable.nonzero(), [*own]) for own in (now, later))
        progress, gain = Progress(model, now, now), score(later, after) - score(now, after)
        coverages = _coverages(data, before, model.predict(progress.learner, before), rng)
        yield Check(count, progress.outlook(), progress.last_gain(), gain, *coverages)


@cached_per_graph
def _by_positions(graph: Graph) -> Graph:
    """As a project's graph goes, whatever ids the dataset has."""
    return Graph(graph.relations, len(graph), graph.blocks)


def _coverages(
    data: LabelledGraph, nodes: Nodes, predicted: Predictions, rng: np.random.Generator
) -> list[float]:
    marks, said = data.labels[nodes], predicted.answers()
    given = predicted._replace(decided=marks).answers()
    smallest = int(marks.sum(axis=0).argmin())
    true = class_scores(predicted.probabilities, predicted.decided, marks)[smallest]
    accuracy, held = float(np.mean([*map(overlap, given, said)])), []
    for _ in range(_AUDITS):
        plain = [
            Checked(0, given[at], said[at]) for at in rng.choice(len(said), _AUDIT_SIZE, False)
        ]
        rows, strata, sizes = stratified_draw(predicted.decided, _AUDIT_SIZE, rng)
        drawn = [Checked(own, given[at], said[at]) for at, own in zip(rows, strata, strict=True)]
        rare = class_audit(str(smallest), drawn, sizes)
        estimates = accuracy_of(plain, []), accuracy_of(drawn, sizes), rare.precision, rare.recall
        held.append([*map(_holds, estimates, (accuracy, accuracy, true.precision, true.recall))])
    return pd.DataFrame(held).mean().tolist()


def _holds(estimate: Estimate | None, truth: float | None) -> float:
    return (
        np.nan if not estimate or truth is None else float(estimate.low <= truth <= estimate.high)
    )


def measure(group: str) -> pd.DataFrame:
    protocol = preset("protocol", "default", rare_share=_RARE_SHARE if group == "rare" else None)
    goal: Goal = "balanced" if group == "rare" else "accuracy"
    return pd.DataFrame(
        {"graph": name} | check._asdict()
        for name in GROUPS[group]
        for data in protocol.posed(preset("dataset", name).load(), 0).targets[:1]
        for seed in range(_RUNS)
        for check in checks(data, seed, _CHECKED[-2 if group == "rare" else -1], goal)
    )


def report(group: str, table: pd.DataFrame) -> None:
    table = table.assign(paid=table.gain >= WORTHWHILE_GAIN)
    summary = table.groupby("outlook").agg(
        checks=("gain", "size"), mean_gain=("gain", "mean"), paid=("paid", "mean")
    )
    coverage = table.groupby("graph")[list(Check._fields[4:])].mean().agg(["min", "max"])
    print(f"The stop signal, {group} graphs:\n{summary.round(3)}")
    print(f"How often the 95% intervals hold the truth, by graph:\n{coverage.round(3)}\n")


def main() -> None:
    for group in GROUPS:
        report(group, measure(group))

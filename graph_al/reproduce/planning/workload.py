"""How much work a job is, and what it shares with others. The units serve only for comparing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import comb
from typing import Any

import pandas as pd

from graph_al.classifiers.constant import Constant
from graph_al.data.dataset import LabelledGraph
from graph_al.experiment.job import Job
from graph_al.policy_training.base import Trainable
from graph_al.policy_training.keys import SCORING_ONLY
from graph_al.policy_training.sources import GRAPH_SELECTORS
from graph_al.reproduce.planning.cell import Cell, Shared
from graph_al.strategies.criteria import CRITERIA
from graph_al.utils.array_cache import digest

_FINAL_EPOCHS_IN_LABELS = 10  # a point on the curve costs about as much as so many queries
_STEP_OF_A_WALK = 400  # of struc2vec's, with its share of the distances


@dataclass(frozen=True)
class Size:
    """What a graph's cost depends on."""

    nodes: int
    classes: int
    query: float

    @classmethod
    def of(cls, data: LabelledGraph) -> "Size":
        graph = data.graph
        query = graph.features.nnz + 4 * graph.adjacency.nnz + 50 * len(graph)
        return cls(len(graph), data.task.num_classes, query)


@dataclass(frozen=True)
class Workload:
    """Of a job's graphs: those that it scores, trains on and embeds, the last by structure."""

    targets: list[Size]
    teachers: list[Size]
    teachers_key: str
    embedded: dict[str, Size]

    def of_runs(self, job: Job, runs: int) -> float:
        if isinstance(job.setup.classifier, Constant):  # it trains nothing
            return runs * sum(size.query for size in self.targets)
        points = len(job.curve_labels) + len(job.curve_per_class) or job.curve_points
        final = _FINAL_EPOCHS_IN_LABELS * max(points, 1)
        return runs * sum(
            size.query * (job.setup.budget.labels(size.classes) + final) for size in self.targets
        )

    def needs(self, job: Job, config: Mapping[str, Any]) -> tuple[Shared, ...]:
        """The embedding and the policy, if any, that the job builds or finds in the cache."""
        strategy = config["strategy"]
        if not isinstance(job.strategy, Trainable) or strategy.get("policy"):
            return ()
        if strategy.get("state", {}).get("structure") != "struc2vec":
            return (self._policy(job, config, embedding=""),)
        walks = strategy["struc2vec"]
        key = digest(walks, sorted(self.embedded))
        steps = walks["walks_per_node"] * walks["walk_length"]
        work = _STEP_OF_A_WALK * steps * sum(s.nodes for s in self.embedded.values())
        return Shared("embedding", key, work), self._policy(job, config, key)

    def _policy(self, job: Job, config: Mapping[str, Any], embedding: str) -> Shared:
        strategy = _without(config["strategy"], GRAPH_SELECTORS)
        per_class = job.training_per_class
        setup = [config[key] for key in ("classifier", "trainer", "oracle", "goal", "find", "seed")]
        setup += [_without(config["protocol"], SCORING_ONLY), per_class or config["budget"]]

        episodes = strategy.get("episodes", 0)
        if "grid" in strategy:  # tuned AGE plays each candidate on each graph
            mixtures = comb(strategy["grid"] + len(CRITERIA) - 1, strategy["grid"])
            candidates = mixtures + len(strategy.get("basefs", []))
            episodes = candidates * strategy["validation_runs"] * len(self.teachers)
        episode = sum(
            size.query
            * (per_class * size.classes if per_class else job.setup.budget.labels(size.classes))
            for size in self.teachers
        ) / len(self.teachers)
        key = digest(strategy, setup, self.teachers_key, embedding)
        return Shared("policy", key, episodes * episode, episodes)


def workload_table(cells: Mapping[str, Sequence[Cell]]) -> pd.DataFrame:
    """What is left to compute, by experiment and dataset. What is shared counts where first met."""
    met: set[object] = set()
    rows = []
    for experiment, own in cells.items():
        for cell in own:
            jobs = [job for job in cell.jobs if job not in met and job.results() is None]
            needs = {need for job in jobs for need in job.needs if need not in met}
            met.update(jobs, needs)
            rows.append(
                {
                    "experiment": experiment,
                    "dataset": cell.dataset,
                    "cells": 1,
                    "without data": int(not cell.jobs),
                    "jobs": len(jobs),
                    "runs": sum(job.runs for job in jobs),
                    "embeddings": sum(need.kind == "embedding" for need in needs),
                    "trainings": sum(need.episodes > 0 for need in needs),
                    "episodes": sum(need.episodes for need in needs),
                }
            )
    table = pd.DataFrame(rows).groupby(["experiment", "dataset"], sort=False).sum()
    table.loc[("total", ""), :] = table.sum()
    return table.astype(int)


def _without(settings: Mapping[str, Any], keys: Sequence[str]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if key not in keys}

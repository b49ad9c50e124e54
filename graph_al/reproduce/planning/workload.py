"""Estimates what jobs cost, in units that serve only to compare them, and what they share."""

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
from graph_al.reproduce.cell import Cell, Dependency
from graph_al.strategies.criteria import CRITERIA
from graph_al.utils.array_cache import digest

_QUERIES_PER_CURVE_POINT = 10  # the cost of a point's final epochs, in queries
_WALK_STEP_COST = 400  # a step of a struc2vec walk, with its share of the distance computation


@dataclass(frozen=True)
class GraphSize:
    """Holds a graph's size, and the estimated cost of one query on it."""

    nodes: int
    classes: int
    query_cost: float

    @classmethod
    def measure(cls, data: LabelledGraph) -> "GraphSize":
        """Measure a graph. A query's cost grows with its non-zero features, edges and nodes."""
        graph = data.graph
        query_cost = graph.features.nnz + 4 * graph.adjacency.nnz + 50 * len(graph)
        return cls(len(graph), data.task.num_classes, query_cost)


@dataclass(frozen=True)
class Workload:
    """Estimates a job's cost from the sizes of its graphs.

    Attributes:
        targets: the graphs that the job scores.
        sources: the graphs that its policy trains on, whose content `sources_key` hashes.
        embedded: the graphs that struc2vec would embed, by their structure's key.
    """

    targets: list[GraphSize]
    sources: list[GraphSize]
    sources_key: str
    embedded: dict[str, GraphSize]

    def estimate_runs(self, job: Job, runs: int) -> float:
        """Estimate the cost of `runs` runs on each scored graph, without any dependency."""
        if isinstance(job.setup.classifier, Constant):  # it trains nothing
            return runs * sum(size.query_cost for size in self.targets)
        points = len(job.curve_labels) + len(job.curve_per_class) or job.curve_points
        final = _QUERIES_PER_CURVE_POINT * max(points, 1)
        return runs * sum(
            size.query_cost * (job.setup.budget.labels(size.classes) + final)
            for size in self.targets
        )

    def find_dependencies(self, job: Job, config: Mapping[str, Any]) -> tuple[Dependency, ...]:
        """Return the embedding and policy, if any, that the job builds or finds in the cache."""
        strategy = config["strategy"]
        if not isinstance(job.strategy, Trainable) or strategy.get("policy"):
            return ()
        if strategy.get("state", {}).get("structure") != "struc2vec":
            return (self._describe_policy(job, config, embedding=""),)
        walks = strategy["struc2vec"]
        key = digest(walks, sorted(self.embedded))
        steps = walks["walks_per_node"] * walks["walk_length"]
        cost = _WALK_STEP_COST * steps * sum(s.nodes for s in self.embedded.values())
        return Dependency("embedding", key, cost), self._describe_policy(job, config, key)

    def _describe_policy(self, job: Job, config: Mapping[str, Any], embedding: str) -> Dependency:
        """Return the job's policy, with a key that jobs share if they would train the same one."""
        strategy = _without(config["strategy"], GRAPH_SELECTORS)
        per_class = job.training_per_class
        setup = [config[key] for key in ("classifier", "trainer", "oracle", "goal", "find", "seed")]
        setup += [_without(config["protocol"], SCORING_ONLY), per_class or config["budget"]]

        episodes = strategy.get("episodes", 0)
        if "grid" in strategy:  # tuned AGE plays each candidate on each graph
            mixtures = comb(strategy["grid"] + len(CRITERIA) - 1, strategy["grid"])
            candidates = mixtures + len(strategy.get("basefs", []))
            episodes = candidates * strategy["validation_runs"] * len(self.sources)
        episode_cost = sum(
            size.query_cost
            * (per_class * size.classes if per_class else job.setup.budget.labels(size.classes))
            for size in self.sources
        ) / len(self.sources)
        key = digest(strategy, setup, self.sources_key, embedding)
        return Dependency("policy", key, episodes * episode_cost, episodes)


def format_remaining_work(cells: Mapping[str, Sequence[Cell]]) -> str:
    """Tabulate the jobs, runs and trainings left to do, by experiment and dataset.

    A job or dependency that several cells share is counted with the first of them.
    """
    if not any(cells.values()):
        return "Nothing to compute."
    seen: set[object] = set()
    rows = []
    for experiment, experiment_cells in cells.items():
        for cell in experiment_cells:
            jobs = [job for job in cell.jobs if job not in seen and job.results() is None]
            deps = {dep for job in jobs for dep in job.dependencies if dep not in seen}
            seen.update(jobs, deps)
            rows.append(
                {
                    "experiment": experiment,
                    "dataset": cell.dataset,
                    "cells": 1,
                    "without data": int(not cell.jobs),
                    "jobs": len(jobs),
                    "runs": sum(job.runs for job in jobs),
                    "embeddings": sum(dep.kind == "embedding" for dep in deps),
                    "trainings": sum(dep.episodes > 0 for dep in deps),
                    "episodes": sum(dep.episodes for dep in deps),
                }
            )
    table = pd.DataFrame(rows).groupby(["experiment", "dataset"], sort=False).sum()
    table.loc[("total", ""), :] = table.sum()
    return table.astype(int).to_string()


def _without(settings: Mapping[str, Any], keys: Sequence[str]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if key not in keys}

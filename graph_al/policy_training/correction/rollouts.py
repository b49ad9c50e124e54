"""Episodes of corrected look-ahead on one task, each with its own departure from the policy."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from graph_al.classifiers.trainer import AnyClassifier
from graph_al.data.dataset import LabelledGraph
from graph_al.data.graph import Nodes
from graph_al.data.task import Floats
from graph_al.policy_training.episode import measured
from graph_al.simulation.run import Setup, Simulation, replay
from graph_al.strategies.corrected import Corrected

_SCORED_SHARE, _MOST_SCORED = 0.4, 2000
_USUAL_LABELS = 50  # most tasks stop at the last budget within this
_LONG_TASKS = 0.2


class Rollouts(NamedTuple):
    """Along E episodes and B budgets."""

    departures: Floats  # (E, W): added to the policy's weights throughout the episode
    situations: Floats  # (E, B, S): the mean over the queries that led up to each budget
    weights: Floats  # (E, B, W): likewise, the policy's own
    scores: Floats  # (E, B, classifiers): the mean of micro- and macro-F1, in percent


def practise(
    data: LabelledGraph,
    setup: Setup,
    classifiers: list[AnyClassifier],
    per_class: list[int],
    table: Floats,
    departures: Floats,
    rng: np.random.Generator,
) -> Rollouts:
    """Play once for each departure. All are scored on the same nodes, which none can ask for."""
    known, classes = rng.permutation(np.flatnonzero(data.answerable)), data.task.num_classes
    scored = np.sort(known[: min(round(_SCORED_SHARE * len(known)), _MOST_SCORED)])
    data = replace(data, fixed_test=known[:0], fixed_validation=scored, fixed_pool=None)
    most = (len(known) - len(scored)) // 2
    if rng.random() > _LONG_TASKS:
        most = min(most, _USUAL_LABELS)
    sizes = [own * classes for own in sorted(per_class) if own * classes <= most] or [most]
    setup = replace(setup, budget=replace(setup.budget, total=sizes[-1], batch=1))
    seed = int(rng.integers(2**32))

    def episode(departure: Floats) -> tuple[Floats, Floats, Floats]:
        met: dict[float, Floats] = {}  # by the budget spent, as a query weighs more than once

        def weigh(situation: Floats) -> Floats:
            met[situation[1]] = situation
            return situation @ table + departure

        queried = np.array(Simulation(setup, data, Corrected(weigh), seed).run().queried)
        visited = np.array(list(met.values()))
        situations = np.array([visited[:size].mean(axis=0) for size in sizes])
        setups = (replace(setup, classifier=classifier) for classifier in classifiers)
        scores = [list(_scores(replay(own, data, queried, seed), sizes, scored)) for own in setups]
        return situations, situations @ table, np.array(scores, np.float32).T

    return Rollouts(departures, *map(np.array, zip(*map(episode, departures), strict=True)))


def _scores(simulation: Simulation, sizes: list[int], nodes: Nodes) -> Iterator[float]:
    for labels in simulation.steps():
        if labels in sizes:
            yield 100 * measured(simulation.score(nodes), "mean_f1")

"""Which nodes are tested, held out, labelled at the start, and open to queries."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt

from graph_al.data.dataset import Dataset, LabelledGraph
from graph_al.data.graph import Nodes
from graph_al.data.rare import with_rare_class
from graph_al.presets import conf_default
from graph_al.utils.errors import UserError
from graph_al.utils.settings import settings

# Tags that keep apart the random streams which share a seed.
_TEST_STREAM, _RUN_STREAM, _RARE_STREAM = 101, 102, 103


@dataclass(frozen=True)
class Split:
    validation: Nodes
    initial: Nodes
    pool: Nodes  # includes the initial nodes


@settings
class Budget:
    """Labels in all, initial ones included, and nodes per query. `total` wins when it is set."""

    per_class: PositiveInt
    total: PositiveInt | None
    batch: PositiveInt

    def labels(self, num_classes: int) -> int:
        return self.total or self.per_class * num_classes


@settings
class Protocol:
    test_size: PositiveInt
    validation_size: PositiveInt
    initial_per_class: NonNegativeInt
    score_on: Literal["test", "validation", "open"]
    early_stopping: list[PositiveInt]
    rare_share: Annotated[float, Field(gt=0, lt=1)] | None = conf_default(
        "protocol", "default", "rare_share"
    )

    def posed(self, dataset: Dataset, seed: int) -> Dataset:
        """The dataset with its scored graphs as this protocol poses them."""
        if self.rare_share is None:
            return dataset
        rng = np.random.default_rng([seed, _RARE_STREAM])
        targets = [with_rare_class(data, self.rare_share, rng) for data in dataset.targets]
        note = (
            f"The smallest class is thinned to at most {100 * self.rare_share:g}% of the nodes, "
            "and the others are merged."
        )
        return replace(dataset, targets=targets, note=f"{dataset.note} {note}".strip())

    def test_nodes(self, data: LabelledGraph, seed: int) -> Nodes:
        """The dataset's own test nodes, or else a draw that does not look at the classes."""
        if data.fixed_test is not None:
            return data.fixed_test
        known = _without(np.flatnonzero(data.answerable), data.fixed_validation)
        if len(spare := _without(known, data.fixed_pool)):
            known = spare
        rng = np.random.default_rng([seed, _TEST_STREAM])
        count = min(_held_out(self.test_size, data), len(known))
        return np.sort(rng.choice(known, count, replace=False))

    def split(self, data: LabelledGraph, test: Nodes, run_seed: int) -> Split:
        """One run's split: the same under every strategy, so that comparisons are paired."""
        open_nodes = data.answerable
        open_nodes[test] = False
        order = np.random.default_rng([run_seed, _RUN_STREAM]).permutation(open_nodes.nonzero()[0])
        count, validation = _held_out(self.validation_size, data), data.fixed_validation
        if validation is None:
            spare = _without(order, data.fixed_pool)
            validation = spare[:count] if len(spare) else order[: min(count, len(order) // 4 + 1)]
        rest = _without(order, validation)
        if data.fixed_pool is not None:
            rest = rest[np.isin(rest, data.fixed_pool)]
        return Split(np.sort(validation), self._initial(data, rest), np.sort(rest))

    def check(self, data: LabelledGraph, budget: Budget) -> None:
        """Refuse a budget that this graph cannot meet."""
        if data.answerable.sum() < 5:
            raise UserError(f"{data.name} has too few labelled nodes to split; it needs five.")
        classes = data.task.num_classes
        wanted, initial = budget.labels(classes), self.initial_per_class * classes
        pool = len(self.split(data, self.test_nodes(data, 0), 0).pool)
        setting = "budget.total" if budget.total else "budget.per_class"
        if wanted > pool:
            raise UserError(
                f"A budget of {wanted} labels cannot be met: the pool of {data.name} has "
                f"{pool} nodes. Lower {setting}."
            )
        if initial > wanted:
            raise UserError(
                f"The {initial} initial labels on {data.name} exceed the budget of {wanted}. "
                f"Raise {setting} or lower protocol.initial_per_class."
            )

    def _initial(self, data: LabelledGraph, shuffled: Nodes) -> Nodes:
        count = self.initial_per_class
        if data.task.multilabel or not count:
            return shuffled[: count * data.task.num_classes]
        return np.concatenate([shuffled[member][:count] for member in data.labels[shuffled].T])


def _held_out(size: int, data: LabelledGraph) -> int:
    return min(size, int(data.answerable.sum()) // 5)


def _without(nodes: Nodes, others: Nodes | None) -> Nodes:
    return nodes if others is None else nodes[~np.isin(nodes, others, kind="table")]

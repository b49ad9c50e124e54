"""The endless row of unlike tasks that the pretrained policy practises on."""

from dataclasses import dataclass, replace

import numpy as np

from graph_al.data.dataset import LabelledGraph
from graph_al.policy_training.correction.augmentation import altered
from graph_al.policy_training.correction.generated import generated_graph
from graph_al.simulation.oracles.noisy import Noisy
from graph_al.simulation.run import Setup

GENERATED = "generated"
_USUAL_TURNS = 2
_NOISY_TASKS, _ERROR_RATES = 0.15, (0.05, 0.25)


@dataclass(frozen=True)
class Curriculum:
    """Families take turns. A source graph and its alterations are one, and so are generated graphs.

    Attributes:
        cycle: for each turn a source without its test labels, or None for a generated graph.
    """

    cycle: list[LabelledGraph | None]
    setup: Setup

    @classmethod
    def of(cls, sources: list[LabelledGraph], turns: dict[str, int], setup: Setup) -> "Curriculum":
        families = [*(_without_test_labels(data, setup) for data in sources), None]
        counts = (turns.get(_name(family), _USUAL_TURNS) for family in families)
        pairs = zip(families, counts, strict=True)
        return cls([family for family, count in pairs for _ in range(count)], setup)

    def family(self, number: int) -> str:
        return _name(self.cycle[number % len(self.cycle)])

    def task(self, number: int, rng: np.random.Generator) -> tuple[LabelledGraph, Setup]:
        source, setup = self.cycle[number % len(self.cycle)], self.setup
        data = altered(source, rng) if source else generated_graph(rng)
        if rng.random() < _NOISY_TASKS:
            setup = replace(setup, oracle=Noisy(error_rate=rng.uniform(*_ERROR_RATES)))
        return data, setup


def _name(family: LabelledGraph | None) -> str:
    return family.name if family else GENERATED


def _without_test_labels(data: LabelledGraph, setup: Setup) -> LabelledGraph:
    known = data.answerable
    known[setup.test_nodes(data)] = False
    return replace(data, labels=data.labels & known[:, None], known=known)

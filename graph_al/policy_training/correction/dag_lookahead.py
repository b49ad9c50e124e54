"""Training a correction to look-ahead on many unlike tasks, as for the pretrained policy."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from graph_al.data.dataset import Dataset
from graph_al.data.task import Floats
from graph_al.policy.correction import TABLE_SHAPE
from graph_al.policy.policy import History, Policy, Source
from graph_al.policy_training.base import Trainable, Trained, applied, derived_seed
from graph_al.policy_training.correction.curriculum import Curriculum
from graph_al.policy_training.correction.regression import Evidence, best_table
from graph_al.policy_training.correction.rollouts import Rollouts, practise
from graph_al.policy_training.keys import training_key, training_record
from graph_al.policy_training.sources import SourceGraphs, Transfer
from graph_al.presets import preset
from graph_al.simulation.run import Setup
from graph_al.strategies.dag import DAG
from graph_al.utils.array_cache import load_arrays, save_arrays
from graph_al.utils.files import cache_folder, cached
from graph_al.utils.parallel import Workers, progress
from graph_al.utils.settings import settings


@settings
class DAGLookahead(Transfer, Trainable):
    """The settings are explained in `conf/strategy/dag_lookahead.yaml`."""

    episodes: NonNegativeInt
    episodes_per_task: Annotated[int, Field(ge=2, multiple_of=2)]
    rounds: PositiveInt
    turns: dict[str, PositiveInt]
    per_class: Annotated[list[PositiveInt], Field(min_length=1)]
    classifiers: Annotated[list[str], Field(min_length=1)]
    final_epochs: NonNegativeInt
    exploration: PositiveFloat
    doubt: PositiveFloat
    family_spread: NonNegativeFloat

    def train(self, dataset: Dataset, setup: Setup, workers: Workers) -> list[Trained]:
        sources = self.source_graphs(dataset, setup).training
        trainer = replace(setup.trainer, epochs_per_query=1, final_epochs=self.final_epochs)
        protocol = replace(setup.protocol, initial_per_class=0, score_on="validation")
        own = replace(setup, trainer=trainer, protocol=protocol, goal="accuracy", find=None)
        playing = replace(self, family_spread=0)  # it acts only at the end
        key = training_key(playing, own, SourceGraphs(sources, []))
        policy = self._learned(Curriculum.of(sources, self.turns, own), key, workers)
        return [applied(DAG(policy, greedy=True), target, setup) for target in dataset.targets]

    def _learned(self, curriculum: Curriculum, key: str, workers: Workers) -> Policy:
        """Each round plays around the table that all earlier ones suggest."""
        table, evidence = np.zeros(TABLE_SHAPE, np.float32), list[tuple[str, Evidence]]()
        history: History = {"correction": []}
        tasks = -(-self.episodes // self.episodes_per_task)
        rounds = [own.tolist() for own in np.array_split(range(tasks), self.rounds) if len(own)]
        with progress(None, "policy training", unit="task", total=tasks) as bar:
            for done, numbers in enumerate(rounds, 1):
                played = workers.fork(partial(self._practice, curriculum, table, key), numbers)
                for number, practice in zip(numbers, played, strict=True):
                    # Later rounds were played nearer to the answer, where the model holds better.
                    weight = min(2 * done / len(rounds), 1)
                    evidence.append((curriculum.family(number), Evidence.of(practice, weight)))
                    bar.update()
                table = best_table(evidence, self.doubt, self.family_spread * (done == len(rounds)))
                episodes = len(evidence) * self.episodes_per_task
                history["correction"].append((episodes, float(np.linalg.norm(table))))
        record, sources = training_record(self, curriculum.setup), _sources(curriculum, tasks)
        return Policy.of_correction(table, list(sources), history, record)

    def _practice(self, curriculum: Curriculum, table: Floats, key: str, number: int) -> Rollouts:
        """It is kept in the cache, so that a kill loses nothing."""

        def write(path: Path) -> None:
            rng = np.random.default_rng(derived_seed(curriculum.setup.seed, number))
            data, setup = curriculum.task(number, rng)
            shape = self.episodes_per_task // 2, TABLE_SHAPE[1]
            half = self.exploration * rng.standard_normal(shape, np.float32)
            classifiers = [preset("classifier", name) for name in self.classifiers]
            departures = np.vstack([half, -half])
            played = practise(data, setup, classifiers, self.per_class, table, departures, rng)
            save_arrays(path, played._asdict())

        path = cache_folder("practice") / f"{key}-{number}.npz"
        return cached(path, write, lambda own: Rollouts(**load_arrays(own)))


def _sources(curriculum: Curriculum, tasks: int) -> Iterator[Source]:
    """Any label outside a source's test nodes may have been asked for or scored."""
    for data in dict.fromkeys(filter(None, curriculum.cycle[:tasks])):
        seen = np.flatnonzero(data.answerable).astype(np.int32)
        yield Source(data.name, data.signature, data.graph.structure_key, seen)

"""Measure how well a program's answers and a person's labels combine, against each alone.

It needs `llm_answers/cora.csv` and `pubmed.csv` in the data folder: a language model's class for
each node, in the columns `node` and `label`.
"""

import copy
import os
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graph_al import ActiveLearner, UserError
from graph_al.data.dataset import LabelledGraph
from graph_al.presets import preset

_GRAPHS, _LABELS_PER_CLASS, _SEEDS = ("cora", "pubmed"), (5, 20), range(100, 110)
_NO_ANSWER = -1


def main(score_on: str = "test") -> None:
    """Print the accuracy in percent of the person, the program and both, over ten runs."""
    rows = []
    for name in _GRAPHS:
        path = Path(os.environ.get("GRAPH_AL_DATA", "")) / "llm_answers" / f"{name}.csv"
        if not path.exists():
            raise UserError(f"This benchmark needs {path}.")
        data = preset("dataset", name).load().targets[0]
        programs = _derive_programs(pd.read_csv(path, index_col="node").label.sort_index(), data)
        rows += [row for seed in _SEEDS for row in _run(data, programs, seed, score_on)]
    table = pd.DataFrame(rows).groupby(["graph", "program", "per class"], sort=False).mean()
    print((100 * table).round(1).sort_index().reset_index().to_markdown(index=False))


def _derive_programs(llm: pd.Series, data: LabelledGraph) -> dict[str, NDArray[np.int64]]:
    """Return the language model's answers, and three worse programs."""
    answers, rng = llm.to_numpy(), np.random.default_rng(0)
    first, second = np.argsort(-np.bincount(answers))[:2]
    return {
        "language model": answers,
        "confuses two classes": np.where(answers == second, first, answers),
        "random": rng.integers(data.task.num_classes, size=len(answers)),
        "answers 30%": np.where(rng.random(len(answers)) < 0.3, answers, _NO_ANSWER),
    }


def _run(
    data: LabelledGraph, programs: dict[str, NDArray[np.int64]], seed: int, score_on: str
) -> list[dict[str, object]]:
    """Let a person label look-ahead's picks, and score each program at each budget."""
    truth, classes = data.labels.argmax(axis=1), data.task.num_classes
    test = preset("protocol", "default").test_nodes(data, 0)
    pool = np.setdiff1d(np.arange(len(truth)), test)
    learner = ActiveLearner(data.graph, range(classes), seed=seed, pool=pool, programs=["program"])
    rows = []
    for per_class in range(1, max(_LABELS_PER_CLASS) + 1):
        picks = learner.ask(classes)
        learner.tell(picks, truth[picks])
        if per_class not in _LABELS_PER_CLASS:
            continue
        scored = test if score_on == "test" else np.setdiff1d(pool, [*learner.labels()])
        person = learner.predict_proba().argmax(axis=1)
        for name, answers in programs.items():
            both, answered = copy.deepcopy(learner), np.flatnonzero(answers != _NO_ANSWER)
            both.tell(answered, answers[answered], annotator="program")
            predictions = {
                "person": person,
                "program alone": np.where(answers == _NO_ANSWER, person, answers),
                "both": both.predict_proba().argmax(axis=1),
            }
            scores = {key: np.mean((said == truth)[scored]) for key, said in predictions.items()}
            rows.append({"graph": data.name, "program": name, "per class": per_class} | scores)
    return rows

"""`results.json`. Keys may be added to it; changing or removing one needs a new format."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from graph_al.data.class_scores import ClassScores
from graph_al.data.task import METRICS
from graph_al.experiment.job import Evaluation, Job, Outcome
from graph_al.experiment.runs import Run, Scores
from graph_al.utils.files import replacing

FORMAT = 1
_RECORDED = (*METRICS, "calibration_error")

Results = dict[str, Any]


def summarise(job: Job, outcome: Outcome, strategy: str, classifier: str) -> Results:
    evaluations = outcome.evaluations
    runs = [record for evaluation in evaluations for record in _run_records(evaluation)]
    curves = [curve for evaluation in evaluations for curve in evaluation.curves]
    return {
        "format": FORMAT,
        "dataset": outcome.dataset,
        "dataset_note": outcome.dataset_note,
        "strategy": strategy,
        "strategy_note": max(evaluation.trained.note for evaluation in evaluations),
        "classifier": classifier,
        "engine": outcome.engine,
        "scored_on": job.setup.protocol.score_on,
        "summary": _spread(runs),
        "per_class": _per_class(evaluations),
        "labels_used": _labels_used(evaluations),
        "hidden_labels": _hidden_labels(evaluations),
        "source_labels_used": evaluations[0].trained.source_labels_seen,
        "seconds": outcome.seconds,
        "seconds_per_query": _seconds_per_query(evaluations),
        "curve": [
            {"labels": size, **_spread(scores)}
            for size, *scores in zip(evaluations[0].sizes, *curves, strict=True)
        ],
        "diagnostics": _mean_series(run.diagnostics for e in evaluations for run in e.runs),
        "policy_training": _mean_series(
            {name: dict(pairs) for name, pairs in e.trained.history.items()} for e in evaluations
        ),
        "runs": runs,
    }


def save_results(results: Results, path: Path) -> None:
    with replacing(path) as scratch:
        scratch.write_text(json.dumps(results))


def load_results(path: Path) -> Results:
    results = json.loads(path.read_bytes())
    if results["format"] != FORMAT:
        raise ValueError(f"it is in format {results['format']}, not {FORMAT}")
    used = results["labels_used"]
    hidden = used["validation"] + used["policy_training"]
    return {"dataset_note": "", "strategy_note": "", "hidden_labels": hidden} | results


def _run_records(evaluation: Evaluation) -> list[dict[str, Any]]:
    graph = evaluation.data.graph
    return [
        {
            "seed": run.seed,
            "graph": evaluation.data.name,
            "initial": graph.ids(run.initial),
            "queried": graph.ids(run.queried),
            **run.scores,
            "per_class": [own._asdict() for own in run.per_class],
            "found": _found(evaluation, run),
            "reliabilities": run.reliabilities,
            "curve": {metric: [scores[metric] for scores in curve] for metric in _RECORDED},
        }
        for run, curve in zip(evaluation.runs, evaluation.curves, strict=True)
    ]


def _found(evaluation: Evaluation, run: Run) -> list[int]:
    """For each class, its true members among the nodes that were asked for."""
    return evaluation.data.labels[np.union1d(run.initial, run.queried)].sum(axis=0).tolist()


def _per_class(evaluations: Sequence[Evaluation]) -> list[dict[str, Any]]:
    """Each class's means, over the runs in which they are defined."""
    data = evaluations[0].data
    names = data.class_names or map(str, range(data.task.num_classes))
    by_class = zip(*(run.per_class for each in evaluations for run in each.runs), strict=True)
    found = []
    for name, runs in zip(names, by_class, strict=True):
        columns = ([own for own in column if own is not None] for column in zip(*runs, strict=True))
        means = (float(np.mean(column)) if column else None for column in columns)
        found.append({"class": name, **dict(zip(ClassScores._fields, means, strict=True))})
    return found


def _labels_used(evaluations: Sequence[Evaluation]) -> dict[str, int]:
    """Distinct labels of an evaluated graph that influenced a run; the most, where runs differ."""
    runs = [run for evaluation in evaluations for run in evaluation.runs]
    return {
        "initial": max(len(run.initial) for run in runs),
        "queried": max(len(run.queried) for run in runs),
        "validation": max(len(run.validation) for run in runs),
        "policy_training": max(len(e.trained.target_labels_seen) for e in evaluations),
    }


def _hidden_labels(evaluations: Sequence[Evaluation]) -> int:
    """A label that both trained the policy and stopped the classifier counts once."""
    return max(
        len(np.union1d(run.validation, evaluation.trained.target_labels_seen))
        for evaluation in evaluations
        for run in evaluation.runs
    )


def _seconds_per_query(evaluations: Sequence[Evaluation]) -> float:
    """Processor time per queried node, with the training that the strategy waited for."""
    runs = [run for evaluation in evaluations for run in evaluation.runs]
    return sum(run.asking_seconds for run in runs) / max(sum(len(run.queried) for run in runs), 1)


def _spread(scores: Sequence[Scores]) -> dict[str, dict[str, float]]:
    columns = {metric: [row[metric] for row in scores] for metric in _RECORDED}
    return {
        metric: {"mean": float(np.mean(values)), "std": float(np.std(values))}
        for metric, values in columns.items()
    }


def _mean_series(logs: Iterable[Mapping[str, Mapping[int, float]]]) -> dict[str, list[list[float]]]:
    """For each name, [step, mean over the logs] pairs."""
    values: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for log in logs:
        for name, series in log.items():
            for step, value in series.items():
                values[name][step].append(value)
    return {
        name: [[step, float(np.mean(series[step]))] for step in sorted(series)]
        for name, series in values.items()
    }

"""The jobs of a plain `-m` sweep, read as the cells of a comparison."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf

from graph_al.experiment.results import Results, load_results
from graph_al.presets import flatten
from graph_al.reproduce.comparison import CONSTANT, Sweep
from graph_al.reproduce.planning.cell import Cell, JobFolder, per_class_of
from graph_al.utils.errors import UserError, reading, unknown

# A setting that varies joins the name of what it changes. Those of the protocol and the oracle
# change the task, so such jobs are never tested against each other.
_OF_DATASET = ("dataset.", "protocol.", "oracle.")
_OF_CLASSIFIER = ("classifier.", "trainer.")
_OF_METHOD = ("strategy.", "budget.batch", "goal", "find", "training_per_class")


@dataclass(frozen=True)
class _Finished:
    folder: Path
    results: Results
    settings: dict[str, Any]


def sweep_cells(sweep: Sweep) -> list[Cell]:
    """A cell for each dataset, method, classifier and budget. Jobs with other seeds are its blocks.

    Raises:
        UserError: if a folder has no finished job, or the sweep's lists name none of them.
    """
    jobs = [_read(file) for folder in sweep.folders for file in _results_in(folder)]
    datasets = _names(jobs, "dataset", _OF_DATASET)
    methods = _names(jobs, "strategy", _OF_METHOD)
    classifiers = _names(jobs, "classifier", _OF_CLASSIFIER)
    groups = defaultdict(list)
    for job, dataset, method, classifier in zip(jobs, datasets, methods, classifiers, strict=True):
        if (job.results["strategy"], job.results["classifier"]) == ("random", CONSTANT):
            method = classifier = CONSTANT
        groups[dataset, method, classifier, job.results["curve"][-1]["labels"]].append(job)

    cells = []
    for (dataset, method, classifier, labels), blocks in groups.items():
        first = blocks[0]
        folders = [
            JobFolder(job.folder) for job in sorted(blocks, key=lambda j: j.settings["seed"])
        ]
        own = sweep.is_own(method, first.settings["strategy._target_"])
        budget = _per_class(first, labels)
        cells.append(Cell(dataset, method, classifier, budget, folders, labels=labels, own=own))

    _require_found("method", sweep.own_names, [cell.method for cell in cells])
    cells = _chosen(cells, "classifier", sweep.classifiers, lambda cell: cell.classifier)
    cells = _chosen(cells, "method", sweep.methods, lambda cell: cell.method)
    return _chosen(cells, "dataset", sweep.datasets, lambda cell: cell.dataset)


def unfinished_jobs(sweep: Sweep) -> list[Path]:
    """The folders of jobs that were started and left no results."""
    logs = (log for folder in sweep.folders for log in sorted(folder.glob("*/job.log")))
    return [log.parent for log in logs if not log.with_name("results.json").exists()]


def _results_in(folder: Path) -> list[Path]:
    files = [*folder.glob("results.json"), *folder.glob("*/results.json")]
    if not files:
        raise UserError(
            f"{folder} holds no finished job. Give experiment.folder the output_dir of a -m sweep."
        )
    return sorted(files, key=lambda file: (len(str(file)), file))  # job 2 comes before job 10


def _read(file: Path) -> _Finished:
    with reading(file.parent, "Run that job again, or remove its folder."):
        config: Any = OmegaConf.to_container(OmegaConf.load(file.with_name("config.yaml")))
        return _Finished(file.parent, load_results(file), dict(flatten(config)))


def _names(jobs: Sequence[_Finished], group: str, keys: tuple[str, ...]) -> list[str]:
    """Each job's option of `group`, with the settings that tell it from the other jobs."""

    def scope(job: _Finished, key: str) -> tuple[str, str]:
        """An option's own settings are compared only among the jobs with that option."""
        return key, job.results[group] if key.startswith(f"{group}.") else ""

    values = defaultdict(set)
    for job in jobs:
        for key, value in job.settings.items():
            if key.startswith(keys):
                values[scope(job, key)].add(str(value) if isinstance(value, list) else value)

    def words(job: _Finished) -> Iterator[str]:
        yield job.results[group]
        for key, value in job.settings.items():
            if len(taken := values[scope(job, key)]) > 1:
                told_apart = len(set(map(_short, taken))) == len(taken)
                name = key.removeprefix(f"{group}.").removesuffix("._target_")
                yield f"{name}={_short(value) if told_apart else value}"

    return [" ".join(words(job)) for job in jobs]


def _short(value: Any) -> str:
    if isinstance(value, str) and value.startswith("graph_al."):
        return value.rpartition(".")[2]
    return format(value, ".3g" if isinstance(value, float) else "")


def _per_class(job: _Finished, labels: int) -> float:
    if job.settings["budget.total"] is None:
        return job.settings["budget.per_class"]
    if "per_class" not in job.results:
        raise UserError(f"{job.folder} does not record its number of classes. Run that job again.")
    return per_class_of(labels, len(job.results["per_class"]))


def _chosen(
    cells: list[Cell], kind: str, wanted: Sequence[str], name_of: Callable[[Cell], str]
) -> list[Cell]:
    """In the order of `wanted`, where an option's name stands for all its settings."""
    if not wanted:
        return cells
    _require_found(kind, wanted, list(map(name_of, cells)))
    return [
        cell
        for name in dict.fromkeys([*wanted, CONSTANT])
        for cell in cells
        if name in (name_of(cell), name_of(cell).partition(" ")[0])
    ]


def _require_found(kind: str, wanted: Sequence[str], found: Sequence[str]) -> None:
    known = {*found, *(name.partition(" ")[0] for name in found)}
    for name in wanted:
        if name not in known:
            raise unknown(f"{kind} of this sweep", name, known)

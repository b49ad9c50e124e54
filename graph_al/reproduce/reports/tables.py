"""Tables laid out like a paper's: what goes where, what is marked, and what the caption says."""

from collections.abc import Iterator
from typing import Any, get_args

import numpy as np
import pandas as pd

from graph_al.reproduce.comparison import CONSTANT, Axis, Comparison
from graph_al.reproduce.reports.markup import BETTER, HIDDEN, OURS, WORSE, Entry
from graph_al.utils.messages import counted

_CONTEST = ["dataset", "classifier", "budget", "metric"]
_SCORED_ON = {"open": "the nodes without an answer"}


def score_table(
    experiment: Comparison, rows: pd.DataFrame, tests: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Each entry is "ours ± deviation (published)", or the reason's name where ours is missing.

    Args:
        rows: those of `table.csv`.
        tests: those of `tests.csv`, from which the rivals of the first own method get their marks.
    """
    rows = _with_constants_under_each_classifier(rows[rows.metric.isin(experiment.metrics)])
    down: list[str] = [*experiment.rows]
    across: list[str] = [*experiment.columns]
    # An axis that the layout lacks would otherwise show one of its cells in the place of all.
    methods = rows[rows.method != CONSTANT]
    for axis in reversed(get_args(Axis)):
        if axis not in down + across and methods.groupby(down + across)[axis].nunique().max() > 1:
            down.insert(0, axis)
    if len(experiment.metrics) == 1 and across != ["metric"]:
        across = [axis for axis in across if axis != "metric"]

    marks = _marks(experiment, rows, tests)
    entries = [_entry(row, marks) for row in rows.assign(best=_best(rows)).itertuples()]
    named = [axis for axis in get_args(Axis) if axis != "budget"]
    titles = {axis: rows[axis].map(experiment.distinct_titles(rows[axis])) for axis in named}
    titles["method"] += rows.own.map({True: OURS, False: ""})
    shown = rows.assign(entry=entries, budget=_budget_titles(rows), **titles)
    # The constant predictions come last in the rows, and would stand apart from their groups.
    groups = [shown.groupby(down[:end], sort=False).ngroup() for end in range(len(down), 0, -1)]
    return pivot(shown.iloc[np.lexsort(groups)], down, across)


def score_legend(experiment: Comparison, rows: pd.DataFrame, tests: pd.DataFrame) -> str:
    """What a reader needs in order to understand `score_table` without the report."""
    scored = rows[(rows.status == "ok") & rows.metric.isin(experiment.metrics)]
    if scored.empty:
        return ""
    sentences = [*_conditions(experiment, scored), "The best mean is in bold."]
    if rows.paper_mean.notna().any():
        sentences.append("Published figures are in brackets.")
    if own := _first_own(experiment, rows):
        corrected = ", Holm-corrected" * (experiment.correction == "holm")
        if (tests[tests.method == own].verdict != "not tested").any():
            sentences.append(
                f"{WORSE} marks a method that is significantly worse than "
                f"{experiment.title_of(own)}, and {BETTER} one that is significantly better "
                f"(paired t-tests{corrected}, p < 0.05)."
            )
    if (scored.hidden_labels > 0).any():
        sentences.append(
            f"{HIDDEN} marks a method that reads labels of the graph beyond its budget."
        )
    return " ".join(sentences)


def census_table(rows: pd.DataFrame) -> pd.DataFrame:
    entries = [
        f"{format(row.ours, 'g') if row.status == 'ok' else row.status} ({row.paper:g})"
        for row in rows.itertuples()
    ]
    return pivot(rows.assign(entry=entries), ["table", "dataset"], ["statistic"])


def pivot(frame: pd.DataFrame, rows: list[str], columns: list[str]) -> pd.DataFrame:
    """In the order of first appearance, which is the experiment file's."""
    down, across = (pd.MultiIndex.from_frame(frame[axes]).unique() for axes in (rows, columns))
    entries = frame.set_index(rows + columns).entry.to_dict()
    grid = [[entries.get(row + column, "") for column in across] for row in down]
    return pd.DataFrame(grid, down, across.set_names([None] * len(columns)))


def _conditions(experiment: Comparison, scored: pd.DataFrame) -> Iterator[str]:
    metrics = " and ".join(map(experiment.title_of, experiment.metrics))
    nodes = " or ".join(_SCORED_ON.get(on, f"{on} nodes") for on in scored.scored_on.unique())
    along = ", averaged over the learning curve" * (experiment.score == "curve")
    fewest, most = scored.runs.min(), scored.runs.max()
    runs = f"{fewest} to " * int(fewest < most) + counted(most, "run")
    yield f"{metrics} in percent on {nodes}{along}: mean ± standard deviation over {runs}."

    classifiers = scored.classifier[scored.method != CONSTANT].unique()
    if len(classifiers) == 1:
        yield f"Classifier: {experiment.title_of(classifiers[0])}."
    if scored.budget.nunique() == 1 and scored.budget.iloc[0] % 1 == 0:
        yield f"Budget: {counted(int(scored.budget.iloc[0]), 'label')} per class."
    elif scored.labels.nunique() == 1:
        yield f"Budget: {counted(scored.labels.iloc[0], 'label')}."


def _budget_titles(rows: pd.DataFrame) -> pd.Series:
    if (rows.budget % 1 != 0).any() and rows.labels.notna().all():
        return rows.labels.map("{} labels".format)
    return rows.budget.map("{:g} per class".format)


def _with_constants_under_each_classifier(rows: pd.DataFrame) -> pd.DataFrame:
    constants, methods = rows[rows.method == CONSTANT], rows[rows.method != CONSTANT]
    classifiers = list(methods.classifier.unique()) or [CONSTANT]
    copies = (constants.assign(classifier=classifier) for classifier in classifiers)
    return pd.concat([methods, *copies], ignore_index=True)


def _best(rows: pd.DataFrame) -> pd.Series:
    """As printed, so a tie is bold twice."""
    shown = rows["mean"].astype(float).map("{:.1f}".format).astype(float)
    return shown == shown.groupby([rows[axis] for axis in _CONTEST]).transform("max")


def _first_own(experiment: Comparison, rows: pd.DataFrame) -> str | None:
    own = list(rows.method[rows.own])
    return next((name for name in [*experiment.own_names, *own] if name in own), None)


def _marks(
    experiment: Comparison, rows: pd.DataFrame, tests: pd.DataFrame | None
) -> dict[tuple[Any, ...], str]:
    """By contest and rival."""
    if tests is None:
        return {}
    own = tests[tests.method == _first_own(experiment, rows)].set_index([*_CONTEST, "rival"])
    return own.verdict.map({"better": WORSE, "worse": BETTER}).dropna().to_dict()


def _entry(row: Any, marks: dict[tuple[Any, ...], str]) -> Entry:
    published = "" if pd.isna(row.paper_mean) else f" ({row.paper_mean:.1f})"
    if row.status != "ok":
        return Entry(row.status, published, own=row.own)
    mark = marks.get((row.dataset, row.classifier, row.budget, row.metric, row.method), "")
    after = mark + HIDDEN * int(row.hidden_labels > 0) + published
    return Entry(f"{row.mean:.1f} ± {row.std:.1f}", after, row.best, row.own)

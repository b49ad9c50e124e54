"""Lays out tables like a paper's: their rows and columns, their marks and their legends."""

from collections.abc import Iterator
from typing import Any, get_args

import numpy as np
import pandas as pd

from graph_al.reproduce.cell import OURS
from graph_al.reproduce.comparison import CONSTANT, Axis, Comparison
from graph_al.reproduce.figures.base import TitleLookup
from graph_al.reproduce.reports.markup import BETTER, HIDDEN, WORSE, TableEntry
from graph_al.utils.messages import format_count

_GROUP_KEYS = ["dataset", "classifier", "budget", "metric"]  # methods compete within each group
_SCORED_ON = {"open": "the nodes without an answer"}


def format_scores(
    experiment: Comparison, rows: pd.DataFrame, tests: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Lay out a comparison's scores along the axes that the experiment chooses.

    Args:
        experiment: gives the layout, the metrics and the titles.
        rows: the rows of `table.csv`.
        tests: the rows of `tests.csv`, from which the rivals of our first method get their marks.

    Returns:
        A table of entries that read "mean ± std (published)", or the status if there is no score.
    """
    rows = _repeat_constants(rows[rows.metric.isin(experiment.metrics)])
    row_axes: list[str] = [*experiment.rows]
    column_axes: list[str] = [*experiment.columns]
    # An axis that the layout lacks would otherwise show one of its cells in the place of all.
    methods = rows[rows.method != CONSTANT]
    for axis in reversed(get_args(Axis)):
        layout = row_axes + column_axes
        if axis not in layout and methods.groupby(layout)[axis].nunique().max() > 1:
            row_axes.insert(0, axis)
    if len(experiment.metrics) == 1 and column_axes != ["metric"]:
        column_axes = [axis for axis in column_axes if axis != "metric"]

    marks = _mark_rivals(experiment, rows, tests)
    best = find_best(rows["mean"], rows[_GROUP_KEYS])
    entries = [_format_entry(row, marks) for row in rows.assign(best=best).itertuples()]
    named = [axis for axis in get_args(Axis) if axis != "budget"]
    titles = {axis: rows[axis].map(experiment.distinct_titles(rows[axis])) for axis in named}
    titles["method"] += rows.own.map({True: OURS, False: ""})
    titled = rows.assign(entry=entries, budget=_format_budgets(rows), **titles)
    # The constant predictions come last in the rows, and would stand apart from their groups.
    depths = range(len(row_axes), 0, -1)
    groups = [titled.groupby(row_axes[:depth], sort=False).ngroup() for depth in depths]
    return pivot(titled.iloc[np.lexsort(groups)], row_axes, column_axes)


def format_legend(experiment: Comparison, rows: pd.DataFrame, tests: pd.DataFrame) -> str:
    """Return the sentences that explain the table of `format_scores` without the report."""
    scored = rows[(rows.status == "ok") & rows.metric.isin(experiment.metrics)]
    if scored.empty:
        return ""
    sentences = [*_describe_setup(experiment, scored), "The best mean is in bold."]
    if (scored.method == CONSTANT).any():
        sentences.append(f"{experiment.title_of(CONSTANT)} gives every node the same prediction.")
    if rows.paper_mean.notna().any():
        sentences.append("Published figures are in brackets.")
    if ours := _find_our_first_method(experiment, rows):
        corrected = ", Holm-corrected" * (experiment.correction == "holm")
        if (tests[tests.method == ours].verdict != "not tested").any():
            sentences.append(
                f"{WORSE} marks a method that is significantly worse than "
                f"{experiment.title_of(ours)}, and {BETTER} one that is significantly better "
                f"(paired t-tests{corrected}, p < 0.05)."
            )
    if (scored.hidden_labels > 0).any():
        sentences.append(
            f"{HIDDEN} marks a method that reads labels of the graph beyond its budget."
        )
    return " ".join(sentences)


def format_statistics(rows: pd.DataFrame) -> pd.DataFrame:
    """Lay out the rows of `DatasetStatistics.measure`, as entries that read "ours (published)"."""
    entries = [
        f"{format(row.ours, 'g') if row.status == 'ok' else row.status} ({row.paper:g})"
        for row in rows.itertuples()
    ]
    return pivot(rows.assign(entry=entries), ["table", "dataset"], ["statistic"])


def format_conditions(rows: pd.DataFrame, title_of: TitleLookup) -> pd.DataFrame:
    """Lay out the rows of `Conditions.measure`, with a column for each measure."""
    shown = rows.assign(
        entry=[
            f"{row.mean:.1f} ± {row.std:.1f}" if row.status == "ok" else row.status
            for row in rows.itertuples()
        ],
        condition=rows.condition.map(title_of),
        labels=rows.labels.astype("string").fillna(""),
        dataset=rows.dataset.map(title_of),
    )
    return pivot(shown, ["condition", "dataset", "labels"], ["measure"])


def find_best(scores: pd.Series, groups: pd.DataFrame) -> pd.Series:
    """Mark the scores to print in bold: the highest among the rows that are equal in `groups`.

    Scores are compared as printed, to one decimal, so all that tie are bold. NaN never is.
    """
    printed = scores.astype(float).map("{:.1f}".format).astype(float)
    return printed == printed.groupby([groups[column] for column in groups]).transform("max")


def pivot(frame: pd.DataFrame, rows: list[str], columns: list[str]) -> pd.DataFrame:
    """Pivot the `entry` column, in the order of first appearance, which is the experiment's."""
    row_index, column_index = (
        pd.MultiIndex.from_frame(frame[axes]).unique() for axes in (rows, columns)
    )
    entries = frame.set_index(rows + columns).entry.to_dict()
    grid = [[entries.get(row + column, "") for column in column_index] for row in row_index]
    return pd.DataFrame(grid, row_index, column_index.set_names([None] * len(columns)))


def _describe_setup(experiment: Comparison, scored: pd.DataFrame) -> Iterator[str]:
    """Yield sentences on the metrics and runs, and on a common classifier or budget."""
    metrics = " and ".join(map(experiment.title_of, experiment.metrics))
    nodes = " or ".join(_SCORED_ON.get(on, f"{on} nodes") for on in scored.scored_on.unique())
    along = ", averaged over the learning curve" * (experiment.score == "curve")
    fewest, most = scored.runs.min(), scored.runs.max()
    runs = f"{fewest} to " * int(fewest < most) + format_count(most, "run")
    yield f"{metrics} in percent on {nodes}{along}: mean ± standard deviation over {runs}."

    classifiers = scored.classifier[scored.method != CONSTANT].unique()
    if len(classifiers) == 1:
        yield f"Classifier: {experiment.title_of(classifiers[0])}."
    if scored.budget.nunique() == 1 and scored.budget.iloc[0] % 1 == 0:
        yield f"Budget: {format_count(int(scored.budget.iloc[0]), 'label')} per class on average."
    elif scored.labels.nunique() == 1:
        yield f"Budget: {format_count(scored.labels.iloc[0], 'label')}."


def _format_budgets(rows: pd.DataFrame) -> pd.Series:
    """Return each row's budget in labels per class, or in labels if any would be a fraction."""
    if (rows.budget % 1 != 0).any() and rows.labels.notna().all():
        return rows.labels.map("{} labels".format)
    return rows.budget.map("{:g} per class".format)


def _repeat_constants(rows: pd.DataFrame) -> pd.DataFrame:
    """Return the rows with the constant predictions repeated under each classifier."""
    constants, methods = rows[rows.method == CONSTANT], rows[rows.method != CONSTANT]
    classifiers = list(methods.classifier.unique()) or [CONSTANT]
    copies = (constants.assign(classifier=classifier) for classifier in classifiers)
    return pd.concat([methods, *copies], ignore_index=True)


def _find_our_first_method(experiment: Comparison, rows: pd.DataFrame) -> str | None:
    """Return the method that the marks refer to: the first of `ours` that the table has."""
    ours = list(rows.method[rows.own])
    return next((name for name in [*experiment.our_methods, *ours] if name in ours), None)


def _mark_rivals(
    experiment: Comparison, rows: pd.DataFrame, tests: pd.DataFrame | None
) -> dict[tuple[Any, ...], str]:
    """Map (dataset, classifier, budget, metric, rival) to the mark of a significant difference."""
    if tests is None:
        return {}
    our_tests = tests[tests.method == _find_our_first_method(experiment, rows)].set_index(
        [*_GROUP_KEYS, "rival"]
    )
    return our_tests.verdict.map({"better": WORSE, "worse": BETTER}).dropna().to_dict()


def _format_entry(row: Any, marks: dict[tuple[Any, ...], str]) -> TableEntry:
    published = "" if pd.isna(row.paper_mean) else f" ({row.paper_mean:.1f})"
    if row.status != "ok":
        return TableEntry(row.status, published, is_ours=row.own)
    mark = marks.get((row.dataset, row.classifier, row.budget, row.metric, row.method), "")
    suffix = mark + HIDDEN * int(row.hidden_labels > 0) + published
    return TableEntry(f"{row.mean:.1f} ± {row.std:.1f}", suffix, row.best, row.own)

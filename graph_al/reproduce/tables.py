"""Tables laid out like the papers', as Markdown and as LaTeX."""

from itertools import chain
from pathlib import Path
from typing import Any, get_args

import pandas as pd

from graph_al.reproduce.cell import CONSTANT
from graph_al.reproduce.comparison import Axis, Comparison

_LATEX = str.maketrans(
    {sign: rf"\{sign}" for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[]*"}  # after a row's \\ they would be its options
    | {sign: f"${sign}$" for sign in "<>|"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"±": r"$\pm$", "−": "$-$", "×": r"$\times$"}
)


def score_table(experiment: Comparison, rows: pd.DataFrame) -> pd.DataFrame:
    """Each entry is "ours ± deviation (published)", or the reason's name where ours is missing."""
    down: list[str] = [*experiment.rows]
    across: list[str] = [*experiment.columns]
    # An axis that the layout lacks would otherwise show one of its cells in the place of all.
    methods = rows[rows.method != CONSTANT]
    for axis in reversed(get_args(Axis)):
        if axis not in down + across and methods.groupby(down + across)[axis].nunique().max() > 1:
            down.insert(0, axis)
    named = [axis for axis in get_args(Axis) if axis != "budget"]
    shown = rows.assign(
        entry=[_score_entry(row) for row in rows.itertuples()],
        budget=rows.budget.map("{:g} per class".format),
        **{axis: rows[axis].map(experiment.distinct_titles(rows[axis])) for axis in named},
    )
    return pivot(shown, down, across)


def census_table(rows: pd.DataFrame) -> pd.DataFrame:
    entries = [
        f"{format(row.ours, 'g') if row.status == 'ok' else row.status} ({row.paper:g})"
        for row in rows.itertuples()
    ]
    return pivot(rows.assign(entry=entries), ["table", "dataset"], ["statistic"])


def as_markdown(table: pd.DataFrame) -> str:
    flat = table.set_axis([" ".join(names) for names in table.columns], axis=1).reset_index()
    flat = flat.map(_markdown_text).rename(columns=_markdown_text)
    return flat.to_markdown(index=False, disable_numparse=True)


def as_latex(table: pd.DataFrame, caption: str) -> str:
    """A `table` environment that needs `booktabs` alone."""
    escaped = table.map(_latex_text).rename(index=_latex_text, columns=_latex_text)
    # pandas would print the names of a one-level MultiIndex as tuples.
    escaped.index, escaped.columns = (
        names.set_names([None] * names.nlevels) if names.nlevels > 1 else [*chain(*names)]
        for names in escaped.axes
    )
    return escaped.style.to_latex(
        hrules=True, multicol_align="c", multirow_align="naive", caption=_latex_text(caption)
    )


def write_table(table: pd.DataFrame, caption: str, stem: Path) -> None:
    stem.with_suffix(".md").write_text(f"{caption}\n\n{as_markdown(table)}\n", "utf-8")
    stem.with_suffix(".tex").write_text(as_latex(table, caption), "utf-8")


def _markdown_text(text: str) -> str:
    return text.replace("|", r"\|").replace("<", r"\<")


def _latex_text(text: str) -> str:
    return " ".join(text.split()).translate(_LATEX)


def _score_entry(row: Any) -> str:
    ours = f"{row.mean:.1f} ± {row.std:.1f}" if row.status == "ok" else row.status
    return ours if pd.isna(row.paper_mean) else f"{ours} ({row.paper_mean:.1f})"


def pivot(frame: pd.DataFrame, rows: list[str], columns: list[str]) -> pd.DataFrame:
    """In the order of first appearance, which is the experiment file's."""
    down, across = (pd.MultiIndex.from_frame(frame[axes]).unique() for axes in (rows, columns))
    entries = frame.set_index(rows + columns).entry.to_dict()
    grid = [[entries.get(row + column, "") for column in across] for row in down]
    return pd.DataFrame(grid, down, across.set_names([None] * len(columns)))

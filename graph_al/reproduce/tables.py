"""Tables laid out like the papers', as Markdown and as LaTeX."""

from pathlib import Path
from typing import Any

import pandas as pd

from graph_al.reproduce.comparison import Comparison


def score_table(experiment: Comparison, rows: pd.DataFrame) -> pd.DataFrame:
    """Each entry is "ours ± deviation (published)", or the reason's name where ours is missing."""
    shown = rows.assign(
        entry=[_score_entry(row) for row in rows.itertuples()],
        budget=rows.budget.astype(str) + " per class",
        **{axis: rows[axis].map(experiment.title_of) for axis in ("dataset", "method", "metric")},
    )
    return pivot(shown, list(experiment.rows), list(experiment.columns))


def census_table(rows: pd.DataFrame) -> pd.DataFrame:
    entries = [
        f"{format(row.ours, 'g') if row.status == 'ok' else row.status} ({row.paper:g})"
        for row in rows.itertuples()
    ]
    return pivot(rows.assign(entry=entries), ["table", "dataset"], ["statistic"])


def as_markdown(table: pd.DataFrame) -> str:
    flat = table.set_axis([" ".join(names) for names in table.columns], axis=1).reset_index()
    return flat.to_markdown(index=False, disable_numparse=True)


def write_table(table: pd.DataFrame, caption: str, stem: Path) -> None:
    stem.with_suffix(".md").write_text(f"{caption}\n\n{as_markdown(table)}\n", "utf-8")
    styled = table.rename_axis(index=[None] * table.index.nlevels).style.format(escape="latex")
    styled = styled.format_index(escape="latex").format_index(escape="latex", axis=1)
    latex = styled.to_latex(
        hrules=True, multicol_align="c", multirow_align="naive", caption=caption
    )
    stem.with_suffix(".tex").write_text(latex.replace("±", r"$\pm$"), "utf-8")


def _score_entry(row: Any) -> str:
    ours = f"{row.mean:.1f} ± {row.std:.1f}" if row.status == "ok" else row.status
    return ours if pd.isna(row.paper_mean) else f"{ours} ({row.paper_mean:.1f})"


def pivot(frame: pd.DataFrame, rows: list[str], columns: list[str]) -> pd.DataFrame:
    """In the order of first appearance, which is the experiment file's."""
    down, across = (pd.MultiIndex.from_frame(frame[axes]).unique() for axes in (rows, columns))
    entries = frame.set_index(rows + columns).entry.to_dict()
    grid = [[entries.get(row + column, "") for column in across] for row in down]
    return pd.DataFrame(grid, down, across.set_names([None] * len(columns)))

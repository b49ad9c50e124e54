"""Renders a table as Markdown, LaTeX and HTML, and escapes its text for each."""

import html
import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from graph_al.reproduce.cell import OURS

WORSE, BETTER, HIDDEN = "•", "◦", "†"

_LATEX_ESCAPES = str.maketrans(
    {sign: rf"\{sign}" for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[]*"}  # after a row's \\ they would be its options
    | {sign: f"${sign}$" for sign in "<>|"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"±": r"$\pm$", "−": "$-$", "×": r"$\times$"}
    | {WORSE: r"$^\bullet$", BETTER: r"$^\circ$", HIDDEN: r"$^\dagger$"}
)


@dataclass(frozen=True)
class TableEntry:
    """Holds a score, and the marks and remarks that follow it. Tables may also hold plain text."""

    score: str
    suffix: str = ""
    is_best: bool = False
    is_ours: bool = False


@dataclass(frozen=True)
class _Markup:
    """Holds a language's escape function, and its formats for the best score and our methods."""

    escape: Callable[[str], str]
    bold: str
    our_title: str
    our_entry: str = "{}"

    def render(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return the table with its entries and titles as escaped, formatted strings."""
        return table.map(self._render_entry).rename(
            index=self._render_title, columns=self._render_title
        )

    def _render_entry(self, entry: TableEntry | str) -> str:
        if isinstance(entry, str):
            return self.escape(entry)
        score = (self.bold if entry.is_best else "{}").format(self.escape(entry.score))
        return (self.our_entry if entry.is_ours else "{}").format(score + self.escape(entry.suffix))

    def _render_title(self, title: str) -> str:
        return (self.our_title if title.endswith(OURS) else "{}").format(self.escape(title))


def as_markdown(table: pd.DataFrame) -> str:
    """Render the table as Markdown, with the levels of its column titles joined."""
    marked = _Markup(_escape_markdown, "**{}**", "**{}**").render(table)
    flat = marked.set_axis([" ".join(names) for names in marked.columns], axis=1).reset_index()
    return flat.to_markdown(index=False, disable_numparse=True)


def as_latex(table: pd.DataFrame, caption: str, label: str | None = None) -> str:
    """Render a LaTeX `table` that needs only `booktabs`, in a smaller font if it is wide."""
    marked = _Markup(_escape_latex, r"\textbf{{{}}}", r"\textbf{{{}}}").render(table)
    # pandas would print the names of a one-level MultiIndex as tuples.
    marked.index, marked.columns = (
        names.set_names([None] * names.nlevels) if names.nlevels > 1 else [*chain(*names)]
        for names in marked.axes
    )
    latex = marked.style.to_latex(
        hrules=True,
        multicol_align="c",
        multirow_align="naive",
        position_float="centering",
        caption=_escape_latex(caption),
        label=label and "tab:" + re.sub(r"[^A-Za-z0-9_]+", "-", label),
    )
    size = r"\small" if len(table.columns) <= 4 else r"\scriptsize"
    opening = r"\begin{tabular}"
    return latex.replace(opening, rf"\medskip{size}\setlength{{\tabcolsep}}{{4pt}}" f"\n{opening}")


def as_html(table: pd.DataFrame) -> str:
    """Render the table as HTML, with our methods in spans of the class `ours`."""
    ours = '<span class="ours">{}</span>'
    marked = _Markup(html.escape, "<b>{}</b>", ours, ours).render(table)
    with pd.option_context("display.max_colwidth", None):
        return marked.to_html(border=0, index_names=False, escape=False)


def write_table(table: pd.DataFrame, caption: str, stem: Path) -> None:
    """Write the table with its caption to `<stem>.md` and `<stem>.tex`."""
    Path(f"{stem}.md").write_text(f"{_escape_markdown(caption)}\n\n{as_markdown(table)}\n", "utf-8")
    Path(f"{stem}.tex").write_text(as_latex(table, caption, stem.name), "utf-8")


def format_value(value: Any, form: str = "") -> str:
    """Format a value, or return an empty string if it is missing."""
    return "" if pd.isna(value) else format(value, form)


def _escape_markdown(text: str) -> str:
    return text.replace("|", r"\|").replace("<", r"\<")


def _escape_latex(text: str) -> str:
    return re.sub(r"\s+", " ", text).translate(_LATEX_ESCAPES)

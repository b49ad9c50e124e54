"""A table as Markdown, LaTeX and HTML. Whatever it holds stays text in each."""

import html
import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import pandas as pd

OURS = " (ours)"  # ends the title of a method that is set off
WORSE, BETTER, HIDDEN = "•", "◦", "†"

_LATEX = str.maketrans(
    {sign: rf"\{sign}" for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[]*"}  # after a row's \\ they would be its options
    | {sign: f"${sign}$" for sign in "<>|"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"±": r"$\pm$", "−": "$-$", "×": r"$\times$"}
    | {WORSE: r"$^\bullet$", BETTER: r"$^\circ$", HIDDEN: r"$^\dagger$"}
)


@dataclass(frozen=True)
class Entry:
    """A score, and the marks and remarks that follow it. A table may hold plain text as well."""

    score: str
    after: str = ""
    best: bool = False
    own: bool = False


@dataclass(frozen=True)
class _Markup:
    text: Callable[[str], str]
    bold: str
    own_title: str
    own_entry: str = "{}"

    def applied(self, table: pd.DataFrame) -> pd.DataFrame:
        return table.map(self._entry).rename(index=self._title, columns=self._title)

    def _entry(self, entry: Entry | str) -> str:
        if isinstance(entry, str):
            return self.text(entry)
        score = (self.bold if entry.best else "{}").format(self.text(entry.score))
        return (self.own_entry if entry.own else "{}").format(score + self.text(entry.after))

    def _title(self, title: str) -> str:
        return (self.own_title if title.endswith(OURS) else "{}").format(self.text(title))


def as_markdown(table: pd.DataFrame) -> str:
    marked = _Markup(_markdown_text, "**{}**", "**{}**").applied(table)
    flat = marked.set_axis([" ".join(names) for names in marked.columns], axis=1).reset_index()
    return flat.to_markdown(index=False, disable_numparse=True)


def as_latex(table: pd.DataFrame, caption: str, label: str | None = None) -> str:
    """A `table` environment that needs `booktabs` alone. It shrinks its type if it is wide."""
    marked = _Markup(_latex_text, r"\textbf{{{}}}", r"\textbf{{{}}}").applied(table)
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
        caption=_latex_text(caption),
        label=label and "tab:" + re.sub(r"[^A-Za-z0-9_]+", "-", label),
    )
    size = r"\small" if len(table.columns) <= 4 else r"\scriptsize"
    opening = r"\begin{tabular}"
    return latex.replace(opening, rf"\medskip{size}\setlength{{\tabcolsep}}{{4pt}}" f"\n{opening}")


def as_html(table: pd.DataFrame) -> str:
    own = '<span class="own">{}</span>'
    marked = _Markup(html.escape, "<b>{}</b>", own, own).applied(table)
    with pd.option_context("display.max_colwidth", None):
        return marked.to_html(border=0, index_names=False, escape=False)


def write_table(table: pd.DataFrame, caption: str, stem: Path) -> None:
    """Write `stem` with the endings .md and .tex."""
    Path(f"{stem}.md").write_text(f"{_markdown_text(caption)}\n\n{as_markdown(table)}\n", "utf-8")
    Path(f"{stem}.tex").write_text(as_latex(table, caption, stem.name), "utf-8")


def _markdown_text(text: str) -> str:
    return text.replace("|", r"\|").replace("<", r"\<")


def _latex_text(text: str) -> str:
    return re.sub(r"\s+", " ", text).translate(_LATEX)

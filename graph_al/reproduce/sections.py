"""What each kind of experiment puts into the report, and into the folder beside it."""

import shutil
from pathlib import Path

from matplotlib.figure import Figure

from graph_al.experiment.table import notes
from graph_al.reproduce import standings, verdicts
from graph_al.reproduce.cell import CONSTANT, Cell
from graph_al.reproduce.census import Census
from graph_al.reproduce.comparison import Comparison
from graph_al.reproduce.conditions import Conditions, conditions_table
from graph_al.reproduce.figures.leaderboard import accuracy_against_cost, learning_curves
from graph_al.reproduce.leaderboard import Leaderboard
from graph_al.reproduce.report import Section, warning
from graph_al.reproduce.request import Request
from graph_al.reproduce.tables import census_table, score_table


def sections_of(
    name: str, experiment: Census | Comparison, cells: list[Cell], request: Request
) -> list[Section]:
    if isinstance(experiment, Census):
        return [_census(name, experiment, request.output_dir)]
    for cell in cells:
        _copy_results(cell, request.output_dir / name)
    if isinstance(experiment, Conditions):
        return [_conditions(name, experiment, cells, request.output_dir)]
    if isinstance(experiment, Leaderboard):
        return _leaderboard(name, experiment, experiment.at_each_budget(cells), request)
    return [_comparison(name, experiment, cells, request)]


def _comparison(name: str, experiment: Comparison, cells: list[Cell], request: Request) -> Section:
    scores = verdicts.score_rows(name, experiment, cells, request.as_published)
    section = Section(
        name,
        experiment.title,
        experiment.notes,
        score_table(experiment, scores),
        scores,
        verdicts.paired_tests(name, experiment, cells, request.quick),
        caveats=_caveats(cells),
    )
    for cell in cells:
        section.note_outcome(f"{cell.method} on {cell.dataset}", cell.status, cell.reason)
    scored = [cell for cell in cells if cell.results and cell.method != CONSTANT]
    if experiment.figure and scored:
        _illustrate(section, experiment.figure.draw(scored, experiment.title_of), request)
    return section


def _leaderboard(
    name: str, board: Leaderboard, cells: list[Cell], request: Request
) -> list[Section]:
    detail = _comparison(name, board, cells, request)
    detail.name, detail.title, detail.notes = f"{name}_scores", f"{board.title}: each graph", []
    detail.legend = "Micro-F1. * The policy has read labels of this graph, and is not ranked on it."
    measured = standings.measurements(cells)
    if measured.empty:
        return [detail]
    measured.to_csv(request.output_dir / f"{name}_scores.csv", index=False, float_format="%.6g")
    detail.table = standings.detail_table(measured, board.title_of)
    methods = measured[measured.method != CONSTANT]
    if methods.empty:
        return [detail]
    _illustrate(detail, learning_curves(methods, board.highlighted, board.title_of), request)

    ranked = standings.standings(measured)
    ranked.to_csv(request.output_dir / f"{name}.csv", float_format="%.6g")
    table = standings.standings_table(ranked, board.title_of)
    legend = "" if request.quick else "Best first."
    summary = Section(name, board.title, board.notes, table, legend=legend, caveats=detail.caveats)
    _illustrate(summary, accuracy_against_cost(ranked, board.highlighted, board.title_of), request)
    return [summary, detail]


def _conditions(name: str, experiment: Conditions, cells: list[Cell], folder: Path) -> Section:
    rows = experiment.measurements(cells)
    rows.to_csv(folder / f"{name}.csv", index=False, float_format="%.6g")
    table = conditions_table(rows, experiment.title_of)
    legend = "Means and deviations over the runs, in percent but for the members found."
    section = Section(name, experiment.title, experiment.notes, table, legend=legend)
    for cell in cells:
        section.note_outcome(f"{cell.method} on {cell.dataset}", cell.status, cell.reason)
    return section


def _census(name: str, census: Census, folder: Path) -> Section:
    rows = census.rows()
    rows.to_csv(folder / f"{name}.csv", index=False)
    section = Section(name, census.title, census.notes, census_table(rows))
    section.caveats = list(dict.fromkeys(filter(None, rows.note)))
    for row in rows.drop_duplicates("dataset").itertuples():
        section.note_outcome(row.dataset, row.status, row.reason)
    return section


def _caveats(cells: list[Cell]) -> list[str]:
    return notes(results | {"dataset": cell.dataset} for cell in cells for results in cell.results)


def _illustrate(section: Section, figure: Figure, request: Request) -> None:
    figure.suptitle(f"{section.title}. {warning(request, brief=True)}".strip(), parse_math=False)
    section.picture = request.output_dir / f"{section.name}.png"
    figure.savefig(section.picture, dpi=120)
    figure.savefig(section.picture.with_suffix(".pdf"))


def _copy_results(cell: Cell, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for block, job in enumerate(cell.jobs if cell.results else []):
        name = f"{cell.dataset}-{cell.method}-{cell.classifier}-{cell.budget}-{block}.json"
        shutil.copyfile(job.results_file, folder / name)

"""What each kind of experiment puts into the report, and into the folder beside it."""

import shutil
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from graph_al.experiment.table import notes
from graph_al.reproduce.census import Census
from graph_al.reproduce.comparison import CONSTANT, Comparison, Sweep
from graph_al.reproduce.conditions import Conditions, conditions_table
from graph_al.reproduce.figures import leaderboard as drawn
from graph_al.reproduce.figures.base import Drawing
from graph_al.reproduce.figures.curves import Curves
from graph_al.reproduce.figures.parts import save
from graph_al.reproduce.leaderboard import Leaderboard
from graph_al.reproduce.multirun import unfinished_jobs
from graph_al.reproduce.planning.cell import Cell
from graph_al.reproduce.planning.request import Request
from graph_al.reproduce.reports import standings, verdicts
from graph_al.reproduce.reports.report import Section, warning
from graph_al.reproduce.reports.tables import census_table, score_legend, score_table


def sections_of(
    name: str, experiment: Census | Comparison, cells: list[Cell], request: Request
) -> list[Section]:
    if isinstance(experiment, Census):
        return [_census(name, experiment, request.output_dir)]
    for cell in [] if isinstance(experiment, Sweep) else cells:
        _copy_results(cell, request.output_dir / name)
    if isinstance(experiment, Conditions):
        return [_conditions(name, experiment, cells, request.output_dir)]
    if isinstance(experiment, Leaderboard):
        return _leaderboard(name, experiment, experiment.at_each_budget(cells), request)
    section = _comparison(name, experiment, cells, request)
    _draw(section, experiment, cells, request)
    for folder in unfinished_jobs(experiment) if isinstance(experiment, Sweep) else []:
        section.note_outcome(str(folder), "unavailable", "The job did not finish, and is left out.")
    return [section]


def _comparison(name: str, experiment: Comparison, cells: list[Cell], request: Request) -> Section:
    scores = verdicts.score_rows(name, experiment, cells, request.as_published)
    tests = verdicts.paired_tests(name, experiment, cells, request.quick)
    own = tests[tests.method.isin([cell.method for cell in cells if cell.own])]
    section = Section(
        name,
        experiment.title,
        experiment.notes,
        score_table(experiment, scores, tests),
        scores,
        tests,
        None if request.quick else verdicts.tests_across_graphs(own),
        legend=score_legend(experiment, scores, tests),
        caveats=_caveats(cells),
    )
    for cell in cells:
        section.note_outcome(f"{cell.method} on {cell.dataset}", cell.status, cell.reason)
    return section


def _draw(section: Section, experiment: Comparison, cells: list[Cell], request: Request) -> None:
    scored = [cell for cell in cells if cell.results and cell.method != CONSTANT]
    if scored and (drawing := experiment.figure or _default_drawing(experiment, scored)):
        bands = "Bands are the means' 95% intervals." * getattr(drawing, "bands", False)
        _illustrate(section, drawing.draw(scored, experiment.title_of), request, legend=bands)


def _default_drawing(experiment: Comparison, cells: list[Cell]) -> Drawing | None:
    points = {(cell.dataset, size) for cell in cells for size in cell.curves("micro_f1")}
    if not experiment.curves or len(points) == len({cell.dataset for cell in cells}):
        return None
    return Curves(error_bars=False, bands=True, metrics=[*experiment.metrics])


def _leaderboard(
    name: str, board: Leaderboard, cells: list[Cell], request: Request
) -> list[Section]:
    """For each metric the standings, and then for each the scores on every graph."""
    tested = _comparison(name, board, cells, request)
    tested.name, tested.title, tested.notes = f"{name}_scores", f"{board.title}: each graph", []
    measured = standings.measurements(cells)
    if measured.empty:
        return [tested]
    measured.to_csv(request.output_dir / f"{name}_scores.csv", index=False, float_format="%.6g")
    methods = measured[measured.method != CONSTANT]
    own = [cell.method for cell in cells if cell.own]
    highlighted = list(dict.fromkeys([*own, *board.highlighted]))

    summaries: list[Section] = []
    details: list[Section] = []
    for metric in board.metrics:
        stem = f"{name}_{metric}" if details else name
        detail = Section(f"{stem}_scores", tested.title, [], tested.table) if details else tested
        detail.title = f"{board.title}: {board.title_of(metric)} on each graph"
        detail.caveats = tested.caveats
        detail.table = standings.detail_table(measured, metric, board.title_of)
        detail.legend = (
            "The best is in bold. * The policy has read labels of this graph, and is not ranked "
            "on it."
        )
        details.append(detail)
        if methods.empty:
            continue
        whole, ranked = _standings(stem, board, measured, metric, request)
        whole.notes = [*board.notes, *board.departure_notes] if detail is tested else []
        whole.caveats = tested.caveats
        summaries.append(whole)
        untuned = measured[measured.dataset.isin(board.untuned)]
        if 0 < len(untuned) < len(measured):
            summaries.append(_standings(f"{stem}_untuned", board, untuned, metric, request)[0])
            names = ", ".join(map(board.title_of, untuned.dataset.unique()))
            summaries[-1].title += f", on the graphs that took no part in any tuning ({names})"
        if board.curves:
            _draw_standings(whole, board, ranked, metric, highlighted, request)
            curves = drawn.learning_curves(methods, metric, highlighted, board.title_of)
            _illustrate(detail, curves, request, legend="Bands are 95% intervals over the runs.")
    return summaries + details


def _standings(
    name: str, board: Leaderboard, measured: pd.DataFrame, metric: str, request: Request
) -> tuple[Section, pd.DataFrame]:
    ranked, title_of = standings.standings(measured, metric), board.title_of
    if request.quick:
        ranked[["p", "p_adjusted"]] = None
    ranked.to_csv(request.output_dir / f"{name}.csv", float_format="%.6g")
    findings = ["Best first.", *standings.rank_tests(measured, metric, title_of)]
    marks = ["† Not quite its paper's method."] * bool(board.departure_notes)
    table = standings.standings_table(ranked, title_of)
    legend = " ".join(marks if request.quick else findings + marks)
    return Section(name, f"{board.title}: {title_of(metric)}", [], table, legend=legend), ranked


def _draw_standings(
    section: Section,
    board: Leaderboard,
    ranked: pd.DataFrame,
    metric: str,
    highlighted: list[str],
    request: Request,
) -> None:
    drawn_from = ranked, metric, highlighted, board.title_of
    _illustrate(section, drawn.accuracy_against_cost(*drawn_from), request)
    legend = "Bars are 95% intervals over the graphs."
    _illustrate(section, drawn.gain_intervals(*drawn_from), request, "_gains", legend)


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
    table = census_table(rows)
    section = Section(name, census.title, census.notes, table, legend="Ours (published).")
    section.caveats = list(dict.fromkeys(filter(None, rows.note)))
    for row in rows.drop_duplicates("dataset").itertuples():
        section.note_outcome(row.dataset, row.status, row.reason)
    return section


def _caveats(cells: list[Cell]) -> list[str]:
    return notes(results | {"dataset": cell.dataset} for cell in cells for results in cell.results)


def _illustrate(
    section: Section, figure: Figure, request: Request, ending: str = "", legend: str = ""
) -> None:
    stem = request.output_dir / f"{section.name}{ending}"
    section.pictures[save(figure, stem, section.title, warning(request, brief=True))] = legend


def _copy_results(cell: Cell, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for block, job in enumerate(cell.jobs if cell.results else []):
        name = f"{cell.dataset}-{cell.method}-{cell.classifier}-{cell.budget}-{block}.json"
        shutil.copyfile(job.results_file, folder / name.replace("/", "_"))

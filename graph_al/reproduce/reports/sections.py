"""Builds each kind of experiment's sections of the report, and writes its further files."""

import shutil
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from graph_al.reproduce.cell import Cell
from graph_al.reproduce.comparison import CONSTANT, Comparison, FinishedSweep
from graph_al.reproduce.conditions import Conditions
from graph_al.reproduce.dataset_statistics import DatasetStatistics
from graph_al.reproduce.figures import leaderboard_plots as plots
from graph_al.reproduce.figures.base import Plotter
from graph_al.reproduce.figures.common import save_figure
from graph_al.reproduce.figures.curves import Curves
from graph_al.reproduce.leaderboard import Leaderboard
from graph_al.reproduce.multirun import find_unfinished_jobs
from graph_al.reproduce.planning.request import ReproduceRequest
from graph_al.reproduce.reports import standings, verdicts
from graph_al.reproduce.reports.caveats import list_caveats
from graph_al.reproduce.reports.report import ReportSection, format_warning
from graph_al.reproduce.reports.tables import (
    format_conditions,
    format_legend,
    format_scores,
    format_statistics,
)


def build_sections(
    name: str,
    experiment: DatasetStatistics | Comparison,
    cells: list[Cell],
    request: ReproduceRequest,
) -> list[ReportSection]:
    """Return an experiment's sections, and write its figures, CSV files and results.

    Args:
        name: the experiment's name, with which the files' names begin.
        experiment: the built experiment.
        cells: its cells, after their jobs have run.
        request: gives the output folder, and tells whether verdicts can be given.
    """
    if isinstance(experiment, DatasetStatistics):
        return [_report_statistics(name, experiment, request.output_dir)]
    for cell in [] if isinstance(experiment, FinishedSweep) else cells:
        _copy_results(cell, request.output_dir / name)
    if isinstance(experiment, Conditions):
        return [_report_conditions(name, experiment, cells, request.output_dir)]
    if isinstance(experiment, Leaderboard):
        return _report_leaderboard(name, experiment, experiment.at_each_budget(cells), request)
    section = _report_comparison(name, experiment, cells, request)
    _add_figure(section, experiment, cells, request)
    if isinstance(experiment, FinishedSweep):
        for job in map(str, find_unfinished_jobs(experiment)):
            section.record_status(job, "unavailable", "The job did not finish, and is left out.")
    return [section]


def _report_comparison(
    name: str, experiment: Comparison, cells: list[Cell], request: ReproduceRequest
) -> ReportSection:
    """Return a section with the table of scores and the significance tests."""
    scores = verdicts.tabulate_scores(name, experiment, cells, request.as_published)
    tests = verdicts.run_paired_tests(name, experiment, cells, request.quick)
    our_tests = tests[tests.method.isin([cell.method for cell in cells if cell.is_ours])]
    section = ReportSection(
        name,
        experiment.title,
        experiment.notes,
        format_scores(experiment, scores, tests),
        scores,
        tests,
        None if request.quick else verdicts.run_tests_across_graphs(our_tests),
        legend=format_legend(experiment, scores, tests),
        caveats=list_caveats(cells, experiment.title_of),
    )
    for cell in cells:
        section.record_status(f"{cell.method} on {cell.dataset}", cell.status, cell.reason)
    return section


def _add_figure(
    section: ReportSection, experiment: Comparison, cells: list[Cell], request: ReproduceRequest
) -> None:
    """Add the experiment's figure, or else its learning curves, to the section."""
    scored = [cell for cell in cells if cell.results and cell.method != CONSTANT]
    if scored and (plotter := experiment.figure or _choose_default_plotter(experiment, scored)):
        bands = "Bands are the means' 95% intervals." * getattr(plotter, "bands", False)
        _add_image(section, plotter.draw(scored, experiment.title_of), request, legend=bands)


def _choose_default_plotter(experiment: Comparison, cells: list[Cell]) -> Plotter | None:
    """Return a plotter of learning curves, unless they are turned off or are single points."""
    points = {(cell.dataset, size) for cell in cells for size in cell.curves("micro_f1")}
    if not experiment.curves or len(points) == len({cell.dataset for cell in cells}):
        return None
    return Curves(error_bars=False, bands=True, metrics=[*experiment.metrics])


def _report_leaderboard(
    name: str, board: Leaderboard, cells: list[Cell], request: ReproduceRequest
) -> list[ReportSection]:
    """Return the standings in each metric, followed by the scores on every graph in each."""
    comparison = _report_comparison(name, board, cells, request)
    comparison.name, comparison.title = f"{name}_scores", f"{board.title}: each graph"
    comparison.notes = []
    measured = standings.measure_cells(cells)
    if measured.empty:
        return [comparison]
    measured.to_csv(request.output_dir / f"{name}_scores.csv", index=False, float_format="%.6g")
    methods = measured[measured.method != CONSTANT]
    ours = [cell.method for cell in cells if cell.is_ours]
    highlighted = list(dict.fromkeys([*ours, *board.highlighted]))

    summaries: list[ReportSection] = []
    details: list[ReportSection] = []
    for metric in board.metrics:
        stem = f"{name}_{metric}" if details else name
        # The first metric's section keeps the cells' scores, tests and problems.
        detail = comparison
        if details:
            detail = ReportSection(f"{stem}_scores", "", [], comparison.table)
        detail.title = f"{board.title}: {board.title_of(metric)} on each graph"
        detail.caveats = comparison.caveats
        detail.table = standings.format_scores_by_graph(measured, metric, board.title_of)
        detail.legend = (
            "The best is in bold. * The policy has read labels of this graph, and is not ranked "
            "on it."
        )
        details.append(detail)
        if methods.empty:
            continue
        summary, ranked = _report_standings(stem, board, measured, metric, request)
        summary.notes = [*board.notes, *board.departure_notes] if detail is comparison else []
        summary.caveats = comparison.caveats
        if measured.classifier.nunique() > 2:  # too many to compare in the standings
            table = standings.format_by_classifier(ranked, board.title_of)
            legend = "Mean scores, with the gain over random picks. The best is in bold."
            overview = ReportSection(f"{stem}_overview", summary.title, [], table, legend=legend)
            overview.caveats = comparison.caveats
            summaries.append(overview)
        summaries.append(summary)
        untuned = measured[measured.dataset.isin(board.untuned)]
        if 0 < len(untuned) < len(measured):
            part, _ = _report_standings(f"{stem}_untuned", board, untuned, metric, request)
            names = ", ".join(map(board.title_of, untuned.dataset.unique()))
            part.title += f", on the graphs that took no part in any tuning ({names})"
            summaries.append(part)
        if board.curves:
            style = metric, highlighted, board.title_of
            _add_image(summary, plots.plot_gain_against_cost(ranked, *style), request)
            bars = "Bars are 95% intervals over the graphs."
            _add_image(summary, plots.plot_gain_intervals(ranked, *style), request, "_gains", bars)
            curves = plots.plot_learning_curves(methods, *style)
            _add_image(detail, curves, request, legend="Bands are 95% intervals over the runs.")
    return summaries + details


def _report_standings(
    name: str, board: Leaderboard, measured: pd.DataFrame, metric: str, request: ReproduceRequest
) -> tuple[ReportSection, pd.DataFrame]:
    """Write the standings in one metric as CSV, and return their section and their rows."""
    ranked, title_of = standings.compute_standings(measured, metric), board.title_of
    if request.quick:
        ranked[["p", "p_adjusted"]] = None
    ranked.to_csv(request.output_dir / f"{name}.csv", float_format="%.6g")
    findings = ["Best first.", *standings.describe_rank_tests(measured, metric, title_of)]
    marks = ["† Not quite its paper's method."] * bool(board.departure_notes)
    table = standings.format_standings(ranked, title_of)
    legend = " ".join(marks if request.quick else findings + marks)
    title = f"{board.title}: {title_of(metric)}"
    return ReportSection(name, title, [], table, legend=legend), ranked


def _report_conditions(
    name: str, experiment: Conditions, cells: list[Cell], folder: Path
) -> ReportSection:
    """Write the conditions' measures as CSV, and return their section."""
    rows = experiment.measure(cells)
    rows.to_csv(folder / f"{name}.csv", index=False, float_format="%.6g")
    table = format_conditions(rows, experiment.title_of)
    legend = "Means and standard deviations over the runs, in percent except for the members found."
    section = ReportSection(name, experiment.title, experiment.notes, table, legend=legend)
    for cell in cells:
        section.record_status(f"{cell.method} on {cell.dataset}", cell.status, cell.reason)
    return section


def _report_statistics(name: str, experiment: DatasetStatistics, folder: Path) -> ReportSection:
    """Measure the datasets, write their statistics as CSV, and return their section."""
    rows = experiment.measure()
    rows.to_csv(folder / f"{name}.csv", index=False)
    table = format_statistics(rows)
    section = ReportSection(name, experiment.title, experiment.notes, table)
    section.legend = "Ours (published)."
    section.caveats = list(dict.fromkeys(filter(None, rows.note)))
    for row in rows.drop_duplicates("dataset").itertuples():
        section.record_status(row.dataset, row.status, row.reason)
    return section


def _add_image(
    section: ReportSection,
    figure: Figure,
    request: ReproduceRequest,
    suffix: str = "",
    legend: str = "",
) -> None:
    """Save a figure under the section's name, and add it to the section."""
    stem = request.output_dir / f"{section.name}{suffix}"
    image = save_figure(figure, stem, section.title, format_warning(request, brief=True))
    section.images[image] = legend


def _copy_results(cell: Cell, folder: Path) -> None:
    """Copy the results and the config of each of the cell's jobs from the cache to `folder`."""
    folder.mkdir(exist_ok=True)
    for block, job in enumerate(cell.jobs if cell.results else []):
        name = f"{cell.dataset}-{cell.method}-{cell.classifier}-{cell.budget}-{block}"
        stem = folder / name.replace("/", "_")
        shutil.copyfile(job.results_file, f"{stem}.json")
        shutil.copyfile(job.path / "config.yaml", f"{stem}.yaml")

"""Carries out `graph-al reproduce`: plans the jobs, runs the missing ones, and reports."""

import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd

from graph_al.experiment.mlflow_store import connect
from graph_al.experiment.tracked_job import restore_mlflow_run
from graph_al.presets import build_component
from graph_al.reproduce.cell import NOT_RUN, Cell
from graph_al.reproduce.comparison import Comparison, FinishedSweep
from graph_al.reproduce.planning.planner import Planner
from graph_al.reproduce.planning.request import ReproduceRequest
from graph_al.reproduce.planning.workload import format_remaining_work
from graph_al.reproduce.reports import verdicts
from graph_al.reproduce.reports.markup import as_markdown, write_table
from graph_al.reproduce.reports.report import ReportSection, format_warning, write_report
from graph_al.reproduce.reports.sections import build_sections
from graph_al.reproduce.running.launch import reset_missing_jobs, run_jobs
from graph_al.utils.files import make_writable_folder
from graph_al.utils.progress import show_progress


def run_request(request: ReproduceRequest) -> int:
    """Run the requested experiments, print their tables, and write the report.

    Args:
        request: the checked command line. A dry run only prints how much work is left, and
            `report_only` runs no job.

    Returns:
        The number of cells that failed.

    Raises:
        UserError: if a setting is invalid, or the folder or the MLflow store cannot be used.
    """
    folder = make_writable_folder(request.output_dir, "output_dir")
    experiments = {
        name: build_component("experiment", config) for name, config in request.experiments.items()
    }
    planner = Planner(request)
    with show_progress(experiments.items(), "planning", unit="experiment") as listed:
        cells = {
            name: planner.plan_cells(experiment)
            for name, experiment in listed
            if isinstance(experiment, Comparison)
        }
    planner.check_all_settings_were_used()
    if request.dry_run:
        print(format_remaining_work(cells))
        return 0
    to_run = [name for name in cells if not isinstance(experiments[name], FinishedSweep)]
    if request.report_only:
        cells |= {name: list(map(_mark_if_not_run, cells[name])) for name in to_run}
    else:
        _run_missing_jobs([cell for name in to_run for cell in cells[name]], request)

    sections = [
        section
        for name, experiment in experiments.items()
        for section in build_sections(name, experiment, cells.get(name, []), request)
    ]
    _write_files(sections, request)
    for section in sections:
        print(f"\n{_format_caption(section, request)}\n\n{as_markdown(section.table)}")
        for (status, reason), cell_names in section.problems.items():
            print(f"\n{status.capitalize()}: {', '.join(cell_names)}\n{reason}")
    print(f"\nReport: {folder / 'report.html'}")
    return sum(section.failures for section in sections)


def _mark_if_not_run(cell: Cell) -> Cell:
    """Mark a cell with jobs that have not ended, and keep it so even if they end meanwhile."""
    return cell if all(job.ended for job in cell.jobs) else replace(cell, jobs=[], error=NOT_RUN)


def _write_files(sections: list[ReportSection], request: ReproduceRequest) -> None:
    """Write the CSV files, each section's table as Markdown and LaTeX, and `report.html`."""
    folder = request.output_dir
    _write_csv([section.scores for section in sections], verdicts.COLUMNS, folder / "table.csv")
    _write_csv([section.tests for section in sections], verdicts.TEST_COLUMNS, folder / "tests.csv")
    across = [section.across_graphs for section in sections]
    _write_csv(across, verdicts.ACROSS_GRAPHS_COLUMNS, folder / "tests_across_graphs.csv")
    for section in sections:
        write_table(section.table, _format_caption(section, request), folder / section.name)
    write_report(sections, request, folder / "report.html")


def _format_caption(section: ReportSection, request: ReproduceRequest) -> str:
    title = f"{section.title.rstrip('.')}."
    parts = [title, section.legend, *section.caveats, format_warning(request, brief=True)]
    return " ".join(filter(None, parts))


def _run_missing_jobs(cells: list[Cell], request: ReproduceRequest) -> None:
    """Run the cells' jobs that have no results, and make sure that MLflow holds the others."""
    jobs = list(dict.fromkeys(job for cell in cells for job in cell.jobs))
    if not jobs:
        return
    client, _ = connect()  # a store that cannot be used would fail every job in turn
    missing = reset_missing_jobs(jobs)
    print(f"{len(missing)} jobs to run, {len(jobs) - len(missing)} done before", file=sys.stderr)
    for job in jobs:
        if job not in missing:
            restore_mlflow_run(client, job.path, job.run_group)
    if missing:
        run_jobs(missing, request.launcher)


def _write_csv(frames: list[pd.DataFrame | None], columns: list[str], path: Path) -> None:
    """Concatenate the frames into one file, which has only a header if they are all empty."""
    filled = [frame for frame in frames if frame is not None and len(frame)]
    table = pd.concat(filled) if filled else pd.DataFrame(columns=columns)
    table.to_csv(path, index=False, float_format="%.6g")

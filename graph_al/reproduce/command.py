"""The course of a reproduction: plan, run what is missing, and report."""

import shutil
import sys
from pathlib import Path

import pandas as pd

from graph_al.data.cache import writable_folder
from graph_al.experiment.tracked import track_again_if_lost
from graph_al.experiment.tracking import connect
from graph_al.parallel import progress
from graph_al.presets import build
from graph_al.reproduce import verdicts
from graph_al.reproduce.cell import Cell
from graph_al.reproduce.census import Census
from graph_al.reproduce.comparison import Comparison
from graph_al.reproduce.plan import Planner
from graph_al.reproduce.report import Section, warning, write_report
from graph_al.reproduce.request import Request
from graph_al.reproduce.sweep import missing_jobs, run_jobs
from graph_al.reproduce.tables import as_markdown, census_table, score_table, write_table


def carry_out(request: Request) -> int:
    """Returns the number of cells that failed."""
    folder = writable_folder(request.output_dir, "output_dir")
    experiments = {name: build("experiment", each) for name, each in request.experiments.items()}
    planner = Planner(request)
    cells = {
        name: planner.cells(experiment)
        for name, experiment in progress(experiments.items(), "planning", unit="experiment")
        if isinstance(experiment, Comparison)
    }
    planner.check_all_settings_were_used()
    _sweep([cell for each in cells.values() for cell in each], request)

    sections = [
        _comparison(name, experiment, cells[name], request)
        if isinstance(experiment, Comparison)
        else _census(name, experiment, folder)
        for name, experiment in experiments.items()
    ]
    _write_csv([each.scores for each in sections], verdicts.COLUMNS, folder / "table.csv")
    _write_csv([each.tests for each in sections], verdicts.TEST_COLUMNS, folder / "tests.csv")
    for section in sections:
        caption = f"{section.title}. Ours (published). {warning(request, brief=True)}".strip()
        write_table(section.table, caption, folder / section.name)
        print(f"\n{caption}\n\n{as_markdown(section.table)}")
        for (status, reason), places in section.problems.items():
            print(f"\n{status.capitalize()}: {', '.join(places)}\n{reason}")
    write_report(sections, request, folder / "report.html")
    print(f"\nReport: {folder / 'report.html'}")
    return sum(section.failures for section in sections)


def _sweep(cells: list[Cell], request: Request) -> None:
    jobs = list(dict.fromkeys(job for cell in cells for job in cell.jobs))
    if not jobs:
        return
    client, _ = connect()  # a store that cannot be used would fail every job in turn
    missing = missing_jobs(jobs)
    print(f"{len(missing)} jobs to run, {len(jobs) - len(missing)} done before", file=sys.stderr)
    for job in jobs:
        if job not in missing:
            track_again_if_lost(client, job.path)
    if missing:
        run_jobs(missing, request.launcher)


def _comparison(name: str, experiment: Comparison, cells: list[Cell], request: Request) -> Section:
    scores = verdicts.score_rows(name, experiment, cells, request.as_published)
    section = Section(
        name,
        experiment.title,
        experiment.notes,
        score_table(experiment, scores),
        scores,
        verdicts.paired_tests(name, experiment, cells),
    )
    for cell in cells:
        section.note_outcome(f"{cell.method} on {cell.dataset}", cell.status, cell.reason)
        _copy_results(cell, request.output_dir / name)
    scored = [cell for cell in cells if cell.results]
    if experiment.figure and scored:
        figure = experiment.figure.draw(scored, experiment.title_of)
        figure.suptitle(f"{experiment.title}. {warning(request, brief=True)}".strip())
        section.picture = request.output_dir / f"{name}.png"
        figure.savefig(section.picture, dpi=120)
        figure.savefig(section.picture.with_suffix(".pdf"))
    return section


def _census(name: str, census: Census, folder: Path) -> Section:
    rows = census.rows()
    rows.to_csv(folder / f"{name}.csv", index=False)
    section = Section(name, census.title, census.notes, census_table(rows))
    for row in rows.drop_duplicates("dataset").itertuples():
        section.note_outcome(row.dataset, row.status, row.reason)
    return section


def _copy_results(cell: Cell, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for block, job in enumerate(cell.jobs if cell.results else []):
        name = f"{cell.dataset}-{cell.method}-{cell.budget}-{block}.json"
        shutil.copyfile(job.results_file, folder / name)


def _write_csv(frames: list[pd.DataFrame | None], columns: list[str], path: Path) -> None:
    filled = [frame for frame in frames if frame is not None and len(frame)]
    whole = pd.concat(filled) if filled else pd.DataFrame(columns=columns)
    whole.to_csv(path, index=False, float_format="%.6g")

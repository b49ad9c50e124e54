"""The course of a reproduction: plan, run what is missing, and report."""

import sys
from pathlib import Path

import pandas as pd

from graph_al.experiment.tracked import track_again_if_lost
from graph_al.experiment.tracking import connect
from graph_al.presets import build
from graph_al.reproduce.comparison import Comparison, Sweep
from graph_al.reproduce.planning.cell import Cell
from graph_al.reproduce.planning.plan import Planner
from graph_al.reproduce.planning.request import Request
from graph_al.reproduce.planning.workload import workload_table
from graph_al.reproduce.reports import verdicts
from graph_al.reproduce.reports.markup import as_markdown, write_table
from graph_al.reproduce.reports.report import Section, warning, write_report
from graph_al.reproduce.reports.sections import sections_of
from graph_al.reproduce.running.sweep import missing_jobs, run_jobs
from graph_al.utils.files import writable_folder
from graph_al.utils.parallel import progress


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
    if request.dry_run:
        print(workload_table(cells).to_string() if any(cells.values()) else "Nothing to compute.")
        return 0
    ready = [name for name in cells if isinstance(experiments[name], Sweep)]
    _sweep([cell for name in cells if name not in ready for cell in cells[name]], request)

    sections = [
        section
        for name, experiment in experiments.items()
        for section in sections_of(name, experiment, cells.get(name, []), request)
    ]
    _write_files(sections, request)
    for section in sections:
        print(f"\n{_caption(section, request)}\n\n{as_markdown(section.table)}")
        for (status, reason), places in section.problems.items():
            print(f"\n{status.capitalize()}: {', '.join(places)}\n{reason}")
    print(f"\nReport: {folder / 'report.html'}")
    return sum(section.failures for section in sections)


def _write_files(sections: list[Section], request: Request) -> None:
    folder = request.output_dir
    _write_csv([each.scores for each in sections], verdicts.COLUMNS, folder / "table.csv")
    _write_csv([each.tests for each in sections], verdicts.TEST_COLUMNS, folder / "tests.csv")
    across = [each.across for each in sections]
    _write_csv(across, verdicts.ACROSS_COLUMNS, folder / "tests_across_graphs.csv")
    for section in sections:
        write_table(section.table, _caption(section, request), folder / section.name)
    write_report(sections, request, folder / "report.html")


def _caption(section: Section, request: Request) -> str:
    title = f"{section.title.rstrip('.')}."
    parts = [title, section.legend, *section.caveats, warning(request, brief=True)]
    return " ".join(filter(None, parts))


def _sweep(cells: list[Cell], request: Request) -> None:
    jobs = list(dict.fromkeys(job for cell in cells for job in cell.jobs))
    if not jobs:
        return
    client, _ = connect()  # a store that cannot be used would fail every job in turn
    missing = missing_jobs(jobs)
    print(f"{len(missing)} jobs to run, {len(jobs) - len(missing)} done before", file=sys.stderr)
    for job in jobs:
        if job not in missing:
            track_again_if_lost(client, job.path, job.sweep)
    if missing:
        run_jobs(missing, request.launcher)


def _write_csv(frames: list[pd.DataFrame | None], columns: list[str], path: Path) -> None:
    filled = [frame for frame in frames if frame is not None and len(frame)]
    whole = pd.concat(filled) if filled else pd.DataFrame(columns=columns)
    whole.to_csv(path, index=False, float_format="%.6g")

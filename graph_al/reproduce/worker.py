"""What a launcher's worker does with one job."""

import traceback
from contextlib import redirect_stderr
from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from graph_al.data.cache import cached
from graph_al.errors import UserError
from graph_al.experiment.results import load_results
from graph_al.experiment.tracked import run_tracked
from graph_al.reproduce.cell import JobFolder


def work(_: DictConfig) -> None:
    """Leave results or a failure in the job's folder. Raising would stop the other jobs."""
    folder = JobFolder(Path(HydraConfig.get().runtime.output_dir))
    with folder.progress_file.open("w", encoding="utf-8") as log, redirect_stderr(log):
        try:
            order = folder.read_order()
            cached(folder.results_file, lambda _: run_tracked(*order, folder.path), load_results)
        except Exception as error:
            traceback.print_exc()
            record_failure(folder, error)


def record_failure(folder: JobFolder, error: Exception) -> None:
    cause = str(error)
    if not isinstance(error, UserError):
        first_line = cause.strip().partition("\n")[0]
        cause = f"{type(error).__name__}: {first_line}\nThe logs are in {folder.path}"
    folder.failure_file.write_text(cause, "utf-8")

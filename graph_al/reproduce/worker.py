"""What a launcher's worker does with one job."""

import logging
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf

from graph_al.errors import UserError
from graph_al.experiment.results import load_results
from graph_al.experiment.tracked import build_job, run_tracked
from graph_al.files import cached
from graph_al.reproduce.cell import JobFolder, code_key
from graph_al.reproduce.queue import Queue


def work(config: DictConfig) -> None:
    """Take a job, and leave results or a failure in its folder. Raising would stop the others."""
    queue = Queue(Path(HydraConfig.get().runtime.output_dir) / config.queue)
    folder = queue.take(str(config.ticket))
    if folder is None:
        return
    with _logging_to(folder.progress_file):
        try:
            cached(folder.results_file, lambda _: _run(folder), load_results)
        except Exception as error:
            traceback.print_exc()
            record_failure(folder, error)


@contextmanager
def _logging_to(path: Path) -> Iterator[None]:
    with path.open("w", encoding="utf-8") as file, redirect_stderr(file):
        handler = logging.StreamHandler(file)
        logging.root.addHandler(handler)
        try:
            yield
        finally:
            logging.root.removeHandler(handler)


def _run(folder: JobFolder) -> None:
    config, names, overrides = folder.read_order()
    build_job(config)  # imports the code that it names
    settings: Any = OmegaConf.to_container(config)
    if code_key(settings) != folder.code_file.read_text():
        raise UserError(
            "This job's code or files are not those that the sweep was planned with. Run the "
            "command again; on a cluster, give every machine the same environment."
        )
    run_tracked(config, names, overrides, folder.path, folder.sweep)


def record_failure(folder: JobFolder, error: Exception) -> None:
    cause = str(error)
    if not isinstance(error, UserError):
        first_line = cause.strip().partition("\n")[0]
        cause = f"{type(error).__name__}: {first_line}\nThe logs are in {folder.path}"
    folder.failure_file.write_text(cause, "utf-8")

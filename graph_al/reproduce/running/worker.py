"""Runs one job from the queue, inside a launcher's worker."""

import logging
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf

from graph_al.data.dataset import Dataset, DatasetReader
from graph_al.experiment.results import load_results
from graph_al.experiment.tracked_job import build_job, run_tracked
from graph_al.reproduce.cell import JobFolder, compute_code_key, compute_dataset_key
from graph_al.reproduce.running.queue import JobQueue
from graph_al.utils.errors import UserError
from graph_al.utils.files import load_or_build


class _CachingReader(DatasetReader):
    """Keeps the dataset of this process's last job, with all that was derived from its graphs."""

    def __init__(self) -> None:
        self._sweep: Path | None = None
        self._key: str | None = None
        self._dataset: Dataset | None = None

    def get_loaded_key(self, sweep: Path) -> str | None:
        """Return the kept dataset's key. A new sweep drops it, as the files may have changed."""
        if sweep != self._sweep:
            self._sweep, self._key, self._dataset = sweep, None, None
        return self._key

    def switch_to(self, key: str, reader: DatasetReader) -> None:
        """Read from `reader` from now on, unless `key` is that of the kept dataset."""
        if key != self._key:
            self._key, self._reader, self._dataset = key, reader, None

    def load(self) -> Dataset:
        """Return the kept dataset, and read it first if need be."""
        self._dataset = self._dataset or self._reader.load()
        return self._dataset


_READER = _CachingReader()


def run_next_job(config: DictConfig) -> None:
    """Take a job from the queue, and leave its results or its failure in its folder.

    A job's error is not raised, since that would stop the launcher's other tasks.
    """
    queue = JobQueue(Path(HydraConfig.get().runtime.output_dir) / config.queue)
    folder = queue.take(str(config.task_id), _READER.get_loaded_key(queue.path))
    if folder is None:
        return
    with _log_to(folder.progress_file):
        try:
            load_or_build(folder.results_file, lambda _: _run_job(folder), load_results)
        except Exception as error:
            traceback.print_exc()
            record_failure(folder, error)


@contextmanager
def _log_to(path: Path) -> Iterator[None]:
    """Send log messages and stderr to a file while the context lasts."""
    with path.open("w", encoding="utf-8") as file, redirect_stderr(file):
        handler = logging.StreamHandler(file)
        logging.root.addHandler(handler)
        try:
            yield
        finally:
            logging.root.removeHandler(handler)


def _run_job(folder: JobFolder) -> None:
    """Run a job, unless its code or files have changed since it was planned."""
    config, names, overrides = folder.read_spec()
    job = build_job(config)  # imports the code that it names
    settings: Any = OmegaConf.to_container(config)
    if compute_code_key(settings) != folder.code_file.read_text():
        raise UserError(
            "This job's code or files are not those that the sweep was planned with. Run the "
            "command again; on a cluster, give every machine the same environment."
        )
    _READER.switch_to(compute_dataset_key(config), job.dataset)
    run_tracked(config, names, overrides, folder.path, folder.run_group, _READER)


def record_failure(folder: JobFolder, error: Exception) -> None:
    """Write the cause of a failure to the job's folder, for the report."""
    cause = str(error)
    if not isinstance(error, UserError):
        first_line = cause.strip().partition("\n")[0]
        cause = f"{type(error).__name__}: {first_line}\nThe logs are in {folder.path}"
    folder.failure_file.write_text(cause, "utf-8")

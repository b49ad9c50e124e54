"""What a launcher's worker does with one job."""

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
from graph_al.experiment.tracked import build_job, run_tracked
from graph_al.reproduce.planning.cell import JobFolder, code_key, dataset_key
from graph_al.reproduce.running.queue import Queue
from graph_al.utils.errors import UserError
from graph_al.utils.files import cached


class _Held(DatasetReader):
    """The dataset of this process's last job, with all that was derived from its graphs."""

    def __init__(self) -> None:
        self._sweep: Path | None = None
        self._key: str | None = None
        self._dataset: Dataset | None = None

    def key_in(self, sweep: Path) -> str | None:
        """Files may have changed between sweeps, so nothing is held from one to the next."""
        if sweep != self._sweep:
            self._sweep, self._key, self._dataset = sweep, None, None
        return self._key

    def turn_to(self, key: str, reader: DatasetReader) -> None:
        if key != self._key:
            self._key, self._reader, self._dataset = key, reader, None

    def load(self) -> Dataset:
        self._dataset = self._dataset or self._reader.load()
        return self._dataset


_HELD = _Held()


def work(config: DictConfig) -> None:
    """Take a job, and leave results or a failure in its folder. Raising would stop the others."""
    queue = Queue(Path(HydraConfig.get().runtime.output_dir) / config.queue)
    folder = queue.take(str(config.ticket), _HELD.key_in(queue.path))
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
    job = build_job(config)  # imports the code that it names
    settings: Any = OmegaConf.to_container(config)
    if code_key(settings) != folder.code_file.read_text():
        raise UserError(
            "This job's code or files are not those that the sweep was planned with. Run the "
            "command again; on a cluster, give every machine the same environment."
        )
    _HELD.turn_to(dataset_key(config), job.dataset)
    run_tracked(config, names, overrides, folder.path, folder.sweep, _HELD)


def record_failure(folder: JobFolder, error: Exception) -> None:
    cause = str(error)
    if not isinstance(error, UserError):
        first_line = cause.strip().partition("\n")[0]
        cause = f"{type(error).__name__}: {first_line}\nThe logs are in {folder.path}"
    folder.failure_file.write_text(cause, "utf-8")

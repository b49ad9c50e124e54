"""Supports hyperparameter search by a Hydra sweeper such as Optuna's, never on test scores."""

import sys
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

from hydra.experimental.callback import Callback
from omegaconf import DictConfig

from graph_al.utils.errors import UserError, unknown_name, wrap_read_errors

_OBJECTIVES = ("micro_f1", "macro_f1")


class SearchCheck(Callback):
    """Refuses a search that would select on test nodes or minimise, and prepares its storage."""

    def on_multirun_start(self, config: DictConfig, **_: Any) -> None:
        """Exit with an error if a search does not maximise a known metric on validation nodes."""
        direction = config.hydra.sweeper.get("direction")
        if direction is None:  # a plain sweep
            return
        maximises = getattr(direction, "name", direction) == "maximize"
        # Hydra would turn an exception into a warning, and go on.
        if config.protocol.score_on != "validation" or not maximises:
            sys.exit(
                "Error: A search has to maximise a score on validation nodes. Use --config-name "
                "search, with protocol.score_on and hydra.sweeper.direction as it sets them."
            )
        if _get_objective(config) not in _OBJECTIVES:
            sys.exit(f"Error: {unknown_name('objective', _get_objective(config), _OBJECTIVES)}")
        if storage := config.hydra.sweeper.get("storage"):
            try:
                with wrap_read_errors("the search's storage", "Check hydra.sweeper.storage."):
                    _create_storage(storage)
            except UserError as error:
                sys.exit(f"Error: {error}")


def _create_storage(url: str) -> None:
    """Create Optuna's database if need be, and record its schema's version.

    Hydra's sweeper needs Optuna 2.10, which records the version without a commit. SQLAlchemy 2
    rolls that back, and Optuna then refuses the database.
    """
    from alembic.migration import MigrationContext
    from alembic.script import ScriptDirectory
    from sqlalchemy import NullPool, create_engine

    migrations = ScriptDirectory(str(files("optuna") / "storages/_rdb/alembic"))
    with create_engine(url, poolclass=NullPool).begin() as connection:
        context = MigrationContext.configure(connection)
        if context.get_current_revision() is None:
            context.stamp(migrations, "head")


def read_objective(config: DictConfig, results: Mapping[str, Any]) -> float | None:
    """Return the job's mean `objective`, or None unless it was scored on validation nodes."""
    if results["scored_on"] != "validation":
        return None
    return results["summary"][_get_objective(config)]["mean"]


def _get_objective(config: DictConfig) -> str:
    return config.get("objective", _OBJECTIVES[0])

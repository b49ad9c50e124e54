"""What a job tells a sweeper that searches, such as Optuna's. It is never a test score."""

import sys
from collections.abc import Mapping
from typing import Any

from hydra.experimental.callback import Callback
from omegaconf import DictConfig

from graph_al.utils.errors import unknown

_OBJECTIVES = ("micro_f1", "macro_f1")


class SearchCheck(Callback):
    """Refuses a search that would choose on test nodes, or look for the worst score."""

    def on_multirun_start(self, config: DictConfig, **_: Any) -> None:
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
        if _objective(config) not in _OBJECTIVES:
            sys.exit(f"Error: {unknown('objective', _objective(config), _OBJECTIVES)}")


def validation_score(config: DictConfig, results: Mapping[str, Any]) -> float | None:
    """The mean of the job's `objective`, if it was scored on validation nodes."""
    if results["scored_on"] != "validation":
        return None
    return results["summary"][_objective(config)]["mean"]


def _objective(config: DictConfig) -> str:
    return config.get("objective", _OBJECTIVES[0])

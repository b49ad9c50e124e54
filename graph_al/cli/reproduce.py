"""Implements `graph-al reproduce`, which makes a paper's table or a user's comparison."""

import re
import sys
from collections.abc import Sequence

from omegaconf import DictConfig

from graph_al.cli.hydra_app import run_application
from graph_al.presets import JOB_GROUPS

_JOB_SETTING = re.compile(rf"^\+*(?=({'|'.join(JOB_GROUPS)})\.)")


def main(arguments: Sequence[str]) -> None:
    """Run the experiment that the arguments name, and exit with an error if any cell failed."""

    def reproduce(config: DictConfig) -> None:
        from graph_al.reproduce.planning.request import ReproduceRequest

        request = ReproduceRequest.from_config(config, arguments)
        # Imported late, so that a mistake in the request is reported before the slow imports.
        from graph_al.reproduce.command import run_request

        if failed := run_request(request):
            sys.exit(f"Error: {failed} of the cells failed. The report names the causes.")

    # The jobs' settings are not in this command's config, so Hydra must be told to add them.
    run_application(reproduce, "reproduce", [_JOB_SETTING.sub("++", word) for word in arguments])

"""Implements `graph-al reproduce`, which makes a paper's table or a user's comparison."""

import sys
from collections.abc import Sequence

from omegaconf import DictConfig

from graph_al.cli.hydra_app import run_application


def main(arguments: Sequence[str]) -> None:
    """Run the experiment that the arguments name, and exit with an error if any cell failed."""

    def reproduce(config: DictConfig) -> None:
        from graph_al.reproduce.planning.request import ReproduceRequest

        request = ReproduceRequest.from_config(config, arguments)
        # Imported late, so that a mistake in the request is reported before the slow imports.
        from graph_al.reproduce.command import run_request

        if failed := run_request(request):
            sys.exit(f"Error: {failed} of the cells failed. The report names the causes.")

    run_application(reproduce, "reproduce", arguments)

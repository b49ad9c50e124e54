"""`graph-al reproduce experiment=NAME`: a paper's table, or a comparison of your own."""

import sys
from collections.abc import Sequence

from omegaconf import DictConfig

from graph_al.cli.hydra_app import run_application


def main(arguments: Sequence[str]) -> None:
    def reproduce(config: DictConfig) -> None:
        from graph_al.reproduce.planning.request import Request

        request = Request.of(config, arguments)  # mistakes show here, before the slow imports
        from graph_al.reproduce.command import carry_out

        if failed := carry_out(request):
            sys.exit(f"Error: {failed} of the cells failed. The report names the causes.")

    run_application(reproduce, "reproduce", arguments)

"""Serve MLflow's pages for the tracked runs, to this machine only."""

import argparse
import os
import sys
from collections.abc import Sequence

from graph_al.experiment.mlflow_store import UI_HOST, UI_PORT, get_tracking_uri
from graph_al.experiment.mlflow_view import save_view
from graph_al.utils.errors import UserError


def main(arguments: Sequence[str]) -> None:
    """Print the addresses of the saved view, and replace this process with MLflow's server."""
    parser = argparse.ArgumentParser("graph-al ui", description=__doc__)
    parser.add_argument("--port", type=int, default=UI_PORT)
    port = parser.parse_args(arguments).port
    try:
        table, charts = save_view(port)
    except UserError as error:
        sys.exit(f"Error: {error}")
    print(f"Once the server has started, open the scores\n\n  {table}\n")
    print(f"or the curves\n\n  {charts}\n", flush=True)
    os.environ["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false"  # it would start a dozen processes
    options = ["--backend-store-uri", get_tracking_uri(), "--host", UI_HOST, "--port", str(port)]
    os.execv(sys.executable, [sys.executable, "-m", "mlflow", "ui", "--workers", "1", *options])

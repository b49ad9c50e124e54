"""Serve MLflow's pages for the tracked runs, to this machine only.

If MLFLOW_TRACKING_URI names a server, print the address of the runs there instead.
"""

import argparse
import os
import socket
import sys
from collections.abc import Sequence

from graph_al.experiment.mlflow_store import UI_HOST, UI_PORT, get_tracking_uri, is_server
from graph_al.experiment.mlflow_view import save_view
from graph_al.utils.errors import UserError


def main(arguments: Sequence[str]) -> None:
    """Print the addresses of the saved views, and replace this process with MLflow's server."""
    parser = argparse.ArgumentParser("graph-al ui", description=__doc__)
    parser.add_argument("--port", type=int, default=UI_PORT)
    port = parser.parse_args(arguments).port
    try:
        if not is_server():
            _check_port(port)
        table, charts = save_view(port)
    except UserError as error:
        sys.exit(f"Error: {error}")
    opening = "Open" if is_server() else "Once the server has started, open"
    print(f"{opening} the scores\n\n  {table}\n")
    print(f"or the curves\n\n  {charts}\n", flush=True)
    if is_server():
        return
    os.environ["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false"  # it would start a dozen processes
    options = ["--backend-store-uri", get_tracking_uri(), "--host", UI_HOST, "--port", str(port)]
    os.execv(sys.executable, [sys.executable, "-m", "mlflow", "ui", "--workers", "1", *options])


def _check_port(port: int) -> None:
    """Refuse a port that is taken, where the printed address would show another store's runs."""
    try:
        socket.create_server((UI_HOST, port)).close()
    except (OSError, OverflowError) as error:
        raise UserError(f"Cannot serve on port {port}: {error}. Give another --port.") from error

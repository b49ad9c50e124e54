"""`make ui`: MLflow's pages for our runs, on this machine only. Arguments go to `mlflow ui`."""

import os
import sys

from graph_al.experiment.tracking import connect, tracking_uri

if __name__ == "__main__":
    connect()
    os.environ["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false"  # it would start a dozen processes
    options = ["--backend-store-uri", tracking_uri(), "--host", "127.0.0.1", "--workers", "1"]
    os.execv(sys.executable, [sys.executable, "-m", "mlflow", "ui", *options, *sys.argv[1:]])

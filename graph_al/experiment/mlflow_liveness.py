"""Ends the MLflow runs of jobs that were killed outright, and so could not end them themselves.

A run names its job's process, which settles the matter at once on the same machine. Other machines
go by a heartbeat.
"""

import socket
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

import psutil

from graph_al.utils.errors import UserError

HEARTBEAT_TAG = "process.heartbeat"
_HOST_TAG, _PID_TAG = "process.host", "process.id"
_HEARTBEAT_SECONDS = 300
_SILENCE_SECONDS = 1800  # after which a job counts as killed
# Every job's run has this tag, unlike one that the user's code has opened in the same experiment.
_RUNNING_JOBS = "attributes.status = 'RUNNING' and tags.`version.graph-al` LIKE '%'"


def describe_process() -> dict[str, str]:
    """Return the tags that identify this process."""
    return {_HOST_TAG: socket.gethostname(), _PID_TAG: str(psutil.Process().pid)}


@contextmanager
def send_heartbeats(send: Callable[[int], object]) -> Iterator[None]:
    """Call `send` with the time in milliseconds every few minutes, until the context ends."""

    def beat() -> None:
        while not stopped.wait(_HEARTBEAT_SECONDS):
            with suppress(UserError):  # the store may be back before the job ends
                send(int(time.time() * 1000))

    stopped = threading.Event()
    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        stopped.set()


def end_killed_runs(client: Any, experiment_id: str) -> None:
    """Mark as killed the running jobs whose process is gone, or whose heartbeat has stopped.

    A job that was only suspended corrects its status when it ends.
    """
    from mlflow.exceptions import MlflowException

    for run in client.search_runs([experiment_id], _RUNNING_JOBS):
        last_seen = int(run.data.tags.get(HEARTBEAT_TAG, run.info.start_time))
        if time.time() - last_seen / 1000 > _SILENCE_SECONDS or _has_exited(run.data.tags):
            with suppress(MlflowException):  # a server may protect other users' runs
                if client.get_run(run.info.run_id).info.status == "RUNNING":  # or it just finished
                    client.set_terminated(run.info.run_id, "KILLED", last_seen)


def _has_exited(tags: Mapping[str, str]) -> bool:
    """Return whether the tags name a process of this machine that no longer runs."""
    if tags.get(_HOST_TAG) != socket.gethostname():
        return False
    try:
        return psutil.Process(int(tags[_PID_TAG])).status() == psutil.STATUS_ZOMBIE
    except psutil.Error as error:
        return isinstance(error, psutil.NoSuchProcess)

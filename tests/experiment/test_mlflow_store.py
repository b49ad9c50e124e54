"""Tests killed jobs, the choice of curves, and tracking servers, for which a mock stands in."""

import json
import socket
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from graph_al import UserError
from graph_al.cli import ui
from graph_al.experiment import mlflow_liveness, mlflow_run
from graph_al.experiment.mlflow_run import RunGroup, track_run
from graph_al.experiment.mlflow_store import connect
from graph_al.experiment.mlflow_view import save_view

NAMES = {"dataset": "toy", "strategy": "random", "classifier": "gcn"}


def get_status(run):
    return connect()[0].get_run(run.run_id).info.status


def test_a_killed_job_is_marked_and_a_live_one_is_not(monkeypatch):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as job:
        tags = mlflow_liveness.describe_process() | {"process.id": str(job.pid)}
        monkeypatch.setattr(mlflow_run, "describe_process", lambda: tags)
        with track_run(NAMES, {}) as run:
            assert get_status(run) == "RUNNING"
            job.kill()
            job.wait()
            assert get_status(run) == "KILLED"


def test_a_job_on_another_machine_is_judged_by_its_heartbeat(monkeypatch):
    tags = {"process.host": "another machine", "process.id": "99999999"}
    monkeypatch.setattr(mlflow_run, "describe_process", lambda: tags)
    client, experiment = connect()
    not_a_job = client.create_run(experiment, start_time=1).info
    with track_run(NAMES, {}) as run:
        assert get_status(run) == "RUNNING"
        client.set_tag(run.run_id, mlflow_liveness.HEARTBEAT_TAG, int(time.time() - 3600) * 1000)
        assert (get_status(run), get_status(not_a_job)) == ("KILLED", "RUNNING")
    assert get_status(run) == "FINISHED"  # it was only suspended


def test_a_running_job_sends_heartbeats(monkeypatch):
    monkeypatch.setattr(mlflow_liveness, "_HEARTBEAT_SECONDS", 0.05)
    client, deadline = connect()[0], time.time() + 30
    with track_run(NAMES, {}) as run:
        while mlflow_liveness.HEARTBEAT_TAG not in client.get_run(run.run_id).data.tags:
            assert time.time() < deadline


@pytest.mark.parametrize(("setting", "group"), [("seed", "series"), ("per_class", "sweep")])
def test_the_curves_are_the_latest_sweeps_with_seeds_averaged(setting, group):
    for sweep in ("earlier", f"Ann's {setting}"):
        run_ids = set()
        for value in (1, 2):
            with track_run(NAMES, {}, RunGroup(f"{sweep} {group}", [f"{setting}={value}"])) as run:
                run_ids.add(run.run_id)
    save_view()
    client, experiment = connect()
    view = json.loads(client.get_experiment(experiment).tags["mlflow.sharedViewState.curves"])
    shown = client.search_runs([experiment], view["searchFilter"])
    assert {run.info.run_id for run in shown} == run_ids
    assert view["groupBy"]["groupByKeys"][0]["groupByData"] == group


class RacedServer(BaseHTTPRequestHandler):
    """Answers as a server on which another job creates the experiment just before this one."""

    def answer(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, body = 200, {}
        if "experiments/create" in self.path:
            self.server.created = True
            status, body = 400, {"error_code": "RESOURCE_ALREADY_EXISTS"}
        elif "get-by-name" in self.path and self.server.created:
            body = {"experiment": {"experiment_id": "7", "lifecycle_stage": "active"}}
        elif "get-by-name" in self.path:
            status, body = 404, {"error_code": "RESOURCE_DOES_NOT_EXIST"}
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    do_GET = do_POST = answer

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), RacedServer) as server:
        server.created, server.url = False, f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("MLFLOW_TRACKING_URI", server.url)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_jobs_may_race_to_create_the_experiment(server):
    assert connect()[1] == "7"


def test_ui_points_to_a_tracking_server_and_starts_none(server, monkeypatch, capsys):
    monkeypatch.setattr(ui.os, "execv", lambda *_: pytest.fail("A server was started."))
    ui.main([])
    assert capsys.readouterr().out.count(f"{server.url}/#/experiments/7/runs") == 2


def test_ui_refuses_a_port_that_is_taken():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(SystemExit, match="--port"):
        ui.main(["--port", str(taken.getsockname()[1])])


def test_an_unreachable_server_is_reported_soon_and_without_its_password(monkeypatch):
    connect()  # imports MLflow, which may sleep
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"http://me:secret@127.0.0.1:{closed.getsockname()[1]}"
        monkeypatch.setenv("MLFLOW_TRACKING_URI", address)
        with pytest.raises(UserError, match="cannot be reached") as error:
            connect()
    assert "secret" not in str(error.value)
    assert 0 < sum(waits) < 15

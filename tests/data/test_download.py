import hashlib
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from graph_al.data.download import MissingDataError, fetch_file
from graph_al.presets import preset

CONTENT = b"graph" * 1000
CHECKSUM = hashlib.sha256(CONTENT).hexdigest()
BODIES = {
    "/page": b"\n<!DOCTYPE html><p>Please sign in</p>",
    "/pointer": b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 5\n",
    "/empty": b"",
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        busy = self.path == "/busy" and len(self.server.requests) < 3
        body = BODIES.get(self.path, CONTENT)
        self.send_response(404 if self.path == "/absent" else 503 if busy else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:100] if self.path == "/cut" else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.delenv("GRAPH_AL_OFFLINE")
    monkeypatch.setenv("GRAPH_AL_DATA", str(tmp_path))
    monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda _: None))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_file_is_downloaded_once(server, tmp_path):
    for _ in range(2):
        assert fetch_file("toy", f"{server.url}/file", CHECKSUM) == tmp_path / "toy/file"
    assert (tmp_path / "toy/file").read_bytes() == CONTENT
    assert server.requests == ["/file"]


def test_a_busy_server_is_retried(server):
    assert fetch_file("toy", f"{server.url}/busy", CHECKSUM).read_bytes() == CONTENT
    assert server.requests == ["/busy"] * 3


@pytest.mark.parametrize(
    ("name", "checksum", "cause"),
    [
        ("absent", None, "status 404 Not Found"),
        ("cut", None, "ChunkedEncodingError"),
        ("f", "0" * 64, "its checksum is wrong"),
        ("page", None, "a web page"),
        ("pointer", None, "a Git LFS pointer"),
        ("empty", None, "sent no"),
        ("other.zip", None, "no .zip file"),
    ],
)
def test_a_failure_names_cause_and_remedy_and_leaves_no_file(
    server, tmp_path, name, checksum, cause
):
    with pytest.raises(MissingDataError, match=cause) as error:
        fetch_file("toy", f"{server.url}/{name}", checksum)
    assert f"Download {server.url}/{name} and put it in {tmp_path / 'toy'}" in str(error.value)
    assert not list((tmp_path / "toy").iterdir())


def test_downloads_go_to_the_cache_when_the_root_is_unwritable(server, tmp_path, new_cache):
    (tmp_path / "toy").touch()
    cache = new_cache()
    assert fetch_file("toy", f"{server.url}/file", None) == cache / "data/toy/file"


def test_the_remedy_names_a_writable_folder_and_every_file(tmp_path, monkeypatch, new_cache):
    monkeypatch.setenv("GRAPH_AL_DATA", str(tmp_path / "absent"))
    cache = new_cache()
    with pytest.raises(MissingDataError) as error:
        preset("dataset", "cora").load()
    assert f"put it in {cache / 'data/cora'}, or point GRAPH_AL_DATA" in str(error.value)
    for part in ("allx", "ally", "graph", "test.index", "tx", "ty"):
        assert f"ind.cora.{part}" in str(error.value)


def test_offline_means_no_request(server, monkeypatch):
    monkeypatch.setenv("GRAPH_AL_OFFLINE", "1")
    with pytest.raises(MissingDataError, match="GRAPH_AL_OFFLINE"):
        fetch_file("toy", f"{server.url}/file", None)
    assert not server.requests


@pytest.mark.skipif(os.name == "nt", reason="Windows has no umask")
@pytest.mark.parametrize(("umask", "mode"), [(0o022, 0o644), (0o007, 0o660)])
def test_a_download_is_as_readable_as_any_new_file(server, umask, mode):
    previous = os.umask(umask)
    try:
        path = fetch_file("toy", f"{server.url}/file", CHECKSUM)
    finally:
        os.umask(previous)
    assert path.stat().st_mode & 0o777 == mode


def test_ppi_names_its_stand_in_only_if_that_is_there(server, tmp_path):
    reader = preset("dataset", "ppi", url=server.url)
    with pytest.raises(MissingDataError, match="Could not download") as error:
        reader.load()
    assert "ppi_rebuilt" not in str(error.value)
    (tmp_path / "ppi_rebuilt").mkdir()
    (tmp_path / "ppi_rebuilt/ppi_rebuilt.zip").touch()
    with pytest.raises(MissingDataError, match=r"(?s)Could not download.*dataset=ppi_rebuilt"):
        reader.load()

"""These helpers run a real server on loopback, in this process or in a separate one."""

import html
import re
import subprocess
import sys
import threading
from contextlib import contextmanager
from urllib.parse import parse_qs, urlsplit

import httpx

from graph_al import Project
from graph_al.web.server import Server


@contextmanager
def served(project, port=0, **options):
    """Serve a project on loopback, and yield the owner's link."""
    server = Server(project, "127.0.0.1", port, **options)
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        yield f"http://127.0.0.1:{server.port}/join/{server.access.secret}"
    finally:
        server.stop()
        thread.join()


@contextmanager
def server_process(*words):
    command = [sys.executable, "-m", "graph_al.label", *words, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, process.stdout.readline().split()[-1]
        finally:
            process.kill()


def site_of(link):
    return link.partition("/join/")[0]


def visitor(link, name=None, **options):
    """Return a client that has opened a link, if it has a secret, and given a name, if any."""
    options = {"follow_redirects": True, "timeout": 60, "trust_env": False} | options
    client = httpx.Client(base_url=site_of(link), **options)
    if "/join/" in link:
        client.get(link).raise_for_status()
    if name:
        client.post("/name", data={"name": name}).raise_for_status()
    return client


def action_on(page):
    action = re.search(r'class="reply" method="post" action="([^"]*)"', page.text)
    return action and html.unescape(action[1])


def node_on(page):
    action = action_on(page)
    return action and parse_qs(urlsplit(action).query)["node"][0]


def answer(client, node, label, **more):
    return client.post("/label", params={"node": node}, data={"answer": label, **more})


def votes(folder="p"):
    return Project.open(folder).export()[["node", "label", "annotator"]].values.tolist()

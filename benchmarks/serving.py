"""Measure how long five annotators wait in the browser between an answer and the next page."""

import html
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx
import numpy as np
import pandas as pd

from graph_al import Project
from graph_al.data.download import find_file
from graph_al.presets import preset

_ANNOTATORS, _ANSWERS = 5, 60
_PAUSE_SECONDS = 0.5  # seconds between a person's answers, on average: faster than anyone reads


def report_waits(project: Path, truth: list[str]) -> None:
    """Serve `project` to simulated annotators, and print percentiles of their waits.

    `truth` holds the class of each node, whose id is its number.
    """
    command = [sys.executable, "-m", "graph_al.label", "serve", str(project), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout is not None
            link = server.stdout.readline().split()[-1]
            with ThreadPoolExecutor(_ANNOTATORS) as pool:
                people = pool.map(lambda n: _waits(link, n, truth), range(_ANNOTATORS))
                waits = 1000 * np.concatenate(list(people))
            first, second = _time_searches(link)
        finally:
            server.terminate()
    median, high, most = np.percentile(waits, [50, 95, 100])
    print(
        f"From an answer to the next page, on {len(truth):,} nodes: {median:.0f} ms at the median, "
        f"{high:.0f} at the 95th percentile, {most:.0f} at most. The first search takes "
        f"{first:.1f} s, and the next {second:.2f} s.\n"
    )


def _time_searches(link: str) -> list[float]:
    """Return the seconds of the search that builds the index, and of one that uses it."""
    address, seconds = link.partition("/join/")[0], []
    with httpx.Client(base_url=address, follow_redirects=True, timeout=600, trust_env=False) as web:
        web.get(link)
        web.post("/name", data={"name": "reviewer"})
        for text in ("the", "12"):
            page = web.get("/review/search", params={"text": text}).raise_for_status()
            seconds.append(page.elapsed.total_seconds())
    return seconds


def _waits(link: str, number: int, truth: list[str]) -> list[float]:
    """Answer as one annotator, and return the seconds that each answer took."""
    rng, waits = np.random.default_rng(number), []
    address = link.partition("/join/")[0]
    with httpx.Client(base_url=address, follow_redirects=True, timeout=600, trust_env=False) as web:
        web.get(link)
        page = web.post("/name", data={"name": f"annotator {number}"})
        for _ in range(_ANSWERS):
            ((action, node),) = re.findall(r'action="(/label\?node=(\d+)[^"]*)"', page.text)
            time.sleep(rng.uniform(0, 2 * _PAUSE_SECONDS))
            start = time.perf_counter()
            page = web.post(html.unescape(action), data={"answer": truth[int(node)]})
            waits.append(time.perf_counter() - start)
            page.raise_for_status()
    return waits


def main() -> None:
    """Measure the waits on the Facebook page graph."""
    preset("dataset", "facebook_pages").load()  # which downloads the files, if need be
    names = {
        "edges": "facebook_edges.csv",
        "nodes": "facebook_target.csv",
        "features": "facebook.json",
    }
    files = {role: find_file("facebook_pages", name) for role, name in names.items()}
    truth = pd.read_csv(files["nodes"]).page_type.tolist()
    options: dict[str, Any] = {**files, "ignore_column": "page_type", "classes": sorted(set(truth))}
    with TemporaryDirectory() as folder:
        report_waits(Project.create(Path(folder) / "pages", **options).folder, truth)

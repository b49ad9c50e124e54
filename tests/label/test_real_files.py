"""Published files, unedited, and the tutorial as it stands."""

import re
import shlex
import sys
from pathlib import Path

import pandas as pd
import pytest

from tests.label.support import label_batch, read_rows


def test_the_tutorial(run, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/labelling.md").read_text("utf-8")
    tutorial = page.partition("## Tutorial")[2].partition("\n## ")[0]
    scripts = dict(re.findall(r"```python\n# (\S+)\n(.*?)```", tutorial, re.DOTALL))
    printed = ""
    for block in re.findall(r"```sh\n(.*?)```", tutorial, re.DOTALL):
        for line in block.splitlines():
            _, *words = shlex.split(line, comments=True)
            if words[:2] == ["-m", "graph_al.label"]:
                printed += run("", *words[2:])
            else:
                monkeypatch.setattr(sys, "argv", words)
                exec(scripts[words[0]], {})
    for shown in re.findall(r"```text\n(.*?)```", tutorial, re.DOTALL):
        assert shown in printed
    clubs = {row["id"]: row["club"] for row in read_rows("members.csv")}
    assert sum(row["label"] == clubs[row["node"]] for row in read_rows("all.csv")) >= 31


def test_a_hundred_labels_on_facebook_pages(run, real_data):
    Path("data").symlink_to(real_data("facebook_pages"))
    run(
        "init p --edges data/facebook_edges.csv --nodes data/facebook_target.csv "
        "--features data/facebook.json --ignore-column page_type "
        "--classes company,government,politician,tvshow"
    )
    truth = pd.read_csv("data/facebook_target.csv", dtype=str).set_index("id").page_type
    for _ in range(5):
        label_batch(run, truth, 20)
    run("predict p")
    predicted = pd.read_csv("all.csv", dtype=str).set_index("node").label
    assert (predicted == truth).mean() >= 0.8


@pytest.mark.parametrize(
    ("folder", "options", "expected"),
    [
        (
            "cora_linqs",
            "--edges data/cora.cites --nodes data/cora.content --label-column last",
            "2,708 nodes, 5,278 edges, 1,432 features\n7 classes",
        ),
        (
            "twitch_en",
            "--edges data/edges.csv --nodes data/target.csv --features data/features.csv "
            "--label-column target",
            "7,126 nodes, 35,324 edges, 2,545 features\n2 classes",
        ),
        (
            "airports",
            "--edges data/usa-airports.edgelist --nodes data/labels-usa-airports.txt "
            "--label-column label",
            "1,190 nodes, 13,599 edges, no features\n4 classes",
        ),
        (
            "pcg",
            "--edges data/edges_undir.csv --features data/features.csv --nodes data/labels.csv "
            "--label-column all",
            "3,233 nodes, 37,351 edges, 32 features\n15 classes, any number",
        ),
    ],
)
def test_raw_files_load_with_one_init(run, real_data, folder, options, expected):
    Path("data").symlink_to(real_data(folder))
    assert run(f"init p {options}").startswith(expected)

"""The manual's examples run as they stand."""

import json
import re
from pathlib import Path

from tests.support import run_in_process, write_ppi

ROOT = Path(__file__).parents[1]
ASK_TELL, OWN_STRATEGY = re.findall(
    r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text("utf-8"), re.DOTALL
)


def test_ask_and_tell():
    names = {}
    exec(ASK_TELL, names)
    assert names["learner"].predict()[75] == "south"


def test_a_strategy_from_outside_the_package(tmp_path, monkeypatch):
    (tmp_path / "least_sure.py").write_text(OWN_STRATEGY)
    (tmp_path / "my_conf/strategy").mkdir(parents=True)
    (tmp_path / "my_conf/strategy/least_sure.yaml").write_text("_target_: least_sure.LeastSure")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    job = ["graph_al", "--config-dir", "my_conf", "strategy=least_sure", "runs=1", "output_dir=out"]
    assert run_in_process(*job) is None
    assert json.loads(Path("out/results.json").read_text())["strategy"] == "least_sure"

    assert "does not support multi-label" in run_in_process(
        *job, "dataset=ppi", f"dataset.path={write_ppi(tmp_path / 'ppi.zip')}"
    )


def test_links_between_pages_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"

"""Tests the predictions' filter by class."""

import pandas as pd
import pytest

from graph_al import Project, UserError
from graph_al.exchange.sheets import stream_predictions
from graph_al.project.reports import predictions
from tests.town import write_town


def test_one_class_of_a_multi_label_project_is_written_across_chunks(folder, monkeypatch):
    monkeypatch.setattr(predictions, "_CHUNK_CELLS", 16)  # a row at a time, so most are empty
    write_town(12)
    project = Project.create("p", edges="edges.csv", classes=["art", "arts"], multilabel=True)
    answers = {f"n{node}": ["arts"] for node in range(12)} | {"n5": ["art", "arts"], "n7": ["art"]}
    project.tell(list(answers), answers)
    stream_predictions(project, "art.parquet", class_name="ART")
    assert pd.read_parquet("art.parquet").node.tolist() == ["n5", "n7"]
    assert project.predict(class_name="art").node.tolist() == ["n5", "n7"]
    with pytest.raises(UserError, match="Unknown class"):
        stream_predictions(project, "law.csv", class_name="law")
    assert not (folder / "law.csv").exists()

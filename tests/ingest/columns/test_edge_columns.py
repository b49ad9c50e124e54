"""Further numbers and dates of edges are kept, and reach the model."""

import numpy as np
import pandas as pd
import pytest

from graph_al import Project, UserError
from graph_al.ingest.tables import parquet_and_frames
from tests.ingest.support import read

pytestmark = pytest.mark.usefixtures("folder")

DAY = 86_400
EDGES = pd.DataFrame(
    {
        "from": [0, 1, 2],
        "to": [1, 2, 3],
        "weight": [1, 2, 3],
        "sent": ["2020-01-01", "2020-01-03", ""],
        "fee": [0.5, None, 2],
        "order_id": [7, 7, 8],
        "sourceLabel": [0, 1, 0],
        "memo": ["a", "b", "c"],
        "version": 1,
    }
)


def attributes(ingested):
    (relation,) = ingested.graph.relations
    return {name: np.nan_to_num(v, nan=-1).tolist() for name, v in relation.attributes.items()}


def test_numbers_and_dates_are_kept_but_no_ids_labels_or_constants():
    ingested = read(EDGES)
    assert attributes(ingested) == {"sent": [0, 2 * DAY, -1], "fee": [0.5, -1, 2]}
    assert "dates from 'sent'; numbers from 'fee'; ignored 'order_id'" in ingested.report.notes[0]


def test_stated_types_apply_to_edges():
    stated = {"sent": "ignore", "order_id": "number", "weight": "ignore"}
    ingested = read(EDGES, column_type=stated, ignore_column="fee")
    assert list(attributes(ingested)) == ["order_id"]
    assert ingested.graph.relations[0].weights is None
    assert "weight" not in attributes(read(EDGES, weight_column="none"))
    with pytest.raises(UserError, match="holds no date"):
        read(EDGES, column_type="memo=date")


def test_an_unnamed_third_column_of_times_is_not_a_weight():
    ingested = read("0 1 1577836800\n1 2 1577836900\n2 0 1577837000\n")
    assert attributes(ingested) == {"3": [0, 100, 200]}
    assert ingested.graph.relations[0].weights is None


@pytest.mark.parametrize(
    ("last", "days"), [("01/13/2020", [0, 1, 12]), ("13/01/2020", [0, 31, 12])]
)
def test_a_later_chunk_settles_day_and_month(last, days, monkeypatch):
    monkeypatch.setattr(parquet_and_frames, "CHUNK_ROWS", 1)
    edges = EDGES[["from", "to"]].assign(sent=["01/01/2020", "01/02/2020", last])
    assert attributes(read(edges)) == {"sent": [day * DAY for day in days]}
    assert "'sent=date:dmy'" in read(edges[:2]).report.warnings[0]


def test_a_class_that_follows_the_times_of_a_nodes_edges_is_learned_also_after_an_update():
    rng = np.random.default_rng(0)
    starts = np.repeat(np.arange(200), 3)
    edges = pd.DataFrame({"from": starts, "to": rng.integers(200, size=600)})
    edges["time"] = 1_600_000_000 + DAY * (starts % 2 * 100 + rng.integers(90, size=600))
    truth = np.array(["early", "late"] * 100)
    project = Project.create("p", edges=edges, classes="early,late", column_type="time=date")
    project.tell(range(40), truth[:40].tolist())
    project.update(nodes=pd.DataFrame({"id": range(200)}))
    assert (project.predict().label == truth).mean() > 0.95

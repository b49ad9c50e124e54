"""Files of features, in each of their forms."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

from graph_al import UserError
from tests.ingest.support import MATRIX, NUMBERED, file, names, read

pytestmark = pytest.mark.usefixtures("folder")


@pytest.mark.parametrize("name", ["f.npy", "f.npz", "f.json", "long", "wide", "bare", "numbered"])
def test_feature_files(name):
    entries = [(*place, MATRIX[place[0]][place[1]]) for place in np.argwhere(MATRIX)]
    np.save("f.npy", MATRIX)
    sp.save_npz("f.npz", sp.coo_array(MATRIX))
    file("f.json", json.dumps({"3": [0, 1], "0": [0], "2": [2], "1": {"1": 2}}))
    file("long", "node,feature,value\n" + "".join(f"{a},{b},{c}\n" for a, b, c in entries[::-1]))
    pd.DataFrame(MATRIX).iloc[::-1].to_csv("wide", index_label="id")
    np.savetxt("bare", MATRIX)
    pd.DataFrame(MATRIX).to_csv("numbered", index=False)
    assert read(NUMBERED, features=Path(name)).graph.features.toarray().tolist() == MATRIX


def test_a_long_table_is_read_by_its_names():
    table = "note,value,feature,node\nx,2.5,b,0\ny,1,a,1\nz,1,a, 1 \n"
    ingested = read(NUMBERED, features=table)
    assert ingested.graph.features.toarray().tolist() == [[0, 2.5], [2, 0], [0, 0], [0, 0]]
    assert "features.csv: ignored 'note'" in ingested.report.notes


def test_vectors_in_json_are_not_taken_for_feature_ids():
    as_vectors = read(NUMBERED, features=file("f.json", json.dumps(dict(enumerate(MATRIX)))))
    assert as_vectors.graph.features.toarray().tolist() == MATRIX
    ambiguous = file("f.json", json.dumps({node: [node + 1, node + 20] for node in range(4)}))
    as_ids = read(NUMBERED, features=ambiguous).report
    assert as_ids.features == 8 and "`feature_kind`" in as_ids.warnings[0]
    assert read(NUMBERED, features=ambiguous, feature_kind="embedding").report.features == 2


def test_an_array_follows_the_node_table_rather_than_the_ids():
    np.save("f.npy", MATRIX)
    ingested = read(NUMBERED, "id\n3\n1\n0\n2\n", Path("f.npy"))
    assert ingested.graph.features.toarray()[names(ingested).index("3")].tolist() == MATRIX[0]


def test_arrays_must_be_finite_and_are_never_unpickled():
    np.save("nan.npy", [[1.0], [np.nan], [1.0], [1.0]])
    np.save("objects.npy", np.array([{}] * 4))
    with pytest.raises(UserError, match=r"row 1, .* not finite"):
        read(NUMBERED, features=Path("nan.npy"))
    with pytest.raises(UserError, match=r"Cannot read objects\.npy"):
        read(NUMBERED, features=Path("objects.npy"))


@pytest.mark.parametrize("order", [[2, 0, 3, 1], range(3, -1, -1)])
@pytest.mark.parametrize("name", [None, "protein"])
def test_ids_in_a_frames_index(order, name):
    frame = pd.DataFrame(np.array(MATRIX)[order], pd.Index(order, name=name), list("xyz"))
    frame.to_parquet("f.parquet")
    for source in (Path("f.parquet"), frame):
        assert (
            read(NUMBERED, "id\n0\n1\n2\n3\n", source).graph.features.toarray().tolist() == MATRIX
        )

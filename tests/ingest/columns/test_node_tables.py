"""Node tables as users save them give the features that the clean file gives."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from graph_al import Graph
from tests.ingest.support import NODES, NUMBERED, names, read

pytestmark = pytest.mark.usefixtures("folder")


def test_a_single_column_of_names_is_not_split_at_its_spaces():
    cities = ["New York", "San Jose", "Los Angeles"]
    assert names(read(",".join(cities[:2]), "\n".join(["id", *cities]))) == cities


@pytest.mark.parametrize(
    "content",
    [
        NODES.replace(",", ";").replace(".", ","),
        NODES.replace(",", ";").replace("1200.25", "1.200,25").replace("1.5", "1,5"),
        NODES.replace("1200.25", '"$1,200.25"').replace("007,y,", "007,Y ,N/A"),
        "Members,2024,draft\n\n" + NODES.replace("id,", "Node ID,"),
        NODES.replace("-2", "2-").replace("1.5", "１．５"),
        NODES + "ann,x,1.5\n",
        NODES.partition("\n")[2],
    ],
)
def test_node_tables_as_they_are_saved(content):
    clean, ingested = read(nodes=NODES).graph, read(nodes=content)
    assert names(ingested) == ["NA", "007", "ann", "bob", "zoë"]
    assert clean.features.shape == (5, 3)
    np.testing.assert_allclose(
        ingested.graph.features.toarray(), clean.features.toarray(), atol=1e-6
    )


@pytest.mark.parametrize("name", ["nodes.xlsx", "nodes.parquet"])
def test_typed_node_tables(name):
    frame = pd.DataFrame({"size": [1.5, None, 3, 4], "id": [3, 2, 1, 0], "y": [1, None, 0, 1]})
    frame.to_parquet(name) if "parquet" in name else frame.to_excel(name, index=False)
    ingested = read(NUMBERED, Path(name), label_column=["y"])
    assert names(ingested) == ["0", "1", "2", "3"]
    assert ingested.answers == {0: ("1",), 1: ("0",), 3: ("1",)}
    assert ingested.graph.features.toarray().ravel() == pytest.approx(
        [1.14, 0.16, 0, -1.3], abs=0.01
    )


@pytest.mark.parametrize(
    ("nodes", "option"),
    [
        ("id,y\n0,a;b\n1,a\n2,b\n", "`multilabel`"),
        (",user_id,y\n0,3,a\n1,0,b\n2,2,a\n3,1,b\n", "`id_column`"),
        ("id,new_id,y\n3,2,a\n700,0,b\n800,3,a\n900,1,b\n", "`id_column`"),
        ("alone,a\n0,a\n1,b\n2,a\n3,b\n", "`header`"),
    ],
)
def test_a_likely_other_interpretation_of_a_node_table_gives_a_warning(nodes, option):
    assert option in read(NUMBERED, nodes, label_column="last").report.warnings[0]


def test_the_index_that_sorting_leaves_is_not_taken_for_ids():
    edges = pd.DataFrame({"from": [0, 1, 2], "to": [1, 2, 3]})
    nodes = pd.DataFrame({"person": [2, 3, 1, 0], "size": [20.0, 30, 10, 0]})
    for frame in (nodes, nodes.sort_values("size")):
        ingested, graph = read(edges, frame), Graph.from_pandas(edges, frame)
        for ids, (block,) in (
            (names(ingested), ingested.graph.blocks),
            (graph.node_ids, graph.blocks),
        ):
            assert block.values.tolist() == [[10 * int(node)] for node in ids]


def test_a_category_is_one_however_its_letters_are_encoded():
    nodes = "id,team\n0,Zoë\n1,Zoe\u0308\n2,red\n3,ｒｅｄ\n"
    assert read(NUMBERED, nodes).graph.features.toarray().tolist() == [[1, 0]] * 2 + [[0, 1]] * 2


@pytest.mark.parametrize(
    "spell", [list, str, lambda row: ",".join(map(str, row)), lambda row: str(np.array(row))]
)
def test_vectors_in_a_column_stay_dense_vectors(spell):
    vectors = (np.arange(12).reshape(4, 3) / 4).tolist()
    frame = pd.DataFrame({"id": range(4), "vector": list(map(spell, vectors))})
    frame.to_parquet("nodes.parquet")
    for source in (Path("nodes.parquet"), frame):
        (block,) = read(NUMBERED, source).graph.blocks
        assert block.values.tolist() == vectors


def test_each_kind_of_column_becomes_a_separate_block():
    nodes = "id,age,team,bio\n0,31,a,likes red cats a lot\n1,,a,likes dogs a lot too\n2,50,b,\n"
    blocks = {block.kind: block for block in read(NUMBERED, nodes).graph.blocks}
    assert set(blocks) == {"measurements", "categories", "counts"}
    np.testing.assert_array_equal(blocks["measurements"].values, [[31], [np.nan], [50]])
    assert blocks["counts"].nodes.tolist() == [0, 1, 2]  # the edges' node 3 has no row


def test_a_table_without_edges_is_a_graph():
    assert names(read(None, NODES)) == ["NA", "007", "ann", "bob", "zoë"]
    unnamed = read(None, "size,kind\n1.5,x\n2.5,x\n3.5,y\n")
    assert (names(unnamed), unnamed.report.features, unnamed.report.edges) == (
        ["0", "1", "2"],
        2,
        0,
    )

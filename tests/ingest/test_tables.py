"""Files as users bring them give the graph that the clean file gives, or a message."""

import gzip
import json
import uuid
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.sparse as sp

from graph_al import Graph, UserError
from graph_al.ingest import limits
from tests.ingest.support import EDGES, file, links, names, read

PAIRS = [("ann", "bob"), ("bob", "zoë"), ("zoë", "007"), ("007", "NA")]
BODY = EDGES.partition("\n")[2]
NODES = "id,kind,size\nann,x,1.5\nbob,y,1200.25\nzoë,x,3\n007,y,\nNA,x,-2\n"
NUMBERED = "0,1\n1,2\n2,3\n"
MATRIX = [[1, 0, 0], [0, 2, 0], [0, 0, 1], [1, 1, 0]]
LINKS = {" ".join(sorted(pair)) for pair in PAIRS}

pytestmark = pytest.mark.usefixtures("folder")


@pytest.mark.parametrize(
    "content",
    [
        EDGES,
        BODY,
        *(EDGES.replace(",", mark) for mark in ("\t", ";", "|", " ", "   ", ", ")),
        BODY.replace(",", " "),
        EDGES.replace("\n", "\r\n"),
        EDGES.replace("\n", "\r"),
        EDGES.replace("\n", ",,\n,,,\n"),
        *(EDGES.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
        "Who knows whom, 2024\n\n" + EDGES,
        "# source target\n" + BODY.replace(",", " "),
        "# part one\n"
        + BODY.replace(",", " ").replace("\nzoë", "\n# part two, of many words\nzoë")
        + "# end",
        "subject,from,to\n" + "".join(f"hi,{a},{b}\n" for a, b in PAIRS),
        "a,b,strength\n" + "".join(f"{a},{b},0.5\n" for a, b in PAIRS),
        "sep=;\n" + EDGES.replace(",", ";"),
        "# A graph\n# Nodes: 5\n" + BODY.replace(",", "\t"),
        EDGES + EDGES,
        *(f"{header}\n{BODY}" for header in ("From,TO", "id_1,id_2", "protein1,protein2", "u,v")),
        "weight,Target Id,Source Id\n" + "".join(f"1,{a},{b}\n" for a, b in PAIRS),
        pd.DataFrame(PAIRS).to_csv(),
        "".join(f"{a} {b} {{'weight': 1, 'kind': 2}}\n" for a, b in PAIRS),
    ],
)
def test_edge_lists_as_they_are_saved(content):
    known = read(content)
    assert (links(known), len(known.graph)) == (LINKS, 5)


@pytest.mark.parametrize(
    "name", ["e.csv.gz", "e.parquet", "e.xlsx", "e.graphml", "e.graphml.gz", "e.gexf", "e.gexf.gz"]
)
def test_edge_formats(name):
    frame, suffix = pd.DataFrame(PAIRS, columns=["from", "to"]), name.split(".")[1]
    if suffix in ("graphml", "gexf"):
        getattr(nx, f"write_{suffix}")(nx.Graph(PAIRS), name)
    else:
        getattr(frame, "to_" + suffix.replace("xlsx", "excel"))(name, index=False)
    assert links(read(Path(name))) == LINKS


def test_odd_text_in_utf8_is_not_taken_for_another_encoding():
    assert names(read("source,target\nü€b1a,x\n")) == ["ü€b1a", "x"]


def test_a_single_column_of_names_is_not_split_at_its_spaces():
    cities = ["New York", "Los Angeles", "San Jose"]
    assert names(read(",".join(cities[:2]), "\n".join(["id", *cities]))) == cities


def test_a_graph_file_brings_its_nodes():
    graph = nx.path_graph("abcd")
    graph.add_node("alone", size=9, team="y")
    graph.nodes["a"].update(size=1, team="x")
    nx.write_gexf(graph, "g.gexf")
    known = read(Path("g.gexf"), label_column=["team"])
    assert known.answers == {0: ("x",), 4: ("y",)}
    assert (known.report.isolated, known.report.features) == (["alone"], 1)


def test_a_first_row_is_a_header_only_on_evidence():
    assert len(read("node1,node2\nnode2,node3\n").graph) == 3
    assert len(read("person,friend\n1,2\n2,3\n").graph) == 3
    assert len(read(BODY + "start,end\nend,ann\n").graph) == 7
    unknown = "person,friend\n" + BODY
    assert "`header`" in read(unknown).report.warnings[-1]
    assert len(read(unknown, edge_columns=["person", "friend"]).graph) == 5
    assert len(read(unknown, NODES).graph) == 5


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
    clean, known = read(nodes=NODES).graph, read(nodes=content)
    assert names(known) == ["ann", "bob", "zoë", "007", "NA"]
    assert clean.features.shape == (5, 3)
    np.testing.assert_allclose(known.graph.features.toarray(), clean.features.toarray(), atol=1e-6)


@pytest.mark.parametrize("name", ["nodes.xlsx", "nodes.parquet"])
def test_typed_node_tables(name):
    frame = pd.DataFrame({"size": [1.5, None, 3, 4], "id": [3, 2, 1, 0], "y": [1, None, 0, 1]})
    frame.to_parquet(name) if "parquet" in name else frame.to_excel(name, index=False)
    known = read(NUMBERED, Path(name), label_column=["y"])
    assert names(known) == ["3", "2", "1", "0"]
    assert known.answers == {0: ("1",), 2: ("0",), 3: ("1",)}
    assert known.graph.features.toarray().ravel() == pytest.approx([-1.3, 0, 0.16, 1.14], abs=0.01)


def test_the_account_of_what_was_understood():
    rows = [
        f"{node},{node + 90},{node}.5,{'ab'[node % 2]},a story about {node % 2},"
        f"0{node + 1}/02/2024,user{node},{'xy'[node % 2]},same,secret{node % 2}"
        for node in (0, 1, 2, 3, 5, 6)
    ]
    header = "id,account_id,size,kind,bio,joined,handle,class,origin,private"
    table = "\n".join([header, *rows])
    known = read(NUMBERED + "1,0\n2,2\n3,4\n", table, classes="x,y", ignore_column=["private"])
    assert {
        "Numeric columns: 'size'",
        "Categorical columns: 'kind'",
        "Text columns: 'bio'",
        "Ignored, as ids: 'account_id'",
        "Ignored, as dates: 'joined'",
        "Ignored, as values hardly repeat: 'handle'",
        "Ignored, as all rows are alike: 'origin'",
        "Ignored, as they hold the classes (see `label_column`): 'class'",
        "Ignored, as asked: 'private'",
        "2 ids in nodes.csv but not in edges.csv: '5', '6'",
        "1 id in edges.csv but not in nodes.csv: '4'",
    } <= set(known.report.notes)
    assert (known.report.isolated, known.report.repeats, known.report.loops) == (["5", "6"], 1, 1)
    assert not {"class", "private"} & set(known.details)


def test_ids_that_differ_only_in_spelling_are_pointed_out():
    assert "'7' and '007' count as two" in read(nodes=NODES.replace("007", "7")).report.warnings[-1]
    assert "'2' and '2.0' count as two" in read("from,to\n1,2.0\n2,3.0\n").report.warnings[-1]
    assert "count as two nodes" in read(EDGES + "ａｎｎ,bob\n").report.warnings[-1]
    assert "count as two nodes" in read(nodes=NODES.replace("ë", "e\u0308")).report.warnings[-1]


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
    known = read(NUMBERED, features=table)
    assert known.graph.features.toarray().tolist() == [[0, 2.5], [2, 0], [0, 0], [0, 0]]
    assert "features.csv: ignored 'note'" in known.report.notes


def test_vectors_in_json_are_not_taken_for_feature_ids():
    sure = read(NUMBERED, features=file("f.json", json.dumps(dict(enumerate(MATRIX)))))
    assert sure.graph.features.toarray().tolist() == MATRIX
    either = file("f.json", json.dumps({node: [node + 1, node + 20] for node in range(4)}))
    as_ids = read(NUMBERED, features=either).report
    assert as_ids.features == 8 and "`feature_kind`" in as_ids.warnings[0]
    assert read(NUMBERED, features=either, feature_kind="embedding").report.features == 2


def test_an_array_follows_the_node_table_rather_than_the_ids():
    np.save("f.npy", MATRIX)
    known = read(NUMBERED, "id\n3\n1\n0\n2\n", Path("f.npy"))
    assert known.graph.features.toarray()[names(known).index("3")].tolist() == MATRIX[0]


def test_several_labels_from_one_column_or_from_many():
    expected = {0: ("a", "b"), 1: (), 3: ("b",)}
    one = read(NUMBERED, "id,y\n0,b; a\n1,none\n2,\n3,b\n", label_column=["y"], multilabel=True)
    many = read(NUMBERED, "id,a,b\n0,1,1\n1,0,0\n2,,\n3,0,1\n", label_column=["all"])
    assert one.answers == many.answers == expected
    for cells in ([["a", "b"], [], None, ["b"]], [[1, 1], [0, 0], None, [0, 1]]):
        table = pd.DataFrame({"id": range(4), "y": cells}).to_csv(index=False)
        assert (
            read(NUMBERED, table, label_column="y", multilabel=True, classes="a,b").answers
            == expected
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
def test_a_likely_other_reading_of_a_node_table_is_pointed_out(nodes, option):
    assert option in read(NUMBERED, nodes, label_column="last").report.warnings[0]


def test_the_index_that_sorting_leaves_is_not_taken_for_ids():
    edges = pd.DataFrame({"from": [0, 1, 2], "to": [1, 2, 3]})
    nodes = pd.DataFrame({"person": [2, 3, 1, 0], "size": [20.0, 30, 10, 0]})
    for frame in (nodes, nodes.sort_values("size")):
        found, graph = read(edges, frame), Graph.from_pandas(edges, frame)
        for ids, (block,) in ((names(found), found.graph.blocks), (graph.node_ids, graph.blocks)):
            assert block.values.tolist() == [[10 * int(node)] for node in ids]


def test_a_category_is_one_however_its_letters_are_encoded():
    nodes = "id,team\n0,Zoë\n1,Zoe\u0308\n2,red\n3,ｒｅｄ\n"
    assert read(NUMBERED, nodes).graph.features.toarray().tolist() == [[1, 0]] * 2 + [[0, 1]] * 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"edges": ""}, "is empty"),
        ({"edges": "source,target\n"}, "no edges"),
        ({"edges": "a\nb\n"}, "one column"),
        ({"edges": EDGES + "ann,\n"}, "row 6: an end of the edge is missing"),
        ({"edges": EDGES + "Smith, Ann,bob\n"}, "row 6: there are more cells"),
        ({"edges": EDGES + '"ann,bob\n'}, "Cannot read edges.csv"),
        ({"edges": "version https://git-lfs.github.com/spec/v1\nsize 1\n"}, "Git LFS pointer"),
        ({"edges": "<!DOCTYPE html>\n<p>Sign in, please</p>"}, "a web page"),
        ({"edges": "from,to,weight\na,b,1\nb,c,2\nc,d,heavy\n"}, "row 4: the weight 'heavy'"),
        ({"nodes": 'id,bio\nann,"tall\nbob,x\nzoë,says "hi"\n'}, "row 2: a quote is opened"),
        ({"edges": None}, "nothing to read"),
        ({"colour": "red"}, "Unknown option 'colour'"),
        ({"encoding": "klingon"}, "Unknown `encoding`"),
        ({"edges": bytes(range(256))}, "not text"),
        ({"nodes": NODES + "ann,y,2\n"}, "rows 2 and 7: node 'ann' comes twice"),
        ({"nodes": "id,name\n1,ann\n2,bob\n"}, "Did you mean `id_column` 'name'"),
        ({"nodes": NODES, "label_column": ["knd"]}, "Did you mean 'kind'"),
        ({"nodes": NODES, "label_column": ["kind"], "classes": "x,z"}, "row 3: Unknown class 'y'"),
        ({"nodes": NODES + "cy,X,1\n", "label_column": ["kind"]}, "one class or two"),
        ({"label_column": ["kind"]}, "give `nodes`"),
        ({"classes": ["a", "a"]}, "name each once"),
        ({"features": "1.5,2\n3.5,4\n"}, "Give `nodes`"),
        ({"nodes": NODES, "features": "1.5,2\n3.5,4\n"}, "has 2 rows and nodes.csv has 5"),
        ({"features": "id,x\nann,1\nbob,oops\n"}, "row 3: 'oops'"),
        ({"features": "id,x\nann,1e300\n"}, "'ann' has a value that is too large"),
        ({"features": "id,x\n1,1\n2,2\n"}, "No id in features.csv"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(UserError, match=message):
        read(**options)


def test_arrays_must_be_finite_and_are_never_unpickled():
    np.save("nan.npy", [[1.0], [np.nan], [1.0], [1.0]])
    np.save("objects.npy", np.array([{}] * 4))
    with pytest.raises(UserError, match=r"row 1, .* not finite"):
        read(NUMBERED, features=Path("nan.npy"))
    with pytest.raises(UserError, match=r"Cannot read objects\.npy"):
        read(NUMBERED, features=Path("objects.npy"))


def test_input_past_a_limit_is_refused_before_it_is_parsed(monkeypatch):
    np.lib.format.open_memmap("f.npy", "w+", np.int8, (2_000, 200_000))  # a file with holes
    with pytest.raises(UserError, match="limit of 300,000,000 feature values"):
        read(NUMBERED, features=Path("f.npy"))
    sp.save_npz("f.npz", sp.coo_array((4, 10**9)))
    with pytest.raises(UserError, match="limit of 200,000 features"):
        read(NUMBERED, features=Path("f.npz"))
    with pytest.raises(UserError, match="limit of 1,000 classes"):
        read(classes=list(map(str, range(1001))))

    monkeypatch.delattr(pd, "read_csv")
    with pytest.raises(UserError, match="limit of 40,000,000 edge rows"):
        read(b"\n" * 40_001_000)
    monkeypatch.setattr(limits, "TEXT_BYTES", limits.TEXT_BYTES._replace(most=1_000))
    with pytest.raises(UserError, match="limit of 1,000 bytes"):
        read(file("e.gz", gzip.compress(b"1,2\n" * 1_000)))


def test_the_guesses_about_text_can_be_overridden():
    assert names(read("a:b\nb:c\n", delimiter=":")) == ["a", "b", "c"]
    assert "Łódź" in names(read("from,to\nŁódź,b\n".encode("cp1250"), encoding="cp1250"))
    assert names(read("from,to\nto,fro\n", header=False)) == ["from", "to", "fro"]
    counted_first = "3 5\n1 2\n2 3\n3 4\n4 1\n1 3\n"
    assert "`header`" in read(counted_first).report.warnings[0]
    assert (read(counted_first, header=True).report.edges, read(counted_first).report.edges) == (
        5,
        6,
    )


@pytest.mark.parametrize("word", ["unknown", "NA", "-1"])
def test_a_class_that_may_mean_no_label_is_kept_with_a_warning(word):
    nodes = f"id,y\n0,{word}\n1,a\n2,b\n3,{word}\n"
    kept = read(NUMBERED, nodes, label_column="y")
    assert len(kept.answers) == 4 and "`missing_label`" in kept.report.warnings[0]
    left_out = read(NUMBERED, nodes, label_column="y", missing_label=word.lower())
    assert (left_out.answers, left_out.report.warnings) == ({1: ("a",), 2: ("b",)}, [])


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


@pytest.mark.parametrize("order", [[2, 0, 3, 1], range(3, -1, -1)])
@pytest.mark.parametrize("name", [None, "protein"])
def test_ids_in_a_frames_index(order, name):
    frame = pd.DataFrame(np.array(MATRIX)[order], pd.Index(order, name=name), list("xyz"))
    frame.to_parquet("f.parquet")
    for source in (Path("f.parquet"), frame):
        assert (
            read(NUMBERED, "id\n0\n1\n2\n3\n", source).graph.features.toarray().tolist() == MATRIX
        )


def test_uuids_in_parquet_read_as_they_are_written():
    ids = [uuid.UUID(int=number) for number in range(3)]
    column = pa.array([own.bytes for own in ids], pa.uuid())
    pq.write_table(pa.table({"source": column[:2], "target": column[1:]}), "e.parquet")
    assert names(read(Path("e.parquet"))) == list(map(str, ids))


def test_each_kind_of_column_becomes_its_own_block():
    nodes = "id,age,team,bio\n0,31,a,likes red cats a lot\n1,,a,likes dogs a lot too\n2,50,b,\n"
    blocks = {block.kind: block for block in read(NUMBERED, nodes).graph.blocks}
    assert set(blocks) == {"measurements", "categories", "counts"}
    np.testing.assert_array_equal(blocks["measurements"].values, [[31], [np.nan], [50]])
    assert blocks["counts"].nodes.tolist() == [0, 1, 2]  # the edges' node 3 has no row


def test_a_table_without_edges_is_a_graph():
    assert names(read(None, NODES)) == ["ann", "bob", "zoë", "007", "NA"]
    unnamed = read(None, "size,kind\n1.5,x\n2.5,x\n3.5,y\n")
    assert (names(unnamed), unnamed.report.features, unnamed.report.edges) == (
        ["0", "1", "2"],
        2,
        0,
    )


@pytest.mark.parametrize("rule", ["|---|---|", "| :-- | --: |"])
def test_a_markdown_table(rule):
    found = read(f"| from | to |\n{rule}\n| a    | b  |\n| b    | c  |\n")
    assert (names(found), found.report.edges) == (["a", "b", "c"], 2)


def test_numbered_triples_get_the_options_that_read_them():
    triples = "".join(f"{node} {node % 2} {(node + 1) % 20}\n" for node in range(20))
    assert "`edge_columns` to 1,3" in read(triples).report.warnings[0]
    settled = read(triples, edge_columns="1,3", type_column="2")
    assert (len(settled.graph.relations), settled.report.warnings) == (2, [])


def test_an_id_under_two_kinds_is_pointed_out():
    header = "source_id,source_type,target_id,target_type\n"
    assert not read(header + "1,user,2,film\n3,user,1,user\n").report.warnings
    (warning,) = read(header + "1,user,2,film\n2,user,1,user\n").report.warnings
    assert "'2' stands under two kinds" in warning

"""Files as users bring them give the graph that the clean file gives, or a message."""

import gzip
import json
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

from graph_al.errors import UserError
from graph_al.label import limits
from graph_al.label.inputs.assemble import Sources, assemble

EDGES = "source,target\nann,bob\nbob,zoë\nzoë,007\n007,NA\n"
PAIRS = [("ann", "bob"), ("bob", "zoë"), ("zoë", "007"), ("007", "NA")]
BODY = EDGES.partition("\n")[2]
NODES = "id,kind,size\nann,x,1.5\nbob,y,1200.25\nzoë,x,3\n007,y,\nNA,x,-2\n"
NUMBERED = "0,1\n1,2\n2,3\n"
MATRIX = [[1, 0, 0], [0, 2, 0], [0, 0, 1], [1, 1, 0]]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def file(name, content):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return Path(name)


def read(edges=EDGES, nodes=None, features=None, **options):
    def path(given, name):
        return file(name, given) if isinstance(given, str | bytes) else given

    lists = ("classes", "edge_columns", "label_column", "text_column", "ignore_column")
    defaults = dict.fromkeys(lists, ()) | {"multilabel": False, "id_column": None}
    paths = path(edges, "edges.csv"), path(nodes, "nodes.csv"), path(features, "features.csv")
    return assemble(Sources(*paths, **defaults | options))


def links(graph, known):
    ends = zip(*graph.adjacency.nonzero(), strict=True)
    return {frozenset((known.ids[start], known.ids[end])) for start, end in ends}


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
    graph, known = read(content)
    assert links(graph, known) == set(map(frozenset, PAIRS))
    assert len(graph) == 5


@pytest.mark.parametrize(
    "name", ["e.csv.gz", "e.parquet", "e.xlsx", "e.graphml", "e.graphml.gz", "e.gexf", "e.gexf.gz"]
)
def test_edge_formats(name):
    frame, suffix = pd.DataFrame(PAIRS, columns=["from", "to"]), name.split(".")[1]
    if suffix in ("graphml", "gexf"):
        getattr(nx, f"write_{suffix}")(nx.Graph(PAIRS), name)
    else:
        getattr(frame, "to_" + suffix.replace("xlsx", "excel"))(name, index=False)
    assert links(*read(Path(name))) == set(map(frozenset, PAIRS))


def test_odd_text_in_utf8_is_not_taken_for_another_encoding():
    assert read("source,target\nü€b1a,x\n")[1].ids.tolist() == ["ü€b1a", "x"]


def test_a_single_column_of_names_is_not_split_at_its_spaces():
    names = ["New York", "Los Angeles", "San Jose"]
    assert read(",".join(names[:2]), "\n".join(["id", *names]))[1].ids.tolist() == names


def test_a_graph_file_brings_its_nodes():
    graph = nx.path_graph("abcd")
    graph.add_node("alone", size=9, team="y")
    graph.nodes["a"].update(size=1, team="x")
    nx.write_gexf(graph, "g.gexf")
    _, known = read(Path("g.gexf"), label_column=["team"])
    assert known.answers == {0: ("x",), 4: ("y",)}
    assert {"1 isolated node: 'alone'", "Numeric columns: 'size'"} <= set(known.notes)


def test_a_first_row_is_a_header_only_on_evidence():
    assert len(read("node1,node2\nnode2,node3\n")[0]) == 3
    assert len(read("person,friend\n1,2\n2,3\n")[0]) == 3
    assert len(read(BODY + "start,end\nend,ann\n")[0]) == 7
    unknown = "person,friend\n" + BODY
    assert "If it is a header" in read(unknown)[1].notes[-1]
    assert len(read(unknown, edge_columns=["person", "friend"])[0]) == 5
    assert len(read(unknown, NODES)[0]) == 5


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
    (clean, _), (graph, known) = read(nodes=NODES), read(nodes=content)
    assert known.ids.tolist() == ["ann", "bob", "zoë", "007", "NA"]
    assert clean.features.shape == (5, 3)
    np.testing.assert_allclose(graph.features.toarray(), clean.features.toarray(), atol=1e-6)


@pytest.mark.parametrize("name", ["nodes.xlsx", "nodes.parquet"])
def test_typed_node_tables(name):
    frame = pd.DataFrame({"size": [1.5, None, 3, 4], "id": [3, 2, 1, 0], "y": [1, None, 0, 1]})
    frame.to_parquet(name) if "parquet" in name else frame.to_excel(name, index=False)
    graph, known = read(NUMBERED, Path(name), label_column=["y"])
    assert known.ids.tolist() == ["3", "2", "1", "0"]
    assert known.answers == {0: ("1",), 2: ("0",), 3: ("1",)}
    assert graph.features.toarray().ravel() == pytest.approx([-1.3, 0, 0.16, 1.14], abs=0.01)


def test_the_account_of_what_was_understood():
    rows = [
        f"{node},{node + 90},{node}.5,{'ab'[node % 2]},a story about {node % 2},"
        f"0{node + 1}/02/2024,user{node},{'xy'[node % 2]},same,secret{node % 2}"
        for node in (0, 1, 2, 3, 5, 6)
    ]
    header = "id,account_id,size,kind,bio,joined,handle,class,origin,private"
    table = "\n".join([header, *rows])
    _, known = read(NUMBERED + "1,0\n2,2\n3,4\n", table, classes="xy", ignore_column=["private"])
    assert {
        "2 isolated nodes: '5', '6'",
        "1 duplicate edge (in either direction) and 1 self-loop dropped",
        "Numeric columns: 'size'",
        "Categorical columns: 'kind'",
        "Text columns: 'bio'",
        "Ignored, as ids: 'account_id'",
        "Ignored, as dates: 'joined'",
        "Ignored, as values hardly repeat: 'handle'",
        "Ignored, as all rows are alike: 'origin'",
        "Ignored, as they hold the classes (see --label-column): 'class'",
        "Ignored, as asked: 'private'",
        "2 ids in nodes.csv but not in edges.csv: '5', '6'",
        "1 id in edges.csv but not in nodes.csv: '4'",
    } <= set(known.notes)
    assert not {"class", "private"} & set(known.details)


def test_ids_that_differ_only_in_spelling_are_pointed_out():
    notes = read(nodes=NODES.replace("007", "7"))[1].notes
    assert "'007' in edges.csv and '7' in nodes.csv count as two nodes" in notes[-1]
    assert "count as two nodes" in read(nodes=NODES.replace("ë", "e\u0308"))[1].notes[-1]


@pytest.mark.parametrize("name", ["f.npy", "f.npz", "f.json", "long", "wide", "bare"])
def test_feature_files(name):
    entries = [(*place, MATRIX[place[0]][place[1]]) for place in np.argwhere(MATRIX)]
    np.save("f.npy", MATRIX)
    sp.save_npz("f.npz", sp.coo_array(MATRIX))
    file("f.json", json.dumps({"3": [0, 1], "0": [0], "2": [2], "1": {"1": 2}}))
    file("long", "node,feature,value\n" + "".join(f"{a},{b},{c}\n" for a, b, c in entries[::-1]))
    pd.DataFrame(MATRIX).iloc[::-1].to_csv("wide", index_label="id")
    np.savetxt("bare", MATRIX)
    assert read(NUMBERED, features=Path(name))[0].features.toarray().tolist() == MATRIX


def test_a_long_table_is_read_by_its_names():
    table = "note,value,feature,node\nx,2.5,b,0\ny,1,a,1\nz,1,a,1\n"
    graph, known = read(NUMBERED, features=table)
    assert graph.features.toarray().tolist() == [[0, 2.5], [2, 0], [0, 0], [0, 0]]
    assert "features.csv: ignored 'note'" in known.notes


def test_vectors_in_json_are_not_taken_for_feature_ids():
    with pytest.raises(UserError, match="as vectors do"):
        read(NUMBERED, features=file("f.json", json.dumps(dict(enumerate(MATRIX)))))


def test_an_array_follows_the_node_table_rather_than_the_ids():
    np.save("f.npy", MATRIX)
    graph, known = read(NUMBERED, "id\n3\n1\n0\n2\n", Path("f.npy"))
    assert graph.features.toarray()[known.ids.get_loc("3")].tolist() == MATRIX[0]


def test_several_labels_from_one_column_or_from_many():
    expected = {0: ("a", "b"), 1: (), 3: ("b",)}
    one = read(NUMBERED, "id,y\n0,b; a\n1,none\n2,\n3,b\n", label_column=["y"], multilabel=True)
    many = read(NUMBERED, "id,a,b\n0,1,1\n1,0,0\n2,,\n3,0,1\n", label_column=["all"])
    assert one[1].answers == many[1].answers == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"edges": ""}, "is empty"),
        ({"edges": "source,target\n"}, "no edges"),
        ({"edges": "a\nb\n"}, "one column"),
        ({"edges": EDGES + "ann,\n"}, "row 6: an end of the edge is missing"),
        ({"edges": EDGES + "Smith, Ann,bob\n"}, "row 6: there are more cells"),
        ({"edges": EDGES + '"ann,bob\n'}, "Cannot read edges.csv"),
        ({"edges": bytes(range(256))}, "not text"),
        ({"nodes": NODES + "ann,y,2\n"}, "rows 2 and 7: node 'ann' comes twice"),
        ({"nodes": "id,name\n1,ann\n2,bob\n"}, "Did you mean --id-column 'name'"),
        ({"nodes": NODES, "label_column": ["knd"]}, "Did you mean 'kind'"),
        ({"nodes": NODES, "label_column": ["kind"], "classes": "xz"}, "row 3: Unknown class 'y'"),
        ({"nodes": NODES + "cy,X,1\n", "label_column": ["kind"]}, "one class or two"),
        ({"label_column": ["kind"]}, "give --nodes"),
        ({"classes": ["a", "a"]}, "name each once"),
        ({"features": "1.5,2\n3.5,4\n"}, "Give --nodes"),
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

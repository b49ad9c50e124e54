"""Graph formats, as their published files have them; kinds of node; relations."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

from graph_al import UserError
from tests.ingest.support import edges_of, file, links, names, read

pytestmark = pytest.mark.usefixtures("folder")

GML = """Creator "a tool"
graph [ directed 1
  node [ id 0 label "a" note "två
     rader" ] node [ id 1 label "b" ] node [ id 2 label "c" ] node [ id 3 label "d" ]
  # The same edge twice, without a word of multigraphs.
  edge [ source 0 target 1 ] edge [ source 0 target 1 ] edge [ source 1 target 2 ] ]"""
GEXF = """<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2"><graph><nodes>
<node id="a"><attvalues><attvalue for="undeclared" value="1"/></attvalues></node>
<node id="b"/><node id="c"/><node id="d"/></nodes><edges><edge source="a" target="b"/>
<edge source="b" target="c" type="directed"/></edges></graph></gexf>"""
VERTICES = '% a title\n*Vertices 4\n1 "a" 0.1 0.2\n2 "b"\n3 c\n4 "d"\n'
NODES = [{"id": name} for name in "abcd"]
LINKS = [{"source": "a", "target": "b"}, {"source": "b", "target": "c"}]
MATRIX = "0,1,0,0\n1,0,1,0\n0,1,0,0\n0,0,0,0\n"
SIDED = "".join(f"{name},{row}\n" for name, row in zip("abcd", MATRIX.split(), strict=True))
MARKET = "%%MatrixMarket matrix coordinate pattern symmetric\n% about\n4 4 2\n2 1\n3 2\n"


@pytest.mark.parametrize(
    ("name", "content", "ids"),
    [
        ("g.gml", GML, "abcd"),
        ("g.txt", GML, "abcd"),
        ("g.gml", GML.replace('label "d"', 'label "a"'), "0123"),
        ("g.gexf", GEXF, "abcd"),
        ("g.net", VERTICES + "*Arcs\n1 2 1.5\n*Edges\n2 3\n", "abcd"),
        ("g.net", VERTICES + "*Arcs\n*Edgeslist\n2 1 3\n", "abcd"),
        ("g.net", VERTICES + "*Matrix\n" + MATRIX.replace(",", " "), "abcd"),
        (
            "g.paj",
            "*Network n\r\n*Vertices 4\r\n*Edges\r\n1 2\r\n2 "
            "3\r\n*Partition\r\n*Vertices 4\r\n1\r\n",
            "1234",
        ),
        ("g.json", json.dumps({"nodes": NODES, "links": LINKS * 2}), "abcd"),
        (
            "g.json",
            json.dumps({"nodes": NODES, "edges": LINKS, "directed": False}, indent=1),
            "abcd",
        ),
        (
            "g.json",
            json.dumps(
                {
                    "nodes": [{"name": n} for n in "abcd"],
                    "links": [{"source": 1, "target": n} for n in (0, 2)],
                }
            ),
            "abcd",
        ),
        (
            "g.cyjs",
            json.dumps(
                {
                    "elements": {
                        "nodes": [{"data": n} for n in NODES],
                        "edges": [{"data": e} for e in LINKS],
                    }
                }
            ),
            "abcd",
        ),
        ("g.sif", "b pp a c\nd\n", "abcd"),
        ("g.adjlist", "#made by networkx\nb a c\na\nd\n", "abcd"),
        ("g.mtx", MARKET, "1234"),
        ("g.mtx", MARKET[1:], "1234"),
        ("g.edges", MARKET, "1234"),
        ("g.mtx", MARKET.partition("about\n")[2], "1234"),
        ("g.csv", ",a,b,c,d\n" + SIDED, "abcd"),
        ("g.csv", "name,a,b,c,d\n" + SIDED.replace(",0", ","), "abcd"),
        ("g.csv", "a,b,c,d\n" + MATRIX, "abcd"),
        ("g.txt", ("a,b,c,d\n" + SIDED).replace(",", " "), "abcd"),
        ("g.csv", MATRIX, "0123"),
        ("g.csv", pd.DataFrame([row.split(",") for row in MATRIX.split()]).to_csv(), "0123"),
        ("g.csv", ",e1,e2,e3\na,1,0,1\nb,1,1,1\nc,0,1,0\nd,0,0,0\n", "abcd"),
    ],
)
def test_a_path_of_three_and_a_node_alone(name, content, ids):
    found = read(file(name, content))
    assert sorted(names(found)) == list(ids)
    assert links(found) == {f"{ids[0]} {ids[1]}", f"{ids[1]} {ids[2]}"}


def test_arrays_of_edges_and_of_adjacency():
    np.save("index.npy", [[0, 1, 1], [1, 2, 0]])
    sp.save_npz("matrix.npz", sp.csr_array(np.eye(3, k=1)))
    assert links(read(Path("index.npy"))) == links(read(Path("matrix.npz"))) == {"0 1", "1 2"}


def test_a_small_square_list_stays_a_list_unless_told_otherwise():
    triangle = "1,2,5\n2,3,7\n3,1,9\n"
    assert links(read(triangle)) == {"1 2", "2 3", "1 3"}
    assert names(read(triangle, edge_format="adjacency")) == ["0", "1", "2"]


def test_an_attribute_can_name_a_graph_files_nodes():
    assert names(read(file("g.gml", GML), id_column="id")) == list("0123")
    people = {
        "nodes": [{"id": 0, "who": "x"}, {"id": 1, "who": "y"}],
        "links": [{"source": 0, "target": 1}],
    }
    assert links(read(file("g.json", json.dumps(people)), id_column="who")) == {"x y"}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("e.csv", "from,to,relation,rating\na,b,likes,2\nb,a,owes,-1\n"),
        ("e.csv", "from,to,type,weight,sign\na,b,likes,2,+\nb,a,owes,1,-\n"),
        ("e.csv", ":START_ID,weight:float,:END_ID,:TYPE\na,2,b,likes\nb,-1,a,owes\n"),
        ("e.net", '*Vertices 2\n1 a\n2 b\n*Arcs :1 "likes"\n1 2 2\n*Arcs :2 "owes"\n2 1 -1\n'),
        (
            "e.gml",
            'graph [ directed 1 node [ id 0 label "a" ] node [ id 1 label "b" ] '
            'edge [ source 0 target 1 value 2 type "likes" ] '
            'edge [ source 1 target 0 value -1 type "owes" ] ]',
        ),
    ],
)
def test_direction_weight_sign_and_type_arrive(name, content):
    found = read(file(name, content))
    assert edges_of(found) == {"likes": [("a", "b", 2)], "owes": [("b", "a", -1)]}
    assert all(relation.directed for relation in found.graph.relations)


@pytest.mark.parametrize(
    ("content", "options", "directed", "edge"),
    [
        ("1 2 -3 1289241912\n2 3 1 1289241913\n", {}, True, ("1", "2", -3)),
        ("1 2 1289241912\n2 3 1289241913\n", {}, True, ("1", "2")),
        ("1 2 {'weight': 0.5}\n2 3 {'weight': 1}\n", {}, True, ("1", "2", 0.5)),
        ("% sym unweighted\n% 2 3 3\n1 2\n2 3\n", {}, False, ("1", "2")),
        ("Source,Target,Type\n1,2,Undirected\n", {}, False, ("1", "2")),
        ("from,to,km\n1,2,4\n", {"weight_column": "km", "undirected": True}, False, ("1", "2", 4)),
        ("from,to,weight\n1,2,4\n", {"weight_column": "none"}, True, ("1", "2")),
    ],
)
def test_what_an_edge_list_states(content, options, directed, edge):
    found = read(content, **options)
    assert (found.graph.relations[0].directed, edges_of(found)["edges"][0]) == (directed, edge)


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("e.csv", "user,item\n1,1\n1,2\n2,3\n", {"ends": "user,item"}),
        ("out.e", "% bip unweighted\n1 1\n1 2\n2 3\n", {}),
        ("e.csv", ":START_ID(User),:END_ID(Item)\n1,1\n1,2\n2,3\n", {}),
        ("e.mtx", "%%MatrixMarket matrix coordinate pattern general\n2 3 3\n1 1\n1 2\n2 3\n", {}),
        ("e.csv", ",x,y,z\nx,1,1,0\nw,0,0,1\n", {}),
    ],
)
def test_equal_ids_of_two_kinds_are_two_nodes(name, content, options):
    report = read(file(name, content), **options).report
    assert (list(report.kinds.values()), report.edges) == ([2, 3], 3)


@pytest.mark.parametrize(
    ("content", "option"),
    [
        ("userId,itemId\n1,1\n1,2\n2,1\n", "`ends`"),
        ("from,to\n" + "".join(f"p{n},a{n % 2}\n" for n in range(5)), "`ends`"),
        ("ann\tknows\tbob\nbob\tknows\tcy\ncy\tlikes\tann\n", "`edge_columns`"),
    ],
)
def test_a_likely_other_reading_is_pointed_out(content, option):
    assert option in read(content).report.warnings[0]


def test_node_tables_of_one_kind_are_joined():
    tables = [
        file("a.csv", "id,size\nann,1\nbob,2\n"),
        file("b.csv", "id,Size,team\nbob,2,x\nzoë,4,x\n"),
    ]
    found = read(nodes=tables)
    assert found.details["size"].tolist()[:3] == ["1", "2", "4"]
    with pytest.raises(UserError, match="'bob' has another 'size'"):
        read(nodes=[tables[0], file("c.csv", "id,size\nbob,3\n")])


def test_each_table_finds_its_kind():
    ratings = "userId,itemId\n1,1\n1,2\n2,2\n"
    tables = [file("a.csv", "itemId,price\n1,5\n2,9\n"), file("users.csv", "id,age\n1,30\n2,40\n")]
    found = read(ratings, tables, ends="user,item", target="item")
    assert names(found) == ["1", "2", "user:1", "user:2"]
    assert [
        (block.values.ravel().tolist(), block.nodes.tolist()) for block in found.graph.blocks
    ] == [([5, 9], [0, 1]), ([30, 40], [2, 3])]
    with pytest.raises(UserError, match="could describe any of the kinds"):
        read(ratings, "id,x\n1,2\n2,3\n", ends="user,item")


def test_a_spec_names_files_kinds_and_relations():
    file("paper.csv", 'node_id,feat,label,test_mask\n0,"0.5,1.5",a,False\n1,"2.5,0.5",b,True\n')
    file("who.csv", "key,age\n0,31\n1,45\n")
    file("writes.csv", "dst_id,src_id\n0,1\n1,1\n")
    file("cites.csv", "src_id,dst_id\n1,0\n")
    spec = file(
        "meta.yaml",
        """dataset_name: toy
node_data:
  - {file_name: paper.csv, ntype: paper}
  - {file_name: who.csv, ntype: author, node_id_field: key}
edge_data:
  - {file_name: writes.csv, etype: [author, write, paper]}
  - {file_name: cites.csv, etype: [paper, cite, paper]}
""",
    )
    found = read(None, spec=spec, target="paper", label_column="label")
    assert edges_of(found) == {
        "write": [("author:1", "0"), ("author:1", "1")],
        "cite": [("1", "0")],
    }
    assert (found.answers, found.report.features) == ({0: ("a",), 1: ("b",)}, 3)

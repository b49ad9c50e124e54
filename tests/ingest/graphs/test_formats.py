"""Each graph format is read as it appears in published files, with its kinds and relations."""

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
NODE_LINK = json.dumps({"nodes": NODES, "links": LINKS})
GRAPHML = """<graphml><key id="n" for="node" attr.type="int"/><graph edgedefault="undirected">
<node id="a"><data key="n">NA</data><data key="undeclared">:Person</data></node>
<node id="b"/><node id="c"/><node id="d"/><edge source="a" target="b"/>
<edge source="b" target="c" directed="true"/></graph></graphml>"""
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
        ("g.csv", "name,A,B,C,D\n" + SIDED, "abcd"),
        ("g.csv", ",V1,V2,V3,V4\n" + SIDED, "abcd"),
        ("g.csv", ",a,b,c,d\n" + SIDED.replace("0", "False").replace("1", "True"), "abcd"),
        ("g.csv", ",a,b,c,d\n" + SIDED.replace("0", "").replace("1", "x"), "abcd"),
        ("g.csv", "id,5,6,7,8\n" + SIDED.translate(str.maketrans("abcd", "5678")), "5678"),
        ("g.csv", "1,.5,0,0\n.5,1,.2,0\n0,.2,1,0\n0,0,0,1\n", "0123"),
        ("g.csv", "1,0,1\n1,1,1\n0,1,0\n0,0,0\n", "0123"),
        ("g.mtx", MARKET.replace("\n", "\r"), "1234"),
        ("g.mtx", MARKET.replace("pattern", "real").replace("3 2", "% more\n3 2"), "1234"),
        ("g.net", (VERTICES + "*Links\n# from to\n1 2\n2 3\n").replace("\n", "\r"), "abcd"),
        ("g.net", (VERTICES + "*Edges\na b\nb c\n").encode("utf-16"), "abcd"),
        ("g.net", "*Vertices\n0 a\n1 b\n2 c\n3 d\n*Edges\n0 1\n1 2\n", "abcd"),
        ("g.net", VERTICES + "*Matrix\n" + MATRIX.replace(",", "\n"), "abcd"),
        ("g.gml", "# a graph [of four]\n" + GML.replace("note", "_x NaN my-note"), "abcd"),
        ("g.gml", GML.replace("target 1 ]", "target 1 key 0 ]"), "abcd"),
        ("g.gexf", GEXF.replace("www.gexf.net/1.2draft", "www.gephi.org/gexf"), "abcd"),
        ("g.graphml", GRAPHML, "abcd"),
        ("g.json", NODE_LINK.replace("source", "from").replace("target", "to"), "abcd"),
        ("g.json", NODE_LINK.replace('"id"', '"node"'), "abcd"),
        ("g.json", NODE_LINK.replace('"target": "b"', '"target": {"id": "b"}'), "abcd"),
        ("g.sif", "source\tinteraction\ttarget\nb\tpp\ta\tc\nd\n", "abcd"),
        ("g.csv", ",e1,e2,e3\na,1,0,1\nb,1,1,1\nc,0,1,0\nd,0,0,0\n", "abcd"),
    ],
)
def test_every_format_gives_a_path_of_three_and_an_isolated_node(name, content, ids):
    dataset = read(file(name, content))
    assert sorted(names(dataset)) == list(ids)
    assert links(dataset) == {f"{ids[0]} {ids[1]}", f"{ids[1]} {ids[2]}"}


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
            "e.net",
            '*Vertices 2\n1 a\n2 b\n*Arcs :1 "likes"\n*Arcs :2 "owes"\n'
            "*Arcs\n1: 1 2 2\n2: 2 1 -1\n",
        ),
        (
            "e.gml",
            'graph [ directed 1 node [ id 0 label "a" ] node [ id 1 label "b" ] '
            'edge [ source 0 target 1 value 20e-1 type "likes" ] '
            'edge [ source 1 target 0 value -1 type "owes" ] ]',
        ),
    ],
)
def test_direction_weight_sign_and_type_are_read(name, content):
    dataset = read(file(name, content))
    assert edges_of(dataset) == {"likes": [("a", "b", 2)], "owes": [("b", "a", -1)]}
    assert all(relation.directed for relation in dataset.graph.relations)


@pytest.mark.parametrize(
    ("content", "options", "directed", "edge"),
    [
        ("1 2 -3 1289241912\n2 3 1 1289241913\n", {}, True, ("1", "2", -3)),
        ("1 2 1289241912\n2 3 1289241913\n", {}, True, ("1", "2")),
        ("1 2 {'weight': 0.5}\n2 3 {'weight': 1}\n", {}, True, ("1", "2", 0.5)),
        ("1 2 {}\n2 3 {'weight': np.float64(0.5)}\n", {}, True, ("1", "2", 1)),
        ("1 2 3 # an old friend\n#more\n2 3 1\n", {}, True, ("1", "2", 3)),
        ("%sym positive\n0 1 1\n1 0 1\n1 1 0\n", {}, False, ("0", "1", 1)),
        ('"from" "to"\n"1" "a" "b"\n"2" "b" "c"\n', {}, True, ("a", "b")),
        ("hash,from_address,to_address\nh,a,b\n", {}, True, ("a", "b")),
        ("% sym unweighted\n% 2 3 3\n1 2\n2 3\n", {}, False, ("1", "2")),
        ("Source,Target,Type\n1,2,Undirected\n", {}, False, ("1", "2")),
        ("from,to,km\n1,2,4\n", {"weight_column": "km", "undirected": True}, False, ("1", "2", 4)),
        ("from,to,weight\n1,2,4\n", {"weight_column": "none"}, True, ("1", "2")),
    ],
)
def test_direction_and_weights_are_detected_in_an_edge_list(content, options, directed, edge):
    dataset = read(content, **options)
    assert (dataset.graph.relations[0].directed, edges_of(dataset)["edges"][0]) == (directed, edge)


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
        ("name,a,b,c,d,remark\n" + SIDED.replace("\n", ",seen\n"), "`edge_format`"),
        ("plant,E1,E2,E3\nrose,3,1,2\niris,1,2,1\nlily,1,0,5\nfern,2,2,1\n", "`edge_format`"),
        ("1 2\n\n2 3 0.5\n3 4 0.2\n4 1 0.1\n", "'1', '2', is read as a title"),
        ("a,b,from,to\nx,y,1990,1995\ny,z,1992,1999\n", "`edge_columns`"),
        ("from,to\n1,2\n2,NA\n3,NA\n3,1\n", "'NA'"),
        ("from,to\na,b;c\nb,c\n", "'b;c' counts as one node"),
    ],
)
def test_a_likely_other_reading_gets_a_warning(content, option):
    assert option in read(content).report.warnings[0]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("g.csv", ",a,b,c,d\n" + SIDED.replace("b,1", "b,#REF!"), "row 3: '#REF!'"),
        ("g.net", VERTICES + "*Ties\n1 2\n", r"section \*ties"),
        ("g.graphml", GRAPHML.replace("</graph>", "</graph><graph/>"), "2 graphs"),
        ("g.json", NODE_LINK.replace('"id"', '"title"'), "a link ends at 'a'"),
        ("g.json", NODE_LINK.replace('"d"', '"a", "x": 1'), "two different nodes"),
        ("g.adjlist", "a 1\nb {'weight': 3}\n", "row 2"),
        ("g.gdf", "nodedef>name,label\na,A\n", "not read here"),
        ("g.gr", "c roads\np sp 2 1\na 1 2 5\n", "not read here"),
        ("g.tgf", "1 a\n2 b\n#\n1 2\n", "not read here"),
    ],
)
def test_a_file_that_would_be_misread_is_refused(name, content, message):
    with pytest.raises(UserError, match=message):
        read(file(name, content))


def test_d3_nodes_that_share_a_name_stay_apart():
    document = {"nodes": [{"name": n} for n in "aab"], "links": [{"source": 1, "target": 2}]}
    assert links(read(file("g.json", json.dumps(document)))) == {"1 2"}


def test_matrix_market_keeps_values_that_its_banner_denies():
    text = "%%MatrixMarket matrix coordinate integer general\n2 2 1\n1 2 0.5\n"
    assert edges_of(read(file("g.mtx", text))) == {"g": [("1", "2", 0.5)]}
    features = file("f.mtx", text.replace("2 2 1", "2 3 1"))
    assert read("0,1\n", features=features).graph.features.toarray()[0].tolist() == [0, 0.5, 0]


def test_an_incidence_matrix_may_have_a_row_for_each_edge():
    dataset = read(",a,b,c,d\ne1,1,1,0,0\ne2,0,1,1,0\n", edge_format="incidence")
    assert links(dataset) == {"a b", "b c"}


@pytest.mark.parametrize(("ids", "expected"), [("3210", {"0 1", "1 2"}), ("zyxw", {"y z", "x y"})])
def test_a_matrix_without_names_takes_those_of_the_node_table(ids, expected):
    assert links(read(file("g.mtx", MARKET), "\n".join(["id", *ids]))) == expected


def test_node_tables_of_one_kind_are_joined():
    tables = [
        file("a.csv", "id,size\nann,1\nbob,2\n"),
        file("b.csv", "id,Size,team\nbob,2,x\nzoë,4,x\n"),
    ]
    dataset = read(nodes=tables)
    assert dataset.details["size"].tolist()[:3] == ["1", "2", "4"]
    with pytest.raises(UserError, match="'bob' has another 'size'"):
        read(nodes=[tables[0], file("c.csv", "id,size\nbob,3\n")])


def test_each_table_finds_its_kind():
    ratings = "userId,itemId\n1,1\n1,2\n2,2\n"
    tables = [file("a.csv", "itemId,price\n1,5\n2,9\n"), file("users.csv", "id,age\n1,30\n2,40\n")]
    dataset = read(ratings, tables, ends="user,item", target="item")
    assert names(dataset) == ["1", "2", "user:1", "user:2"]
    assert [
        (block.values.ravel().tolist(), block.nodes.tolist()) for block in dataset.graph.blocks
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
    dataset = read(None, spec=spec, target="paper", label_column="label")
    assert edges_of(dataset) == {
        "write": [("author:1", "0"), ("author:1", "1")],
        "cite": [("1", "0")],
    }
    assert (dataset.answers, dataset.report.features) == ({0: ("a",), 1: ("b",)}, 3)

"""An edge list gives the same graph, however a user's tools have saved it."""

import uuid
from pathlib import Path

import networkx as nx
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.ingest.support import EDGES, NODES, links, names, read

PAIRS = [("ann", "bob"), ("bob", "zoë"), ("zoë", "007"), ("007", "NA")]
BODY = EDGES.partition("\n")[2]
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
        *(EDGES.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-32")),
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
def test_delimiters_encodings_titles_and_headers_give_the_same_graph(content):
    dataset = read(content)
    assert (links(dataset), len(dataset.graph)) == (LINKS, 5)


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


def test_a_graph_file_provides_the_node_table():
    graph = nx.path_graph("abcd")
    graph.add_node("alone", size=9, team="y")
    graph.nodes["a"].update(size=1, team="x")
    nx.write_gexf(graph, "g.gexf")
    dataset = read(Path("g.gexf"), label_column=["team"])
    assert dataset.answers == {0: ("x",), 4: ("y",)}
    assert (dataset.report.isolated, dataset.report.features) == (["alone"], 1)


def test_a_first_row_is_a_header_only_on_evidence():
    assert len(read("node1,node2\nnode2,node3\n").graph) == 3
    assert len(read("person,friend\n1,2\n2,3\n").graph) == 3
    assert len(read(BODY + "start,end\nend,ann\n").graph) == 7
    unknown = "person,friend\n" + BODY
    assert "`header`" in read(unknown).report.warnings[-1]
    assert len(read(unknown, edge_columns=["person", "friend"]).graph) == 5
    assert len(read(unknown, NODES).graph) == 5


def test_uuids_in_parquet_read_as_they_are_written():
    ids = [uuid.UUID(int=number) for number in range(3)]
    column = pa.array([id_.bytes for id_ in ids], pa.uuid())
    pq.write_table(pa.table({"source": column[:2], "target": column[1:]}), "e.parquet")
    assert names(read(Path("e.parquet"))) == list(map(str, ids))


@pytest.mark.parametrize("rule", ["|---|---|", "| :-- | --: |"])
def test_a_markdown_table(rule):
    dataset = read(f"| from | to |\n{rule}\n| a    | b  |\n| b    | c  |\n")
    assert (names(dataset), dataset.report.edges) == (["a", "b", "c"], 2)


def test_numeric_triples_get_a_warning_with_the_options_that_read_them():
    triples = "".join(f"{node} {node % 2} {(node + 1) % 20}\n" for node in range(20))
    assert "`edge_columns` to 1,3" in read(triples).report.warnings[0]
    corrected = read(triples, edge_columns="1,3", type_column="2")
    assert (len(corrected.graph.relations), corrected.report.warnings) == (2, [])


def test_an_id_under_two_kinds_gets_a_warning():
    header = "source_id,source_type,target_id,target_type\n"
    assert not read(header + "1,user,2,film\n3,user,1,user\n").report.warnings
    (warning,) = read(header + "1,user,2,film\n2,user,1,user\n").report.warnings
    assert "'2' appears under two kinds" in warning

"""Files in the forms that common tools write are read rightly, or refused for the right reason."""

import bz2
import lzma
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from graph_al import UserError
from tests.ingest.support import EDGES, edges_of, file, links, names, read

pytestmark = pytest.mark.usefixtures("folder")

GRAPHML = """<graphml><key id="k" for="node" attr.name="wet" attr.type="{}"/><graph>
<node id="a"><data key="k">{}</data></node><node id="b"/><edge source="a" target="b"/>
</graph></graphml>"""


@pytest.mark.parametrize(
    ("name", "content", "options", "expected"),
    [
        ("e.csv", "a,b\nb,c\nc,d,2\nd,a,3\na,c,1\n", {}, {"a b", "b c", "c d", "a d", "a c"}),
        ("e.txt", "a b\nb c 2\nc a 3\n", {}, {"a b", "b c", "a c"}),
        ("e.txt", "a b\n" * 300 + "b c 2\n", {}, {"a b", "b c"}),
        ("e.csv", "a,b\nb,c,d\nc\n", {"edge_format": "neighbours"}, {"a b", "b c", "b d"}),
        ("e.adjlist", "a,b\nb,c,d\nc\n", {}, {"a b", "b c", "b d"}),
        ("e.adjlist", "a,1 b,2\nb,2\n", {}, {"a,1 b,2"}),
        ("e.adjlist", "#grid\n(0, 0) (0, 1)\n(0, 1)\n", {}, {"(0, 0) (0, 1)"}),
        ("e.txt", "(0, 0) (0, 1) {}\n(0, 1) (1, 1) {}\n", {}, {"(0, 0) (0, 1)", "(0, 1) (1, 1)"}),
        ("e.csv", '"from","to"\n"a \\"b, c\\"","d"\n', {}, {'a "b, c" d'}),
        ("e.csv", 'from,to\n"C:\\","d"\n', {}, {"C:\\ d"}),
        ("e.csv", 'from,to,note\na | b,c,"x | y\n|---|---|"\n', {}, {"a | b c"}),
        ("e.csv", "```csv\nfrom,to\na,b\n```\n", {}, {"a b"}),
        ("e.csv", "from,to\na,f() {}\n", {}, {"a f() {}"}),
        ("e.tsv", "/m/a\t/m/b\n" * 99, {}, {"/m/a /m/b"}),
        ("e.txt", "# about\r\n" * 99 + "1 2\r\n", {}, {"1 2"}),
        ("e.csv", "from,to\nМир,Дом\n".encode("cp1251"), {"encoding": "cp1251"}, {"Дом Мир"}),
        ("e.csv", "from,to\né,ü\n".encode("utf-8-sig"), {"encoding": "cp1251"}, {"é ü"}),
        ("e.jsonl", '{"to": 1, "from": 2}\n\n{"to": 2, "from": 3}\n', {}, {"1 2", "2 3"}),
        ("e.json", '[{"source": 1, "target": 2}]', {}, {"1 2"}),
        ("e.jsonl", '[{"from": 1, "to": 2},\n{"from": 2, "to": 3}]', {}, {"1 2", "2 3"}),
        ("e.csv.bz2", bz2.compress(b"from,to\na,b\n"), {}, {"a b"}),
        ("e.csv.xz", lzma.compress(b"from,to\na,b\n"), {}, {"a b"}),
        ("g.graphml", GRAPHML.format("boolean", "\n true\n"), {}, {"a b"}),
        ("g.graphml", GRAPHML.format("vector_float", "1.5, 2"), {}, {"a b"}),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_the_right_edges_are_read(name, content, options, expected):
    assert links(read(file(name, content), **options)) == expected


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("e.csv", "from,to\nМир,Дом\n".encode("cp1251"), "`encoding`.*cp1252"),
        ("e.csv", "from,to\na,b\n".encode("utf-16-le"), "`encoding`"),
        ("e.csv", "a,b\nb,c,d\nc,a\n", "`edge_format` to neighbours"),
        ("e.txt", "1 2 3 4\n2 3\n3 4 5\n", "`edge_format` to neighbours"),
        ("e.csv", "from,to\na,b\nc,\n", "`list_separator`"),
        ("e.txt", "<urn:a> <urn:near> <urn:b> .\n", "RDF"),
        ("e.xml", '<?xml version="1.0"?>\n<graph label="g"><node id="0"/></graph>', "XGMML"),
        ("e.dat", b"MATLAB 5.0 MAT-file \x00\x01", "MATLAB.*Matrix Market"),
        ("e.csv", '"_id","_labels","name","_start","_end","_type"\n', "APOC"),
        ("e.ndjson", "[1, 2]\n[2, 3]\n", "one JSON object"),
        ("e.csv", "from,to,type\n" + "".join(f"a,b,t{n}\n" for n in range(1001)), "`type_column`"),
        ("e.tar.gz", b"", "an archive"),
        ("e.jsonl", '{"from": 1, "to": 2}\n{"from": \n', "row 2"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_a_refusal_names_its_cause(name, content, message):
    with pytest.raises(UserError, match=message):
        read(file(name, content))


def test_a_zip_archive_is_read_if_it_holds_one_file():
    with zipfile.ZipFile("all.zip", "w") as archive:
        archive.writestr("data/e.csv", EDGES)
        archive.writestr("__MACOSX/data/._e.csv", "")
    assert read(Path("all.zip")).report.relations == {"all": 4}
    with zipfile.ZipFile("all.zip", "a") as archive:
        archive.writestr("nodes.csv", "id\n")
    with pytest.raises(UserError, match=r"'nodes\.csv'\. Unpack it"):
        read(Path("all.zip"))


@pytest.mark.parametrize("header", [["Vertex 1", "Vertex 2", "Colour"], ["A", "B", "Width"]])
def test_a_workbook_with_names_for_groups_of_columns(header):
    tabs = {
        "Edges": [["", "", "Looks"], header, ["a", "b", 1], ["b", "c", 2]],
        "Vertices": [["", "Other", ""], ["Vertex", "ID", "Age"], ["a", 3, 20], ["b", 4, 27]],
    }
    with pd.ExcelWriter("g.xlsx") as book:
        for tab, rows in tabs.items():
            pd.DataFrame(rows).to_excel(book, sheet_name=tab, header=False, index=False)
    graph = read(Path("g.xlsx"), Path("g.xlsx"))
    assert (links(graph), graph.details["Age"].tolist()[:2]) == ({"a b", "b c"}, ["20", "27"])


@pytest.mark.parametrize(
    ("edges", "separator"),
    [
        ("from,to,weight\na,b; c,2\nb,c,3\nd,,1\n", ";"),
        ("from,to,weight\na,\"['b', 'c']\",2\nb,['c'],3\nd,[],1\n", ","),
    ],
)
def test_lists_of_ends_are_split_and_an_empty_one_leaves_a_node(edges, separator):
    graph = read(edges, list_separator=separator)
    assert edges_of(graph) == {"edges": [("a", "b", 2), ("a", "c", 2), ("b", "c", 3)]}
    assert (names(graph), graph.report.rows[0].data) == (["a", "b", "c", "d"], 3)


def test_a_frames_lists_of_ends_need_no_separator():
    graph = read(pd.DataFrame({"from": [1, 2, 4], "to": [[2, 3], [3], []]}))
    assert (links(graph), graph.report.isolated) == ({"1 2", "1 3", "2 3"}, ["4"])


def test_two_ends_of_one_name_are_of_one_kind():
    assert not read("user_id\tuser_id\n1\t2\n2\t3\n3\t1\n").report.warnings


def test_rows_of_units_and_totals_are_set_aside():
    graph = read("from,to,weight\n,,kg\na,b,1\nb,c,2\nTotal,,3\n")
    assert edges_of(graph) == {"edges": [("a", "b", 1), ("b", "c", 2)]}
    assert list(graph.report.rows[0].set_aside["units or total"]) == [2, 5]


@pytest.mark.parametrize(
    ("edges", "nodes"),
    [
        ("from,to\na,b\n", "id,mass,team\n,kg,\na,1,x\nb,2,x\n"),
        ("from,to\n1,2\n", "id,mass\n-,kg\n1,1\n2,2\n"),
        (None, "mass,length\nkg,m\n1.5,3\n2.5,4\n"),
    ],
)
def test_a_node_tables_row_of_units_is_set_aside_with_a_warning(edges, nodes):
    report = read(edges, nodes).report
    (rows,) = (rows for rows in report.rows if rows.file == "nodes.csv")
    assert (report.nodes, rows.data, list(rows.set_aside["units"])) == (2, 2, [2])
    assert "row 2" in report.warnings[0]


@pytest.mark.parametrize("nodes", ["id,mass\nx,\n1,1\n2,2\n", "a,b\nNA,NA\n1.5,3\n2.5,4\n"])
def test_a_first_node_without_values_is_not_taken_for_units(nodes):
    assert read(None, nodes).report.nodes == 3


def test_numbers_with_a_unit_in_each_cell_get_a_warning():
    (warning,) = read(None, "id,mass\na,1.5 kg\nb,2 kg\nc,7 kg\n").report.warnings
    assert "'1.5 kg'. If these are measurements" in warning

"""What is guessed about a file is reported and can be overridden, and bad input is named."""

import pytest

from graph_al import UserError
from tests.ingest.support import EDGES, NODES, NUMBERED, names, read

pytestmark = pytest.mark.usefixtures("folder")


def test_odd_text_in_utf8_is_not_taken_for_another_encoding():
    assert names(read("source,target\nü€b1a,x\n")) == ["x", "ü€b1a"]


def test_the_report_says_how_each_column_was_read():
    rows = [
        f"{node},{node + 90},{node}.5,{'ab'[node % 2]},a story about {node % 2},"
        f"0{node + 1}/02/2024,user{node},{'xy'[node % 2]},same,secret{node % 2}"
        for node in (0, 1, 2, 3, 5, 6)
    ]
    header = "id,account_id,size,kind,bio,joined,handle,class,origin,private"
    table = "\n".join([header, *rows])
    dataset = read(NUMBERED + "1,0\n2,2\n3,4\n", table, classes="x,y", ignore_column=["private"])
    assert {
        "Numeric columns: 'size'",
        "Categorical columns: 'kind'",
        "Text columns: 'bio'",
        "Ignored, as ids: 'account_id'",
        "Ignored, as day and month cannot be told apart: 'joined'",
        "Ignored, as values hardly repeat: 'handle'",
        "Ignored, as all rows are alike: 'origin'",
        "Ignored, as they hold the classes (see `label_column` and `column_type`): 'class'",
        "Ignored, as asked: 'private'",
        "2 ids in nodes.csv but not in edges.csv: '5', '6'",
        "1 id in edges.csv but not in nodes.csv: '4'",
    } <= set(dataset.report.notes)
    assert (dataset.report.isolated, dataset.report.repeats, dataset.report.loops) == (
        ["5", "6"],
        1,
        1,
    )
    assert not {"class", "private"} & set(dataset.details)


def test_ids_that_differ_only_in_spelling_get_a_warning():
    assert "'7' and '007' count as two" in read(nodes=NODES.replace("007", "7")).report.warnings[-1]
    assert "'2' and '2.0' count as two" in read("from,to\n1,2.0\n2,3.0\n").report.warnings[-1]
    assert "'ann' and 'ann.' count as two" in read("from,to\nann,b\nb,ann.\n").report.warnings[-1]
    assert "count as two nodes" in read(EDGES + "ａｎｎ,bob\n").report.warnings[-1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"edges": ""}, "is empty"),
        ({"edges": "source,target\n"}, "no edges"),
        ({"edges": "a\nb\n"}, "one column"),
        ({"edges": EDGES + "ann,\n"}, "row 6: an end of the edge is missing"),
        ({"edges": EDGES + "Smith, Ann,bob\n"}, "row 6: there are more cells"),
        ({"edges": EDGES + '"ann,bob\n'}, "row 6: a quote is opened"),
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
def test_bad_input_gets_a_specific_error(options, message):
    with pytest.raises(UserError, match=message):
        read(**options)


def test_the_guesses_about_text_can_be_overridden():
    assert names(read("a:b\nb:c\n", delimiter=":")) == ["a", "b", "c"]
    assert "Łódź" in names(read("from,to\nŁódź,b\n".encode("cp1250"), encoding="cp1250"))
    assert names(read("from,to\nto,fro\n", header=False)) == ["to", "fro", "from"]
    counted_first = "3 5\n1 2\n2 3\n3 4\n4 1\n1 3\n"
    assert "`header`" in read(counted_first).report.warnings[0]
    assert (read(counted_first, header=True).report.edges, read(counted_first).report.edges) == (
        5,
        6,
    )

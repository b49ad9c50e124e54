"""Reading a file in many chunks gives the same result as reading it in one."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from graph_al import Project, UserError
from graph_al.data import disk_rows, relations
from graph_al.ingest import limits
from graph_al.ingest.graphs import edge_lists
from graph_al.ingest.tables import files, id_codes, parquet_and_frames
from graph_al.project.storage import graph_io
from tests.ingest.support import file, names, read

ENDS = np.random.default_rng(0).integers(40, size=(150, 2))
LATE = 120  # a row far below the first chunk

pytestmark = pytest.mark.usefixtures("folder")


@pytest.fixture
def shrink(monkeypatch):
    """Return a function that shrinks every chunk to a few dozen rows."""

    def call():
        monkeypatch.setattr(files, "CHUNK_BYTES", 250)
        monkeypatch.setattr(parquet_and_frames, "CHUNK_ROWS", 40)
        monkeypatch.setattr(
            edge_lists, "DictionaryEncoder", lambda _: id_codes.DictionaryEncoder(30)
        )
        monkeypatch.setattr(relations, "_CHUNK_SIZE", 7)
        monkeypatch.setattr(graph_io, "_CHUNK_SIZE", 7)
        monkeypatch.setattr(disk_rows, "_WINDOW_SIZE", 10)
        monkeypatch.setattr(disk_rows, "_WINDOWS_PER_PASS", 4)

    return call


def rows(form="{0},{1}", header="source,target", late=None):
    """Return `ENDS` as text, with the line `late` inserted far down.

    `form` is formatted with an edge's two ends, its number, and that number's parity.
    """
    lines = [form.format(*ends, number, number % 2) for number, ends in enumerate(ENDS)]
    lines[LATE:LATE] = [] if late is None else [late]
    return "\n".join([header] * bool(header) + lines) + "\n"


def outcome(*sources, **options):
    """Return what was read in a comparable form, with the report last, or the error message."""
    try:
        dataset = read(*sources, **options)
    except UserError as error:
        return str(error)
    graph = dataset.graph
    ends = [(rel.name, rel.directed, rel.ends.tolist()) for rel in graph.relations]
    weights = [rel.weights.tobytes() for rel in graph.relations if rel.weights is not None]
    values = [
        np.asarray(block.values).tobytes() for block in graph.blocks if block.kind == "matrix"
    ]
    pairs = np.transpose(graph.adjacency.nonzero()).tolist()
    return names(dataset), ends, weights, values, pairs, dataset.details.to_csv(), dataset.report


EDGE_LISTS = {
    "numbers": rows(),
    "text": rows("n{0},é{1}"),
    "no header": rows(header=""),
    "a count above": rows("{0} {1}", "40 150"),
    "a late word": rows(late="1,x"),
    "a late zero": rows(late="007,7"),
    "a late large number": rows(late="1,98765432101234"),
    "a blank row": rows(late=""),
    "the header again": rows(late="source,target"),
    "a comment": rows(late="# part two"),
    "a comment without a space": rows("{0} {1}", "", "#two"),
    "remarks": rows("{0} {1} # why", ""),
    "attributes": rows("{0} {1} {{'weight': {2}}}", ""),
    "padding": rows("{0}, {1}", "source, target"),
    "spaces": rows("{0} {1}", "", " 3   4"),
    "a short row among spaces": rows("{0} {1} {2}", "", "3  4"),
    "Markdown": rows("| {0} | {1} |", "| from | to |\n|---|---|"),
    "empty columns": rows("{0},{1},,", "source,target,,"),
    "Windows": rows("é{0},{1}").replace("\n", "\r\n").encode("utf-8-sig"),
    "old Macs": rows().replace("\n", "\r"),
    "a late accent": rows(late="zoë,1"),
    "backslashes": rows('"a \\"{0}\\" b",{1}'),
    "UTF-16": rows("上{0},{1}").encode("utf-16"),
    "quotes": rows('"a, ""{0}""","{1}"'),
    "line breaks": rows('{0},{1},"one\ntwo\n{2}"', "source,target,note"),
    "inches": rows('{0},{1},5" disk,"a\nb"', "source,target,item,note"),
    "weights with gaps": rows("{0},{1},{2}.5", "from,to,weight", "1,2,"),
    "decimal commas": rows("{0}\t{1}\t{2},5", "from\tto\tweight") + "1\t2\t1,234\n" * 50,
    "signs": rows("{0},{1},+", "from,to,sign") + "1,2,-\n" * 60,
    "weights and signs": rows("{0},{1},{2},-{3}", "from,to,weight,sign"),
    "times": rows("{0},{1},1700000{2:03}", ""),
    "words in third place": rows("{0},{1},w{2}", ""),
    "types": rows("{0},{1},t{3},{2}", "from,to,type,weight", "1,2, t0,3"),
}


@pytest.mark.parametrize("name", EDGE_LISTS)
def test_edge_lists(name, shrink):
    whole = outcome(EDGE_LISTS[name])
    assert sum(whole[-1].relations.values()) >= len(ENDS)
    shrink()
    assert outcome(EDGE_LISTS[name]) == whole


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (rows(late="1,"), f"row {LATE + 2}: an end of the edge is missing"),
        (rows(late="1,2,3"), f"row {LATE + 2}: there are more cells"),
        (rows() * 2 + "1,2,3\n", "row 303: there are more cells"),
        (rows() + '1,"2\n', "row 152: a quote is opened"),
        (rows("{0},{1},1", "from,to,weight", "1,2,x"), f"row {LATE + 2}: the weight 'x'"),
        (rows(late='1,"2\n3,4\n5,"6"'), f"row {LATE + 2}: a quote is opened"),
    ],
    ids=range(6),
)
def test_an_error_in_a_later_chunk_names_the_right_row(content, message, shrink):
    assert message in outcome(content)
    shrink()
    assert message in outcome(content)


@pytest.mark.parametrize("ends", [None, "user,film"])
@pytest.mark.parametrize("form", ["frame", "parquet", "text parquet", "gz", "npy", "columns"])
def test_other_forms_of_edges(form, ends, shrink):
    frame = pd.DataFrame({"from": ENDS[:, 0], "to": ENDS[:, 1], "weight": np.arange(len(ENDS))})
    frame.rename_axis("row").to_parquet("e.parquet")
    ("n" + frame[["from", "to"]].astype(str)).to_parquet("text.parquet", row_group_size=25)
    np.save("e.npy", ENDS)
    np.save("columns.npy", ENDS.T.astype(float))
    source = {
        "frame": frame,
        "parquet": Path("e.parquet"),
        "text parquet": Path("text.parquet"),
        "gz": file("e.csv.gz", gzip.compress(rows().encode())),
        "npy": Path("e.npy"),
        "columns": Path("columns.npy"),
    }[form]
    whole = outcome(source, ends=ends)
    assert sum(whole[-1].relations.values()) == len(ENDS)
    shrink()
    assert outcome(source, ends=ends) == whole


def test_tables_that_are_held_as_a_whole(shrink):
    nodes = "id,size,bio\n" + "".join(f'{n},{n}.5,"a\nb {n % 3}"\n' for n in range(40))
    matrix = "\n".join(",".join(map(str, row)) for row in np.eye(40, k=1, dtype=int))
    whole = outcome(matrix, nodes)
    assert (whole[-1].edges, whole[-1].nodes) == (39, 40)
    shrink()
    assert outcome(matrix, nodes) == whole


def test_a_column_that_fills_late_is_not_dropped_in_silence(shrink):
    shrink()
    assert f"row {LATE + 1}: there are more cells" in outcome(rows("{0},{1},", "", "1,2,5"))


def test_an_edge_list_may_have_more_cells_than_a_table_that_is_held(shrink, monkeypatch):
    monkeypatch.setattr(limits, "CELLS", limits.CELLS._replace(maximum=100))
    shrink()
    assert read(rows() * 3).report.relations == {"edges": 3 * len(ENDS)}


@pytest.mark.parametrize(("dtype", "order"), [("<f4", "C"), (">f8", "F"), ("i2", "C")])
def test_an_array_is_stored_and_follows_its_nodes_through_an_update(dtype, order, shrink):
    shrink()
    values = np.arange(1, 121).reshape(40, 3)
    np.save("f.npy", np.array(values, dtype, order=order))

    def table(ids):
        return file("nodes.csv", "\n".join(["id", *map(str, ids)]))

    def stored():
        return project._store.state().version.graph.blocks[0].values.tolist()

    links = file("edges.csv", "source,target\n1,2\n2,3\n")
    project = Project.create("p", edges=links, nodes=table(range(40)), features="f.npy")
    assert stored() == values.tolist()
    shuffled = np.random.default_rng(0).permutation(np.arange(1, 40))
    done = project.update(nodes=table(shuffled), edges=file("edges.csv", "3,2\n3,4\n4,5\n"))
    assert stored() == values[1:].tolist()
    assert (done.removed, done.edges_added, done.edges_removed) == (["0"], 2, 1)


def test_a_late_value_that_is_not_finite_is_refused(shrink):
    shrink()
    np.save("f.npy", np.where(np.arange(40) == 33, 1e300, 1)[:, None] * np.ones(3))
    assert "row 33, counted from 0, has a value" in outcome(rows(), features=Path("f.npy"))


def test_the_simple_graph_is_right_when_built_in_chunks(shrink):
    shrink()
    expected = np.zeros((40, 40))
    expected[ENDS[:, 0], ENDS[:, 1]] = expected[ENDS[:, 1], ENDS[:, 0]] = 1
    np.fill_diagonal(expected, 0)
    halves = [relations.Relation("", half) for half in np.split(ENDS, 2)]
    union = relations.simple_union(halves, 40)
    assert union.has_canonical_format and (union.toarray() == expected).all()
    assert len(relations.encode_edges(halves)) == expected.sum() / 2

"""Input that is too large is refused before any of it is parsed."""

import gzip
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

from graph_al import Project, UserError
from graph_al.ingest import limits
from graph_al.ingest.columns import labels
from graph_al.ingest.graphs import reader
from graph_al.ingest.tables import delimited, files
from tests.ingest.support import NUMBERED, file, read

pytestmark = pytest.mark.usefixtures("folder")


@pytest.fixture
def lower_limit(monkeypatch):
    def call(name, most):
        monkeypatch.setattr(limits, name, getattr(limits, name)._replace(maximum=most))

    return call


@pytest.fixture
def edges_stay_unread(monkeypatch):
    """Fail the test if edges are read."""
    monkeypatch.setattr(reader, "_read_edge_table", lambda *_: pytest.fail("the edges were read"))


def sparse_file(*shape):
    """Write a .npy of zeros as a sparse file, which takes no disk space."""
    np.lib.format.open_memmap("f.npy", "w+", np.int8, shape)
    return Path("f.npy")


@pytest.mark.usefixtures("edges_stay_unread")
def test_refusal_by_the_header_of_an_array():
    sp.save_npz("f.npz", sp.coo_array((4, 10**9)))
    market = "%%MatrixMarket matrix coordinate real general\n9000000 900 300000001\n1 1 1\n"
    for features, message in [
        (lambda: sparse_file(6_401, 200_000), "limit of 1,280,000,000 feature values"),
        (lambda: sparse_file(10_000_001), "limit of 10,000,000 nodes"),
        (lambda: [sparse_file(5_000_001, 128)] * 2, "The input is past the limit of 1,280,000,000"),
        (lambda: Path("f.npz"), "limit of 200,000 features"),
        (lambda: file("f.mtx", market), "limit of 300,000,000 feature values outside a .npy"),
    ]:
        with pytest.raises(UserError, match=message):
            read(NUMBERED, features=features())
    with pytest.raises(UserError, match="limit of 100,000,000 edge rows"):
        read([file("e.csv", NUMBERED), sparse_file(2, 100_000_001)])


@pytest.mark.usefixtures("edges_stay_unread")
def test_refusal_by_the_classes():
    with pytest.raises(UserError, match="limit of 1,000 classes"):
        read(classes=list(map(str, range(1001))))
    with pytest.raises(UserError, match="21 classes, is past the limit of 200,000,000 nodes times"):
        read(NUMBERED, features=sparse_file(10_000_000), classes=list(map(str, range(21))))


@pytest.mark.usefixtures("edges_stay_unread")
@pytest.mark.parametrize("row", ["1,2\n", '"1","2"\r\n', "1,2\r", '1,5" disk\n', '1,"a\nb"\n'])
def test_refusal_by_the_lines_of_a_table(row, lower_limit, monkeypatch):
    monkeypatch.delattr(delimited, "read_cells")
    for name in ("EDGES", "NODES", "LONG_ROWS"):
        lower_limit(name, 1_000)
    for options, message in [
        ({"edges": row * 1_300}, "1,000 edge rows"),
        ({"edges": [file("e.csv", row * 800)] * 2}, "The input is past the limit of 1,000 edge"),
        ({"nodes": row * 1_300}, "1,000 nodes"),
        ({"features": row * 1_300}, "1,000 rows"),
    ]:
        with pytest.raises(UserError, match=message):
            read(**options)
    lower_limit("CELLS", 1_000)
    with pytest.raises(UserError, match="1,000 cells"):
        read(nodes=row * 800)


@pytest.mark.parametrize("block", [97, 10_000])
def test_the_lines_of_one_cell_are_one_row(block, lower_limit, monkeypatch):
    monkeypatch.setattr(files, "CHUNK_BYTES", block)
    lower_limit("NODES", 100)
    nodes = "id,bio\n" + "".join(f'{node},"5"" disk{chr(10) * 20}"\n' for node in range(100))
    assert len(read(NUMBERED, nodes).graph) == 100


@pytest.mark.usefixtures("edges_stay_unread")
def test_refusal_by_the_metadata_of_parquet(lower_limit):
    pd.DataFrame({"id": range(4), "vector": [[0.5] * 30] * 4}).to_parquet("n.parquet")
    lower_limit("VALUES_IN_MEMORY", 100)
    with pytest.raises(UserError, match="100 feature values"):
        read(nodes=Path("n.parquet"))


@pytest.mark.usefixtures("edges_stay_unread")
def test_refusal_by_the_unpacked_size(lower_limit):
    lower_limit("EDGE_BYTES", 1_000)
    with pytest.raises(UserError, match="limit of 1,000 bytes"):
        read(file("e.gz", gzip.compress(b"1,2\n" * 1_000)))


def test_a_label_column_is_refused_at_the_first_class_too_many(monkeypatch):
    seen = []
    monkeypatch.setattr(labels, "match_key", lambda cell: seen.append(cell) or cell)
    nodes = "id,y\n" + "".join(f"{node},c{node}\n" for node in range(5_000))
    with pytest.raises(UserError, match="limit of 1,000 classes"):
        read(NUMBERED, nodes, label_column="y")
    assert len(seen) == 1_001


@pytest.mark.usefixtures("edges_stay_unread")
def test_refusal_by_the_start_of_a_long_label_column(monkeypatch):
    monkeypatch.setattr(files, "CHUNK_BYTES", 20_000)
    nodes = "id,y\n" + "".join(f"{node},c{node}\n" for node in range(5_000))
    with pytest.raises(UserError, match="limit of 1,000 classes"):
        read(NUMBERED, nodes, label_column="y")


def test_too_many_ids_end_the_reading_of_edges(lower_limit, monkeypatch):
    monkeypatch.setattr(files, "CHUNK_BYTES", 1_000)
    lower_limit("NODES", 100)
    with pytest.raises(UserError, match="limit of 100 nodes"):
        read("".join(f"{node},{node + 1}\n" for node in range(1_000)) + "1,\n")


def test_a_node_table_fits_beside_an_array_that_is_at_its_limit(lower_limit):
    lower_limit("VALUES", 12)
    assert read(NUMBERED, "id,age\n0,5\n1,7\n2,6\n3,9\n", sparse_file(4, 3)).report.features == 4


def leave_free(monkeypatch, free):
    usage = shutil.disk_usage(".")._replace(free=free)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)


@pytest.mark.usefixtures("edges_stay_unread")
def test_a_full_disk_is_found_by_the_headers(monkeypatch):
    leave_free(monkeypatch, 4 * 10**9)
    sources = {"edges": file("e.csv", NUMBERED), "features": sparse_file(10_000_000, 128)}
    with pytest.raises(UserError, match=r"needs at least [\d.]+ GB of disk, .* has 4\.0 GB free"):
        Project.create("p", **sources)
    assert sorted(map(str, Path().iterdir())) == ["e.csv", "f.npy"]


def test_a_full_disk_leaves_a_project_as_it_was(project, monkeypatch):
    before = set(Path().rglob("*"))
    leave_free(monkeypatch, 10_000)
    with pytest.raises(UserError, match="Make room"):
        project.update(edges="edges.csv")
    with pytest.raises(UserError, match="Make room"):
        Project.create("q", edges="edges.csv")
    assert set(Path().rglob("*")) - before <= {Path("p/update.lock")}

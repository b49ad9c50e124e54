import shutil
from types import SimpleNamespace

import numpy as np
import pytest

from graph_al import Graph, Relation, UserError
from graph_al.features import channel_builder
from graph_al.features.channels import channels_of
from graph_al.project.storage.channels import disk_needed, stored_channels
from graph_al.project.storage.row_file import DamagedError, RowFile

SIZE = 500
VALUES = np.arange(5000 * 3, dtype=np.int32).reshape(-1, 3) * 99_991


@pytest.fixture
def graph():
    rng = np.random.default_rng(0)
    edges = Relation("cites", rng.integers(SIZE, size=(2000, 2)))
    return Graph([edges], SIZE, rng.normal(size=(SIZE, 128)))


@pytest.fixture
def table(tmp_path):
    table = RowFile((tmp_path / "rows").open("w+b", 16), VALUES.shape, VALUES.dtype)
    table[slice(3000, 5000)], table[slice(0, 3000)] = VALUES[3000:], VALUES[:3000]
    return table


@pytest.mark.parametrize("rows", [[], [4999], [7, 8, 9], [4000, 3, 3, 4999, 0, 20, 2000, 2]])
def test_a_file_gives_the_rows_that_were_written(table, rows):
    np.testing.assert_array_equal(table[np.array(rows, int)], VALUES[rows])


def test_only_the_rows_that_are_read_are_checked(table, tmp_path):
    with (tmp_path / "rows").open("r+b") as file:
        length = file.seek(0, 2) // len(VALUES)
        file.seek(4000 * length)
        other = file.read(length)
        file.seek(2000 * length)
        file.write(other)
    np.testing.assert_array_equal(table[np.array([1999, 2001])], VALUES[[1999, 2001]])
    with pytest.raises(DamagedError):
        table[np.array([5, 2000])]


def test_stored_channels_are_those_in_memory(graph, tmp_path):
    nodes, held = np.array([499, 3, 3, 0, 250]), channels_of(graph, 2)
    stored_channels(tmp_path / "graph", lambda: graph, 2)
    stored = stored_channels(tmp_path / "graph", pytest.fail, 2)
    assert (stored.names, stored.homophily) == (held.names, held.homophily)
    np.testing.assert_array_equal(stored.rows(nodes), held.rows(nodes))
    np.testing.assert_array_equal(stored.wide_rows(nodes), held.wide_rows(nodes))
    assert not (stored.local_rows(nodes) != held.local_rows(nodes)).nnz


def test_the_disk_that_is_asked_for_suffices(graph, tmp_path):
    scratch = 2 * SIZE * len(stored_channels(tmp_path / "graph", lambda: graph, 1).owners)
    used = scratch + sum(path.stat().st_size for path in tmp_path.glob("*.rows"))
    assert 0.9 < used / disk_needed(SIZE, 2000, 128) <= 1


def test_a_lack_of_disk_is_said_before_the_work(graph, tmp_path, monkeypatch):
    free = disk_needed(SIZE, 2000, 128)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=free))
    with pytest.raises(UserError, match="Make room"):
        stored_channels(tmp_path / "graph", lambda: graph, 3)


def test_an_interrupted_build_leaves_no_table(graph, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(channel_builder, "community", interrupt)
    with pytest.raises(KeyboardInterrupt):
        stored_channels(tmp_path / "graph", lambda: graph, 1)
    assert {path.suffix for path in tmp_path.iterdir()} <= {".lock"}

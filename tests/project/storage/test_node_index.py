"""Tests that damage to the stored graph is reported, and that an update mends it."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote, urlsplit

import pytest

from graph_al import Project, UserError
from graph_al.project.storage.node_index import NodeIndex, sqlite_uri, write_index
from tests.town import TRUTH, first_labels, predicted_labels, stored_labels, tell

SPECIMEN = Path(__file__).parents[2] / "specimens" / "project-2"


def lose_row(path):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("DELETE FROM nodes WHERE rowid = 7")


def change_id(path):
    with closing(sqlite3.connect(path)) as connection:
        (row,) = connection.execute("SELECT kind || id FROM nodes WHERE rowid = 7").fetchone()
    data = path.read_bytes()
    end = data.rindex(row.encode()) + len(row.encode())
    path.write_bytes(data[: end - 1] + b"!" + data[end:])


@pytest.mark.parametrize(
    ("file", "damage"),
    [
        ("nodes.sqlite", lose_row),
        ("nodes.sqlite", change_id),
        ("nodes.sqlite", Path.unlink),
        ("ends-0.npy", Path.unlink),
    ],
)
def test_an_update_rebuilds_a_damaged_graph(project, file, damage):
    tell(project, first_labels(9))
    before = predicted_labels(project)
    damage(next(Path("p").rglob(file)))
    shutil.rmtree("p/derived")
    with pytest.raises(UserError, match="original files"):
        Project.open("p").predict()
    with pytest.raises(UserError, match="lacks `nodes`"):
        Project.open("p").update(edges="edges.csv")
    updated = Project.open("p").update(edges="edges.csv", nodes="nodes.csv")
    assert f"It had {len(TRUTH)} nodes" in updated.report.warnings[0]
    assert (predicted_labels(Project.open("p")), stored_labels()) == (before, first_labels(9))


@pytest.mark.parametrize("damage", [lose_row, change_id])
def test_an_index_without_a_checksum_is_checked_too(folder, damage):
    project = Project.open(shutil.copytree(SPECIMEN, "p"))
    project.export()
    damage(project._store.state().version.folder / "nodes.sqlite")
    with pytest.raises(UserError, match=r"nodes\.sqlite is damaged"):
        Project.open("p").export()


def test_many_lookups_switch_to_one_scan_and_find_the_same(tmp_path, monkeypatch):
    monkeypatch.setattr("graph_al.project.storage.node_index._MIN_BULK_KEYS", 2)
    rows = [("a", "1", "a:1", True), ("b", "1", "b:1", True), ("a", "2", None, True)]
    write_index(tmp_path, [*rows, ("c", "2", None, False), ("c", "3", None, False)])
    index = NodeIndex(tmp_path)
    assert [*map(index.find, ["2", "2", "3", "b:1"])] == [("a", "2"), ("a", "2"), None, ("b", "1")]
    with pytest.raises(UserError, match="could be any"):
        index.find("1")


def test_the_uri_of_a_windows_share_names_no_host():
    path = PureWindowsPath(r"\\server\share\50% #1?\nodes.sqlite")
    parts = urlsplit(sqlite_uri(path))
    assert (parts.netloc, unquote(parts.path)) == ("", str(path))


def test_a_folder_may_have_the_characters_of_a_uri(project):
    assert len(Project.open(shutil.move("p", "50% #1? é")).ask(2)) == 2

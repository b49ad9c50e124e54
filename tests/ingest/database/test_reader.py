"""Tests that a database's tables become kinds of node, and its foreign keys relations."""

from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp

from graph_al import Project, UserError
from graph_al.ingest.database import connection
from graph_al.ingest.dataset import Files
from tests.ingest.database.shop import SHOP, SHOP_EDGES, execute, read_database
from tests.ingest.support import edges_of, names
from tests.town import stored_labels


@pytest.fixture(autouse=True)
def shop(folder):
    execute(SHOP)


def test_tables_are_kinds_and_keys_are_relations():
    before = Path("shop.db").read_bytes()
    read = read_database(label_column="aisle_id")
    assert read.report.kinds == {"item": 4, "brand": 2, "basket": 2}
    assert edges_of(read) == SHOP_EDGES
    assert list(read.graph.relations[-1].attributes) == ["day"]
    assert read.answers == {0: ("Fruit",), 1: ("Tools",), 2: ("Fruit",)}
    assert read.layouts["item"].columns == ["price"]
    assert any("'aisle', 'log'" in note for note in read.report.notes)
    assert not read.report.warnings
    assert Path("shop.db").read_bytes() == before


def test_the_graph_does_not_depend_on_the_labels():
    execute("""
        CREATE UNIQUE INDEX placed ON item (id, aisle_id);
        CREATE TABLE stock (
            id INTEGER PRIMARY KEY, item_id INTEGER, place INTEGER REFERENCES aisle, count INTEGER,
            FOREIGN KEY (item_id, place) REFERENCES item (id, aisle_id));
        INSERT INTO stock VALUES (1, 1, 1, 7), (2, 2, 2, 9), (3, 3, 1, 8);
        CREATE TABLE shelf (item REFERENCES item, aisle_id REFERENCES aisle);
        INSERT INTO shelf SELECT id, aisle_id FROM item;
    """)
    first = read_database(label_column="item.AISLE_ID")
    execute("UPDATE item SET aisle_id = 3 - aisle_id; UPDATE stock SET place = 3 - place;")
    second = read_database(label_column="aisle_id")
    assert first.answers != second.answers and "aisle" not in first.report.kinds
    assert edges_of(first) == edges_of(second) and first.details.equals(second.details)
    for blocks in zip(first.graph.blocks, second.graph.blocks, strict=True):
        np.testing.assert_equal(*(sp.csr_array(block.values).toarray() for block in blocks))


@pytest.mark.parametrize(
    ("columns", "classes"),
    [
        ("id INTEGER PRIMARY KEY, note TEXT, title", ["Jazz (1)", "jazz (2)"]),
        ("id INTEGER PRIMARY KEY, note TEXT, other TEXT", ["new", "old"]),
        ("id TEXT PRIMARY KEY, note TEXT, other TEXT", ["1", "2"]),
    ],
)
def test_classes_are_named_by_the_table_that_the_label_refers_to(columns, classes):
    execute(f"""
        CREATE TABLE genre ({columns});
        CREATE TABLE song (id INTEGER PRIMARY KEY, genre REFERENCES genre);
        INSERT INTO genre VALUES (1, 'old', 'Jazz'), (2, 'new', 'jazz');
        INSERT INTO song VALUES (1, 1), (2, 2);
    """)
    assert read_database(target="song", label_column="genre").classes.names == classes


def test_ignored_columns_and_tables_give_no_edges():
    assert "item.aisle_id" in edges_of(read_database())
    read = read_database(ignore_column=["aisle_id", "line.*", "brand.founded"])
    assert list(edges_of(read)) == ["item.brand_code", "item.replaces"]
    assert read.layouts["brand"].columns == ["code"]


def test_dangling_keys_give_a_warning_and_no_edge_or_label():
    execute("""
        INSERT INTO item VALUES (5, 1, 9, 'gone', NULL);
        INSERT INTO line VALUES ('b', 1, 1, 1, NULL), ('c', NULL, 1, 1, NULL);
    """)
    read = read_database(label_column="aisle_id")
    assert edges_of(read) == SHOP_EDGES and len(read.answers) == 3
    keys = [text.split()[0] for text in read.report.warnings]
    assert keys == ["item.aisle_id", "item.brand_code", "line.shop+number"]
    (counts,) = (rows for rows in read.report.rows if rows.file == "line")
    assert (counts.total, counts.data) == (4, 2)


def test_names_are_quoted():
    execute("""
        CREATE TABLE "my ""best"" 100%; --" ("select" TEXT PRIMARY KEY, "a:b, 'c'" REAL,
            "up ?" TEXT REFERENCES "MY ""BEST"" 100%; --");
        INSERT INTO "my ""best"" 100%; --" VALUES ('p', 1, NULL), ('q', 2, 'p');
    """)
    read = read_database(target='my "best" 100%; --')
    assert list(edges_of(read).values()) == [[("q", "p")]]
    assert read.graph.blocks[0].values.tolist() == [[1], [2]]


def test_a_table_with_an_id_and_text_stays_a_kind_of_node():
    execute("""
        CREATE TABLE review (id INTEGER PRIMARY KEY, item REFERENCES item, brand REFERENCES brand,
            words TEXT);
        CREATE TABLE deal (id INTEGER PRIMARY KEY, item REFERENCES item, brand REFERENCES brand,
            role TEXT);
        INSERT INTO review VALUES (1, 1, 1, 'very good'), (2, 2, 1, 'not good');
        INSERT INTO deal VALUES (1, 1, 1, 'makes'), (2, 2, 1, 'sells'), (3, 3, 2, 'makes'),
            (4, 4, 2, 'sells');
    """)
    read = read_database()
    assert "review" in read.report.kinds and "deal" not in read.report.kinds
    assert edges_of(read)["deal: sells"] == [("2", "brand:1"), ("4", "brand:2")]


def test_only_the_target_needs_a_key():
    execute("""
        CREATE TABLE note (item REFERENCES item, stars, photo BLOB);
        INSERT INTO note VALUES (3, 5, x'00ff'), (3, 4, NULL);
    """)
    assert edges_of(read_database())["note.item"] == [("note:1", "3"), ("note:2", "3")]
    with pytest.raises(UserError, match=r"no primary key.*`id_column`"):
        read_database(target="note")
    assert names(read_database(target="note", id_column="stars"))[:2] == ["4", "5"]


def test_chunks_of_different_types_are_joined(monkeypatch):
    execute(r"UPDATE item SET price = '\N' WHERE id = 3")
    execute("INSERT INTO item (id, price) VALUES (5, 7)")
    monkeypatch.setattr(connection, "CHUNK_CELLS", 1)
    read = read_database(label_column="aisle_id")
    assert edges_of(read) == SHOP_EDGES
    np.testing.assert_equal(read.graph.blocks[0].values[:, 0], [1.5, 2.25, np.nan, np.nan, 7])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": None}, "Name the table.*'aisle', 'basket'"),
        ({"target": "items"}, "Did you mean 'item'"),
        ({"label_column": "aisle"}, "Did you mean 'aisle_id'"),
        ({"label_column": "id"}, "part of the ids"),
        ({"ignore_column": "item.cost"}, "Unknown column"),
        ({"target": "log", "id_column": "message"}, "no rows"),
        ({"database": "missing.db"}, "There is no file"),
        ({"database": "sqlite:///missing.db"}, "There is no file"),
        ({"database": __file__}, "not a database"),
        ({"edges": __file__}, "leave out `edges`"),
    ],
)
def test_mistakes_are_explained(options, message):
    with pytest.raises(UserError, match=message):
        read_database(**options)
    assert not Path("missing.db").exists()


def test_an_update_reads_the_database_again(run, monkeypatch):
    assert "Fruit" in run("init p --database shop.db --target item --label-column aisle_id")
    Project.open("p").tell(["4"], ["Tools"])
    execute("INSERT INTO item VALUES (0, 3, 2, 'x', 4); DELETE FROM line WHERE item_id = 1")
    monkeypatch.chdir("p")
    assert "Added 1 node ('0') and 2 edges" in run("update .")
    labels = {"0": "Tools", "1": "Fruit", "2": "Tools", "3": "Fruit", "4": "Tools"}
    assert stored_labels(".") == labels

    execute("ALTER TABLE item RENAME TO product", "../shop.db")
    run("update . --target product")
    assert stored_labels(".") == labels


def test_answers_do_not_pass_to_another_table():
    project = Project.create("p", database="shop.db", target="item", label_column="aisle_id")
    execute("CREATE TABLE other (id PRIMARY KEY, x); INSERT INTO other VALUES (1, 1), (2, 2)")
    assert project.update(target="other", label_column=[]).absent == 3
    assert stored_labels() == {}


def test_a_database_is_a_dataset():
    dataset = Files(database="shop.db", target="item", label_column="aisle_id").load()
    assert dataset.name == "shop" and dataset.targets[0].class_names == ["Fruit", "Tools"]

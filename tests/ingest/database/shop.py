"""Writes the shop, a small database whose label column is a foreign key."""

import sqlite3
from contextlib import closing

from graph_al.ingest.graph_builder import ingest_graph
from graph_al.ingest.sources import Sources

SHOP = """
CREATE TABLE aisle (id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE brand (id INTEGER PRIMARY KEY, code TEXT NOT NULL UNIQUE, founded INTEGER);
CREATE TABLE item (
    id INTEGER PRIMARY KEY, price NUMERIC, aisle_id INTEGER REFERENCES aisle (id),
    brand_code TEXT REFERENCES brand (code), replaces INTEGER REFERENCES item (id));
CREATE TABLE basket (shop TEXT, number INTEGER, paid REAL, PRIMARY KEY (shop, number));
CREATE TABLE line (
    shop TEXT, number INTEGER, item_id INTEGER REFERENCES item (id), amount INTEGER, day DATE,
    FOREIGN KEY (shop, number) REFERENCES basket (shop, number));
CREATE TABLE log (message TEXT);
INSERT INTO aisle VALUES (1, 'Fruit'), (2, 'Tools');
INSERT INTO brand VALUES (1, 'x', 1990), (2, 'y', 2001);
INSERT INTO item VALUES
    (1, 1.5, 1, 'x', NULL), (2, 2.25, 2, 'y', 1), (3, 4, 1, NULL, NULL), (4, NULL, NULL, 'y', 2);
INSERT INTO basket VALUES ('a/b', 1, 3.5), ('c', 1, 8);
INSERT INTO line VALUES ('a/b', 1, 1, 2, '2024-01-05'), ('c', 1, 3, 5, '2024-02-06');
"""
SHOP_EDGES = {
    "item.brand_code": [("1", "brand:1"), ("2", "brand:2"), ("4", "brand:2")],
    "item.replaces": [("2", "1"), ("4", "2")],
    "line": [("basket:a%2Fb/1", "1", 2), ("basket:c/1", "3", 5)],
}


def execute(script, path="shop.db"):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def read_database(database="shop.db", target="item", **options):
    return ingest_graph(Sources.of(database=database, target=target, **options))

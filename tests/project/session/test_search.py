"""Tests the search for nodes by their ids and words."""

import pandas as pd
import pytest

from graph_al import Project
from graph_al.project.session import search

_TEXTS = {
    "long": "the café near the old river in São Paulo is closed",
    "short": "Paulo, SAO",
    "prefix": "cafeteria",
    "cafe": "id",
    "cafe-2": "",
    "german": "Große Łódź",
    "greek": "Οδός Αθηνάς",
    "chinese": "我爱北京天安门",
    "hindi": "हिन्दी भाषा",
    "syntax": 'cats OR dogs NOT "fish" text:near',
}


def create(folder, texts):
    nodes = pd.DataFrame({"id": list(texts), "text": list(texts.values())})
    edges = pd.DataFrame({"source": nodes.id[1:].tolist(), "target": nodes.id[0]})
    return Project.create(folder / "p", nodes=nodes, edges=edges, classes=["a", "b"])


def find(session, text):
    return [row.node for row in session.review.search(text, 1, None).rows]


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    with create(tmp_path_factory.mktemp("search"), _TEXTS).session() as session:
        yield session


@pytest.mark.parametrize(
    ("text", "nodes"),
    [
        ("são paulo", ["short", "long"]),
        ("PAULO cafe\u0301", ["long"]),
        ("cafe", ["cafe", "cafe-2", "long", "prefix"]),
        ("lodz GROSSE", ["german"]),
        ("ΑΘΗΝΑΣ", ["greek"]),
        ("北京", ["chinese"]),
        ("京北", []),
        ("भाषा", ["hindi"]),
        ("cats OR river", []),
        ('NOT "dogs', ["syntax"]),
        ("text:near", ["syntax"]),
        *((odd, []) for odd in ("*", '"', "^ - ()", "%", "\0", "\ud800", " ")),
    ],
)
def test_words_match_in_any_order_and_are_never_syntax(session, text, nodes):
    assert find(session, text) == nodes


def test_the_index_is_rebuilt_after_damage_and_after_an_update(folder):
    project = create(folder, {"a": "red fox", "b": "blue whale"})
    with project.session() as session:
        assert find(session, "fox") == ["a"]
        (index,) = project.folder.glob("derived/*-search.sqlite")
        index.write_bytes(index.read_bytes()[:5000])
        assert find(session, "fox") == ["a"]
        project.update(nodes=pd.DataFrame({"id": ["a", "b"], "text": ["red deer", "blue fox"]}))
        assert find(session, "fox") == ["b"]


def test_a_cut_list_keeps_the_best_matches(folder, monkeypatch):
    monkeypatch.setattr(search, "MAX_MATCHES", 3)
    texts = {f"n{node}": "fox" + " and" * (20 - node) for node in range(20)}
    with create(folder, texts).session() as session:
        assert find(session, "fox") == ["n19", "n18", "n17"]

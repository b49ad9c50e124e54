"""Unicode forms of an id are one node, and the order of the files' rows changes nothing."""

import json

import numpy as np
import pandas as pd
import pytest

from graph_al import Project, UserError
from graph_al.ingest import ids
from graph_al.ingest.tables.table import TEXT
from tests.ingest.support import file, links, names, read
from tests.town import tell

pytestmark = pytest.mark.usefixtures("folder")

COMPOSED, DECOMPOSED = "zo\u00eb", "zoe\u0308"


def test_unicode_forms_are_one_node_with_the_node_tables_spelling():
    edges = f"from,to\nann,{COMPOSED}\n{DECOMPOSED},bob\n"
    assert links(read(edges)) == {f"ann {COMPOSED}", f"bob {COMPOSED}"}
    features = file("f.json", json.dumps({COMPOSED: ["a"], DECOMPOSED: ["b"], "ann": []}))
    ingested = read(edges, f"id\n{DECOMPOSED}\nann\nbob\n", features)
    assert names(ingested) == ["ann", "bob", DECOMPOSED] and not ingested.report.warnings
    assert ingested.graph.features.toarray()[2].tolist() == [1, 1]


def test_both_forms_in_one_table_are_a_repeated_row():
    assert names(read(None, f"id,a\n{DECOMPOSED},1\n{COMPOSED},1\n")) == [COMPOSED]
    with pytest.raises(UserError, match="comes twice"):
        read(None, f"id,a\n{DECOMPOSED},1\n{COMPOSED},2\n")


def chain(*nodes):
    return pd.DataFrame({"from": nodes[:-1], "to": nodes[1:]})


def answers(project):
    return dict(project.predict().query("source == 'given'")[["node", "label"]].to_numpy())


def test_an_update_in_the_other_form_keeps_ids_and_answers_even_after_an_absence():
    project = Project.create("p", edges=chain("ann", DECOMPOSED, "bob"), classes="x,y")
    tell(project, {COMPOSED: "x", "ann": "y"})
    assert project.update(edges=chain("ann", COMPOSED, "bob")).added == []
    project.update(edges=chain("ann", "bob"))
    assert project.update(edges=chain("ann", COMPOSED, "bob")).returned == 1
    assert answers(project) == {DECOMPOSED: "x", "ann": "y"}


def test_a_project_that_holds_both_forms_keeps_both(monkeypatch):
    edges = chain(COMPOSED, "ann", DECOMPOSED)
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(ids.IdSpellings, "unify", lambda self, nodes: nodes)
        project = Project.create("p", edges=edges, classes="x,y")
    tell(project, {COMPOSED: "x", DECOMPOSED: "y"})
    assert project.update(edges=edges, nodes=pd.DataFrame({"id": [COMPOSED]})).removed == []
    assert answers(project) == {COMPOSED: "x", DECOMPOSED: "y"}


@pytest.mark.parametrize(
    "pair",
    [("100000", "1e+05"), ("Жанна", "жанна"), ("Straße", "STRASSE"), ("a b", "a  b"), ("7", "7.0")],
)
def test_two_spellings_get_their_warning_among_many_ids(pair):
    many = [f"{start}{number}" for start in ("é", "Ж", "9") for number in range(11_000)]
    (warning,) = ids.warn_of_odd_ids(pd.Index([*many, *pair], dtype=TEXT))
    assert f"{pair[0]!r} and {pair[1]!r}" in warning
    assert not ids.warn_of_odd_ids(pd.Index(many, dtype=TEXT))


def shuffled_project(folder, seed):
    """Create a project from the same rows of nodes, edges and features, in an order by `seed`."""
    rng = np.random.default_rng(0)
    nodes = pd.DataFrame({"id": [f"{i * 7919 % 1000:x}g" for i in range(90)]})
    nodes["size"], nodes["team"] = rng.normal(size=90), rng.choice(list("abc"), 90)
    nodes["y"] = ["p", "q"] * 10 + [""] * 70
    everyone = [*nodes.id, *(f"other{i}" for i in range(30))]
    edges = pd.DataFrame(rng.choice(everyone, (500, 2)), columns=["from", "to"])
    edges["type"], edges["time"] = ["r", "s"] * 250, rng.integers(1.5e9, 1.6e9, 500)
    words = pd.DataFrame({"node": rng.choice(everyone, 150), "word": rng.integers(9, size=150)})
    nodes, edges, words = (rows.sample(frac=1, random_state=seed) for rows in (nodes, edges, words))
    array = rng.normal(size=(90, 3))[nodes.index]
    paths = [file(f"{i}.csv", rows.to_csv(index=False)) for i, rows in enumerate((nodes, edges))]
    features = [file("words.csv", words.to_csv(index=False)), array]
    project = Project.create(
        folder, nodes=paths[0], edges=paths[1], features=features, label_column="y"
    )
    return project, nodes.id.tolist(), features


def test_shuffled_rows_change_no_prediction_and_predict_keeps_the_tables_order():
    (first, _, _), (second, order, features) = (shuffled_project(f"p{i}", i) for i in (1, 2))
    expected = first.predict(probabilities=True).set_index("node").sort_index()
    for _ in range(2):
        frame = second.predict(probabilities=True)
        assert frame.node[:90].tolist() == order
        pd.testing.assert_frame_equal(frame.set_index("node").sort_index(), expected, atol=2e-3)
        second.update(features=features)  # the array's rows follow the table that is kept


def test_only_listed_asks_about_the_nodes_that_have_a_row():
    nodes = pd.DataFrame({"id": ["c", "a"], "size": [1, 2]})
    project = Project.create("p", edges=chain(*"abcd"), nodes=nodes, classes="x,y")
    assert any("2 of the 4 nodes" in n and "`only` listed" in n for n in project.report.notes)
    assert project.update(only="listed").report.targets == 2
    tell(project, {"a": "x"})
    assert project.predict().node.tolist() == ["c", "a"]
    assert project.update(only="").report.targets == 4
    with pytest.raises(UserError, match="Give `nodes`"):
        read(only="listed")

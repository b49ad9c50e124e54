"""Fitted encoders give new rows the same features as the rows that they were fitted on."""

import json
from dataclasses import fields

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

from graph_al import UserError
from graph_al.ingest import sentences
from graph_al.ingest.columns.feature_files import FeatureFileEncoder
from graph_al.ingest.columns.node_tables import read_node_table
from graph_al.ingest.columns.table_encoder import ColumnRoles, encode_table
from graph_al.ingest.ids import NO_IDS
from graph_al.ingest.sentences import zero_shot
from graph_al.ingest.sources import Sources
from tests.ingest.support import MATRIX, NUMBERED, file, read

pytestmark = pytest.mark.usefixtures("folder")

NODES = pd.DataFrame(
    {
        "id": range(4),
        "age": [31, None, 50, 8],
        "team": ["Red", "blue", "red ", "blue"],
        "bio": ["likes cats a lot", "likes dogs a lot", "", "keeps dogs and birds"],
        "place": ["0.5 1", "", "2 2.5", "3 0"],
        "joined": ["2020-01-01", "2020-02-01", "2021-01-01", "2022-01-01"],
    }
)
NEW = pd.DataFrame(
    {
        "place": ["", "7 8"],
        "bio": ["DOGS, dogs and ferrets", "nothing familiar"],
        "extra": [1, 2],
        "team": ["green", "BLUE"],
        "age": ["12", "old"],
        "joined": ["18 July 2020", ""],
    }
)


@pytest.fixture
def fake_model(monkeypatch):
    """Embed each text as its length and the length of the model's name."""
    monkeypatch.setattr(
        sentences, "embedded", lambda texts, model: np.array([[len(t), len(model)] for t in texts])
    )


def table(source):
    source = file("new.csv", source) if isinstance(source, str) else source
    return read_node_table(source, Sources(header=True), NO_IDS)


def fit(nodes=NODES, **options):
    return read(None, nodes, **options).table_encoders[""]


def dense(block):
    return (block.values.toarray() if sp.issparse(block.values) else block.values).tolist()


def layout(blocks):
    return [(block.name, block.kind, block.width) for block in blocks]


@pytest.mark.usefixtures("fake_model")
def test_the_fitted_table_gives_the_graphs_blocks():
    ingested = read(NUMBERED, NODES, embed="bio")
    blocks = ingested.table_encoders[""].transform(table(NODES))
    assert len(blocks) == 6 and layout(blocks) == layout(ingested.graph.blocks)
    for block, expected in zip(blocks, ingested.graph.blocks, strict=True):
        np.testing.assert_array_equal(dense(block), dense(expected))
        np.testing.assert_array_equal(block.nodes, expected.nodes)


def test_new_rows_get_the_fitted_columns_and_unseen_values_give_zeros():
    encoder, new = encode_table(table(NODES), ColumnRoles(range(1, 6))).encoder, table(NEW)
    assert encoder.categories[0].categories.tolist() == ["red", "blue"]
    assert encoder.texts[0].vocabulary.tolist() == ["a", "dogs", "likes", "lot"]
    numbers, categories, dates, words, vectors = encoder.transform(new)
    np.testing.assert_array_equal(numbers.values, [[12], [np.nan]])
    np.testing.assert_array_equal(dates.values, [[0.5], [np.nan]])  # days since the median
    assert "1 cell without a number" in new.notes[-1]
    assert dense(categories) == [[0, 0], [0, 1]]
    assert dense(words) == [[0, 1, 0, 0], [0, 0, 0, 0]]
    assert (dense(vectors), vectors.nodes.tolist()) == ([[7, 8]], [1])


@pytest.mark.usefixtures("fake_model")
def test_blank_rows_keep_every_blocks_width():
    encoder = fit(embed="bio")
    blank = encoder.transform(table("id,age,team,bio,place,joined\n9,,,,,\n"))
    assert layout(blank) == layout(encoder.transform(table(NODES)))
    assert [block.values.shape[0] for block in blank] == [1, 1, 1, 1, 0, 0]


@pytest.mark.usefixtures("fake_model")
def test_new_texts_are_embedded_by_the_fitted_model():
    block = fit(embed="bio", embed_model="tiny").transform(table(NEW))[-1]
    assert dense(block) == [[len(text), len("tiny")] for text in NEW.bio]


@pytest.mark.parametrize(
    ("new", "message"),
    [
        (NEW.rename(columns={"team": "teams"}), "lacks a column .* 'team'. Did you mean 'teams'"),
        (NEW.rename(columns={"extra": "age"}), "2 columns called 'age'"),
        (NEW.assign(place=["1 2 3", "4 5 6"]), "'place' .* list 2 numbers"),
        (NEW.assign(place=["here", "there"]), "'place' .* list 2 numbers"),
    ],
)
def test_a_table_that_does_not_fit_is_refused(new, message):
    with pytest.raises(UserError, match=message):
        fit().transform(table(new))


def test_counts_stay_counts_in_new_rows_that_are_dense_or_have_gaps():
    counts = pd.DataFrame(np.eye(14)).add_prefix("w")
    new = pd.DataFrame([[np.nan, *range(1, 14)]]).add_prefix("w")
    (block,) = fit(counts.assign(id=range(14))).transform(table(new))
    assert (block.kind, dense(block)) == ("counts", [[*range(14)]])


def test_the_fitted_decimal_mark_settles_an_ambiguous_number():
    encoder = fit("id;size\n0;1,5\n1;2,25\n")
    assert dense(encoder.transform(table('id,size\n7,"1,250"\n'))[0]) == [[1.25]]


def test_long_terms_are_told_apart_without_widening_the_vocabulary():
    first, second = "x" * 5_000 + "a", "x" * 5_000 + "b"
    cells = [first, first, second, second]
    encoder = fit(pd.DataFrame({"id": range(4), "tag": cells, "bio": cells}), text_column="bio")
    assert encoder.categories[0].categories.nbytes == encoder.texts[0].vocabulary.nbytes < 1_000
    new = [second, first + "c"]
    for block in encoder.transform(table(pd.DataFrame({"tag": new, "bio": new}))):
        assert dense(block) == [[0, 1], [0, 0]]


@pytest.mark.usefixtures("fake_model")
def test_encoders_hold_only_plain_values():
    ingested = read(NUMBERED, NODES, "node,word\n0,a\n0,b\n", embed="bio")
    groups = vars(ingested.table_encoders[""]).values()
    for encoder in (*sum(groups, ()), ingested.file_encoders[0][1]):
        for field in fields(encoder):
            value = getattr(encoder, field.name)
            assert value is None or np.asarray(value).dtype.kind in "Ubif"


def test_each_kind_of_node_has_its_encoder():
    tables = [file("user.csv", "id,age\nann,3\nbob,5\n"), file("item.csv", "id,price\nx,1\ny,2\n")]
    encoders = read("from,to\nann,x\nbob,y\n", tables, ends="user,item").table_encoders
    columns = {kind: encoder.measurements[0].column for kind, encoder in encoders.items()}
    assert columns == {"user": "age", "item": "price"}


def test_embedded_columns_are_recognised_by_kind_and_origin(monkeypatch, fake_model):
    ingested = read(NUMBERED, NODES, np.array(MATRIX), embed="bio", feature_kind="embedding")
    monkeypatch.setattr(zero_shot, "embedded", sentences.embedded)
    monkeypatch.setattr(
        zero_shot, "hints_from", lambda graph, blocks, vectors, steps: layout(blocks)
    )
    used = zero_shot.compute_class_hints(ingested.graph, ["a", "b"], "tiny", ingested.from_tables)
    assert used == [("bio (embedded)", "embedding", 2)]


def source(content, name):
    if isinstance(content, dict):
        return file(f"{name}.json", json.dumps(content))
    return file(f"{name}.csv", content) if isinstance(content, str) else np.array(content)


TOKENS = {0: ["b", "c"], 1: ["a"], 2: [], 3: ["c"]}
WIDE = "id,u,v\n0,1,2\n1,3,4\n2,5,6\n3,7,8\n"


@pytest.mark.parametrize(
    ("fitted", "new", "expected"),
    [
        (TOKENS, {"x": ["c", "unseen"], "y": []}, [[0, 0, 1], [0, 0, 0]]),
        (TOKENS, {"x": []}, [[0, 0, 0]]),
        (TOKENS, "node,word,count\nx,b,2\nx,unseen,5\n", [[0, 2, 0]]),
        ({0: [1, 2], 1: [3]}, {"x": [3, 3]}, [[0, 0, 1]]),  # alone, this looks like a vector
        (dict(enumerate(MATRIX)), {"x": [1, 2, 3]}, [[1, 2, 3]]),  # and this like ids
        ("id,tag\n0,a\n0,b\n1,a\n", "id,tag\nx,b\n", [[0, 1]]),  # and this like a wide table
        (WIDE, "v,extra,id,u\n2,9,x,1\n", [[1, 2]]),
        (MATRIX, [[4, 5, 6]], [[4, 5, 6]]),
    ],
)
def test_a_new_feature_file_gets_the_fitted_features(fitted, new, expected):
    ingested = read(NUMBERED, features=source(fitted, "fitted"), feature_kind="counts")
    ((_, encoder),) = ingested.file_encoders
    block = encoder.transform(source(new, "new"), NO_IDS, Sources()).block
    assert (layout([block]), dense(block)) == (layout(ingested.graph.blocks), expected)


@pytest.mark.parametrize(
    ("fitted", "new", "message"),
    [
        (WIDE, "id,u\nx,1\n", "lacks a column .* 'v'"),
        (MATRIX, [[1, 2]], "must have 3 numbers for each node"),
        (MATRIX, {"x": ["a", "b", "c"]}, "must have 3 numbers for each node"),
        (TOKENS, [[1, 0, 0]], "must list each node's features by name"),
        (TOKENS, "id\nx\n", "no features beside its ids"),
    ],
)
def test_a_feature_file_that_does_not_fit_is_refused(fitted, new, message):
    encoder = FeatureFileEncoder.fit(source(fitted, "fitted"), NO_IDS, Sources())
    with pytest.raises(UserError, match=message):
        encoder.transform(source(new, "new"), NO_IDS, Sources())

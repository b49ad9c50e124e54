"""Each column gets a type, which the report lists and `column_type` overrules."""

import numpy as np
import pandas as pd
import pytest

from graph_al import UserError
from tests.ingest.support import NUMBERED, read

pytestmark = pytest.mark.usefixtures("folder")


def read_column(cells, labels=None, **options):
    frame = pd.DataFrame({"id": range(len(cells)), "c": cells})
    if labels is not None:
        frame, options = frame.assign(y=labels), options | {"label_column": "y"}
    return read(None, frame, **options)


def heading(ingested):
    notes = ingested.report.notes
    return next(note.partition(": ")[0] for note in notes if note.endswith(": 'c'"))


def indicators(ingested):
    """Return the set of items in each row."""
    (encoder,) = ingested.table_encoders[""].lists
    return [set(encoder.categories[row > 0]) for row in ingested.graph.blocks[0].values.toarray()]


@pytest.mark.parametrize("gap", [r"\N", "NULL", "(null)", "<NA>", ".", "nil", "k.A.", "#DIV/0!"])
def test_words_for_a_gap_leave_a_column_numeric(gap):
    (block,) = read_column([gap, "1.5", "2", gap, "3", "4", gap, "5", "6"]).graph.blocks
    assert np.isnan(block.values.ravel()).tolist() == [True, False, False] * 3


@pytest.mark.parametrize(
    ("cells", "stated", "inferred", "overruled"),
    [
        ([10115, 80331] * 2, "category", "Numeric columns", "Categorical columns"),
        (["1", "low", "high", "2"] * 2, "number", "Categorical columns", "Numeric columns"),
        (["red car", "red van"] * 2, "text", "Categorical columns", "Text columns"),
        (["a,b", "b,c"] * 2, "list", "Categorical columns", "List columns"),
        (["1,2", "2,3"] * 2, "list", "Numeric columns", "List columns"),
        (["1 2 3", "2 3 4"], "number", "List columns", "Columns of vectors"),
        ([1.5e9, 1.6e9], "number", None, "Numeric columns"),
        ([1, 2], "ignore", "Numeric columns", "Ignored, as asked"),
    ],
)
def test_a_stated_type_overrules_the_inferred_one(cells, stated, inferred, overruled):
    assert inferred is None or heading(read_column(cells)) == inferred
    assert heading(read_column(cells, column_type={"c": stated})) == overruled


@pytest.mark.parametrize(
    ("stated", "message"),
    [
        ("c=numbr", "Did you mean 'number'"),
        ("number", "such as zip=category"),
        ("cc=number", "Unknown column 'cc'"),
        ("c=number", "holds no number"),
    ],
)
def test_a_wrong_stated_type_is_refused(stated, message):
    with pytest.raises(UserError, match=message):
        read_column(["a", "b"], column_type=stated)


@pytest.mark.parametrize(
    ("join", "separator"),
    [
        (";".join, None),
        (" | ".join, None),
        (str, None),
        (list, None),
        ("#".join, "#"),
        ("，".join, "，"),
        (", ".join, ","),
    ],
)
def test_the_items_of_a_list_become_features(join, separator):
    lists = [["sci-fi", "film noir"], ["film noir"], [], ["war", "sci-fi", "war"], ["war"]]
    ingested = read_column(list(map(join, lists)), list_separator=separator)
    assert indicators(ingested) == list(map(set, lists))
    assert ingested.graph.blocks[0].values.max() == 1


def test_lists_of_numbers_need_no_option_even_if_most_could_be_decimals():
    lists = [["1", "25"], ["25"], ["7", "1"]] * 5 + [["7", "25", "1"]]
    assert indicators(read_column(list(map(",".join, lists)))) == list(map(set, lists))


def test_the_separator_leaves_sentences_and_dates_alone():
    sentences = ["one thing that we said, and one more thing", "one thing that we did"]
    assert heading(read_column(sentences, list_separator=",")) == "Text columns"
    assert heading(read_column(["2020/1/5", "2020/2/5"], list_separator="/")) == "Date columns"


def test_categories_that_join_others_point_to_the_separator():
    assert "`list_separator` '+'" in read_column(["a+b", "a", "b"] * 2).report.warnings[0]


@pytest.mark.parametrize(
    "cells",
    [
        ["x", "Y"] * 5 + ["other", "typo"],
        ["x", "y"] + ["unknown"] * 10,
        ["x;y", "y", "x"] * 4,
    ],
)
def test_a_column_of_class_names_is_left_out_until_it_is_given_a_type(cells):
    ingested = read_column(cells, classes="x,y")
    assert "hold the classes" in heading(ingested)
    assert not ingested.graph.blocks and "c" not in ingested.details
    assert read_column(cells, classes="x,y", column_type="c=category").graph.blocks


def test_a_column_that_only_predicts_well_stays():
    assert read_column(["p", "q"] * 20, ["x", "y"] * 20).graph.blocks
    assert read_column([0, 1] * 19 + [1, 1], [0, 1] * 20).graph.blocks
    assert read_column([0, 1] * 20, classes="0,1").graph.blocks


def test_a_numeric_copy_of_the_labels_is_left_out():
    assert "hold the classes" in heading(read_column([0, 1] * 19 + [-1, None], [0, 1] * 20))


def test_a_row_of_totals_gets_a_warning_by_its_name_or_its_sums():
    for last in ("Total,,", "Insgesamt,10,8.5"):
        nodes = f"id,a,b\n0,1,2\n1,2,2\n2,3,2\n3,4,2.5\n{last}\n"
        assert any("row of totals" in text for text in read(NUMBERED, nodes).report.warnings)
    assert not read("from,to\ntotal,shell\n", "id,a\ntotal,1\nshell,2\n").report.warnings

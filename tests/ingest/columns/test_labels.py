"""The labels that a node table brings."""

import numpy as np
import pandas as pd
import pytest

from graph_al import UserError
from tests.ingest.support import NUMBERED, read

pytestmark = pytest.mark.usefixtures("folder")


def test_several_labels_from_one_column_or_from_many():
    expected = {0: ("a", "b"), 1: (), 3: ("b",)}
    one = read(NUMBERED, "id,y\n0,b; a\n1,none\n2,\n3,b\n", label_column=["y"], multilabel=True)
    many = read(NUMBERED, "id,a,b\n0,1,1\n1,0,0\n2,,\n3,0,1\n", label_column=["all"])
    assert one.answers == many.answers == expected
    for cells in ([["a", "b"], [], None, ["b"]], [[1, 1], [0, 0], None, [0, 1]]):
        table = pd.DataFrame({"id": range(4), "y": cells}).to_csv(index=False)
        assert (
            read(NUMBERED, table, label_column="y", multilabel=True, classes="a,b").answers
            == expected
        )


@pytest.mark.parametrize("word", ["unknown", "NA", "-1"])
def test_a_class_that_may_mean_no_label_is_kept_with_a_warning(word):
    nodes = f"id,y\n0,{word}\n1,a\n2,b\n3,{word}\n"
    kept = read(NUMBERED, nodes, label_column="y")
    assert len(kept.answers) == 4 and "`missing_label`" in kept.report.warnings[0]
    left_out = read(NUMBERED, nodes, label_column="y", missing_label=word.lower())
    assert (left_out.answers, left_out.report.warnings) == ({1: ("a",), 2: ("b",)}, [])


def test_labels_are_split_at_the_list_separator_alone():
    nodes = 'id,y\n0,"tea, iced#cake"\n1,cake\n2,"tea, iced"\n3,\\N\n'
    split = read(NUMBERED, nodes, label_column="y", multilabel=True, list_separator="#")
    assert split.answers == {0: ("cake", "tea, iced"), 1: ("cake",), 2: ("tea, iced",)}
    joined = read(NUMBERED, "id,y\n0,a/b\n1,b\n", label_column="y", multilabel=True)
    assert "`list_separator` '/'" in joined.report.warnings[0]


@pytest.mark.parametrize(
    "values", [np.arange(30) * 37, np.arange(300) % 15 / 4, np.arange(3e3) / 7]
)
def test_measurements_are_refused_as_labels(values):
    with pytest.raises(UserError, match="measurements, not classes"):
        read(None, pd.DataFrame({"id": range(len(values)), "y": values}), label_column="y")


@pytest.mark.parametrize(
    ("values", "stated"),
    [(np.arange(30), None), (np.arange(90) % 15 * 100, None), (np.arange(30) / 4, "y=category")],
)
def test_numbers_may_name_classes(values, stated):
    nodes = pd.DataFrame({"id": range(len(values)), "y": values})
    ingested = read(None, nodes, label_column="y", column_type=stated)
    assert len(ingested.classes.names) == len(set(values))

"""Sheets out and back: no typed answer is lost, and no prediction passes for one."""

from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from openpyxl.comments import Comment

from graph_al import Project, UserError
from graph_al.exchange.sheets import (
    add_sheet,
    stream_predictions,
    write_batch,
    write_predictions,
    write_votes,
)
from graph_al.project.reports import predictions
from tests.town import (
    CLASSES,
    TRUTH,
    fill_sheet,
    first_labels,
    read_rows,
    stored_labels,
    tell,
    write_rows,
)

HEADER = ("node", "label")


def edit(path, change):
    frame = pd.read_csv(path, dtype=str, keep_default_na=False).set_index("node")
    change(frame)
    frame.to_csv(path)


def assert_kept(project, path, reason):
    before = Path(path).read_bytes()
    for write in (write_batch, write_predictions)[: 1 + path.endswith(".csv")]:
        with pytest.raises(UserError, match=reason):
            write(project, path)
    assert Path(path).read_bytes() == before


def test_a_batch_goes_out_and_comes_back(project):
    tell(project, first_labels(3))
    questions = write_batch(project, "batch.csv", 4, annotator="first")
    rows = read_rows("batch.csv")
    assert list(rows[0]) == [
        *HEADER,
        "rank",
        "suggested",
        "confidence",
        "about",
        "age",
        "annotator",
    ]
    assert [(row["node"], [row["suggested"]]) for row in rows] == [
        (q.node, q.suggested) for q in questions
    ]
    fill_sheet("batch.csv", TRUTH, slice(3))
    done = add_sheet(project, "batch.csv")
    assert (done.added.labels, done.blank) == (3, 1)
    assert project.export().annotator.tolist() == [""] * 3 + ["first"] * 3


@pytest.mark.parametrize(
    "content",
    [
        b"node,label\nn1,sport\nn2,\nn5,trade\n",
        b"\xef\xbb\xbfNode;Label;confidence\r\nn1 ; Sport;0,5\r\n;;\r\nn2;;\r\nn5;TRADE;0,7\r\n",
        "My answers\n\nnote\tlabel\tnode\nsure\tsport\tn1\n\ttrade\tn5\n".encode("utf-16"),
        "node,label,note\nn1,sport,café\nn2\nn5,trade\nn1,sport\n".encode("utf-8-sig"),
        b'node,label,note\nn1,sport,"two\nlines"\nn5,trade,5" nail\n',
    ],
)
def test_a_sheet_however_it_was_saved(project, content):
    Path("sheet.csv").write_bytes(content)
    add_sheet(project, "sheet.csv")
    assert stored_labels() == {"n1": "sport", "n5": "trade"}


@pytest.mark.parametrize("closing", ['said "no"', 'a 5"'])
def test_a_stray_quote_swallows_no_answer(project, closing):
    Path("s.csv").write_text(f'node,label,note\nn0,arts,"unsure\nn1,sport,\nn2,trade,{closing}\n')
    with pytest.raises(UserError, match="row 2: a quote"):
        add_sheet(project, "s.csv")


def test_every_bad_row_is_named_and_nothing_is_added(project):
    rows = [
        ("n1", "sport"),
        ("", ""),
        ("n17x", "arts"),
        ("n2", "trde"),
        ("n1", "arts"),
        ("", "arts"),
    ]
    write_rows("s.csv", [HEADER, *rows])
    with pytest.raises(UserError) as refusal:
        add_sheet(project, "s.csv")
    for problem in (
        "row 4: Unknown node 'n17x'. The nearest is 'n17'.",
        "row 5: Unknown class 'trde'. Did you mean 'trade'?",
        "row 6: Node 'n1' is 'arts' here, but 'sport' in row 2",
        "row 7: The label 'arts' has no node",
    ):
        assert problem in str(refusal.value)
    assert stored_labels() == {}


def test_another_column_can_hold_the_answers(project):
    write_rows("s.csv", [("id", "label", "my guess"), ("n0", "trade", "arts")])
    add_sheet(project, "s.csv", label_column="My Guess")
    assert stored_labels() == {"n0": "arts"}


def test_all_tabs_of_answers_are_added_and_any_other_is_kept(project):
    write_batch(project, "b.xlsx", 2)
    book = openpyxl.load_workbook("b.xlsx")
    book.active["B2"] = "arts"
    for row in (HEADER, ("n119", "trade")):
        (book["copy"] if "copy" in book else book.create_sheet("copy")).append(row)
    book.save("b.xlsx")
    assert_kept(project, "b.xlsx", "answers that were not added")
    assert add_sheet(project, "b.xlsx").added.labels == 2
    book.create_sheet("ideas").append(["ask about n7"])
    book.save("ideas.xlsx")
    assert_kept(project, "ideas.xlsx", "the tab 'ideas'")
    write_batch(project, "b.xlsx", 2)


@pytest.mark.parametrize(
    ("column", "reason"),
    [
        ("label", "answers that were not added"),
        ("suggested", "typed in row 2"),
        ("about", "typed in row 2"),
        ("confidence", "typed in row 2"),
        ("note", "typed in row 2"),
        ("mine", "a column 'mine'"),
    ],
)
def test_a_sheet_with_anything_typed_in_it_is_kept(project, column, reason):
    tell(project, first_labels(3))
    (question,) = write_batch(project, "batch.csv", 1)
    typed = next(name for name in CLASSES if [name] != question.suggested)
    edit("batch.csv", lambda frame: frame.__setitem__(column, typed))
    assert_kept(project, "batch.csv", reason)


def test_a_sheet_is_replaced_once_its_answers_and_notes_are_in(project):
    write_batch(project, "batch.csv", 4)
    edit("batch.csv", lambda frame: frame.__setitem__(["label", "note"], ["arts", "unsure"]))
    add_sheet(project, "batch.csv")
    write_batch(project, "batch.csv", 4)
    assert not any(row["label"] for row in read_rows("batch.csv"))
    assert project.export().note.tolist() == ["unsure"] * 4


@pytest.mark.parametrize(
    ("change", "place"),
    [
        (lambda tab: setattr(tab["B3"], "comment", Comment("sport?", "")), "a comment"),
        (lambda tab: (tab.insert_rows(1), tab.cell(1, 1, "ask about n7")), "above the header"),
        (lambda tab: tab.parent.create_sheet("more").append(["n7", "sport"]), "the tab 'more'"),
        (lambda tab: tab.cell(3, 4, "sport"), "row 3, column 'suggested'"),
    ],
)
def test_add_names_what_it_did_not_read_and_the_file_is_kept(project, change, place):
    write_batch(project, "b.xlsx", 2)
    book = openpyxl.load_workbook("b.xlsx")
    book.active["B2"] = "arts"
    change(book.active)
    book.save("b.xlsx")
    done = add_sheet(project, "b.xlsx")
    assert done.added.labels == 1 and place in done.notes[0]
    assert_kept(project, "b.xlsx", place)


def test_an_answer_that_is_typed_again_after_a_correction_is_kept(project):
    write_rows("s.csv", [HEADER, ("n0", "arts"), ("n1", "sport")])
    add_sheet(project, "s.csv")
    tell(project, {"n0": "trade"})
    write_predictions(project, "all.csv")
    edit("all.csv", lambda frame: frame.update(pd.DataFrame({"label": {"n0": "arts"}})))
    assert_kept(project, "all.csv", "answers that were not added")
    write_batch(project, "s.csv")


def test_a_note_beside_an_unchanged_prediction_is_kept(project):
    tell(project, first_labels(3))
    write_predictions(project, "all.csv")
    edit("all.csv", lambda frame: frame.insert(3, "note", pd.Series({"n10": "odd"})))
    assert_kept(project, "all.csv", "row 12, column 'note'")


def test_the_answer_for_a_node_that_has_left_can_be_corrected(project):
    tell(project, first_labels(3))
    project.update(
        edges=pd.DataFrame({"from": ["n1"], "to": ["n2"]}), nodes=pd.DataFrame({"id": ["n1"]})
    )
    write_rows("s.csv", [HEADER, ("n0", "trade")])
    add_sheet(project, "s.csv")
    project.update(edges="edges.csv")
    assert stored_labels()["n0"] == "trade"


def test_the_users_own_tables_are_kept(project):
    write_rows("people.csv", [("id", "label", "phone"), ("n0", "", "123")])
    write_rows("wanted.csv", [("id", "label"), ("n0", "")])
    for path in ("nodes.csv", "people.csv", "wanted.csv"):
        assert_kept(project, path, "is not a sheet")


def test_only_changed_predictions_count_as_labels(project):
    tell(project, first_labels(3))
    for _ in range(2):
        write_predictions(project, "all.csv", probabilities=True)
    with pytest.raises(UserError, match="none of their labels was changed"):
        add_sheet(project, "all.csv")

    def correct(frame):
        frame.loc["n10", "label"], frame.loc["n11", "source"] = "arts", "checked"

    edit("all.csv", correct)
    assert_kept(project, "all.csv", "answers that were not added")
    # Meanwhile a given label is corrected, and the predictions move.
    tell(project, {"n0": "sport", "n1": "arts"})
    write_predictions(project, "later.csv")
    done = add_sheet(project, "all.csv")
    assert (done.added.labels, done.unchanged) == (2, 118)
    assert stored_labels() == {
        "n0": "sport",
        "n1": "arts",
        "n2": "trade",
        "n10": "arts",
        "n11": "trade",
    }
    write_predictions(project, "all.csv")


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_predictions_in_parts_are_those_made_at_once(project, monkeypatch, suffix):
    tell(project, {node: TRUTH[node] for node in ("n0", "n49", "n50", "n119")})
    whole = project.predict(probabilities=True)
    monkeypatch.setattr(predictions, "_CHUNK_CELLS", 50 * predictions._MIN_COLUMNS)
    assert stream_predictions(project, f"all{suffix}", True) == {"given": 4, "predicted": 116}
    read = {".csv": pd.read_csv, ".parquet": pd.read_parquet}[suffix](f"all{suffix}")
    pd.testing.assert_frame_equal(read, whole, atol=2e-4)
    with pytest.raises(UserError, match="none of their labels was changed"):
        add_sheet(project, f"all{suffix}")


def test_predictions_may_come_back_sorted_filtered_and_renamed(project):
    tell(project, first_labels(3))
    table = write_predictions(project, "all.parquet").sort_values("confidence")[:10]
    project.rename_class("arts", "culture")
    node = table.node[table.label != "trade"].iloc[0]
    table.assign(label=table.label.str.upper().where(table.node != node, "trade")).to_excel(
        "a.xlsx", index=False
    )
    assert add_sheet(project, "a.xlsx").added.labels == 1
    assert stored_labels()[node] == "trade"


def test_predictions_from_elsewhere_are_refused(project):
    write_rows("all.csv", [(*HEADER, "confidence", "source"), ("n0", "arts", 0.9, "predicted")])
    with pytest.raises(UserError, match="no record of"):
        add_sheet(project, "all.csv")


def test_exported_votes_rebuild_the_answers_in_a_new_project(project):
    tell(project, {"n0": "sport", "n1": None})
    tell(project, {"n0": "arts"})
    tell(project, {"n2": "trade"}, annotator="first")
    write_votes(project, "votes.csv")
    rows = read_rows("votes.csv")
    assert list(rows[0]) == [*HEADER, "annotator", "time"]
    assert [row["label"] for row in rows] == ["sport", "?", "arts", "trade"]
    add_sheet(Project.create("q", edges="edges.csv", classes=CLASSES), "votes.csv")
    assert stored_labels("q") == stored_labels()

"""The files in label_studio/ are exports of Label Studio 1.23.2, with scripted answers."""

import csv
import json
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from graph_al import Project
from graph_al.exchange.sheets import add_sheet, write_batch
from graph_al.utils.errors import UserError
from tests.town import TRUTH, first_labels, read_rows, stored_labels, tell, write_ring, write_rows

EXPORTS = Path(__file__).parent / "label_studio"
FORMATS = ["full.json", "min.json", "table.csv"]
IDS = ["007", "7", "1e5", "=1+1", "a,b", "n5", "n6", "n7", "n8", "n9"]
ODD = RND, DEALS, QUOTED, DOTTED = ["R&D <new>", "$5 deals", 'say "hi", ok', "v1.0"]
ONE, TWO = "label-studio-1", "label-studio-2"
NOTE = 'unsure, "really"\nsee café'
PAST, FUTURE = "2020-01-01T10:00:00.5Z", "2120-01-01T10:00:00Z"


def odd_project(multilabel=False, classes=ODD):
    write_ring(IDS)
    write_rows("nodes.csv", [("id", "cost in $.x"), *((id_, f"<b>$text {id_}") for id_ in IDS)])
    return Project.create(
        "p", edges="edges.csv", nodes="nodes.csv", classes=classes, multilabel=multilabel
    )


def last_votes(project):
    return [
        (vote.node[1], vote.answer, vote.annotator, vote.note)
        for vote in project.changes()[-1].votes
    ]


def single_votes(one=ONE, two=TWO, skips=False):
    return [
        ("007", (RND,), two, NOTE),
        ("007", (DEALS,), one, ""),
        ("7", (QUOTED,), one, ""),
        *[("1e5", None, two, "")] * skips,
        ("=1+1", (DEALS,), one, "typed in the browser"),
    ]


def tasks_in(path="tasks.json"):
    return json.loads(Path(path).read_text(encoding="utf-8"))


def export(*answers, control="label"):
    """Writes a full export. An answer is a task or node, its choices, an account and a time."""
    tasks = []
    for number, (task, choices, account, time) in enumerate(answers, 1):
        result = [{"from_name": control, "value": {"choices": choices}}] if choices else []
        annotation = {"id": number, "completed_by": account, "updated_at": time, "result": result}
        data = {"node": task} if isinstance(task, str) else task["data"]
        tasks.append({"id": number, "data": data, "annotations": [annotation]})
    Path("export.json").write_text(json.dumps(tasks))
    return "export.json"


def test_tasks_carry_the_suggestions_and_the_users_text(folder):
    project = odd_project()
    tell(project, dict(zip(IDS[6:], ODD, strict=True)))
    questions = write_batch(project, "tasks.json", 6)
    for task, question in zip(tasks_in(), questions, strict=True):
        assert task["data"]["node"] == question.node
        assert (
            task["data"]["text"] == f"node: {question.node}\ncost in $.x: <b>$text {question.node}"
        )
        (guess,) = task["predictions"]
        assert guess["result"][0]["value"] == {"choices": question.suggested}
        assert guess["score"] == question.confidence


@pytest.mark.parametrize(("multilabel", "choice"), [(False, "single"), (True, "multiple")])
def test_class_names_are_neither_markup_nor_variables_in_the_config(folder, multilabel, choice):
    write_batch(odd_project(multilabel), "tasks.json", 2)
    view = ElementTree.parse("tasks.xml").getroot()
    assert view.find("Choices").get("choice") == choice
    assert [tag.get("alias", tag.get("value")) for tag in view.iter("Choice")] == ODD
    assert re.findall(r"\$\w+", " ".join(tag.get("value", "") for tag in view.iter())) == ["$text"]


@pytest.mark.parametrize(("classes", "why"), [([], "none yet"), (["a\x01b", "c"], "control")])
def test_classes_that_cannot_be_offered_are_refused_before_a_draw(folder, classes, why):
    project = odd_project(classes=classes)
    with pytest.raises(UserError, match=why):
        write_batch(project, "tasks.json", 2)
    assert not project._store.state().history.batches


def test_an_audit_has_no_predictions(project, run):
    tell(project, first_labels(9))
    assert "tasks.xml" in run("next p --audit -n 5 --out tasks.json")
    assert [list(task) for task in tasks_in()] == [["data"]] * 5


@pytest.mark.parametrize("name", ["tasks.json", "tasks.xml"])
def test_only_unchanged_files_of_the_project_are_replaced(project, name):
    write_batch(project, "tasks.json", 2)
    write_batch(project, "tasks.json", 3)
    shutil.copy(EXPORTS / "single-full.json", name)
    before = [Path(name).read_bytes() for name in ("tasks.json", "tasks.xml")]
    with pytest.raises(UserError, match=f"{name} exists"):
        write_batch(project, "tasks.json", 4)
    assert [Path(name).read_bytes() for name in ("tasks.json", "tasks.xml")] == before


def test_a_csv_export_is_not_replaced(folder):
    project = odd_project()
    add_sheet(project, shutil.copy(EXPORTS / "single-table.csv", "batch.csv"))
    with pytest.raises(UserError, match="exists"):
        write_batch(project, "batch.csv", 2)


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize(
    ("kind", "names"),
    [("single", (ONE, TWO)), ("emails", ("first@example.org", "second@example.org"))],
)
def test_real_exports_give_votes_in_time_order(folder, kind, names, form):
    project = odd_project()
    assert add_sheet(project, EXPORTS / f"{kind}-{form}").blank == 2  # one of them has a draft
    assert last_votes(project) == single_votes(*names, skips=form == "full.json")


@pytest.mark.parametrize("form", FORMATS)
def test_real_multilabel_exports(folder, form):
    project = odd_project(multilabel=True, classes=[*ODD, "none"])
    add_sheet(project, EXPORTS / f"multi-{form}")
    answers = [answer for _, answer, *_ in last_votes(project) if answer is not None]
    assert answers == [(RND, QUOTED), (DEALS,), (), (DEALS, DOTTED)]


@pytest.mark.parametrize("form", FORMATS)
def test_the_same_answers_in_any_format_add_nothing(folder, form):
    project = odd_project()
    add_sheet(project, EXPORTS / "single-full.json")
    added = add_sheet(project, EXPORTS / f"single-{form}").added
    assert (added.number, added.known) == (None, 4 + (form == "full.json"))


def test_a_csv_export_that_a_spreadsheet_saved_again(folder):
    project, rows = odd_project(), read_rows(EXPORTS / "single-table.csv")
    for row in rows:
        row["node"] = {"007": "7", "=1+1": "2"}.get(row["node"], row["node"])
        row["label"] = row["label"].upper()
        if row["annotator"]:
            row |= {"annotator": f"{row['annotator']},0", "updated_at": "27.12.2026 13:49"}
    with Path("saved.csv").open("w", encoding="utf-8-sig", newline="") as file:
        header = [name.upper() for name in rows[0]]
        csv.writer(file, delimiter=";").writerows([header, *(row.values() for row in rows)])
    add_sheet(project, "saved.csv")
    assert last_votes(project) == single_votes()


def test_a_deleted_label_column_does_not_pass_for_no_class(folder):
    project, rows = odd_project(multilabel=True), read_rows(EXPORTS / "multi-table.csv")
    names = [name for name in rows[0] if name != "label"]
    write_rows("saved.csv", [names, *([row[name] for name in names] for row in rows)])
    with pytest.raises(UserError, match="no column label"):
        add_sheet(project, "saved.csv")


def test_a_renamed_class_still_reads(folder):
    project = odd_project(multilabel=True)
    project.rename_class(DEALS, "cheap")
    add_sheet(project, EXPORTS / "multi-table.csv")
    assert stored_labels()["=1+1"] == "cheap;v1.0"


def test_a_bad_task_refuses_all(project):
    path = export(("n0", ["arts"], 1, PAST), ("n1", ["spurt"], 1, PAST), ("x", ["arts"], 1, PAST))
    with pytest.raises(UserError, match=r"task 2: .*'spurt'.*\n.*task 3: Unknown node 'x'"):
        add_sheet(project, path)
    assert not stored_labels()


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ('{"nodes": [], "links": []}', "no export of Label Studio"),
        ("[1, 2]", "no export of Label Studio"),
        ('[{"data": {"node": "n0"', "Cannot read"),
        ('[{"id": 4, "data": {"node": "n0"}, "annotations": [1]}]', "task 4"),
        ('[{"data": {"image": "a.png"}}]', "no field node"),
        ('[{"data": {"node": "n0"}, "predictions": []}]', "has no answers"),
        ('[{"id": 4, "annotation_id": 1, "node": ""}]', "task 4: it names no node"),
        ("[]", "has no answers"),
    ],
)
def test_json_that_is_no_export(project, text, why):
    Path("other.json").write_text(text)
    with pytest.raises(UserError, match=why):
        add_sheet(project, "other.json")


def test_choices_under_another_name_do_not_pass_for_no_class(folder):
    project, path = odd_project(multilabel=True), export(("n5", [RND], 1, PAST), control="topic")
    with pytest.raises(UserError, match="topic"):
        add_sheet(project, path)
    add_sheet(project, path, label_column="topic")
    assert stored_labels() == {"n5": RND}


def test_choices_under_two_names_are_refused(folder):
    project, path = odd_project(multilabel=True), export(*[(n, [RND], 1, PAST) for n in IDS[5:7]])
    Path(path).write_text(Path(path).read_text().replace('"label"', '"topic"', 1))
    with pytest.raises(UserError, match="'topic'"):
        add_sheet(project, path)
    assert not stored_labels()


def test_a_taxonomy_is_refused_with_the_tag_to_use(project):
    path = Path(export(("n0", [["arts"]], 1, PAST)))
    path.write_text(path.read_text().replace("choices", "taxonomy"))
    with pytest.raises(UserError, match="Use Choices"):
        add_sheet(project, path)


def test_annotator_names_a_single_account(project):
    with pytest.raises(UserError, match="one person"):
        both = export(("n0", ["arts"], 1, PAST), ("n1", ["arts"], 2, PAST))
        add_sheet(project, both, annotator="ann")
    add_sheet(project, export(("n0", ["arts"], 1, PAST)), annotator="ann")
    assert last_votes(project) == [("n0", ("arts",), "ann", "")]


def test_a_batch_comes_back_under_its_annotator(project):
    write_batch(project, "tasks.json", 2, annotator="ann")
    one, two = tasks_in()
    path = export((one, ["arts"], 5, PAST), (two, ["arts"], 3, PAST), (two, ["sport"], 5, PAST))
    assert "'label-studio-5' for 'ann'" in add_sheet(project, path).notes[0]
    assert [name for _, _, name, _ in last_votes(project)] == ["ann", "label-studio-3", "ann"]
    assert not project._store.state().history.assignments


def test_a_batch_for_an_address_is_not_given_to_another(project):
    write_batch(project, "tasks.json", 1, annotator="first@example.org")
    add_sheet(project, export((tasks_in()[0], ["arts"], {"email": "second@example.org"}, PAST)))
    assert last_votes(project)[0][2] == "second@example.org"


@pytest.mark.parametrize("reviewer", ["ann", None])
def test_only_answers_to_a_recheck_are_rulings(project, reviewer):
    tell(project, first_labels(9), annotator="bob")
    old = ({"data": {"node": "n0", "drawn_for": "ann"}}, ["sport"], 1, PAST)
    add_sheet(project, export(old))
    write_batch(project, "tasks.json", 1, annotator=reviewer, recheck=True)
    (task,) = tasks_in()
    assert task["data"]["node"] == "n0"
    assert add_sheet(project, export(old)).added.number is None
    path = export(old, (task, [TRUTH["n0"]], 1, FUTURE))
    add_sheet(project, path)
    assert [vote.is_ruling for vote in project.changes()[-1].votes] == [True]
    assert add_sheet(project, path).added.number is None


def test_an_old_annotation_undoes_no_correction_but_an_edited_one_does(project):
    add_sheet(project, export(("n0", ["sport"], 1, PAST)))
    tell(project, {"n0": "arts"}, annotator=ONE)
    add_sheet(project, "export.json")
    assert stored_labels() == {"n0": "arts"}
    add_sheet(project, export(("n0", ["sport"], 1, FUTURE)))
    assert stored_labels() == {"n0": "sport"}

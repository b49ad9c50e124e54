import html
import re
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from graph_al import Project
from tests.town import CLASSES, TRUTH, first_labels, label_batch, read_rows, tell, write_town
from tests.web.support import served, site_of, visitor

_MANY = [*CLASSES, *(f"class {number}" for number in range(197))]
_SETS = {node: [label, "sport"][: 1 + (label == "arts")] for node, label in TRUTH.items()}
_PROGRAM = {"annotator": "gpt", "role": "model"}
# The options of the project, its answers, the options of `tell`, and a part of each sentence.
_CASES = {
    "no class": ({"classes": []}, {}, {}, ["no predictions", "unknown", "first nodes"]),
    "no answer": ({}, {}, {}, ["no predictions", "unknown", "first nodes"]),
    "one": ({}, first_labels(1), {}, ["until an audit", "no label, like 1 other", "19 more"]),
    "five": ({}, first_labels(5), {}, ["until an audit", "'trade' is the weakest", "15 more"]),
    "all": ({}, TRUTH, {}, ["Every node has a label", "None stands out", "Stop and download"]),
    "all skipped": ({}, dict.fromkeys(TRUTH), {}, ["cannot be measured", "unknown", "Stop:"]),
    "program": ({}, TRUTH, _PROGRAM, ["until an audit", "unknown", "no person has checked"]),
    "multi-label": (
        {"multilabel": True},
        {node: _SETS[node] for node in first_labels(45)},
        {},
        ["until an audit", "None stands out", "Audit 50"],
    ),
    "200 classes": (
        {"classes": _MANY},
        first_labels(30),
        {},
        ["until an audit", "like 196 other classes", "remaining 90 nodes"],
    ),
}


def sentences_of(page):
    return [html.unescape(text) for text in re.findall('class="sentence">(.*?)</p>', page)]


@pytest.mark.parametrize("case", _CASES)
def test_the_page_the_terminal_and_the_report_give_the_same_answers(folder, run, case):
    options, answers, by, expected = _CASES[case]
    write_town()
    options = {"classes": CLASSES} | options
    project = Project.create("p", edges="edges.csv", nodes="nodes.csv", **options)
    if answers:
        tell(project, answers, **by)
    with served(project) as link:
        page = visitor(link, "a").get("/progress").text
    sentences, terminal = sentences_of(page), run("status p --html status.html")
    for part, sentence in zip(expected, sentences, strict=True):
        assert part in sentence and sentence in terminal
    assert sentences_of(Path("status.html").read_text("utf-8")) == sentences
    assert page.count('class="main"') == (case != "all skipped")


def test_the_page_and_its_warnings_name_no_option(project):
    project.tell(["n0", "n1", "n2"], CLASSES, annotator="a")
    project.tell(["n0"], ["trade"], annotator="b")
    label_batch(project, TRUTH, 1, audit=True)
    options = "`|--|stratify|recheck"
    assert len([text for text in project.status().warnings if re.search(options, text)]) >= 2
    with served(project) as link:
        text = re.sub("<[^>]*>", " ", visitor(link, "a").get("/progress").text)
    assert "No audit has met" in text and "answers differ" in text
    assert not re.search(options, text)


def test_an_annotator_is_offered_neither_the_review_nor_the_download(project):
    tell(project, TRUTH, annotator="a")
    project.tell(["n0"], ["trade"], annotator="b")
    with served(project) as link:
        assert "Review the disputes</button>" in visitor(link, "a").get("/progress").text
        page = visitor(f"{site_of(link)}/join/{project.invite('b')}").get("/progress").text
    assert sentences_of(page)[2] == "Stop: every node has an answer." and "/review" not in page


def test_the_terminals_command_does_the_step(folder, run):
    write_town()
    project = Project.create("p", edges="edges.csv", nodes="nodes.csv", classes=[*CLASSES, "law"])
    tell(project, first_labels(30))
    audit, find = re.findall("Run: graph-al label (.*)", run("status p"))
    assert find == "next p --find=law" and "Wrote 20 nodes" in run(find)
    assert "50 nodes drawn at random" in run(audit, "--out", "audit.csv")
    project.end_audit()
    nodes = project.ask(30, audit=True, stratify=True, annotator="a")
    project.tell(nodes[:5], TRUTH, annotator="a")
    run(re.findall("Run: graph-al label (.*)", run("status p"))[-1], "--out", "rest.csv")
    assert [row["node"] for row in read_rows("rest.csv")] == nodes[5:]


def test_a_new_audit_is_offered_in_place_of_an_unfinished_earlier_one(project):
    tell(project, first_labels(30))
    project.ask(10, audit=True, annotator="a")
    project.configure(goal="balanced")
    with served(project) as link:
        page = visitor(link, "a").get("/progress").text
    assert "Start an audit</button>" in page and "Go on with" not in page


def test_the_one_button_leads_through_an_audit_to_the_download(enter, link, project):
    tell(project, first_labels(30))
    page = enter(link, bypass_csp=True)
    for text in ("Start an audit", "Go on with your audit"):
        page.goto("/progress")
        expect(page.locator("button.main")).to_have_text(text)
        page.locator("button.main").click()
        expect(page.locator(".notice")).to_contain_text("Audit: 50 to go")
    label_batch(project, TRUTH, 50, audit=True, annotator="a")
    page.goto("/progress")
    expect(page.locator(".curve")).to_contain_text("Number of labels")
    report = Axe().run(page)
    assert not report.violations_count, report.generate_report()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the result").click()
    assert len(Path(download.value.path()).read_text("utf-8").splitlines()) == 121

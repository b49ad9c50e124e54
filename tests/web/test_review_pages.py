"""The reviewer's pages in a real Chromium."""

from pathlib import Path

import pandas as pd
from playwright.sync_api import expect

from graph_al import Project
from tests.town import CLASSES, first_labels, predicted_labels, tell, write_town
from tests.web.browsing import node_on, press
from tests.web.support import served, site_of, votes


def test_a_second_reviewer_is_told_of_the_first_ruling(enter, link, project):
    first, second = enter(link, "a"), enter(link, "b")
    for page in (first, second):
        page.goto("/review/node?node=n0")
    first.keyboard.press("2")
    expect(first.locator("[data-saved]")).to_contain_text("Saved your ruling")
    second.get_by_label("Note").fill("I checked")
    second.get_by_role("button", name="trade").click()
    expect(second.get_by_role("alert")).to_contain_text("Not saved. a has ruled")
    expect(second.locator(".notice")).to_contain_text("a ruled sport")
    assert votes() == [["n0", "sport", "a"]]
    second.keyboard.press("3")
    expect(second.locator("[data-saved]")).to_contain_text("Saved your ruling")
    assert votes()[1:] == [["n0", "trade", "b"]] and project.export().note[1] == "I checked"


def test_one_ruling_of_a_sheet_is_withdrawn(enter, link, project):
    tell(project, first_labels(3), annotator="b")
    tell(project, {"n0": "sport", "n1": "trade"}, annotator="r", role="reviewer")
    page = enter(link)
    page.goto("/review/rulings")
    project.tell(["n1"], ["arts"], annotator="s", role="reviewer")
    page.get_by_role("button", name="Withdraw the ruling on n1").click()
    expect(page.locator("main")).to_contain_text("s has ruled on this node meanwhile")
    page.goto("/review/rulings")
    page.get_by_role("button", name="Withdraw the ruling on n0").click()
    expect(page.locator("main")).to_contain_text("The ruling on n0 is withdrawn")
    expect(page.locator("tbody .id")).to_have_text(["n1"])
    assert [predicted_labels(project)[node] for node in ("n0", "n1")] == ["arts", "arts"]


def test_a_multi_label_form_starts_from_the_label_or_else_the_prediction(enter, folder):
    write_town()
    project = Project.create("p", edges="edges.csv", classes=CLASSES, multilabel=True)
    tell(project, {node: [name] for node, name in first_labels(60).items()}, annotator="a")
    tell(project, {"n0": ["sport", "trade"], "n1": []}, annotator="r", role="reviewer")
    with served(project) as link:
        page = enter(link)
        for node, label in {"n0": ["sport", "trade"], "n1": [], "n62": ["trade"]}.items():
            page.goto(f"/review/node?node={node}")
            expect(page.locator(".choice:has(:checked) span")).to_have_text(label)


def test_a_nodes_page_shows_the_present_prediction(enter, link, project):
    tell(project, {"n0": "arts", "n1": "arts"})
    asked = project.ask(100)
    node = next(node for node in asked if int(node[1:]) % 3 == 1 and int(node[1:]) >= 60)
    page = enter(link)
    tell(project, first_labels(60))
    never_asked = next(f"n{n}" for n in range(60, 120) if f"n{n}" not in asked)
    predictions = project.predict().set_index("node")
    assert predictions.label[node] == "sport"
    for shown in (node, never_asked):
        page.goto(f"/review/node?node={shown}")
        label, confidence = predictions.loc[shown, ["label", "confidence"]]
        expect(page.locator(".suggestion")).to_contain_text(f"{label} {confidence:.0%}")


def test_a_ruling_leads_to_the_next_case_and_at_last_to_the_list(enter, link, project):
    tell(project, dict.fromkeys(["n0", "n1", "n2"], "arts"), annotator="b")
    tell(project, dict.fromkeys(["n0", "n1", "n2"], "sport"), annotator="c")
    page = enter(link)
    page.goto("/review")
    cases = page.locator("tbody .id").all_inner_texts()
    page.locator("tbody a").nth(1).click()
    page.wait_for_url("**/review/node?*")
    assert (press(page, "3"), node_on(page)) == (cases[1], cases[2])
    page.keyboard.press("3")
    expect(page.locator("tbody .id")).to_have_text([cases[0]])
    expect(page.locator("[data-saved]")).to_contain_text(f"Saved your ruling on {cases[2]}")


def test_a_ruling_returns_to_its_place_and_the_download_follows_the_filters(
    enter, link, project, run
):
    tell(project, first_labels(30))
    page = enter(link)
    page.goto("/review/predictions?name=trade&first=sure&page=2")
    page.locator("tbody a").nth(2).click()
    page.get_by_role("button", name="trade").click()
    expect(page.locator("main")).to_contain_text("Page 2; 29 in all")
    expect(page.locator("tbody a").nth(2)).to_be_focused()
    expect(page.get_by_label("Class")).to_have_value("trade")
    expect(page.get_by_label("First")).to_have_value("sure")

    def download():
        with page.expect_download() as started:
            page.get_by_role("link", name="Download these").click()
        return Path(started.value.path())

    everything = project.predict()
    run("predict p --class Trade --out trade.csv")
    assert download().read_bytes() == Path("trade.csv").read_bytes()
    assert pd.read_csv("trade.csv").node.tolist() == [*everything.node[everything.label == "trade"]]
    page.goto("/review/predictions?high=20")
    assert download().read_text("utf-8-sig").split() == ["node,label,confidence,source"]


def test_a_search_has_pages_and_a_ruling_returns_to_them(enter, link):
    page = enter(link)
    page.goto("/review/search")
    page.get_by_label("Id or words").fill("LOT líkes")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Next page").click()
    expect(page.locator("main")).to_contain_text("Page 2; 120 in all")
    page.locator("tbody a").last.click()
    page.get_by_role("button", name="sport").click()
    expect(page.locator("tbody tr").last).to_contain_text("sport")
    expect(page.locator("main")).to_contain_text("Page 2; 120 in all")


def test_an_open_tab_says_that_its_link_was_revoked(enter, link, project):
    page = enter(f"{site_of(link)}/join/{project.invite('b')}", name=None)
    project.revoke("b")
    page.keyboard.press("1")
    expect(page.get_by_role("alert")).to_contain_text("Not saved. Your link was revoked")
    page.reload()
    expect(page.locator("main")).to_contain_text("Your link was revoked")
    assert votes() == []

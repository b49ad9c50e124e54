"""The pages in a real Chromium."""

import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from graph_al import Project
from tests.town import TRUTH, first_labels, tell, write_town
from tests.web.browsing import node_on, press
from tests.web.support import served, votes

_KEYS = {"arts": "1", "sport": "2", "trade": "3"}


def test_labelling_by_keyboard_alone(enter, link, project):
    page = enter(link)
    one = press(page, "2")
    expect(page.locator("[data-saved]")).to_contain_text(f"Saved {one}: sport")
    two = press(page, "s")
    three = press(page, "n", *"s12", "Enter", "3")
    four = press(page, "c", *"food", "Enter")
    for expected in (four, three, two, one):
        press(page, "b")
        assert node_on(page) == expected
    press(page, "4")
    said = zip((one, two, three, four, one), ("sport", "?", "trade", "food", "food"), strict=True)
    assert votes() == [[*vote, "a"] for vote in said]
    assert project.export().note.tolist() == ["", "", "s12", "", ""]


def test_enter_takes_the_suggestion_which_answered_nodes_support(enter, project):
    tell(project, first_labels(45))
    with served(project) as link:
        page = enter(link)
        label = TRUTH[node_on(page)]
        expect(page.locator(".suggestion")).to_contain_text(label)
        assert page.locator("ul.nodes .class").all_inner_texts() == [f" {label}"] * 3
        assert page.locator("ol.nodes li").count() == page.locator(".neighbours .edge").count() > 0
        node = press(page, "Enter")
    assert votes()[-1] == [node, label, "a"]


def test_a_double_click_and_a_held_key_answer_one_node(enter, link):
    page = enter(link)
    node, box = node_on(page), page.get_by_role("button", name="arts").bounding_box()
    page.mouse.move(box["x"] + 9, box["y"] + 9)
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        expect(page.locator("h1 span")).not_to_have_text(node)
    node = node_on(page)
    for _ in range(2):
        page.keyboard.down("2")
        expect(page.locator("h1 span")).not_to_have_text(node)
    page.keyboard.up("2")
    press(page, "3")
    assert [label for _, label, _ in votes()] == ["arts", "sport", "trade"]


@pytest.mark.parametrize("is_received", [False, True])
def test_a_lost_connection_is_reported_and_loses_nothing(enter, link, is_received):
    def drop(route):
        if is_received:
            route.fetch()
        route.abort()

    page = enter(link)
    page.route("**/label?node=*", drop, times=1)
    page.get_by_label("Note").fill("kept")
    page.get_by_role("button", name="sport").click()
    expect(page.get_by_role("alert")).to_contain_text("Not saved")
    assert len(votes()) == is_received
    node = press(page, "2")
    expect(page.get_by_role("alert")).to_be_empty()
    assert votes() == [[node, "sport", "a"]] and Project.open("p").export().note[0] == "kept"


def test_hundreds_of_classes_and_several_labels(enter, folder):
    write_town(900)
    names = [f"topic {number}" for number in range(300)]
    with served(Project.create("p", edges="edges.csv", classes=names, multilabel=True)) as link:
        page = enter(link)
        page.keyboard.press("2")
        page.keyboard.type("/ic 29")
        expect(page.locator(".choice:visible")).to_have_count(12)  # with the ticked one
        node = press(page, *"9", "Enter", "Escape", "Enter")
    assert votes() == [[node, "topic 1;topic 299", "a"]]


def test_the_users_text_stays_text_and_its_columns_can_be_chosen(enter, folder):
    odd = '<img src=x onerror="alert(1)">{{ 7 * 7 }}&amp;'
    ids = [f"{odd} ?#/{number}" for number in range(3)]
    edges = pd.DataFrame({"source": ids[:2], "target": ids[1:], "type": odd})
    nodes = pd.DataFrame({"id": ids, odd: [f"{odd} a", odd, odd], "age": [30, 40, 50]})
    with served(Project.create("p", edges=edges, nodes=nodes, classes=[odd, "b"])) as link:
        page = enter(link)
        assert page.locator("dt").all_inner_texts() == [odd, "age"]
        page.get_by_text("Choose the columns").click()
        page.get_by_label("age", exact=True).uncheck()
        page.get_by_role("button", name="Show these").click()
        expect(page.locator("dt")).to_have_text([odd])
        page.get_by_label("Note").fill(odd)
        node = press(page, "Enter", "1")
        for path in ("/label", "/progress", "/review/predictions", "/review/search?text=onerror"):
            page.goto(path)
            assert odd in page.inner_text("main") and not page.locator("img[src=x]").count()
    assert node in ids and votes() == [[node, odd, "a"]]


def test_it_works_without_script(enter, link):
    page = enter(link, java_script_enabled=False)
    node = node_on(page)
    page.get_by_role("button", name="trade").click()
    page.wait_for_url("**/label?saved=*")
    assert votes() == [[node, "trade", "a"]]


def test_an_audit_a_search_and_a_ruling(enter, link, project):
    tell(project, first_labels(30))
    page = enter(link)
    page.get_by_role("link", name="Progress").click()
    page.get_by_text("Start an audit of your choice").click()
    page.get_by_label("Random nodes").fill("3")
    page.get_by_role("button", name="Draw the nodes").click()
    page.wait_for_url("**/label")
    for _ in range(3):
        press(page, _KEYS[TRUTH[node_on(page)]])
    page.get_by_role("link", name="See its result").click()
    expect(page.locator(".sentence").first).to_contain_text("probably between 29% and 100%")
    page.goto("/review/search?text=n29")
    page.locator("tbody a").first.click()
    page.get_by_role("button", name="arts").click()
    expect(page.locator("[data-saved]")).to_contain_text("Saved your ruling")
    assert project.export().iloc[-1][["node", "answered_as"]].tolist() == ["n29", "reviewer"]


@pytest.mark.parametrize(("scheme", "width"), [("light", 1200), ("dark", 360)])
def test_every_page_is_accessible_and_fits(enter, project, scheme, width):
    tell(project, first_labels(30) | {"n7": "trade"}, annotator="b")
    project.tell(["n0"], ["sport"], annotator="c", notes=["unsure"])
    project.tell(["n1"], ["arts"], annotator="c", role="reviewer")
    paths = ["/name", "/review/rulings", "/review/node?node=n1", "/join/wrong"]
    paths += ["/label", "/progress", "/review", "/review/search?text=ball", "/nowhere"]
    with served(project) as link:
        size = {"width": width, "height": 700}
        page = enter(link, color_scheme=scheme, viewport=size, bypass_csp=True)
        for path in (*paths, "/review/predictions", "/review/node?node=n0"):
            page.goto(path)
            page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
            report = Axe().run(page)
            assert not report.violations_count, f"{path}: {report.generate_report()}"
            assert page.evaluate("document.documentElement.scrollWidth") <= width, path


@pytest.mark.slow
def test_the_demo_shows_a_digit_whose_key_is_its_class(enter, folder):
    with served(Project.demo(folder / "p")) as link:
        page = enter(link)
        assert len(page.locator("dd.picture").inner_text().splitlines()) == 8
        node = press(page, "0")
    assert votes() == [[int(node), "0", "a"]]
    assert Project.demo(folder / "p").status().labelled == 1

"""In a real Chromium, an answer goes to the node, class and person on the screen."""

import base64
from urllib.parse import urlsplit

import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from graph_al import Project
from graph_al.web.pictures import Pictures
from tests.town import CLASSES, first_labels, tell, write_town
from tests.web.browsing import PHONE, node_on, press
from tests.web.support import served, votes

_GIF = base64.b64decode("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7")
_TOPICS = [f"topic {number}" for number in range(200)]


def hold_request(page, pattern):
    """Keep the next matching request from leaving. Return a function that lets it go."""
    held = []
    page.route(pattern, lambda route: held.append(route), times=1)

    def release():
        while not held:
            page.wait_for_timeout(10)
        held[0].continue_()

    return release


def button_places(page):
    """Return where the classes and Skip lie on the page."""
    return page.locator(".choice, [name=skip]").evaluate_all(
        "all => all.map(e => e.getBoundingClientRect()).map(box => [box.x, box.y + scrollY])"
    )


def small_project(cells, classes=("a", "b"), **options):
    """Create a project of a ring, whose node table has these columns."""
    nodes = pd.DataFrame(cells).rename_axis("id").reset_index()
    edges = pd.DataFrame({"source": nodes.id, "target": (nodes.id + 1) % len(nodes)})
    return Project.create("p", edges=edges, nodes=nodes, classes=list(classes), **options)


@pytest.mark.parametrize("by_mouse", [False, True])
def test_an_answer_while_going_back_is_ignored(enter, link, by_mouse):
    page = enter(link)
    first = press(page, "1")
    release = hold_request(page, "**/label?node=*")
    if by_mouse:
        page.get_by_role("link", name="Back").click()
        page.get_by_role("button", name="sport").click()
    else:
        page.keyboard.type("b2")
    release()
    expect(page.locator("h1 span")).to_have_text(first)
    assert votes() == [[first, "arts", "a"]]
    press(page, "3")
    assert votes()[1:] == [[first, "trade", "a"]]


def test_a_note_that_is_begun_while_saving_is_not_taken_for_shortcuts(enter, link):
    page = enter(link)
    first, release = node_on(page), hold_request(page, "**/label?node=*")
    page.keyboard.type("1n")
    release()
    expect(page.get_by_label("Note")).to_be_focused()
    page.keyboard.type("s2")
    expect(page.get_by_label("Note")).to_have_value("s2")
    assert votes() == [[first, "arts", "a"]]


@pytest.mark.parametrize("device", [{}, PHONE], ids=["desktop", "phone"])
def test_no_notice_moves_the_buttons(enter, link, project, device):
    project.rename_class("arts", "the fine and the applied arts of every kind")
    tell(project, {node: name for node, name in first_labels(30).items() if name != "arts"})
    page = enter(link, **device)
    places = button_places(page)
    page.route("**/label?node=*", lambda route: route.abort(), times=1)
    page.keyboard.press("1")
    expect(page.get_by_role("alert")).to_contain_text("Not saved")
    assert button_places(page) == places
    for key in "1b1":
        press(page, key)
        assert button_places(page) == places
    page.request.post("/audit", form={"count": 1})
    page.goto("/label")
    expect(page.locator(".notice")).to_contain_text("1 to go")
    assert button_places(page) == places
    press(page, "2")
    expect(page.locator(".notice")).to_contain_text("is done")
    assert button_places(page) == places
    page.get_by_role("button", name="Hide").click()
    expect(page.locator(".notice")).to_have_count(0)
    assert button_places(page) == places


def test_a_name_from_another_window_does_not_sign_this_ones_answer(enter, link):
    page = enter(link)
    other = page.context.new_page()
    other.goto("/name")
    other.get_by_label("Name").fill("b")
    other.keyboard.press("Enter")
    other.wait_for_url("**/label")
    page.keyboard.press("1")
    expect(page.get_by_role("alert")).to_contain_text("Not saved. This page is for a")
    assert votes() == []
    page.reload()
    expect(page.locator(".who")).to_have_text("b")
    node = press(page, "1")
    assert votes() == [[node, "arts", "b"]]


def test_a_page_cannot_answer_for_the_next_project_on_its_port(enter, project):
    other = Project.create("q", edges="edges.csv", classes=CLASSES)
    with served(project) as link:
        page = enter(link)
    with served(other, port=urlsplit(link).port) as other_link:
        page.request.get(other_link)
        assert page.request.post("/name", form={"name": "a"}).url.endswith("/label")
        page.keyboard.press("1")
        expect(page.get_by_role("alert")).to_contain_text("Not saved. This page is from another")
    assert votes("p") == votes("q") == []


def test_all_that_save_stores_is_in_view(enter, folder):
    write_town()
    project = Project.create("p", edges="edges.csv", classes=_TOPICS[:40], multilabel=True)
    project.tell([f"n{node}" for node in range(30)], [["topic 3", "topic 38"]] * 30)
    with served(project) as link:
        page = enter(link)
        page.keyboard.type("/topic 25")
        page.keyboard.press("Enter")
        page.keyboard.press("Escape")
        page.keyboard.press("1")
        expect(page.locator(".choice:has(:checked)")).to_have_count(4)
        for choice in page.locator(".choice:has(:checked)").all():
            expect(choice).to_be_in_viewport()
        saves = "Saves: topic 0; topic 3; topic 25; topic 38"
        expect(page.locator("[data-ticked]")).to_have_text(saves)
        node = press(page, "Enter")
    assert votes()[-1] == [node, "topic 0;topic 3;topic 25;topic 38", "a"]


@pytest.mark.parametrize("names", ["0123456789", "54321"])
def test_each_digit_answers_its_class(enter, folder, names):
    write_town()
    with served(Project.create("p", edges="edges.csv", classes=list(names))) as link:
        page = enter(link)
        for digit in names:
            press(page, digit)
    assert [label for _, label, _ in votes()] == list(names)


def test_a_note_waits_for_its_node(enter, link, project):
    page = enter(link)
    press(page, "1")
    second = press(page, "n", *"unsure", "Escape", "b")
    expect(page.locator("[data-saved]")).to_contain_text("Your note is kept")
    expect(page.get_by_label("Note")).to_have_value("")
    page.get_by_label("Note").fill("later")
    page.get_by_role("link", name="Continue").click()
    expect(page.locator("h1 span")).to_have_text(second)
    page.reload()
    press(page, "2")
    expect(page.get_by_label("Note")).to_have_value("")
    for _ in range(2):
        press(page, "b")
    press(page, "3")
    assert project.export().note.tolist() == ["", "unsure", "later"]


def test_the_keys_work_on_other_layouts(enter, folder):
    write_town()
    with served(Project.create("p", edges="edges.csv", classes=_TOPICS[:24])) as link:
        page = enter(link)
        keyboard = page.context.new_cdp_session(page)

        def strike(key, code):
            keyboard.send("Input.dispatchKeyEvent", {"type": "keyDown", "key": key, "code": code})

        presses = [
            ("é", "Digit2", "topic 1"),  # French
            ("a", "KeyQ", "topic 20"),
            ("й", "KeyQ", "topic 10"),  # Russian
            ("ы", "KeyS", "?"),
            ("ς", "KeyW", "topic 11"),  # Greek
            (";", "KeyQ", "topic 10"),
        ]
        for key, code, _ in presses:
            node = node_on(page)
            strike(key, code)
            expect(page.locator("h1 span")).not_to_have_text(node)
        strike("и", "KeyB")
        expect(page.locator("h1 span")).to_have_text(node)
        strike("/", "Digit7")  # German
        expect(page.get_by_label("Filter")).to_be_focused()
    assert [label for _, label, _ in votes()] == [label for _, _, label in presses]


def test_links_pictures_and_right_to_left_values(enter, folder):
    (folder / "pictures").mkdir()
    for path in ("pictures/a b.gif", "outside.gif"):
        (folder / path).write_bytes(_GIF)
    photos = ["a b.gif", "../outside.gif", "https://example.org/a.gif"]
    cells = {"site": "see https://example.org/a_(b)?c=1&d, or javascript:alert(1)", "photo": photos}
    project = small_project(cells | {"short": "שלום", "long": "שלום עולם " * 30})
    with served(project, pictures=Pictures(("photo",), folder / "pictures")) as link:
        page = enter(link)
        page.goto("/label?node=0")
        expect(page.locator("dd a")).to_have_attribute("href", "https://example.org/a_(b)?c=1&d")
        expect(page.get_by_alt_text("a b.gif")).to_have_js_property("naturalWidth", 1)
        right_ends = page.locator("dd:dir(rtl)").evaluate_all(
            """all => all.map(cell => {
              const range = new Range();
              range.selectNodeContents(cell);
              return Math.round(range.getBoundingClientRect().right);
            })"""
        )
        assert len(right_ends) == 2 and len(set(right_ends)) == 1
        for node in (1, 2):
            page.goto(f"/label?node={node}")
            expect(page.locator("dl")).to_contain_text(photos[node])
            assert not page.locator("dl img").count()


def test_addresses_are_fetched_as_pictures_if_the_owner_asks(browser, folder):
    project = small_project({"photo": ["https://pictures.invalid/a.gif"] * 3})
    pictures = Pictures(("photo",), fetch=True)
    with served(project, pictures=pictures) as link, browser.new_page() as page:
        page.route("https://pictures.invalid/*", lambda route: route.fulfill(body=_GIF))
        page.goto(link)
        page.get_by_label("Name").fill("a")
        page.keyboard.press("Enter")
        expect(page.locator("dl img")).to_have_js_property("naturalWidth", 1)


@pytest.mark.parametrize("multilabel", [False, True])
def test_a_phone_shows_a_long_text_the_likeliest_classes_and_the_buttons(enter, folder, multilabel):
    texts = [f"story {node} " + "and so it went on " * 400 for node in range(40)]
    project = small_project({"text": texts}, _TOPICS, multilabel=multilabel)
    project.tell(range(30), ["topic 199"] * 24 + ["topic 150"] * 6)
    with served(project) as link:
        page = enter(link, **PHONE, bypass_csp=True)
        expect(page.locator("dd").first).to_be_in_viewport()
        for name in ("topic 199", "topic 150"):
            expect(page.locator(".choice", has_text=name)).to_be_in_viewport(ratio=1)
        button = page.get_by_role("button", name="Save" if multilabel else "Skip")
        expect(button).to_be_in_viewport(ratio=1)
        report = Axe().run(page)
        assert not report.violations_count, report.generate_report()

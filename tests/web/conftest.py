import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.web.support import served, site_of

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    named = os.environ.get("GRAPH_AL_BROWSER")
    names = [named] if named else ["chromium", "chromium-browser", "google-chrome"]
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        if named:
            pytest.fail("GRAPH_AL_BROWSER names no program")
        pytest.skip("no Chromium is on the PATH, and GRAPH_AL_BROWSER names none")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=_QUIET)


@pytest.fixture
def enter(browser):
    """Give a name after opening the owner's link. No page may fail, or fetch elsewhere."""
    problems, contexts = [], []

    def page_at(link, name="a", **options):
        address = site_of(link)
        contexts.append(browser.new_context(base_url=address, **options))
        page = contexts[-1].new_page()
        page.on("pageerror", problems.append)
        page.on("dialog", problems.append)
        page.on("request", lambda sent: sent.url.startswith(address) or problems.append(sent.url))
        page.goto(link)
        if name:
            page.get_by_label("Name").fill(name)
            page.keyboard.press("Enter")
        page.wait_for_url("**/label")
        return page

    yield page_at
    for context in contexts:
        context.close()
    assert problems == []


@pytest.fixture
def link(project):
    with served(project) as owner_link:
        yield owner_link

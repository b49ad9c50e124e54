"""These helpers drive the pages in a browser."""

from playwright.sync_api import expect

expect.set_options(timeout=30_000)

PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}


def node_on(page):
    return page.locator("h1 span").text_content()


def press(page, *keys):
    """Press keys, of which the last leads to another node, and return the node that was left."""
    node = node_on(page)
    for key in keys:
        page.keyboard.press(key)
    expect(page.locator("h1 span")).not_to_have_text(node)
    page.wait_for_load_state()
    return node

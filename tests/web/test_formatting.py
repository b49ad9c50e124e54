"""The classes' shortcuts, and the links in a text."""

import re

import pytest

from graph_al.web.filters import with_links
from graph_al.web.shortcuts import assign_keys


@pytest.mark.parametrize(
    ("names", "keys"),
    [
        (["cat", "dog", "3D print"], "123"),
        (["5 stars", "4 stars", "1 star", "unrated"], "5412"),
        (["2.0", "01", "0"], "210"),
        (["-1", "0", "1", "10", "2.5"], "q01we"),
        (["1 cat", "1 dog", "other"], "qw2"),
        ([*"ABCDEFGHIJKLMN"], "1234567890klmq"),
    ],
)
def test_a_key_never_contradicts_a_name(names, keys):
    assert "".join(assign_keys(names).values()) == keys


@pytest.mark.parametrize(
    ("text", "addresses"),
    [
        (
            "(see HTTP://a.org/b). Or https://c.org/d_(e)!",
            ["HTTP://a.org/b", "https://c.org/d_(e)"],
        ),
        ('https://a.org/"onclick="x <b>', ["https://a.org/"]),
        ("javascript:alert(1) ftp://a.org www.a.org a@b.org https://", []),
    ],
)
def test_only_web_addresses_become_links(text, addresses):
    shown = with_links(text)
    assert re.findall('href="([^"]*)"', shown) == addresses
    assert shown.striptags() == text

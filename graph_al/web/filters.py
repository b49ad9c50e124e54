"""Small pieces of formatting for the templates."""

import math
import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import urlencode

from graph_al.project.session.neighbours import EdgeSummary

# The other letters are taken: back, new class, note, skip.
KEYS = "1234567890qwertyuiopadfghjklzxvm"
_PICTURE = re.compile(r"[·\u2580-\u259f\n]+")
_WAYS = {"out": "outgoing", "in": "incoming", "both": ""}
_LETTER = re.compile(r"[^\W\d_]")


def link(path: str, **query: Any) -> str:
    return f"{path}?{urlencode(query, errors='replace')}"


def is_picture(text: str) -> bool:
    """Drawn in block characters, which need a font of one width."""
    return "\n" in text and bool(_PICTURE.fullmatch(text))


def telling(cells: Iterable[str]) -> list[str]:
    """Those with words or a picture or, if there are none, all that are filled."""
    filled = list(filter(None, cells))
    return [own for own in filled if _LETTER.search(own) or is_picture(own)] or filled


def tie(own: EdgeSummary, is_named: bool) -> str:
    value = "" if own.value is None else f"({own.value:g})"
    return " ".join(filter(None, (_WAYS[own.way], own.relation * is_named, value)))


def spoke(place: int, count: int, radius: float) -> tuple[float, float]:
    """The end of one of `count` spokes, clockwise from the top."""
    angle = 2 * math.pi * place / count
    return round(radius * math.sin(angle), 1), round(-radius * math.cos(angle), 1)


def key_for(place: int) -> str:
    return KEYS[place : place + 1]


ALL = {own.__name__: own for own in (link, is_picture, telling, tie, spoke, key_for)}

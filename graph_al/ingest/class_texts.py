"""What each class is about, in words that a sentence model can compare with the nodes' texts."""

import re
from collections import defaultdict
from collections.abc import Iterable

from graph_al.ingest.classes import Classes
from graph_al.utils.errors import UserError

_WORD = re.compile(r"[^\W\d_]{3,}|[\u3040-\u9fff\uac00-\ud7af]")
_EMPTY_WORDS = {"class", "label", "category", "group", "cluster", "topic", "type", "kind"}
_EMPTY_WORDS |= {"yes", "true", "false", "other", "others", "rest", "none", "unknown"}


def class_texts(classes: Classes, descriptions: Iterable[str], strict: bool = False) -> list[str]:
    """For each class its description, or else its name; "" if that says nothing, as `3` or `c1`.

    Args:
        descriptions: each as `CLASS=TEXT`. A class may have been renamed or merged since.
        strict: whether one of an unknown class is an error.
    """
    described = defaultdict(list)
    for description in descriptions:
        name, _, text = description.partition("=")
        try:
            described[classes.named(name)].append(text.strip())
        except UserError as error:
            if strict:
                raise UserError(f"`describe`: {error}") from error
    return [", ".join(described[name]) or _spelled_out(name) for name in classes.names]


def _spelled_out(name: str) -> str:
    text = re.sub(r"_+|(?<=[a-z])(?=[A-Z])", " ", name).strip()
    return text if set(_WORD.findall(text.lower())) - _EMPTY_WORDS else ""

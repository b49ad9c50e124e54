"""Describe each class in words that a sentence model can compare with the nodes' texts."""

import re
from collections import defaultdict
from collections.abc import Iterable

from graph_al.ingest.classes import Classes
from graph_al.utils.errors import UserError

_WORD = re.compile(r"[^\W\d_]{3,}|[\u3040-\u9fff\uac00-\ud7af]")
_GENERIC_WORDS = {"class", "label", "category", "group", "cluster", "topic", "type", "kind"}
_GENERIC_WORDS |= {"yes", "true", "false", "other", "others", "rest", "none", "unknown"}


def describe_classes(
    classes: Classes, descriptions: Iterable[str], strict: bool = False
) -> list[str]:
    """Return each class's description, else its name as words, or "" for a name such as `c1`.

    Args:
        classes: the task's classes.
        descriptions: each as `CLASS=TEXT`. The class may have been renamed or merged since.
        strict: whether a description of an unknown class raises a UserError, or is ignored.
    """
    texts = defaultdict(list)
    for description in descriptions:
        name, _, text = description.partition("=")
        try:
            texts[classes.resolve(name)].append(text.strip())
        except UserError as error:
            if strict:
                raise UserError(f"`describe`: {error}") from error
    return [", ".join(texts[name]) or _name_as_words(name) for name in classes.names]


def _name_as_words(name: str) -> str:
    """Split a snake_case or camelCase name into words; "" if none of them is informative."""
    text = re.sub(r"_+|(?<=[a-z])(?=[A-Z])", " ", name).strip()
    return text if set(_WORD.findall(text.lower())) - _GENERIC_WORDS else ""

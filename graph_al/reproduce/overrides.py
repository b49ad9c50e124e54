"""Writes a setting as a Hydra override that parses back to the same value."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from hydra.core.override_parser.types import Quote, QuotedString

# Hydra reads these as text even without quotes.
_PLAIN_WORD = re.compile(r"(?!(null|true|false|inf|nan)$)[a-z][\w/.-]*", re.ASCII | re.IGNORECASE)


def format_override(key: str, value: Any) -> str:
    """Return `key=value` in Hydra's grammar, whose quoting is neither JSON's nor Python's."""
    return f"{key}={_format_value(value)}"


def _format_value(value: Any) -> str:
    if isinstance(value, str):
        is_plain = _PLAIN_WORD.fullmatch(value)
        return value if is_plain else str(QuotedString(value, Quote.single).with_quotes())
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{key}:{_format_value(item)}" for key, item in value.items()) + "}"
    if isinstance(value, Sequence):
        return "[" + ",".join(map(_format_value, value)) + "]"
    return "null" if value is None else str(value).lower()

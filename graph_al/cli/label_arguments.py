"""Define the argument types and option shapes that the labelling commands share."""

import csv
from argparse import ArgumentTypeError
from collections.abc import Callable
from pathlib import Path
from typing import Any

AddOption = Callable[..., object]


def name_list(text: str) -> list[str]:
    """Split a list of names at commas or, if it has none, at semicolons. Names may be quoted."""
    line, separator = text.replace("\n", " "), "," if "," in text else ";"
    row = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [name.strip() for name in row if name.strip()]


def at_least(minimum: int) -> Callable[[str], int]:
    """Return an argument type for whole numbers from `minimum` to below 2³²."""

    def whole_number(text: str) -> int:
        if not text.isdecimal() or not minimum <= int(text) < 2**32:
            raise ArgumentTypeError(f"give a whole number from {minimum}, not {text!r}")
        return int(text)

    return whole_number


def user_path(text: str) -> Path:
    """Return the path, with a leading ~ expanded."""
    return Path(text).expanduser()


FILE: dict[str, Any] = {"type": user_path, "metavar": "FILE"}
FILES = FILE | {"action": "append"}
COLUMNS: dict[str, Any] = {"action": "append", "metavar": "C"}
PAIR: dict[str, Any] = {"type": name_list, "metavar": "A,B"}
SWITCH: dict[str, Any] = {"action": "store_true", "default": None}


def add_text_options(option: AddOption) -> None:
    """Add the options that say how to read a text file."""
    option("--delimiter", metavar="D", help="one character, tab or space")
    option("--encoding", metavar="E", help="the text files' encoding, such as cp1250")

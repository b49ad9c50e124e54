"""Give each class its keyboard shortcut."""

import re
from collections import Counter
from collections.abc import Sequence

_DIGITS = "1234567890"
_LETTERS = "qwertyuiopadfghjklzxvm"  # b, c, n and s are back, new class, note and skip
_NUMBER = re.compile(r"[-+−]?\d+(?:[.,]\d+)?\b")


def assign_keys(names: Sequence[str]) -> dict[str, str]:
    """Return each class's shortcut, or "" if none is left, in the order of the classes.

    Keys go by position, but never contradict a name: `3` or `3 stars` gets the key 3, other numbers
    get no digit, and a letter that is one class's name is no other's key.
    """
    symbols = {name: _find_symbol(name) for name in names}
    uses = Counter(symbols.values())
    digits, letters = ([key for key in keys if key not in uses] for keys in (_DIGITS, _LETTERS))
    keys = {}
    for name, symbol in symbols.items():
        if digits and not _NUMBER.match(symbol):
            keys[name] = digits.pop(0)
        elif uses[symbol] == 1 and symbol in {*_DIGITS, *_LETTERS}:
            keys[name] = symbol
        else:
            keys[name] = letters.pop(0) if letters else ""
    return keys


def _find_symbol(name: str) -> str:
    """Return the number with which a name starts, as in `03`, `3.0` or `3 stars`, or the name."""
    number = _NUMBER.match(name.strip())
    return re.sub(r"^0+(?=\d)|[.,]0+$", "", number[0]) if number else name.strip().lower()

"""Define a task's classes, and convert between answers and the text of a label cell."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from graph_al.ingest.tables.spreadsheet_text import match_key, unescape_formula
from graph_al.utils.errors import UserError, unknown_name
from graph_al.utils.messages import format_names

# The classes of one node, or None for a node that was skipped as unanswerable.
Answer = tuple[str, ...] | None

SKIP, NO_CLASS, SEPARATOR = "?", "none", ";"
_SKIPS = (SKIP, "skip")
# The `match_key`s of words that may be a class, but more often stand for a missing label.
LOOKS_MISSING = {"na", "n/a", "#n/a", "nan", "null", "none", "-", "unknown", "missing", "tbd"}
LOOKS_MISSING |= {"unlabeled", "unlabelled", "<na>", "todo", "undefined", "unclassified"}
LOOKS_MISSING |= set(map(match_key, ("-1", "-99", "-100", "-999", "-9999")))
_QUOTED = "'([^']++)'|\"([^\"]++)\""
# As pandas and JSON write a list.
_QUOTED_LIST = re.compile(rf"\[(({_QUOTED})[,\s]*+)++\]")


class Classes:
    """Holds a task's class names, and finds the class that a user's spelling means.

    Args:
        names: the classes, in the order of the model's outputs.
        multilabel: whether a node may have any number of classes.
        former: the current name of each renamed or merged class, as old sheets may still use it.

    Raises:
        UserError: if a name is blank, repeated or `?`, or has `;` in a multi-label task.
    """

    def __init__(
        self, names: Sequence[str], multilabel: bool, former: Mapping[str, str] | None = None
    ) -> None:
        self.names, self.multilabel, self.former = list(names), multilabel, dict(former or {})
        self._order = {name: position for position, name in enumerate(names)}
        self._by_spelling: dict[str, list[str]] = defaultdict(list)
        for name in names:
            if name.strip() in ("", SKIP) or names.count(name) > 1:
                raise UserError(
                    f"{name!r} cannot be a class: name each once, and keep {SKIP} for skipping."
                )
            if multilabel and SEPARATOR in name:
                raise UserError(f"Rename the class {name!r}: {SEPARATOR} separates labels.")
            self._by_spelling[match_key(name)].append(name)

    def extended(self, names: Iterable[str]) -> "Classes":
        """Return a copy with the new ones of `names` appended."""
        return Classes(list(dict.fromkeys([*self.names, *names])), self.multilabel, self.former)

    def resolve(self, name: object) -> str:
        """Return the class that `name` means. Raises UserError if it is unknown or ambiguous."""
        if (match := self._find(str(name))) is None:
            raise self._unknown_error(str(name))
        return match

    def has(self, name: str) -> bool:
        """Return whether `name` is a spelling of a class's current or former name."""
        return self._find(name) is not None

    def can_read(self, cell: str) -> bool:
        """Return whether the cell holds a valid answer."""
        try:
            self.read(cell)
        except UserError:
            return False
        return True

    def read(self, cell: str) -> Answer:
        """Parse a label cell that is not blank. A class's name wins over a word such as `skip`.

        Raises:
            UserError: if the cell names an unknown or ambiguous class.
        """
        if (name := self._find(cell)) is not None:
            return (name,)
        if match_key(cell) in _SKIPS:
            return None
        if not self.multilabel:
            raise self._unknown_error(cell)
        if match_key(cell) == NO_CLASS:
            return ()
        names = set()
        for part in split_labels(unescape_formula(cell)):
            if (name := self._find(part)) is None:
                raise self._unknown_error(part)
            names.add(name)
        return tuple(sorted(names, key=self._order.__getitem__))

    def _find(self, cell: str) -> str | None:
        """Return the class spelled exactly so, else loosely so, else formerly so; or None."""
        for spelling in (cell, unescape_formula(cell), cell.strip()):
            if spelling in self._order:
                return spelling
        # In a multi-label cell, `1,0` is two classes rather than a decimal number.
        if self.multilabel and re.fullmatch(r"[0-9]++,[0-9]++", cell.strip()):
            return None
        matches = self._by_spelling.get(match_key(unescape_formula(cell)), [])
        if len(matches) > 1:
            raise UserError(f"{cell!r} could be any of the classes {format_names(matches)}.")
        former = (
            now
            for old, now in self.former.items()
            if match_key(old) == match_key(unescape_formula(cell))
        )
        return matches[0] if matches else next((now for now in former if now in self._order), None)

    def spelling_variants(self, name: str) -> list[str]:
        """Return the other classes that differ from this one only in spelling."""
        return [other for other in self._by_spelling[match_key(name)] if other != name]

    def _unknown_error(self, cell: str) -> UserError:
        if not self.names:
            return UserError(f"Unknown class {cell!r}: the project has no classes yet.")
        return unknown_name("class", cell.strip(), self.names)


def split_labels(cell: str) -> list[str]:
    """Split a multi-label cell at semicolons or, if it has none, at commas, bars and newlines."""
    if _QUOTED_LIST.fullmatch(cell.strip()):
        return [single or double for single, double in re.findall(_QUOTED, cell)]
    cell = re.sub(r"^\[([\d,\s]*+)\]$", r"\1", cell.strip())
    names = cell.split(SEPARATOR) if SEPARATOR in cell else re.split(r"[,|\n]", cell)
    return [name.strip() for name in names if name.strip()]


def format_answer(answer: Answer) -> str:
    """Format an answer as the text of a label cell."""
    return SKIP if answer is None else SEPARATOR.join(answer) or NO_CLASS

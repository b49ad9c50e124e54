"""The classes of a project, and what a person may type in a label cell."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from graph_al.ingest.tables.spelling import loose, unescaped
from graph_al.utils.errors import UserError, unknown
from graph_al.utils.messages import listed

# The classes of one node, or None for a node that was skipped as unanswerable.
Answer = tuple[str, ...] | None

SKIP, NO_CLASS, SEPARATOR = "?", "none", ";"
_SKIPS = (SKIP, "skip")
_QUOTED = "'([^']+)'|\"([^\"]+)\""
_QUOTED_LIST = re.compile(rf"\[(({_QUOTED})[,\s]*)+\]")  # as pandas and JSON write a list


class Classes:
    """`former` maps names that were given up, and may still stand in sheets, to today's."""

    def __init__(
        self, names: Sequence[str], multilabel: bool, former: Mapping[str, str] | None = None
    ) -> None:
        self.names, self.multilabel, self.former = list(names), multilabel, dict(former or {})
        self._order = {name: place for place, name in enumerate(names)}
        self._alike: dict[str, list[str]] = defaultdict(list)
        for name in names:
            if name.strip() in ("", SKIP) or names.count(name) > 1:
                raise UserError(
                    f"{name!r} cannot be a class: name each once, and keep {SKIP} for skipping."
                )
            if multilabel and SEPARATOR in name:
                raise UserError(f"Rename the class {name!r}: {SEPARATOR} separates labels.")
            self._alike[loose(name)].append(name)

    def extended(self, names: Iterable[str]) -> "Classes":
        return Classes(list(dict.fromkeys([*self.names, *names])), self.multilabel, self.former)

    def named(self, name: object) -> str:
        """The class that is meant, however it is spelled."""
        if (found := self._find(str(name))) is None:
            raise self._unknown(str(name))
        return found

    def has(self, name: str) -> bool:
        """Whether some class is spelled about so, or once was."""
        return self._find(name) is not None

    def can_read(self, cell: str) -> bool:
        try:
            self.read(cell)
        except UserError:
            return False
        return True

    def read(self, cell: str) -> Answer:
        """The answer in a cell that is not blank. A class comes before a word such as `skip`."""
        if (name := self._find(cell)) is not None:
            return (name,)
        if loose(cell) in _SKIPS:
            return None
        if not self.multilabel:
            raise self._unknown(cell)
        if loose(cell) == NO_CLASS:
            return ()
        found = set()
        for part in parts(unescaped(cell)):
            if (name := self._find(part)) is None:
                raise self._unknown(part)
            found.add(name)
        return tuple(sorted(found, key=self._order.__getitem__))

    def _find(self, cell: str) -> str | None:
        for spelling in (cell, unescaped(cell), cell.strip()):
            if spelling in self._order:
                return spelling
        # In a multi-label cell, `1,0` is two classes rather than a decimal number.
        if self.multilabel and re.fullmatch(r"[0-9]+,[0-9]+", cell.strip()):
            return None
        alike = self._alike.get(loose(unescaped(cell)), [])
        if len(alike) > 1:
            raise UserError(f"{cell!r} could be any of the classes {listed(alike)}.")
        former = (now for old, now in self.former.items() if loose(old) == loose(unescaped(cell)))
        return alike[0] if alike else next((now for now in former if now in self._order), None)

    def twins(self, name: str) -> list[str]:
        """The other classes that differ from this one only in spelling."""
        return [other for other in self._alike[loose(name)] if other != name]

    def _unknown(self, cell: str) -> UserError:
        if not self.names:
            return UserError(f"Unknown class {cell!r}: the project has no classes yet.")
        return unknown("class", cell.strip(), self.names)


def parts(cell: str) -> list[str]:
    """The names in a multi-label cell. Commas and bars separate only where no semicolon does."""
    if _QUOTED_LIST.fullmatch(cell.strip()):
        return [single or double for single, double in re.findall(_QUOTED, cell)]
    cell = re.sub(r"^\[([\d,\s]*)\]$", r"\1", cell.strip())
    pieces = cell.split(SEPARATOR) if SEPARATOR in cell else re.split(r"[,|\n]", cell)
    return [piece.strip() for piece in pieces if piece.strip()]


def written(answer: Answer) -> str:
    """As it stands in a label cell."""
    return SKIP if answer is None else SEPARATOR.join(answer) or NO_CLASS

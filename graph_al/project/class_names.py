"""Keeps the former class names that an answer was written with, so that a merge can be undone."""

from collections.abc import Iterable
from functools import cached_property
from typing import Self

from graph_al.ingest.classes import Answer, Classes
from graph_al.ingest.tables.spreadsheet_text import match_key
from graph_al.utils.errors import unknown_name


class AliasedAnswer(tuple[str, ...]):
    """Equals the tuple of an answer's current classes, and has the names as they were `written`."""

    written: tuple[str, ...]

    @classmethod
    def of(cls, current: tuple[str, ...], written: Iterable[str]) -> "Self | tuple[str, ...]":
        """Return the answer, which is a plain tuple if no former name was written."""
        answer = cls(current)
        answer.written = tuple(dict.fromkeys(written))
        return current if set(answer.written) == set(current) else answer


def written_names(answer: Answer) -> tuple[str, ...]:
    """Return an answer's classes as they were written. A skip has none."""
    return answer.written if isinstance(answer, AliasedAnswer) else answer or ()


class ProjectClasses(Classes):
    """Holds a project's classes, and reads a cell with a former name as an `AliasedAnswer`."""

    def extended(self, names: Iterable[str]) -> "ProjectClasses":
        """Return a copy with the new ones of `names` appended."""
        return ProjectClasses(super().extended(names).names, self.multilabel, self.former)

    def read(self, cell: str) -> Answer:
        """Parse a label cell that is not blank, as `Classes.read` does."""
        answer = super().read(cell)
        if not answer or not self.former:
            return answer
        return AliasedAnswer.of(answer, self._with_former.read(cell) or ())

    def from_names(self, written: Iterable[str]) -> tuple[str, ...]:
        """Return the answer with these current or former names, spelled exactly.

        Raises:
            UserError: if a name is neither.
        """
        written = tuple(written)
        current = {name if name in self._order else self.former.get(name, name) for name in written}
        if missing := current - self._order.keys():
            raise unknown_name("class", min(missing), self.names)
        return AliasedAnswer.of(tuple(sorted(current, key=self._order.__getitem__)), written)

    @cached_property
    def _with_former(self) -> Classes:
        """Return classes in which each former name is a class, unless one is spelled like it."""
        former = {match_key(old): old for old, now in self.former.items() if now in self._order}
        taken = set(map(match_key, self.names))
        names = [name for key, name in former.items() if key not in taken]
        return Classes([*self.names, *names], self.multilabel)

"""From the cell in a sheet's `node` column to a node, whatever a spreadsheet made of the id."""

import difflib
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import cached_property

from graph_al.ingest.tables.spelling import (
    as_number,
    is_fragile,
    loose,
    may_be_rewritten,
    may_become,
    rounding_of,
    unescaped,
)
from graph_al.project.state import State
from graph_al.project.votes import Key
from graph_al.utils.errors import UserError
from graph_al.utils.messages import listed

_NEIGHBOURS = 2_000  # ids on either side, in sorted order, among which the nearest is sought


class Matcher:
    """`rows` are the sheet's (node, rank) cells, those without an answer too."""

    def __init__(self, state: State, rows: Sequence[tuple[str, str]]) -> None:
        self._index = index = state.version.index
        self._answered = state.history.votes
        self._cells = {cell for cell, _ in rows}
        batches = [[question.node for question in own.questions] for own in state.history.batches]
        self._asked = {node: index.name(node) for batch in batches for node in batch}
        self._by_spelling: dict[str, list[Key]] = defaultdict(list)
        self._by_value: list[tuple[Decimal, Key]] = []
        for node, name in self._asked.items():
            self._by_spelling[loose(name)].append(node)
            if (value := as_number(name.strip())) is not None:
                self._by_value.append((value, node))
        self._by_value.sort()

        cells_at = defaultdict(list)
        for cell, rank in rows:
            cells_at[rank].append(cell)
        ranked = [{str(rank): node for rank, node in enumerate(own, 1)} for own in batches]
        fits = [
            sum(
                self._fits(node, cell)
                for rank, node in own.items()
                for cell in cells_at.get(rank, ())
            )
            for own in ranked
        ]
        self._origins = [
            own for own, fit in zip(ranked, fits, strict=True) if fit and fit == max(fits)
        ]

    def node(self, cell: str, rank: str) -> Key:
        """A node that was asked for or answered is found even if it has left the graph since."""
        found = {own[rank] for own in self._origins if rank in own and self._fits(own[rank], cell)}
        if not found and (exact := self._exact(cell)) is not None:
            found = {exact, *filter(self._is_awaited, self._asked_like(cell))}
            if (guarded := self._index.find(unescaped(cell))) is not None:
                found.add(guarded)
        found = found or set(self._asked_like(cell))
        if len(found) > 1:
            rivals = sorted(map(self._index.name, found))
            raise UserError(
                f"{cell!r} could be any of the nodes {listed(rivals)}, as spreadsheets rewrite "
                f"such ids. Write the one that you mean in brackets, as in [{rivals[0]}]."
            )
        found = found or set(self._absent.get(_unbracketed(cell), ()))
        if len(found) != 1:
            raise self._unknown(_unbracketed(cell))
        return found.pop()

    @cached_property
    def _absent(self) -> dict[str, list[Key]]:
        """By their ids, the answered nodes that have left the graph."""
        nodes = defaultdict(list)
        for node, place in zip(self._answered, self._index.positions(self._answered), strict=True):
            if place is None:
                nodes[node[1]].append(node)
        return nodes

    def _asked_like(self, cell: str) -> Iterator[Key]:
        suspects = [
            node
            for own in {cell, unescaped(cell)}
            for node in self._by_spelling.get(loose(own), ())
        ]
        if (value := as_number(cell.strip())) is not None:
            reach = rounding_of(cell)
            first, end = (bisect_left(self._by_value, (value + own,)) for own in (-reach, reach))
            suspects += [node for _, node in self._by_value[first:end]]
        return (node for node in suspects if self._fits(node, cell))

    def _is_awaited(self, node: Key) -> bool:
        """Such a node is not in the sheet under its own id, and so may be there in disguise."""
        name = self._asked[node]
        return is_fragile(name) and name not in self._cells and node not in self._answered

    def _fits(self, node: Key, cell: str) -> bool:
        text = self._asked[node]
        if text in (cell, unescaped(cell)):
            return True
        # Another node's id means that node, unless a spreadsheet could have produced it.
        return may_become(text, cell) and (may_be_rewritten(cell) or self._exact(cell) is None)

    def _exact(self, cell: str) -> Key | None:
        bare = cell.strip()
        spellings = [
            cell,
            unescaped(cell),
            bare,
            _unbracketed(cell),
            re.sub(r"^(-?[0-9]+)[.,]0{1,2}$", r"\1", bare),
        ]
        return next(filter(None, map(self._index.find, dict.fromkeys(spellings))), None)

    def _unknown(self, cell: str) -> UserError:
        if self._index.has(cell.strip()):
            return UserError(f"Node {cell!r} is not among the nodes to label.")
        known = dict.fromkeys([*self._asked.values(), *self._index.ids_around(cell, _NEIGHBOURS)])
        (nearest,) = difflib.get_close_matches(cell, known, n=1, cutoff=0)
        hint = ""
        if is_fragile(cell):
            hint = " If a spreadsheet rewrote the id, type it in brackets, or use .xlsx sheets."
        return UserError(f"Unknown node {cell!r}. The nearest is {nearest!r}.{hint}")


def _unbracketed(cell: str) -> str:
    return re.sub(r"(?s)^\[(.*)\]$", r"\1", cell.strip())

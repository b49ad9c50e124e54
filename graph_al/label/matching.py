"""From the cell in a sheet's `node` column to a node, whatever a spreadsheet made of the id."""

import difflib
import re
from collections.abc import Sequence

from graph_al.errors import UserError
from graph_al.label.spelling import is_fragile, may_be_rewritten, may_become, unescaped
from graph_al.label.store import Store
from graph_al.label.wording import listed

_NEIGHBOURS = 2_000  # ids on either side, in sorted order, among which the nearest is sought


class Matcher:
    """`rows` are the sheet's (node, rank) cells, those without an answer too."""

    def __init__(self, store: Store, rows: Sequence[tuple[str, str]]) -> None:
        self._store = store
        batches = [[question.node for question in own.questions] for own in store.batches()]
        self._asked = {node: store.id_of(node) for batch in batches for node in batch}
        ranked = [{str(rank): node for rank, node in enumerate(own, 1)} for own in batches]
        ranked_rows = [(cell, rank) for cell, rank in rows if rank]
        fits = [sum(bool(self._at([own], *row)) for row in ranked_rows) for own in ranked]
        self._origins = [own for own, fit in zip(ranked, fits, strict=True) if fit == max(fits)]
        cells = {cell for cell, _ in rows}
        # Ids that are awaited but not in the sheet, and so may be there in disguise.
        self._awaited = [
            node
            for node, text in self._asked.items()
            if is_fragile(text) and text not in cells and not store.answers_for(node)
        ]

    def node(self, cell: str, rank: str) -> int:
        found = self._at(self._origins, cell, rank)
        if not found and (exact := self._exact(cell)) is not None:
            found = {exact, *(node for node in self._awaited if self._fits(node, cell))}
            if (guarded := self._store.position(unescaped(cell))) is not None:
                found.add(guarded)
        if not found:
            found = {node for node in self._asked if self._fits(node, cell)}
        if len(found) > 1:
            rivals = sorted(map(self._store.id_of, found))
            raise UserError(
                f"{cell!r} could be any of the nodes {listed(rivals)}, as spreadsheets rewrite "
                f"such ids. Write the one that you mean in brackets, as in [{rivals[0]}]."
            )
        if not found:
            raise self._unknown(cell)
        return found.pop()

    def _at(self, batches: Sequence[dict[str, int]], cell: str, rank: str) -> set[int]:
        return {own[rank] for own in batches if rank in own and self._fits(own[rank], cell)}

    def _fits(self, node: int, cell: str) -> bool:
        text = self._asked[node]
        if text in (cell, unescaped(cell)):
            return True
        # Another node's id means that node, unless a spreadsheet could have produced it.
        return may_become(text, cell) and (may_be_rewritten(cell) or self._exact(cell) is None)

    def _exact(self, cell: str) -> int | None:
        bare = cell.strip()
        spellings = [
            cell,
            unescaped(cell),
            bare,
            re.sub(r"(?s)^\[(.*)\]$", r"\1", bare),
            re.sub(r"^(-?[0-9]+)[.,]0{1,2}$", r"\1", bare),
        ]
        positions = map(self._store.position, dict.fromkeys(spellings))
        return next((node for node in positions if node is not None), None)

    def _unknown(self, cell: str) -> UserError:
        known = dict.fromkeys([*self._asked.values(), *self._store.ids_around(cell, _NEIGHBOURS)])
        (nearest,) = difflib.get_close_matches(cell, known, n=1, cutoff=0)
        hint = ""
        if is_fragile(cell):
            hint = (
                " If a spreadsheet rewrote the id, type it in brackets, or use next --out X.xlsx."
            )
        return UserError(f"Unknown node {cell!r}. The nearest is {nearest!r}.{hint}")

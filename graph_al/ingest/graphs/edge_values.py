"""What an edge list says beside its ends: weights, signs, types and direction."""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graph_al.data.relations import Relation
from graph_al.ingest import limits
from graph_al.ingest.graphs.links import by_type, check_types
from graph_al.ingest.sources import Sources
from graph_al.ingest.tables.names import TYPE_NAMES, WEIGHT_NAMES, plain_name
from graph_al.ingest.tables.numbering import Numbering
from graph_al.ingest.tables.numbers import is_missing, numbers
from graph_al.ingest.tables.table import Table
from graph_al.utils.errors import UserError

_NONE = "none"
_PLUS, _MINUS = ["+", "positive"], ["-", "negative"]
_UNDIRECTED_TITLE = re.compile(r"(?im)^%\s*sym\b|\bundirected\b")  # KONECT's and SNAP's
_EARLIEST_TIME = 1e8  # a column of numbers that are all larger holds times


class EdgeValues:
    """Gathers them from the pieces of a table, of which it is given the first.

    Attributes:
        columns: by their use, those that have one. It is final after `relations`.
    """

    def __init__(self, first: Table, pair: list[int], options: Sources, name: str) -> None:
        self._name, self._options, self._is_named = name, options, first.header is not None
        self._directed = not _UNDIRECTED_TITLE.search(first.title)
        types = _column(first, pair, options.type_column, TYPE_NAMES)
        weights = _column(first, pair, options.weight_column, WEIGHT_NAMES)
        if weights is None and not options.weight_column and not first.header and first.width > 2:
            weights = None if 2 in pair else 2
        signs = _column(first, pair, None, ["sign"])
        uses = {"types": types, "weights": weights}
        uses["signs"] = None if weights in (None, signs) else signs
        self.columns = {use: column for use, column in uses.items() if column is not None}
        self._of_signs = {
            own for own in (weights, signs) if own is not None and _holds_signs(first, own)
        }
        self._types, self._weights = Numbering(limits.RELATIONS.most), bytearray()
        self._known, self._least = 0, np.inf  # of the weights that are no gaps

    def add(self, piece: Table) -> None:
        if "types" in self.columns:
            self._types.add(piece.text(self.columns["types"]))
            self._check_types(len(self._types))
        if "weights" in self.columns:
            self._add_weights(piece)

    def relations(self, ends: NDArray[Any]) -> list[Relation]:
        """`ends` has a row for each row of the pieces."""
        types = self._types.result()
        self._check_types(len(types.values))
        if "types" in self.columns:
            stated = set(types.values.str.strip().str.lower())
            if stated <= {"directed", "undirected"}:  # Gephi's use of the name
                self._directed = "directed" in stated
                self.columns = {"direction": self.columns.pop("types")} | self.columns
        is_time = not self._is_named and self._least > _EARLIEST_TIME
        if not self._known or (is_time and not self._options.weight_column):
            self._drop_weights()
        weights = np.frombuffer(self._weights, np.float32) if "weights" in self.columns else None
        relation = Relation(self._name, ends, self._directed, weights)
        return by_type(relation, types if "types" in self.columns else None)

    def _check_types(self, spellings: int) -> None:
        """Too many are refused if the user named their column, and else taken for no types."""
        if spellings > limits.RELATIONS.most and self._options.type_column:
            check_types(self._types.result().values.str.strip().nunique(), self._name)
        elif spellings > limits.RELATIONS.most:
            self.columns.pop("types", None)

    def _add_weights(self, piece: Table) -> None:
        values, strays = self._numbers(piece, self.columns["weights"])
        known = values[~np.isnan(values)]
        self._known, self._least = self._known + len(known), known.min(initial=self._least)
        if len(strays) and (self._options.weight_column or len(strays) < self._known):
            raise UserError(
                f"{piece.path}, row {strays.index[0]}: the weight {strays.iloc[0]!r} is not a "
                "number. Mend it, or set `weight_column` to none."
            )
        if len(strays):
            self._drop_weights()
            return
        if "signs" in self.columns:
            values = values * np.where(self._numbers(piece, self.columns["signs"])[0] < 0, -1, 1)
        most = np.finfo(np.float32).max
        self._weights += values.clip(-most, most).astype(np.float32).data

    def _drop_weights(self) -> None:
        for use in ("weights", "signs"):
            self.columns.pop(use, None)

    def _numbers(self, piece: Table, column: int) -> tuple[NDArray[np.float64], pd.Series]:
        if column not in self._of_signs:
            return numbers(piece, column)
        cells, values = piece.text(column), _signs(piece.text(column))
        return values, cells[np.isnan(values) & ~is_missing(cells).to_numpy(bool)]


def _column(table: Table, pair: list[int], chosen: str | None, usual: Any) -> int | None:
    if chosen:
        return None if chosen == _NONE and table.seek(chosen) is None else table.find(chosen)
    names = [plain_name(name) for name in table.header or []]
    found = (names.index(name) for name in usual if name in names)
    return next((column for column in found if column not in pair), None)


def _holds_signs(table: Table, column: int) -> bool:
    return not np.isnan(_signs(table.text(column))).any()


def _signs(cells: pd.Series) -> NDArray[np.float64]:
    words = cells.str.strip().str.lower()
    return np.select([words.isin(own).to_numpy(bool) for own in (_PLUS, _MINUS)], [1, -1], np.nan)

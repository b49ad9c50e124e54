"""What an edge list says beside its ends: weights, signs, types and direction."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from graph_al.errors import UserError
from graph_al.ingest import limits
from graph_al.ingest.names import TYPE_NAMES, WEIGHT_NAMES, plain_name
from graph_al.ingest.numbers import numbers
from graph_al.ingest.sources import Sources
from graph_al.ingest.table import Table

_NONE = "none"
_SIGNS = {"+": 1.0, "-": -1.0, "positive": 1.0, "negative": -1.0}
_UNDIRECTED_TITLE = re.compile(r"(?im)^%\s*sym\b|\bundirected\b")  # KONECT's and SNAP's
_EARLIEST_TIME = 1e8  # a column of numbers that are all larger holds times


@dataclass
class EdgeValues:
    directed: bool
    weights: Any = None
    types: Any = None
    columns: dict[str, int] = field(default_factory=dict)  # by their use


def edge_values(table: Table, pair: list[int], options: Sources) -> EdgeValues:
    found = EdgeValues(directed=not _UNDIRECTED_TITLE.search(table.title))
    _read_types(table, pair, options.type_column, found)
    column = _column(table, pair, options.weight_column, WEIGHT_NAMES)
    if column is None and not options.weight_column and not table.header and table.width > 2:
        column = None if 2 in pair else 2
    if column is not None:
        _read_weights(table, column, bool(options.weight_column), found)
    signs = _column(table, pair, None, ["sign"])
    if found.weights is not None and signs not in (None, column):
        values, _ = _numbers_or_signs(table, signs)
        found.weights *= np.where(values < 0, -1, 1)
        found.columns["signs"] = signs
    return found


def _column(table: Table, pair: list[int], chosen: str | None, usual: Any) -> int | None:
    if chosen:
        return None if chosen == _NONE and table.seek(chosen) is None else table.find(chosen)
    names = [plain_name(name) for name in table.header or []]
    found = (names.index(name) for name in usual if name in names)
    return next((column for column in found if column not in pair), None)


def _read_types(table: Table, pair: list[int], chosen: str | None, found: EdgeValues) -> None:
    if (column := _column(table, pair, chosen, TYPE_NAMES)) is None:
        return
    types = table.text(column)
    distinct = types.unique()
    if not chosen and len(distinct) > limits.RELATIONS.most:
        return
    if (stated := {own.strip().lower() for own in distinct}) <= {"directed", "undirected"}:
        found.directed = "directed" in stated  # Gephi's use of the name
        found.columns["direction"] = column
    else:
        found.types, found.columns["types"] = types, column


def _read_weights(table: Table, column: int, is_chosen: bool, found: EdgeValues) -> None:
    values, strays = _numbers_or_signs(table, column)
    known = values[~np.isnan(values)]
    if len(strays) and (is_chosen or len(strays) < len(known)):
        raise UserError(
            f"{table.path}, row {strays.index[0]}: the weight {strays.iloc[0]!r} is not a number. "
            "Mend it, or set `weight_column` to none."
        )
    is_time = table.header is None and len(known) and known.min() > _EARLIEST_TIME
    if len(known) and not len(strays) and (is_chosen or not is_time):
        most = np.finfo(np.float32).max
        found.weights, found.columns["weights"] = values.clip(-most, most), column


def _numbers_or_signs(table: Table, column: Any) -> tuple[Any, Any]:
    values, strays = numbers(table, column)
    if np.isnan(values).all():
        signs = table.text(column).str.strip().str.lower().map(_SIGNS)
        if signs.notna().all():
            return signs.to_numpy(np.float64, copy=True), strays.iloc[:0]
    return values, strays

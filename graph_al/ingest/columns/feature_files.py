"""A file of features as one block."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd
import scipy.sparse as sp

from graph_al.data.blocks import Block, Kind, first_not_finite
from graph_al.ingest import limits
from graph_al.ingest.arrays import check_shape, read_array, read_market
from graph_al.ingest.columns.node_tables import id_column_of, with_any_header
from graph_al.ingest.ids import holds_ids
from graph_al.ingest.sources import Sources
from graph_al.ingest.tables import files
from graph_al.ingest.tables.names import ID_NAMES, plain_name
from graph_al.ingest.tables.numbers import could_be_ids, strict_numbers, vectors
from graph_al.ingest.tables.reader import read_table
from graph_al.ingest.tables.table import TEXT, Table
from graph_al.utils.errors import UserError, reading
from graph_al.utils.messages import counted, listed

_FEATURE_NAMES = ("feature", "featureid", "featurename", "attribute", "word", "term")
_VALUE_NAMES = ("value", "count", "weight")


@dataclass
class FeatureFile:
    path: Path
    block: Block
    ids: pd.Index | None = None  # None where the rows follow the order of the nodes
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, path: Path, values: Any, ids: pd.Index | None = None) -> "FeatureFile":
        return cls(path, Block(path.name, "matrix", values), ids)


def read_features(source: Any, known_ids: pd.Index, options: Sources) -> FeatureFile:
    """`source` is a path, a frame or a matrix."""
    kind = files.stated_kind(source) if isinstance(source, Path) else ""
    if kind == ".mtx":
        with reading(source, "Check that it is a Matrix Market file."):
            found = FeatureFile.of(source, read_market(source, options.encoding))
    elif kind in (".npy", ".npz", ".json"):
        forms = "a numeric .npy, a .npz of scipy.sparse.save_npz, or JSON from node to features"
        with reading(source, f"Give {forms}."):
            found = (
                _json_map(source, options)
                if kind == ".json"
                else FeatureFile.of(source, read_array(source))
            )
    elif isinstance(source, Path | pd.DataFrame):
        found = _table(source, known_ids, options)
    else:
        check_shape(Path("the matrix"), source.shape, source.size)
        found = FeatureFile.of(Path("the matrix"), source)
    if broken := first_not_finite(found.block.values):
        place = (
            f"row {broken[0]}, counted from 0," if found.ids is None else repr(found.ids[broken[0]])
        )
        raise UserError(f"{found.path}: {place} has a value that is too large or not finite.")
    if options.feature_kind:
        found.block = Block(found.block.name, cast(Kind, options.feature_kind), found.block.values)
    found.notes.insert(
        0,
        f"{found.path.name}: {counted(found.block.width, 'feature')}, as "
        f"{found.block.evident_kind}",
    )
    return found


def _json_map(path: Path, options: Sources) -> FeatureFile:
    owned = json.loads(files.text(path, limits.DOCUMENT_BYTES, options.encoding))
    if not isinstance(owned, dict):
        raise ValueError("it is not a map")
    ids, warnings = pd.Index(list(owned), dtype=TEXT), []
    if (array := _equal_lists(list(owned.values()))) is not None:
        if options.feature_kind not in (None, "counts") or not could_be_ids(array):
            return FeatureFile.of(path, array, ids)
        if options.feature_kind is None and array.shape[1] > 1:
            warnings.append(
                f"{path.name}: its lists are read as the ids of features. They are all of one "
                "length, so if they are vectors, set `feature_kind` to measurements."
            )
    rows: list[int] = []
    features: list[str] = []
    values: list[float] = []
    for row, (node, own) in enumerate(owned.items()):
        if isinstance(own, list) and all(map(_is_id, own)):
            own = {name if isinstance(name, str) else str(int(name)): 1.0 for name in own}
        if not isinstance(own, dict | None):
            raise ValueError(f"node {node!r} has neither a list of ids nor a map of values")
        rows += [row] * len(own or {})
        features += own or {}
        values += (own or {}).values()
    matrix = _from_triples(path, len(ids), rows, pd.Series(features, dtype=TEXT), values)
    return FeatureFile(path, Block(path.name, "matrix", matrix), ids, warnings=warnings)


def _is_id(name: Any) -> bool:
    return isinstance(name, str | int) or (isinstance(name, float) and name.is_integer())


def _equal_lists(lists: list[Any]) -> Any:
    """As a matrix, if all are lists of as many numbers."""
    if not lists or not all(isinstance(own, list) and len(own) == len(lists[0]) for own in lists):
        return None
    array = np.array(lists)
    return array if array.dtype.kind in "biuf" and array.ndim == 2 and array.size else None


def _from_triples(
    path: Path, size: int, rows: Any, features: pd.Series, values: Any
) -> sp.csr_array:
    columns, names = pd.factorize(features.str.strip(), sort=True)
    check_shape(path, (size, len(names)), len(columns))
    places = (np.asarray(rows, np.int32), columns.astype(np.int32))
    return sp.csr_array((np.asarray(values, np.float64), places), (size, len(names)))


def _table(source: Any, known_ids: pd.Index, options: Sources) -> FeatureFile:
    expected = {*ID_NAMES, *_FEATURE_NAMES}
    table = read_table(
        source, lambda names: len(expected.intersection(names)), limits.LONG_ROWS, options
    )
    table = with_any_header(table, options.header, known_ids)
    if not len(table):
        raise UserError(f"{table.path} has a header but no rows. Check that it is the right file.")
    named = id_column_of(table, None, known_ids)
    if named is None and table.header and not plain_name(table.header[0]):
        named = 0  # as pandas writes its index
    first = table.text(named or 0)
    has_ids = named is not None or holds_ids(first.drop_duplicates(), known_ids)
    repeats = table.called(_FEATURE_NAMES) is not None or not first.is_unique
    # A narrow matrix of small whole numbers could pass for a long table, but for its length.
    is_bare = table.header in (None, list(map(str, range(table.width))))
    is_matrix = is_bare and len(table) == len(known_ids)
    is_named = table.called(_FEATURE_NAMES) is not None and table.called(_VALUE_NAMES) is not None
    if has_ids and repeats and (table.width in (2, 3) or is_named) and not is_matrix:
        found = _long_table(table, named or 0)
    else:
        found = _wide_table(table, 0 if named is None and holds_ids(first, known_ids) else named)
    found.notes, found.warnings = table.notes, table.warnings
    return found


def _wide_table(table: Table, id_column: int | None) -> FeatureFile:
    columns = [own for own in range(table.width) if own not in (id_column, table.index_column)]
    check_shape(table.path, (len(table), len(columns)), len(table) * len(columns))
    parts = []
    for column in columns:
        found = vectors(table, column)
        is_whole = found and len(found[1]) == len(table)
        with np.errstate(over="ignore"):  # `read_features` names what overflows
            parts.append(
                found[0] if found and is_whole else strict_numbers(table, column).astype(np.float32)
            )
    if not parts:
        raise UserError(f"{table.path} has no features beside its ids.")
    if id_column is None:
        return FeatureFile.of(table.path, np.column_stack(parts))
    ids = table.filled(id_column, "the node's id")
    if (again := ids.duplicated()).any():
        raise UserError(
            f"{table.path}, row {again.idxmax()}: node {ids[again.idxmax()]!r} comes "
            "twice. Delete one."
        )
    return FeatureFile.of(table.path, np.column_stack(parts), pd.Index(ids))


def _long_table(table: Table, node_column: int) -> FeatureFile:
    others = [column for column in range(table.width) if column != node_column]
    named = table.called(_FEATURE_NAMES)
    feature_column = others.pop(0 if named is None else others.index(named))
    rows, ids = pd.factorize(table.filled(node_column, "the node's id").str.strip())
    if (value_column := table.called(_VALUE_NAMES)) is None:
        value_column = next(iter(others), None)
    values = np.ones(len(table)) if value_column is None else strict_numbers(table, value_column)
    features = table.filled(feature_column, "the feature")
    matrix = _from_triples(table.path, len(ids), rows, features, values)
    if ignored := [table.names[column] for column in others if column != value_column]:
        table.notes.append(f"{table.path.name}: ignored {listed(ignored)}")
    if repeats := len(table) - matrix.nnz:
        table.notes.append(f"{table.path.name}: {counted(repeats, 'repeated pair')} added up")
    return FeatureFile.of(table.path, matrix, ids)

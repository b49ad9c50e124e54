"""A file of features, and all features as one matrix."""

import io
import json
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from numpy.typing import NDArray

from graph_al.errors import UserError, reading
from graph_al.label import limits
from graph_al.label.inputs import files
from graph_al.label.inputs.layout import ID_NAMES
from graph_al.label.inputs.nodes import NUMBER, holds_ids, locate
from graph_al.label.inputs.numbers import strict_numbers
from graph_al.label.inputs.tables import TEXT, Table, read_table
from graph_al.label.wording import counted, listed

_FEATURE_NAMES = ("feature", "featureid", "featurename", "attribute", "word", "term")
_VALUE_NAMES = ("value", "count", "weight")
_BLOCK_VALUES = 4_000_000
_FULL_WIDTH = 16  # a group of fewer features counts for less beside the others


@dataclass
class FeatureFile:
    matrix: sp.csr_array
    ids: pd.Index | None = None  # None where the rows follow the order of the nodes
    notes: list[str] = field(default_factory=list)


def read_features(path: Path, known_ids: pd.Index) -> FeatureFile:
    readers = {".npy": _dense_array, ".npz": _sparse_array, ".json": _json_map}
    forms = "a numeric .npy, a .npz of scipy.sparse.save_npz, or JSON from node to feature ids"
    with np.errstate(over="ignore"):  # what overflows a float32 is refused below
        if files.kind(path) in readers:
            with reading(path, f"Give {forms}."):
                found = readers[files.kind(path)](path)
        else:
            found = _table(path, known_ids)
    if len(broken := np.flatnonzero(~np.isfinite(found.matrix.data))):
        row = np.searchsorted(found.matrix.indptr, broken[0], side="right") - 1
        place = f"row {row}, counted from 0," if found.ids is None else repr(found.ids[row])
        raise UserError(f"{path}: {place} has a value that is too large or not finite.")
    return found


def placed(block: sp.csr_array, places: NDArray[np.intp], size: int) -> sp.csr_array:
    """Row i of `block` moved to row `places[i]` of `size` rows; the others are empty."""
    if np.array_equal(places, np.arange(len(places))):
        block.resize(size, block.shape[1])
        return block
    ones, rows = np.ones(len(places), np.float32), np.arange(len(places))
    return sp.csr_array(sp.csr_array((ones, (places, rows)), (size, len(places))) @ block)


def side_by_side(blocks: Sequence[sp.csr_array]) -> sp.csr_array | None:
    """Scaled so that no group drowns the others, after the model's weighting of rare features."""
    blocks = [block for block in blocks if block.nnz]
    limits.FEATURES.check(sum(block.shape[1] for block in blocks), "The input")
    limits.VALUES.check(sum(block.nnz for block in blocks), "The input")
    if len(blocks) < 2:
        return blocks[0] if blocks else None
    for block in blocks:
        rows, width = block.shape
        rarity = 1 + np.log((1 + rows) / (1 + np.bincount(block.indices, minlength=width)))
        squares = np.bincount(block.indices, np.square(block.data, dtype=np.float64), width)
        block.data *= np.sqrt(min(width, _FULL_WIDTH) * rows / (squares @ rarity**2 + 1e-300))
    return sp.hstack(blocks, format="csr")


def _check_shape(path: Path, shape: Sequence[int], values: int) -> None:
    if len(shape) != 2:
        raise UserError(f"{path} has the shape {tuple(shape)}. Save one row for each node.")
    limits.NODES.check(shape[0], path)
    limits.FEATURES.check(shape[1], path)
    limits.VALUES.check(values, path)


def _source(path: Path) -> Any:
    return io.BytesIO(files.content(path, limits.TEXT_BYTES)) if files.is_gzipped(path) else path


def _dense_array(path: Path) -> FeatureFile:
    array = np.load(_source(path), None if files.is_gzipped(path) else "r", allow_pickle=False)
    array = array[:, None] if array.ndim == 1 else array
    _check_shape(path, array.shape, array.size)
    if array.dtype.kind not in "biuf":
        raise ValueError(f"it holds {array.dtype}, not real numbers")
    return FeatureFile(_sparse(array))


def _sparse(array: NDArray[Any]) -> sp.csr_array:
    """In blocks: scipy's conversion takes several times the array's size."""
    blocks = np.array_split(array, min(array.size // _BLOCK_VALUES + 1, max(len(array), 1)))
    return sp.vstack([sp.csr_array(rows.astype(np.float32)) for rows in blocks], format="csr")


def _sparse_array(path: Path) -> FeatureFile:
    with zipfile.ZipFile(source := _source(path)) as archive:
        if "format.npy" not in archive.namelist():
            raise ValueError("it is not a sparse matrix")
        with archive.open("data.npy") as data, archive.open("shape.npy") as shape:
            np.lib.format.read_magic(data)
            values = int(np.prod(np.lib.format.read_array_header_1_0(data)[0]))
            _check_shape(path, np.lib.format.read_array(shape).tolist(), values)
    if isinstance(source, io.BytesIO):
        source.seek(0)
    matrix = sp.load_npz(source)
    if matrix.format in ("csr", "csc", "bsr"):  # converting would follow a stray index
        matrix.check_format(full_check=True)
    return FeatureFile(sp.csr_array(matrix, dtype=np.float32))


def _json_map(path: Path) -> FeatureFile:
    data = files.content(path, limits.DOCUMENT_BYTES)
    owned = json.loads(data.decode(files.encoding(data, path)).removeprefix("\ufeff"))
    if not isinstance(owned, dict):
        raise ValueError("it is not a map")
    if _are_vectors(list(owned.values())):
        raise ValueError(
            "its lists are of one length and repeat values, as vectors do and ids do not"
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
    ids = pd.Index(list(owned), dtype=TEXT)
    return FeatureFile(
        _from_triples(path, len(ids), rows, pd.Series(features, dtype=TEXT), values), ids
    )


def _is_id(name: Any) -> bool:
    return isinstance(name, str | int) or (isinstance(name, float) and name.is_integer())


def _are_vectors(lists: list[Any]) -> bool:
    if not all(isinstance(own, list) and len(own) == len(lists[0]) for own in lists):
        return False
    return 2 * sum(len(set(map(str, own))) < len(own) for own in lists) > len(lists)


def _from_triples(
    path: Path, size: int, rows: Any, features: pd.Series, values: Any
) -> sp.csr_array:
    columns, names = pd.factorize(features.str.strip(), sort=True)
    _check_shape(path, (size, len(names)), len(columns))
    places = (np.asarray(rows, np.int32), columns.astype(np.int32))
    return sp.csr_array((np.asarray(values, np.float32), places), (size, len(names)))


def _table(path: Path, known_ids: pd.Index) -> FeatureFile:
    expected = {*ID_NAMES, *_FEATURE_NAMES}
    table = read_table(path, lambda names: len(expected.intersection(names)), limits.LONG_ROWS)
    if table.header is None:
        top = table.first_row()[0]
        if top not in known_ids and not NUMBER.fullmatch(top):
            table = table.with_header()
    named = table.called(ID_NAMES)
    first, width = table.text(named or 0), table.cells.shape[1]
    has_ids = named is not None or holds_ids(first.drop_duplicates(), known_ids)
    repeats = table.called(_FEATURE_NAMES) is not None or not first.is_unique
    # A narrow matrix of small whole numbers could pass for a long table, but for its length.
    is_matrix = table.header is None and len(table) == len(known_ids)
    is_named = table.called(_FEATURE_NAMES) is not None and table.called(_VALUE_NAMES) is not None
    if has_ids and repeats and (width in (2, 3) or is_named) and not is_matrix:
        return _long_table(table, named or 0)
    has_ids = named is not None or holds_ids(first, known_ids)
    columns = [column for column in range(width) if not has_ids or column != (named or 0)]
    _check_shape(path, (len(table), len(columns)), len(table) * len(columns))
    array = np.empty((len(table), len(columns)), np.float32, order="F")
    for place, column in enumerate(columns):
        array[:, place] = strict_numbers(table, column)
    if not has_ids:
        return FeatureFile(_sparse(array), None, table.notes)
    if (again := table.filled(named or 0, "the node's id").duplicated()).any():
        raise UserError(
            f"{path}, row {again.idxmax()}: node {first[again.idxmax()]!r} comes twice. Delete one."
        )
    return FeatureFile(_sparse(array), pd.Index(first), table.notes)


def _long_table(table: Table, node_column: int) -> FeatureFile:
    others = [column for column in range(table.cells.shape[1]) if column != node_column]
    named = table.called(_FEATURE_NAMES)
    feature_column = others.pop(0 if named is None else others.index(named))
    rows, ids = pd.factorize(table.filled(node_column, "the node's id"))
    if (value_column := table.called(_VALUE_NAMES)) is None:
        value_column = next(iter(others), None)
    values = np.ones(len(table)) if value_column is None else strict_numbers(table, value_column)
    features = table.filled(feature_column, "the feature")
    matrix = _from_triples(table.path, len(ids), rows, features, values)
    if ignored := [table.names[column] for column in others if column != value_column]:
        table.notes.append(f"{table.path.name}: ignored {listed(ignored)}")
    if repeats := len(table) - matrix.nnz:
        table.notes.append(f"{table.path.name}: {counted(repeats, 'repeated pair')} added up")
    return FeatureFile(matrix, ids, table.notes)


def check_overlap(path: Path, ids: pd.Index, known_ids: pd.Index) -> None:
    if not (locate(known_ids, ids) >= 0).any():
        example = f", such as {ids[0]!r}," if len(ids) else ""
        raise UserError(
            f"No id in {path}{example} is a node, such as {known_ids[0]!r}. Spell the ids alike."
        )

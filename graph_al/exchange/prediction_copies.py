"""Keep a copy of each predictions file, so that a person's corrections can be found in it."""

import os
import uuid
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graph_al.exchange.table_writer import parquet_appender
from graph_al.ingest.classes import NO_CLASS, Classes
from graph_al.ingest.tables.column_names import ID_NAMES
from graph_al.ingest.tables.number_parsing import parse_numbers
from graph_al.ingest.tables.spreadsheet_text import (
    escape_formula,
    match_key,
    may_become,
    unescape_formula,
)
from graph_al.ingest.tables.table import TEXT, Table
from graph_al.project import ProjectSnapshot
from graph_al.utils.errors import UserError
from graph_al.utils.files import durable_write, load_if_valid

_FOLDER = "predictions"
_MAX_COPIES = 20


class PredictionCopy:
    """This context manager copies predictions into the project's folder as they are written.

    The copy is deleted on exit, unless `keep` was called.
    """

    def __init__(self, folder: Path) -> None:
        self._folder, self._scratch = folder, folder / _FOLDER / f".{uuid.uuid4().hex}.parquet"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._scratch.unlink(missing_ok=True)

    def record(self, chunks: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        """Yield the same chunks, and append each to the copy unless the project is read-only."""
        if not os.access(self._folder, os.W_OK):
            yield from chunks
            return
        self._scratch.parent.mkdir(exist_ok=True)
        with parquet_appender(self._scratch, compression="zstd") as append:
            for chunk in chunks:
                append(chunk[["node", "label", "confidence", "source"]].astype({"node": str}))
                yield chunk

    def keep(self, checksum: str) -> None:
        """Store the finished copy under the checksum of its file, and delete the oldest copies."""
        with durable_write(self._scratch.with_stem(checksum[:24])) as scratch:
            self._scratch.replace(scratch)
        for path in _list_copies(self._folder)[_MAX_COPIES:]:
            path.unlink(missing_ok=True)


def are_from_model(sources: pd.Series) -> NDArray[np.bool_]:
    """Return a mask of the cells of a `source` column that mark a label that no person gave."""
    return sources.str.strip().str.lower().isin(["predicted", "model-labelled"]).to_numpy(bool)


def find_changed_rows(snapshot: ProjectSnapshot, classes: Classes, table: Table) -> Table:
    """Return the rows of a predictions file in which a person changed the label or the source.

    Raises:
        UserError: if the project has no copy of this file, or a predicted row is not in the copy.
    """
    columns = [table.find_any(names) for names in (("node", *ID_NAMES), ["label"], ["source"])]
    nodes, labels, sources = (table.text(column or 0) for column in columns)
    confidence_column = table.find_any(["confidence"])
    confidences = None if confidence_column is None else parse_numbers(table, confidence_column)[0]

    # The file came from the copy whose confidences, and then labels, agree with it best.
    best, best_fit = None, (0.0, 0.0)
    for path in _list_copies(snapshot.folder):
        if (copy := load_if_valid(path, pd.read_parquet)) is None:
            continue
        indices = _match_rows(nodes, pd.Index(copy.node, dtype=TEXT))
        rows = copy.iloc[indices]
        is_same = (indices >= 0) & _same_labels(labels, rows.label, classes)
        is_close, exact_share = is_same, 0.0
        if confidences is not None:
            is_close = (indices >= 0) & np.isclose(confidences, rows.confidence, 0, 0.006)
            exact_share = float(np.isclose(confidences, rows.confidence, 0, 1e-6).mean())
        if is_close.mean() >= 0.5 and (fit := (exact_share, is_same.mean())) > best_fit:
            best, best_fit = (indices, rows, is_same), fit
    if best is None:
        raise UserError(
            f"{table.path} holds predictions that this project has no record of, and they would "
            "pass for answers. Keep the rows that you checked, and delete the column source."
        )
    indices, rows, is_same = best
    is_predicted = are_from_model(sources)
    is_unknown = is_predicted & ((indices < 0) | pd.Series(indices).duplicated(keep=False))
    if is_unknown.any():
        first = is_unknown.argmax()
        raise UserError(
            f"{table.path}, row {nodes.index[first]}: the predictions had no such row for "
            f"{nodes.iloc[first]!r}. If a spreadsheet rewrote the id, keep the rows that "
            "you checked, and delete the column source."
        )
    is_confirmed = ~is_predicted & are_from_model(rows.source)
    cells = table.cells.copy()
    cells[columns[0]] = np.where(indices >= 0, "[" + rows.node.astype(TEXT) + "]", nodes)
    if classes.multilabel:  # there an empty label is a prediction
        cells[columns[1]] = labels.where((labels.str.strip() != "") | (indices < 0), NO_CLASS)
    return replace(table, cells=cells.astype({columns[0]: TEXT})[~is_same | is_confirmed])


def _list_copies(folder: Path) -> list[Path]:
    """Return the paths of the project's copies, newest first."""
    paths = (folder / _FOLDER).glob("[!.]*.parquet")
    return sorted(paths, key=lambda path: path.stat().st_mtime_ns, reverse=True)


def _match_rows(cells: pd.Series, names: pd.Index) -> NDArray[np.intp]:
    """Return each cell's index among `names`, or -1. Rewritten ids are matched by row order."""
    if len(cells) == len(names):
        differ = np.flatnonzero(cells.to_numpy() != names.to_numpy())
        pairs = ((names[row], cells.iloc[row]) for row in differ)
        if all(escape_formula(name) == cell or may_become(name, cell) for name, cell in pairs):
            return np.arange(len(names))
    return names.get_indexer(cells.where(~cells.str.startswith("'"), cells.map(unescape_formula)))


def _same_labels(cells: pd.Series, written: pd.Series, classes: Classes) -> NDArray[np.bool_]:
    """Return a mask of the rows whose two labels are the same answer, however they are spelled."""

    def normalise(texts: pd.Series) -> NDArray[np.object_]:
        codes, distinct = pd.factorize(texts)
        read = (
            classes.read(text) if text.strip() and classes.can_read(text) else match_key(text) or ()
            for text in distinct
        )
        return np.array(list(map(repr, read)), object)[codes]

    return normalise(cells) == normalise(written)

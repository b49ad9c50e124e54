"""What each file of predictions held, so that a person's corrections can be told from the rest."""

import os
import uuid
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graph_al.exchange.writing import parquet_appender
from graph_al.ingest.classes import NO_CLASS, Classes
from graph_al.ingest.tables.names import ID_NAMES
from graph_al.ingest.tables.numbers import numbers
from graph_al.ingest.tables.spelling import escaped, loose, may_become, unescaped
from graph_al.ingest.tables.table import TEXT, Table
from graph_al.project.state import State
from graph_al.utils.errors import UserError
from graph_al.utils.files import load_if_sound, written_whole

_FOLDER = "predictions"
_KEPT = 20


class Snapshot:
    """Of predictions on their way into a file. Unless it is kept, its `with` leaves nothing."""

    def __init__(self, project: Path) -> None:
        self._project, self._scratch = project, project / _FOLDER / f".{uuid.uuid4().hex}.parquet"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._scratch.unlink(missing_ok=True)

    def passing(self, parts: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        """The same parts, each noted as it goes by, if the project can be written to."""
        if not os.access(self._project, os.W_OK):
            yield from parts
            return
        self._scratch.parent.mkdir(exist_ok=True)
        with parquet_appender(self._scratch, compression="zstd") as append:
            for part in parts:
                append(part[["node", "label", "confidence", "source"]].astype({"node": str}))
                yield part

    def keep(self, checksum: str) -> None:
        """Once all parts have passed into the file with this checksum."""
        with written_whole(self._scratch.with_stem(checksum[:24])) as scratch:
            self._scratch.replace(scratch)
        for path in _newest_first(self._project)[_KEPT:]:
            path.unlink(missing_ok=True)


def are_guesses(sources: pd.Series) -> NDArray[np.bool_]:
    """Which cells of a column `source` mark a label that no person gave."""
    return sources.str.strip().str.lower().isin(["predicted", "model-labelled"]).to_numpy(bool)


def changed_rows(state: State, classes: Classes, table: Table) -> Table:
    """The rows of a file of predictions whose label, or source, is not the one that was written."""
    columns = [table.called(names) for names in (("node", *ID_NAMES), ["label"], ["source"])]
    nodes, labels, sources = (table.text(column or 0) for column in columns)
    sure = table.called(["confidence"])
    confidences = None if sure is None else numbers(table, sure)[0]

    best, best_fit = None, (0.0, 0.0)
    for path in _newest_first(state.folder):
        if (held := load_if_sound(path, pd.read_parquet)) is None:
            continue
        places = _places(nodes, pd.Index(held.node, dtype=TEXT))
        rows = held.iloc[places]
        is_same = (places >= 0) & _agree(labels, rows.label, classes)
        is_as_sure = (
            is_same
            if confidences is None
            else (places >= 0) & np.isclose(confidences, rows.confidence, 0, 0.006)
        )
        exactly = (
            0 if confidences is None else np.isclose(confidences, rows.confidence, 0, 1e-6).mean()
        )
        if is_as_sure.mean() >= 0.5 and (fit := (float(exactly), is_same.mean())) > best_fit:
            best, best_fit = (places, rows, is_same), fit
    if best is None:
        raise UserError(
            f"{table.path} holds predictions that this project has no record of, and they would "
            "pass for answers. Keep the rows that you checked, and delete the column source."
        )
    places, rows, is_same = best
    is_predicted = are_guesses(sources)
    if (lost := is_predicted & ((places < 0) | pd.Series(places).duplicated(keep=False))).any():
        raise UserError(
            f"{table.path}, row {nodes.index[lost.argmax()]}: the predictions had no such row for "
            f"{nodes.iloc[lost.argmax()]!r}. If a spreadsheet rewrote the id, keep the rows that "
            "you checked, and delete the column source."
        )
    is_confirmed = ~is_predicted & are_guesses(rows.source)
    cells = table.cells.copy()
    cells[columns[0]] = np.where(places >= 0, "[" + rows.node.astype(TEXT) + "]", nodes)
    if classes.multilabel:  # there an empty label is a prediction
        cells[columns[1]] = labels.where((labels.str.strip() != "") | (places < 0), NO_CLASS)
    return replace(table, cells=cells.astype({columns[0]: TEXT})[~is_same | is_confirmed])


def _newest_first(project: Path) -> list[Path]:
    paths = (project / _FOLDER).glob("[!.]*.parquet")
    return sorted(paths, key=lambda path: path.stat().st_mtime_ns, reverse=True)


def _places(cells: pd.Series, names: pd.Index) -> NDArray[np.intp]:
    """Each row's place among the written ones, or -1. Rewritten ids are known by their order."""
    if len(cells) == len(names):
        differ = np.flatnonzero(cells.to_numpy() != names.to_numpy())
        pairs = ((names[row], cells.iloc[row]) for row in differ)
        if all(escaped(name) == cell or may_become(name, cell) for name, cell in pairs):
            return np.arange(len(names))
    return names.get_indexer(cells.where(~cells.str.startswith("'"), cells.map(unescaped)))


def _agree(cells: pd.Series, written: pd.Series, classes: Classes) -> NDArray[np.bool_]:
    def meanings(texts: pd.Series) -> NDArray[np.object_]:
        codes, distinct = pd.factorize(texts)
        read = (
            classes.read(own) if own.strip() and classes.can_read(own) else loose(own) or ()
            for own in distinct
        )
        return np.array(list(map(repr, read)), object)[codes]

    return meanings(cells) == meanings(written)

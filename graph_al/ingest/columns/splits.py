"""Read a user's train, validation and test split, from a column of words or from masks."""

import numpy as np
from numpy.typing import NDArray

from graph_al.ingest.tables.column_names import normalise_name
from graph_al.ingest.tables.spreadsheet_text import match_key
from graph_al.ingest.tables.table import Table
from graph_al.utils.errors import UserError

NO_PART, TRAIN, VALIDATION, TEST = range(4)
_PARTS = {"": NO_PART, "train": TRAIN, "training": TRAIN, "pool": TRAIN}
_PARTS |= dict.fromkeys(("val", "valid", "validation", "dev"), VALIDATION)
_PARTS |= {"test": TEST, "testing": TEST}


def read_split(table: Table, chosen: str | None) -> tuple[NDArray[np.int8] | None, list[int]]:
    """Return each row's part, or None if there is no split, and the columns that hold it.

    Raises:
        UserError: if the column that the user has `chosen` holds a word that names no part.
    """
    column = (
        table.find_optional(chosen)
        if chosen
        else table.find_any(["split", "fold", "set", "partition"])
    )
    if column is not None:
        cells = table.text(column).str.strip().str.lower()
        if (is_valid := cells.isin(_PARTS)).all():
            return cells.map(_PARTS).to_numpy(np.int8), [column]
        if chosen:
            row = is_valid.idxmin()
            raise UserError(f"{table.path}, row {row}: {cells[row]!r} is not train, val or test.")

    names = [normalise_name(name) for name in table.header or []]
    masks = {
        names.index(f"{word}mask"): part
        for word, part in _PARTS.items()
        if word and f"{word}mask" in names
    }
    parts = np.zeros(len(table), np.int8)
    for column, part in masks.items():
        cells = table.text(column)
        is_set = cells.isin([cell for cell in cells.unique() if match_key(cell) in ("1", "true")])
        parts[is_set.to_numpy(bool)] = part
    return (parts if masks else None), list(masks)

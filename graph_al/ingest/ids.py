"""Match, merge and check the node ids of different files. Ids are indexes of strings."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from graph_al.ingest.tables.id_codes import find_positions, parse_small_ints, to_arrow
from graph_al.ingest.tables.spreadsheet_text import match_key
from graph_al.ingest.tables.table import TEXT
from graph_al.utils.messages import format_count, format_names

NO_IDS = pd.Index([], dtype=TEXT)
_MAX_COMPARED = 10_000  # ids that are searched for two spellings of one node
_MAX_WORDS = 5
_PLAIN_NUMBER = r"0|[1-9]\d*"


def range_ids(count: int, first: int = 0) -> pd.Index:
    """Return `count` consecutive numbers as ids, starting at `first`."""
    return pd.Index(
        pd.array(pa.array(np.arange(first, first + count)).cast(pa.large_string()), TEXT)
    )


def holds_ids(cells: pd.Series, known: pd.Index) -> bool:
    """Return whether cells are mostly distinct and mostly `known`, as a column of ids is."""
    return 2 * cells.nunique() > len(cells) and 2 * count_shared(cells, known) >= min(
        len(cells), len(known)
    )


def infer_row_ids(count: int, edge_ids: pd.Index) -> pd.Index | None:
    """Number `count` rows from 0 or 1, as the edges do; None if the edges' ids do not fit."""
    if edge_ids.empty:
        return range_ids(count)
    if (numbers := parse_small_ints(edge_ids)) is None:
        return None
    first = int(numbers.max() == count and numbers.min() > 0)
    if numbers.max() >= first + count:
        return None
    return range_ids(count, first)


def locate(ids: pd.Index, others: pd.Index) -> NDArray[np.intp]:
    """Return the position of each of `others` in `ids`, or -1.

    An id without an exact match is compared again with surrounding whitespace stripped.
    """
    if to_arrow(ids).equals(to_arrow(others)):
        return np.arange(len(ids))
    positions = find_positions(ids, others)
    if len(unmatched := np.flatnonzero(positions < 0)) and (_is_padded(ids) or _is_padded(others)):
        positions[unmatched] = find_positions(ids.str.strip(), others[unmatched].str.strip())
    return positions


def union(ids: pd.Index, others: pd.Index) -> pd.Index:
    """Return `ids`, followed by those of `others` that are new.

    An id loses its surrounding whitespace if `others` has it without, unless two ids would clash.
    """
    new = others[locate(ids, others) < 0] if len(ids) else others
    if not _is_padded(ids) and not _is_padded(new):
        return ids.append(new)
    joined = ids.append(new[~new.str.strip().duplicated()])
    stripped = joined.str.strip()
    return joined.where(
        (find_positions(others, stripped) < 0) | stripped.duplicated(keep=False), stripped
    )


def _is_padded(ids: pd.Index) -> bool:
    """Return whether any id has surrounding whitespace."""
    return not to_arrow(ids.str.strip()).equals(to_arrow(ids))


def sort_numerically(ids: pd.Index) -> pd.Index:
    """Sort the ids if all are whole numbers, and otherwise keep their order."""
    if (numbers := parse_small_ints(ids)) is not None:
        return ids[np.argsort(numbers)]
    if ids.str.fullmatch(r"\d{1,18}").all():
        return ids[np.argsort(to_arrow(ids).cast(pa.int64()).to_numpy(), kind="stable")]
    return ids


def describe_mismatches(ids: pd.Index, name: str, others: pd.Index, other_name: str) -> list[str]:
    """Return notes on the ids that only one of two files has."""
    ours, theirs = ids[locate(others, ids) < 0], others[locate(ids, others) < 0]
    return [
        f"{format_count(len(only), 'id')} in {here} but not in {there}: {format_names(only)}"
        for only, here, there in ((ours, name, other_name), (theirs, other_name, name))
        if len(only)
    ]


def warn_of_odd_ids(ids: pd.Index) -> list[str]:
    """Return warnings about ids that may be misspellings, placeholders or lists of nodes."""
    is_number = np.asarray(ids.str.fullmatch(_PLAIN_NUMBER), bool)
    if is_number.all():
        return []
    words = ids[~is_number]
    warnings = warn_of_spelling_variants(ids)
    if not warnings and 3 * len(words) <= len(ids) and len(words) <= _MAX_WORDS:
        warnings.append(
            f"Among ids that are numbers, {format_names(words)} also count as nodes. If they stand "
            "for a gap, a header or a total, delete their rows."
        )
    for node in words[words.str.contains("[;,|]")][:_MAX_WORDS]:
        names = pd.Index(re.split(r"\s*[;,|]\s*", node.strip("[]")), dtype=TEXT)
        if (find_positions(ids, names) >= 0).all():
            return [
                *warnings,
                f"{node!r} counts as one node. If it lists several, give each a row.",
            ]
    return warnings


def warn_of_spelling_variants(ids: pd.Index) -> list[str]:
    """Return a warning if two ids differ only in spelling, as `2` and `2.0` or `Ann` and `ann`."""
    is_ascii = ids.str.fullmatch(r"[\x00-\x7f]*")
    normalised = ids if is_ascii.all() else ids.str.normalize("NFKC")
    keys = (
        normalised.str.strip()
        .str.lower()
        .str.replace(r"^[0+]+|[.,]0*$|[^\x21-\x7e]", "", regex=True)
    )
    candidates = ids[keys.duplicated(keep=False)][:_MAX_COMPARED]
    accented = ids[~is_ascii][:_MAX_COMPARED]
    spellings: dict[str, str] = {}
    for node in candidates.append(accented):
        if (other := spellings.setdefault(match_key(node), node)) != node:
            return [
                f"{other!r} and {node!r} count as two nodes. If they are one, spell them alike."
            ]
    return []


def count_shared(cells: pd.Series, known: pd.Index) -> int:
    """Count the distinct cells that are among the `known` ids."""
    return int((locate(known, pd.Index(cells.unique())) >= 0).sum())

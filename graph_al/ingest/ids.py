"""Match, merge and check the node ids of different files. Ids are indexes of strings."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graph_al.ingest.tables.id_codes import find_positions, parse_small_ints, to_arrow
from graph_al.ingest.tables.number_parsing import normalise_text
from graph_al.ingest.tables.spreadsheet_text import match_key
from graph_al.ingest.tables.table import TEXT
from graph_al.utils.messages import format_count, format_names

NO_IDS = pd.Index([], dtype=TEXT)
_MAX_WORDS, _MAX_LISTS = 5, 100
_PLAIN_NUMBER = r"0|[1-9]\d*"
_SHORT_NUMBER = r"[+-]?\d{1,16}([.,]\d*)?(e[+-]?\d\d?)?"
# Capitals, spaces and non-ASCII letters; leading zeros; numbers with a sign, point or exponent; and
# a final full stop.
_MAY_BE_VARIANT = r"[^!-@\[-~]|\b0\d|^[+-]|^\d+[.,e]|\.$"


class IdSpellings:
    """Gives ids that differ only in Unicode form, as `é` and `e` with an accent do, one spelling.

    An id keeps the spelling under which it was first seen. The `stored` ids are never changed, so
    a project that holds both forms as two nodes keeps both.
    """

    def __init__(self, stored: pd.Index = NO_IDS) -> None:
        self._seen = stored[~_is_ascii(stored)]

    def unify(self, ids: pd.Index) -> pd.Index:
        """Return the ids in their agreed spellings. Some may then be equal."""
        new = ids[~_is_ascii(ids)]
        if (new := new[find_positions(self._seen, new) < 0]).empty:
            return ids
        # Of two new forms the shorter, composed one wins, whichever row comes first.
        spellings = self._seen.append(sort_ids(new.unique()))
        agreed = spellings[find_positions(_decompose(spellings), _decompose(new))]
        self._seen = self._seen.append(agreed).unique()
        rows = find_positions(new, ids)
        return ids.where(rows < 0, agreed[rows])


def _is_ascii(ids: pd.Index) -> NDArray[np.bool_]:
    return pc.string_is_ascii(to_arrow(ids)).to_numpy()


def _decompose(ids: pd.Index) -> pd.Index:
    """Return the ids in Unicode's NFD form."""
    if _is_ascii(ids).all():
        return ids
    return pd.Index(pd.array(pc.utf8_normalize(to_arrow(ids), "NFD"), TEXT))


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
    new = sort_ids(new)  # so that the rows' order does not decide which spelling stays
    joined = ids.append(new[~new.str.strip().duplicated()])
    stripped = joined.str.strip()
    return joined.where(
        (find_positions(others, stripped) < 0) | stripped.duplicated(keep=False), stripped
    )


def _is_padded(ids: pd.Index) -> bool:
    """Return whether any id has surrounding whitespace."""
    return not to_arrow(ids.str.strip()).equals(to_arrow(ids))


def sort_order(ids: pd.Index) -> NDArray[np.intp] | None:
    """Return the permutation that sorts ids by length and then by text; None if they are sorted.

    Numbers then count up, as do `n9` and `n10`. Nodes are numbered in this order, so that nothing
    that is fitted or drawn by position depends on the order of a file's rows.
    """
    if (numbers := parse_small_ints(ids)) is not None:
        order = np.argsort(numbers, kind="stable")
    else:
        order = pc.array_sort_indices(to_arrow(ids).combine_chunks()).to_numpy().astype(np.intp)
        order = order[np.argsort(pc.binary_length(to_arrow(ids)).to_numpy()[order], kind="stable")]
    return None if (order[1:] > order[:-1]).all() else order


def sort_ids(ids: pd.Index) -> pd.Index:
    """Return the ids in the order of `sort_order`."""
    return ids if (order := sort_order(ids)) is None else ids[order]


def describe_mismatches(ids: pd.Index, name: str, others: pd.Index, other_name: str) -> list[str]:
    """Return notes on the ids that only one of two files has."""
    ours, theirs = ids[locate(others, ids) < 0], others[locate(ids, others) < 0]
    return describe_unmatched(ours, name, theirs, other_name)


def describe_unmatched(ours: pd.Index, name: str, theirs: pd.Index, other_name: str) -> list[str]:
    """Return notes on the ids that only the first file has, and those that only the second has."""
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
    lists = words[words.str.contains("[;,|]")][:_MAX_LISTS]
    if example := find_joined_value(lists.tolist(), ids, ";|,"):
        warnings.append(
            f"{example[0]!r} counts as one node. If it lists several, give `list_separator` "
            f"{example[1]!r}."
        )
    return warnings


def find_joined_value(
    values: list[str], known: pd.Index | None = None, separators: str = "#;|,/&+^~:*\\"
) -> tuple[str, str] | None:
    """Return a value that joins others, as `tea#cake` does if `cake` is one, and its separator.

    One of its parts must be among the `known` values, which by default are the `values`.
    """
    splits = [
        (value, separator, part.strip())
        for value in values
        for separator in separators
        if separator in value and all(parts := value.strip("[]").split(separator))
        for part in parts[:_MAX_WORDS]
    ]
    known = pd.Index(values, dtype=TEXT) if known is None else known
    is_known = find_positions(known, pd.Index([part for *_, part in splits], dtype=TEXT)) >= 0
    return splits[is_known.argmax()][:2] if is_known.any() else None


def warn_of_spelling_variants(ids: pd.Index) -> list[str]:
    """Return a warning if two ids differ only in spelling, as `2` and `2.0` or `Ann.` and `ann`."""
    if not ids.str.contains(_MAY_BE_VARIANT).any():
        return []
    # These keys are equal wherever those of `match_key` are, and are far quicker to compute.
    keys = normalise_text(ids.to_series(index=range(len(ids))).str.rstrip(". "))
    for old, new in () if _is_ascii(ids).all() else (("ß", "ss"), ("ς", "σ")):
        keys = keys.str.replace(old, new, regex=False)
    is_number = keys.str.fullmatch(_SHORT_NUMBER).to_numpy(bool)
    numbers = pd.Series(to_arrow(keys[is_number].str.replace(",", ".")).cast(pa.float64()))
    words = keys[~is_number].str.replace(r"\b0+|\s", "", regex=True)
    candidates = [
        ids[selected][values.duplicated(keep=False).to_numpy()]
        for selected, values in ((is_number, numbers), (~is_number, words))
    ]
    spellings: dict[str, str] = {}
    for node in candidates[0].append(candidates[1]):
        if (other := spellings.setdefault(match_key(node.rstrip(". ")), node)) != node:
            return [
                f"{other!r} and {node!r} count as two nodes, but look like one id. If they are "
                "one, spell them alike."
            ]
    return []


def count_shared(cells: pd.Series, known: pd.Index) -> int:
    """Count the distinct cells that are among the `known` ids, in any Unicode form."""
    return int((locate(_decompose(known), _decompose(pd.Index(cells.unique()))) >= 0).sum())

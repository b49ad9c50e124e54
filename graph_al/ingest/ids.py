"""How the ids of one file meet those of another."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from graph_al.ingest.tables.numbering import arrow, places_among, small_numbers
from graph_al.ingest.tables.spelling import loose
from graph_al.ingest.tables.table import TEXT
from graph_al.utils.messages import counted, listed

NO_IDS = pd.Index([], dtype=TEXT)
_COMPARED = 10_000  # unmatched ids that are searched for a likely cause
_FEW_WORDS = 5
_PLAIN_NUMBER = r"0|[1-9]\d*"


def numbered(count: int, first: int = 0) -> pd.Index:
    return pd.Index(
        pd.array(pa.array(np.arange(first, first + count)).cast(pa.large_string()), TEXT)
    )


def holds_ids(cells: pd.Series, known: pd.Index) -> bool:
    """Whether a column without a name is one of ids, rather than of values that happen to match."""
    return 2 * cells.nunique() > len(cells) and 2 * shared(cells, known) >= min(
        len(cells), len(known)
    )


def row_numbers(count: int, edge_ids: pd.Index) -> pd.Index | None:
    """Ids for rows that have none, if the edges number them: from 0, or else from 1."""
    if edge_ids.empty:
        return numbered(count)
    if (numbers := small_numbers(edge_ids)) is None:
        return None
    first = int(numbers.max() == count and numbers.min() > 0)
    if numbers.max() >= first + count:
        return None
    return numbered(count, first)


def locate(ids: pd.Index, others: pd.Index) -> NDArray[np.intp]:
    """The place of each of `others` among `ids`, or -1. Padding counts only to tell ids apart."""
    if arrow(ids).equals(arrow(others)):
        return np.arange(len(ids))
    places = places_among(ids, others)
    if len(lost := np.flatnonzero(places < 0)) and (_is_padded(ids) or _is_padded(others)):
        places[lost] = places_among(ids.str.strip(), others[lost].str.strip())
    return places


def extended(ids: pd.Index, others: pd.Index) -> pd.Index:
    """`ids`, then the new ones of `others`. Padding that a file does without is dropped."""
    new = others[locate(ids, others) < 0] if len(ids) else others
    if not _is_padded(ids) and not _is_padded(new):
        return ids.append(new)
    joined = ids.append(new[~new.str.strip().duplicated()])
    bare = joined.str.strip()
    return joined.where((places_among(others, bare) < 0) | bare.duplicated(keep=False), bare)


def _is_padded(ids: pd.Index) -> bool:
    return not arrow(ids.str.strip()).equals(arrow(ids))


def in_natural_order(ids: pd.Index) -> pd.Index:
    if (numbers := small_numbers(ids)) is not None:
        return ids[np.argsort(numbers)]
    if ids.str.fullmatch(r"\d{1,18}").all():
        return ids[np.argsort(arrow(ids).cast(pa.int64()).to_numpy(), kind="stable")]
    return ids


def mismatches(ids: pd.Index, name: str, others: pd.Index, other_name: str) -> list[str]:
    """What to say about the ids that only one of two files has."""
    ours, theirs = ids[locate(others, ids) < 0], others[locate(ids, others) < 0]
    return [
        f"{counted(len(only), 'id')} in {here} but not in {there}: {listed(only)}"
        for only, here, there in ((ours, name, other_name), (theirs, other_name, name))
        if len(only)
    ]


def oddities(ids: pd.Index) -> list[str]:
    """Warnings of ids that are probably no nodes of their own."""
    is_number = np.asarray(ids.str.fullmatch(_PLAIN_NUMBER), bool)
    if is_number.all():
        return []
    words = ids[~is_number]
    found = twins(ids)
    if not found and 3 * len(words) <= len(ids) and len(words) <= _FEW_WORDS:
        found.append(
            f"Among ids that are numbers, {listed(words)} also count as nodes. If they stand for a "
            "gap, a header or a total, delete their rows."
        )
    for node in words[words.str.contains("[;,|]")][:_FEW_WORDS]:
        names = pd.Index(re.split(r"\s*[;,|]\s*", node.strip("[]")), dtype=TEXT)
        if (places_among(ids, names) >= 0).all():
            return [*found, f"{node!r} counts as one node. If it lists several, give each a row."]
    return found


def twins(ids: pd.Index) -> list[str]:
    """A warning if two ids differ only in spelling, as `2` and `2.0` or `Ann` and `ann` do."""
    is_ascii = ids.str.fullmatch(r"[\x00-\x7f]*")
    usual = ids if is_ascii.all() else ids.str.normalize("NFKC")
    rough = (
        usual.str.strip().str.lower().str.replace(r"^[0+]+|[.,]0*$|[^\x21-\x7e]", "", regex=True)
    )
    suspects = ids[rough.duplicated(keep=False)][:_COMPARED]
    accented = ids[~is_ascii][:_COMPARED]
    spellings: dict[str, str] = {}
    for node in suspects.append(accented):
        if (twin := spellings.setdefault(loose(node), node)) != node:
            return [f"{twin!r} and {node!r} count as two nodes. If they are one, spell them alike."]
    return []


def shared(cells: pd.Series, known: pd.Index) -> int:
    return int((locate(known, pd.Index(cells.unique())) >= 0).sum())

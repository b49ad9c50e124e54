"""Reads a table with one edge in each row, and warns where another reading could be right."""

import re
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graph_al.data.relations import DEFAULT_RELATION
from graph_al.ingest import limits
from graph_al.ingest.graphs.edge_attributes import EdgeAttributes
from graph_al.ingest.graphs.edge_file import NO_KINDS, EdgeFile, EndKinds, FileRelation, index_ends
from graph_al.ingest.sources import Sources
from graph_al.ingest.tables import files
from graph_al.ingest.tables.column_names import (
    find_named_ends,
    find_numbered_ends,
    guess_end_columns,
    normalise_name,
    parse_neo4j_kind,
)
from graph_al.ingest.tables.id_codes import DictionaryEncoder, find_positions, parse_small_ints
from graph_al.ingest.tables.sniffing import is_comment
from graph_al.ingest.tables.table import TEXT, ChunkedTable, Table
from graph_al.utils.errors import UserError
from graph_al.utils.messages import format_names
from graph_al.utils.progress import progress_bar

_INTEGER = r"\s*-?\d+\s*"
_NUMBER = r"\s*[-+]?[\d.,]+([eE][-+]?\d+)?\s*"
_SAMPLE_ROWS = 20_000  # how many rows are searched for signs of another reading


def read_edge_list(chunks: ChunkedTable, kinds: EndKinds | None, options: Sources) -> EdgeFile:
    """Read an edge list in one pass, guessing what its columns mean from the first chunk."""
    table = chunks.first
    if table.header is None and (options.header or (options.header is None and _has_header(table))):
        table = table.with_header()
    if not len(table):
        raise UserError(f"{table.path} has a header but no edges. Check that it is the right file.")
    names = table.names
    end_cols = [table.find(name) for name in options.edge_columns]
    end_cols = end_cols or guess_end_columns(table.header or [])
    if end_cols[0] == end_cols[1]:
        raise UserError(f"`edge_columns` names the column {names[end_cols[0]]!r} twice.")
    kinds = kinds or _detect_kinds(table, end_cols)
    name = files.stem(table.path) if table.path.suffix else DEFAULT_RELATION
    attributes = EdgeAttributes(table, end_cols, options, name)
    ids, edges = _scan_rows(chunks._replace(first=table), end_cols, kinds, attributes)
    relations = [FileRelation(kinds, relation) for relation in attributes.relations(edges)]
    end_names = [names[column] for column in end_cols]
    file = EdgeFile(table.path, ids, relations, columns=dict(zip(kinds, end_names, strict=True)))
    file.column_names = names

    used = {*end_cols, *attributes.columns.values()}
    unused = [column for column in range(table.width) if column not in used]
    if table.header or table.width > 2:
        uses = [f"{use} from {names[column]!r}" for use, column in attributes.columns.items()]
        ignored = [names[column] for column in unused if column not in attributes.further.used]
        uses += attributes.further.used.values()
        uses += [f"ignored {format_names(ignored)}"] * bool(ignored)
        file.notes.append("; ".join([f"Edge columns: {format_names(end_names)}", *uses]))

    if not options.edge_format and not options.edge_columns and _could_be_matrix(table):
        file.warnings.append(
            f"{table.path.name} is read as a list with an edge in each row. If it is a matrix, "
            "leave only its names and numbers, and set `edge_format`."
        )
    if table.header is None and not options.edge_columns and _could_be_triples(table):
        file.warnings.append(
            f"{table.path.name}: the first two columns are read as the ends of the edges. If the "
            "second is their type, set `edge_columns` to 1,3 and `type_column` to 2."
        )
    if kinds == NO_KINDS:
        candidates = [] if options.edge_columns else unused
        file.warnings += _check_end_columns(table, end_cols, candidates, ids[""], edges)
        file.warnings += _check_kind_columns(table, end_cols)
    file.warnings += _check_title(table, ids, len(edges))
    if table.header is None and options.header is None and _could_be_header(table, edges, kinds):
        file.possible_header = [table.text(column).iloc[0] for column in end_cols]
    return file


def _scan_rows(
    chunks: ChunkedTable, end_cols: list[int], kinds: EndKinds, attributes: EdgeAttributes
) -> tuple[dict[str, pd.Index], NDArray[np.int32]]:
    """Encode the ends of all rows, and feed each chunk to `attributes`.

    Returns:
        The distinct ids by kind, and the edges as (E, 2) positions in them.
    """
    first, num_rows = chunks.first, 0
    encoders = [DictionaryEncoder(limits.NODES.maximum) for _ in end_cols]
    with progress_bar(f"reading {first.path.name}", chunks.num_rows, "row") as bar:
        for chunk in chain([first], map(first.with_chunk, chunks.rest)):
            limits.EDGES.check(num_rows := num_rows + len(chunk), first.path)
            for encoder, column in zip(encoders, end_cols, strict=True):
                encoder.add(_read_ids(chunk, column))
                min_nodes = len(encoder) if kinds[0] == kinds[1] else sum(map(len, encoders))
                limits.NODES.check(min_nodes, first.path)
            attributes.add(chunk)
            bar.update(min(num_rows, chunks.num_rows) - bar.n)
    return index_ends(first.path, encoders[0].result(), encoders[1].result(), kinds)


def _read_ids(chunk: Table, column: int) -> pd.Series:
    """Return a column of ids as text, or as it is if it is typed as small integers."""
    cells = chunk.cells[column]
    is_integer = cells.dtype != TEXT and parse_small_ints(cells) is not None
    return cells if is_integer else chunk.required_text(column, "an end of the edge")


def _detect_kinds(table: Table, end_cols: list[int]) -> EndKinds:
    """Return the kinds of node that a KONECT title or a Neo4j header states, else `NO_KINDS`."""
    if re.match(r"%\s*bip\b", table.title):  # KONECT numbers each side from 1
        return "left", "right"
    start, end = (parse_neo4j_kind(table.names[column]) for column in end_cols)
    return start, end


def _has_header(table: Table) -> bool:
    """Return whether the first row is evidently a header, though it lacks the usual names.

    It is if it starts with a blank cell, has names like id1 and id2 that do not recur as ids, or
    has words above columns of numbers.
    """
    first_row, body = table.first_row(), table.cells.iloc[1:]
    if len(first_row) > 2 and not first_row[0]:  # as pandas writes its index
        return True
    if end_cols := find_numbered_ends([normalise_name(cell) for cell in first_row]):
        names = [first_row[column] for column in end_cols]
        return not any(body[column].isin(names).any() for column in end_cols)

    def heads_numbers(column: int, pattern: str) -> bool:
        cell = first_row[column]
        is_word = bool(re.search(r"[^\W\d]", cell)) and not re.fullmatch(pattern, cell)
        return is_word and bool(body[column].str.fullmatch(pattern).all())

    if not len(body):
        return False
    others = (heads_numbers(column, _NUMBER) for column in range(2, len(first_row[:9])))
    return (heads_numbers(0, _INTEGER) and heads_numbers(1, _INTEGER)) or any(others)


def _could_be_header(table: Table, edges: Any, kinds: EndKinds) -> bool:
    """Return whether the first row holds the number of later rows, or has ids that never recur."""
    if len(edges) < 2:
        return False
    if str(len(edges) - 1) in table.first_row()[1:] and len(edges) > 4:
        return True
    if kinds[0] == kinds[1]:
        return not any((edges[1:] == end).any() for end in edges[0])
    return not (edges[1:] == edges[0]).any()


def _could_be_matrix(table: Table) -> bool:
    """Return whether there are several columns of numbers, and few rows or a name for each row."""
    if table.width < 4 or len(table) > _SAMPLE_ROWS or find_named_ends(table.normalised_header):
        return False
    numeric = sum(table.text(column).str.fullmatch(_NUMBER).mean() > 0.5 for column in range(1, 4))
    first = table.text(0)
    has_names = bool(table.header) and first.is_unique and not first.str.fullmatch(_NUMBER).all()
    return numeric == 3 and (has_names or table.width > max(len(table), 4))


def _could_be_triples(table: Table) -> bool:
    """Return whether rows look like (head, relation, tail): few middle values, and nodes last."""
    if table.width != 3:
        return False
    heads, middles, tails = (pd.Index(table.text(i)[:_SAMPLE_ROWS].unique()) for i in range(3))
    return 3 * len(middles) < len(tails) and tails.isin(heads).mean() > 0.5


def _check_kind_columns(table: Table, end_cols: list[int]) -> list[str]:
    """Return a warning if columns such as source_type and target_type give one id two kinds."""
    names, ends = [normalise_name(name) for name in table.names], []
    for column in end_cols:
        candidates = [names[column].removesuffix("id") + word for word in ("type", "kind")]
        if matches := [names.index(name) for name in candidates if name in names]:
            ends.append(pd.DataFrame({"id": table.text(column), "kind": table.text(matches[0])}))
    if len(ends) < 2:
        return []
    ids = pd.concat(ends).drop_duplicates().id
    return [
        f"{table.path.name}: {id_!r} appears under two kinds of node, and is read as one node. Put "
        "each pair of kinds in a separate file, and name them with `ends`."
        for id_ in ids[ids.duplicated()][:1]
    ]


def _check_title(table: Table, ids: dict[str, pd.Index], num_edges: int) -> list[str]:
    """Return a warning if the title's last line could be an edge with fewer cells than the rest."""
    line = table.title.rpartition("\n")[2]
    words = line.split()
    is_counts = str(num_edges) in words[1:]
    if is_counts or not 1 < len(words) <= table.width or is_comment(words):
        return []
    if not any(index.isin(words[:2]).any() for index in ids.values()):
        return []
    return [
        f"{table.path.name}: {line!r} is read as a title. If it is an edge, give it as many cells "
        "as the rows below it."
    ]


def _check_end_columns(
    table: Table, end_cols: list[int], unused: list[int], ids: pd.Index, edges: Any
) -> list[str]:
    """Return a warning if an `unused` column could hold an end, or the ends could be two kinds."""
    is_end = np.zeros((2, len(ids)), bool)
    is_end[0][edges[:, 0]] = is_end[1][edges[:, 1]] = True
    shared = ids[is_end.all(axis=0)]
    names, sample = table.names, replace(table, cells=table.cells.iloc[:_SAMPLE_ROWS])
    for column in unused[:5]:
        values = pd.Index(sample.text(column).unique())
        is_text = not values.str.fullmatch(r"[-+\d.,eE ]*").all()
        is_ragged = "" in values and table.header is None
        holds_ids = 2 * (find_positions(ids, values) >= 0).sum() >= len(values.drop("", "ignore"))
        if (is_text or is_ragged) and holds_ids and any(values):
            return [
                f"{table.path.name}: column {names[column]!r} holds nodes too, and is ignored. "
                "If it is an end of the edges, name both with `edge_columns`."
            ]
    start, end = (names[column] for column in end_cols)
    keys = [normalise_name(start), normalise_name(end)]
    has_words = bool(table.header) and not any(key.isdecimal() for key in keys)
    if has_words and len(shared) and not find_named_ends(keys) and not find_numbered_ends(keys):
        return [
            f"{table.path.name}: {shared[0]!r} in column {start!r} and in column {end!r} is one "
            "node. If these are two kinds of node, name them with `ends`."
        ]
    if len(table) > 4 and not len(shared):
        return [
            f"{table.path.name}: no node appears at both ends. If the ends are two kinds of node, "
            "name them with `ends`, and the kind to label with `target`."
            + " If other columns hold the ends, name those with `edge_columns`."
            * bool(unused)
        ]
    return []

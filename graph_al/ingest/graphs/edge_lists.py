"""Reads a table with one edge in each row, and warns where another reading could be right."""

import re
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graph_al.data.relations import DEFAULT_RELATION
from graph_al.ingest import limits
from graph_al.ingest.graphs.edge_attributes import EdgeAttributes
from graph_al.ingest.graphs.edge_file import NO_KINDS, EdgeFile, EndKinds, FileRelation, index_ends
from graph_al.ingest.ids import union
from graph_al.ingest.sources import Sources
from graph_al.ingest.tables import files
from graph_al.ingest.tables.column_names import (
    find_named_ends,
    find_numbered_ends,
    guess_end_columns,
    normalise_name,
    parse_neo4j_kind,
)
from graph_al.ingest.tables.id_codes import (
    DictionaryEncoder,
    find_positions,
    parse_small_ints,
    to_arrow,
)
from graph_al.ingest.tables.number_parsing import parse_numbers
from graph_al.ingest.tables.spreadsheet_text import parse_decimal
from graph_al.ingest.tables.table import TEXT, ChunkedTable, Table
from graph_al.utils.errors import UserError
from graph_al.utils.messages import format_names
from graph_al.utils.progress import progress_bar

_INTEGER = r"\s*-?\d+\s*"
_TIME = r"(1[5-9]|20)\d\d|1\d{9}(\d{3})?|\d+[-/.]\d+[-/.]\d+.*|\d+:\d\d.*"
_NUMBER = r"\s*[-+]?[\d.,]+([eE][-+]?\d+)?\s*"
_QUOTED = "^'(.*)'$|^\"(.*)\"$"  # an item of a list as Python or JSON writes it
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
    if table.header is None and not options.edge_format and not options.edge_columns:
        _refuse_neighbours(table, options)
    table = _drop_units_and_total(table, end_cols)
    kinds = kinds or _detect_kinds(table, end_cols)
    name = files.stem(table.path) if table.path.suffix else DEFAULT_RELATION
    attributes = EdgeAttributes(table, end_cols, options, name)
    chunks = chunks._replace(first=table)
    ids, edges = _scan_rows(chunks, end_cols, kinds, attributes, options.list_separator)
    relations = [FileRelation(kinds, relation) for relation in attributes.relations(edges)]
    end_names = [names[column] for column in end_cols]
    file = EdgeFile(table.path, ids, relations, column_names=names, rows=table.rows)
    file.columns = dict(zip(kinds, end_names, strict=True))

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
    if not options.edge_columns and _could_be_periods(table, end_cols):
        file.warnings.append(
            f"{table.path.name}: {format_names(end_names)} are read as the ends of the edges, and "
            "look like times. If other columns hold the ends, name those with `edge_columns`."
        )
    if table.header is None and options.header is None and _could_be_header(table, edges, kinds):
        file.possible_header = [table.text(column).iloc[0] for column in end_cols]
    return file


def _scan_rows(
    chunks: ChunkedTable,
    end_cols: list[int],
    kinds: EndKinds,
    attributes: EdgeAttributes,
    separator: str | None,
) -> tuple[dict[str, pd.Index], NDArray[np.int32]]:
    """Encode the ends of all rows, and feed each chunk to `attributes`.

    Returns:
        The distinct ids by kind, and the edges as (E, 2) positions in them.
    """
    first, num_rows = chunks.first, 0
    unlinked: list[tuple[str, pd.Series]] = []  # the kinds and ids of nodes beside an empty list
    encoders = [DictionaryEncoder(limits.NODES.maximum) for _ in end_cols]
    with progress_bar(f"reading {first.path.name}", chunks.num_rows, "row") as bar:
        rest = (_drop_units_and_total(first.with_chunk(cells), end_cols) for cells in chunks.rest)
        for chunk in chain([first], rest):
            if (split := _split_ends(chunk, end_cols, separator)) is not chunk:
                starts, ends = (split.text(column) for column in end_cols)
                is_edge = ((starts != "") & (ends != "")).to_numpy(bool)
                unlinked += zip(kinds, (starts[~is_edge], ends[~is_edge]), strict=True)
                chunk = replace(split, cells=split.cells[is_edge])
            limits.EDGES.check(num_rows := num_rows + len(chunk), first.path)
            for encoder, column in zip(encoders, end_cols, strict=True):
                encoder.add(_read_ids(chunk, column))
                min_nodes = len(encoder) if kinds[0] == kinds[1] else sum(map(len, encoders))
                limits.NODES.check(min_nodes, first.path)
            attributes.add(chunk)
            bar.update(min(num_rows, chunks.num_rows) - bar.n)
    ids, edges = index_ends(first.path, encoders[0].result(), encoders[1].result(), kinds)
    for kind, cells in unlinked:
        ids[kind] = union(ids[kind], pd.Index(cells[cells != ""].unique()))
    return ids, edges


def _drop_units_and_total(chunk: Table, end_cols: list[int]) -> Table:
    """Set aside a spreadsheet's first or last row if its ends are blank, but for a word Total."""
    for position in (0, -1) if len(chunk) > 2 and chunk.header else ():
        row = chunk.cells.iloc[position]
        start, end = sorted(str(row[column]).strip(" :").casefold() for column in end_cols)
        if not start and end in ("", "total", "totals", "grand total", "sum"):
            chunk = chunk.set_aside([row.name], "units or total")
    return chunk


def _split_ends(chunk: Table, end_cols: list[int], separator: str | None) -> Table:
    """Give a row to each item of the lists among the ends. An empty list leaves a blank end."""
    for column in end_cols:
        cells = chunk.cells[column]
        is_list = cells.dtype != TEXT and pa.types.is_nested(cells.dtype.pyarrow_dtype)
        if is_list or separator:
            texts = chunk.text(column).str.replace(r"^\s*[\[{](.*)[\]}]\s*$", r"\1", regex=True)
            lists = pc.split_pattern(to_arrow(texts), ";" if is_list else separator)
            items = pd.array(pc.list_flatten(lists), TEXT)
            rows = chunk.cells.iloc[pc.list_parent_indices(lists).to_numpy()].copy(deep=False)
            rows[column] = (
                pd.Series(items).str.strip().str.replace(_QUOTED, r"\1\2", regex=True).array
            )
            chunk = replace(chunk, cells=rows)
    return chunk


def _read_ids(chunk: Table, column: int) -> pd.Series:
    """Return a column of ids as text, or as it is if it is typed as small integers."""
    cells = chunk.cells[column]
    if cells.dtype != TEXT and parse_small_ints(cells) is not None:
        return cells
    advice = "Mend the row, check `edge_columns`, or give `list_separator` if the ends are lists."
    return chunk.required_text(column, "an end of the edge", advice)


def _refuse_neighbours(table: Table, options: Sources) -> None:
    """Raise UserError if rows of several lengths cannot be edges with optional numbers."""
    if not table.delimiter or table.width < 3 or options.type_column:
        return
    cells = table.cells.iloc[:_SAMPLE_ROWS]
    lengths = (cells != "").sum(axis=1)
    has_words = table.is_ragged and len(parse_numbers(table, table.width - 1)[1])
    if has_words or (lengths.nunique() > 2 and cells[0].is_unique):
        raise UserError(
            f"{table.path}, row {(lengths != lengths.iloc[0]).idxmax()}: the rows differ in "
            "length, like lists of neighbours. If they are, set `edge_format` to neighbours. If "
            "each is one edge, set it to list, and put quotes around any id that holds "
            f"{table.delimiter!r}."
        )


def _could_be_periods(table: Table, end_cols: list[int]) -> bool:
    """Return whether the ends look like years or dates, while two other columns could be ends."""
    ends = (table.text(column)[:_SAMPLE_ROWS] for column in end_cols)
    is_named = {normalise_name(table.names[column]) for column in end_cols} & {"from", "start"}
    return (
        bool(is_named)
        and table.width > 3
        and all(e.str.fullmatch(_TIME).mean() > 0.5 for e in ends)
    )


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
        is_word = bool(re.search(r"[^\W\d]", cell)) and parse_decimal(cell) is None
        return is_word and bool(body[column].str.fullmatch(pattern).all())

    if not len(body):
        return False
    others = (heads_numbers(column, _NUMBER) for column in range(2, len(first_row[:9])))
    return (heads_numbers(0, _INTEGER) and heads_numbers(1, _INTEGER)) or any(others)


def _could_be_header(table: Table, edges: Any, kinds: EndKinds) -> bool:
    """Return whether the first row holds the number of later rows, or has ids that never recur."""
    if len(edges) < 2:
        return False
    first_row = table.first_row()
    if str(len(edges) - 1) in first_row[1:] and (len(edges) > 4 or not all(first_row)):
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
    is_one_kind = keys[0] == keys[1] or find_named_ends(keys) or find_numbered_ends(keys)
    if has_words and len(shared) and not is_one_kind:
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

"""A file of edges in any format, and edge lists in particular."""

import re
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graph_al.data.relations import DEFAULT_NAME
from graph_al.ingest import limits
from graph_al.ingest.graphs import graph_files, matrices, neighbour_lists, pajek
from graph_al.ingest.graphs.edge_values import EdgeValues
from graph_al.ingest.graphs.links import NO_KINDS, EdgeFile, Ends, Links, number_ends
from graph_al.ingest.sources import Sources
from graph_al.ingest.tables import files
from graph_al.ingest.tables.layout import is_comment
from graph_al.ingest.tables.names import (
    end_columns,
    named_ends,
    numbered_ends,
    plain_name,
    stated_kind,
)
from graph_al.ingest.tables.numbering import Numbering, places_among, small_numbers
from graph_al.ingest.tables.reader import read_pieces, read_table
from graph_al.ingest.tables.table import TEXT, Pieces, Table
from graph_al.utils.errors import UserError
from graph_al.utils.messages import listed
from graph_al.utils.progress import progress_bar

_INTEGER = r"\s*-?\d+\s*"
_NUMBER = r"\s*[-+]?[\d.,]+([eE][-+]?\d+)?\s*"
_SAMPLE = 20_000  # rows that are searched for signs of another reading
OTHER_FORMATS = {
    **dict.fromkeys(graph_files.FORMATS, graph_files.read_graph_file),
    **dict.fromkeys((".mtx", ".npy", ".npz"), matrices.read_matrix_file),
    **dict.fromkeys((".sif", ".adjlist"), neighbour_lists.read_neighbour_lists),
    ".pajek": pajek.read_pajek,
}


def read_edges(source: Any, kinds: Ends | None, options: Sources) -> EdgeFile:
    """`kinds` are the user's; without them, those that the file states."""
    if isinstance(source, Path) and (reader := OTHER_FORMATS.get(files.stated_kind(source))):
        found = reader(source, kinds, options)
    else:
        found = _from_table(source, kinds, options)
    if options.undirected:
        found.links = [Links(ends, replace(own, directed=False)) for ends, own in found.links]
    return found


def _from_table(source: Any, kinds: Ends | None, options: Sources) -> EdgeFile:
    wanted = {plain_name(name) for name in options.edge_columns if not name.isdecimal()}

    def recognise(names: list[str]) -> int:
        is_header = (wanted and wanted <= set(names)) or named_ends(names)
        return 2 if is_header and options.header is not False else 0

    table, rest, rows = read_pieces(source, recognise, limits.EDGES, options, comments=True)
    if table.width < 2:
        raise UserError(
            f"{table.path} has one column, and an edge needs two. "
            "Separate its ends by a comma, semicolon, tab or space, or name the `delimiter`."
        )
    if not matrices.starts_a_list(table, options) and next(rest, None) is not None:
        table, rest = read_table(source, recognise, limits.EDGES, options, comments=True), iter(())
    found = matrices.from_table(table, kinds, options)
    found = found or _edge_list(Pieces(table, rest, rows), kinds, options)
    found.notes[:0], found.warnings[:0] = table.notes, dict.fromkeys(table.warnings)
    return found


def _edge_list(pieces: Pieces, kinds: Ends | None, options: Sources) -> EdgeFile:
    """What the columns mean is guessed from the first piece."""
    table = pieces.first
    if table.header is None and (options.header or (options.header is None and _has_header(table))):
        table = table.with_header()
    if not len(table):
        raise UserError(f"{table.path} has a header but no edges. Check that it is the right file.")
    names = table.names
    pair = [table.find(name) for name in options.edge_columns] or end_columns(table.header or [])
    if pair[0] == pair[1]:
        raise UserError(f"`edge_columns` names the column {names[pair[0]]!r} twice.")
    ends = kinds or _stated_kinds(table, pair)
    name = files.stem(table.path) if table.path.suffix else DEFAULT_NAME
    values = EdgeValues(table, pair, options, name)
    ids, pairs = _gathered(pieces._replace(first=table), pair, ends, values)
    relations = values.relations(pairs)
    found = EdgeFile(table.path, ids, [Links(ends, own) for own in relations])
    found.columns = {kind: names[column] for kind, column in zip(ends, pair, strict=True)}
    unused = [own for own in range(table.width) if own not in (*pair, *values.columns.values())]
    if table.header or table.width > 2:
        uses = [f"{use} from {names[column]!r}" for use, column in values.columns.items()]
        uses += [f"ignored {listed([names[own] for own in unused])}"] * bool(unused)
        found.notes.append("; ".join([f"Edge columns: {listed([names[c] for c in pair])}", *uses]))
    if ends == NO_KINDS:
        stands = np.zeros((2, len(ids[""])), bool)
        stands[0][pairs[:, 0]] = stands[1][pairs[:, 1]] = True
        shared = ids[""][stands.all(axis=0)]
        suspects = [] if options.edge_columns else unused
        found.warnings += _other_readings(table, pair, suspects, ids[""], shared)
        found.warnings += _id_of_two_kinds(table, pair)
    if table.header is None and not options.edge_columns and _could_be_triples(table):
        found.warnings[:0] = [
            f"{table.path.name}: the first two columns are read as the ends of the edges. If the "
            "second is their type, set `edge_columns` to 1,3 and `type_column` to 2."
        ]
    if not options.edge_format and not options.edge_columns and _could_be_matrix(table):
        found.warnings[:0] = [
            f"{table.path.name} is read as a list with an edge in each row. If it is a matrix, "
            "leave only its names and numbers, and set `edge_format`."
        ]
    found.warnings += _edge_in_title(table, ids, len(pairs))
    if table.header is None and options.header is None and _could_be_header(table, pairs, ends):
        found.doubtful = [table.text(column).iloc[0] for column in pair]
    return found


def _gathered(
    pieces: Pieces, pair: list[int], ends: Ends, values: EdgeValues
) -> tuple[dict[str, pd.Index], NDArray[np.int32]]:
    """The one pass over the rows. It gives the ids and the edges' places in them."""
    first, sides, rows = pieces.first, [Numbering(limits.NODES.most) for _ in pair], 0
    with progress_bar(f"reading {first.path.name}", pieces.rows, "row") as bar:
        for piece in chain([first], map(first.continued, pieces.rest)):
            limits.EDGES.check(rows := rows + len(piece), first.path)
            for side, column in zip(sides, pair, strict=True):
                side.add(_end_cells(piece, column))
                known = len(side) if ends[0] == ends[1] else sum(map(len, sides))
                limits.NODES.check(known, first.path)
            values.add(piece)
            bar.update(min(rows, pieces.rows) - bar.n)
    return number_ends(first.path, sides[0].result(), sides[1].result(), ends)


def _end_cells(piece: Table, column: int) -> pd.Series:
    """Numbers need not go through text."""
    cells = piece.cells[column]
    is_numbered = cells.dtype != TEXT and small_numbers(cells) is not None
    return cells if is_numbered else piece.filled(column, "an end of the edge")


def _has_header(table: Table) -> bool:
    top, below = table.first_row(), table.cells.iloc[1:]
    if len(top) > 2 and not top[0]:  # as pandas writes its index
        return True
    if pair := numbered_ends([plain_name(cell) for cell in top]):
        ends = [top[column] for column in pair]
        return not any(below[column].isin(ends).any() for column in pair)

    def heads_numbers(column: int, number: str) -> bool:
        is_word = bool(re.search("[^\\W\\d]", top[column])) and not re.fullmatch(
            number, top[column]
        )
        return is_word and bool(below[column].str.fullmatch(number).all())

    if not len(below):
        return False
    values = (heads_numbers(column, _NUMBER) for column in range(2, len(top[:9])))
    return (heads_numbers(0, _INTEGER) and heads_numbers(1, _INTEGER)) or any(values)


def _could_be_header(table: Table, pairs: Any, ends: Ends) -> bool:
    """Neither of its ends comes again, or it could count the nodes and the edges."""
    if len(pairs) < 2:
        return False
    if str(len(pairs) - 1) in table.first_row()[1:] and len(pairs) > 4:
        return True
    if ends[0] == ends[1]:
        return not any((pairs[1:] == end).any() for end in pairs[0])
    return not (pairs[1:] == pairs[0]).any()


def _could_be_matrix(table: Table) -> bool:
    """Several columns of numbers, and either few rows or a name for each row."""
    names = [plain_name(name) for name in table.header or []]
    if table.width < 4 or len(table) > _SAMPLE or named_ends(names):
        return False
    numeric = sum(table.text(own).str.fullmatch(_NUMBER).mean() > 0.5 for own in range(1, 4))
    side = table.text(0)
    has_names = bool(names) and side.is_unique and not side.str.fullmatch(_NUMBER).all()
    return numeric == 3 and (has_names or table.width > max(len(table), 4))


def _could_be_triples(table: Table) -> bool:
    """Head, relation and tail as numbers: few values in the middle, and nodes at the end."""
    if table.width != 3:
        return False
    heads, middles, tails = (pd.Index(table.text(own)[:_SAMPLE].unique()) for own in range(3))
    return 3 * len(middles) < len(tails) and tails.isin(heads).mean() > 0.5


def _id_of_two_kinds(table: Table, pair: list[int]) -> list[str]:
    """Columns such as source_type and target_type may show that an id names two nodes."""
    names, ends = [plain_name(name) for name in table.names], []
    for column in pair:
        stated = [plain_name(names[column].removesuffix("id") + word) for word in ("type", "kind")]
        if found := [names.index(name) for name in stated if name in names]:
            ends.append(pd.DataFrame({"id": table.text(column), "kind": table.text(found[0])}))
    if len(ends) < 2:
        return []
    ids = pd.concat(ends).drop_duplicates().id
    return [
        f"{table.path.name}: {own!r} stands under two kinds of node, and is read as one node. Put "
        "each pair of kinds in a file of its own, and name them with `ends`."
        for own in ids[ids.duplicated()][:1]
    ]


def _edge_in_title(table: Table, ids: dict[str, pd.Index], rows: int) -> list[str]:
    """A first row with fewer cells than the others passes for a title, as a line of counts does."""
    line = table.title.rpartition("\n")[2]
    words = line.split()
    is_counts = str(rows) in words[1:]
    if is_counts or not 1 < len(words) <= table.width or is_comment(words):
        return []
    if not any(own.isin(words[:2]).any() for own in ids.values()):
        return []
    return [
        f"{table.path.name}: {line!r} is read as a title. If it is an edge, give it as many cells "
        "as the rows below it."
    ]


def _stated_kinds(table: Table, pair: list[int]) -> Ends:
    if re.match(r"%\s*bip\b", table.title):  # KONECT numbers each side from 1
        return "left", "right"
    start, end = (stated_kind(table.names[column]) for column in pair)
    return start, end


def _other_readings(
    table: Table, pair: list[int], unused: list[int], ids: pd.Index, shared: pd.Index
) -> list[str]:
    """`shared` are the ids that stand at both ends."""
    names, sample = table.names, replace(table, cells=table.cells.iloc[:_SAMPLE])
    plain = [plain_name(names[column]) for column in pair]
    for column in unused[:5]:
        others = pd.Index(sample.text(column).unique())
        is_text = not others.str.fullmatch(r"[-+\d.,eE ]*").all()
        is_ragged = "" in others and table.header is None
        holds_nodes = 2 * (places_among(ids, others) >= 0).sum() >= len(others.drop("", "ignore"))
        if (is_text or is_ragged) and holds_nodes and any(others):
            return [
                f"{table.path.name}: column {names[column]!r} holds nodes too, and is ignored. "
                "If it is an end of the edges, name both with `edge_columns`."
            ]
    has_words = bool(table.header) and not any(name.isdecimal() for name in plain)
    if has_words and len(shared) and not named_ends(plain) and not numbered_ends(plain):
        return [
            f"{table.path.name}: {shared[0]!r} in column {names[pair[0]]!r} and in column "
            f"{names[pair[1]]!r} is one node. If these are two kinds of node, name them "
            "with `ends`."
        ]
    if len(table) > 4 and not len(shared):
        return [
            f"{table.path.name}: no node stands at both ends. If the ends are two kinds of node, "
            "name them with `ends`, and the kind to label with `target`."
            + " If other columns hold the ends, name those with `edge_columns`."
            * bool(unused)
        ]
    return []

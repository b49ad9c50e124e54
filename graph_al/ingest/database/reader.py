"""Turn a database's tables into node tables, and its foreign keys and link tables into edges."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import sqlalchemy as sa
from numpy.typing import NDArray

from graph_al.data.relations import Relation
from graph_al.ingest import limits
from graph_al.ingest.columns.column import TableColumn
from graph_al.ingest.columns.inference import infer_scalar_type
from graph_al.ingest.columns.node_tables import NodeTable, assign_ids
from graph_al.ingest.database.connection import connect, read_rows
from graph_al.ingest.database.schema import ForeignKey, Schema, read_schema
from graph_al.ingest.graphs.edge_attributes import EdgeAttributes
from graph_al.ingest.graphs.edge_file import EdgeFile, FileRelation
from graph_al.ingest.ids import NO_IDS, IdSpellings, locate, range_ids
from graph_al.ingest.report import Report
from graph_al.ingest.sources import Sources
from graph_al.ingest.tables.column_names import normalise_name
from graph_al.ingest.tables.number_parsing import is_missing
from graph_al.ingest.tables.spreadsheet_text import match_key
from graph_al.ingest.tables.table import TEXT, Table
from graph_al.utils.errors import UserError
from graph_al.utils.messages import format_count, format_names

_MAX_EDGE_TYPES = 12  # a link table's column of more values than this describes nodes
_NAME_ENDINGS = ("name", "title", "label", "description")


def read_database(
    options: Sources, spellings: IdSpellings, report: Report
) -> tuple[EdgeFile, dict[str, tuple[NodeTable, Sources]]]:
    """Read the tables that foreign keys join to the `target`.

    Args:
        options: `database`, `target`, and the options for columns.
        spellings: unifies the Unicode forms of the ids.
        report: gets the counts of each table's rows.

    Returns:
        All edges, and for each kind of node its table and the options that apply to it. The target
        comes first.

    Raises:
        UserError: if the database cannot be read, is past a limit, or does not fit the options.
    """
    with connect(options.database or "") as connection:
        schema = read_schema(connection, options)
        rows = {name: _read_table(connection, schema, name) for name in schema.connected}
        file = EdgeFile(Path("the database"), {}, [], notes=schema.notes)
        target = schema.connected[0]
        labels = _read_class_names(connection, schema, rows[target], file)
    links = [name for name in rows if _is_link_table(schema, name, rows[name])]
    nodes = {}
    for name in (name for name in rows if name not in links):
        table = _build_node_table(schema, name, rows[name], labels if name == target else None)
        if len(table):
            nodes[name] = assign_ids(table, table.names[0], NO_IDS, "", spellings)
            table = nodes[name].table
        rows[name] = replace(rows[name], cells=rows[name].cells.loc[table.cells.index])
    if target not in nodes:
        raise UserError(f"The table {target!r} has no rows with an id. Check the `target`.")
    file.ids = {name: table.ids for name, table in nodes.items()}
    for name in filter(lambda name: len(rows[name]), rows):
        keys = [key for key in schema.keys if key.table == name]
        parents = [_follow_key(key, rows[name], rows[key.parent], file) for key in keys]
        if name in links:
            _add_link_table(file, schema, rows[name], keys, np.column_stack(parents))
            continue
        for key, found in zip(keys, parents, strict=True):
            ends = np.column_stack([np.flatnonzero(found >= 0), found[found >= 0]])
            file.relations.append(FileRelation((name, key.parent), Relation(key.name, ends)))
    file.relations = [
        FileRelation(kinds, replace(relation, directed=False) if options.undirected else relation)
        for kinds, relation in file.relations
        if len(relation)
    ]
    for table in rows.values():
        report.add_rows(table.rows)
    if not file.relations:
        file.warnings.append(
            f"No foreign key links the rows of {target!r}, so there are no edges. Declare the keys "
            "in the database, or export the links and give `nodes` and `edges`."
        )
    return file, {
        name: (table.sorted_by_id(), _node_options(schema, name, table.table))
        for name, table in nodes.items()
    }


def _read_table(connection: sa.Connection, schema: Schema, name: str) -> Table:
    """Read a table's keys, and those other columns that are neither binary nor ignored."""
    table = schema.tables[name]
    outgoing = [key for key in schema.keys if key.table == name]
    needed = {*table.key, *table.options.label_column, *table.options.conditions}
    needed |= {column for key in outgoing for column in key.columns}
    needed |= {column for key in schema.keys if key.parent == name for column in key.parent_columns}
    if schema.label_key and schema.label_key.table == name:
        needed |= set(schema.label_key.columns)
    unwanted = {*table.ignored, *table.binary} - needed
    if skipped := [column for column in table.columns if column in unwanted]:
        schema.notes.append(f"{name}: Not read, as binary or as asked: {format_names(skipped)}")
    columns = [column for column in table.columns if column not in unwanted]
    row_limit = limits.EDGES if len(outgoing) == 2 else limits.NODES
    return read_rows(connection, name, columns, table.key, row_limit)


def _key_text(table: Table, columns: Sequence[str]) -> pd.Series:
    """Return a key as text, which is "" where a part is NULL. A composite key is like `2024/7`."""
    first, *others = parts = [table.text(table.names.index(column)) for column in columns]
    if not others:
        return first
    first, *others = (part.str.replace("%", "%25").str.replace("/", "%2F") for part in parts)
    for part in others:
        first = first + "/" + part
    return first.where(np.logical_and.reduce([(part != "").to_numpy(bool) for part in parts]), "")


def _follow_key(key: ForeignKey, child: Table, parent: Table, file: EdgeFile) -> NDArray[np.intp]:
    """Return the position of the row that each row refers to, or -1. Warns of dangling keys."""
    cells, known = _key_text(child, key.columns), _key_text(parent, key.parent_columns)
    if not known[known != ""].is_unique:
        file.warnings.append(
            f"{key.name} is not used, as the values that it refers to repeat in {key.parent!r}."
        )
        return np.full(len(cells), -1)
    found = np.where((cells == "").to_numpy(bool), -1, locate(pd.Index(known), pd.Index(cells)))
    unmatched = cells[found < 0]
    if len(dangling := unmatched[~is_missing(unmatched).to_numpy(bool)]):
        file.warnings.append(
            f"{key.name} is taken as NULL in {format_count(len(dangling), 'row')}, as "
            f"{key.parent!r} has no such key: {format_names(dangling.unique())}."
        )
    return found


def _read_class_names(
    connection: sa.Connection, schema: Schema, target: Table, file: EdgeFile
) -> pd.Series | None:
    """Return the label column with names in place of a foreign key's values, or None to keep it.

    The names come from a column of the parent table that is called like a name. Failing that, a
    key that is not text gives way to the first column of text.
    """
    if (key := schema.label_key) is None:
        return None
    parent, options = schema.tables[key.parent], schema.tables[key.table].options
    texts = [name for name, declared in parent.columns.items() if isinstance(declared, sa.String)]
    columns = [name for name in parent.columns if name not in key.parent_columns]
    named = [n for end in _NAME_ENDINGS for n in columns if normalise_name(n).endswith(end)]
    named.sort(key=lambda name: normalise_name(name) != "name")
    others = [] if key.parent_columns[-1] in texts else [n for n in columns if n in texts]
    if not (candidates := named or others):
        return None
    rows = read_rows(connection, key.parent, [*key.parent_columns, candidates[0]], (), limits.NODES)
    codes, names = _key_text(rows, key.parent_columns), rows.text(rows.width - 1).str.strip()
    if options.classes and {*options.classes} <= {*codes}:
        return None
    names = names.where(names != "", codes)
    names = names.mask(names.map(match_key).duplicated(keep=False), names + " (" + codes + ")")
    found, cells = _follow_key(key, target, rows, file), _key_text(target, key.columns[-1:])
    file.notes.append(f"The classes of {key.name} are named by {key.parent}.{candidates[0]}")
    labels = pd.Series(names.array.take(found, allow_fill=True), cells.index, TEXT).fillna("")
    return labels.mask(cells.isin(options.missing_label), "")


def _other_columns(schema: Schema, name: str, table: Table) -> list[str]:
    """List the columns that describe a table's rows: all but keys and copies of the label."""
    described = schema.tables[name]
    options = described.options
    hidden = {column for key in schema.keys if key.table == name for column in key.columns}
    hidden -= {*options.conditions, *options.text_column, *options.embed, *options.column_types}
    hidden |= {*described.ignored, *described.binary} - {*options.conditions}
    hidden |= set(described.key) if len(described.key) == 1 else set()
    if name == options.target:
        hidden -= set(options.label_column)
    else:
        hidden |= {column for other, column in schema.label_copies if other == name}
        hidden |= set(options.label_column)
    return [column for column in table.names if column not in hidden]


def _select_columns(table: Table, columns: dict[str, pd.Series]) -> Table:
    cells = pd.DataFrame(dict(enumerate(columns.values())), table.cells.index, copy=False)
    return replace(table, cells=cells, header=list(columns))


def _build_node_table(schema: Schema, name: str, rows: Table, labels: pd.Series | None) -> Table:
    """Return a table with the ids first, and without foreign keys or rows that lack an id."""
    key = schema.tables[name].key
    ids = _key_text(rows, key) if key else pd.Series(range_ids(len(rows), 1), rows.cells.index)
    columns = {"+".join(key) or "(row number)": ids}
    columns |= {c: rows.cells[rows.names.index(c)] for c in _other_columns(schema, name, rows)}
    if labels is not None and schema.label_key:
        columns[schema.label_key.columns[-1]] = labels
    return _select_columns(rows, columns).set_aside(ids.index[ids.str.strip() == ""], "no key")


def _node_options(schema: Schema, name: str, table: Table) -> Sources:
    """Return a table's options without the columns that it lacks, lest they match similar ones."""
    options = schema.tables[name].options
    ignored = tuple(column for column in options.ignore_column if column in table.names[1:])
    labels = options.label_column if name == options.target else ()
    return replace(options, ignore_column=ignored, label_column=labels)


def _find_text_columns(table: Table, names: list[str]) -> list[TableColumn]:
    """Return those of the named columns that hold neither numbers nor dates, nor just one value."""
    columns = (TableColumn(table, table.names.index(name), name).thinned() for name in names)
    return [c for c in columns if infer_scalar_type(c) is None and c.sample.nunique() > 1]


def _holds_edge_types(column: TableColumn) -> bool:
    return column.sample.nunique() <= min(_MAX_EDGE_TYPES, len(column.sample) / 2)


def _is_link_table(schema: Schema, name: str, table: Table) -> bool:
    """Return whether a table only joins two others.

    It has two foreign keys, and none refers to it. If its rows also have an id, it must have no
    column that edges cannot hold, which are numbers, dates and one type.
    """
    keys, described = [key for key in schema.keys if key.table == name], schema.tables[name]
    if name == schema.connected[0] or len(keys) != 2 or any(k.parent == name for k in schema.keys):
        return False
    if described.options.embed or described.options.text_column:
        return False
    if (
        not len(table)
        or not described.key
        or {*keys[0].columns, *keys[1].columns} <= {*described.key}
    ):
        return True
    texts = _find_text_columns(table, _other_columns(schema, name, table))
    return len(texts) <= 1 and all(map(_holds_edge_types, texts))


def _add_link_table(
    file: EdgeFile, schema: Schema, rows: Table, keys: list[ForeignKey], ends: NDArray[np.intp]
) -> None:
    """Add the relation of a link table, whose rows refer to the (rows, 2) positions `ends`."""
    name, is_edge = keys[0].table, (ends >= 0).all(axis=1)
    rows = rows.set_aside(rows.cells.index[~is_edge], "an end is missing")
    if not len(rows):
        return
    options, others = schema.tables[name].options, _other_columns(schema, name, rows)
    relations, uses = [Relation(name, ends[is_edge])], []
    if others:
        table = _select_columns(rows, {c: rows.cells[rows.names.index(c)] for c in others})
        types = (c.name for c in _find_text_columns(table, others) if _holds_edge_types(c))
        options = replace(options, type_column=options.type_column or next(types, "none"))
        attributes = EdgeAttributes(table, [], options, name)
        attributes.add(table)
        relations = attributes.relations(ends[is_edge])
        uses = [f"{use} from {others[column]!r}" for use, column in attributes.columns.items()]
        uses += attributes.further.used.values()
        used = {*attributes.columns.values(), *attributes.further.used}
        if unused := [column for i, column in enumerate(others) if i not in used]:
            uses.append(f"ignored {format_names(unused)}")
        file.warnings += table.warnings
    kinds = keys[0].parent, keys[1].parent
    file.notes.append("; ".join([f"{name}: edges from {kinds[0]!r} to {kinds[1]!r}", *uses]))
    for relation in relations:
        full_name = name if relation.name == name else f"{name}: {relation.name}"
        file.relations.append(FileRelation(kinds, replace(relation, name=full_name)))

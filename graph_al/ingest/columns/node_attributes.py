"""Read the features, labels, split and display columns of one kind of node from its table."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graph_al.data.blocks import Block
from graph_al.ingest.classes import Answer, Classes
from graph_al.ingest.columns.column import ColumnType
from graph_al.ingest.columns.labels import read_labels
from graph_al.ingest.columns.node_tables import NodeTable
from graph_al.ingest.columns.splits import read_split
from graph_al.ingest.columns.table_encoder import ColumnRoles, TableEncoder, encode_table
from graph_al.ingest.sources import Sources
from graph_al.ingest.tables.column_names import SHEET_NAMES, normalise_name
from graph_al.ingest.tables.spreadsheet_text import match_key
from graph_al.ingest.tables.table import Table
from graph_al.utils.errors import UserError
from graph_al.utils.messages import format_names

_MAX_SHOWN = 12  # columns in a sheet


@dataclass
class NodeAttributes:
    """Holds what a node table says about its nodes. All rows are in the order of `ids`.

    Attributes:
        name: what messages call the table.
        details: the columns that a person can read, as text.
        shown: the columns of `details` that a labelling sheet includes.
        is_target: which rows meet the option `only`; None without that option.
        kept: which of the file's rows are left after exact duplicates were dropped.
        answers: the known labels, by row.
        split: each row's part of the user's split, if there is one.
        encoder: what gave the `blocks`; None if they were taken from a stored project.
    """

    name: str
    ids: pd.Index
    blocks: list[Block]
    details: pd.DataFrame
    shown: list[str]
    is_target: NDArray[np.bool_] | None = None
    kept: NDArray[np.bool_] | None = None
    answers: dict[int, Answer] = field(default_factory=dict)
    split: NDArray[np.int8] | None = None
    encoder: TableEncoder | None = None


def check_columns(tables: Sequence[Table], options: Sources) -> None:
    """Raise a UserError if an option names a column that none of the tables has."""
    for name in options.node_columns:
        if not tables:
            raise UserError(f"The column {name!r} needs a table: give `nodes`.")
        is_exempt = name == options.id_column or (name,) == options.label_column == ("all",)
        if not is_exempt and all(table.find_optional(name) is None for table in tables):
            tables[0].find(name)


def read_attributes(
    nodes: NodeTable, options: Sources, classes: Classes, has_targets: bool
) -> tuple[NodeAttributes, Classes]:
    """Return a table's attributes, and `classes` extended by any new ones in its labels.

    Labels are read only if the table `has_targets`. Notes and warnings go to the table.
    """
    table, names = nodes.table, nodes.table.names
    split, split_columns = read_split(table, options.split_column)
    roles = _assign_roles(nodes, options, split_columns, has_targets)

    answers: dict[int, Answer] = {}
    is_target = _match_conditions(table, options) if has_targets else None
    if roles.labels and has_targets:
        rows = np.arange(len(table)) if is_target is None else np.flatnonzero(is_target)
        classes, labels = read_labels(
            replace(table, cells=table.cells.iloc[rows]), roles.labels, options, classes
        )
        answers = dict(zip(rows[list(labels)].tolist(), labels.values(), strict=True))
    for heading, columns in (
        ("Id column", [] if nodes.id_column is None else [nodes.id_column]),
        ("Labels from", roles.labels if has_targets else []),
        ("Ignored, as asked", roles.ignored),
        ("Ignored, as a split", roles.split),
    ):
        if columns:
            table.notes.append(f"{heading}: {format_names([names[column] for column in columns])}")

    encoder, blocks, types = encode_table(table, roles, classes.names, options.embed_model)
    if encoder.texts and not encoder.sentences:
        name = encoder.texts[0].column
        table.notes.append(
            f"{name!r} is read as bare words. For sentences, `embed` {name!r} needs far fewer "
            "labels, and downloads a model"
        )
    details, shown = _select_details(nodes, roles, types)
    attributes = NodeAttributes(
        table.path.name, nodes.ids, blocks, details, shown, is_target, nodes.kept, answers, split
    )
    return replace(attributes, encoder=encoder), classes


def _assign_roles(
    nodes: NodeTable, options: Sources, split: list[int], has_targets: bool
) -> ColumnRoles:
    """Resolve the options' column names in this table. Raises UserError on conflicting roles."""
    table, names = nodes.table, nodes.table.names

    def find(wanted: Iterable[str]) -> list[int]:
        return [column for column in map(table.find_optional, wanted) if column is not None]

    marked = [column for column, name in enumerate(names) if name.endswith(":IGNORE")]  # Neo4j
    ignored = {*find(options.ignore_column), *marked}
    embedded = list(dict.fromkeys(find(options.embed)))
    text = list(dict.fromkeys(find(options.text_column) + embedded))
    if clash := ignored.intersection(embedded):
        raise UserError(f"The column {names[min(clash)]!r} is both to `embed` and to ignore.")
    reserved = {nodes.id_column, table.index_column, *ignored, *split}
    free = [column for column in range(table.width) if column not in reserved]
    labels = find(options.label_column)
    if options.label_column == ("all",) and not labels and has_targets:
        labels = [column for column in free if column not in text]
    if clash := {*labels} & {nodes.id_column, *text, *ignored}:
        uses = {"id_column": [nodes.id_column], "ignore_column": ignored, "embed": embedded}
        use = next((name for name in uses if min(clash) in uses[name]), "text_column")
        remedy = ' To end an earlier one, give `ignore_column` as "".' * (use == "ignore_column")
        raise UserError(
            f"The label column {names[min(clash)]!r} has another use too, as `{use}`. "
            f"Choose one.{remedy}"
        )
    features = [column for column in free if column not in labels]
    features += [column for column in text if column not in free and column not in ignored]
    return ColumnRoles(features, text, embedded, labels, sorted(ignored), split)


def _select_details(
    nodes: NodeTable, roles: ColumnRoles, types: dict[int, ColumnType]
) -> tuple[pd.DataFrame, list[str]]:
    """Return the columns that a person can read, and the names of those that a sheet shows."""
    table, names = nodes.table, nodes.table.names
    hidden = {ColumnType.CLASS, ColumnType.VECTOR}
    # Many numbers are a feature vector, which tells a person nothing.
    if Counter(types.values())[ColumnType.NUMBER] > _MAX_SHOWN:
        hidden.add(ColumnType.NUMBER)
    if len(types) > 4 * _MAX_SHOWN:
        hidden.add(ColumnType.CONSTANT)
    readable = [column for column in sorted(types) if types[column] not in hidden]
    shown = sorted(
        readable, key=lambda column: (column not in roles.text, types[column] is ColumnType.NUMBER)
    )[:_MAX_SHOWN]
    columns = [column for column in readable if column != nodes.id_column]
    cells = {column: table.text(column).array for column in columns}
    details = pd.DataFrame(cells, range(len(table)))
    details.columns = make_names_distinct(names[column] for column in columns)
    return details, [name for name, column in zip(details, columns, strict=True) if column in shown]


def _match_conditions(table: Table, options: Sources) -> NDArray[np.bool_] | None:
    """Return which rows have an allowed value in every column of `only`; None without `only`."""
    if not options.only:
        return None
    matches = np.ones(len(table), bool)
    for name, values in options.conditions.items():
        if (column := table.find_optional(name)) is None:
            return np.zeros(len(table), bool)
        cells, allowed = table.text(column), set(map(match_key, values))
        distinct = cells.unique()
        if not (spellings := [cell for cell in distinct if match_key(cell) in allowed]):
            raise UserError(
                f"No node has {name}={values[0]}. The column holds {format_names(distinct)}."
            )
        matches &= cells.isin(spellings).to_numpy(bool)
    return matches


def make_names_distinct(names: Iterable[str]) -> list[str]:
    """Prefix column names with "your" until none repeats or equals one that sheets reserve."""
    taken: list[str] = []
    for name in names:
        while normalise_name(name) in SHEET_NAMES or name in taken:
            name = f"your {name}"
        taken.append(name)
    return taken

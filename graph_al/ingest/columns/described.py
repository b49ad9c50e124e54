"""What node tables say about the nodes of one kind."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graph_al.data.blocks import Block
from graph_al.ingest.classes import Answer, Classes
from graph_al.ingest.columns.encoding import encode
from graph_al.ingest.columns.labels import read_labels
from graph_al.ingest.columns.node_tables import NodeTable
from graph_al.ingest.columns.splits import read_split
from graph_al.ingest.sentences import embedded_block
from graph_al.ingest.sources import Sources
from graph_al.ingest.tables.names import SHEET_NAMES, plain_name
from graph_al.ingest.tables.spelling import loose
from graph_al.ingest.tables.table import Table
from graph_al.utils.errors import UserError
from graph_al.utils.messages import listed


@dataclass
class Described:
    """Blocks, details, answers, `wanted` and `split` all run along `ids`."""

    name: str
    ids: pd.Index
    blocks: list[Block]
    details: pd.DataFrame  # the columns that tell a person something, as text
    shown: list[str]  # those of them that a sheet repeats
    wanted: NDArray[np.bool_] | None = None  # the rows that meet the option `only`
    kept: NDArray[np.bool_] | None = None  # which of the file's rows these are
    answers: dict[int, Answer] = field(default_factory=dict)
    split: NDArray[np.int8] | None = None


def check_columns(tables: Sequence[Table], options: Sources) -> None:
    """Each column that an option names must be in one of the tables."""
    for name in options.node_columns:
        if not tables:
            raise UserError(f"The column {name!r} needs a table: give `nodes`.")
        is_checked = name == options.id_column or (name,) == options.label_column == ("all",)
        if not is_checked and all(table.seek(name) is None for table in tables):
            tables[0].find(name)


def describe(
    rows: NodeTable, options: Sources, classes: Classes, is_asked: bool
) -> tuple[Described, Classes]:
    """Also returns `classes` with any that its labels bring. Notes go to the table."""
    table, names = rows.table, rows.table.names

    def present(wanted: Iterable[str]) -> list[int]:
        return [column for column in map(table.seek, wanted) if column is not None]

    split, split_columns = read_split(table, options.split_column)
    marked = [own for own, name in enumerate(names) if name.endswith(":IGNORE")]
    ignored = {*present(options.ignore_column), *marked}
    embedded = list(dict.fromkeys(present(options.embed)))
    text = list(dict.fromkeys(present(options.text_column) + embedded))
    if clash := ignored.intersection(embedded):
        raise UserError(f"The column {names[min(clash)]!r} is both to `embed` and to ignore.")
    unusable = {rows.id_column, table.index_column, *ignored, *split_columns}
    free = [own for own in range(table.width) if own not in unusable]
    labels = present(options.label_column)
    if options.label_column == ("all",) and not labels and is_asked:
        labels = [column for column in free if column not in text]
    if clash := {*labels} & {rows.id_column, *text, *ignored}:
        uses = {"id_column": [rows.id_column], "ignore_column": ignored, "embed": embedded}
        use = next((name for name, own in uses.items() if min(clash) in own), "text_column")
        remedy = ' To end an earlier one, give `ignore_column` as "".' * (use == "ignore_column")
        raise UserError(
            f"The label column {names[min(clash)]!r} has another use too, as `{use}`. "
            f"Choose one.{remedy}"
        )

    answers: dict[int, Answer] = {}
    wanted = _wanted(table, options) if is_asked else None
    if labels and is_asked:
        places = np.arange(len(table)) if wanted is None else np.flatnonzero(wanted)
        classes, found = read_labels(
            replace(table, cells=table.cells.iloc[places]), labels, options, classes
        )
        answers = dict(zip(places[list(found)].tolist(), found.values(), strict=True))
    for use, columns in (
        ("Id column", [] if rows.id_column is None else [rows.id_column]),
        ("Labels from", labels * is_asked),
        ("Ignored, as asked", sorted(ignored)),
        ("Ignored, as a split", split_columns),
    ):
        if columns:
            table.notes.append(f"{use}: {listed([names[column] for column in columns])}")

    features = [own for own in free if own not in labels] + [
        own for own in text if own not in free and own not in ignored
    ]
    encoded = encode(table, features, text, classes.names)
    encoded.blocks += [embedded_block(table, own, options.embed_model) for own in embedded]
    if encoded.prose and not embedded:
        table.notes.append(
            f"{names[encoded.prose[0]]!r} is read as bare words. For sentences, `embed` "
            f"{names[encoded.prose[0]]!r} needs far fewer labels, and downloads a model"
        )
    readable = {own: names[own] for own in encoded.readable if own != rows.id_column}
    details = pd.DataFrame({own: table.text(own).array for own in readable}, range(len(table)))
    details.columns = distinct_names(readable.values())
    shown = [name for name, own in zip(details, readable, strict=True) if own in encoded.shown]
    described = Described(
        table.path.name, rows.ids, encoded.blocks, details, shown, wanted, rows.kept, answers, split
    )
    return described, classes


def _wanted(table: Table, options: Sources) -> NDArray[np.bool_] | None:
    """A row must have one of the allowed values in each of the columns."""
    if not options.only:
        return None
    wanted = np.ones(len(table), bool)
    for name, values in options.conditions.items():
        if (column := table.seek(name)) is None:
            return ~np.ones(len(table), bool)
        cells, allowed = table.text(column), set(map(loose, values))
        distinct = cells.unique()
        if not (found := [cell for cell in distinct if loose(cell) in allowed]):
            raise UserError(f"No node has {name}={values[0]}. The column holds {listed(distinct)}.")
        wanted &= cells.isin(found).to_numpy(bool)
    return wanted


def distinct_names(names: Iterable[str]) -> list[str]:
    """A sheet has columns of its own, which the user's must not be taken for."""
    taken: list[str] = []
    for name in names:
        while plain_name(name) in SHEET_NAMES or name in taken:
            name = f"your {name}"
        taken.append(name)
    return taken

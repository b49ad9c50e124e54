"""Choose which tables, columns and foreign keys of a database make up the graph."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import sqlalchemy as sa

from graph_al.ingest.sources import LISTED, Sources
from graph_al.ingest.tables.column_names import ID_NAMES, normalise_name
from graph_al.utils.errors import UserError, unknown_name
from graph_al.utils.messages import format_names

_BINARY = sa.LargeBinary, sa.BINARY, sa.VARBINARY
_PARTITIONS = "SELECT relname FROM pg_class WHERE relispartition AND pg_table_is_visible(oid)"
_NAME_OPTIONS = ("label_column", "ignore_column", "text_column", "embed")
_SINGLE_OPTIONS = ("id_column", "split_column", "weight_column", "type_column")


class ForeignKey(NamedTuple):
    """Says that the `columns` of `table` refer to the `parent_columns` of `parent`."""

    table: str
    columns: tuple[str, ...]
    parent: str
    parent_columns: tuple[str, ...]

    @property
    def name(self) -> str:
        """Return the name of its relation, such as `Track.AlbumId`."""
        return f"{self.table}.{'+'.join(self.columns)}"


@dataclass
class TableSchema:
    """Describes one table.

    Attributes:
        columns: the declared type of each column.
        key: the columns that identify a row; none if rows can only be numbered.
        options: the user's options, with only this table's columns, under their exact names.
    """

    columns: dict[str, sa.types.TypeEngine[object]]
    key: tuple[str, ...]
    options: Sources

    @property
    def ignored(self) -> set[str]:
        """Return the columns that the user has left out."""
        types = self.options.column_types
        return {*self.options.ignore_column, *(name for name in types if types[name] == "ignore")}

    @property
    def binary(self) -> list[str]:
        """Return the columns of bytes, such as images."""
        return [name for name, declared in self.columns.items() if isinstance(declared, _BINARY)]


@dataclass
class Schema:
    """Holds the part of a database that is read.

    Attributes:
        tables: all tables that may be needed, by name.
        connected: those that `keys` join to the target, which comes first.
        keys: the foreign keys that become edges.
        label_key: the foreign key that the label column is, if any.
        label_copies: the (table, column) pairs that hold the label: those that refer to it, and
            foreign keys that have its name and its parent.
    """

    tables: dict[str, TableSchema]
    connected: list[str]
    keys: list[ForeignKey]
    label_key: ForeignKey | None
    label_copies: set[tuple[str, str]]
    notes: list[str] = field(default_factory=list)


def list_tables(connection: sa.Connection) -> list[str]:
    """List the default schema's tables. PostgreSQL's partitions are read through their parent."""
    is_postgres = connection.dialect.name == "postgresql"
    partitions = connection.scalars(sa.text(_PARTITIONS)).all() if is_postgres else []
    return sorted(set(sa.inspect(connection).get_table_names()) - set(partitions))


def read_schema(connection: sa.Connection, options: Sources) -> Schema:
    """Find the tables that foreign keys join to the target, other than through its label column.

    Raises:
        UserError: if an option names an unknown table or column, or the target has no usable key.
    """
    inspector, names, target = sa.inspect(connection), list_tables(connection), options.target
    if not names:
        raise UserError("The database has no tables. Views and other schemas are not read.")
    if target is None:
        raise UserError(f"Name the table to label as the `target`: {format_names(names, 30)}.")
    if target not in names:
        raise UserError(f"`target`: {unknown_name('table', target, names)}")
    kept = [name for name in names if name == target or f"{name}.*" not in options.ignore_column]
    declared = [
        ForeignKey(name, (*key["constrained_columns"],), parent, (*key["referred_columns"],))
        for name in kept
        for key in inspector.get_foreign_keys(name)
        if not key["referred_schema"] and (parent := _match(key["referred_table"], kept))
    ]
    tables = {
        name: _describe_table(inspector, name, options) for name in _connect(target, declared)
    }
    _check_names(options, tables, names)
    keys = _resolve_keys(declared, tables)
    _choose_target_key(tables[target], target)

    labels = tables[target].options.label_column
    label_keys = [key for key in keys if key.table == target and key.columns[-1:] == labels]
    namesakes = {
        (key.table, key.columns[-1])
        for key in keys
        if key.parent in (other.parent for other in label_keys)
        and normalise_name(key.columns[-1]) == normalise_name(labels[0])
    }
    copies = _find_copies({(target, label) for label in labels} | namesakes, keys)
    revealing = [key for key in keys if _reveals_label(key, copies, target)]
    keys = [
        key
        for key in keys
        if not tables[key.table].ignored.intersection(key.columns) and key not in revealing
    ]
    label_key = min(label_keys, key=lambda key: len(key.columns), default=None)
    schema = Schema(tables, _connect(target, keys), [], label_key, copies)
    schema.keys = [key for key in keys if key.table in schema.connected]
    if revealing:
        listed = format_names([key.name for key in revealing], 30)
        schema.notes.append(f"No edges from these keys, as they hold the label: {listed}")
    if unused := [name for name in kept if name not in schema.connected]:
        schema.notes.append(
            f"Tables left out, as no foreign key in use joins them to {target!r}: "
            f"{format_names(unused, 30)}"
        )
    return schema


def _match(name: str, known: Collection[str]) -> str | None:
    """Return the known name that equals `name`, if need be in another case, or None."""
    alike = [other for other in known if other.casefold() == name.casefold()]
    return name if name in known else alike[0] if len(alike) == 1 else None


def _connect(target: str, keys: list[ForeignKey]) -> list[str]:
    """List the tables that the keys join to the target, nearest first."""
    found = [target]
    for name in found:
        others = {key.parent for key in keys if key.table == name}
        others |= {key.table for key in keys if key.parent == name}
        found += sorted(others - set(found))
    return found


def _describe_table(inspector: sa.Inspector, name: str, options: Sources) -> TableSchema:
    """Reflect a table. Without a primary key, a unique key that allows no NULL identifies rows."""
    columns = inspector.get_columns(name)
    types = {column["name"]: column["type"] for column in columns}
    key = inspector.get_pk_constraint(name)["constrained_columns"]
    if not key:
        required = {column["name"] for column in columns if not column["nullable"]}
        try:
            unique = sorted(u["column_names"] for u in inspector.get_unique_constraints(name))
        except NotImplementedError:  # some dialects cannot list them
            unique = []
        key = next((names for names in unique if required.issuperset(names)), [])
    return TableSchema(types, (*key,), _narrow_options(options, name, types))


def _find_column(name: str, table: str, columns: Collection[str]) -> str | None:
    """Return the column of this table that `COLUMN` or `TABLE.COLUMN` means, or None."""
    return _match(name, columns) or _match(name.removeprefix(f"{table}."), columns)


def _narrow_options(options: Sources, table: str, columns: Collection[str]) -> Sources:
    """Return the options as they apply to one table."""

    def find(names: Iterable[str | None]) -> tuple[str, ...]:
        return tuple(filter(None, (_find_column(n or "", table, columns) for n in names)))

    changes: dict[str, object] = {name: find(getattr(options, name)) for name in _NAME_OPTIONS}
    for name in _SINGLE_OPTIONS:
        if (value := getattr(options, name)) != "none":
            changes[name] = next(iter(find([value])), None)
    types, conditions = options.column_types.items(), options.conditions.items()
    changes["column_type"] = tuple(f"{c}={kind}" for name, kind in types for c in find([name]))
    only = [f"{c}={v}" for name, values in conditions for c in find([name]) for v in values]
    changes["only"] = tuple(only) or (LISTED,)
    if table != options.target:
        changes |= {"id_column": None, "split_column": None, "only": ()}
    return replace(options, **changes)  # type: ignore[arg-type]


def _check_names(options: Sources, tables: dict[str, TableSchema], names: list[str]) -> None:
    """Raise a UserError if an option names a column that none of the tables in question has."""
    target = options.target or ""
    of_target = [options.id_column, options.split_column, *options.label_column]
    of_edges = [name for name in (options.weight_column, options.type_column) if name != "none"]
    of_any = [*options.text_column, *options.embed, *options.column_types, *of_edges]
    # An ignored table may have been the only link to the table of an ignored column.
    unread = tuple(f"{name}." for name in names if name not in tables)
    of_any += [name for name in options.ignore_column if not name.startswith(unread)]
    for wanted, among in (([*of_target, *options.conditions], [target]), (of_any, [*tables])):
        for name in filter(None, wanted):
            if not any(_find_column(name, table, tables[table].columns) for table in among):
                known = [f"{t}.{c}" if "." in name else c for t in among for c in tables[t].columns]
                place = f"The table {target!r}" if len(among) == 1 else "The database"
                raise UserError(f"{place}: {unknown_name('column', name, set(known))}")


def _resolve_keys(declared: list[ForeignKey], tables: dict[str, TableSchema]) -> list[ForeignKey]:
    """Return the distinct keys with their columns' exact names. SQLite also allows broken keys."""
    keys = set()
    for key in declared:
        if key.table in tables:
            child, parent = tables[key.table], tables[key.parent]
            columns = [_match(name, child.columns) or "" for name in key.columns]
            referred = [_match(n, parent.columns) or "" for n in key.parent_columns or parent.key]
            if len(columns) == len(referred) and all(columns + referred):
                keys.add(key._replace(columns=(*columns,), parent_columns=(*referred,)))
    return sorted(keys, key=lambda k: (k.table, [*tables[k.table].columns].index(k.columns[0]), k))


def _choose_target_key(table: TableSchema, name: str) -> None:
    """Set the columns whose values identify the target's rows, and so must outlast an update."""
    named = [c for c in table.columns if normalise_name(c) in ID_NAMES]
    chosen = table.options.id_column
    table.key = (chosen,) if chosen else table.key or tuple(named[:1])
    if not table.key:
        raise UserError(
            f"The table {name!r} has no primary key, so answers could not follow its rows. Name a "
            "column of distinct values as the `id_column`."
        )
    if clash := set(table.key).intersection(table.options.label_column):
        raise UserError(
            f"The label column {min(clash)!r} is part of the ids of {name!r}, which would give it "
            "away. Name another column of distinct values as the `id_column`."
        )


def _find_copies(columns: set[tuple[str, str]], keys: list[ForeignKey]) -> set[tuple[str, str]]:
    """Extend (table, column) pairs by all those that refer to them, directly or not."""
    copies = {
        (key.table, column)
        for key in keys
        for column, referred in zip(key.columns, key.parent_columns, strict=True)
        if (key.parent, referred) in columns
    }
    return columns if copies <= columns else _find_copies(columns | copies, keys)


def _reveals_label(key: ForeignKey, copies: set[tuple[str, str]], target: str) -> bool:
    """Return whether a key's edges would depend on the label.

    A key from another table to the target's id and label is harmless: it points to just that row.
    """
    pairs = zip(key.columns, key.parent_columns, strict=True)
    return any(
        (key.table, column) in copies and (key.table == target or (key.parent, other) not in copies)
        for column, other in pairs
    )

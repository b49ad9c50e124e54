"""Define which files to read and how: the options that projects and `dataset=files` share."""

import codecs
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from graph_al.utils.database_address import parse_address
from graph_al.utils.errors import UserError, unknown_name

FILES = ("edges", "nodes", "features", "spec")
EDGE_FORMATS = ("list", "adjacency", "incidence", "two_mode", "neighbours")
FEATURE_KINDS = ("counts", "measurements", "embedding")
COLUMN_TYPES = ("number", "category", "date", "date:dmy", "date:mdy", "text", "list", "ignore")
LISTED = "listed"  # the value of `only` for the nodes that have a row in a node table
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


@dataclass(frozen=True)
class Sources:
    """Holds the input files and the options for reading them.

    A file is a path or a pandas frame. Where an option takes several values, users may give one.

    Attributes:
        edges: files of edges: tables, matrices or graph files. Without any, there are no edges.
        nodes: tables with a row for each node, whose columns become features.
        features: arrays, JSON maps, or long or wide tables of numbers.
        spec: a `meta.yaml` of DGL's `CSVDataset`, instead of `edges` and `nodes`.
        database: a SQLite file or a SQLAlchemy address, instead of `edges` and `nodes`. It needs
            a table as the `target`.
        append: in an update, whether the files add to the graph instead of replacing its parts.
        classes: the classes' names; by default those in the label column.
        multilabel: whether a node may have any number of classes.
        edge_columns: the columns of the edges' source and target.
        weight_column, type_column: the columns of the edges' weights and types, or "none".
        edge_format: how to read a table of edges: one of `EDGE_FORMATS`.
        undirected: whether to ignore the edges' direction, whatever the file says.
        ends: the kinds of node at the two ends: one pair for all files of edges, or one for each.
        target: the only kind of node that is to be labelled and predicted.
        only: conditions `COLUMN=VALUE` that the nodes to be labelled must meet, or `listed` for
            all nodes that have a row in a node table.
        id_column: the node tables' column of ids.
        label_column: the column of known labels; or several 0/1 indicator columns, or "all".
        missing_label: texts in that column that mean no label.
        column_type: texts `COLUMN=TYPE` that overrule the inferred type of a column of nodes or
            edges, with one of `COLUMN_TYPES`.
        list_separator: the character between several labels, features or edge ends in one cell.
        text_column: columns to encode as bags of words, whatever they look like.
        ignore_column: columns that are neither used nor kept.
        embed: columns of text that a sentence model also embeds.
        embed_model: that model's name on the Hugging Face hub, or its folder.
        describe: texts `CLASS=DESCRIPTION` to compare with those columns, in place of the names.
        split_column: the column that says train, validation or test, for a simulated job.
        feature_kind: what the feature files hold: one of `FEATURE_KINDS`.
        delimiter, encoding, header: the format of text tables, if the guess is wrong.
    """

    edges: tuple[Any, ...] = ()
    nodes: tuple[Any, ...] = ()
    features: tuple[Any, ...] = ()
    spec: Path | None = None
    database: str | None = field(default=None, repr=False)  # it may hold a password
    append: bool = False
    classes: tuple[str, ...] = ()
    multilabel: bool = False
    edge_columns: tuple[str, ...] = ()
    weight_column: str | None = None
    type_column: str | None = None
    edge_format: str | None = None
    undirected: bool = False
    ends: tuple[tuple[str, ...], ...] = ()
    target: str | None = None
    only: tuple[str, ...] = ()
    id_column: str | None = None
    label_column: tuple[str, ...] = ()
    missing_label: tuple[str, ...] = ()
    column_type: tuple[str, ...] = ()
    list_separator: str | None = None
    text_column: tuple[str, ...] = ()
    ignore_column: tuple[str, ...] = ()
    embed: tuple[str, ...] = ()
    embed_model: str | None = None
    describe: tuple[str, ...] = ()
    split_column: str | None = None
    feature_kind: str | None = None
    delimiter: str | None = None
    encoding: str | None = None
    header: bool | None = None

    @classmethod
    def of(cls, **options: Any) -> "Sources":
        """Build checked options from values as users write them, such as `classes="a,b"`.

        None stands for an option's default.

        Raises:
            UserError: if an option is unknown, invalid or in conflict, or a file is missing.
        """
        defaults = {option.name: option.default for option in fields(cls)}
        parsed = {}
        for name, value in options.items():
            if name not in defaults:
                raise unknown_name("option", name, defaults)
            if value is not None:
                parsed[name] = _parse_option(name, value, defaults[name])
        sources = cls(**parsed)
        sources._check()
        return sources

    @property
    def stored_options(self) -> dict[str, Any]:
        """Return all options but the files and any password, as a project stores them."""
        options = {key: value for key, value in vars(self).items() if key not in (*FILES, "append")}
        return options | {"database": self.database and parse_address(self.database).public}

    @property
    def conditions(self) -> dict[str, list[str]]:
        """Return the values that `only` allows in each column."""
        allowed: dict[str, list[str]] = {}
        for column, value in (text.split("=", 1) for text in self.only if text != LISTED):
            allowed.setdefault(column, []).append(value)
        return allowed

    @property
    def column_types(self) -> dict[str, str]:
        """Return the type that `column_type` gives each column. The last one given counts."""
        pairs = (text.rpartition("=") for text in self.column_type)
        return {column: name.strip().lower() for column, _, name in pairs}

    @property
    def node_columns(self) -> list[str]:
        """Return the columns of node tables that the options name."""
        named = [self.id_column, self.split_column, *self.label_column]
        named += [*self.text_column, *self.ignore_column, *self.embed]
        return [*filter(None, named), *self.conditions]

    def _check(self) -> None:
        for path in (*self.edges, *self.nodes, *self.features, self.spec):
            if isinstance(path, Path) and not path.is_file():
                raise UserError(f"There is no file {path}. Check the path.")
        if self.spec and (self.edges or self.nodes or self.ends):
            raise UserError("`spec` names the files and their kinds: leave out the other options.")
        if self.database and (self.edges or self.nodes or self.spec or self.ends or self.append):
            raise UserError(
                "A `database` gives all nodes and edges, and each update reads it again, so leave "
                "out `edges`, `nodes`, `ends`, `spec` and `append`. To switch a project to files, "
                'give `database` as "".'
            )
        if len(self.edge_columns) not in (0, 2):
            raise UserError("`edge_columns` takes two names or numbers, such as from,to.")
        if any(len(pair) != 2 or not all(pair) for pair in self.ends):
            raise UserError("`ends` takes two kinds of node, such as user,item.")
        if self.edges and len(self.ends) not in (0, 1, len(self.edges)):
            raise UserError("Give `ends` once for all files of `edges`, or once for each.")
        if any("=" not in condition and condition != LISTED for condition in self.only):
            raise UserError(f"`only` takes a condition such as country=DE, or the word {LISTED}.")
        for column, name in self.column_types.items():
            if not column:
                raise UserError("`column_type` takes a column and its type, such as zip=category.")
            if name not in COLUMN_TYPES:
                raise unknown_name("`column_type`", name, COLUMN_TYPES)
        if self.list_separator is not None and len(self.list_separator) != 1:
            raise UserError("`list_separator` takes one character, or the word tab or space.")
        if self.describe and not all(text.partition("=")[2].strip() for text in self.describe):
            raise UserError("`describe` takes a class and a text, such as 'ml=machine learning'.")
        if self.embed_model and not self.embed:
            raise UserError("`embed_model` needs a column of text. Give `embed`.")
        for name, choices in (("edge_format", EDGE_FORMATS), ("feature_kind", FEATURE_KINDS)):
            if getattr(self, name) not in (None, *choices):
                raise unknown_name(f"`{name}`", getattr(self, name), choices)
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise UserError("`delimiter` takes one character, or the word tab or space.")
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError:
            raise UserError(f"Unknown `encoding` {self.encoding!r}. Try one like cp1250.") from None


def _parse_option(name: str, value: Any, default: Any) -> Any:
    """Convert a user's value to the type of the option's field."""
    if name in FILES:
        files = tuple(_parse_file(name, file) for file in _as_list(value))
        return files if name != "spec" else next(iter(files), None)
    if name == "database":
        if hasattr(value, "render_as_string"):  # SQLAlchemy's URL, whose `str` hides the password
            value = value.render_as_string(hide_password=False)
        if not isinstance(value, str | os.PathLike):
            raise UserError(f"`database` takes a path or an address, not a {type(value).__name__}.")
        return os.fspath(value) or None
    if name in ("multilabel", "undirected", "header", "append"):
        if value not in (True, False):
            raise UserError(f"`{name}` is true or false, not {value!r}.")
        return bool(value)
    if name == "ends":
        pairs = _as_list(value)
        is_one_pair = pairs and all(isinstance(item, str) and "," not in item for item in pairs)
        return tuple(map(_split_names, [pairs] if is_one_pair else pairs))
    if name in ("only", "describe", "column_type") and isinstance(value, Mapping):
        return tuple(f"{key}={item}" for key in value for item in _as_list(value[key]))
    if name in ("only", "column_type"):  # in an update, "" ends the stored ones
        return tuple(filter(None, map(str, _as_list(value))))
    if name in ("classes", "edge_columns"):
        return _split_names(value)
    if name == "embed_model" and (folder := Path(str(value)).expanduser()).is_dir():
        return str(folder.resolve())  # later commands may run elsewhere
    if default == ():
        return tuple(map(str, _as_list(value)))
    if name in ("delimiter", "list_separator"):
        return _DELIMITER_NAMES.get(str(value), str(value))
    return str(value)


def _as_list(value: Any) -> list[Any]:
    """Return a collection's items, or a list of one string, frame, matrix or scalar."""
    is_single = isinstance(value, str) or (hasattr(value, "shape") and len(value.shape) != 1)
    return [value] if is_single or not isinstance(value, Iterable) else list(value)


def _split_names(value: Any) -> tuple[str, ...]:
    """Return stripped names, from a collection or from a string with commas."""
    names = value.split(",") if isinstance(value, str) else _as_list(value)
    return tuple(str(name).strip() for name in names)


def _parse_file(option: str, value: Any) -> Any:
    """Return a path, a frame or, for `features`, a matrix. Raises UserError on anything else."""
    if isinstance(value, str | os.PathLike):
        return Path(value).expanduser()
    is_matrix = option == "features" and hasattr(value, "shape")
    if option != "spec" and (hasattr(value, "columns") or is_matrix):
        return value
    raise UserError(f"`{option}` takes a path or a pandas frame, not a {type(value).__name__}.")

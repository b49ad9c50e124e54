"""What to read, and how: the options that projects and `dataset=files` share."""

import codecs
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from graph_al.utils.errors import UserError, unknown

FILES = ("edges", "nodes", "features", "spec")
EDGE_FORMATS = ("list", "adjacency", "incidence", "two_mode")
FEATURE_KINDS = ("counts", "measurements", "embedding")
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


@dataclass(frozen=True)
class Sources:
    """A file is a path or a pandas frame. Wherever there may be several, one may stand alone.

    Attributes:
        edges: files of edges: tables, matrices or graph files. Without any, the nodes stand alone.
        nodes: tables with a row for each node, whose columns become features.
        features: arrays, JSON maps, or long or wide tables of numbers.
        spec: a `meta.yaml` of DGL's `CSVDataset`, in the place of `edges` and `nodes`.
        classes: their names; by default those in the label column.
        multilabel: whether a node may have any number of classes.
        edge_columns: the two columns of the edges' ends.
        weight_column, type_column: those of the edges' values and types, or "none".
        edge_format: how to read a table of edges: one of `EDGE_FORMATS`.
        undirected: whether the order of an edge's ends means nothing, whatever the file says.
        ends: the kinds of node at the two ends: one pair for all files of edges, or one for each.
        target: the kind of node that alone is asked for and predicted.
        only: conditions `COLUMN=VALUE` that narrow those nodes further.
        id_column: the node tables' column of ids.
        label_column: the column of known labels; or several, or "all", of 0 and 1.
        missing_label: texts in that column that mean no label.
        text_column, ignore_column: columns to read as words; columns neither used nor kept.
        embed: columns of text that a sentence model also embeds.
        embed_model: that model's name on the Hugging Face hub, or its folder.
        describe: texts `CLASS=DESCRIPTION` to compare with those columns, in place of the names.
        split_column: the column that says train, validation or test, for a simulated job.
        feature_kind: what the feature files hold: one of `FEATURE_KINDS`.
        delimiter, encoding, header: of text tables, where the guess is wrong.
    """

    edges: tuple[Any, ...] = ()
    nodes: tuple[Any, ...] = ()
    features: tuple[Any, ...] = ()
    spec: Path | None = None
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
        """From options as people write them. None stands for an option's default."""
        defaults = {each.name: each.default for each in fields(cls)}
        tidy = {}
        for name, value in options.items():
            if name not in defaults:
                raise unknown("option", name, defaults)
            if value is not None:
                tidy[name] = _tidied(name, value, defaults[name])
        sources = cls(**tidy)
        sources._check()
        return sources

    @property
    def record(self) -> dict[str, Any]:
        """How the files were read, without their paths."""
        return {name: value for name, value in vars(self).items() if name not in FILES}

    @property
    def conditions(self) -> dict[str, list[str]]:
        """`only`, as the values that each column may have."""
        allowed: dict[str, list[str]] = {}
        for column, _, value in (condition.partition("=") for condition in self.only):
            allowed.setdefault(column, []).append(value)
        return allowed

    @property
    def node_columns(self) -> list[str]:
        """The columns of node tables that the options mention."""
        named = [self.id_column, self.split_column, *self.label_column]
        named += [*self.text_column, *self.ignore_column, *self.embed]
        return [*filter(None, named), *self.conditions]

    def _check(self) -> None:
        for path in (*self.edges, *self.nodes, *self.features, self.spec):
            if isinstance(path, Path) and not path.is_file():
                raise UserError(f"There is no file {path}. Check the path.")
        if self.spec and (self.edges or self.nodes or self.ends):
            raise UserError("`spec` names the files and their kinds: leave out the other options.")
        if len(self.edge_columns) not in (0, 2):
            raise UserError("`edge_columns` takes two names or numbers, such as from,to.")
        if any(len(pair) != 2 or not all(pair) for pair in self.ends):
            raise UserError("`ends` takes two kinds of node, such as user,item.")
        if self.edges and len(self.ends) not in (0, 1, len(self.edges)):
            raise UserError("Give `ends` once for all files of `edges`, or once for each.")
        if any("=" not in condition for condition in self.only):
            raise UserError("`only` takes a condition such as country=DE.")
        if self.describe and not all(own.partition("=")[2].strip() for own in self.describe):
            raise UserError("`describe` takes a class and a text, such as 'ml=machine learning'.")
        if self.embed_model and not self.embed:
            raise UserError("`embed_model` needs a column of text. Give `embed`.")
        for name, choices in (("edge_format", EDGE_FORMATS), ("feature_kind", FEATURE_KINDS)):
            if getattr(self, name) not in (None, *choices):
                raise unknown(f"`{name}`", getattr(self, name), choices)
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise UserError("`delimiter` takes one character, or the word tab or space.")
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError:
            raise UserError(f"Unknown `encoding` {self.encoding!r}. Try one like cp1250.") from None


def _tidied(name: str, value: Any, default: Any) -> Any:
    if name in FILES:
        files = tuple(_file(name, each) for each in _several(value))
        return files if name != "spec" else next(iter(files), None)
    if name in ("multilabel", "undirected", "header"):
        if value not in (True, False):
            raise UserError(f"`{name}` is true or false, not {value!r}.")
        return bool(value)
    if name == "ends":
        given = _several(value)
        is_one_pair = given and all(isinstance(own, str) and "," not in own for own in given)
        return tuple(map(_listed, [given] if is_one_pair else given))
    if name in ("only", "describe") and isinstance(value, Mapping):
        return tuple(f"{key}={own}" for key in value for own in _several(value[key]))
    if name in ("classes", "edge_columns"):
        return _listed(value)
    if name == "embed_model" and (folder := Path(str(value)).expanduser()).is_dir():
        return str(folder.resolve())  # later commands may run elsewhere
    if default == ():
        return tuple(map(str, _several(value)))
    return _DELIMITER_NAMES.get(str(value), str(value)) if name == "delimiter" else str(value)


def _several(value: Any) -> list[Any]:
    alone = isinstance(value, str) or (hasattr(value, "shape") and len(value.shape) != 1)
    return [value] if alone or not isinstance(value, Iterable) else list(value)


def _listed(value: Any) -> tuple[str, ...]:
    names = value.split(",") if isinstance(value, str) else _several(value)
    return tuple(str(name).strip() for name in names)


def _file(option: str, given: Any) -> Any:
    if isinstance(given, str | os.PathLike):
        return Path(given).expanduser()
    is_matrix = option == "features" and hasattr(given, "shape")
    if option != "spec" and (hasattr(given, "columns") or is_matrix):
        return given
    raise UserError(f"`{option}` takes a path or a pandas frame, not a {type(given).__name__}.")

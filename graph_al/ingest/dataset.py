"""Implement `dataset=files`: a labelled graph from the same files that a project takes."""

import logging
import re
from collections import defaultdict
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graph_al.data.dataset import Dataset, DatasetReader, LabelledGraph, SplitMasks
from graph_al.data.download import MissingDataError, find_file
from graph_al.data.fitted import Fitted, Steps
from graph_al.data.graph import Graph
from graph_al.data.task import Floats, Task
from graph_al.ingest.columns.splits import TEST, TRAIN, VALIDATION
from graph_al.ingest.graph_builder import IngestedGraph, ingest_graph
from graph_al.ingest.parsed_files import UnseenIds
from graph_al.ingest.sentences.class_texts import describe_classes
from graph_al.ingest.sentences.zero_shot import compute_class_hints
from graph_al.ingest.sources import FILES, Sources
from graph_al.utils.database_address import parse_address, refuse_password
from graph_al.utils.errors import UserError

log = logging.getLogger(__name__)


class Files(DatasetReader):
    """Reads a user's files as a dataset for simulated jobs.

    Args:
        name: what the results call the dataset; by default the folder of its first file, or the
            database's name.
        folder: if given, the files are looked for in this folder of the data root.
        options: the fields of `Sources`.
    """

    def __init__(self, name: str | None = None, folder: str | None = None, **options: Any) -> None:
        if unknown_keys := sorted(options.keys() - {field.name for field in fields(Sources)}):
            raise UserError(f"{unknown_keys[0]} is not one of its settings")
        refuse_password(str(options.get("database") or ""))
        self.name, self.folder, self.options = name, folder, options

    def __repr__(self) -> str:
        return f"Files({self.name!r}, {self.folder!r}, **{self.options!r})"

    def load(self) -> Dataset:
        """Read the files. Raises UserError if they are missing, invalid or without labels."""
        return self._load()

    def _load(self, unseen: UnseenIds = ()) -> Dataset:
        """Read the files, with encoders and hints that are fitted without the `unseen` nodes."""
        try:
            paths: dict[str, Any] = {role: self._find_paths(role) for role in FILES}
            if "://" not in (database := str(self.options.get("database") or "")) and database:
                paths["database"] = self._find_paths("database")[0]
            sources = Sources.of(**self.options | paths)
            ingested = self._read(sources, unseen)
            texts = describe_classes(ingested.classes, sources.describe) if sources.embed else []
            hints = _compute_hints(ingested, texts, sources, unseen) if any(texts) else None
        except UserError as error:
            raise type(error)(_spell_as_config_keys(str(error))) from error
        for warning in () if unseen else ingested.report.warnings:
            log.warning(_spell_as_config_keys(warning))
        name = self.name or _default_name(sources) or "files"
        data, nodes = replace(_to_labelled_graph(name, ingested), hints=hints), ingested.nodes
        return Dataset(name, [data], reload_without=partial(self._reload_without, nodes))

    def _reload_without(self, nodes: pd.DataFrame, names: list[str]) -> Dataset:
        rows = nodes[nodes.name.isin(names)]
        return self._load(list(zip(rows.kind, rows.id, strict=True)))

    def _read(self, sources: Sources, unseen: UnseenIds) -> IngestedGraph:
        if not sources.label_column:
            raise UserError("A simulated job needs known labels: give `nodes` and `label_column`.")
        return ingest_graph(sources, unseen)

    def _find_paths(self, role: str) -> list[Path]:
        """Return the paths that an option such as `edges` names, checking that they exist."""
        value = self.options.get(role) or []
        names = [value] if isinstance(value, str | Path) else value
        paths = [
            find_file(self.folder, str(name)) if self.folder else Path(str(name)).expanduser()
            for name in names
        ]
        if absent := [path for path in paths if not path.is_file()]:
            raise MissingDataError(f"There is no file {absent[0]}. Check `{role}`.")
        return paths


def _compute_hints(
    ingested: IngestedGraph, texts: list[str], sources: Sources, unseen: UnseenIds
) -> Floats:
    """Return the hints. The `unseen` nodes and their edges have no part in the other nodes'."""
    graph, options = ingested.graph, (texts, sources.embed_model, ingested.from_tables)
    if not unseen:
        return compute_class_hints(graph, *options)
    seen = np.flatnonzero(~pd.MultiIndex.from_frame(ingested.nodes[["kind", "id"]]).isin(unseen))
    steps: list[Fitted] = []
    seen_hints = compute_class_hints(graph.subgraph(seen), *options, Steps(record=steps))
    hints = compute_class_hints(graph, *options, Steps(replay=iter(steps)))
    hints[seen] = seen_hints
    return hints


def _default_name(sources: Sources) -> str:
    """Return the database's name, or that of the first file's folder."""
    if sources.database:
        return Path(parse_address(sources.database).public.partition("?")[0]).stem
    return next(filter(None, (*sources.edges, *sources.nodes, sources.spec))).resolve().parent.name


def _to_labelled_graph(name: str, ingested: IngestedGraph) -> LabelledGraph:
    """Convert the known labels to an indicator matrix, and attach the user's split if any."""
    classes, source = ingested.classes, ingested.graph
    if len(classes.names) < 2 - classes.multilabel:
        raise UserError(f"The labels of {name} hold fewer than two classes.")
    columns = {label: column for column, label in enumerate(classes.names)}
    labels, known = np.zeros((len(source), len(columns)), bool), np.zeros(len(source), bool)
    members = defaultdict(list)
    for node, answer in ingested.answers.items():
        members[answer].append(node)
    for answer, nodes in members.items():
        known[nodes] = answer is not None
        labels[np.ix_(nodes, [columns[label] for label in answer or ()])] = True
    graph = Graph(
        source.relations,
        len(source),
        source.blocks,
        ingested.nodes.name,
        kinds=source.kinds,
        targets=source.targets,
    )
    data = LabelledGraph(name, graph, Task(len(columns), classes.multilabel), labels, known=known)
    data = replace(data, class_names=classes.names)
    if ingested.split is None:
        return data
    return data.with_split(
        SplitMasks(*(ingested.split == part for part in (TRAIN, VALIDATION, TEST)))
    )


def _spell_as_config_keys(message: str) -> str:
    """Rewrite each backquoted option in a message as its config key."""
    return re.sub(r"`(\w+)`", r"dataset.\1", message)

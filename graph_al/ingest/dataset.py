"""`dataset=files`: a labelled graph from the files that a project takes."""

import logging
import re
from collections import defaultdict
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from graph_al.data.dataset import Dataset, DatasetReader, LabelledGraph, OwnSplit
from graph_al.data.download import MissingDataError, find
from graph_al.data.graph import Graph
from graph_al.data.task import Task
from graph_al.ingest.assemble import Reading, assemble
from graph_al.ingest.class_texts import class_texts
from graph_al.ingest.columns.splits import TEST, TRAIN, VALIDATION
from graph_al.ingest.sentences import class_hints
from graph_al.ingest.sources import FILES, Sources
from graph_al.utils.errors import UserError

log = logging.getLogger(__name__)


class Files(DatasetReader):
    """The options are those of `Sources`.

    Args:
        name: what the results call the dataset; by default the folder of its first file.
        folder: if given, the files are looked for in this folder of the data root.
    """

    def __init__(self, name: str | None = None, folder: str | None = None, **options: Any) -> None:
        if strays := sorted(options.keys() - {each.name for each in fields(Sources)}):
            raise UserError(f"{strays[0]} is not one of its settings")
        self.name, self.folder, self.options = name, folder, options

    def __repr__(self) -> str:
        return f"Files({self.name!r}, {self.folder!r}, **{self.options!r})"

    def load(self) -> Dataset:
        try:
            sources = Sources.of(**self.options | {role: self._paths(role) for role in FILES})
            reading = self._read(sources)
            texts = class_texts(reading.classes, sources.describe) if sources.embed else []
            hints = class_hints(reading.graph, texts, sources.embed_model) if any(texts) else None
        except UserError as error:
            raise type(error)(_as_settings(str(error))) from error
        for warning in reading.report.warnings:
            log.warning(_as_settings(warning))
        first = next(filter(None, (*sources.edges, *sources.nodes, sources.spec)))
        name = self.name or first.resolve().parent.name or "files"
        return Dataset(name, [replace(_labelled(name, reading), hints=hints)])

    def _read(self, sources: Sources) -> Reading:
        if not sources.label_column:
            raise UserError("A simulated job needs known labels: give `nodes` and `label_column`.")
        return assemble(sources)

    def _paths(self, role: str) -> list[Path]:
        given = self.options.get(role) or []
        names = [given] if isinstance(given, str | Path) else given
        paths = [
            find(self.folder, str(own)) if self.folder else Path(str(own)).expanduser()
            for own in names
        ]
        if absent := [path for path in paths if not path.is_file()]:
            raise MissingDataError(f"There is no file {absent[0]}. Check `{role}`.")
        return paths


def _labelled(name: str, reading: Reading) -> LabelledGraph:
    classes, read = reading.classes, reading.graph
    if len(classes.names) < 2 - classes.multilabel:
        raise UserError(f"The labels of {name} hold fewer than two classes.")
    columns = {own: column for column, own in enumerate(classes.names)}
    labels, known = np.zeros((len(read), len(columns)), bool), np.zeros(len(read), bool)
    members = defaultdict(list)
    for node, answer in reading.answers.items():
        members[answer].append(node)
    for answer, nodes in members.items():
        known[nodes] = answer is not None
        labels[np.ix_(nodes, [columns[own] for own in answer or ()])] = True
    graph = Graph(
        read.relations,
        len(read),
        read.blocks,
        reading.nodes.name,
        kinds=read.kinds,
        targets=read.targets,
    )
    data = LabelledGraph(name, graph, Task(len(columns), classes.multilabel), labels, known=known)
    data = replace(data, class_names=classes.names)
    if reading.split is None:
        return data
    return data.with_split(OwnSplit(*(reading.split == part for part in (TRAIN, VALIDATION, TEST))))


def _as_settings(message: str) -> str:
    return re.sub(r"`(\w+)`", r"dataset.\1", message)

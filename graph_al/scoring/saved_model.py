"""Define `SavedModel`, which scores new files, and read and write its file."""

import json
import logging
import zipfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graph_al.data.fitted import Fitted, from_arrays, to_arrays
from graph_al.data.graph import Graph, Nodes
from graph_al.data.task import Task
from graph_al.features.channel_builder import estimate_build_memory
from graph_al.ingest import limits
from graph_al.ingest.classes import Classes
from graph_al.ingest.graph_builder import IngestedGraph
from graph_al.ingest.report import Report
from graph_al.ingest.sentences.models import pin_model
from graph_al.ingest.sources import FILES, Sources
from graph_al.kernels.compiler import start_compiler
from graph_al.scoring.graph_encoder import GraphEncoder
from graph_al.scoring.graph_model import GraphModel
from graph_al.scoring.inputs import read_graph
from graph_al.scoring.predictions import Predictions, select_predictions
from graph_al.utils.array_cache import open_npz, save_arrays
from graph_al.utils.collector import quick_imports
from graph_al.utils.errors import UserError, unknown_name, wrap_read_errors
from graph_al.utils.files import durable_write
from graph_al.utils.messages import format_count

FORMAT = 1
# The options of a project that its model keeps. No others are taken from a file.
KEPT_OPTIONS = (
    *("target", "only", "ends", "edge_columns", "weight_column", "type_column", "edge_format"),
    *("column_type", "list_separator", "delimiter", "encoding", "header", "undirected"),
    *("id_column", "label_column", "text_column", "ignore_column", "embed"),
)
_GIVEN_OPTIONS = (
    *FILES,
    *("database", "only", "ends", "id_column", "edge_columns", "edge_format"),
    *("list_separator", "delimiter", "encoding", "header", "embed_model"),
)
_CONTENT = "graph_al model"
_REMEDY = "It is damaged, or is not a file of graph-al label save-model. Save the model again."

log = logging.getLogger(__name__)


class Scores(NamedTuple):
    """Holds the frame of `SavedModel.predict`, and the report on how the files were read."""

    frame: pd.DataFrame
    report: Report


@dataclass(repr=False)
class SavedModel(Fitted):
    """Scores the nodes in new files, without the project or the files that it was trained on.

    `load_model` returns one.

    Attributes:
        classes: the names of the classes, in the order of their probabilities.
        multilabel: whether a node may have any number of classes.
    """

    classes: list[str]
    multilabel: bool
    options: str  # JSON, with those of `KEPT_OPTIONS` that were set
    encoder: GraphEncoder
    with_edges: GraphModel | None  # None if the fitted graph had no edges
    without_edges: GraphModel | None  # None if it had edges, but no features
    knows_isolated: bool  # whether `with_edges` was trained on nodes without edges too

    def predict(
        self,
        nodes: Any = None,
        edges: Any = None,
        features: Any = None,
        *,
        probabilities: bool = False,
        class_name: str | None = None,
        **options: Any,
    ) -> pd.DataFrame:
        """Predict the class of each node in these files. Warnings about the files are logged.

        Args:
            nodes, edges, features: as for `Project.create`: each a path, a frame or a list of them.
                They need the columns that the model was trained on, in any order. Others are
                ignored. Without edges, the nodes are scored by their features alone.
            probabilities: whether to add a column `p:CLASS` for each class.
            class_name: keeps only the rows whose label has this class.
            options: `database` or `spec`, in place of the files; and `only`, `ends`, `id_column`,
                `edge_columns`, `edge_format`, `list_separator`, `delimiter`, `encoding`, `header`
                or `embed_model`, where these differ from the project's.

        Returns:
            The columns of `Project.predict`, with the rows in the order of `nodes`. Every `source`
            is "predicted".

        Raises:
            UserError: if a file cannot be read, or a file or a column that the model needs is
                missing.
        """
        files = {"nodes": nodes, "edges": edges, "features": features}
        frame, report = self.score(probabilities, class_name, **files, **options)
        for warning in report.warnings:
            log.warning(warning)
        return frame

    def score(
        self, probabilities: bool = False, class_name: str | None = None, **options: Any
    ) -> Scores:
        """Do what `predict` does, and return the notes and warnings instead of logging them."""
        classes = Classes(self.classes, self.multilabel)
        wanted = None if class_name is None else classes.resolve(class_name)
        sources = self._merge_options(options)
        model_name = options.get("embed_model")
        encoder = self.encoder.with_sentence_model(pin_model(model_name)) if model_name else None
        # A file that was altered on purpose passes the checksums, and can fail anywhere.
        with wrap_read_errors("these files with this model", "If they are sound, save it again."):
            read = read_graph(encoder or self.encoder, sources)
            limits.check_classes(len(self.classes), len(read.graph))
            limits.check_memory(2 * estimate_build_memory(read.graph))
            nodes, order = read.graph.target_nodes, read.file_order
            nodes = nodes if order is None else order[np.isin(order, nodes)]
            predicted = self._predict_nodes(read, nodes, classes)
        ids = read.nodes.name.iloc[nodes].tolist()
        ids = list(map(int, ids)) if read.has_integer_ids(sources) else ids
        frame = select_predictions(predicted.to_frame(ids, probabilities), classes, wanted, (0, 1))
        return Scores(frame.reset_index(drop=True), read.report)

    def __repr__(self) -> str:
        return f"SavedModel(classes={self.classes})"

    def _merge_options(self, given: dict[str, Any]) -> Sources:
        """Lay the given options over the kept ones."""
        for name in given.keys() - {*_GIVEN_OPTIONS}:
            raise unknown_name("option", name, _GIVEN_OPTIONS)
        given = {name: value for name, value in given.items() if value is not None}
        with wrap_read_errors("the model's options", _REMEDY):
            kept = {name: v for name, v in json.loads(self.options).items() if name in KEPT_OPTIONS}
        if "database" not in given:  # the encoder knows the columns of a file, and its ids
            kept |= {"id_column": None, "label_column": None, "embed": None}
        if self.encoder.edge_layouts or "spec" in given:
            kept["ends"] = None
        if any(layout.has_header for layout in self.encoder.edge_layouts):
            kept["edge_columns"] = None
        sources = Sources.of(**kept | given | {"embed_model": None})
        if not any(getattr(sources, role) for role in (*FILES, "database")):
            raise UserError("There is nothing to score. Give `nodes`, `edges` or `features`.")
        return sources

    def _predict_nodes(self, read: IngestedGraph, nodes: Nodes, classes: Classes) -> Predictions:
        """Predict each node with the model that suits it: the one with edges, or the other."""
        task, shape = Task(len(self.classes), self.multilabel), (len(nodes), len(self.classes))
        predicted = Predictions(classes, np.empty(shape, np.float32), np.empty(shape, bool))

        def predict(model: GraphModel, graph: Graph, positions: Nodes, rows: Nodes) -> None:
            probabilities = model.predict_proba(graph, task, positions, read.report)
            if probabilities.shape[1:] != shape[1:] or not np.isfinite(probabilities).all():
                raise ValueError("it gives no probabilities")
            predicted.probabilities[rows] = probabilities
            predicted.decided[rows] = model.rule.decide(task, probabilities)

        is_alone = self._mark_edgeless(read, nodes)
        if self.with_edges and len(rows := np.flatnonzero(~is_alone)):
            predict(self.with_edges, read.graph, nodes[rows], rows)
        if self.without_edges and len(rows := np.flatnonzero(is_alone)):
            features = read.graph.without_edges(nodes[rows])
            predict(self.without_edges, features, np.arange(len(rows)), rows)
        return predicted

    def _mark_edgeless(self, read: IngestedGraph, nodes: Nodes) -> NDArray[np.bool_]:
        """Mark the nodes that are to be scored by their features alone, and report why."""
        report = read.report
        if self.with_edges and report.edges:
            is_alone = read.graph.degrees[nodes] == 0
            is_alone &= self.without_edges is not None and not self.knows_isolated
            if is_alone.any():
                count = format_count(is_alone.sum(), "node")
                report.notes.append(f"Scored by their features alone, for lack of edges: {count}")
            return is_alone
        if self.without_edges is None:
            raise UserError(
                "The model was trained on edges alone, and there are none. Give `edges`."
            )
        if self.with_edges:
            report.warnings.append(
                "There are no edges, so the nodes are scored by their features alone. The model "
                "was trained with `edges`, and can be more accurate with them."
            )
        elif report.edges:
            report.warnings.append("The model was trained without edges, and ignores them.")
        return np.ones(len(nodes), bool)


def load_model(path: str | Path) -> SavedModel:
    """Load a file of `Project.save_model` or `graph-al label save-model`. No code in it is run.

    Args:
        path: the file.

    Returns:
        The model, whose `predict` scores new nodes.

    Raises:
        UserError: if the file is missing, is damaged, is no saved model, or has a later format.
    """
    path = Path(path).expanduser()
    if path.is_dir():
        raise UserError(
            f"{path} is a folder. Write a project's model to a file with graph-al label save-model."
        )
    if not path.exists():
        raise UserError(f"There is no file {path}. Check the path.")
    with quick_imports():
        start_compiler()  # now, so that the first prediction is as quick as the others
    try:
        with wrap_read_errors(path, _REMEDY), open_npz(path) as arrays:
            if (version := _read_format(arrays)) != FORMAT:
                raise UserError(
                    f"{path} has the model format {version}, and this version of graph_al reads "
                    f"format {FORMAT}. Upgrade graph_al."
                )
            return from_arrays(SavedModel, arrays, path, _REMEDY)
    except MemoryError:
        raise UserError(f"Cannot read {path}: it does not fit into memory.\n{_REMEDY}") from None


def write_model(path: Path, model: SavedModel) -> None:
    """Write a model's file atomically, with hashes in place of its categories and words."""
    header = json.dumps({"content": _CONTENT, "format": FORMAT})
    arrays = to_arrays(replace(model, encoder=model.encoder.without_terms()))
    with durable_write(path) as scratch:
        save_arrays(scratch, {"header": np.array(header), **arrays})


def check_model_path(path: Path) -> None:
    """Raise a `UserError` unless a model can be written here without replacing any other file."""
    if not path.parent.is_dir():
        raise UserError(f"Cannot write {path}: there is no folder {path.parent}. Make it first.")
    if path.is_dir() or (path.exists() and path.stat().st_size):
        try:
            with wrap_read_errors(path, ""), open_npz(path) as arrays:
                _read_format(arrays)
        except UserError:
            raise UserError(
                f"{path} exists and is not a saved model. Move it, or choose another `out`."
            ) from None


def _read_format(arrays: Any) -> int:
    """Return the format of an open archive. Raises `ValueError` if that is no saved model."""
    # A compressed member could unpack to any size.
    if any(member.compress_type != zipfile.ZIP_STORED for member in arrays.zip.infolist()):
        raise ValueError("it is compressed")
    header = json.loads(arrays["header"].item()) if "header" in arrays else {}
    if header.get("content") != _CONTENT:
        raise ValueError("it holds something else")
    return int(header["format"])

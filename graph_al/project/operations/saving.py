"""Fits a project's classifier on what carries over to other graphs, and saves it in one file."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, cast

from graph_al.bayes.kernel_variances import evenly_spaced
from graph_al.bayes.linear_model import width_factor_for
from graph_al.classifiers.base import Estimator
from graph_al.classifiers.diffusion import BayesianEstimator, Diffusion
from graph_al.data.graph import Graph
from graph_al.data.task import Floats
from graph_al.features.channel_builder import ChannelTransformer, estimate_build_memory
from graph_al.features.channel_cache import load_channels
from graph_al.features.channels import Channels
from graph_al.ingest import limits
from graph_al.ingest.sentences.class_texts import describe_classes
from graph_al.ingest.sentences.models import get_stored_model
from graph_al.ingest.sentences.zero_shot import HintTransformer
from graph_al.ingest.sources import LISTED
from graph_al.ingest.tables.column_names import is_id_name, normalise_name
from graph_al.project.state import ProjectState
from graph_al.project.storage.graph_io import read_encoder
from graph_al.project.storage.row_file import RowFile
from graph_al.scoring.graph_encoder import GraphEncoder
from graph_al.scoring.graph_model import GraphModel
from graph_al.scoring.saved_model import KEPT_OPTIONS, SavedModel, check_model_path, write_model
from graph_al.scoring.training_nodes import TrainingNodes
from graph_al.utils.errors import UserError

_COMPARED_NODES = 10_000
_MIN_ISOLATED = 5  # labelled nodes without edges, from which a model can learn what that means
_MIN_CHANGED = 0.01  # the share of predictions from which on a model counts as leaning on its graph


@dataclass
class Saved:
    """Summarises a saved model. Scores are out of fold, on the labelled nodes; None without any.

    Attributes:
        path: the file.
        labels: the size of the training set.
        metric: "accuracy", "micro-F1" if multi-label, or "macro-F1" if the goal is "balanced".
        project_score: that of the project's model.
        score: that of the saved model, which lacks labelled neighbours and positions in the graph.
        edgeless_score: that of the saved model for nodes that come without edges. It is None also
            if the project has no edges, or no features.
        changed: the share of the nodes to label for which the two models predict differently.
        leans_on_graph: whether that share is over 1%, on a graph with edges.
        recognises_nodes: whether the saved model regains what it lacks on a graph that has the
            labelled nodes, which it recognises by their features.
        programs: those whose answers the project has, and the saved model has not.
        is_model_labelled: whether, for lack of people's labels, it was trained on those answers.
    """

    path: Path
    labels: int
    metric: str
    project_score: float | None
    score: float | None
    edgeless_score: float | None
    changed: float
    leans_on_graph: bool
    recognises_nodes: bool
    programs: list[str] = field(default_factory=list)
    is_model_labelled: bool = False


class _PortableGraph(Graph):
    """Is a graph whose channels are those of a `ChannelTransformer`."""

    channels: Channels


load_channels.register(_PortableGraph, lambda graph, _: graph.channels)


class _Fit(NamedTuple):
    """Holds a model for other graphs, and the estimator and the graph that it was taken from."""

    model: GraphModel
    estimator: Estimator
    graph: _PortableGraph


def save_model(state: ProjectState, path: Path) -> Saved:
    """Fit and write the model. See `Project.save_model`."""
    check_model_path(path)
    _check_classifier(state)
    encoder, graph, classes = _read_encoder(state), state.version.graph, state.history.classes
    limits.check_memory(estimate_build_memory(graph))
    project = cast(BayesianEstimator, state.build_learner().estimator())
    fit = _fit(state, graph, path.parent)
    has_edges = bool(state.version.description["edges"])
    edgeless = None
    if has_edges and graph.blocks:
        features = Graph([], len(graph), graph.blocks, targets=graph.targets)
        edgeless = _fit(state, features, path.parent)

    nodes = graph.target_nodes[evenly_spaced(len(graph.target_nodes), _COMPARED_NODES)]
    before, after = (
        fit.model.rule.decide(project.task, estimator.predict_proba(nodes))
        for estimator in (project, fit.estimator)
    )
    changed = float((before != after).any(axis=1).mean())
    if leans_on_graph := has_edges and changed > _MIN_CHANGED:
        arguments = fit.graph, fit.graph.channels, project.linear, project.predictor
        fit.model.training_nodes = TrainingNodes.fit(*arguments)
    without_edges = edgeless.model if edgeless else None
    model = SavedModel(
        classes.names,
        classes.multilabel,
        json.dumps(_select_options(state, encoder)),
        encoder,
        with_edges=fit.model if has_edges else None,
        without_edges=without_edges if has_edges else fit.model,
        knows_isolated=bool((fit.graph.degrees[project.nodes] == 0).sum() >= _MIN_ISOLATED),
    )
    write_model(path, model)

    is_balanced = state.setting("goal") == "balanced"
    return Saved(
        path,
        len(project.nodes),
        "macro-F1" if is_balanced else "micro-F1" if classes.multilabel else "accuracy",
        _score(project, fit.model, is_balanced),
        _score(fit.estimator, fit.model, is_balanced),
        _score(edgeless.estimator, edgeless.model, is_balanced) if edgeless else None,
        changed,
        leans_on_graph,
        fit.model.training_nodes is not None,
        [*state.programs],
        bool(state.programs) and not state.label_votes,
    )


def _check_classifier(state: ProjectState) -> None:
    """Raise a `UserError` unless the project can predict, with a classifier that can be saved."""
    if len(state.history.classes.names) < 2 or not state.can_predict:
        raise UserError("There is no model to save yet. Label nodes of at least two classes.")
    if not isinstance(state.model.classifier, Diffusion):
        stored = state.history.settings["classifier"]
        raise UserError(
            f"The classifier {stored.get('name') or stored['_target_']} cannot be saved, as it "
            "has no form as plain arrays. Choose stack, trees or diffusion with configure "
            "`classifier`, which keeps every answer, and save again."
        )


def _read_encoder(state: ProjectState) -> GraphEncoder:
    """Return the project's encoder, or raise a `UserError` that names the files to read again."""
    encoder, description = read_encoder(state.version), state.version.description
    split, from_graph_file = description["from_tables"], description["from_edge_files"]
    if description["options"] is None:
        files = "all of its files and their options"
    else:
        lacks_tables = split and not (encoder and all(table.encoder for table in encoder.tables))
        lacks = {
            "edges": (description["edges"] and not encoder) or (lacks_tables and from_graph_file),
            "nodes": lacks_tables and not from_graph_file,
            "features": description["blocks"][split:]
            and not (encoder and all(file.encoder for file in encoder.files)),
        }
        if encoder and not any(lacks.values()):
            return encoder
        files = " and ".join(f"`{role}`" for role in lacks if lacks[role]) or "its files"
    raise UserError(
        "This project was made by a release that did not keep how its files were encoded. Run "
        f"update once with {files}, which keeps every answer, and save again."
    )


def _fit(state: ProjectState, source: Graph, scratch: Path) -> _Fit:
    """Fit the features and the classifier on a graph, with its channels in temporary files."""
    graph = _PortableGraph(source.relations, len(source), source.blocks, targets=source.targets)
    transformer = ChannelTransformer(width_factor_for(len(state.history.classes.names)))
    graph.channels = transformer.fit_transform(
        graph, allocate=lambda _, shape, dtype: RowFile.temporary(scratch, shape, dtype)
    )
    hinting, hints = _fit_hints(state, graph)
    # Programs' answers belong to this graph's nodes. Without people's they are the training set.
    programs = {} if state.label_votes else state.programs
    learner = state.model.on_graph(graph, hints, programs).build_learner(state.label_votes)
    estimator = cast(BayesianEstimator, learner.estimator())
    model = GraphModel(transformer, hinting, estimator.predictor, *learner.decision_rule())
    return _Fit(model, estimator, graph)


def _fit_hints(state: ProjectState, graph: Graph) -> tuple[HintTransformer | None, Floats | None]:
    """Return the fitted steps to the zero-shot scores, and those scores, if the project has any."""
    if state.hints is None:
        return None, None
    description = state.version.description
    texts = describe_classes(state.history.classes, description["options"].get("describe", ()))
    model = get_stored_model(description["options"])
    transformer = HintTransformer.of(texts, model, description["from_tables"])
    return transformer, transformer.fit_transform(graph)


def _score(estimator: Estimator, model: GraphModel, is_balanced: bool) -> float | None:
    """Return the estimator's out-of-fold micro-F1 or macro-F1, under the model's decision rule."""
    if not len(estimator.nodes):
        return None
    task = estimator.task
    predicted = model.rule.decide(task, estimator.out_of_fold_proba())
    scores = task.f1_scores(predicted, task.decide(estimator.targets))
    return scores["macro_f1" if is_balanced else "micro_f1"]


def _select_options(state: ProjectState, encoder: GraphEncoder) -> dict[str, Any]:
    """Return the options that the model keeps. A condition on ids becomes `listed`."""
    options = state.version.description["options"]
    id_columns = {normalise_name(table.id_column or "") for table in encoder.tables}

    def names_ids(condition: str) -> bool:
        column = condition.partition("=")[0]
        parts = column, column.rpartition(".")[2]  # in a database, it may follow its table
        is_ids = not id_columns.isdisjoint(map(normalise_name, parts))
        return is_ids or column.isdecimal() or is_id_name(column)

    only = dict.fromkeys(LISTED if names_ids(text) else text for text in options.get("only", ()))
    kept = {name: options[name] for name in KEPT_OPTIONS if options.get(name) not in (None, [])}
    return kept | {"only": [*only]}

"""Turns a benchmark graph into a binary task with one rare class."""

from dataclasses import replace

import numpy as np

from graph_al.data.dataset import LabelledGraph
from graph_al.data.graph import Nodes
from graph_al.data.task import Task
from graph_al.utils.errors import UserError


def with_rare_class(data: LabelledGraph, share: float, rng: np.random.Generator) -> LabelledGraph:
    """Return a copy with two classes: the smallest one, subsampled, and all the others merged.

    Random nodes of the smallest class are removed from the graph until it makes up at most
    `share` of the labelled nodes.

    Raises:
        UserError: if the task is multi-label, or no node of that class would be left.
    """
    if data.task.multilabel:
        raise UserError(f"protocol.rare_share needs a single-label task, unlike {data.name}.")
    sizes = data.labels.sum(axis=0)
    smallest = np.where(sizes > 0, sizes, np.inf).argmin()
    is_rare = data.labels[:, smallest]
    is_common = data.has_label & ~is_rare
    count = int(is_common.sum() * share / (1 - share))
    if not count:
        raise UserError(f"protocol.rare_share={share} leaves {data.name} no rare node. Raise it.")
    kept = np.ones(len(is_rare), bool)
    kept[rng.permutation(np.flatnonzero(is_rare))[count:]] = False

    def renumber(nodes: Nodes | None) -> Nodes | None:
        return None if nodes is None else (kept.cumsum() - 1)[nodes[kept[nodes]]]

    return replace(
        data,
        graph=data.graph.subgraph(np.flatnonzero(kept)),
        task=Task(2, multilabel=False),
        labels=np.column_stack([is_common, is_rare])[kept],
        fixed_test=renumber(data.fixed_test),
        fixed_validation=renumber(data.fixed_validation),
        fixed_pool=renumber(data.fixed_pool),
        known=data.has_label[kept],
        class_names=["common", "rare"],
        parent_signature=data.signature,
        hints=None,
    )

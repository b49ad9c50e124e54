"""The state of DAG's section 3.2: heuristic, structural and historical features of each node.

Each part is brought to about unit scale on its graph. Raw entropies and degrees differ so little
from node to node that REINFORCE does not pick them up in thousands of episodes.
"""

from typing import Literal, NamedTuple

import numpy as np

from graph_al.data.graph import Graph, Nodes
from graph_al.data.structural import ring_histograms
from graph_al.data.task import Floats
from graph_al.kernels.linear import Matrix, Sparse
from graph_al.kernels.sliced import multiply, sliced
from graph_al.policy.direct import changing_columns, fixed_columns
from graph_al.policy.scaling import capped_degrees, standardised, unit_rows
from graph_al.utils.settings import settings

_FLAG = 8  # marks a labelled node; about its standard score, with one node in 65 labelled


@settings
class StateFeatures:
    """Where each part of the state comes from; `random` and `zero` are the ablations of Table 5.

    struc2vec has to be fitted on every graph that the policy will meet. `rings` needs no fitting.
    `lookahead` puts the look-ahead score in the place of the classifier's entropy.
    """

    heuristic: Literal["computed", "lookahead", "random", "zero"]
    structure: Literal["struc2vec", "rings", "random", "zero"]
    history: Literal["computed", "random", "zero"]

    @property
    def has_heuristics(self) -> bool:
        return self.heuristic in ("computed", "lookahead")


class State(NamedTuple):
    """The part of the state that changes from pick to pick."""

    entropy: Floats  # (N,), propagated by Â
    labelled: Floats  # (N,), propagated by Â
    history: Floats  # (D,): the mean structural features of the labelled nodes
    pool: Nodes
    own: Matrix  # (K, N): the direct term's changing columns; no rows without that term


class StateBuilder:
    """Makes the states of one graph. What never changes is propagated here, once.

    Attributes:
        static: (N, D + 2): Â [structure, degree], and a column of ones for the bias.
        row_sums: Â1, which is how a feature that all nodes share gets propagated.
        own: the direct term's fixed columns; none if `attribute_columns` is None.
    """

    def __init__(
        self,
        features: StateFeatures,
        graph: Graph,
        width: int,
        embedding: Floats | None,
        attribute_columns: int | None = None,
    ) -> None:
        self.features = features
        self.propagation = sliced(Sparse.of(graph.propagation), np.arange(len(graph), dtype="u4"))
        self.row_sums = graph.propagation.sum(axis=1).astype(np.float32)

        rng = np.random.default_rng(int(graph.structure_key, 16))
        stand_ins = rng.standard_normal((3, len(graph)), np.float32)
        noise = rng.standard_normal((len(graph) + 1, width), np.float32) / np.float32(width**0.5)
        self._entropy_stand_in = stand_ins[0] * (features.heuristic == "random")
        self._labelled_stand_in = stand_ins[1] * (features.history == "random")
        self._history_stand_in = noise[-1] * (features.history == "random")

        if embedding is not None:
            structure = embedding.astype(np.float32)
        elif features.structure == "rings":
            structure = ring_histograms(graph.adjacency)
            structure -= structure.mean(axis=0)
        else:
            structure = noise[:-1] * (features.structure == "random")
        self._structure = unit_rows(structure)

        degree = standardised(capped_degrees(graph))
        if not features.has_heuristics:
            degree = stand_ins[2] * (features.heuristic == "random")
        propagated = graph.propagation @ np.column_stack([self._structure, degree])
        self.static = np.column_stack([propagated, np.ones(len(graph))]).astype(np.float32)

        self.own = np.empty((len(graph), 0), np.float32)
        if attribute_columns is not None:
            self.own = fixed_columns(graph, attribute_columns, features.has_heuristics)
            self._log_degree = self.own[:, 0].copy()

    def build(self, entropy: Floats, labelled: Nodes, pool: Nodes, budget: int) -> State:
        entropy = standardised(entropy) if self.features.has_heuristics else self._entropy_stand_in
        flags, history = self._labelled_stand_in, self._history_stand_in
        if self.features.history == "computed" and len(labelled):
            flags = np.zeros_like(flags)
            flags[labelled] = _FLAG
            history = self._structure[labelled].sum(axis=0) / np.float32(len(labelled))
        near = multiply(self.propagation, entropy), multiply(self.propagation, flags)
        own = np.empty((0, len(entropy)), np.float32)
        if self.own.size:
            spent = min(len(labelled) / budget, 1.0)
            own = changing_columns(self.propagation, entropy, *near, self._log_degree, spent)
        return State(*near, history, pool, own)

"""Bayesian look-ahead: ask for the answer that would settle most of the undecided nodes."""

from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from typing import NamedTuple

import numpy as np
from pydantic import PositiveInt

from graph_al.bayes.acquisition import Margins, VarianceReduction
from graph_al.bayes.calibration import Calibrated
from graph_al.bayes.linear_model import BayesianLinearModel
from graph_al.bayes.margins import close_calls
from graph_al.data.graph import Nodes
from graph_al.strategies.base import Strategy, View
from graph_al.strategies.sampling import current_belief, sample, share_of, with_explorers
from graph_al.utils.settings import settings

_ROUND = 200  # picks from one set of candidates, which keeps a batch's cost linear
_CHOICE = 4  # candidates for each pick, at least
_MANY_ANSWERS = 300  # from here on, the whole model says which calls are close
_SCANNED = 20  # nodes for each close call that is kept
_STALE = 1.03  # close calls are sought anew once the answers have grown by this factor
# For macro-F1, the share of picks that explore: while a class has no answer, and afterwards.
_EXPLORING, _STILL_EXPLORING = 0.5, 0.15


class Draw(NamedTuple):
    """How candidates are drawn and scored while answers are few."""

    breadth: float  # the power of `candidates` that is drawn
    invited: Nodes  # pool nodes that are candidates whatever the draw
    foresight: Callable[[Nodes, Nodes], VarianceReduction]  # of candidates and witnesses


class LookaheadRules(Strategy):
    """All of `Lookahead` but its settings."""

    candidates: int
    witnesses: int
    directions: int

    def select(self, view: View, count: int) -> Nodes:
        # Close calls need it later. This way a job's warm-up loads it, and not a timed query.
        import_module("scipy.optimize")
        belief = current_belief(view, self.directions)
        for name, share in belief.basis.shares.items():
            view.log(f"trust/{name}", share)
        wanted = count - (share_of(view, count, _exploring(view)) if view.goal == "balanced" else 0)
        picks = np.empty(0, np.int64)
        for candidates, foresight, size in self._rounds(view, belief, wanted) if wanted else ():
            foresight.assume(np.append(view.pending, picks))
            picks = np.append(picks, _best(foresight, candidates, size))
        return with_explorers(view, belief, picks, count, self.candidates)

    def _rounds(
        self, view: View, belief: BayesianLinearModel, count: int
    ) -> Iterator[tuple[Nodes, VarianceReduction, int]]:
        """For each part of a batch: its candidates, what scores them, and its size."""
        rounds = -(-count // _ROUND)
        sizes = [len(range(own, count, rounds)) for own in range(rounds)]
        has_boundary = view.goal == "balanced" and _classes_met(view) > 1
        if has_boundary or len(view.labelled) >= _MANY_ANSWERS:
            calls = self._close_calls(view, belief, max(self.candidates, _CHOICE * count))
            for own, size in enumerate(sizes):
                part = calls.subset(np.arange(own, len(calls.nodes), rounds))
                yield part.nodes, VarianceReduction(belief, part.nodes, part), size
            return
        draw = self._draw(view, belief)
        considered = max(round(self.candidates**draw.breadth), _CHOICE * count)
        candidates = sample(view.rng, view.pool, considered)
        if len(draw.invited):
            others = candidates[~np.isin(candidates, draw.invited)]
            candidates = np.append(others[: considered - len(draw.invited)], draw.invited)
        witnesses = sample(view.rng, view.graph.target_nodes, self.witnesses)
        for own, size in enumerate(sizes):
            yield candidates[own::rounds], draw.foresight(candidates[own::rounds], witnesses), size

    def _draw(self, view: View, belief: BayesianLinearModel) -> Draw:
        # Where neighbours are unlike, the model is often wrong and the best of many candidates is
        # an oddity. The best of a few stays near to a random sample.
        breadth = float(np.interp(belief.homophily, (0, 1), (0.25, 1)))
        return Draw(breadth, view.pool[:0], partial(VarianceReduction, belief))

    def _close_calls(self, view: View, belief: BayesianLinearModel, count: int) -> Margins:
        """The `count` closest in the pool, or all that it has."""
        count = min(count, len(view.pool))
        answers, calls = view.memory.get("close calls", (0, None))
        if calls is not None and len(view.labelled) <= _STALE * answers:
            calls = calls.subset(np.flatnonzero(np.isin(calls.nodes, view.pool))[:count])
            if len(calls.nodes) == count:
                return calls
        scanned = sample(view.rng, view.pool, _SCANNED * count)
        calls = close_calls(Calibrated(belief), scanned, view.goal)
        view.memory["close calls"] = len(view.labelled), calls
        return calls.subset(np.arange(count))


@settings
class Lookahead(LookaheadRules):
    """It keeps a model of its own, and so never waits for the classifier.

    Each query draws `candidates` from the pool and `witnesses` from the graph, which makes its
    cost independent of the graph's size.
    """

    candidates: PositiveInt
    witnesses: PositiveInt
    directions: PositiveInt


def _best(foresight: VarianceReduction, candidates: Nodes, count: int) -> Nodes:
    picks: list[int] = []
    for _ in range(count):
        foresight.assume(candidates[picks[-1:]])
        gains = foresight.gains()
        gains[picks] = -np.inf
        picks.append(int(gains.argmax()))
    return candidates[picks]


def _classes_met(view: View) -> int:
    """A label of a multi-label task has two sides."""
    return int(view.answers.any(axis=0).sum()) + view.task.multilabel


def _exploring(view: View) -> float:
    if view.answers.any(axis=0).all():
        return _STILL_EXPLORING
    return 1 if len(view.labelled) and _classes_met(view) < 2 else _EXPLORING

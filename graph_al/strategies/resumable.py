"""Define how a strategy that learns from its picks keeps that knowledge without pickle."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, runtime_checkable

from graph_al.data.task import Floats


class SavedMemory(NamedTuple):
    """Holds a strategy's `View.memory` as values that JSON can hold.

    Attributes:
        run: what it has learned. This is stored with every pick, so it should be small, and it
            must name no node, as positions change when a graph is updated.
        picks: by position, what it needs to know about each of its picks once the label comes.
    """

    run: Any
    picks: Mapping[int, Any]


@runtime_checkable
class Resumable(Protocol):
    """Marks a strategy whose memory outlives its learner. A project builds one for each batch."""

    def save_memory(self, memory: Mapping[str, Any]) -> SavedMemory | None:
        """Return `View.memory` as plain values, or None if there is nothing to keep."""

    def restore_memory(
        self, saved: SavedMemory, seen: Sequence[int], probabilities: Callable[[], Floats]
    ) -> dict[str, Any]:
        """Rebuild the memory as it was after the last query.

        Args:
            saved: the `run` of that query, and the `picks` of all queries.
            seen: the start of `View.labelled` that was labelled by then.
            probabilities: computes what `View.probabilities` was then, which takes a fit.

        Raises:
            ValueError, TypeError, KeyError: if `saved` is not valid. The strategy starts afresh.
        """

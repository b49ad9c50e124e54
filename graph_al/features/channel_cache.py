"""Provide a graph's channels, which are built or loaded once for each graph."""

from functools import singledispatch

from graph_al.data.graph import Graph
from graph_al.data.graph_cache import cached_per_graph
from graph_al.features.channels import Channels


@cached_per_graph
def channels_of(graph: Graph, width_factor: int) -> Channels:
    """Return the graph's channels, with their widths multiplied by `width_factor`."""
    return load_channels(graph, width_factor)


@singledispatch
def load_channels(graph: Graph, width_factor: int) -> Channels:
    """Build the channels in memory. A subclass of `Graph` may register a way to store them."""
    # The builder imports numba, which readers of stored channels do not need.
    from graph_al.features.channel_builder import build_channels

    return build_channels(graph, width_factor)

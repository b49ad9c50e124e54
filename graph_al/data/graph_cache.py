"""Memoise the functions of a graph, such as its embeddings, for as long as the graph exists."""

from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

Function = TypeVar("Function", bound=Callable[..., Any])


def cached_per_graph(function: Function) -> Function:
    """Decorate a function of a graph, so that all runs on that graph share one result.

    The function's other arguments must be hashable. Its result must not be changed by callers,
    and must not refer to the graph, which would then never be freed.
    """
    results: WeakKeyDictionary[Any, dict[Hashable, Any]] = WeakKeyDictionary()

    @wraps(function)
    def cached(graph: Any, *arguments: Hashable, **keywords: Hashable) -> Any:
        by_arguments, key = results.setdefault(graph, {}), (arguments, *keywords.items())
        if key not in by_arguments:
            by_arguments[key] = function(graph, *arguments, **keywords)
        return by_arguments[key]

    return cast(Function, cached)

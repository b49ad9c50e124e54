"""Keeps the papers' names for the papers' methods, and gives our variants names of their own."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from graph_al.presets import list_presets

_PLUS, _GREEDY = "_plus", "_greedy"
_DAG_PRESETS = ("dag_single", "dag_joint", "dag_distill")  # and the ablations that start so
_ADDITIONS = {
    _PLUS: "adds a linear term and node features, and may abstain",
    _GREEDY: "takes the likeliest node instead of sampling",
}


def resolve_strategy_name(name: str, settings: Mapping[Any, Any]) -> str:
    """Return the name under which a job's strategy is reported.

    A setting or a saved policy can turn a paper's method into our variant, or the reverse. The name
    then gains or loses the variant's suffix. Any other strategy keeps its name.

    Args:
        name: the option of the `strategy` group that was chosen.
        settings: that group's settings in the job.

    Raises:
        UserError: if they name a saved policy that cannot be read.
    """
    if name not in list_presets("strategy"):
        return name
    if name.startswith("anrmab"):
        return name.removesuffix(_GREEDY) + _GREEDY * bool(settings.get("greedy"))
    if not name.startswith(_DAG_PRESETS):
        return name
    is_variant = settings.get("direct_gain") or settings.get("trial_runs")
    if settings.get("policy"):
        from graph_al.policy.policy import Policy  # only now, as it loads the kernels

        policy = Policy.load(Path(settings["policy"]))
        if policy.correction.size:
            return "dag_lookahead"
        is_variant = policy.direct.size or policy.abstains
    return name.removesuffix(_PLUS) + _PLUS * bool(is_variant)


def mention_variant(name: str) -> str:
    """Return a line that points from a paper's method to our variant, or "" if it has none."""
    for suffix, addition in _ADDITIONS.items():
        if name + suffix in list_presets("strategy"):
            return f"{name} is the paper's method. Our variant, {name}{suffix}, {addition}."
    return ""

"""Check a user's module at start-up, and find out whether the receptive field suits it.

Every check runs on a copy, so that it leaves no cache or statistic in the module that is trained.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import torch
from torch.overrides import TorchFunctionMode

from graph_al.classifiers.gnn.base import copy_module, seeded_torch
from graph_al.classifiers.gnn.inputs import CALLS, ModuleInputs
from graph_al.classifiers.gnn.objective import compute_loss
from graph_al.data.graph import Graph, Nodes
from graph_al.data.task import Task
from graph_al.utils.errors import UserError

log = logging.getLogger(__name__)

_MAX_HOPS = 16  # that are tried in place of a wrong `hops`
_TOLERANCE = 1e-4  # relative to a tensor's largest value; sums in another order stay below it


@contextmanager
def explain_failure(module: Any, call: str, advice: str = "") -> Iterator[None]:
    """Turn whatever the module's code raises into a `UserError` that says how it was called."""
    try:
        yield
    except (UserError, MemoryError):
        raise
    except Exception as error:
        reason = f"{type(error).__name__}: {' '.join(str(error).split())[:300]}"
        raise UserError(f"{type(module).__name__}.{call} failed with {reason}{advice}") from error


def explain_forward(module: Any, inputs: ModuleInputs) -> Any:
    """Return `explain_failure` for the module's `forward`, with the conventions as advice."""
    advice = (
        "\nA plain module defines forward(self, graph, x) for a DGL graph, forward(self, x, "
        "edge_index) for PyG's, or forward(self, x). One that reads blocks extends Classifier."
    )
    return explain_failure(
        module, CALLS[inputs.convention], advice * (inputs.convention != "blocks")
    )


def check_module(module: Any, inputs: ModuleInputs, task: Task) -> ModuleInputs:
    """Run the module on the whole graph, and return the inputs that it needs.

    Their `hops` is corrected if the declared number of blocks fails, or leaves layers unused.

    Raises:
        UserError: if the module fails, or does not return logits for each node and class.
    """
    outcomes: dict[ModuleInputs, int] = {}  # the number of parameters that the loss reaches
    failures = []
    others = range(_MAX_HOPS + 1) if inputs.convention == "blocks" else ()
    for hops in dict.fromkeys([inputs.hops, *others]):
        try:
            needed, used = _try_training(module, replace(inputs, hops=hops), task)
        except UserError as error:
            failures.append(error)
            continue
        outcomes[needed] = used
        if used == sum(parameter.requires_grad for parameter in module.parameters()):
            break
    if not outcomes:
        raise failures[0]
    best = max(outcomes, key=outcomes.__getitem__)
    if best.hops != inputs.hops:
        name = type(module).__name__
        log.warning(f"{name}.hops is {inputs.hops}, but it needs {best.hops} blocks and gets them.")
    return best


def matches_whole_graph(module: Any, inputs: ModuleInputs, task: Task) -> bool:
    """Return whether training on the receptive field gives the results of the whole graph.

    Both ways must give the same logits and gradients in training mode, and the same predictions
    afterwards, which exposes caches and running statistics. They are compared on the user's graph,
    and on a long, irregular one, since a small or uniform graph can hide a difference.
    """
    if inputs.clones or inputs.convention not in ("blocks", "features"):
        return False
    rng = np.random.default_rng(0)
    with suppress(Exception):  # a module that fails on blocks can still train on the whole graph
        for graph in (_long_graph(inputs, rng), inputs.graph):
            trial, drawn = replace(inputs, graph=graph), rng.permutation(len(graph))[:4]
            batches = [drawn[:1], np.union1d(drawn, graph.degrees.argmax())]
            whole, field = (_trace(module, trial, task, batches, way) for way in (False, True))
            if not all(map(_is_close, whole, field)):
                return False
        return True
    return False


def has_random_passes(module: Any, inputs: ModuleInputs) -> bool:
    """Return whether two sampling passes differ, as they do with any form of dropout."""
    with seeded_torch(0, inputs.device), torch.no_grad():
        trial = _perturb(module)
        return not _is_close(sample_pass(trial, inputs), sample_pass(trial, inputs))


def warn_of_random_predictions(module: Any, inputs: ModuleInputs) -> None:
    """Log a warning if two passes in evaluation mode differ, which few modules intend."""
    with seeded_torch(0, inputs.device), torch.no_grad():
        trial = _perturb(module).eval()
        first, second = (trial(*inputs.whole_graph()) for _ in range(2))
    if first.isfinite().all() and not _is_close(first, second):
        _warn_once(
            f"{type(module).__name__} predicts at random in evaluation mode, which can lower its "
            "scores. If it calls functional.dropout, pass training=self.training."
        )


@cache
def _warn_once(message: str) -> None:
    """Log a message unless this process has done so, since every run checks its module anew."""
    log.warning(message)


def sample_pass(module: Any, inputs: ModuleInputs) -> torch.Tensor:
    """Return the logits of one pass with dropout, which leaves running statistics as they are."""
    # Functional dropout reads its module's mode, so all layers train but those with statistics.
    for layer in module.train().modules():
        layer.training = not getattr(layer, "track_running_stats", False)
    return module(*inputs.whole_graph(getattr(module, "sampling_dropout", 0)))


def _try_training(module: Any, inputs: ModuleInputs, task: Task) -> tuple[ModuleInputs, int]:
    """Take one gradient. Return the inputs with `clones` set, and a count of the gradients."""
    name, shape = type(module).__name__, (len(inputs.graph), task.num_classes)
    with seeded_torch(0, inputs.device), torch.enable_grad():
        trial, arguments = _perturb(module), replace(inputs, clones=True).whole_graph()
        with explain_forward(module, inputs):
            logits = trial.train()(*arguments)
        if not isinstance(logits, torch.Tensor) or logits.shape != shape:
            got = tuple(logits.shape) if hasattr(logits, "shape") else f"a {type(logits).__name__}"
            raise UserError(
                f"{name}.forward must return a tensor of logits with a row for each node and a "
                f"column for each class, here {shape}, but it returned {got}."
            )
        if shape[1] > 1 and logits.min() >= 0 and (logits.sum(dim=1) - 1).abs().max() < 1e-5:
            raise UserError(f"{name}.forward returns probabilities. Remove its softmax.")
        if not logits.requires_grad:
            raise UserError(f"The outputs of {name} depend on no trainable parameter.")
        with explain_failure(module, "loss(logits, targets)"):
            loss = _backward(trial, task, logits)
        if logits.isfinite().all() and not loss.isfinite():
            raise UserError(
                f"{name}.loss returned {loss.item()}. It gets logits, which may be negative, and "
                "targets that hold zeros: take logarithms with log_softmax."
            )
    clones = any(getattr(argument, "_version", 0) for argument in arguments)
    used = sum(parameter.grad is not None for parameter in trial.parameters())
    return replace(inputs, clones=clones), used


def _trace(
    module: Any, inputs: ModuleInputs, task: Task, batches: list[Nodes], on_field: bool
) -> list[torch.Tensor]:
    """Return the logits and the gradient for each batch of nodes, and then all predictions."""
    results = []
    with seeded_torch(0, inputs.device), torch.enable_grad(), _WithoutDropout():
        trial = _perturb(module).train()
        for nodes in batches:
            logits = (
                trial(*inputs.field(nodes)) if on_field else trial(*inputs.whole_graph())[nodes]
            )
            _backward(trial, task, logits)
            gradients = [p.grad.flatten() for p in trial.parameters() if p.grad is not None]
            results += [logits.detach(), torch.cat(gradients)]
        return [*results, trial.eval()(*inputs.whole_graph()).detach()]


def _backward(module: Any, task: Task, logits: torch.Tensor) -> torch.Tensor:
    """Add the gradient of the loss for made-up labels, and return that loss."""
    classes = torch.arange(len(logits)) % task.num_classes
    targets = torch.nn.functional.one_hot(classes, task.num_classes).to(logits)
    loss = compute_loss(module, task, logits, targets, logits.new_ones(len(logits)))
    loss.backward()
    return loss


def _perturb(module: Any) -> Any:
    """Return a copy with noise on its weights, since a layer that starts at zero hides others."""
    trial = copy_module(module)
    for parameter in trial.parameters():
        if parameter.requires_grad:
            parameter.data.add_(torch.randn_like(parameter), alpha=0.05)
    return trial


def _long_graph(inputs: ModuleInputs, rng: np.random.Generator) -> Graph:
    """Return a path with short random chords, far longer than the receptive field is wide."""
    size = 60 * (inputs.hops + 1)
    starts = np.concatenate([np.arange(size - 1), rng.integers(size - 4, size=size)])
    lengths = np.concatenate([np.ones(size - 1, int), rng.integers(2, 5, size)])
    features = rng.random((size, inputs.graph.features.shape[1]), np.float32) ** 4
    return Graph(np.column_stack([starts, starts + lengths]), size, features)


def _is_close(first: torch.Tensor, second: torch.Tensor) -> bool:
    if first.shape != second.shape:
        return False
    return bool((first - second).abs().max() <= _TOLERANCE * first.abs().max())


class _WithoutDropout(TorchFunctionMode):
    """Skips dropout in training mode, since its masks depend on the shapes of the tensors."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if getattr(func, "__name__", "") in ("dropout", "alpha_dropout"):
            return args[0]
        return func(*args, **kwargs or {})

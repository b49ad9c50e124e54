"""Give a module its loss and its optimiser: those that it defines, or else the defaults."""

import inspect
from typing import Any

import torch
from torch.nn import functional

from graph_al.data.task import Task
from graph_al.utils.errors import UserError


def compute_loss(
    module: Any, task: Task, logits: torch.Tensor, targets: torch.Tensor, weights: torch.Tensor
) -> torch.Tensor:
    """Return the weighted mean of the nodes' losses.

    A node's loss is its cross-entropy, summed over the labels of a multi-label task. A module may
    define `loss(logits, targets)` instead, which returns a loss for each node, or one in all.
    """
    if callable(getattr(module, "loss", None)):
        losses = module.loss(logits, targets)
        if not isinstance(losses, torch.Tensor) or losses.shape not in ((), weights.shape):
            name = type(module).__name__
            raise UserError(f"{name}.loss must return a tensor: one value, or one for each node.")
    elif task.multilabel:
        losses = functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")
        losses = losses.sum(dim=1)
    else:
        losses = functional.cross_entropy(logits, targets, reduction="none")
    return (weights * losses).mean()


def build_optimiser(module: Any, learning_rate: float, weight_decay: float) -> Any:
    """Return Adam, or what the module's `configure_optimizers` returns.

    That method is passed `learning_rate` and `weight_decay` if it has arguments of those names.
    """
    if not hasattr(module, "configure_optimizers"):
        parameters = module.parameters()
        return torch.optim.Adam(parameters, learning_rate, weight_decay=weight_decay, fused=True)
    rates = {"learning_rate": learning_rate, "weight_decay": weight_decay}
    wanted = rates.keys() & inspect.signature(module.configure_optimizers).parameters
    optimiser = module.configure_optimizers(**{key: rates[key] for key in wanted})
    if not isinstance(optimiser, torch.optim.Optimizer):
        raise UserError(f"{type(module).__name__}.configure_optimizers must return one optimiser.")
    return optimiser

"""Turn rewards into the coefficients of the policy gradient."""

import numpy as np

from graph_al.policy_training.episode import Vector


def discounted_returns(rewards: Vector, discount: float) -> Vector:
    """Return Q_t = Σ_{t′≥t} γ^{t′−t} r_{t′} for each step t."""
    returns, ahead = np.empty_like(rewards), 0.0
    for step in reversed(range(len(rewards))):
        returns[step] = ahead = rewards[step] + discount * ahead
    return returns


def shaped_rewards(rewards: Vector, expert: Vector, universal: Vector, kl_weight: float) -> Vector:
    """Add Eq. 6's KL penalty, from the log-probabilities that π_G and π_u give the actions."""
    return rewards + kl_weight * (universal - expert)


def advantages(returns: Vector) -> Vector:
    """Centre (episodes, T) returns step by step, and scale them. The paper has no baseline.

    The episodes share a split and initial weights, so what remains is due to their picks.
    """
    centred = returns - returns.mean(axis=0)
    return centred / (centred.std() + 1e-8)

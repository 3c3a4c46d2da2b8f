"""The plain dynamic programming that a user would write, from which each peer is made."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def gaussian_steps(grid: Array, means: Array, deviation: float) -> Array:
    """From each mean to an even grid, by the trapezoid rule, the best for a smooth function."""
    weights = np.exp(-0.5 * ((grid - means[:, None]) / deviation) ** 2) + 1e-300
    return np.asarray(weights / weights.sum(1, keepdims=True))


def cubic_at(grid: Array, values: Array, points: Array) -> Array:
    """Interpolates the last axis of `values` through the four nearest points of an even grid."""
    place = (points - grid[0]) / (grid[1] - grid[0])
    first = np.clip(place.astype(int) - 1, 0, len(grid) - 4)
    offset = place - first
    total = np.zeros(values.shape[:-1] + points.shape)
    for own in range(4):
        factors = [(offset - other) / (own - other) for other in range(4) if other != own]
        weight = np.prod(factors, 0)
        total += weight * values[..., first + own]
    return total


def value_iteration(
    backup: Callable[[Array], Array], values: Array, discount: float, tolerance: float
) -> Array:
    """Stops when MacQueen's bounds are within `tolerance`, as a share, and gives their middle."""
    life = discount / (1 - discount)
    while True:
        better = backup(values)
        low, high = (better - values).min(), (better - values).max()
        values = better
        middle = life * (low + high) / 2
        if life * (high - low) <= 2 * tolerance * abs(values.mean() + middle):
            return np.asarray(values + middle)


def policy_iteration(rewards: Array, steps: Array, discount: float) -> Array:
    """For rewards by action and state, and dense steps by action, state and next state."""
    states = np.arange(rewards.shape[1])
    values = np.zeros(len(states))
    while True:
        policy = (rewards + discount * steps @ values).argmax(0)
        equation = np.eye(len(states)) - discount * steps[policy, states]
        better = np.linalg.solve(equation, rewards[policy, states])
        if np.allclose(better, values, rtol=1e-12, atol=1e-14):
            return better
        values = better

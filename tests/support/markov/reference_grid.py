"""Dynamic programming on a fine grid, which shares nothing with the product's solvers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve
from scipy.special import ndtr

Array = np.ndarray
# States, a row each, and their values.
Answer = tuple[Array, Array]


def spread(low: float, high: float, dimensions: int = 1) -> Array:
    """Uneven on purpose, so that no state falls on a solver's lattice or on a jump."""
    if dimensions == 1:
        return np.round(np.linspace(low, high, 25)[:-1] + 0.0173 * (high - low), 5)
    return np.round(np.random.default_rng(1).uniform(low, high, (24, dimensions)), 3)


@dataclass
class Action:
    """Rewards are minus infinity where it is not allowed. Stopping has no `moves`."""

    rewards: Array
    moves: Array | sparse.spmatrix | None = None


def cell_moves(grid: Array, below: Callable[[Array], Array]) -> Array:
    """The chance of landing nearest each point. `below(edges)` has a row for each start."""
    edges = (grid[1:] + grid[:-1]) / 2
    return np.diff(below(edges), axis=1, prepend=0, append=1)


def normal_moves(grid: Array, means: Array, deviation: float) -> Array:
    """Normal steps. Rounding to the grid adds a variance, which is taken off beforehand."""
    deviation = np.sqrt(deviation**2 - (grid[1] - grid[0]) ** 2 / 12)
    return cell_moves(grid, lambda edges: ndtr((edges - means[:, None]) / deviation))


def action_values(actions: Sequence[Action], discount: float, values: Array) -> Array:
    return np.array(
        [a.rewards + (0 if a.moves is None else discount * (a.moves @ values)) for a in actions]
    )


def solve(actions: Sequence[Action], discount: float) -> Array:
    """Maximises by policy iteration."""
    size = len(actions[0].rewards)
    values = np.zeros(size)
    while True:
        policy = action_values(actions, discount, values).argmax(axis=0)
        rewards = np.choose(policy, [action.rewards for action in actions])
        moves = sum(
            sparse.diags(1.0 * (policy == index)) @ action.moves
            for index, action in enumerate(actions)
            if action.moves is not None
        )
        before = values
        if sparse.issparse(moves):
            values = spsolve(sparse.identity(size, format="csr") - discount * moves, rewards)
        else:
            values = np.linalg.solve(np.identity(size) - discount * moves, rewards)
        if len(actions) == 1 or np.allclose(values, before, rtol=1e-10, atol=1e-12):
            return values

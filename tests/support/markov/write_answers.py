#!/usr/bin/python3
"""Writes answers.txt beside itself: the values of the problems in problems/ and examples/.

Each line is a problem's name, a value at step 0 and its state. Closed forms are used where there
are any. Every grid is solved at two sizes, and the difference is printed.
"""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from reference_grid import (
    Action,
    Answer,
    Array,
    action_values,
    cell_moves,
    normal_moves,
    solve,
    spread,
)
from scipy import linalg, optimize, sparse, stats
from scipy.special import ndtr
from textbook_answers import textbook_answers


def ar1(discount: float) -> Answer:
    x = spread(-5, 5)
    return x, (x**2 + discount / (1 - discount)) / (1 - 0.64 * discount)


def threshold_reward() -> Answer:
    x, t = spread(-5, 5), np.arange(1, 600)[:, None]
    chances = ndtr((0.8**t * x - 1) / np.sqrt((1 - 0.64**t) / 0.36))
    return x, (x > 1) + (0.95**t * chances).sum(axis=0)


def cosine(dimensions: int, scale: float, steps: int = 300) -> Answer:
    step = 0.7 * np.eye(dimensions) + 0.2 * np.eye(dimensions, k=1) - 0.1 * np.eye(dimensions, k=-1)
    x, slope = spread(-3, 3, dimensions), scale * np.arange(1, dimensions + 1)
    values, variance = 0, 0
    for t in range(steps):
        values += 0.9**t * np.cos(x @ slope) * np.exp(-variance / 2)
        variance, slope = variance + slope @ slope, slope @ step
    return x, values


def quadratic_16() -> Answer:
    step = 0.6 * np.eye(16) + 0.2 * np.roll(np.eye(16), 1, axis=1)
    form, x = linalg.solve_discrete_lyapunov(0.9**0.5 * step.T, np.eye(16)), spread(-2, 2, 16)
    return x, (x @ form * x).sum(axis=1) + 9 * np.trace(form)


def job_search() -> Answer:
    def gain(wage: float) -> float:
        z = (np.log(wage) - 3) / 0.5
        return 0.2 + 0.98 * (wage * ndtr(z) + np.exp(3.125) * ndtr(0.5 - z)) - wage

    x = spread(5, 80)
    return x, np.maximum(x, optimize.brentq(gain, 1, 500)) / 0.02


def cake() -> Answer:
    """With logarithmic utility it is best to eat 1 - 0.9 of it, which is one of the actions."""
    x = spread(0.1, 10)
    return x, (np.log(0.1 * x) + 9 * np.log(0.9)) / 0.1


def growth() -> Answer:
    """Brock and Mirman's model, whose best saving rate, 0.4 * 0.95, is one of the actions."""
    x, slope = spread(0.01, 2), 0.4 / 0.62
    return x, slope * np.log(x) + (np.log(0.62) + 0.95 * slope * np.log(0.38)) / 0.05


def ageing_machine() -> Answer:
    def by_age_at_replacement(wear: float) -> tuple[Array, Array]:
        discounts = 0.98 ** np.arange(80)
        costs = discounts * ((wear + 7.4) * 1.05 ** np.arange(80) - 7.4)
        return np.cumsum(costs) - costs + 25 * discounts, 0.98 * discounts

    costs, discounts = by_age_at_replacement(0)
    new, x = (costs / (1 - discounts)).min(), spread(0, 10)
    return x, np.array([(c + d * new).min() for c, d in map(by_age_at_replacement, x)])


def stopping(
    grid: Array,
    x: Array,
    step: Callable[[Array], Array],
    deviation: float,
    reward: Callable[[Array], Array],
    payoff: Callable[[Array], Array],
    discount: float,
) -> Array:
    def actions(at: Array) -> list[Action]:
        return [Action(reward(at), normal_moves(grid, step(at), deviation)), Action(payoff(at))]

    return action_values(actions(x), discount, solve(actions(grid), discount)).max(axis=0)


def perpetual_put(size: int) -> Answer:
    x, grid = spread(3, 4.6), np.linspace(2.5, 8, size)
    return x, stopping(
        grid, x, lambda y: y + 0.04 / 12, 0.2 / 12**0.5, np.zeros_like,
        lambda y: np.maximum(40 - np.exp(y), 0), 0.995,
    )  # fmt: skip


def timing(dimensions: int, size: int) -> Answer:
    """Only the scaled sum of the variables matters, and it moves as each of them does."""
    x, grid = spread(-1.5, 1.5, dimensions), np.linspace(-5, 5, size)
    total = x.sum(axis=1) / dimensions**0.5
    return x, stopping(grid, total, lambda y: 0.9 * y, 0.3, np.zeros_like, lambda y: y, 0.95)


def abandonment(size: int) -> Answer:
    x, grid = spread(2e5, 3e6), np.linspace(10, 23, size)
    return x, stopping(
        grid, np.log(x), lambda y: y - 0.01, 0.2, lambda y: np.exp(y) - 1e6,
        lambda y: np.full_like(y, -5e5), 0.9,
    )  # fmt: skip


def first_passage(size: int) -> Answer:
    x, grid = spread(-1, 1), (np.arange(size) + 0.5) * 2 / size - 1

    def moves(at: Array) -> Array:
        return stats.norm.pdf(grid, at[:, None], 0.1) * 2 / size

    return x, 1 + moves(x) @ solve([Action(np.ones(size), moves(grid))], 1)


def put(size: int) -> Answer:
    x, grid = spread(-5, 3), np.linspace(-16, 16, size)
    values = np.maximum(1 - np.exp(grid), 0)
    for at in [grid] * 9 + [x]:
        values = np.maximum(1 - np.exp(at), 0.99005 * normal_moves(grid, at - 0.49, 1) @ values)
    return x, values


def swing(size: int) -> Answer:
    x, grid = spread(-1, 1), np.linspace(-2.5, 2.5, size)
    moves, values = normal_moves(grid, 0.9 * grid, 0.15), np.zeros((size, 11))
    for _ in range(50):
        values = moves @ values
        taken = values[:, :-1] + np.maximum(np.exp(grid) - 1, 0)[:, None]
        values[:, 1:] = np.maximum(values[:, 1:], taken)
    rights = np.arange(len(x)) % 10 + 1
    values = normal_moves(grid, 0.9 * x, 0.15) @ values
    return np.c_[x, rights], values[np.arange(len(x)), rights]


def inventory(size: int) -> Answer:
    x, grid = spread(0, 20), np.linspace(0, 20, size)
    demand = stats.lognorm(0.5, scale=3)

    def order(stock: Array, amount: float) -> Action:
        held = np.minimum(stock + amount, 20)
        z = np.log(3 / np.maximum(held, 1e-300)) / 0.5
        shortage = demand.mean() * ndtr(z + 0.5) - held * ndtr(z)
        cost = 6 * (amount > 0) + amount + 0.3 * held + 8 * shortage
        return Action(-cost, cell_moves(grid, lambda edges: demand.sf(held[:, None] - edges)))

    values = solve([order(grid, amount) for amount in (0, 5, 10, 15)], 0.95)
    return x, -action_values([order(x, a) for a in (0, 5, 10, 15)], 0.95, values).max(axis=0)


def replacement(size: int) -> Answer:
    # The jump in the cost, at 4, falls on the edge between two cells.
    x, grid = spread(0, 10), (np.arange(size) + 0.5) * 8 / size

    def actions(wear: Array) -> list[Action]:
        def moves(start: Array) -> Array:
            return cell_moves(grid, lambda edges: stats.expon.cdf(edges - start[:, None], scale=0.5))

        keep = Action(-0.4 * wear**2 - 15 * (wear > 4), moves(wear))
        return [keep, Action(np.full_like(wear, -30), moves(0 * wear))]

    return x, -action_values(actions(x), 0.97, solve(actions(grid), 0.97)).max(axis=0)


def breakdown(size: int) -> Answer:
    x, grid = spread(0, 6), np.linspace(0, 12, size)

    def actions(wear: Array) -> list[Action]:
        failing = 1 - np.exp(-0.01 * wear**2)
        renewed = np.zeros((len(wear), size))
        renewed[:, 0] = 1
        growth = stats.lognorm(0.4, scale=0.3)
        worn = cell_moves(grid, lambda edges: growth.cdf(edges - wear[:, None]))
        moves = failing[:, None] * renewed + (1 - failing)[:, None] * worn
        return [Action(-wear - 100 * failing, moves), Action(np.full_like(wear, -20), renewed)]

    return x, -action_values(actions(x), 0.97, solve(actions(grid), 0.97)).max(axis=0)


def harvest(size: int) -> Answer:
    # The stocks at which harvests become allowed, 150 and 300, fall on edges between cells.
    x, grid = spread(50, 1200), (np.arange(size) + 0.5) * 2000 / size

    def take(stock: Array, amount: float) -> Action:
        left, rows = np.maximum(stock - amount, 1e-9), []
        for rate, climates in ((0.3, [0.9, 0.1]), (0.9, [0.2, 0.8])):
            mean = (np.log(left) + rate * (1 - left / 1000))[:, None]
            moves = cell_moves(grid, lambda edges, mean=mean: ndtr((np.log(edges) - mean) / 0.15))
            rows.append([chance * moves for chance in climates])
        allowed = (amount == 0) | (stock >= amount + 50)
        return Action(np.tile(np.where(allowed, amount, -np.inf), 2), np.block(rows))

    values = solve([take(grid, amount) for amount in (0, 100, 250)], 0.92)
    values = action_values([take(x, amount) for amount in (0, 100, 250)], 0.92, values)
    return np.c_[np.tile(x, 2), np.repeat([0, 1], len(x))], values.max(axis=0)


def queue() -> Answer:
    waiting = np.arange(400.0)

    def serve(count: int) -> Action:
        left = np.maximum(waiting - count, 0)[:, None]
        moves = cell_moves(waiting, lambda edges: stats.poisson.cdf(edges - left, 2.5))
        return Action(-waiting - 0.8 * count**2, moves)

    return waiting[:31], -solve([serve(count) for count in (1, 3, 5)], 0.99)[:31]


def two_queues() -> Answer:
    def moves(arrival: float, service: float) -> sparse.spmatrix:
        stay, down, up = np.eye(120), np.eye(120, k=-1), np.eye(120, k=1)
        down[0, 0] = up[-1, -1] = 1
        served = (1 - service) * stay + service * down
        return sparse.csr_matrix(served @ ((1 - arrival) * stay + arrival * up))

    first, second = np.divmod(np.arange(120 * 120), 120)
    actions = [
        Action(-0.2 * first**2 - second, sparse.kron(moves(0.3, a), moves(0.4, b), "csr"))
        for a, b in ((0.8, 0), (0, 0.8))
    ]
    shown = (first <= 15) & (second <= 15) & (first % 3 == 0) & (second % 5 == 0)
    return np.c_[first, second][shown], -solve(actions, 0.95)[shown]


def newsvendor() -> Answer:
    stock = np.arange(41.0)

    def order(amount: int) -> Action:
        held = (stock + amount)[:, None]
        moves = cell_moves(stock, lambda edges: stats.poisson.sf(held - edges, 6))
        sold = stock + amount - moves @ stock
        reward = 5 * sold - 2 * amount - 4 * (amount > 0) - 0.1 * stock
        return Action(np.where(stock + amount <= 40, reward, -np.inf), moves)

    actions, values = [order(amount) for amount in (0, 4, 8, 16)], stock
    for _ in range(20):
        values = action_values(actions, 1, values).max(axis=0)
    return stock[::2], values[::2]


def exact_answers() -> dict[str, Answer]:
    revenue, offer, purse = spread(5e5, 2e6), spread(0, 1), np.arange(0, 201, 10)
    return {
        "ar1": ar1(0.9),
        "ar1_slow": ar1(0.99),
        "far_from_zero": (ar1(0.9)[0] + 1e9, ar1(0.9)[1] * 1e-9),
        "threshold_reward": threshold_reward(),
        "cosine_4": cosine(4, 0.177759),
        "cosine_4_horizon": cosine(4, 0.177759, 10),
        "cosine_8": cosine(8, 0.066064),
        "quadratic_16": quadratic_16(),
        "growing_firm": (revenue, 0.1 * revenue / (1 - 0.93 * np.exp(0.01 + 0.15**2 / 2))),
        "job_search": job_search(),
        "house_sale": (offer, np.maximum(offer, 1 - np.sqrt(2 * 0.005))),
        "gamblers_ruin": (purse, purse * (200 - purse)),
        "cake": cake(),
        "growth": growth(),
        "ageing_machine": ageing_machine(),
        "queue": queue(),
        "two_queues": two_queues(),
        "newsvendor": newsvendor(),
    }


def main() -> None:
    answers = exact_answers() | textbook_answers()
    on_grids = {f.__name__: f for f in (perpetual_put, abandonment, first_passage, put, swing)}
    on_grids |= {f.__name__: f for f in (inventory, replacement, breakdown, harvest)}
    on_grids |= {f"timing_{d}": lambda size, d=d: timing(d, size) for d in (2, 3)}
    for name, on_grid in on_grids.items():
        size = 600 if name == "harvest" else 1200
        (states, coarse), (_, fine) = on_grid(size), on_grid(2 * size)
        print(f"{name}: the grids differ by {abs(fine - coarse).max() / abs(fine).max():.0e}")
        # The error falls with the square of the spacing.
        answers[name] = states, fine + (fine - coarse) / 3
    with Path(__file__).with_name("answers.txt").open("w") as file:
        for name, (states, values) in sorted(answers.items()):
            for state, value in zip(states.reshape(len(values), -1), values):
                print(name, f"{value:.9g}", *(f"{x:.15g}" for x in state), file=file)


if __name__ == "__main__":
    main()

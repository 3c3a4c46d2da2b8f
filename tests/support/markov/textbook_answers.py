"""The values of the textbook problems in problems/, each by the method that suits it."""

import numpy as np
from reference_grid import Action, Answer, Array, solve, spread
from scipy import sparse, stats


def car_rental() -> Answer:
    """Sutton and Barto's example 4.2."""
    cars, counts = np.arange(21), np.arange(60)

    def day(requests: float, returns: float) -> tuple[Array, Array]:
        rented = np.minimum(cars[:, None], counts)
        chances = stats.poisson.pmf(counts, requests)
        moves = np.zeros((21, 21))
        evening = np.minimum((cars[:, None] - rented)[:, :, None] + counts, 20)
        joint = np.outer(chances, stats.poisson.pmf(counts, returns))
        np.add.at(moves, (cars[:, None, None], evening), joint)
        return 10 * rented @ chances, moves

    (income_a, moves_a), (income_b, moves_b) = day(3, 3), day(4, 2)
    first, second = (grid.ravel() for grid in np.meshgrid(cars, cars, indexing="ij"))
    actions = []
    for moved in range(-5, 6):
        a, b = np.clip(first - moved, 0, 20), np.clip(second + moved, 0, 20)
        rewards = income_a[a] + income_b[b] - 2 * abs(moved)
        allowed = (moved <= first) & (-moved <= second)
        moves = np.kron(moves_a, moves_b)[21 * a + b]
        actions.append(Action(np.where(allowed, rewards, -np.inf), moves))
    return np.column_stack([first, second])[::20], solve(actions, 0.9)[::20]


def bandit() -> Answer:
    """A Bernoulli arm with a beta prior, against retiring on 0.55 a step."""
    size = 400
    wins, losses = np.meshgrid(np.arange(1, size + 1), np.arange(1, size + 1), indexing="ij")
    chance = wins / (wins + losses)
    values = np.maximum(chance, 0.55) / 0.05
    for _ in range(size):
        p = chance[:-1, :-1]
        onward = p * (1 + 0.95 * values[1:, :-1]) + (1 - p) * 0.95 * values[:-1, 1:]
        values[:-1, :-1] = np.maximum(onward, 11)
    corner = np.s_[:10:2, :10:2]
    return np.column_stack([wins[corner].ravel(), losses[corner].ravel()]), values[corner].ravel()


def insurer_ruin() -> Answer:
    """Exponential claims of mean 1 overshoot by the same law, which gives Lundberg's formula."""
    rate = 0.5
    for _ in range(500):
        rate = 1 - np.exp(-1.25 * rate)
    reserve = spread(0, 10)
    return reserve, (1 - rate) * np.exp(-rate * reserve)


def sequential_test() -> Answer:
    """Wald's test between coins of 0.6 and 0.4, whose log odds move on a grid of their own."""
    beliefs, values = spread(0, 1), []
    steps = np.arange(-60, 61)
    for belief in beliefs:
        p = 1 / (1 + (1 - belief) / belief * 1.5**-steps)
        heads = 0.4 + 0.2 * p
        moves = sparse.diags([heads[:-1], 1 - heads[1:]], [1, -1], format="csr")
        toss = np.where(abs(steps) < 60, -1.0, -np.inf)
        stop = Action(-200 * np.minimum(p, 1 - p))
        values.append(-solve([Action(toss, moves), stop], 1)[60])
    return beliefs, np.array(values)


def stochastic_growth() -> Answer:
    """Brock and Mirman: with log utility it is best to save alpha * discount of the output."""
    alpha, discount, persistence = 0.4, 0.95, 0.8
    saving = alpha * discount
    unit = spread(0, 1, 2)
    capital, shock = 0.05 + 0.45 * unit[:, 0], 0.6 * unit[:, 1] - 0.3
    level = (np.log(1 - saving) + saving / (1 - saving) * np.log(saving)) / (1 - discount)
    rest = (alpha * np.log(capital) + shock / (1 - discount * persistence)) / (1 - saving)
    return np.column_stack([capital, shock]), level + rest


def seat_sales() -> Answer:
    """One flight, three fares, and at most one request in each of 300 periods."""
    values = np.zeros(61)
    for step in reversed(range(300)):
        margin = np.diff(values)
        offers = [(100, 0.5), (180, 0.15 + 0.2 * step / 300), (300, 0.02 + 0.15 * step / 300)]
        values[1:] += np.max([chance * (fare - margin) for fare, chance in offers], axis=0)
    return np.arange(0, 61, 4), values[::4]


def waiting_time() -> Answer:
    """Lindley's recursion for an M/M/1 queue, whose value solves an ODE in closed form."""
    arrival, service, discount = 0.8, 1.0, 0.95
    rate = np.roots([1, arrival - service, -arrival * service * (1 - discount)]).min()
    slope = 1 / (1 - discount)
    level = discount * (1 / service - 1 / arrival) * slope**2
    # A next wait that is cut off at zero must leave no term in exp(-arrival * wait).
    weight = -slope * (arrival + rate) / (arrival * rate)
    wait = spread(0, 10)
    return wait, level + slope * wait + weight * np.exp(rate * wait)


def textbook_answers() -> dict[str, Answer]:
    problems = [bandit, car_rental, insurer_ruin, seat_sales, sequential_test]
    return {f.__name__: f() for f in problems + [stochastic_growth, waiting_time]}

"""Ten textbook problems, each as formulas and as a NumPy program."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy_peers import Array, cubic_at, gaussian_steps, policy_iteration, value_iteration


class Race(NamedTuple):
    markov: dict[str, Any]
    states: list[list[float]]
    # The peer's values at the states, at an effort from 0 up. The last is the reference.
    peer: Callable[[int], Array]
    efforts: int


def variable(name: str, step: str, low: float, high: float, whole: bool = False) -> dict[str, Any]:
    return {"name": name, "next": step, "min": low, "max": high, "integer": whole}


def actions(values: Any, allowed: str = "") -> list[dict[str, Any]]:
    return [
        {"name": f"a{index}", "value": float(value), "allowed_when": allowed}
        for index, value in enumerate(values)
    ]


def discrete(name: str, *chances: float) -> dict[str, Any]:
    law = {"values": list(range(len(chances))), "probabilities": list(chances)}
    return {"name": name, "discrete": law}


NORMAL = [{"name": "z", "normal": {}}]


def mine() -> Race:
    """Miranda and Fackler's mine."""

    def peer(_: int) -> Array:
        taken, stock = np.ogrid[:101, :101]
        rewards = np.where(taken <= stock, taken - taken**2 / (1 + stock), -np.inf)
        left = np.maximum(stock - taken, 0)
        start = np.zeros(101)
        values = value_iteration(lambda v: (rewards + 0.9 * v[left]).max(0), start, 0.9, 1e-8)
        return values[[10, 50, 100]]

    markov = {
        "state": [variable("s", "s - action", 0, 100, True)],
        "actions": actions(range(101), "action <= s"),
        "reward": "action - action^2 / (1 + s)",
        "discount": 0.9,
    }
    return Race(markov, [[10], [50], [100]], peer, 2)


def growth() -> Race:
    """Optimal growth, with savings on a grid of 500."""
    grid = np.linspace(1e-6, 2, 500)

    def peer(_: int) -> Array:
        eaten = grid[:, None] ** 0.65 - grid
        rewards = np.where(eaten > 0, np.log(np.maximum(eaten, 1e-300)), -np.inf)
        states, values = np.arange(500), np.zeros(500)
        while True:
            policy = (rewards + 0.95 * values).argmax(1)
            before, paid = values, rewards[states, policy]
            for _ in range(100):
                values = paid + 0.95 * values[policy]
            if np.abs(values - before).max() < 1e-7:
                return values[[1, 100, 499]]

    markov = {
        "state": [variable("k", "action", 1e-6, 2)],
        "actions": actions(grid, "k^0.65 > action"),
        "reward": "log(k^0.65 - action)",
        "discount": 0.95,
    }
    return Race(markov, [[grid[1]], [grid[100]], [2]], peer, 2)


def lost_sales() -> Race:
    """Zipkin's lost sales, with a lead time of 3."""

    def peer(effort: int) -> Array:
        stock, demand = np.ogrid[:48, :40]
        chances = np.array([math.exp(-5) * 5**d / math.factorial(d) for d in range(40)])
        costs = (np.maximum(stock - demand, 0) + 4 * np.maximum(demand - stock, 0)) @ chances
        steps = np.zeros((48, 11, 48))
        for arriving in range(11):
            after = np.minimum(np.maximum(stock - demand, 0) + arriving, 47)
            np.add.at(steps, (stock, arriving, after), chances)
        x, first, second, order = np.ogrid[:48, :11, :11, :11]
        barred = np.where((order == 0) | (x + first + second + order <= 27), 0, np.inf)

        def backup(values: Array) -> Array:
            expected = (steps.reshape(-1, 48) @ values.reshape(48, -1)).reshape(barred.shape)
            return np.asarray(costs[:, None, None] + 0.995 * (expected + barred).min(3))

        values = value_iteration(backup, np.zeros((48, 11, 11)), 0.995, 10.0 ** -(4 + effort))
        return values[[0, 5, 20], [0, 5, 0], [0, 5, 0]]

    markov = {
        "state": [
            variable("x", "max(x - d, 0) + q1", 0, 27, True),
            variable("q1", "q2", 0, 10, True),
            variable("q2", "action", 0, 10, True),
        ],
        "noise": [{"name": "d", "poisson": {"mean": 5}}],
        "actions": actions(range(11), "action == 0 || x + q1 + q2 + action <= 27"),
        "cost": "max(x - d, 0) + 4 * max(d - x, 0)",
        "discount": 0.995,
    }
    return Race(markov, [[0, 0, 0], [5, 5, 5], [20, 0, 0]], peer, 7)


def queues(most: int | None = None) -> Race:
    """Hajek's routing to two queues, which hold `most` each or have no limit."""

    def peer(effort: int) -> Array:
        count = np.arange(36 + 8 * effort)
        more, fewer = np.minimum(count + 1, count[-1]), np.maximum(count - 1, 0)
        costs = count[:, None] + 2.0 * count

        def backup(v: Array) -> Array:
            routed = np.minimum(v[more], v[:, more])
            return np.asarray(costs + 0.995 * (0.45 * routed + 0.35 * v[fewer] + 0.2 * v[:, fewer]))

        values = value_iteration(backup, 0 * costs, 0.995, 10.0 ** -(3 + effort / 2))
        return values[[0, 20, 5], [0, 20, 15]]

    def queue(name: str, index: int) -> dict[str, Any]:
        step = f"max({name} + (e == 0 && action == {index}) - (e == {index + 1}), 0)"
        return variable(name, f"min({step}, {most})" if most else step, 0, most or 20, True)

    markov = {
        "state": [queue("x", 0), queue("y", 1)],
        "noise": [discrete("e", 0.45, 0.35, 0.2)],
        "actions": actions(range(2)),
        "cost": "x + 2 * y",
        "discount": 0.995,
    }
    return Race(markov, [[0, 0], [20, 20], [5, 15]], peer, 15)


def savings() -> Race:
    """The income fluctuation problem, with savings on a grid of 150."""
    assets = np.linspace(0.01, 10, 150)

    def peer(effort: int) -> Array:
        shock = np.linspace(-1.4, 1.4, int(12 * 1.5**effort) * 2 + 1)
        steps = gaussian_steps(shock, 0.9 * shock, 0.1)
        eaten = 1.01 * assets[:, None, None] + np.exp(shock)[:, None] - assets
        rewards = np.where(eaten > 0, -1 / np.maximum(eaten, 1e-300), -np.inf)
        values, columns = np.zeros(eaten.shape[:2]), np.arange(len(shock))
        while True:
            policy = (rewards + 0.98 * steps @ values.T).argmax(2)
            before, paid = values, np.take_along_axis(rewards, policy[..., None], 2)[..., 0]
            for _ in range(100):
                values = paid + 0.98 * (values @ steps.T)[policy, columns]
            if np.abs(values - before).max() < 1e-3 / 4**effort:
                return values[[0, 50, 149], len(shock) // 2]

    markov = {
        "state": [variable("a", "action", 0.01, 10), variable("y", "0.9 * y + 0.1 * z", -0.7, 0.7)],
        "noise": NORMAL,
        "definitions": [{"name": "c", "formula": "1.01 * a + exp(y) - action"}],
        "actions": actions(assets, "c > 0"),
        "reward": "-1 / c",
        "discount": 0.98,
    }
    return Race(markov, [[0.01, 0], [assets[50], 0], [10, 0]], peer, 7)


def put() -> Race:
    """Longstaff and Schwartz's put."""
    spots, discount = np.array([36.0, 40, 44]), math.exp(-0.06 / 50)

    def peer(effort: int) -> Array:
        grid = math.log(40) + np.linspace(-1, 1, int(40 * 1.5**effort) * 2 + 1)
        steps = discount * gaussian_steps(grid, grid + 0.0008, 0.2 * 0.02**0.5)
        values = payoff = np.maximum(40 - np.exp(grid), 0)
        for _ in range(49):
            values = np.maximum(payoff, steps @ values)
        return cubic_at(grid, steps @ values, np.log(spots))

    markov = {
        "state": [variable("s", "s * exp(0.0008 + 0.2 * sqrt(0.02) * z)", 20, 60)],
        "noise": NORMAL,
        "actions": [
            {"name": "hold"},
            {"name": "stop", "allowed_when": "t > 0", "stop_value": "40 - s"},
        ],
        "reward": "0",
        "discount": discount,
        "horizon": 50,
        "terminal_value": "max(40 - s, 0)",
    }
    return Race(markov, [[spot] for spot in spots], peer, 11)


def entry_and_exit() -> Race:
    """Dixit's firm that may enter and leave a market."""
    prices, discount = np.array([0.5, 1, 3]), math.exp(-0.025 / 4)

    def peer(effort: int) -> Array:
        grid = np.linspace(-4, 7, int(160 * 1.5**effort))
        size = len(grid)
        steps = np.zeros((2, 2 * size, 2 * size))
        moves = np.tile(gaussian_steps(grid, grid - 0.00125, 0.05), (2, 1))
        steps[0, :, :size] = steps[1, :, size:] = moves
        profit = (np.exp(grid) - 1) / 4
        rewards = np.array([np.zeros(2 * size), np.r_[profit - 4, profit]])
        values = policy_iteration(rewards, steps, discount)
        return cubic_at(grid, values[size:], np.log(prices))

    markov = {
        "state": [
            variable("p", "p * exp(0.05 * z - 0.00125)", 0.2, 3),
            variable("active", "action", 0, 1, True),
        ],
        "noise": NORMAL,
        "actions": actions(range(2)),
        "reward": "action * ((p - 1) / 4 - 4 * (1 - active))",
        "discount": discount,
    }
    return Race(markov, [[price, 1] for price in prices], peer, 6)


def job_search() -> Race:
    """McCall's search among lognormal offers."""

    def peer(effort: int) -> Array:
        scores = np.linspace(-7, 7, 50 * 2**effort)
        chances = gaussian_steps(scores, np.zeros(1), 1)[0]
        accepted = 100 * np.exp(2.5 + 0.5 * scores)
        values = np.zeros(len(scores))
        while True:
            waits = accepted < 25 + 0.99 * chances @ values
            waiting = (25 + 0.99 * chances @ (accepted * ~waits)) / (1 - 0.99 * chances @ waits)
            before, values = values, np.where(waits, waiting, accepted)
            if np.array_equal(before, values):
                return np.array([waiting])

    markov = {
        "state": [variable("w", "exp(2.5 + 0.5 * z)", 0, 100)],
        "noise": NORMAL,
        "actions": [{"name": "accept", "stop_value": "100 * w"}, {"name": "reject"}],
        "reward": "25",
        "discount": 0.99,
    }
    return Race(markov, [[12]], peer, 12)


def bus_engine() -> Race:
    """Rust's engine replacement, with one logistic shock, which the peer integrates by hand."""

    def peer(_: int) -> Array:
        miles = np.arange(90)
        steps = np.zeros((90, 90))
        for more, chance in enumerate([0.3919, 0.5953, 0.0128]):
            np.add.at(steps, (miles, np.minimum(miles + more, 89)), chance)
        expected = np.zeros(90)
        while True:
            keep, replace = -0.002293 * miles + 0.9999 * expected, -10.075 + 0.9999 * expected[0]
            values = np.logaddexp(keep, replace)
            kept = np.exp(keep - values)
            slopes = 0.9999 * steps * kept
            slopes[:, 0] += 0.9999 * steps @ (1 - kept)
            change = np.linalg.solve(np.eye(90) - slopes, steps @ values - expected)
            expected += change
            if np.abs(change).max() < 1e-6:
                return np.asarray(np.maximum(keep, replace)[[0, 40, 89]])

    markov = {
        "state": [
            variable("x", "min((action ? 0 : x) + dx, 89)", 0, 89, True),
            variable("e", "log(u / (1 - u))", -8, 8),
        ],
        "noise": [discrete("dx", 0.3919, 0.5953, 0.0128), {"name": "u", "uniform": {}}],
        "actions": actions(range(2)),
        "reward": "action ? -10.075 + e : -0.002293 * x",
        "discount": 0.9999,
    }
    return Race(markov, [[0, 0], [40, 0], [89, 0]], peer, 2)


def gas_store(volumes: tuple[int, ...] = (0, 100_000, 250_000), whole: bool = True) -> Race:
    """Boogert and de Jong's daily store. Its volume is in lots if `whole`, and otherwise in MWh."""

    def solve(volume: int, grid: Array) -> float:
        # The volume keeps its remainder from a whole number of lots.
        levels = np.arange(volume % 2500, 250_001, 2500)
        steps = gaussian_steps(grid, math.exp(-0.05) * grid, 0.092186)
        values = -100.0 * np.maximum(100_000 - levels, 0)[:, None] + 0 * grid
        for day in reversed(range(365)):
            cash = (16 + 4 * math.cos(2 * math.pi * (day - 200) / 365)) * 2500 * np.exp(grid)
            expected = values @ steps.T
            values = expected.copy()
            np.maximum(values[:-1], expected[1:] - cash, out=values[:-1])
            for lots in (1, 2, 3):
                np.maximum(values[lots:], expected[:-lots] + lots * cash, out=values[lots:])
        return float(values[volume // 2500, len(grid) // 2])

    def peer(effort: int) -> Array:
        grid = np.linspace(-1.8, 1.8, int(14 * 1.4**effort) * 2 + 1)
        return np.array([solve(volume, grid) for volume in volumes])

    unit = 2500 if whole else 1
    moves = np.arange(-7500, 2501, 2500) / unit
    markov = {
        "state": [
            variable("v", "v + action", 0, 250_000 // unit, whole),
            variable("x", "exp(-0.05) * x + 0.092186 * z", -0.9, 0.9),
        ],
        "noise": NORMAL,
        "actions": actions(moves, f"v + action >= 0 && v + action <= {250_000 // unit}"),
        "reward": f"-action * {unit} * (16 + 4 * cos(2 * pi * (t - 200) / 365)) * exp(x)",
        "discount": 1,
        "horizon": 365,
        "terminal_value": f"-100 * max(100000 - {unit} * v, 0)",
    }
    return Race(markov, [[volume / unit, 0] for volume in volumes], peer, 9)


RACES: dict[str, Callable[[], Race]] = {
    "mine": mine,
    "growth": growth,
    "lost sales": lost_sales,
    "two queues": queues,
    "savings": savings,
    "put": put,
    "entry and exit": entry_and_exit,
    "job search": job_search,
    "bus engine": bus_engine,
    "gas store in lots": lambda: gas_store((100_000,)),
    # Two for size.
    "a million states": lambda: queues(999),
    "gas store between lots": lambda: gas_store((100_400, 101_300, 102_050, 102_400), whole=False),
}

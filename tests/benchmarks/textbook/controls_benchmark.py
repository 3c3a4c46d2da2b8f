"""Times problems with controls on one core: against SciPy, in queries, and the pendulum."""

import json
import time
import warnings
from collections.abc import Callable
from typing import Any

import kerneltd
import numpy as np
from numpy_peers import Array
from scipy.interpolate import CubicSpline
from scipy.optimize import minimize_scalar
from support import ROOT, running_server
from textbook_benchmark import ONE_CORE, error_of
from textbook_problems import NORMAL, variable

GOLDEN = (5**0.5 - 1) / 2
EFFORTS = 7

# Takes an objective of (controls, indexes of the nodes) and the controls' bounds to its maxima.
Maximiser = Callable[[Callable[[Any, Any], Any], Array, Array], Array]


def node_by_node(objective: Callable[[Any, Any], Any], lows: Array, highs: Array) -> Array:
    """As textbooks write it."""
    found = [
        minimize_scalar(lambda c: -objective(c, node), bounds=ends, method="bounded").fun
        for node, ends in enumerate(zip(lows, highs))
    ]
    return np.maximum(-np.array(found, float), objective(highs, slice(None)))


def all_at_once(objective: Callable[[Any, Any], Any], lows: Array, highs: Array) -> Array:
    """A golden-section search in arrays, as someone who wants speed writes it."""
    nodes, corner = slice(None), objective(highs, slice(None))
    best = lows + GOLDEN * (highs - lows)
    values = objective(best, nodes)
    for _ in range(16):
        trial = lows + highs - best
        tried = objective(trial, nodes)
        better = tried > values
        best, worse = np.where(better, trial, best), np.where(better, best, trial)
        lows, highs = np.where(worse < best, worse, lows), np.where(worse < best, highs, worse)
        values = np.maximum(values, tried)
    return np.asarray(np.maximum(values, corner))


def iterate(backup: Callable[[Array], Array], size: int, discount: float, effort: int) -> Array:
    """Stops when the middle of MacQueen's bounds is as good as the effort's grid."""
    values, life = np.zeros(size), discount / (1 - discount)
    while True:
        change = backup(values) - values
        values = values + change
        middle = values + life * (change.min() + change.max()) / 2
        if life * np.ptp(change) < 1e-3 / 4**effort * np.abs(middle).mean():
            return np.asarray(middle)


def growth_peer(maximise: Maximiser, effort: int) -> Array:
    output = np.geomspace(0.05, 5, 12 << effort)
    scores, weights = np.polynomial.hermite_e.hermegauss(5)
    capital = np.geomspace(5e-4, 5, len(output))
    ahead = capital[:, None] ** 0.4 * np.exp(0.1 * scores)

    def backup(values: Array) -> Array:
        later = CubicSpline(capital, CubicSpline(output, values)(ahead) @ weights / weights.sum())
        return maximise(
            lambda c, at: np.log(c) + 0.96 * later(output[at] - c), 0.01 * output, 0.99 * output
        )

    values = iterate(backup, len(output), 0.96, effort)
    return np.asarray(CubicSpline(output, values)(GROWTH_STATES))


def savings_peer(maximise: Maximiser, effort: int) -> Array:
    tables = SAVINGS["tables"]
    assets = 12 * np.linspace(0, 1, 12 << effort) ** 2
    cash = 1.02 * assets + np.array(tables["income"])[:, None]

    def backup(values: Array) -> Array:
        best = []
        for own, mean in zip(cash, np.array(tables["P"]) @ values.reshape(3, -1)):
            later = CubicSpline(assets, mean)
            lows = np.maximum(own - 12, 0.1)
            best.append(maximise(lambda c, at: 0.95 * later(own[at] - c) - 1 / c, lows, own))
        return np.concatenate(best)

    values = iterate(backup, cash.size, 0.95, effort).reshape(3, -1)
    return np.array([CubicSpline(assets, values[job])(at) for at, job in SAVINGS_STATES])


def control(name: str, low: str, high: str) -> dict[str, str]:
    return {"name": name, "min": low, "max": high}


GROWTH = {
    "state": [variable("y", "(y - c)^0.4 * exp(0.1 * z)", 0.1, 4)],
    "noise": NORMAL,
    "controls": [control("c", "0.01 * y", "0.99 * y")],
    "reward": "log(c)",
    "discount": 0.96,
}
GROWTH_STATES = np.geomspace(0.1, 4, 50)
SAVINGS = json.loads((ROOT / "examples/savings.json").read_text())["markov"]
SAVINGS_STATES = [(at, job) for at in 10 * np.linspace(0, 1, 50) ** 2 for job in range(3)]
MERTON = {
    "state": [variable("w", "(w - c) * (1.02 + share * (exp(0.06 + 0.2 * z) - 1.02))", 0.5, 10)],
    "noise": NORMAL,
    "controls": [control("c", "0.005 * w", "0.2 * w"), control("share", "0", "1")],
    "reward": "-0.5 / c^2",
    "discount": 0.95,
}
# Gymnasium's Pendulum-v1.
PENDULUM = {
    "state": [
        variable("angle", "angle + 0.05 * spin", -np.pi, np.pi) | {"periodic": True},
        variable("speed", "spin", -8, 8),
    ],
    "controls": [control("torque", "-2", "2")],
    "definitions": [
        {"name": "spin", "formula": "clamp(speed + 0.05 * (15 * sin(angle) + 3 * torque), -8, 8)"}
    ],
    "reward": "-(angle^2 + 0.1 * speed^2 + 0.001 * torque^2)",
    "discount": 0.99,
}


def race(model: kerneltd.Model, states: Any, peer: Callable[[Maximiser, int], Array]) -> None:
    reference = peer(all_at_once, EFFORTS - 1)
    error = error_of(model.evaluate(np.array(states)).value, reference)
    seconds = model.summary["training_seconds"]
    print(f"{model.name}: {1e3 * seconds:.1f} ms, error {error:.0e}")
    for maximise in (all_at_once, node_by_node):
        for effort in range(EFFORTS - 1):
            start = time.process_time()
            reached = error_of(peer(maximise, effort), reference)
            spent = time.process_time() - start
            if reached <= error or spent > 5:
                break
        print(f"  SciPy, {maximise.__name__}: {1e3 * spent:.0f} ms, error {reached:.0e}", end="")
        print(f", {spent / seconds:.1f}x slower", flush=True)


def time_queries(model: kerneltd.Model, low: float, high: float) -> None:
    states = np.random.default_rng(0).uniform(low, high, 20_000)
    seconds = []
    for _ in range(5):
        start = time.perf_counter()
        model.evaluate(states)
        seconds.append(time.perf_counter() - start)
    print(f"Evaluate, {model.name}: {1e6 * min(seconds) / len(states):.2f} µs a state", flush=True)


def swing_up(model: kerneltd.Model) -> None:
    angle, speed, total = -np.pi, 0.0, 0.0
    for step in range(1000):
        (torque,) = np.ravel(np.array(model.evaluate([angle, speed]).controls))
        total -= 0.99**step * (angle**2 + 0.1 * speed**2 + 0.001 * torque**2)
        speed = np.clip(speed + 0.05 * (15 * np.sin(angle) + 3 * torque), -8, 8)
        angle = (angle + 0.05 * speed + np.pi) % (2 * np.pi) - np.pi
    summary = model.summary
    print(f"pendulum: {summary['training_seconds']:.1f} s, earns {total:.1f} from rest, and is")
    print(f"  valued at {model.evaluate([np.pi, 0]).value:.1f}, to {summary['error_estimate']:.2g}")


def main() -> None:
    warnings.filterwarnings("ignore", "the model missed its tolerance")
    with running_server(ONE_CORE) as server, kerneltd.Client(server.address) as client:

        def train(name: str, markov: dict[str, Any], **solver: Any) -> kerneltd.Model:
            options = kerneltd.Solver(**solver)
            return client.train(name, {"markov": markov}, solver=options, progress=False)

        race(train("growth", GROWTH), GROWTH_STATES, growth_peer)
        race(train("savings", SAVINGS), SAVINGS_STATES, savings_peer)
        time_queries(train("one-control", GROWTH), 0.1, 4)
        time_queries(train("two-controls", MERTON), 0.5, 10)
        swing_up(train("pendulum", PENDULUM, tolerance=1))


if __name__ == "__main__":
    main()

"""Redraws the figures of the kernel TD paper and slides through a running server.

The paper is Barty, Roy and Strugarek's, of 2005. The models trained on the way are stored under
names that start with "figures-".
"""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import kerneltd
import numpy as np
from kerneltd import plots
from matplotlib import pyplot
from numpy.typing import NDArray

EXAMPLES = Path(__file__).resolve().parents[3] / "examples"
SAMPLES = [100, 300, 1_000, 3_000, 10_000, 30_000, 100_000]
EPISODES = [500, 1_000, 2_000, 5_000, 20_000]
# Training counts transitions. Its episodes start anywhere, and last about this long.
STEPS_PER_EPISODE = 50
LONGEST_DRIVE = 500

Floats = NDArray[np.float64]
Figures = dict[str, Any]


def learn_online(
    client: kerneltd.Client, example: str, samples: int, seed: int = 0
) -> kerneltd.Model:
    solver = kerneltd.Solver(method="online_td", samples=samples, seed=seed)
    path = EXAMPLES / f"{example}.json"
    return client.train(f"figures-{example}", path, solver=solver, progress=False)


def panels(rows: int, columns: int, width: float, height: float, **options: Any) -> Any:
    return pyplot.subplots(rows, columns, figsize=(width, height), layout="constrained", **options)


def convergence(title: str, errors: Sequence[Floats], weights: Floats) -> Any:
    figure, ax = panels(1, 1, 5.5, 3.8)
    norms = [np.sqrt(np.average(error**2, weights=weights)) for error in errors]
    ax.loglog(SAMPLES, norms, "o-")
    ax.set(title=title, xlabel="iterations", ylabel="$L^2$ error")
    ax.grid(alpha=0.3)
    return figure


def autoregression(client: kerneltd.Client) -> Figures:
    """Section 4.1: x' = 0.8 x + z with cost x^2, whose value has a closed form."""
    discount = json.loads((EXAMPLES / "ar1.json").read_text())["markov"]["discount"]
    x = np.linspace(-5, 5, 201)
    exact = (x**2 + discount / (1 - discount)) / (1 - discount * 0.8**2)
    invariant_law = np.exp(-(x**2) * (1 - 0.8**2) / 2)
    values = {n: learn_online(client, "ar1", n).evaluate(x).value for n in SAMPLES}

    figure, axes = panels(2, 4, 11, 4.6, sharex=True)
    for (top, bottom), samples in zip(axes.T, SAMPLES[::2]):
        top.plot(x, values[samples], label="kernel TD(0)")
        top.plot(x, exact, "--", color="black", linewidth=1, label="exact")
        top.set(title=f"{samples:,} iterations")
        bottom.plot(x, values[samples] - exact, color="C3")
        bottom.axhline(0, color="grey", linewidth=0.5)
        bottom.set(xlabel="x")
    axes[0, 0].set(ylabel="value")
    axes[1, 0].set(ylabel="error")
    axes[0, 0].legend()
    errors = [value - exact for value in values.values()]
    return {
        "4.1_ar1_convergence": convergence("Kernel TD(0) on an AR(1) chain", errors, invariant_law),
        "4.2_ar1_iterates": figure,
    }


def bermudan_put(client: kerneltd.Client) -> Figures:
    """Section 4.2. Q is the value of holding on; expected TD supplies the exact one."""
    steps, log_prices = range(10), np.linspace(-3, 2, 101)
    prices = np.exp(log_prices)
    put = client.train_option(
        "figures-exact-put", right="put", strike=1, expiry=10, exercise_count=10, spot=1,
        rate=0.01, volatility=1, progress=False,
    )
    exact = np.array([put.price(prices, at=step).continuation for step in steps])
    learned = {}
    for samples in SAMPLES:
        model = learn_online(client, "put", samples)
        answers = [model.evaluate(log_prices, step=step, action_values=True) for step in steps]
        learned[samples] = np.array([answer.action_values for answer in answers])[..., 0]

    def surface(ax: Any, heights: Floats, title: str, colours: str = "viridis") -> None:
        ax.plot_surface(*np.meshgrid(prices, np.array(steps)), heights, cmap=colours)
        ax.set(title=title, xlabel="price", ylabel="t")
        ax.view_init(25, 50)
        ax.set_box_aspect(None, zoom=0.85)

    optimum, ax = panels(1, 1, 6, 5, subplot_kw={"projection": "3d"})
    surface(ax, exact, "The optimal Q function")
    iterates, axes = panels(2, 3, 11, 7.5, subplot_kw={"projection": "3d"})
    for (top, bottom), samples in zip(axes.T, SAMPLES[::2]):
        surface(top, learned[samples], f"Q after {samples:,} iterations")
        surface(bottom, learned[samples] - exact, "Its error", "coolwarm")
    errors = [q - exact for q in learned.values()]
    return {
        "4.3_put_convergence": convergence("Algorithm 3.1 on a put", errors, np.ones_like(exact)),
        "4.4_put_optimum": optimum,
        "4.5_put_iterates": iterates,
    }


def steps_from_the_valley(model: kerneltd.Model) -> float:
    """Drives 50 cars by the model's best actions, and returns their mean steps to the goal."""
    position, velocity = np.linspace(-0.6, -0.4, 50), np.zeros(50)
    steps = 0
    for _ in range(LONGEST_DRIVE):
        action = np.asarray(model.evaluate(np.column_stack([position, velocity])).action)
        velocity = velocity + 0.001 * (action - 1) - 0.0025 * np.cos(3 * position)
        velocity = np.clip(velocity, -0.07, 0.07)
        position = np.maximum(position + velocity, -1.2)
        velocity[position == -1.2] = 0
        steps += len(position)
        position, velocity = position[position < 0.5], velocity[position < 0.5]
        if len(position) == 0:
            break
    return steps / 50


def learn_to_drive(client: kerneltd.Client, seed: int) -> dict[int, kerneltd.Model]:
    """Returns a model for each of EPISODES, unless the server refuses it as too far off."""
    models = {}
    for count in EPISODES:
        try:
            models[count] = learn_online(client, "mountain_car", count * STEPS_PER_EPISODE, seed)
        except kerneltd.Error as error:
            if error.code != "FAILED_PRECONDITION":
                raise
    return models


def mountain_car(client: kerneltd.Client, trials: int) -> Figures:
    """The slides' kernel Q-learning. The default method stands in for the exact value."""
    best = client.train("figures-best-car", EXAMPLES / "mountain_car.json", progress=False)
    solution, (left, right) = panels(1, 2, 10, 3.7)
    plots.value_surface(best, ax=left).set(title="Steps to the goal")
    plots.policy(best, ax=right).set(title="Best action")

    runs = [learn_to_drive(client, seed) for seed in range(trials)]
    steps = np.array([
        [steps_from_the_valley(run[n]) if n in run else LONGEST_DRIVE for n in EPISODES]
        for run in runs
    ])
    curves, ax = panels(1, 1, 5.5, 3.8)
    ax.semilogx(EPISODES, steps[0], ".-", label="one trial")
    ax.semilogx(EPISODES, steps.mean(axis=0), "o-", label=f"average over {trials} trials")
    ax.axhline(steps_from_the_valley(best), linestyle="--", color="grey", label="default method")
    ax.set(title="Kernel Q-learning on mountain car", xlabel="episodes, roughly")
    ax.set(ylabel=f"steps from the valley ({LONGEST_DRIVE}: a failure)", ylim=(0, None))
    ax.legend()

    position, velocity = np.meshgrid(np.linspace(-1.2, 0.5, 160), np.linspace(-0.07, 0.07, 160))
    states = {"position": position, "velocity": velocity}
    iterates, axes = panels(2, 2, 9, 6.4, sharex=True, sharey=True)
    for (top, bottom), count in zip(axes.T, (min(runs[0]), max(runs[0]))):
        model = runs[0][count]
        plots.value_surface(model, ax=top).set(title=f"Value after about {count:,} episodes")
        error = model.evaluate(states).value - best.evaluate(states).value
        mesh = bottom.pcolormesh(position, velocity, error, cmap="coolwarm", vmin=-50, vmax=50)
        iterates.colorbar(mesh, ax=bottom, label="error", extend="both")
        bottom.set(title="Its error", xlabel="position", ylabel="velocity")
    return {"car_solution": solution, "car_learning_curves": curves, "car_iterates": iterates}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to write the pictures")
    parser.add_argument("--address", help="default: KTD_ADDRESS, or 127.0.0.1:50051")
    parser.add_argument("--trials", type=int, default=50, help="learning curves to average")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    with kerneltd.Client(arguments.address) as client:
        figures = autoregression(client) | bermudan_put(client)
        figures |= mountain_car(client, arguments.trials)
    for name, figure in figures.items():
        path = arguments.folder / f"{name}.png"
        figure.savefig(path, dpi=80)
        print(path)


if __name__ == "__main__":
    main()

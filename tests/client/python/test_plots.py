import sys

import kerneltd
import matplotlib
import numpy as np
import pytest
from kerneltd import plots
from support import PUT, PUT_PRICE, ROOT, run

matplotlib.use("Agg")


def test_value_and_boundary_of_a_put(client):
    put = client.train_option("put", **PUT)
    value, payoff = plots.value(put).lines
    assert np.interp(100, *value.get_data()) == pytest.approx(PUT_PRICE, abs=1e-3)
    assert np.interp(100, *payoff.get_data()) == pytest.approx(10)
    assert plots.value(put, [110, 90, 100]).lines[0].get_xdata().tolist() == [90, 100, 110]
    with pytest.raises(kerneltd.InvalidArgument, match="against samples"):
        plots.learning_curve(put)
    years, boundary = plots.exercise_boundary(put).lines[1].get_data()
    assert len(years) == 10 and (np.diff(boundary) > 0).all()
    assert boundary[-1] == pytest.approx(110)
    with pytest.raises(kerneltd.InvalidArgument, match="exactly two"):
        plots.policy(put)


def test_surface_and_policy_put_each_variable_on_its_axis(client):
    state = [{"name": name, "next": name, "min": 0, "max": 1} for name in "xy"]
    actions = [{"name": "$\\x$", "stop_value": "x"}, {"name": "half", "stop_value": "0.5"}]
    problem = {"markov": {"state": state, "actions": actions, "reward": "0", "discount": 0.9}}
    model = client.train("stop", problem)
    ax = plots.value_surface(model)
    values = ax.collections[0].get_array().reshape(160, 160)
    assert ax.get_xlabel() == "x" and values[0, [0, -1]].tolist() == [0.5, 1]
    ax = plots.policy(model)
    assert ax.collections[0].get_array().reshape(160, 160)[0, [0, -1]].tolist() == [1, 0]
    ax.figure.canvas.draw()


def test_policy_of_a_basket(client):
    terms = PUT | dict(spot=[100] * 3, basket="arithmetic", correlation=0.3, exercise_count=2)
    basket = client.train_option("basket", **terms, solver=kerneltd.Solver(tolerance=0.05))
    decisions = plots.policy(basket, fixed={"spot_2": 100}).collections[0].get_array().ravel()
    assert (decisions[0], decisions[-1]) == (1, 0)


def test_learning_curve_falls(client):
    solver = kerneltd.Solver(method="online_td", tolerance=0.1)
    model = client.train("ar1", ROOT / "examples/ar1.json", solver=solver)
    errors = plots.learning_curve(model).lines[0].get_ydata()
    assert errors[-1] < errors[0]


def test_the_papers_figures_are_drawn(server, tmp_path):
    script = ROOT / "client/python/examples/paper_figures.py"
    run(sys.executable, script, tmp_path, "--address", server.address, "--trials=1")
    assert len(list(tmp_path.glob("*.png"))) == 8


def test_smile_and_heat_map_of_a_chain(client):
    chain = dict(right="put", strike=[110, 90, 100], expiry=1, bid=[12, 3, 6], ask=[13, 4, 7])
    grid = kerneltd.scenario_grid(spot_shift=[-0.1, 0, 0.1], volatility_shift=[0, 0.1], at=[0, 0.5])
    prices = client.price_chain(chain, spot=100, rate=0.04, exercise="european", scenarios=grid)
    strikes, volatilities = plots.smile(prices).lines[0].get_data()
    assert list(strikes) == [90, 100, 110] and volatilities[2] == prices.implied_volatility[0]
    changes = plots.scenario_heat_map(prices, fixed=dict(at=0)).images[0].get_array()
    assert changes[0, 1] == pytest.approx(0, abs=1e-5)
    assert (np.diff(changes, axis=0) > 0).all() and (np.diff(changes, axis=1) < 0).all()
    with pytest.raises(kerneltd.InvalidArgument, match="at varies too"):
        plots.scenario_heat_map(prices)


def test_heat_map_sorts_its_axes_and_takes_a_time_as_it_was_given(client):
    grid = kerneltd.scenario_grid(
        spot_shift=[0, -0.1, 0.1], volatility_shift=[0.1, 0], at=["1M", "3M"]
    )
    prices = client.price_chain(
        dict(right="put", strike=[100], expiry=1),
        spot=100, rate=0.04, volatility=0.2, exercise="american", scenarios=grid,
    )
    ax = plots.scenario_heat_map(prices, fixed=dict(at="3M"))
    assert [label.get_text() for label in ax.get_xticklabels()] == ["-10%", "+0%", "+10%"]
    changes = ax.images[0].get_array()
    assert (np.diff(changes, axis=0) > 0).all() and (np.diff(changes, axis=1) < 0).all()
    assert changes[0, 1] == pytest.approx(prices.scenario_prices[0, 9] - prices.price[0])

"""The examples against answers found another way, and the language through each client."""

import json
import math
import urllib.request

import kerneltd
import numpy as np
import pandas as pd
import pytest
from support import ROOT, running_server, table

EXAMPLES = ROOT / "examples"


@pytest.fixture(scope="module")
def server():
    with running_server("--http_listen=127.0.0.1:0") as running:
        yield running


def problem(name):
    return json.loads((EXAMPLES / f"{name}.json").read_text())


def trained(client, name, **options):
    return client.train(name, EXAMPLES / f"{name}.json", progress=False, **options)


def assert_right(answer, expected, share):
    """Within `share` of the values, and within three times the model's own estimate."""
    size = math.sqrt(np.mean(np.square(expected)))
    error = np.abs(answer.value - expected).max()
    assert error < share * size
    assert error < 3 * answer.error_estimate + share * size / 20


def normal_steps(grid, means, deviation):
    weights = np.exp(-0.5 * ((grid - means[:, None]) / deviation) ** 2)
    return weights / weights.sum(1, keepdims=True)


def best_move(rewards, later, moves):
    """For a store in lots: `later` has a row for each level, and `rewards` one for each move."""
    best = np.full_like(later, -np.inf)
    for reward, move in zip(rewards, moves):
        levels = np.arange(max(-move, 0), len(later) - max(move, 0))
        best[levels] = np.maximum(best[levels], reward + later[levels + move])
    return best


def test_savings_match_the_endogenous_grid_method(client):
    tables = problem("savings")["markov"]["tables"]
    income, chances = np.array(tables["income"])[:, None], np.array(tables["P"])
    assets = 30 * np.linspace(0, 1, 3000) ** 2
    cash = 1.02 * assets + income
    eaten, values = cash, np.zeros_like(cash)
    for _ in range(400):
        now = (0.95 * 1.02 * chances @ eaten**-2.0) ** -0.5
        saved = np.array([np.interp(c, n + assets, assets) for c, n in zip(cash, now)])
        eaten = cash - saved
        later = [np.interp(s, assets, v) for s, v in zip(saved, chances @ values)]
        values = -1 / eaten + 0.95 * np.array(later)
    states = [(a, job) for a in (0, 0.3, 2, 10) for job in range(3)]
    expected = np.array([[np.interp(a, assets, f[j]) for a, j in states] for f in (values, eaten)])

    answer = trained(client, "savings").evaluate(states, gradient=True)
    assert_right(answer, expected[0], 1e-4)
    assert answer.controls[:, 0] == pytest.approx(expected[1], rel=1e-2)
    # The envelope theorem: a unit of assets is worth what eating it with its interest is.
    assert answer.gradient[:, 0] == pytest.approx(1.02 / answer.controls[:, 0] ** 2, rel=1e-3)


def test_the_gas_store_matches_a_table_of_its_lots(client):
    tables = problem("gas_store")["markov"]["tables"]
    shocks = np.linspace(-1.2, 1.2, 601)
    steps = normal_steps(shocks, 0.9 * shocks, 0.08)
    moves = range(-2, 2)
    values = np.zeros((21, len(shocks)))
    for week in reversed(range(52)):
        price = np.interp(week, tables["week"], tables["usual_price"]) * np.exp(shocks)
        rewards = [-5 * (price * move + 0.02 * abs(move)) for move in moves]
        values = best_move(rewards, 0.999 * values @ steps.T, moves)
    places = [(lot, shock) for lot in (0, 7, 20) for shock in (205, 300, 395)]
    answer = trained(client, "gas_store").evaluate([(5 * i, shocks[j]) for i, j in places])
    assert_right(answer, [values[place] for place in places], 1e-3)


def test_the_battery_matches_a_table_of_its_lots(client):
    usual = problem("battery")["markov"]["tables"]["usual_price"]
    shocks = np.linspace(-80, 80, 321)
    steps = normal_steps(shocks, 0.8 * shocks, 8)
    values = np.zeros((5, len(shocks)))
    for hour in reversed(range(17, 24 * 60)):
        price = usual[hour % 24] + shocks
        values = best_move([0.9 * price, 0, -price / 0.9], 0.99 * values @ steps.T, (-1, 0, 1))
    places = [(charge, shock) for charge in (0, 2, 4) for shock in (100, 160, 220)]
    model = trained(client, "battery")
    answer = model.evaluate([(charge, 17, shocks[j]) for charge, j in places])
    assert_right(answer, [values[place] for place in places], 1e-3)
    assert model.evaluate([2, 41, 0]).value == model.evaluate([2, 17, 0]).value


def test_the_queue_matches_relative_value_iteration(client):
    jobs = np.arange(120)
    arrivals = [math.exp(-1.2) * 1.2**k / math.factorial(k) for k in range(25)]
    values = np.zeros(len(jobs))
    for _ in range(1500):
        later = sum(p * values[np.minimum(jobs + k, jobs[-1])] for k, p in enumerate(arrivals))
        costs = np.full((7, len(jobs)), np.inf)
        for n in range(7):
            chances = [math.comb(n, k) * 0.4**k * 0.6 ** (n - k) for k in range(n + 1)]
            ahead = sum(p * later[jobs[n:] - k] for k, p in enumerate(chances))
            costs[n, n:] = jobs[n:] + n * n / 2 + ahead
        gain, values = costs[:, 0].min(), costs.min(0) - costs[:, 0].min()
    answer = trained(client, "queue").evaluate(jobs[:21])
    assert answer.gain == pytest.approx(gain, rel=1e-6)
    assert_right(answer, values[:21], 1e-4)
    assert list(answer.controls[:, 0]) == list(costs.argmin(0)[:21])


def test_the_knock_out_matches_a_fine_convolution(client):
    # Midpoints of cells that end at the barrier, so that none straddles it.
    width, deviation, drift = 1e-3, 0.25 / math.sqrt(12), (0.05 - 0.25**2 / 2) / 12
    logs = math.log(115) - width * (np.arange(2000) + 0.5)

    def held(starts, values):
        density = np.exp(-0.5 * ((logs - starts[:, None] - drift) / deviation) ** 2)
        return density @ values * math.exp(-0.05 / 12) * width / deviation / math.sqrt(2 * math.pi)

    values = payoff = np.maximum(100 - np.exp(logs), 0)
    for _ in range(11):
        values = np.maximum(payoff, held(logs, values))
    spots = np.array([70, 90, 100, 114.9])
    model = trained(client, "knock_out")
    assert_right(model.evaluate(spots), held(np.log(spots), values), 1e-4)
    assert model.evaluate(115).value == 0


# QuantLib 1.29's FdHullWhiteSwaptionEngine on 1,600 times and 1,600 rates, with a flat curve and
# whole years. Half as many of each move these by under 2e-6.
@pytest.mark.parametrize("rate, price", [(0.03, 4.060907), (0.04, 1.720410), (0.05, 0.561675)])
def test_the_swaption_matches_quantlib(client, rate, price):
    model = trained(client, "swaption", constants={"fixed_rate": rate})
    assert model.evaluate(0).value == pytest.approx(price, abs=2e-4)


def test_ktd_sets_constants_and_shows_controls(ktd, client):
    ktd("train", "thrifty", EXAMPLES / "savings.json", "--set=rate=3%", "--set=risk_aversion=3")
    twin = trained(client, "savings", constants={"rate": 0.03, "risk_aversion": 3})
    (row,) = table(ktd("evaluate", "thrifty", "--state=2,1", "--gradient", "--csv"))
    expected = twin.evaluate([2, 1], gradient=True).to_frame().iloc[0]
    assert list(expected.index) == ["value", "consumption", "gradient_assets", "gradient_job"]
    assert [float(row[name]) for name in expected.index] == pytest.approx(list(expected))

    refused = ktd("train", "thrifty", EXAMPLES / "savings.json", "--set=rat=1", check=False)
    assert "'rat' is not one of the problem's constants, which are: rate, risk" in refused.stderr
    with pytest.raises(kerneltd.InvalidArgument, match="'rat' is not one of the problem's"):
        trained(client, "savings", constants={"rat": 1})


def test_a_model_keeps_its_tables_and_controls_in_a_file_and_over_http(client, server):
    request = problem("savings")
    tables = request["markov"]["tables"]
    arrays = {"income": np.array(tables["income"]), "P": pd.DataFrame(tables["P"])}
    request["markov"]["tables"] = arrays
    request["markov"]["controls"][0]["min"] = 0
    model = client.train("arrays", request, progress=False)
    copy = client.import_model("copy", model.export())
    assert copy.description["markov"]["tables"] == tables

    route = "v1/json/evaluate?model=copy&state=2,1&include_gradient=true"
    with urllib.request.urlopen(f"http://{server.http_address}/{route}") as page:
        reply = json.load(page)
    expected = model.evaluate([2, 1], gradient=True)
    assert reply["control_names"] == ["consumption"]
    assert reply["controls"] == list(expected.controls)
    assert reply["gradient"] == list(expected.gradient)


def test_ktd_prints_tables_as_it_reads_them(ktd):
    request = problem("savings")
    request["markov"]["controls"][0]["min"] = 0
    ktd("train", "plain", "-", input=json.dumps(request))
    shown = json.loads(ktd("models", "plain", "--version=0", "--json").stdout)
    assert shown["markov"]["tables"] == request["markov"]["tables"]

    request["markov"]["tables"]["P"][1][2] = "x"
    refused = ktd("train", "plain", "-", input=json.dumps(request), check=False)
    assert 'markov.tables.P[1][2] is "x", but it must be a number' in refused.stderr

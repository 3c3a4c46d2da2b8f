"""Heston, Merton and Bates through the server, in Python, ktd and HTTP."""

import io
import json
import urllib.error
import urllib.request

import kerneltd
import numpy as np
import pandas as pd
import pytest
from support import black_scholes, flags, running_server, table

HESTON = kerneltd.Heston(0.04, 1.5, 0.05, 0.6, -0.7)
JUMPS = kerneltd.Jumps(0.5, -0.1, 0.15)
MARKET = dict(spot=100, rate=0.05)
PUT = dict(right="put", strike=100, expiry=1, exercise=12)
HESTON_FLAG = "--heston=" + ",".join(map(str, HESTON))
# Each of two prices is within the default tolerance.
CLOSE = 2e-3


@pytest.fixture(scope="module")
def put(client):
    return client.train_option("put", **PUT, **MARKET, heston=HESTON)


def once(client, heston=HESTON, **changes):
    terms = PUT | {name: changes.pop(name) for name in PUT if name in changes}
    chain = {name: [value] for name, value in terms.items()}
    return client.price_chain(chain, **MARKET | changes, heston=heston)


@pytest.mark.parametrize("variance", [0, 0.01, 0.04, 0.5])
def test_a_model_answers_at_any_variance_and_time(client, put, variance):
    heston = HESTON._replace(variance=variance)
    for at, dates in ((0, 12), (0.5, 6)):
        fresh = once(client, heston, expiry=1 - at, exercise=dates).price[0]
        assert put.price(100, at=at, variances=variance).price == pytest.approx(fresh, abs=CLOSE)
    fresh = once(client, heston, expiry=1 / 365, exercise=1).price[0]
    late = put.price(100, at=1 - 1 / 365, variances=variance)
    assert late.price == pytest.approx(fresh, abs=CLOSE)


def test_an_answer_does_not_depend_on_its_batch(put):
    variances = [0.3, 0.04, 0.02, 0.3]
    together = put.price([90, 100, 110, 120], variances=variances, at=0.3).price
    frame = pd.DataFrame(dict(spot=[120, 110, 100, 90], variance=variances[::-1], at=0.3))
    assert list(put.price(frame).price) == list(together[::-1])


def test_low_variances_in_one_batch_each_get_their_own_price(client):
    calm = kerneltd.Heston(0.001, 1, 0.001, 0.02, -0.3)
    terms = PUT | dict(expiry=0.1, exercise=1)
    model = client.train_option("calm", **terms, spot=100, rate=0.04, heston=calm)
    prices = model.price(100, at=0.05, variances=[0.0001, 0.0038]).price
    assert prices[1] == pytest.approx(0.450573, abs=1e-3)


def test_a_variance_may_be_in_percent(ktd, put):
    expected = put.price(100, variances=0.09).price
    frame = pd.DataFrame({"spot": [100], "Variance (%)": [9]})
    assert put.price(frame).price[0] == expected
    priced = table(ktd("price", "put", "-", input=frame.to_csv(index=False)))
    assert float(priced[0]["price"]) == pytest.approx(expected)


def test_greeks_are_slopes_of_the_price(client, put):
    def price(spot=100, volatility=0.2, at=0.3):
        return put.price(spot, variances=volatility**2, at=at).price

    greeks = put.price(100, at=0.3, greeks="all")
    assert greeks.delta == pytest.approx(price(100.5) - price(99.5), abs=2e-4)
    assert greeks.gamma == pytest.approx(price(101) - 2 * price() + price(99), rel=5e-3)
    vega = (price(volatility=0.21) - price(volatility=0.19)) / 0.02
    assert greeks.vega == pytest.approx(vega, rel=2e-3)
    theta = (price(at=0.31) - price(at=0.29)) / 0.02
    assert greeks.theta_per_year == pytest.approx(theta, rel=5e-3)
    rho = (once(client, rate=0.052).price[0] - once(client, rate=0.048).price[0]) / 0.004
    assert put.price(100, greeks="rho").rho == pytest.approx(rho, rel=5e-3)


@pytest.mark.parametrize("exercise", [12, "american"])
def test_regions_agree_with_decisions(client, exercise):
    model = client.train_option("edge", **PUT | dict(exercise=exercise), **MARKET, heston=HESTON)
    calm, wild = (model.exercise_regions(variance) for variance in (0.04, 0.09))
    assert wild.high[0] < calm.high[0]
    spots = wild.high[0] * np.array([0.999, 1.001])
    assert list(model.price(spots, at=wild.years[0], variances=0.09).exercise) == [True, False]


def test_an_exported_model_keeps_its_answers(client, put):
    copy = client.import_model("copy", put.export())
    assert copy.price(95, at=0.4, variances=0.1).price == put.price(95, at=0.4, variances=0.1).price


def test_scenarios_shift_the_root_of_the_variance(client, put):
    scenarios = [dict(spot_shift=0.1, volatility_shift=0.1), dict(spot_shift=-0.1, at=0.3)]
    expected = [put.price(110, variances=0.09).price, put.price(90, at=0.3).price]
    prices = once(client, scenarios=scenarios).scenario_prices[0]
    assert prices == pytest.approx(expected, abs=CLOSE)


@pytest.mark.parametrize(
    "changes, message",
    [
        (dict(heston=HESTON._replace(correlation=-1.2)), "heston.correlation is -1.2, but must be"),
        (dict(heston=HESTON._replace(variance=np.nan)), "heston.variance is nan"),
        (dict(heston=HESTON, jumps=JUMPS._replace(intensity=-1)), "jumps.intensity is -1"),
        (dict(heston=kerneltd.Heston(25, 1, 25, 1, 0), jumps=JUMPS), "total variance"),
        (dict(heston=HESTON, volatility=0.2), "give only one"),
        (dict(heston=[0.04, 2]), "give the numbers variance, mean_reversion"),
        (dict(jumps=JUMPS), "volatility is missing"),
        (dict(heston=HESTON, spot=[90, 110], basket="arithmetic", correlation=0), "basket"),
        (dict(heston=HESTON, solver=kerneltd.Solver(method="online_td")), "METHOD_EXPECTED_TD"),
    ],
)
def test_bad_parameters_are_refused(client, changes, message):
    with pytest.raises(kerneltd.InvalidArgument, match=message):
        client.train_option("bad", **PUT, **MARKET | changes)


def test_variances_need_heston(client, ktd, put):
    flat = client.train_option("flat", **PUT, **MARKET, volatility=0.2, jumps=JUMPS)
    for ask in (lambda: flat.price(variances=0.04), lambda: flat.exercise_regions(0.04)):
        with pytest.raises(kerneltd.InvalidArgument, match="has no heston"):
            ask()
    with pytest.raises(kerneltd.InvalidArgument, match=r"variances\[1\] is -1"):
        put.price(variances=[0.04, -1])
    with pytest.raises(kerneltd.InvalidArgument, match="ignore=..variance"):
        flat.price(dict(spot=[100], variance=[0.09]))
    refusal = ktd("price", "flat", "-", input="spot,variance\n100,0.09\n", check=False)
    assert "--ignore=variance" in refusal.stderr


@pytest.mark.parametrize("column", ["variance", "jumps", "heston_variance"])
def test_a_chain_refuses_parameters_in_its_rows(client, column):
    chain = {name: [value] for name, value in PUT.items()} | {column: [0.09]}
    with pytest.raises(kerneltd.InvalidArgument, match=column):
        client.price_chain(chain, **MARKET, heston=HESTON)


@pytest.mark.parametrize("output", ["--parameters", "--totals"])
def test_no_output_overwrites_the_quotes(ktd, tmp_path, output):
    file, text = tmp_path / "quotes.csv", "right,strike,expiry,price\nput,100,1,5\n"
    file.write_text(text)
    words = [file, "--exercise=european", *flags(MARKET), f"{output}={file}"]
    assert "would overwrite" in ktd("calibrate", *words, check=False).stderr
    assert file.read_text() == text


def quotes(client, exercise, **arguments):
    strikes = np.tile([80, 90, 95, 100, 105, 110, 120], 3)
    chain = pd.DataFrame(dict(strike=strikes, expiry=np.repeat([0.2, 0.5, 1.5], 7)))
    chain["right"] = np.where(strikes <= 105, "put", "call")
    priced = client.price_chain(chain, exercise=exercise, **MARKET, **arguments)
    return chain.assign(market_price=priced.price)


@pytest.mark.parametrize(
    "model, exercise, dividends, parameters",
    [
        ("heston", "european", None, dict(heston=HESTON)),
        ("heston", "american", {0.3: 1.5}, dict(heston=HESTON)),
        ("merton", "american", None, dict(volatility=0.15, jumps=JUMPS)),
        ("bates", "european", None, dict(heston=HESTON, jumps=JUMPS)),
    ],
)
def test_calibration_recovers_known_parameters(client, model, exercise, dividends, parameters):
    chain = quotes(client, exercise, dividends=dividends, **parameters)
    fit = client.calibrate(chain, model, exercise=exercise, dividends=dividends, **MARKET)
    assert fit.calibration.converged
    assert fit.calibration.quotes == len(chain)
    assert np.abs(fit.error_points).max() < 0.02
    for name, value in parameters.items():
        assert fit.calibration.parameters[name] == pytest.approx(value, rel=0.03)


def test_calibration_takes_volatilities_and_passes_over_bad_rows(client):
    chain = quotes(client, "american", heston=HESTON)
    implied = client.price_chain(chain, exercise="american", **MARKET).implied_volatility
    surface = chain.drop(columns="market_price").assign(volatility=implied)
    surface.loc[0, "strike"] = -1
    fit = client.calibrate(surface, exercise="american", **MARKET)
    assert fit.calibration.heston == pytest.approx(HESTON, rel=0.03)
    assert [bool(error) for error in fit.error] == [True] + [False] * 20
    assert fit.quoted_volatility[1:] == pytest.approx(implied[1:])


def test_a_chain_shows_the_smile(client):
    chain = dict(right=["put"] * 3, strike=[5, 85, 100], expiry=[0.5] * 3)
    priced = client.price_chain(chain, exercise="european", **MARKET, heston=HESTON)
    worthless, low, middle = priced.implied_volatility
    assert np.isnan(worthless)
    assert low > middle + 0.03
    assert black_scholes("put", 100, 85, 0.05, low, 0.5) == pytest.approx(priced.price[1], abs=1e-4)


def test_calibration_refuses_what_it_cannot_fit(client):
    chain = quotes(client, "european", heston=HESTON)
    for rows, more, message in [
        (chain[:3], {}, "only 3 quote"),
        (chain, dict(volatility=0.2), "the market has a volatility"),
        (chain.assign(market=["A", "B", "B"] * 7, spot=[100, 99, 99] * 7), {}, "one underlying"),
    ]:
        with pytest.raises(kerneltd.InvalidArgument, match=message):
            client.calibrate(rows, exercise="european", **MARKET, **more)


def test_ktd_trains_prices_and_calibrates(ktd, client, put, tmp_path):
    ktd("train", "twin", *flags(PUT | MARKET), HESTON_FLAG)
    expected = list(put.price([100, 100], variances=[0.02, 0.09]).price)
    priced = table(ktd("price", "twin", "-", input="spot,variance\n100,0.02\n100,9%\n"))
    assert [float(row["price"]) for row in priced] == pytest.approx(expected)
    refusal = ktd("train", "x", "--spot=1", "--heston=1", check=False).stderr
    assert "must be variance,mean_reversion" in refusal

    text = quotes(client, "european", heston=HESTON).to_csv(index=False)
    words = ["-", "--exercise=european", *flags(MARKET)]
    fit = ktd("calibrate", *words, f"--parameters={tmp_path / 'fit'}", input=text)
    assert "fitted 21 quotes" in fit.stderr
    assert "heston.mean_reversion = 1." in fit.stderr
    again = ktd("chain", *words, *(tmp_path / "fit").read_text().split(), input=text)
    for result in (fit, again):
        assert pd.read_csv(io.StringIO(result.stdout)).error_points.abs().max() < 0.02


def test_http_takes_a_smile_and_a_variance(put):
    with running_server("--http_listen=127.0.0.1:0") as server:
        with kerneltd.Client(server.address) as client:
            client.import_model("put", put.export())

        def fetch(path):
            with urllib.request.urlopen(f"http://{server.http_address}/v1/{path}") as reply:
                return reply.read()

        def get(path):
            return float(fetch(path))

        expected = put.price(100, variances=0.09).price
        assert get("price?model=put&variance=0.09") == pytest.approx(expected)
        terms = "&".join(f"{name}={value}" for name, value in (PUT | MARKET).items())
        stateless = get(f"option/price?{terms}&heston=0.09,1.5,0.05,0.6,-0.7")
        assert stateless == pytest.approx(expected, abs=CLOSE)
        implied = get(f"option/implied_volatility?{terms}&heston=0.09,1.5,0.05,0.6,-0.7")
        assert get(f"option/price?{terms}&volatility={implied}") == pytest.approx(stateless)
        chain = json.loads(fetch(f"json/chain?{terms}&volatility=0.2&jumps=0.5,-0.1,0.15"))
        assert chain["rows"][0]["implied_volatility"] > 0.21


def test_http_gives_no_bare_number_that_missed_its_tolerance():
    terms = "right=put&strike=100&expiry=1&exercise=12&spot=100&rate=0.05"
    terms += "&volatility=0&jumps=1,-0.1,0.1"
    with running_server("--http_listen=127.0.0.1:0") as server:
        site = f"http://{server.http_address}/v1"
        with pytest.raises(urllib.error.HTTPError) as refusal:
            urllib.request.urlopen(f"{site}/option/price?{terms}&tolerance=1e-8")
        assert refusal.value.code == 400
        assert "did not converge" in refusal.value.read().decode()
        with urllib.request.urlopen(f"{site}/json/chain?{terms}&tolerance=1e-8") as reply:
            row = json.load(reply)["rows"][0]
        assert row["error_estimate"] > 1e-6
        with urllib.request.urlopen(f"{site}/option/price?{terms}&tolerance=1e-3") as reply:
            assert float(reply.read()) == pytest.approx(row["price"], abs=0.1)

import concurrent.futures
import datetime
import io

import kerneltd
import numpy as np
import pandas as pd
import pytest
from support import PUT, PUT_PRICE, ROOT, running_server

ENDLESS = kerneltd.Solver(method="online_td", samples=10**9)


@pytest.fixture(scope="module")
def put(client):
    return client.train_option("put", **PUT)


def test_results_have_the_shape_and_order_of_the_spots(put):
    assert isinstance(put.price().price, float)
    assert put.price(100).price == pytest.approx(PUT_PRICE, abs=1e-6)
    grid = np.array([[120, 80, 100], [90, 110, 95]]).T
    prices = put.price(grid, at=0.5, greeks="all")
    assert prices.vega.shape == prices.exercise.shape == (3, 2)
    assert prices.price[2, 1] == pytest.approx(put.price(95, at=0.5).price, abs=1e-7)
    assert (prices.exercise == (prices.price == prices.intrinsic)).all() and prices.exercisable
    prices.price *= 100
    assert put.price([]).price.shape == (0,)

    book = pd.DataFrame({"spot": [120.0, 100.0]}, index=["z", "a"])
    for spots in (book, book["spot"]):
        frame = put.price(spots, greeks=["delta"]).to_frame()
        assert list(frame.index) == ["z", "a"] and list(frame)[-1] == "delta"
        assert frame.loc["a", "price"] == pytest.approx(PUT_PRICE, abs=1e-6)


def test_a_large_batch_is_answered_by_one_version(client):
    first = client.train_option("versions", **PUT)
    client.train_option("versions", **PUT | {"strike": 50})
    spots = np.tile([100.0, 1.0], 300_001)
    prices = first.price(spots)
    assert prices.version == 1 and client.model("versions").version == 2
    np.testing.assert_allclose(prices.price[::2], PUT_PRICE, atol=1e-6)
    spots[-1] = np.nan
    with pytest.raises(kerneltd.InvalidArgument, match="counting from row") as refusal:
        first.price(spots)
    assert refusal.value.row == len(spots) - 1


def test_the_last_row_of_a_split_batch_is_priced_like_the_rest(client):
    pair = client.train_option(
        "split", **PUT | {"spot": [100, 100]}, basket="geometric", correlation=0.3
    )
    # One row more than a call holds, between two dates.
    prices = pair.price(np.full((32_769, 2), 100.0), at=0.03).price
    assert prices[-1] == pytest.approx(prices[0], abs=1e-8)


def test_takes_every_kind_of_date(client):
    desk = client.train_option(
        "desk", right="put", strike=np.int64(100), spot=np.float32(100), volatility=0.2,
        valuation_date=datetime.date(2027, 1, 4), expiry=np.datetime64("2028-01-04"),
        exercise_dates=pd.date_range("2027-03-18", periods=3, freq="73D"),
        rate_curve=pd.Series([0.04, 0.05], index=[0.5, 1]), dividends={"2027-06-21": 1.5},
    )
    np.testing.assert_allclose(desk.exercise_years, [0.2, 0.4, 0.6, 1])
    for at in (0.2, "2027-03-18", pd.Timestamp("2027-03-18"), datetime.datetime(2027, 3, 18)):
        assert desk.price(at=at).price == desk.price(exercise_index=0).price
    for at in (datetime.datetime(2027, 3, 18, 16), pd.NaT, np.timedelta64(1, "D"), True):
        with pytest.raises(kerneltd.InvalidArgument, match="time zone|not a date"):
            desk.price(at=at)

    noon = pd.Timestamp("2027-01-04 12:00", tz="America/New_York")
    timed = client.train_option("timed", **PUT, valuation_date=noon)
    assert timed.price(at=noon.tz_convert("Asia/Tokyo")).years == 0


def test_a_basket_has_a_delta_for_each_asset(client):
    terms = PUT | dict(spot=[100, 100], basket="geometric", correlation=np.ones((2, 2)))
    pair = client.train_option("pair", **terms, solver=kerneltd.Solver(tolerance=0.02))
    assert pair.price().price == pytest.approx(PUT_PRICE, abs=0.03)
    prices = pair.price([[100, 100], [99, 99], [98, 98]], greeks="delta")
    assert prices.delta.shape == (3, 2) and list(prices.to_frame())[-2:] == ["delta_1", "delta_2"]
    with pytest.raises(kerneltd.InvalidArgument, match="shape"):
        pair.price([100, 100, 100, 100])


def test_a_spread_has_cross_gammas_and_a_sensitivity_to_correlation(client):
    terms = dict(right="call", strike=0, expiry=1, exercise_count=1, rate=0.05, spot=[100, 100])
    terms |= dict(volatility=[0.2, 0.3], weight=[1, -1], correlation=0.5, basket="arithmetic")
    exchange = client.train_option("exchange", **terms)
    greeks = ["gamma", "cross_gamma", "correlation"]
    prices = exchange.price([[100, 100], [95, 105]], greeks=greeks, approximate=True)
    # Margrabe's formula.
    assert prices.price[0] == pytest.approx(10.52432, abs=1e-4)
    assert prices.correlation[0] == pytest.approx(-8.968, abs=0.02)
    assert prices.cross_gamma[0, 0, 1] == pytest.approx(-prices.gamma[0, 0], rel=1e-3)
    assert list(prices.to_frame())[-3:] == ["cross_gamma_2_1", "cross_gamma_2_2", "correlation"]
    assert exchange.price(greeks="all").cross_gamma is None


def test_prices_a_chain(client, put, monkeypatch):
    monkeypatch.setattr(kerneltd._chains.pricing, "ROWS_PER_CALL", 2)
    text = """id,right,strike,expiry,exercise_count,exercise_dates,volatility,market_price
e,P,110,1,10,,0.2,
d,both,110,1,10,,0.2,
c,put,110,2028-01-04,,0.1 0.2 0.3 0.4 0.5 0.6 0.7 0.8 0.9,,10.479520123
b,put,110,1,10,,20,
a,put,110,1,10,,0.2,
"""
    chain = pd.read_csv(io.StringIO(text), index_col="id")
    market = dict(spot=100, rate=0.1, valuation_date="2027-01-04")
    frame = client.price_chain(chain, **market, greeks="theta").to_frame()
    theta = put.price(greeks="theta").theta_per_year
    assert list(frame.index) == list("edcba")
    assert frame.loc["a", "theta_per_year"] == pytest.approx(theta, abs=1e-6)
    np.testing.assert_allclose(frame["price"], [PUT_PRICE, np.nan] * 2 + [PUT_PRICE], atol=1e-6)
    assert frame.loc["c", "implied_volatility"] == pytest.approx(0.2, abs=1e-7)
    assert "right" in frame.loc["d", "error"] and "volatility" in frame.loc["b", "error"]

    ladder = dict(right="put", strike=np.array([100, 110]), expiry=1, exercise_count=10)
    prices = client.price_chain(ladder, **market, volatility=0.2)
    assert prices.price[1] == pytest.approx(PUT_PRICE, abs=1e-6) and prices.error == ["", ""]


@pytest.mark.parametrize("dates_per_call", [500_000, 7])
def test_a_row_has_the_answer_in_a_chain_that_it_has_alone(client, monkeypatch, dates_per_call):
    monkeypatch.setattr(kerneltd._chains.pricing, "_DATES_PER_CALL", dates_per_call)
    # Some replies have one length and different fields: a bid or an ask has no volatility.
    quotes = [(10.2, 12), (1, 23), (0, 23), (11, None), (12, 11), (1, 2), (None, None), ("x", 1)]
    rows = [
        dict(bid=bid, ask=ask, volatility=volatility, expiry=expiry, spot=spot)
        for bid, ask in quotes
        for volatility in (None, 0.2)
        for expiry, spot in [(1, 100), (1, 50), ("2026-12-18", 100), (1, None)]
    ]
    terms = dict(right="put", strike=110, exercise_dates="0 0.3 0.6")
    arguments = dict(
        rate=0.01, valuation_date="2027-01-04", greeks="delta",
        scenarios=kerneltd.scenario_grid(spot_shift=np.linspace(-0.1, 0.1, 17)),
    )
    together = client.price_chain(pd.DataFrame(rows).assign(**terms), **arguments)
    assert set(together.decision) == {"hold", "exercise", "expired", ""}
    for index, row in enumerate(rows):
        alone = client.price_chain(row | terms, **arguments)
        for name in ("price", "delta", "exercise", "decision", "reason", "scenario_prices"):
            np.testing.assert_equal(getattr(together, name)[index], getattr(alone, name)[0])
        for name in ("implied_volatility", "bid_implied_volatility", "ask_implied_volatility"):
            np.testing.assert_equal(getattr(together, name)[index], getattr(alone, name)[0])


def test_a_chains_bad_cells_are_named(client):
    chain = dict(right="put", strike=110, expiry=[[0.5, 1], 1, 1], exercise_count=[10, -1, 2.5])
    assert client.price_chain(chain, spot=100, rate=0.1, volatility=0.2).error == [
        "expiry: [0.5, 1] is not a date",
        "exercise_count: -1 is not a possible count of dates",
        "exercise_count: 2.5 is not a possible count of dates",
    ]


def test_warns_of_a_missed_tolerance(client):
    solver = kerneltd.Solver(tolerance=1e-9, samples=100)
    with pytest.warns(UserWarning, match="missed its tolerance.*more samples than 100"):
        model = client.train("shop", ROOT / "examples/inventory.json", solver=solver)
    assert model.summary["representation"] == "REPRESENTATION_LATTICE"


def test_evaluates_markov_and_recorded_models(client):
    ar1 = client.train("ar1", ROOT / "examples/ar1.json")
    result = ar1.evaluate([-2, 0])
    np.testing.assert_allclose(result.value, [13 / 0.424, 9 / 0.424], rtol=1e-3)
    assert result.action is None and list(result.to_frame()) == ["value"]

    # Selling pays the price and ends the process; waiting costs 1, so it is never worth it.
    price = np.random.default_rng(1).uniform(1, 2, 1000)
    sell = np.arange(1000) % 2 == 1
    log = pd.DataFrame({"price": price, "price next": price, "reward": np.where(sell, price, -1),
                        "action": np.where(sell, "sell", "wait"), "Terminal": sell})
    model = client.train("log", kerneltd.recorded(log, discount=0.9))
    frame = model.evaluate(pd.DataFrame({"price": [1.5]}, index=[7]), action_values=True).to_frame()
    assert frame.loc[7, "action"] == "sell"
    np.testing.assert_allclose(frame.loc[[7], ["value", "value_wait"]], [[1.5, 0.35]], atol=0.02)


def test_a_state_is_read_by_name_and_ordered_by_its_own_columns(client):
    x, y, next_x, next_y = np.random.default_rng(2).uniform(size=(4, 400))
    ended = x > 0.9
    log = {"X": x, "y": y, "cost": x, "next_y": next_y, "next_x": np.where(ended, np.nan, next_x),
           "done": ended, "action": ["Go", "go "] * 200}
    model = client.train("pairs", kerneltd.recorded(log, discount=0.1))
    assert model.state_names == ["X", "y"]
    result = model.evaluate([0.8, 0.2])
    assert result.value == pytest.approx(0.85, abs=0.05) and result.action_names == ["Go"]
    assert model.evaluate(pd.Series({"y": 0.2, "note": "a", "X": 0.8})).value == result.value
    with pytest.raises(kerneltd.InvalidArgument, match="no column 'X'"):
        model.evaluate(pd.Series({"y": 0.2, "z": 0.8}))
    with pytest.raises(kerneltd.InvalidArgument, match="differ in length"):
        model.evaluate({"X": [0.1, 0.2, 0.3], "y": [0.1, 0.2]})
    with pytest.raises(kerneltd.InvalidArgument, match="kerneltd.recorded"):
        client.train("pairs", pd.DataFrame(log))


def test_a_baskets_series_are_matched_by_label():
    spot = pd.Series({"b": 90, "c": 100, "a": 110})
    volatility = pd.Series({"a": 0.1, "b": 0.2, "c": 0.3})
    matrix = pd.DataFrame([[1, 0.1, 0.2], [0.1, 1, 0.3], [0.2, 0.3, 1]], [*"abc"], [*"abc"])
    terms = PUT | dict(spot=spot, volatility=volatility, correlation=matrix)
    by_position = dict(spot=[90, 100, 110], volatility=[0.2, 0.3, 0.1], asset_names=[*"bca"],
                       correlation=[[1, 0.3, 0.1], [0.3, 1, 0.2], [0.1, 0.2, 1]])
    assert kerneltd.option(**terms) == kerneltd.option(**terms | by_position)
    with pytest.raises(kerneltd.InvalidArgument, match="weight: its labels"):
        kerneltd.option(**terms, weight=pd.Series({"a": 1, "b": 1, "d": 1}))


@pytest.mark.parametrize(
    "spots", [np.ma.array([90, 100], mask=[0, 1]), pd.to_datetime(["2027-01-04"]), [90 + 1j]]
)
def test_refuses_spots_that_are_not_real_numbers(put, spots):
    with pytest.raises(kerneltd.InvalidArgument, match="spot"):
        put.price(spots)


def test_reads_terms_as_people_write_them(client, put):
    def with_dates(dates):
        return kerneltd.option(**PUT, exercise_dates=dates)

    assert with_dates("2027-06-18") == with_dates(datetime.date(2027, 6, 18))
    assert with_dates("0.5 0.75") == with_dates([0.5, 0.75])
    with pytest.raises(kerneltd.InvalidArgument, match="dividends: give values by time"):
        kerneltd.option(**PUT, dividends=1.5)
    assert put.price(greeks="delta,gamma").gamma > 0

    chain = dict(right="P", strike=[110, "1x"], expiry=1, exercise_count=10, volatility="20%")
    prices = client.price_chain(chain | {"market_price": np.nan}, spot=100, rate=0.1)
    assert prices.price[0] == pytest.approx(PUT_PRICE, abs=1e-6)
    assert prices.error[1] == "strike: '1x' is not a number"


def test_manages_models(client, put):
    for _ in range(3):
        copy = client.import_model("copy", put.export())
    assert copy.price().price == put.price().price
    assert sorted(client.delete_model("copy", keep_newest=1)) == [1, 2]
    assert [model.version for model in client.models("copy")] == [3]
    assert put.exercise_regions().high[-1] == pytest.approx(110)


def test_errors_carry_the_servers_message(client):
    with pytest.raises(ValueError, match="volatility.*20"):
        client.train_option("bad", **PUT | {"volatility": 20})
    with pytest.raises(kerneltd.NotFound, match="absent"):
        client.model("absent")
    with pytest.raises(kerneltd.InvalidArgument, match="horizen"):
        client.train("bad", {"markov": {"horizen": 3}})


def test_jobs(client, capsys):
    problem = kerneltd.option(**PUT)
    job = client.submit("endless", problem, solver=ENDLESS, request_id="once")
    assert client.submit("endless", problem, solver=ENDLESS, request_id="once").id == job.id
    with pytest.raises(kerneltd.Error, match="is still"):
        job.wait(timeout=0.3, progress=True)
    assert "endless [" in capsys.readouterr().err
    client.job(job.id).cancel()
    with pytest.raises(kerneltd.Error, match="cancelled"):
        job.wait()
    assert [found.id for found in client.jobs("endless", "cancelled")] == [job.id]


def test_calls_outlast_a_restart(tmp_path):
    with concurrent.futures.ThreadPoolExecutor() as threads:
        with running_server(store=tmp_path) as first:
            client = kerneltd.Client(first.address, retry_for=30)
            job = client.submit("endless", kerneltd.option(**PUT), solver=ENDLESS)
            waiting = threads.submit(job.wait)
        with pytest.raises(kerneltd.Unavailable, match=first.address):
            kerneltd.Client(first.address, retry_for=0).model("put")
        submitting = threads.submit(client.submit, "put", kerneltd.option(**PUT))
        with running_server(listen=first.address, store=tmp_path):
            client.job(job.id).cancel()
            assert waiting.exception().code == "CANCELLED"
            assert submitting.result().wait().version == 1


def test_reads_action_numbers_of_one_and_two_bytes_and_terminal_states(client):
    problem = {
        "state": [{"name": "x", "next": "x", "min": 0, "max": 200, "integer": True}],
        "actions": [{"name": f"guess_{number}"} for number in range(200)],
        "cost": "abs(action - x)",
        "terminal_when": "x == 200",
        "discount": 0,
    }
    model = client.train("guess", {"markov": problem})
    assert list(model.evaluate([0, 63, 64, 200, 199, 128, 1]).action) == [
        0, 63, 64, -1, 199, 128, 1
    ]
    assert model.evaluate(150).action == 150

"""Books with several markets, totals and scenarios, in ktd and in Python."""

import io
import os
import pty
import subprocess
import urllib.error
import urllib.request

import kerneltd
import numpy as np
import pandas as pd
import pytest
from support import BUILD, black_scholes, running_server

MARKETS = """market,spot,rate,volatility,dividends,volatility_curve
ACME,100,,20%,,
Beta,50,0.02,,2027-03-18:1,6M:0.3 1Y:0.25
"""
BOOK = """Symbol,right,strike,expiry,Qty,multiplier,side,volatility_shift
ACME,put,95,2028-01-04,3,100,buy,
ACME,call,105,2027-03-18,2,100,sell,0.02
BETA,put,50,2028-01-04,-7,,,-0.01
BETA,put,50,2026-12-18,5,,,
BETA,both,50,2028-01-04,1,,,
GAMMA,put,50,2028-01-04,1,,,
"""
COMMON = dict(rate=0.04, valuation_date="2027-01-04", exercise="european")
GRID = dict(spot_shift=[-0.1, 0.2], volatility_shift=[0, 0.05], rate_shift=[0.01], at=[0, 0.4])


def frame(text):
    return pd.read_csv(io.StringIO(text))


@pytest.fixture(scope="module")
def prices(client):
    return client.price_chain(
        frame(BOOK),
        markets=frame(MARKETS),
        **COMMON,
        greeks="all",
        scenarios=kerneltd.scenario_grid(**GRID),
    )


def test_rows_are_priced_in_their_markets_and_scenarios(prices):
    assert prices.decision == ["hold", "hold", "hold", "expired", "", ""]
    assert "'GAMMA' is not in" in prices.error[5]
    grid = pd.DataFrame(prices.scenarios)
    for row, right, strike, volatility, years in [
        (0, "put", 95, 0.2, 1),
        (1, "call", 105, 0.22, 0.2),
    ]:
        assert prices.price[row] == pytest.approx(
            black_scholes(right, 100, strike, 0.04, volatility, years)
        )
        expected = [
            black_scholes(
                right, 100 * (1 + spot), strike, 0.04 + rate, volatility + more, years - at
            )
            if at < years
            else 0
            for spot, more, rate, at in grid.itertuples(index=False)
        ]
        assert list(prices.scenario_prices[row]) == pytest.approx(expected, abs=1e-6)
    # The last scenario is past the dividend, and has 0.6 years of the shifted curve left.
    variance = 0.29**2 - 0.34**2 * 0.4
    past = black_scholes("put", 60, 50, 0.03, (variance / 0.6) ** 0.5, 0.6)
    assert prices.scenario_prices[2, -1] == pytest.approx(past, abs=1e-6)
    assert prices.price[3] == prices.vega[3] == 0 and not prices.scenario_prices[3].any()


def test_totals_weight_the_rows_and_count_those_they_lack(prices):
    totals = prices.totals_frame()
    assert list(totals.index) == ["ACME", "Beta", "GAMMA", "(book)"]
    assert list(totals["rows"]) == [2, 2, 0, 4] and list(totals["missing_rows"]) == [0, 1, 1, 2]
    quantities, spots = np.array([300, -200, -7, 5]), np.array([100, 100, 50, 50])
    assert prices.book.value == pytest.approx(quantities @ prices.price[:4])
    assert prices.book.vega == pytest.approx(quantities @ prices.vega[:4])
    assert prices.book.cash_gamma == pytest.approx(quantities * spots**2 @ prices.gamma[:4])
    assert prices.totals["ACME"].delta == pytest.approx(quantities[:2] @ prices.delta[:2])
    assert prices.book.delta is None
    changes = prices.scenario_frame().query("underlying == '(book)'")["change"]
    assert list(changes) == pytest.approx(
        quantities @ prices.scenario_prices[:4] - prices.book.value
    )


def test_totals_do_not_depend_on_how_the_rows_are_split(client, prices, monkeypatch, capsys):
    monkeypatch.setattr(kerneltd._chains.pricing, "ROWS_PER_CALL", 1)
    markets = dict(
        ACME=dict(spot=100, volatility=0.2),
        Beta=dict(spot=50, rate=0.02, dividends={0.2: 1}, volatility_curve={0.5: 0.3, 1: 0.25}),
    )
    split = client.price_chain(
        frame(BOOK),
        markets=markets,
        **COMMON,
        greeks="all",
        progress=True,
        scenarios=pd.DataFrame(prices.scenarios).to_dict("records"),
    )
    pd.testing.assert_frame_equal(split.totals_frame(), prices.totals_frame())
    pd.testing.assert_frame_equal(split.scenario_frame(), prices.scenario_frame())
    assert "chain [" in capsys.readouterr().err


def test_ktd_gives_what_python_does(ktd, prices, tmp_path):
    (tmp_path / "markets.csv").write_text(MARKETS.replace(",", ";").replace("0.02", "0,02"))
    result = ktd(
        "chain",
        "-",
        "--markets=markets.csv",
        "--totals=totals.csv",
        "--greeks=all",
        *(f"--{name}={value}" for name, value in COMMON.items()),
        "--spot_shifts=-10%,20%",
        "--volatility_shifts=0,0.05",
        "--rate_shifts=1%",
        "--at=0,0.4",
        input=BOOK,
        cwd=tmp_path,
        check=False,
    )
    assert result.returncode == 6 and "1 row(s) expired" in result.stderr
    rows = frame(result.stdout)
    assert rows.columns[-1] == "price spot +20% volatility +5% rate +1% at 0.4"
    np.testing.assert_allclose(rows.iloc[:, -8:], prices.scenario_prices)
    np.testing.assert_allclose(rows["value"], prices.value)
    totals = pd.read_csv(tmp_path / "totals.csv", index_col="underlying")
    expected = prices.totals_frame()
    np.testing.assert_allclose(totals[totals["change"].isna()][expected.columns], expected)
    np.testing.assert_allclose(totals["change"].dropna(), prices.scenario_frame()["change"])


def test_a_long_book_shows_its_progress_and_adds_up(server, tmp_path):
    (tmp_path / "book.csv").write_text("right,strike,expiry,quantity\n" + "put,100,1,2\n" * 6000)
    screen, terminal = pty.openpty()
    words = "--spot=100 --rate=0.04 --volatility=0.2 --exercise=1 --totals=- --csv".split()
    command = [BUILD / "bin/ktd", "chain", tmp_path / "book.csv", "--address", server.address]
    output = subprocess.check_output([*command, *words], stderr=terminal, text=True)
    shown = os.read(screen, 1000)
    os.close(screen), os.close(terminal)
    assert b"5000 of 6000 rows" in shown
    worth = 12_000 * black_scholes("put", 100, 100, 0.04, 0.2, 1)
    assert list(frame(output)["value"]) == pytest.approx([worth] * 2)


@pytest.mark.parametrize(
    "markets, cause",
    [
        ("market,spot,borrow\nACME,100,1\n", "'borrow' is not part of a market"),
        ("market,spot\nACME,100\nacme,101\n", "'acme'"),
        ("market,spot,dividends\nACME,100,1.5\n", "dividends"),
    ],
)
def test_refuses_markets_that_it_would_misread(ktd, client, tmp_path, markets, cause):
    (tmp_path / "m.csv").write_text(markets)
    result = ktd(
        "chain", "-", "--markets=m.csv", "--exercise=1", input=BOOK, cwd=tmp_path, check=False
    )
    assert result.returncode == 2 and cause in result.stderr
    with pytest.raises(kerneltd.InvalidArgument, match=cause):
        client.price_chain(frame(BOOK), markets=frame(markets), exercise=1)


def test_refuses_scenarios_that_it_cannot_honour(client):
    def price(**arguments):
        chain = dict(right="put", strike=100, expiry=1, volatility=[0.08, 0.2])
        return client.price_chain(chain, spot=100, **COMMON, **arguments)

    first, second = price(scenarios=[dict(volatility_shift=-0.1)]).error
    assert "volatility_shift is -0.1" in first and not second
    assert "scenarios[1].at" in price(scenarios=dict(at=[0, "2026-01-01"])).error[0]
    assert "tolerance" in price(tolerance=1e-15).error[0]
    for arguments, cause in [
        (dict(scenarios=dict(spot_shift=[-10])), "spot_shift is -10"),
        (dict(scenarios=dict(spot=[0.1])), "'spot' is not one of"),
        (dict(tolerance=0), "tolerance is 0"),
    ]:
        with pytest.raises(kerneltd.InvalidArgument, match=cause):
            price(**arguments)


def test_a_url_prices_or_inverts_one_option():
    with running_server("--http_listen=127.0.0.1:0") as server:

        def get(route, more):
            terms = "right=put&strike=95&expiry=6M&spot=100&rate=0.04"
            url = f"http://{server.http_address}/v1/option/{route}?{terms}&{more}"
            try:
                return float(
                    urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url).read()
                )
            except urllib.error.HTTPError as error:
                return error.read().decode()

        price = get("price", "exercise=european&volatility=0.2")
        assert price == pytest.approx(black_scholes("put", 100, 95, 0.04, 0.2, 0.5))
        assert get("implied_volatility", f"exercise=1&market_price={price}") == pytest.approx(0.2)
        assert get("price", "exercise_dates=1M,3M&volatility_curve=1:0.2&dividends=0.1:1") > price
        vesting = "exercise=american&exercise_from=3M&volatility=0.2"
        assert (
            price
            < get("price", vesting)
            < get("price", vesting + "&proportional_dividends=1M:0.01")
        )
        assert -1 < get("delta", f"exercise=1&market_price={price}") < 0
        assert "market_price is missing" in get("implied_volatility", "exercise=1&volatility=0.2")
        assert "OUT_OF_RANGE" in get("implied_volatility", "exercise=1&market_price=200")
        assert "exercise is missing" in get("price", "volatility=0.2")
        assert "not both" in get("price", "exercise=1&volatility=0.2&market_price=3")
        assert "barrier" in get("price", "exercise=1&volatility=0.2&barrier=80")

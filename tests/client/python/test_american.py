"""American exercise and the kinds of dividend, through ktd and Python."""

import io
import json
import math

import matplotlib
import pandas as pd
import pytest
from kerneltd import plots
from support import black_scholes, flags, table

matplotlib.use("Agg")

# The first put of Longstaff and Schwartz (2001), and its price with exercise at any instant.
MARKET = dict(spot=36, rate=0.06, volatility=0.2)
PUT = dict(right="put", strike=40, expiry=1, **MARKET)
PRICE = 4.48667


def trained(ktd, *words, **options):
    return json.loads(ktd("train", "trained", *words, "--json", **options).stdout)["summary"][
        "price"
    ]


def test_every_client_prices_an_american_put(ktd, client):
    assert trained(ktd, *flags(PUT), "--exercise=american") == pytest.approx(PRICE, abs=1e-5)
    put = client.train_option("put", **PUT, exercise="american")
    assert put.price().price == pytest.approx(PRICE, abs=1e-5)
    years, boundary = plots.exercise_boundary(put).lines[1].get_data()
    assert len(years) > 50 and boundary[0] < boundary[-1] == pytest.approx(40)

    late = client.train_option("late", **PUT, exercise="american", exercise_from="6M").price().price
    european = black_scholes("put", 36, 40, 0.06, 0.2, 1)
    assert european < late < PRICE - 0.1
    assert trained(ktd, *flags(PUT), "--exercise=american", "--exercise_from=6M") == pytest.approx(
        late
    )

    text = (
        "right,strike,expiry,style,vesting_date\nP,40,1,,0\nP,40,1,A,\nP,40,1,E,\nP,60,1,Amer,0\n"
    )
    defaults = MARKET | dict(exercise="american", exercise_from=0.5)
    by_ktd = pd.read_csv(io.StringIO(ktd("chain", "-", *flags(defaults), input=text).stdout))
    for rows in (by_ktd, client.price_chain(pd.read_csv(io.StringIO(text)), **defaults).to_frame()):
        assert list(rows["price"]) == pytest.approx([PRICE, late, european, 24], abs=1e-5)
        assert list(rows["decision"]) == ["hold", "hold", "hold", "exercise"]
        assert 0 < rows["error_estimate"][0] <= 40e-7


def test_a_flag_replaces_the_schedule_of_a_request_file(ktd):
    contract = {"american": True, "exercise_from": {"years": 0.5}}
    request = json.dumps({"option": {"contract": contract}})
    price = trained(ktd, "-", *flags(PUT), "--exercise=european", input=request)
    assert price == pytest.approx(black_scholes("put", 36, 40, 0.06, 0.2, 1))
    refusal = ktd(
        "chain",
        "-",
        *flags(PUT | dict(exercise=1, exercise_from=0.5))[2:],
        "--right=put",
        input="strike\n40\n",
        check=False,
    )
    assert "--exercise_from needs" in refusal.stderr


def test_quotes_around_the_intrinsic_value_say_exercise(client):
    quotes = pd.DataFrame(
        dict(right="put", strike=150, expiry=0.4, bid=[48.3, 48.6, 47], ask=[48.7, 49, 48])
    )
    rows = client.price_chain(quotes, spot=101.5, rate=0.04, exercise="american").to_frame()
    assert list(rows["decision"][:2]) == ["exercise", "hold"]
    assert list(rows["price"][:2]) == pytest.approx([48.5, 48.8])
    assert pd.isna(rows["implied_volatility"][0]) and rows["ask_implied_volatility"][0] > 0.2
    assert rows["reason"][2] == "price_too_low"


def test_an_export_gives_american_volatilities_and_scenarios_across_a_dividend(ktd, client):
    market = dict(rate=0.04, valuation_date="2027-01-14", exercise="american", spot=101.5)
    call = client.train_option(
        "call",
        right="call",
        strike=90,
        expiry="2027-06-18",
        volatility=0.27,
        dividends={"2027-05-10": 3},
        **market,
    )
    price = call.price(at=0).price
    text = f"contractSymbol,bid,ask\nA270618C00090000,{price - 0.05},{price + 0.05}\n"
    [row] = table(
        ktd(
            "chain",
            "-",
            *flags(market),
            "--dividends=2027-05-10:3",
            "--spot_shifts=-20%",
            "--at=2027-03-01,2027-05-20",
            input=text,
        )
    )
    assert float(row["implied_volatility"]) == pytest.approx(0.27, abs=1e-5)
    for date in ("2027-03-01", "2027-05-20"):
        expected = call.price(81.2, at=date).price
        assert float(row[f"price spot -20% at {date}"]) == pytest.approx(expected, abs=1e-4)

    [before] = [row for row in table(ktd("regions", "call", "--csv")) if row["note"]]
    assert before["date"] == "2027-05-10" and float(before["from_spot"]) > 90
    assert "exercise_index" not in before


def test_proportional_dividends_and_a_curve_of_yields(ktd, client):
    expected = black_scholes("put", 36, 40, 0.06, 0.2, 1, 0.03 - math.log(0.98))
    words = [
        "--exercise=european",
        "--proportional_dividends=6M:2%",
        "--dividend_yield_curve=6M:1%,1Y:3%",
    ]
    assert trained(ktd, *flags(PUT), *words) == pytest.approx(expected)
    terms = dict(
        exercise="european",
        proportional_dividends={0.5: 0.02},
        dividend_yield_curve={0.5: 0.01, 1: 0.03},
    )
    assert client.train_option("paying", **PUT, **terms).price().price == pytest.approx(expected)
    chain = dict(right="put", strike=40, expiry=1, dividend_yield=[None, 0.03])
    assert list(client.price_chain(chain, **MARKET, **terms).price) == pytest.approx([expected] * 2)

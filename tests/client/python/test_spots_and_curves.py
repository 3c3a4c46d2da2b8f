"""Tables of spots, curves and dividends, in ktd and in Python."""

import io
import json

import kerneltd
import pandas as pd
import pytest
from support import black_scholes, flags, table

EUROPEAN = dict(right="put", strike=100, expiry=1, exercise="european", spot=100, rate=0.04,
                volatility=0.2)


def worth(spot, at):
    return black_scholes("put", spot, 100, 0.04, 0.2, 1 - at)


@pytest.fixture(scope="module")
def put(client):
    return client.train_option("put", **EUROPEAN)


def test_each_spot_is_priced_at_its_own_time(ktd, put):
    spots = pd.DataFrame({"at": ["9M", 0.25, None, 0.75], "spot": [90, 95, 100, 105]}, [*"abcd"])
    expected = [worth(90, 0.75), worth(95, 0.25), worth(100, 0.5), worth(105, 0.75)]
    rows = table(ktd("price", "put", "-", "--at=0.5", "--greeks=delta", input=spots.to_csv()))
    assert [float(row["price"]) for row in rows] == pytest.approx(expected, abs=1e-6)
    prices = put.price(spots, at=0.5, greeks="delta")
    assert list(prices.years) == [0.75, 0.25, 0.5, 0.75]
    assert dict(prices.to_frame()["price"]) == pytest.approx(dict(zip("abcd", expected)), abs=1e-6)
    assert list(prices.delta) == pytest.approx([float(row["delta"]) for row in rows])


def test_a_named_index_gives_the_times(put):
    spots = pd.DataFrame({"at": [0.25, 0.5], "spot": [90, 95]}).set_index("at")
    assert list(put.price(spots).price) == pytest.approx([worth(90, 0.25), worth(95, 0.5)])


def test_a_date_is_a_time_only_to_a_dated_model(ktd, client, put):
    dated = client.train_option("dated", **EUROPEAN, valuation_date="2027-01-04")
    spots = pd.DataFrame({"Date": ["03/18/2027"], "Spot": [90]})
    for model, at in ((put, 0), (dated, 0.2)):
        [row] = table(ktd("price", model.name, "-", input=spots.to_csv()))
        prices = [float(row["price"]), *model.price(spots).price]
        assert prices == pytest.approx([worth(90, at)] * 2)


@pytest.mark.parametrize(
    "columns, cause, row",
    [
        ({"scenario": ["Down", "Up", "Total"]}, "'Total' marks a summary", None),
        ({"Volatility": [0.1, 0.2, 0.3]}, "'Volatility' would change the answer", None),
        ({"at": [0.5, None, 0.5]}, "fill it", 1),
        ({"at": [0.5, 0.5, 2]}, "expiry", 2),
        ({"at": [0.5, 0.25, 0.5], "spot": [90, 100, -1]}, "must be positive", 2),
    ],
)
def test_refuses_spots_that_it_cannot_honour(ktd, put, columns, cause, row):
    spots = pd.DataFrame({"spot": [90, 110, 200]} | columns)
    result = ktd("price", "put", "-", input=spots.to_csv(), check=False)
    assert result.returncode == 2 and cause in result.stderr
    assert row is None or f"line {row + 2}: " in result.stderr
    with pytest.raises(kerneltd.Error, match=cause) as refusal:
        put.price(spots)
    assert refusal.value.row == row


def test_a_baskets_spots_are_matched_by_name(ktd, client):
    spot = pd.Series({"ZED": 90.0, "ACME": 110.0})
    terms = EUROPEAN | dict(volatility=[0.1, 0.4], basket="arithmetic", correlation=0.3)
    pair = client.train_option("pair", **terms | dict(spot=spot))
    assert pair.asset_names == ["ZED", "ACME"]
    delta = list(pair.price([90, 110], greeks="delta").delta)
    assert list(pair.price(spot.sort_index(), greeks="delta").delta) == delta
    [row] = table(ktd("price", "pair", "-", "--greeks=delta", input="acme,zed\n110,90\n"))
    assert [float(row["delta_1"]), float(row["delta_2"])] == delta

    unnamed = client.train_option("unnamed", **terms | dict(spot=[90, 110]))
    for model, spots in ((pair, spot.rename({"ZED": "Z"})), (unnamed, spot)):
        with pytest.raises(kerneltd.InvalidArgument, match="to go by position"):
            model.price(spots)
    twins = EUROPEAN | dict(spot="90,110", basket="arithmetic", correlation=0, asset_names="A,A")
    assert "assets[0].name" in ktd("train", "twins", *flags(twins), check=False).stderr


DATED = {name: EUROPEAN[name] for name in EUROPEAN if name != "rate"}
DATED |= dict(valuation_date="2027-01-04")


@pytest.fixture
def train(ktd, tmp_path):
    def with_file(flag, text, *more):
        (tmp_path / "points.csv").write_text(text)
        rate = [] if flag == "rate_curve" else ["--rate=0.04"]
        result = ktd("train", "filed", *flags(DATED), f"--{flag}={tmp_path / 'points.csv'}", *rate,
                     *more, "--json", check=False)
        return json.loads(result.stdout)["summary"]["price"] if result.stdout else result.stderr

    return with_file


@pytest.mark.parametrize(
    "text",
    [
        "Tenor,Zero Rate\n6M,3%\n2Y,5%\n",
        "0.5,0.03\n2,0.05\n",
        "Curve of Monday\n\nPillar;Level (%)\n6 Mo;3,0\n2 Yr;5\n",
        "Vol,Discount Factor,Maturity,Rate\n0.2,0.98,0.5,0.03\n0.2,0.9,2,0.05\n",
    ],
)
def test_a_curve_comes_from_a_file(train, text):
    # The forward rate is flat between the points.
    rate = 0.015 + (0.1 - 0.015) / 3
    assert train("rate_curve", text) == pytest.approx(black_scholes("put", 100, 100, rate, 0.2, 1))


@pytest.mark.parametrize(
    "text",
    [
        "Tenor,Rate (%)\n6M,0.3\n2Y,0.5\n",
        "Maturity (months),Rate\n6,0.003\n24,0.005\n",
        "days,level %\n182.5,0.3\n730,0.5\n",
    ],
)
def test_a_heading_gives_the_unit(train, client, text):
    expected = black_scholes("put", 100, 100, 0.0015 + (0.01 - 0.0015) / 3, 0.2, 1)
    assert train("rate_curve", text) == pytest.approx(expected)
    frame = pd.read_csv(io.StringIO(text))
    indexed = frame.set_index(frame.columns[0])
    for curve in (frame, indexed, indexed.iloc[:, 0]):
        model = client.train_option("curved", **DATED, rate_curve=curve)
        assert model.summary["price"] == pytest.approx(expected)


def test_dividends_come_from_a_history(train, client):
    history = pd.DataFrame({
        "Date": pd.to_datetime(["2026-11-09", "2027-05-10"]).tz_localize("America/New_York"),
        "Dividends": [1.0, 1.5],
    })
    prices = [client.train_option("paid", **DATED, rate=0.04, dividends=dividends).summary["price"]
              for dividends in (history, {"2027-05-10": 1.5})]
    assert train("dividends", history.to_csv(index=False)) == prices[0] == prices[1]
    assert "every date is before" in train("dividends", history[:1].to_csv(index=False))
    for past in (history[:1], history[:1].set_index("Date")["Dividends"]):
        with pytest.raises(kerneltd.InvalidArgument, match="every date is before"):
            client.train_option("paid", **DATED, rate=0.04, dividends=past)


@pytest.mark.parametrize(
    "flag, text, cause",
    [
        ("rate_curve", "Tenor,Discount Factor\n1Y,0.96\n", "--column=rate=NAME"),
        ("rate_curve", "Tenor,Rate\n3M,NA\n1Y,4%\n", "line 2: Rate: the value is missing"),
        ("dividends", "Ticker,Date,Amount\nA,0.2,1\nB,0.4,1\n", "'B' is a second underlying"),
        ("rate_curve", "Tenor,Discount Factors\n1Y,0.96\n", "--column=rate=NAME"),
        ("rate_curve", "Tenor,Rate,Compounding\n1Y,4%,annual\n", "'Compounding' would change"),
        ("dividends", "Date,Stock Splits\n2027-05-10,2\n", "--column=amount=NAME"),
        ("dividends", "Pay Date,Amount\n2027-05-10,1\n", "--column=ex_date=NAME"),
    ],
)
def test_refuses_points_that_it_would_misread(train, flag, text, cause):
    assert cause in train(flag, text)

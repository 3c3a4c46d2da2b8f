"""Chains in the layouts of vendors, which ktd and Python must read alike."""

import io

import kerneltd
import pandas as pd
import pytest
from support import black_scholes, flags

TODAY = dict(valuation_date="2027-01-14")
MARKET = dict(spot=101.5, rate=0.04, exercise="european") | TODAY
YEARS = 155 / 365
CALL = black_scholes("call", 101.5, 100, 0.04, 0.21, YEARS)
PUT = black_scholes("put", 101.5, 100, 0.04, 0.26, YEARS)
CALL_QUOTE, PUT_QUOTE = (f"{price - 0.05},{price + 0.05}" for price in (CALL, PUT))


def without(*names):
    return {name: value for name, value in MARKET.items() if name not in names}


@pytest.fixture(params=["ktd", "python"])
def price(request, ktd, client):
    """Returns a frame of results, or the message that refuses the whole table."""

    def by_ktd(text, columns={}, ignore=(), **market):
        choices = [f"--column={ours}={theirs}" for ours, theirs in columns.items()]
        choices += [f"--ignore={name}" for name in ignore]
        result = ktd("chain", "-", *flags(market), *choices, input=text, check=False)
        if result.returncode not in (0, 6):
            return result.stderr
        blank_texts = dict.fromkeys(["error", "reason", "decision"], "")
        return pd.read_csv(io.StringIO(result.stdout)).fillna(blank_texts)

    def by_python(text, **arguments):
        try:
            return client.price_chain(pd.read_csv(io.StringIO(text)), **arguments).to_frame()
        except kerneltd.InvalidArgument as error:
            return error.message

    return by_ktd if request.param == "ktd" else by_python


EXPORTS = {
    "end of day": (
        "UnderlyingSymbol,UnderlyingPrice,Type,Expiration,DataDate,Strike,Last,Bid,Ask,IV\n"
        f"A,101.5,call,06/18/2027,01/14/2027,100,0,{CALL_QUOTE},21\n"
        f"A,101.5,put,06/18/2027,01/14/2027,100,3,{PUT_QUOTE},26\n",
        without("spot", "valuation_date"),
    ),
    "symbols alone": (
        "contractSymbol,lastTradeDate,bid,ask\n"
        f"A270618C00100000,2027-01-02,{CALL_QUOTE}\nO:AW  270618P00100000,,{PUT_QUOTE}\n",
        MARKET,
    ),
    "twins across the strike": (
        "Expiration Date,Calls,Bid,Ask,Strike,Puts,Bid,Ask\n"
        f"Fri Jun 18 2027,A270618C00100000,{CALL_QUOTE},100.00,A270618P00100000,{PUT_QUOTE}\n",
        MARKET,
    ),
    "puts on the left": (
        f"Expiry,Puts,Last,Strike,Calls,Last\n2027-06-18,A1,{PUT},100,A2,{CALL}\n",
        MARKET,
    ),
    "marked headings": (
        "[QUOTE_DATE], [UNDERLYING_LAST], [EXPIRE_DATE], [C_BID], [C_ASK], [STRIKE], [P_BID], "
        f"[P_ASK]\n2027-01-14 16:00,101.5,2027-06-18,{CALL_QUOTE},100,{PUT_QUOTE}\n",
        without("spot", "valuation_date"),
    ),
    "a table of prices": (f"maturity,strike,call,put\n20270618,100,{CALL},{PUT}\n", MARKET),
    "last prices and dashes": (
        "strikePrice,optionType,expiryDate,bidprice,askPrice,LTP,Rate (%),style\n"
        f"100,CE,18-Jun-2027,-,-,{CALL},4,European\n100,PE,18-Jun-2027,0,0,{PUT},4.0,E\n",
        without("rate", "exercise"),
    ),
    "a quoted underlying": (
        "trade_date,expiration,strike,option_type,bid_1545,ask_1545,underlying_bid_1545,"
        f"underlying_ask_1545\n1/14/2027,6/18/2027,100,c,{CALL_QUOTE},101,102\n"
        f"1/14/2027,6/18/2027,100,p,{PUT_QUOTE},101,102\n",
        without("spot", "valuation_date"),
    ),
    "a book's trade date": (
        f"trade_date,right,strike,expiry,price\n2026-01-02,C,100,2027-06-18,{CALL}\n"
        f"2026-01-02,P,100,2027-06-18,{PUT}\n",
        MARKET,
    ),
    "days to expiry, and units in headings": (
        "Type,Strike (USD),DTE,Underlying Price (USD),Last (USD)\n"
        f"C,100,155,101.5,{CALL}\nP,100,155,101.5,{PUT}\n",
        without("spot", "valuation_date"),
    ),
    "a textbook's letters": (
        f"type,S,K,maturity,r,q,price\nC,101.5,100,{YEARS},0.04,0,{CALL}\n"
        f"P,101.5,100,{YEARS},0.04,0,{PUT}\n",
        MARKET | dict(spot=1, rate=0.5, dividend_yield=0.5),
    ),
    "flattened JSON": (
        "details.ticker,last_quote.bid,last_quote.ask,underlying_asset.price\n"
        f"O:A270618C00100000,{CALL_QUOTE},101.5\nO:A270618P00100000,{PUT_QUOTE},101.5\n",
        without("spot"),
    ),
    "strikes in thousandths": (
        "date,exdate,cp_flag,strike_price,best_bid,best_offer\n"
        f"20270114,20270618,C,100000,{CALL_QUOTE}\n20270114,20270618,P,100000,{PUT_QUOTE}\n",
        without("valuation_date") | dict(columns=dict(strike_thousandths="strike_price")),
    ),
    "names that only the user knows": (
        f"Kind,Level,Ends,Worth,strike,barrier\nC,100,2027-06-18,{CALL},1,9\n"
        f"P,100,2027-06-18,{PUT},1,9\n",
        MARKET | dict(columns=dict(right="Kind", strike="Level", expiry="Ends",
                                   market_price="Worth"), ignore=["barrier"]),
    ),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_loads_unedited(price, name):
    text, arguments = EXPORTS[name]
    results = price(text, **arguments)
    assert list(results["error"]) == ["", ""] and list(results["decision"]) == ["hold", "hold"]
    assert list(results["implied_volatility"]) == pytest.approx([0.21, 0.26], abs=1e-7)


TITLES = [
    '\nAcme,Last: 101.5,Change:  -0.4\n"Date: January 14, 2027 at 6:01 PM EST",Bid: 99,Ask: 101\n',
    '"Acme, Inc",Last: 101.500,Change: 1\n"Date: January 14 2027, 8:09 PM EST",Bid: 99,Ask: 101\n',
    "A (Acme),101.5,+0.4,\nJan 14 2027 @ 04:47 ET,Bid,99,Ask,101,Size,1x1,Vol,\n",
]


def under_title(ktd, title, *more):
    text = title + EXPORTS["twins across the strike"][0]
    return ktd("chain", "-", "--rate=4%", "--exercise=european", *more, input=text, check=False)


def implied(result):
    return list(pd.read_csv(io.StringIO(result.stdout))["implied_volatility"])


@pytest.mark.parametrize("title", TITLES)
def test_a_title_gives_the_spot_and_the_date(ktd, title):
    result = under_title(ktd, title)
    assert implied(result) == pytest.approx([0.21, 0.26], abs=1e-7)
    assert "spot 101.5 from the title; valuation_date 2027-01-14 from the title" in result.stderr


def test_a_flag_comes_before_the_title(ktd):
    result = under_title(ktd, TITLES[0].replace("101.5", "90"), "--spot=101.5")
    assert implied(result) == pytest.approx([0.21, 0.26], abs=1e-7)
    assert "spot 90" not in result.stderr


@pytest.mark.parametrize("first_line", ["Acme,Last: 1,101.5,Change: 1", "Page,1", "Acme,1,101.5,2"])
def test_another_title_is_not_taken_for_a_quote(ktd, first_line):
    result = under_title(ktd, first_line + "\nJan 14 2027 @ 04:47 ET\n")
    assert "pass --spot, --valuation_date" in result.stderr


def test_a_strike_in_another_unit_is_not_inverted(price):
    text, _ = EXPORTS["strikes in thousandths"]
    assert all("strike_thousandths" in error for error in price(text, **MARKET)["error"])


def test_an_expiry_must_be_near_that_of_its_symbol(price):
    text = "symbol,expiry\nA270619C00100000,2027-06-18\nA270619C00100000,2027-12-17\n"
    results = price(text, **MARKET, volatility=0.21)
    assert results["price"][0] == pytest.approx(CALL)
    assert "the symbol expires on 2027-06-19" in results["error"][1]


def test_says_how_the_columns_were_read(ktd, client):
    text, arguments = EXPORTS["twins across the strike"]
    result = ktd("chain", "-", *flags(arguments), input="Index,Last: 101.5\n" + text)
    assert result.stderr == (
        "ktd: read a call and a put from each line, with Expiration Date as expiry, symbol, bid, "
        "ask, strike\n"
    )
    prices = client.price_chain(pd.read_csv(io.StringIO(text)), **arguments)
    assert prices.columns["expiry"] == "Expiration Date" and prices.right == ["call", "put"]


def test_a_flag_fills_only_blanks(price):
    results = price(
        "ticker,spot,rate,dividend_yield,quote_date,right,strike,expiry,volatility\n"
        "A,NA,,,,put,100,2027-06-18,\nB,250,0.02,0.03,2027-01-15,put,250,2027-06-18,0.2\n",
        **MARKET, volatility=0.26,
    )
    own = black_scholes("put", 250, 250, 0.02, 0.2, 154 / 365, 0.03)
    assert list(results["price"]) == pytest.approx([PUT, own], abs=1e-6)


def test_other_rows_settle_thousands_and_a_symbol_settles_the_order_of_dates(price):
    results = price(
        'symbol,expiry,strike\nA270903P01250000,09/03/2027,"1,250"\n,09/03/2027,"1,195.5"\n,,1\n',
        **MARKET | dict(spot=1200), volatility=0.2,
    )
    expected = black_scholes("put", 1200, 1250, 0.04, 0.2, 232 / 365)
    assert results["price"][0] == pytest.approx(expected)


def test_each_quote_has_its_volatility_or_its_reason(price):
    bid, ask = (black_scholes("put", 101.5, 100, 0.04, sigma, YEARS) for sigma in (0.2, 0.3))
    quotes = [f"{bid},{ask}", f"0,{ask}", "0,0", "6,5", "0,1e-12", "150,160", "x,1"]
    rows = [f"P,100,2027-06-18,{quote}" for quote in quotes]
    results = price("\n".join(["right,strike,expiry,bid,ask", *rows]), **MARKET)
    assert list(results["reason"]) == [
        "", "", "no_quote", "crossed_quote", "price_too_low", "price_too_high", "bad_input"
    ]
    assert list(results["decision"]) == ["hold"] * 2 + [""] * 5
    assert list(results["price"][:2]) == pytest.approx([(bid + ask) / 2, ask / 2])
    assert list(results["ask_implied_volatility"][:2]) == pytest.approx([0.3, 0.3], abs=1e-7)
    assert results["bid_implied_volatility"][0] == pytest.approx(0.2, abs=1e-7)
    assert pd.isna(results["bid_implied_volatility"][1])


@pytest.mark.parametrize(
    "columns, cells, cause",
    [
        ("symbol", "A270618C00100000", "the symbol is that of a call struck at 100"),
        ("exercise,exercise_count", "european,4", "contradicts"),
        ("style", "asian", "is not"),
        ("spot", "-1", "spot is -1"),
    ],
)
def test_a_row_that_cannot_be_honoured_is_refused(price, columns, cells, cause):
    results = price(f"right,strike,expiry,sigma,{columns}\nP,100,1,0.2,{cells}\n", **MARKET)
    assert cause in results["error"][0]


@pytest.mark.parametrize(
    "more, arguments, cause",
    [
        ("KO Barrier\n80\n90", MARKET, "'KO Barrier' would change the answer"),
        ("is_american\n1\n0", MARKET, "'is_american' would change the answer"),
        ("ticker\nA\nB", MARKET, "'B' is a second underlying"),
        ("ticker,spot\nA,90\nB,110", MARKET | dict(dividends="0.2:1"), "dividends is already"),
        ("Strike\n1\n2", MARKET | dict(ignore=["note"]), "'note' is not among the columns"),
        ("note\na\nb", MARKET | dict(columns=dict(strke="note")), "'strke' is not a column of"),
        ("STRIKE\n1\n2", MARKET, "names two columns"),
        *(("note\na\nb", without(name), name) for name in MARKET),
    ],
)
def test_a_table_that_cannot_be_honoured_is_refused(price, more, arguments, cause):
    lines = ["right,strike,expiry,volatility", *["P,100,2027-06-18,0.2"] * 2]
    assert cause in price("\n".join(map(",".join, zip(lines, more.split("\n")))), **arguments)

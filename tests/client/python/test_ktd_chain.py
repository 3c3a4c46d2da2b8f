import csv
import json

import pytest
from support import PUT_PRICE

CLEAN = """right,strike,expiry,exercise_count,exercise_dates,volatility,market_price
put,110,1,10,,0.2,
call,97.5,2027-12-17,,2027-06-18 2027-09-17,0.255,
put,110,1,10,,,10.479520123
"""


@pytest.fixture
def chain(ktd, tmp_path):
    def price(text, *more):
        path = tmp_path / "chain.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        market = ["--spot=100", "--rate=0.1", "--valuation_date=2027-01-04"]
        result = ktd("chain", path, *market, *more, check=False)
        result.rows = list(csv.DictReader(result.stdout.splitlines()))
        return result

    return price


def test_writes_the_input_and_then_the_results(chain):
    result = chain(CLEAN, "--greeks=vega,delta")
    assert result.returncode == 0
    added = ",price,delta,vega,implied_volatility,error,reason,decision,error_estimate"
    assert result.stdout.splitlines()[0] == CLEAN.splitlines()[0] + added
    assert float(result.rows[0]["price"]) == pytest.approx(PUT_PRICE, abs=1e-6)
    assert float(result.rows[2]["implied_volatility"]) == pytest.approx(0.2, abs=1e-7)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.upper().replace("_", " ").replace(",", " , "),
        CLEAN.replace("put", "P").replace("call", "c"),
        CLEAN.replace("0.255", "25.5%").replace("0.2,", "20%,"),
        "Options, as of Monday\n\n" + CLEAN.replace("\n", "\n,,,\n"),
        "".join(f"desk,{line}\n" for line in CLEAN.splitlines()),
        CLEAN.replace("2027-12-17", "12/17/2027").replace("2027-06-18", "18-Jun-27"),
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_result(chain, text):
    def results(text):
        return [(row["price"], row["implied_volatility"], row["error"]) for row in chain(text).rows]

    assert results(text) == results(CLEAN)


def test_a_bad_row_names_its_line_and_the_rest_are_priced(chain):
    bad = {
        "put,110,03/04/2027,1,,0.2,": "expiry: '03/04/2027' is ambiguous",
        "put,1x,1,1,,0.2,": "strike: '1x' is not a number",
        "put,110,1,10,,20,": "volatility",
        "put,1,234,1,10,,,0.2": "8 cells",
        "put,110,1,10,,,500": "market_price",
        "=cmd(),110,1,10,,0.2,": "right",
        "put,110,1,10,,0.2,10": "only one",
        "put,95%,1,10,,0.2,": "strike: '95%' is a percentage",
    }
    header, good = CLEAN.splitlines()[:2]
    text = "\n".join([header, *(line for row in bad for line in (row, good))])
    result = chain(text)
    assert result.returncode == 6 and "8 of 16 rows" in result.stderr
    for i, cause in enumerate(bad.values()):
        failed, priced = result.rows[2 * i:2 * i + 2]
        assert failed["error"].startswith(f"line {2 * i + 2}: ") and cause in failed["error"]
        assert failed["price"] == failed["decision"] == "" and failed["reason"]
        assert float(priced["price"]) == pytest.approx(PUT_PRICE, abs=1e-6)
    assert result.rows[10]["right"] == "'=cmd()"

    settled = json.loads(chain(text, "--date_order=dmy", "--json").stdout)
    assert ["price" in row for row in settled["rows"][:5]] == [True, True, False, True, False]


@pytest.mark.parametrize(
    "text, cause",
    [(CLEAN.replace("strike", "Level"), "--column=strike=NAME"), (CLEAN.encode("utf-16"), "UTF")],
)
def test_a_file_that_cannot_be_read_says_why(chain, text, cause):
    result = chain(text)
    assert (result.returncode, result.stdout) == (2, "") and cause in result.stderr


def test_a_chain_longer_than_one_call_keeps_its_order(chain):
    lines = (f"put,{200 + row / 1000},0.01,1" for row in range(100_005))
    rows = chain("\n".join(["right,strike,expiry,exercise_count", *lines]), "--volatility=0.2").rows
    prices = [float(row["price"]) for row in rows]
    assert len(prices) == 100_005 and prices == sorted(set(prices))

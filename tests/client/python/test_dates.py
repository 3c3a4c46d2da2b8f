"""One table of cases, for the dates that ktd and Python read."""

import datetime
import math

import pytest
from support import table

DAY = datetime.date(2027, 12, 17)
EVENING = datetime.datetime(2027, 12, 17, 21, tzinfo=datetime.timezone.utc)

# The cells of one column, the order that the user gives, and what the first cell is: a date, a
# number of years, or part of the message that refuses it.
CASES = [
    *(
        ([text], None, DAY)
        for text in (
            "2027-12-17", "2027/12/17", "20271217", "17/12/2027", "12/17/2027", "12-17-2027",
            "17.12.2027", "17.12.27", "12/17/27", "17-Dec-2027", "17-Dec-27", "17DEC27",
            "17DEC2027", "2027-Dec-17", "December 17, 2027", "Dec 17 '27", "Fri Dec 17 2027",
            "Friday, December 17, 2027", "Fri 17 Dec 2027", "2027-12-17 00:00:00",
            "2027-12-17T00:00:00.000", "12/17/2027 0:00", "12/17/2027 12:00:00 AM",
        )
    ),
    *(
        ([text], None, EVENING)
        for text in (
            "2027-12-17T21:00:00Z", "2027-12-17T21:00Z", "2027-12-17 16:00:00-05:00",
            "2027-12-17T16:00-0500", "2027-12-17 22:00+01", "12/17/2027 9:00 PM UTC",
            "2027-12-18T02:30:00.000+05:30",
        )
    ),
    (["0.5"], None, 0.5), (["5e-1"], None, 0.5), (["3M"], None, 0.25), (["18 months"], None, 1.5),
    (["1.5Y"], None, 1.5), (["2 Yr"], None, 2), (["2w"], None, 14 / 365), (["ON"], None, 1 / 365),
    (["03/04/2027"], "dmy", datetime.date(2027, 4, 3)),
    (["3/4/27"], "mdy", datetime.date(2027, 3, 4)),
    (["03/04/2027", "06/18/2027"], None, datetime.date(2027, 3, 4)),
    (["03/04/2027", "18/06/2027"], None, datetime.date(2027, 4, 3)),
    (["3/4/27", "6/18/27"], None, datetime.date(2027, 3, 4)),
    (["03/04/2027", "06/18/2027", "18/06/2027"], None, "ambiguous"),
    (["03/04/2027", "18.06.2027"], None, "ambiguous"),
    (["03/04/2027"], None, "ambiguous"),
    (["17/12/27"], None, "ambiguous"),
    (["17/12/2027"], "mdy", "not a date"),
    *(([text], None, "not a date") for text in ("30/02/2027", "Dec 2027", "DEC27", "17 Dec", "6X")),
    (["2027-12-17 16:00:00"], None, "time zone"),
    (["2027-12-17T25:00Z"], None, "timestamp"),
    (["2027-12-17T"], None, "not a date"),
    (["46738"], None, "too many years"),
]


@pytest.fixture(params=["ktd", "python"])
def first_row(request, ktd, client):
    """Returns the error, or the price of a put so deep in the money that it is a bond."""

    def by_ktd(cells, order, today):
        text = "expiry\tstrike\n" + "".join(f"{cell}\t1000\n" for cell in cells)
        result = ktd("chain", "-", "--right=put", "--spot=1", "--rate=0.1", "--volatility=0.1",
                     "--exercise=european", f"--valuation_date={today}",
                     *[f"--date_order={order}"] * bool(order), input=text, check=False)
        row = table(result)[0]
        return row["error"] or float(row["price"])

    def by_python(cells, order, today):
        prices = client.price_chain(
            dict(expiry=cells, strike=1000, right="put"), spot=1, rate=0.1, volatility=0.1,
            exercise="european", valuation_date=today, date_order=order)
        return prices.error[0] or prices.price[0]

    return by_ktd if request.param == "ktd" else by_python


@pytest.mark.parametrize("cells, order, meaning", CASES, ids=str)
def test_reads_a_time(first_row, cells, order, meaning):
    timed = isinstance(meaning, datetime.datetime)
    today = EVENING.replace(month=1, day=4, hour=9) if timed else datetime.date(2027, 1, 4)
    result = first_row(cells, order, today.isoformat())
    if isinstance(meaning, str):
        assert meaning in result
    else:
        dated = isinstance(meaning, datetime.date)
        years = (meaning - today) / datetime.timedelta(days=365) if dated else meaning
        assert result == pytest.approx(1000 * math.exp(-0.1 * years) - 1, abs=1e-6)

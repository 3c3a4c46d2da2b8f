"""Reads what each row of a chain says of its market."""

import re
from typing import Any, NamedTuple

from .._api import Message
from .._errors import InvalidArgument
from .._inputs.cells import Cells
from .._inputs.numbers import amount, number
from .._inputs.times import Notation, date_text, without_clock
from .terms import Symbol


class RowMarket(NamedTuple):
    underlying: str
    spot: float | None
    rate: float | None
    dividend_yield: float | None
    valuation_date: str | None


def _underlyings(cells: Cells, symbols: list[Symbol | None]) -> list[str]:
    names = cells.read("market", lambda cell: str(cell).strip())
    if "market" not in cells.headings:
        # The name of a contract has its strike in it, and a ticker seldom has a digit.
        names = cells.read(
            "symbol", lambda cell: "" if re.search(r"\d", str(cell)) else str(cell).strip()
        )
    # The cell may be the symbol itself.
    return [
        symbol.root
        if symbol and (not name or name.upper().endswith(f"{symbol.strike * 1000:08.0f}"))
        else name or ""
        for name, symbol in zip(names, symbols)
    ]


def read_markets(
    cells: Cells, symbols: list[Symbol | None], notation: Notation, expiries: list[Any]
) -> list[RowMarket]:
    """`expiries` holds the fields of each row's Time message, or None."""
    spots = cells.figures("spot", amount, notation.mark)
    if "spot" not in cells.headings:
        quotes = zip(
            *(cells.figures(side, amount, notation.mark) for side in ("spot_bid", "spot_ask"))
        )
        spots = [(bid + ask) / 2 if bid and ask else None for bid, ask in quotes]
    dates = cells.read(
        "valuation_date", lambda cell: date_text(without_clock(cell), notation.date_order)
    )
    for row, cell in enumerate(cells.raw("valuation_date")):
        # The hour of a plain expiry is not known, so the time to it is counted in days.
        if dates[row] and ":" in (expiries[row] or {}).get("date", ""):
            try:
                dates[row] = date_text(cell, notation.date_order)
            except InvalidArgument as error:
                cells.fail(row, f"{cells.headings['valuation_date']}: {error}")
    rates, yields = (
        cells.figures(name, number, notation.mark) for name in ("rate", "dividend_yield")
    )
    return list(map(RowMarket, _underlyings(cells, symbols), spots, rates, yields, dates))


def check_is_for_one(what: str, markets: list[RowMarket], symbols: list[Symbol | None]) -> None:
    """Refuses to let the argument `what` fill the blanks of two underlyings."""
    first = ""
    for market, symbol in zip(markets, symbols):
        name = market.underlying.upper()
        if not name or (what == "spot" and market.spot is not None):
            continue
        first = first or name
        # One underlying may have several roots, such as SPX and SPXW.
        if name != first and not (symbol and (name.startswith(first) or first.startswith(name))):
            raise InvalidArgument(
                f"{market.underlying!r} is a second underlying, and {what} is already that of "
                f"{first}; pass markets="
            )


def overlay(row: RowMarket, market: Message) -> None:
    """Puts what `row` gives in place of the values of a market that has one asset."""
    asset: Any = market.assets[0]
    market.valuation_date = row.valuation_date or market.valuation_date
    if row.spot is not None:
        asset.spot = row.spot
    elif not asset.spot:
        raise InvalidArgument("the spot is missing; fill it, or pass spot=")
    if row.dividend_yield is not None:
        asset.ClearField("dividend_yield_curve")
        asset.dividend_yield = row.dividend_yield
    if row.rate is not None:
        market.ClearField("rate_curve")
        market.rate = row.rate
    elif not market.HasField("rate") and not market.rate_curve:
        raise InvalidArgument("the rate is missing; fill it, or pass rate=")

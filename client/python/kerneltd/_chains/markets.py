"""Reads what each row of a chain says of its market."""

import dataclasses
from typing import Any

from .._api import Message, new
from .._errors import InvalidArgument
from .._inputs.cells import Cells
from .._inputs.numbers import amount, number
from .._inputs.times import Notation, date_text, without_clock
from .known_markets import KnownMarkets
from .symbols import Symbols


@dataclasses.dataclass(eq=False)
class RowMarket:
    """Rows that say the same share one."""

    # Its key in a request, which the server's messages show. Empty if the rows say nothing.
    name: str
    underlying: str
    spot: float | None
    rate: float | None
    dividend_yield: float | None
    valuation_date: str | None

    def check(self, known: KnownMarkets) -> None:
        """Refuses what `known` cannot complete."""
        base = known.find(self.underlying)
        if self.spot is None and not base.assets[0].spot:
            raise InvalidArgument("the spot is missing; fill it, or pass spot=")
        if self.rate is None and not base.HasField("rate") and not base.rate_curve:
            raise InvalidArgument("the rate is missing; fill it, or pass rate=")

    def count_dates(self, known: KnownMarkets) -> int:
        base = known.find(self.underlying)
        asset = base.assets[0]
        lists = base.rate_curve, asset.volatility_curve, asset.dividend_yield_curve, asset.dividends
        return sum(map(len, lists))

    def write_name(self) -> bytes:
        """Returns the bytes of a row that has nothing else."""
        return bytes(new("ChainRow", market=self.name).SerializeToString())

    def add_to(self, request: Message, known: KnownMarkets) -> None:
        market = request.markets[self.name] if self.name else request.market
        market.CopyFrom(known.find(self.underlying))
        market.valuation_date = self.valuation_date or market.valuation_date
        asset = market.assets[0]
        asset.name = known.name_of(self.underlying)
        if self.spot is not None:
            asset.spot = self.spot
        if self.dividend_yield is not None:
            asset.ClearField("dividend_yield_curve")
            asset.dividend_yield = self.dividend_yield
        if self.rate is not None:
            market.ClearField("rate_curve")
            market.rate = self.rate


def _valuation_dates(cells: Cells, order: str | None, expiries: list[Any]) -> list[str | None]:
    days = cells.read("valuation_date", lambda cell: date_text(without_clock(cell), order))
    if not any(days):
        return days
    # The hour of a plain expiry is not known, so the time to it is counted in days.
    timed = [bool(expiry) and ":" in expiry.get("date", "") for expiry in expiries]
    if not any(timed):
        return days
    times = cells.read("valuation_date", lambda cell: date_text(cell, order), where=timed)
    return [time or day for time, day in zip(times, days)]


def read_markets(
    cells: Cells, underlyings: list[str], notation: Notation, expiries: list[Any]
) -> list[RowMarket]:
    """`expiries` holds the fields of each row's Time message, or None."""
    spots = cells.figures("spot", amount, notation.mark)
    if "spot" not in cells.headings and "spot_bid" in cells.headings:
        quotes = zip(
            *(cells.figures(side, amount, notation.mark) for side in ("spot_bid", "spot_ask"))
        )
        spots = [(bid + ask) / 2 if bid and ask else None for bid, ask in quotes]
    dates = _valuation_dates(cells, notation.date_order, expiries)
    rates = cells.figures("rate", number, notation.mark)
    yields = cells.figures("dividend_yield", number, notation.mark)

    def market(row: int) -> RowMarket:
        given = spots[row], rates[row], yields[row], dates[row]
        is_named = underlyings[row] or given != (None,) * len(given)
        return RowMarket(f"row {row}" if is_named else "", underlyings[row], *given)

    return cells.by_key(zip(underlyings, spots, rates, yields, dates), market)


def check_is_for_one(what: str, markets: list[RowMarket], symbols: Symbols) -> None:
    """Refuses to let the argument `what` fill the blanks of two underlyings."""
    if len(set(symbols.underlyings)) < 2:
        return
    first = ""
    for market, has_symbol in dict.fromkeys(zip(markets, map(bool, symbols.series))):
        name = market.underlying.upper()
        if not name or (what == "spot" and market.spot is not None):
            continue
        first = first or name
        # One underlying may have several roots, such as SPX and SPXW.
        is_variant = has_symbol and (name.startswith(first) or first.startswith(name))
        if name != first and not is_variant:
            raise InvalidArgument(
                f"{market.underlying!r} is a second underlying, and {what} is already that of "
                f"{first}; pass markets="
            )

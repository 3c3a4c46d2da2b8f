"""A table of options, read into the rows of PriceChain."""

import dataclasses
from typing import Any

from ._api import Message, new
from ._calls_and_puts import stack_calls_and_puts
from ._cells import Cells
from ._chain_markets import check_spot_is_for_one, read_markets
from ._chain_terms import Terms, order_shown_by, read_symbols
from ._columns import Ignored, Renames, name_columns, table_items, usual_names
from ._dates import choose_date_order
from ._errors import InvalidArgument
from ._numbers import amount, decimal_mark, number
from ._problems import exercise_fields
from ._tables import Table, row_labels
from ._times import Notation

_QUOTES = ("volatility", "market_price", "bid", "ask", "last_price")
_NUMBERS = ("strike", "expiry", *_QUOTES, "spot", "spot_bid", "spot_ask", "rate", "dividend_yield")


@dataclasses.dataclass(frozen=True)
class Reading:
    """The arguments of Client.price_chain that say how to read the table."""

    exercise: str | int | None
    columns: Renames
    ignore: Ignored
    date_order: str | None
    decimal: str | None


def _has_volatility(market: Message) -> bool:
    return bool(market.assets[0].HasField("volatility") or market.assets[0].volatility_curve)


class ChainTable:
    """One option to a row. `market` has one asset, and fills what the rows leave blank."""

    def __init__(self, chain: Table, market: Message, reading: Reading) -> None:
        items = table_items(chain)
        stacked = stack_calls_and_puts(items, reading.columns or {})
        self.is_stacked = stacked is not None
        table = name_columns(stacked or items, "chain", reading.columns, reading.ignore)
        # To some vendors it is the day of the quote, but in a book it is the day of the deal.
        if "trade_date" in table.cells and not market.valuation_date:
            table.cells.setdefault("valuation_date", table.cells["trade_date"])
            table.headings.setdefault("valuation_date", table.headings["trade_date"])
        if stacked:
            table.cells["right"] = ["call", "put"] * max(
                len(cells) // 2 for _, cells in stacked if isinstance(cells, list)
            )
            table.headings["right"] = None
        unused = {"trade_date", "refused", "last_price" if _has_volatility(market) else ""}
        self.cells = cells = Cells(
            table, (name for name in usual_names("chain") if name not in unused)
        )
        self.labels = row_labels(chain, (cells.count // (1 + self.is_stacked),))
        if self.labels is not None and stacked:
            self.labels = self.labels.repeat(2)

        symbols = read_symbols(cells)
        dates = cells.all_of("expiry", "exercise_dates", "valuation_date")
        notation = Notation(
            decimal_mark(reading.decimal, cells.all_of(*_NUMBERS)),
            choose_date_order(reading.date_order, dates) or order_shown_by(symbols, cells),
        )
        self.terms = Terms(cells, symbols, notation, reading.exercise)
        self._check_complete(market, reading.exercise, any(symbols))
        in_days = [":" not in (expiry or {}).get("date", "") for expiry in self.terms.expiries]
        self.markets = read_markets(cells, symbols, notation, in_days)
        if market.assets[0].spot:
            check_spot_is_for_one(self.markets, symbols)
        self._figures = {
            name: cells.figures(name, number if name == "volatility" else amount, notation.mark)
            for name in _QUOTES
            if name in cells.headings
        }
        self._row = new("ChainRow")

    def _check_complete(self, market: Message, exercise: Any, has_symbols: bool) -> None:
        has = self.cells.headings.keys()
        if exercise is not None:
            exercise_fields(exercise, None, [])
        is_dated = all("date" in expiry for expiry in self.terms.expiries if expiry) and any(
            self.terms.expiries
        )
        needs: dict[str, Any] = {
            f"a column {name!r}": has_symbols or has & {name, f"{name}_thousandths"}
            for name in ("right", "strike", "expiry")
        }
        needs |= {
            "exercise=": exercise is not None
            or has & {"exercise", "exercise_count", "exercise_dates"},
            "spot=": market.assets[0].spot or "spot" in has or has >= {"spot_bid", "spot_ask"},
            "rate=": market.HasField("rate") or market.rate_curve or "rate" in has,
            "valuation_date=": market.valuation_date or "valuation_date" in has or not is_dated,
            "volatility= or a column of prices": _has_volatility(market)
            or has >= {"bid", "ask"}
            or has & {"volatility", "market_price", "last_price"},
        }
        if lacks := [need for need, is_met in needs.items() if not is_met]:
            raise InvalidArgument(
                f"for what the table lacks, give {', '.join(lacks)}. If a column has it under "
                "another name, pass columns={ours: theirs}"
            )

    def write(self, row: int, market: str) -> tuple[bytes, int]:
        """Returns the bytes of a row that is priced in `market`, and how many dates it has."""
        terms, dates = self.terms.write(row)
        message = self._row
        message.Clear()
        message.contract.strike = self.terms.strikes[row]
        message.market = market
        for name, figures in self._figures.items():
            if figures[row] is None:
                continue
            if name == "market_price" and message.HasField("volatility"):
                raise InvalidArgument("give volatility or market_price, not both")
            setattr(message, name, figures[row])
        # Messages that follow each other on the wire are merged.
        return terms + message.SerializeToString(), dates

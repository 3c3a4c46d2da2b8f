"""A table of options, read into the rows of PriceChain."""

import dataclasses
import itertools
import operator
from typing import Any

from .._api import Message, new
from .._errors import InvalidArgument
from .._inputs.cells import Cells
from .._inputs.columns import Ignored, Renames, name_columns, table_items, usual_names
from .._inputs.dates import choose_date_order
from .._inputs.numbers import amount, decimal_mark, number
from .._inputs.tables import Table, row_labels
from .._inputs.times import Notation, Time
from .._problems import exercise_fields
from .._wire import tag_of, write_doubles
from .calls_and_puts import stack_calls_and_puts
from .known_markets import KnownMarkets
from .markets import RowMarket, check_is_for_one, read_markets
from .symbols import order_shown_by, read_symbols
from .terms import Terms, read_quantities

# A row has one of these at most.
_QUOTES = {"volatility": number, "volatility_shift": number, "market_price": amount}
_PRICES = {"bid": amount, "ask": amount, "last_price": amount}
_NUMBERS = ("strike", "expiry", "quantity", "multiplier", *_QUOTES, *_PRICES)
_MARKET_NUMBERS = ("spot", "spot_bid", "spot_ask", "rate", "dividend_yield")
_TAGS = {name: tag_of(new("ChainRow", **{name: 1})) for name in ("quantity", *_QUOTES, *_PRICES)}
_TAGS["strike"] = tag_of(new("ChainRow", contract={"strike": 1}))


@dataclasses.dataclass(frozen=True)
class Reading:
    """The arguments of Client.price_chain that say how to read the table."""

    exercise: str | int | None
    exercise_from: Time | None
    columns: Renames
    ignore: Ignored
    date_order: str | None
    decimal: str | None


def _has_volatility(market: Message) -> bool:
    return bool(market.assets[0].HasField("volatility") or market.assets[0].volatility_curve)


def _used_cells(chain: Table, market: Message, reading: Reading) -> tuple[Cells, bool]:
    """Returns the columns that are to be read, and whether calls and puts stood side by side."""
    items = table_items(chain)
    stacked = stack_calls_and_puts(items, reading.columns or {})
    table = name_columns(stacked or items, "chain", reading.columns, reading.ignore)
    # To some vendors it is the day of the quote, but in a book it is the day of the deal.
    if "trade_date" in table.cells and not market.valuation_date:
        table.cells.setdefault("valuation_date", table.cells["trade_date"])
        table.headings.setdefault("valuation_date", table.headings["trade_date"])
    if stacked:
        count = max(len(cells) for _, cells in stacked if isinstance(cells, list))
        table.cells["right"], table.headings["right"] = ["call", "put"] * (count // 2), None
    unused = {"trade_date", "refused"}
    has_jumps = market.assets[0].HasField("jumps")
    unused |= {"last_price"} if _has_volatility(market) and not has_jumps else set()
    unused |= set() if "quantity" in table.cells else {"multiplier", "direction"}
    return Cells(table, [name for name in usual_names("chain") if name not in unused]), bool(
        stacked
    )


class ChainTable:
    """One option to a row. `known` and `reading.exercise` fill what the rows leave blank."""

    def __init__(self, chain: Table, known: KnownMarkets, reading: Reading) -> None:
        self.known = known
        self.cells, self.is_stacked = _used_cells(chain, known.defaults, reading)
        cells = self.cells
        self.labels = row_labels(chain, (cells.count // (1 + self.is_stacked),))
        if self.labels is not None and self.is_stacked:
            self.labels = self.labels.repeat(2)

        symbols = read_symbols(cells)
        dates = cells.all_of("expiry", "exercise_from", "exercise_dates", "valuation_date")
        notation = Notation(
            decimal_mark(reading.decimal, cells.all_of(*_NUMBERS, *_MARKET_NUMBERS)),
            choose_date_order(reading.date_order, dates) or order_shown_by(symbols, cells),
        )
        self.terms = Terms(cells, symbols, notation, reading.exercise, reading.exercise_from)
        self._check_complete(reading, any(symbols.series))
        self.underlyings = symbols.underlyings
        self._markets = read_markets(cells, self.underlyings, notation, self.terms.expiries)
        for what in ("spot", "dividends"):
            if getattr(known.defaults.assets[0], what):
                if len(known.by_name) > 1:
                    raise InvalidArgument(f"{what} is one underlying's; give it in markets")
                check_is_for_one(what, self._markets, symbols)
        self._figures = {
            name: cells.figures(name, parse, notation.mark)
            for name, parse in (_QUOTES | _PRICES).items()
            if name in cells.headings
        }
        self._figures["strike"] = self.terms.strikes
        self.quantities = None
        if "quantity" in cells.headings:
            self.quantities = read_quantities(cells, notation.mark)
            self._figures["quantity"] = self.quantities.tolist()
        self._written = [cells.by_key(self._markets, self._write_market), self.terms.write()]
        quotes = [self._figures[name] for name in _QUOTES if name in self._figures]
        for row, own in enumerate(zip(*quotes) if len(quotes) > 1 else ()):
            if own.count(None) < len(own) - 1:
                cells.fail(row, "fill only one of volatility, volatility_shift and market_price")

    def _check_complete(self, reading: Reading, has_symbols: bool) -> None:
        has, market = self.cells.headings.keys(), self.known.defaults
        exercise = reading.exercise
        is_american = "american" in exercise_fields(exercise, None, [])
        if reading.exercise_from is not None and not is_american and "exercise" not in has:
            raise InvalidArgument("exercise_from needs exercise='american'")
        terms = ("right", "strike", "expiry")
        needs: dict[str, Any] = {
            f"a column {n!r}": has_symbols or has & {n, f"{n}_thousandths"} for n in terms
        }
        needs["exercise="] = exercise or has & {"exercise", "exercise_count", "exercise_dates"}
        if self.known.by_name:
            # What those markets leave out fails row by row.
            needs["a column 'market'"] = has & {"market", "symbol"}
        else:
            has_date = market.valuation_date or "valuation_date" in has
            has_quotes = has >= {"bid", "ask"} or has & {"volatility", "market_price", "last_price"}
            needs["spot="] = (
                market.assets[0].spot or "spot" in has or has >= {"spot_bid", "spot_ask"}
            )
            needs["rate="] = market.HasField("rate") or market.rate_curve or "rate" in has
            needs["valuation_date="] = has_date or {"date"} != {
                kind for expiry in self.terms.expiries for kind in expiry or ()
            }
            needs["volatility= or a column of prices"] = (
                has_quotes or _has_volatility(market) or market.assets[0].HasField("heston")
            )
        if lacks := [need for need, is_met in needs.items() if not is_met]:
            raise InvalidArgument(
                f"for what the table lacks, give {', '.join(lacks)}. If a column has it under "
                "another name, pass columns={ours: theirs}"
            )

    def _write_market(self, row: int) -> bytes:
        self._markets[row].check(self.known)
        return self._markets[row].write_name()

    def _markets_of(self, rows: slice) -> list[RowMarket]:
        sound = map(operator.not_, self.cells.errors[rows])
        return list(dict.fromkeys(itertools.compress(self._markets[rows], sound)))

    def count_dates(self, rows: slice) -> int:
        """Returns no fewer than add_to would add, in the rows and their markets."""
        in_markets = sum(market.count_dates(self.known) for market in self._markets_of(rows))
        return self.terms.count_dates(rows) + in_markets

    def add_to(self, request: Message, rows: slice) -> None:
        """Adds those of `rows` that have no fault, and their markets."""
        for market in self._markets_of(rows):
            market.add_to(request, self.known)
        parts = [written[rows] for written in self._written]
        parts += [write_doubles(_TAGS[name], own[rows]) for name, own in self._figures.items()]
        sound = map(operator.not_, self.cells.errors[rows])
        request.rows.extend(map(b"".join, itertools.compress(zip(*parts), sound)))

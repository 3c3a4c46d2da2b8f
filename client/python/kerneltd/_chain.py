"""Turns a table of options into PriceChain calls, and the replies into columns."""

from collections.abc import Iterator

import numpy as np

from ._api import GREEK_FIELDS, Message, new
from ._chain_markets import RowMarket, overlay
from ._chain_table import ChainTable
from ._connection import Connection
from ._errors import InvalidArgument
from ._results import ChainPrices
from ._tables import Floats

# Well inside the server's limits, however many dates each row or market has.
ROWS_PER_CALL = 20_000
_DATES_PER_CALL = 500_000

_NO_MARKET = RowMarket("", None, None, None, None)


class _Request:
    """Some rows of a table, with one market for each that they have."""

    def __init__(self, common: Message, defaults: Message) -> None:
        self.message = new("PriceChainRequest")
        self.message.CopyFrom(common)
        self._defaults = defaults
        self._names: dict[RowMarket, str] = {}
        self._dates = 0

    def is_full(self) -> bool:
        return len(self.message.rows) >= ROWS_PER_CALL or self._dates >= _DATES_PER_CALL

    def add(self, table: ChainTable, row: int) -> None:
        own = table.markets[row]
        if own not in self._names:
            market = new("Market")
            market.CopyFrom(self._defaults)
            overlay(own, market)
            asset = market.assets[0]
            self._dates += (
                len(market.rate_curve) + len(asset.volatility_curve) + len(asset.dividends)
            )
            # The server's messages show the name.
            name = self._names[own] = "" if own == _NO_MARKET else f"row {row}"
            (self.message.markets[name] if name else self.message.market).CopyFrom(market)
        data, dates = table.write(row, self._names[own])
        self.message.rows.append(data)
        self._dates += dates


def _requests(table: ChainTable, common: Message, defaults: Message) -> Iterator[Message]:
    """Yields requests for the rows that can be read, and notes the faults of the others."""
    request = _Request(common, defaults)
    for row, error in enumerate(table.cells.errors):
        if request.is_full():
            yield request.message
            request = _Request(common, defaults)
        try:
            if not error:
                request.add(table, row)
        except InvalidArgument as fault:
            table.cells.fail(row, fault.message)
    if request.message.rows:
        yield request.message


def price_chain(
    connection: Connection, table: ChainTable, defaults: Message, greeks: list[str]
) -> ChainPrices:
    results: list[Message] = []
    for request in _requests(table, new("PriceChainRequest", greeks=greeks), defaults):
        results += connection.call("PriceChain", request).rows

    errors = table.cells.errors
    reasons = ["bad_input" if error else "" for error in errors]
    decisions = [""] * len(errors)
    sent = [row for row, error in enumerate(errors) if not error]
    for row, result in zip(sent, results, strict=True):
        if result.HasField("error"):
            errors[row], reasons[row] = result.error.message, result.error.reason
        else:
            decisions[row] = "exercise" if result.exercise else "hold"

    def column(name: str) -> Floats:
        numbers = np.full(len(errors), np.nan)
        numbers[sent] = [getattr(r, name) if r.HasField(name) else np.nan for r in results]
        return numbers

    headings = table.cells.headings
    fields = ["price", "implied_volatility", *(GREEK_FIELDS[greek] for greek in greeks)]
    fields += [f"{side}_implied_volatility" for side in ("bid", "ask") if side in headings]
    return ChainPrices(
        _labels=table.labels,
        _is_stacked=table.is_stacked,
        columns={name: heading for name, heading in headings.items() if heading is not None},
        right=table.terms.rights,
        error=errors,
        reason=reasons,
        decision=decisions,
        exercise=np.array([decision == "exercise" for decision in decisions], dtype=bool),
        **{name: column(name) for name in fields},
    )

"""Turns a table of options into PriceChain calls, and the replies into columns."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from .._api import GREEK_FIELDS, Message, new
from .._connection import Connection
from .._errors import InvalidArgument
from .._inputs.tables import Floats
from .._progress import ProgressLine
from .._smile import calibration_of
from .markets import RowMarket, overlay
from .results import ChainPrices, Total
from .scenarios import SHIFTS
from .table import ChainTable

# Well inside the server's limits, however many dates each row or market has.
ROWS_PER_CALL = 10_000
_DATES_PER_CALL = 500_000
# About so many scenarios share a solve, and a call is cut to take as long with them as without.
_SCENARIOS_PER_SOLVE = 8

_NO_MARKET = RowMarket("", None, None, None, None)


class _Request:
    """Some rows of a table, with one market for each that they have."""

    def __init__(self, common: Message) -> None:
        self.message = new("PriceChainRequest")
        self.message.CopyFrom(common)
        self._names: dict[RowMarket, str] = {}
        self._room = max(ROWS_PER_CALL // (1 + len(common.scenarios) // _SCENARIOS_PER_SOLVE), 1)
        self._dates = 0

    def is_full(self) -> bool:
        # A calibration needs all its quotes at once.
        return not self.message.calibrate and (self._room == 0 or self._dates >= _DATES_PER_CALL)

    def add(self, table: ChainTable, row: int) -> None:
        own = table.markets[row]
        if own not in self._names:
            market = table.known.copy_for(own.underlying)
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
        self._room -= 1


def _requests(table: ChainTable, common: Message) -> Iterator[tuple[Message, int]]:
    """Yields requests for the rows that can be read, each with the row that follows it."""
    request = _Request(common)
    for row, error in enumerate(table.cells.errors):
        if request.is_full():
            yield request.message, row
            request = _Request(common)
        try:
            if not error:
                request.add(table, row)
        except InvalidArgument as fault:
            table.cells.fail(row, fault.message)
    if request.message.rows:
        yield request.message, table.cells.count


def _sum(parts: Iterable[Message], scenarios: int) -> Total:
    total = Total(0, 0, 0.0, np.zeros(scenarios))
    for part in parts:
        for field, value in part.ListFields():
            if field.name == "scenario_values":
                total.scenario_values += list(value)
            elif field.name != "underlying":
                setattr(total, field.name, (getattr(total, field.name) or 0) + value)
    return total


def _totals(table: ChainTable, replies: list[Message], scenarios: int) -> dict[str, Any]:
    """Adds up the totals of the calls, and counts the rows that could not be read."""
    parts = [total for reply in replies for total in reply.totals]
    for market, error in zip(table.markets, table.cells.errors):
        if error:
            parts.append(
                new("Total", underlying=table.known.name_of(market.underlying), missing_rows=1)
            )
    by_name: dict[str, list[Message]] = {}
    for part in parts:
        by_name.setdefault(part.underlying, []).append(part)
    book = _sum(parts, scenarios)
    if len(by_name) > 1:
        book.delta = book.gamma = None
    return dict(
        totals={name: _sum(by_name[name], scenarios) for name in sorted(by_name)}, book=book
    )


def _row_results(
    table: ChainTable, results: list[Message], fields: list[str], scenarios: int
) -> dict[str, Any]:
    errors = list(table.cells.errors)
    reasons = ["bad_input" if error else "" for error in errors]
    decisions = [""] * len(errors)
    scenario_prices = np.full((len(errors), scenarios), np.nan)
    sent = [row for row, error in enumerate(errors) if not error]
    for row, result in zip(sent, results, strict=True):
        if result.HasField("error"):
            errors[row], reasons[row] = result.error.message, result.error.reason
            continue
        decisions[row] = "expired" if result.expired else "exercise" if result.exercise else "hold"
        if scenarios:
            scenario_prices[row] = list(result.scenario_prices)

    def column(name: str) -> Floats:
        numbers = np.full(len(errors), np.nan)
        numbers[sent] = [getattr(r, name) if r.HasField(name) else np.nan for r in results]
        return numbers

    return {name: column(name) for name in fields} | dict(
        error=errors,
        reason=reasons,
        decision=decisions,
        exercise=np.array([decision == "exercise" for decision in decisions], dtype=bool),
        scenario_prices=scenario_prices,
    )


def _time_value(fields: dict[str, Any] | None) -> Any:
    return next(iter(fields.values())) if fields else None


def price_chain(
    connection: Connection, table: ChainTable, common: dict[str, Any], progress: bool | None
) -> ChainPrices:
    """`common` has the fields of a request besides its rows and markets."""
    replies: list[Message] = []
    count = table.cells.count
    with ProgressLine(progress) as line:
        for request, done in _requests(table, new("PriceChainRequest", **common)):
            replies.append(connection.call("PriceChain", request))
            if progress or done < count or len(replies) > 1:
                line.show("chain", done / count, f"{done} of {count} rows")

    headings, scenarios = table.cells.headings, common["scenarios"]
    fields = ["price", "implied_volatility", "error_estimate"]
    fields += [GREEK_FIELDS[greek] for greek in common["greeks"]]
    fields += [f"{side}_implied_volatility" for side in ("bid", "ask") if side in headings]
    results = [row for reply in replies for row in reply.rows]
    if any(result.HasField("quoted_volatility") for result in results):
        fields.append("quoted_volatility")
    columns = _row_results(table, results, fields, len(scenarios))
    if "quoted_volatility" in columns:
        columns["error_points"] = 100 * (
            columns["implied_volatility"] - columns["quoted_volatility"]
        )
    if replies and replies[0].HasField("calibration"):
        columns["calibration"] = calibration_of(replies[0].calibration)
    elif "calibrate" in common:
        raise InvalidArgument(f"there are no quotes to fit: {table.cells.errors[:1]}")
    if table.quantities is not None:
        columns["value"] = columns["price"] * table.quantities
    return ChainPrices(
        _labels=table.labels,
        _is_stacked=table.is_stacked,
        columns={name: heading for name, heading in headings.items() if heading is not None},
        underlying=[market.underlying for market in table.markets],
        right=table.terms.rights,
        strike=np.array(table.terms.strikes, dtype=float),
        expiry=list(map(_time_value, table.terms.expiries)),
        scenarios={name: [scenario[name] for scenario in scenarios] for name in SHIFTS}
        | {"at": [_time_value(scenario["at"]) for scenario in scenarios]},
        **columns,
        **_totals(table, replies, len(scenarios)),
    )

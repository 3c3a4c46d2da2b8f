"""Turns a table of options into PriceChain calls, and their replies into ChainPrices."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .._api import GREEK_FIELDS, Message, new
from .._connection import Connection
from .._errors import InvalidArgument
from .._progress import ProgressLine
from .._smile import calibration_of
from .replies import row_columns, totals
from .results import ChainPrices
from .scenarios import SHIFTS
from .table import ChainTable

# Well inside the server's limits, however many dates each row or market has.
ROWS_PER_CALL = 10_000
_DATES_PER_CALL = 500_000
# About so many scenarios share a solve, and a call is cut to take as long with them as without.
_SCENARIOS_PER_SOLVE = 8


def _requests(table: ChainTable, common: dict[str, Any]) -> Iterator[tuple[Message, int]]:
    """Yields requests for the rows that can be read, each with the row that follows it."""
    most = max(ROWS_PER_CALL // (1 + len(common["scenarios"]) // _SCENARIOS_PER_SOLVE), 1)
    start, count = 0, table.cells.count
    while start < count:
        end = count
        # A calibration needs all its quotes at once.
        if "calibrate" not in common:
            end = min(start + most, count)
            while end > start + 1 and table.count_dates(slice(start, end)) > _DATES_PER_CALL:
                end = (start + end) // 2
        request = new("PriceChainRequest", **common)
        table.add_to(request, slice(start, end))
        if request.rows:
            yield request, end
        start = end


def _time_value(fields: dict[str, Any] | None) -> Any:
    return next(iter(fields.values())) if fields else None


def price_chain(
    connection: Connection, table: ChainTable, common: dict[str, Any], progress: bool | None
) -> ChainPrices:
    """`common` has the fields of a request besides its rows and markets."""
    replies: list[Message] = []
    count = table.cells.count
    with ProgressLine(progress) as line:
        for request, done in _requests(table, common):
            replies.append(connection.call("PriceChain", request))
            if progress or done < count or len(replies) > 1:
                line.show("chain", done / count, f"{done} of {count} rows")

    headings, expiries, scenarios = table.cells.headings, table.terms.expiries, common["scenarios"]
    fields = ["price", "implied_volatility", "error_estimate"]
    fields += [GREEK_FIELDS[greek] for greek in common["greeks"]]
    fields += [f"{side}_implied_volatility" for side in ("bid", "ask") if side in headings]
    columns = row_columns(table.cells.errors, replies, fields, len(scenarios))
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
        underlying=table.underlyings,
        right=table.terms.rights,
        strike=np.array(table.terms.strikes, dtype=float),
        expiry=table.cells.by_key(map(id, expiries), lambda row: _time_value(expiries[row])),
        scenarios={name: [scenario[name] for scenario in scenarios] for name in SHIFTS}
        | {"at": [_time_value(scenario["at"]) for scenario in scenarios]},
        **columns,
        **totals(table, replies, len(scenarios)),
    )

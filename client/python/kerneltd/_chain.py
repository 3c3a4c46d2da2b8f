"""Turns a table of options into PriceChain calls, and the replies into columns."""

import functools
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ._api import GREEK_FIELDS, Message, new
from ._connection import Connection
from ._errors import InvalidArgument
from ._results import ChainPrices
from ._tables import Table, column, find_column, is_missing, row_labels
from ._times import time_fields, time_list_fields

# Well inside the server's limits, however many dates each row has.
ROWS_PER_CALL = 20_000
_DATES_PER_CALL = 500_000
# More than the rights and expiries of any listed chain.
_TERMS_KEPT = 1024

_REQUIRED = ("right", "strike", "expiry")
_OPTIONAL = ("exercise_count", "exercise_dates", "volatility", "market_price")
_RIGHTS = {"put": 1, "p": 1, "call": 2, "c": 2}


def _cells(values: Any) -> list[Any]:
    # Python's own numbers are much quicker to work with than NumPy's.
    if isinstance(getattr(values, "dtype", None), np.dtype) and values.dtype.kind in "fiu":
        return [None if cell != cell else cell for cell in values.tolist()]
    return [None if is_missing(cell) else cell for cell in values]


def _rows(chain: Table) -> Iterator[tuple[Any, ...]]:
    """Yields the cells of each row, with None for those that are missing."""
    given = {name: column(chain, name) for name in _REQUIRED}
    given |= {name: find_column(chain, name) for name in _OPTIONAL}
    lists = {
        name: _cells(cells)
        for name, cells in given.items()
        if hasattr(cells, "__len__") and not isinstance(cells, str)
    }
    lengths = {name: len(cells) for name, cells in lists.items()}
    if len(set(lengths.values())) > 1:
        raise InvalidArgument(f"the columns differ in length: {lengths}")
    count = max(lengths.values(), default=1)
    given = {name: None if is_missing(cell) else cell for name, cell in given.items()}
    return zip(*(lists[name] if name in lists else [given[name]] * count for name in given))


def _number(name: str, cell: Any) -> float | None:
    try:
        if name == "volatility" and isinstance(cell, str) and "%" in cell:
            return float(cell.strip().removesuffix("%").strip() + "e-2")
        return None if cell is None else float(cell)
    except (TypeError, ValueError):
        raise InvalidArgument(f"{name}: {cell!r} is not a number") from None


def _terms(right: Any, expiry: Any, count: Any, dates: Any) -> tuple[bytes, int]:
    """Returns the bytes of a row with no strike or quote, and how many dates it has."""
    code = _RIGHTS.get(str(right).strip().lower())
    if code is None:
        raise InvalidArgument(f"right: {right!r} is not put, call, P or C")
    contract: dict[str, Any] = {
        "right": code,
        "expiry": time_fields(expiry),
        "exercise_times": time_list_fields(dates),
    }
    if (count := _number("exercise_count", count)) is not None:
        # A column with gaps holds its whole numbers as floats.
        if not count.is_integer() or not 0 <= count < 2**32:
            raise InvalidArgument(f"exercise_count: {count:.15g} is not a possible count of dates")
        contract["exercise_count"] = int(count)
    return new("ChainRow", contract=contract).SerializeToString(), len(contract["exercise_times"])


class _RowWriter:
    """A chain has many strikes for each schedule, and building the schedule is most of the work."""

    def __init__(self) -> None:
        self._terms = functools.lru_cache(_TERMS_KEPT, typed=True)(_terms)
        self._row = new("ChainRow")
        self._contract = self._row.contract

    def write(self, cells: tuple[Any, ...]) -> tuple[bytes, int]:
        """Returns the bytes of a row, and how many dates it has."""
        right, strike, expiry, count, dates, volatility, market_price = cells
        if right is None or strike is None or expiry is None:
            raise InvalidArgument("right, strike and expiry are required")
        if volatility is not None and market_price is not None:
            raise InvalidArgument("give volatility or market_price, not both")
        if dates is not None and not isinstance(dates, str) and isinstance(dates, Iterable):
            dates = tuple(dates)
        try:
            terms, date_count = self._terms(right, expiry, count, dates)
        except TypeError:
            # The cache cannot hold a cell such as a list, and its complaint would not name it.
            terms, date_count = _terms(right, expiry, count, dates)
        self._contract.strike = _number("strike", strike)
        if volatility is not None:
            self._row.volatility = _number("volatility", volatility)
        elif market_price is not None:
            self._row.market_price = _number("market_price", market_price)
        else:
            self._row.ClearField("quote")
        # Messages that follow each other on the wire are merged.
        return terms + self._row.SerializeToString(), date_count


def price_chain(
    connection: Connection, chain: Table, market: dict[str, Any], greeks: list[str]
) -> ChainPrices:
    request = new("PriceChainRequest", market=market, greeks=greeks)
    errors: list[str] = []
    results: list[Message] = []
    dates = 0
    rows, writer = request.rows, _RowWriter()
    for cells in _rows(chain):
        if len(rows) >= ROWS_PER_CALL or dates >= _DATES_PER_CALL:
            results += connection.call("PriceChain", request).rows
            del rows[:]
            dates = 0
        try:
            row, row_dates = writer.write(cells)
            rows.append(row)
            dates += row_dates
            errors.append("")
        except (TypeError, ValueError) as error:
            errors.append(str(error))
    if rows:
        results += connection.call("PriceChain", request).rows

    sent = [row for row, error in enumerate(errors) if not error]
    for index, result in zip(sent, results, strict=True):
        if result.HasField("error"):
            errors[index] = result.error.message
    columns: dict[str, Any] = {"exercise": np.zeros(len(errors), dtype=bool)}
    columns["exercise"][sent] = [result.exercise for result in results]
    for name in ("price", "implied_volatility", *(GREEK_FIELDS[greek] for greek in greeks)):
        columns[name] = np.full(len(errors), np.nan)
        columns[name][sent] = [getattr(r, name) if r.HasField(name) else np.nan for r in results]
    return ChainPrices(row_labels(chain, (len(errors),)), errors, **columns)

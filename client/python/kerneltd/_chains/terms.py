"""Reads the terms of a chain's options, from its columns or from their OCC symbols."""

import contextlib
import datetime
from typing import Any

import numpy as np

from .._api import new
from .._errors import InvalidArgument
from .._inputs.cells import Cells
from .._inputs.numbers import amount
from .._inputs.tables import Floats
from .._inputs.times import Notation, read_times, time_fields, time_list_fields
from .._problems import exercise_fields
from .symbols import Symbols

_RIGHTS = dict.fromkeys(("put", "puts", "p", "pe"), "put")
_RIGHTS |= dict.fromkeys(("call", "calls", "c", "ce"), "call")


def _are_days_apart(symbol_expiry: str, date: str) -> bool:
    """A symbol may have the Saturday after the last day of trading, or after a holiday."""
    with contextlib.suppress(ValueError):
        first, second = map(datetime.date.fromisoformat, (symbol_expiry, date[:10]))
        return abs(first - second).days > 3
    return False


def _right(cell: Any) -> str:
    try:
        return _RIGHTS[str(cell).strip().lower()]
    except KeyError:
        raise InvalidArgument(f"{cell!r} is not put, call, P, C, PE or CE") from None


def _count(cell: Any) -> int:
    count = amount(cell)
    # A column with gaps holds its whole numbers as floats.
    if not count.is_integer() or not 0 <= count < 2**32:
        raise InvalidArgument(f"{count:.15g} is not a possible count of dates")
    return int(count)


def _is_short(cell: Any) -> bool:
    name = str(cell).strip().lower()
    if name not in ("sell", "short", "s", "buy", "long", "b", "l"):
        raise InvalidArgument(f"{cell!r} is not buy, sell, long or short")
    return name.startswith("s")


def read_quantities(cells: Cells, mark: str | None) -> Floats:
    """Returns each row's quantity, with its multiplier and direction. A blank is 1."""
    directions = cells.read("direction", _is_short)
    factors = [cells.figures(name, amount, mark) for name in ("quantity", "multiplier")]
    quantities = np.array([[1 if one is None else one for one in own] for own in factors], float)
    products: Floats = quantities[0] * quantities[1]
    if "direction" not in cells.headings:
        return products
    for row in np.flatnonzero(products < 0).tolist():
        if directions[row] is False:
            cells.fail(row, "the position is long, but its quantity is negative")
    return np.where(np.array(directions, bool), -abs(products), products)


class Terms:
    """The right, strike, expiry and schedule of each row that has no fault."""

    def __init__(
        self, cells: Cells, symbols: Symbols, notation: Notation, exercise: Any, exercise_from: Any
    ) -> None:
        self._cells = cells
        self.rights = cells.read("right", _right)
        self.strikes = cells.figures("strike", amount, notation.mark)
        if "strike" not in cells.headings:
            thousandths = cells.figures("strike_thousandths", amount, notation.mark)
            self.strikes = [strike and strike / 1000 for strike in thousandths]
        # The fields of a Time message.
        self.expiries = read_times(cells, "expiry", notation)
        if any(symbols.series):
            self._complete(symbols)
        self._counts = cells.read("exercise_count", _count)
        self._dates = cells.read("exercise_dates", lambda cell: time_list_fields(cell, notation))
        self._styles = cells.read("exercise", str)
        self._starts = read_times(cells, "exercise_from", notation)
        self._default_style = exercise
        self._default_start = None if exercise_from is None else time_fields(exercise_from)

    def _complete(self, symbols: Symbols) -> None:
        """Fills the blanks from the symbols, and fails the rows that contradict theirs."""
        cells, series, expiries = self._cells, symbols.series, self.expiries

        def expiry_of(row: int) -> Any:
            own, listed = expiries[row], series[row]
            if listed and own and _are_days_apart(listed.expiry, own.get("date", "")):
                raise InvalidArgument(
                    f"the symbol expires on {listed.expiry}, but the column differs"
                )
            return own or listed and {"date": listed.expiry}

        self.expiries = cells.by_key(zip(map(id, series), map(id, expiries)), expiry_of)
        self.rights = [own or one and one.right for own, one in zip(self.rights, series)]
        both = zip(self.strikes, symbols.strikes)
        self.strikes = [listed if own is None else own for own, listed in both]
        for row, (one, right, own, listed) in enumerate(
            zip(series, self.rights, self.strikes, symbols.strikes)
        ):
            if one and (right != one.right or own != listed):
                terms = f"a {one.right} struck at {listed:g}"
                cells.fail(row, f"the symbol is that of {terms}, but the columns differ")

    def count_dates(self, rows: slice) -> int:
        return sum(map(len, filter(None, self._dates[rows])))

    def write(self) -> list[bytes]:
        """Returns the bytes of each row but for its numbers and market, or fails it."""
        # A chain has many strikes for each schedule.
        keys = zip(
            self.rights, self._counts, self._styles,
            map(id, self.expiries), map(id, self._dates), map(id, self._starts),
        )
        written = self._cells.by_key(keys, self._write_row)
        for row, strike in enumerate(self.strikes if None in self.strikes else ()):
            self._cells.fail(row, "the strike is missing" if strike is None else "")
        return written

    def _write_row(self, row: int) -> bytes:
        right, expiry, dates = self.rights[row], self.expiries[row], self._dates[row]
        if right is None or expiry is None:
            raise InvalidArgument(f"the {'right' if right is None else 'expiry'} is missing")
        count, style, start = self._counts[row], self._styles[row], self._starts[row]
        if style is None and count is None and dates is None:
            style = self._default_style
            if style is None:
                raise InvalidArgument(
                    "fill exercise, exercise_count or exercise_dates, or pass exercise="
                )
        contract = exercise_fields(style, count, dates or [])
        if start or "american" in contract:
            contract["exercise_from"] = start or self._default_start
        contract |= {"right": "RIGHT_" + right.upper(), "expiry": expiry}
        return bytes(new("ChainRow", contract=contract).SerializeToString())

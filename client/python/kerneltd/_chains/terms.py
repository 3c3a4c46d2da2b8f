"""Reads the terms of a chain's options, from its columns or from their OCC symbols."""

import contextlib
import datetime
import math
import re
from typing import Any, NamedTuple

from .._api import new
from .._errors import InvalidArgument
from .._inputs.cells import Cells
from .._inputs.dates import readings
from .._inputs.numbers import amount
from .._inputs.times import Notation, read_times, time_fields, time_list_fields
from .._problems import exercise_fields

_RIGHTS = dict.fromkeys(("put", "puts", "p", "pe"), "put")
_RIGHTS |= dict.fromkeys(("call", "calls", "c", "ce"), "call")
# The strike is in thousandths.
_SYMBOL = re.compile(r"(?:.*?:)?(.+?) *(\d\d)(\d\d)(\d\d)([CPcp])(\d{8})")


class Symbol(NamedTuple):
    root: str
    expiry: str
    right: str
    strike: float


def _symbol(cell: Any) -> Symbol | None:
    terms = _SYMBOL.fullmatch(cell.strip()) if isinstance(cell, str) else None
    if terms is None:
        return None
    expiry = f"20{terms[2]}-{terms[3]}-{terms[4]}"
    return Symbol(terms[1], expiry, _RIGHTS[terms[5].lower()], int(terms[6]) / 1000)


def read_symbols(cells: Cells) -> list[Symbol | None]:
    """Vendors keep the symbol under either heading."""
    both = zip(cells.read("symbol", _symbol), cells.read("market", _symbol))
    return [symbol or other for symbol, other in both]


def order_shown_by(symbols: list[Symbol | None], cells: Cells) -> str | None:
    """Returns the order in which an expiry such as 11/08/2027 agrees with its row's symbol."""
    expiries = {
        (symbol.expiry, cell)
        for symbol, cell in zip(symbols, cells.raw("expiry"))
        if symbol and isinstance(cell, str)
    }
    for expiry, cell in sorted(expiries):
        agreeing = [order for order, date in readings(cell).items() if order and date == expiry]
        if len(agreeing) == 1:
            return agreeing[0]
    return None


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


def read_quantities(cells: Cells, mark: str | None) -> list[float]:
    """Returns each row's quantity, with its multiplier and direction. A blank is 1."""
    quantities = []
    factors = (cells.figures(name, amount, mark) for name in ("quantity", "multiplier"))
    for row, (is_short, *both) in enumerate(zip(cells.read("direction", _is_short), *factors)):
        quantity = math.prod(factor for factor in both if factor is not None)
        if is_short is False and quantity < 0:
            cells.fail(row, "the position is long, but its quantity is negative")
        quantities.append(-abs(quantity) if is_short else quantity)
    return quantities


class Terms:
    """The right, strike, expiry and schedule of each row that has no fault."""

    def __init__(
        self,
        cells: Cells,
        symbols: list[Symbol | None],
        notation: Notation,
        exercise: Any,
        exercise_from: Any,
    ) -> None:
        self.rights = cells.read("right", _right)
        self.strikes = list(cells.figures("strike", amount, notation.mark))
        if "strike" not in cells.headings:
            thousandths = cells.figures("strike_thousandths", amount, notation.mark)
            self.strikes = [strike and strike / 1000 for strike in thousandths]
        # The fields of a Time message.
        self.expiries = read_times(cells, "expiry", notation)
        for row, symbol in enumerate(symbols):
            if symbol and not cells.errors[row]:
                self._complete(row, symbol, cells)
        self._counts = cells.read("exercise_count", _count)
        self._dates = cells.read("exercise_dates", lambda cell: time_list_fields(cell, notation))
        self._styles = cells.read("exercise", str)
        self._starts = read_times(cells, "exercise_from", notation)
        self._default_style = exercise
        self._default_start = None if exercise_from is None else time_fields(exercise_from)
        self._written: dict[tuple[Any, ...], bytes] = {}

    def _complete(self, row: int, symbol: Symbol, cells: Cells) -> None:
        self.rights[row] = self.rights[row] or symbol.right
        self.expiries[row] = self.expiries[row] or {"date": symbol.expiry}
        if self.strikes[row] is None:
            self.strikes[row] = symbol.strike
        if _are_days_apart(symbol.expiry, self.expiries[row].get("date", "")):
            cells.fail(row, f"the symbol expires on {symbol.expiry}, but the column differs")
        if (self.rights[row], self.strikes[row]) != (symbol.right, symbol.strike):
            terms = f"a {symbol.right} struck at {symbol.strike:g}"
            cells.fail(row, f"the symbol is that of {terms}, but the columns differ")

    def write(self, row: int) -> tuple[bytes, int]:
        """Returns the bytes of a row with no strike or quote, and how many dates it has."""
        right, expiry, dates = self.rights[row], self.expiries[row], self._dates[row]
        if right is None or expiry is None or self.strikes[row] is None:
            missing = "right" if right is None else "expiry" if expiry is None else "strike"
            raise InvalidArgument(f"the {missing} is missing")
        count, style, start = self._counts[row], self._styles[row], self._starts[row]
        # A chain has many strikes for each schedule, and equal cells were read into one object.
        key = (right, *expiry.values(), count, id(dates), style, id(start))
        if key not in self._written:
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
            self._written[key] = new("ChainRow", contract=contract).SerializeToString()
        return self._written[key], len(dates or ())

"""Reads what a chain's OCC symbols say, and the name of each row's underlying."""

import re
from typing import NamedTuple

from .._inputs.cells import Cells
from .._inputs.dates import readings

# A symbol is a series, which many rows share, and then the strike in thousandths.
_SERIES = re.compile(r"(?:.*?:)?(.+?) *(\d\d)(\d\d)(\d\d)([CPcp])")
_STRIKE_DIGITS = 8


class Series(NamedTuple):
    root: str
    expiry: str
    right: str


class Symbols(NamedTuple):
    """An entry for each row. The first two are None where it has no symbol."""

    series: list[Series | None]
    strikes: list[float | None]
    underlyings: list[str]


def _series(text: str) -> Series | None:
    terms = _SERIES.fullmatch(text)
    if terms is None:
        return None
    right = "call" if terms[5] in "Cc" else "put"
    return Series(terms[1], f"20{terms[2]}-{terms[3]}-{terms[4]}", right)


def _read_column(cells: Cells, name: str) -> Symbols:
    """A cell that is no symbol is taken for the underlying."""
    texts = ["" if cell is None else str(cell).strip() for cell in cells.raw(name)]
    cut = -_STRIKE_DIGITS
    heads = [text[:cut] if text[cut:].isdecimal() else "" for text in texts]
    series = cells.by_key(heads, lambda row: _series(heads[row]))
    return Symbols(
        series,
        [one and int(text[cut:]) / 1000 for one, text in zip(series, texts)],
        [one.root if one else text for one, text in zip(series, texts)],
    )


def read_symbols(cells: Cells) -> Symbols:
    """Vendors keep the symbol under either heading."""
    market = Symbols([None] * cells.count, [None] * cells.count, [""] * cells.count)
    if "market" in cells.headings:
        market = _read_column(cells, "market")
    if "symbol" not in cells.headings:
        return market
    own = _read_column(cells, "symbol")
    if "market" not in cells.headings:
        # The name of a contract has its strike in it, and a ticker seldom has a digit.
        names = zip(own.series, own.underlyings)
        return own._replace(
            underlyings=[name if one or not re.search(r"\d", name) else "" for one, name in names]
        )
    return Symbols(
        [one or other for one, other in zip(own.series, market.series)],
        [other if one is None else one for one, other in zip(own.strikes, market.strikes)],
        [name or (one.root if one else "") for name, one in zip(market.underlyings, own.series)],
    )


def order_shown_by(symbols: Symbols, cells: Cells) -> str | None:
    """Returns the order in which an expiry such as 11/08/2027 agrees with its row's symbol."""
    expiries = {
        (series.expiry, cell)
        for series, cell in zip(symbols.series, cells.raw("expiry"))
        if series and isinstance(cell, str)
    }
    for expiry, cell in sorted(expiries):
        agreeing = [order for order, date in readings(cell).items() if order and date == expiry]
        if len(agreeing) == 1:
            return agreeing[0]
    return None

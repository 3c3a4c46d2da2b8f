"""The markets that fill the blanks of a chain's rows."""

from collections.abc import Mapping
from typing import Any

from .._api import Message, new
from .._errors import InvalidArgument
from .._inputs.cells import Cells
from .._inputs.columns import name_columns, table_items, usual_names
from .._inputs.dates import choose_date_order
from .._inputs.numbers import amount, decimal_mark, number
from .._inputs.tables import Table, plain_name
from .._inputs.times import date_text
from .._problems import market_fields

_NUMBERS = ("spot", "rate", "volatility", "dividend_yield")


def _table_rows(frame: Table) -> list[tuple[Any, dict[str, Any]]]:
    """Returns each row's name, from its column or else the index, and its filled cells."""
    table = name_columns(table_items(frame), "markets")
    if frame.index.name not in usual_names("markets"):
        table.cells.pop(frame.index.name, None)
    # Nothing of this table reaches the results, so a column that is not read would be lost.
    if unknown := [name for name in table.cells if name not in usual_names("markets")]:
        raise InvalidArgument(f"column {unknown[0]!r} is not part of a market; drop or rename it")
    cells = Cells(table, table.cells)
    mark = decimal_mark(None, cells.all_of(*_NUMBERS))
    order = choose_date_order(None, cells.raw("valuation_date"))
    columns = {name: cells.raw(name) for name in table.cells}
    columns |= {
        name: cells.figures(name, amount if name == "spot" else number, mark) for name in _NUMBERS
    }
    columns["valuation_date"] = cells.read("valuation_date", lambda cell: date_text(cell, order))
    cells.check()
    names = columns.pop("market", frame.index)
    return [(name, dict(zip(columns, row))) for name, *row in zip(names, *columns.values())]


def _flat_name(name: str) -> str:
    """A flat value, its curve and, for the volatility, heston all replace each other."""
    return "volatility" if name == "heston" else name.removesuffix("_curve")


def _market(defaults: dict[str, Any], own: Mapping[str, Any]) -> Message:
    given = {name: value for name, value in own.items() if value is not None}
    if unknown := given.keys() - defaults.keys():
        raise InvalidArgument(f"{min(unknown)!r} is not one of {list(defaults)}")
    replaced = set(map(_flat_name, given))
    kept: dict[str, Any] = {
        name: None if _flat_name(name) in replaced else value
        for name, value in defaults.items()
    }
    return new("Market", **market_fields(**kept | given))


class KnownMarkets:
    """`defaults` holds the arguments of market_fields, and `markets` their like by underlying."""

    def __init__(self, defaults: dict[str, Any], markets: Table | None) -> None:
        self.defaults = _market(defaults, {})
        self.by_name: dict[str, Message] = {}
        if markets is None:
            return
        try:
            for name, own in (
                _table_rows(markets) if hasattr(markets, "columns") else markets.items()
            ):
                if not isinstance(own, Mapping):
                    raise InvalidArgument("give a DataFrame, or a dict of dicts by underlying")
                if name is None or plain_name(name) in self.by_name:
                    raise InvalidArgument(f"each needs a name of its own, and {name!r} is not")
                market = self.by_name[plain_name(name)] = _market(defaults, own)
                market.assets[0].name = str(name).strip()
        except InvalidArgument as error:
            raise InvalidArgument(f"markets: {error}") from None

    def name_of(self, underlying: str) -> str:
        """Returns the name that the totals have for it, which is never empty."""
        listed = self.by_name and self.by_name.get(plain_name(underlying))
        return str(listed.assets[0].name if listed else underlying or "(unnamed)")

    def find(self, underlying: str) -> Message:
        if not self.by_name or not underlying:
            return self.defaults
        if plain_name(underlying) not in self.by_name:
            raise InvalidArgument(f"{underlying!r} is not in markets")
        return self.by_name[plain_name(underlying)]

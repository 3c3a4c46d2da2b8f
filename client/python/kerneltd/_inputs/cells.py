"""Reads a table's cells a column at a time, and keeps each row's first fault."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from .._errors import InvalidArgument
from .columns import NamedTable
from .tables import cell_list, is_blank


def _key_of(cell: Any) -> Any:
    """Returns something hashable that only cells which read alike share."""
    is_list = not isinstance(cell, str) and hasattr(cell, "__len__")
    key = (type(cell), tuple(cell) if is_list else cell)
    try:
        hash(key)
    except TypeError:
        return id(cell)
    return key


class Cells:
    """The columns `names` of a table, in which a single value stands for a whole column."""

    def __init__(self, table: NamedTable, names: Iterable[str]) -> None:
        given = {name: table.cells[name] for name in names if name in table.cells}
        lists = {name: cell_list(values) for name, values in given.items()}
        lengths = {name: len(cells) for name, cells in lists.items() if cells is not None}
        if len(set(lengths.values())) > 1:
            raise InvalidArgument(f"the columns differ in length: {lengths}")
        self.count = max(lengths.values(), default=1)
        # The user's heading for each of our columns that the table has.
        self.headings = {name: table.headings[name] for name in given}
        # Empty for a row that has no fault.
        self.errors = [""] * self.count
        self._columns = {
            name: [None if is_blank(value) else value] * self.count if cells is None else cells
            for (name, value), cells in zip(given.items(), lists.values())
        }

    def raw(self, name: str) -> list[Any]:
        """Returns a column with None for each blank, and all blank if the table lacks it."""
        return self._columns.get(name) or [None] * self.count

    def all_of(self, *names: str) -> Iterator[Any]:
        return itertools.chain.from_iterable(self._columns.get(name, ()) for name in names)

    def read(self, name: str, parse: Callable[[Any], Any]) -> list[Any]:
        """Returns what `parse` makes of each cell, or None for a blank or a fault."""
        values: list[Any] = [None] * self.count
        # A chain has few dates and rights, and reading them is most of the work.
        known: dict[Any, Any] = {}
        previous = key = None
        for row, cell in enumerate(self._columns.get(name, ())):
            if cell is None:
                continue
            if cell is not previous:
                previous, key = cell, _key_of(cell)
            try:
                values[row] = known[key] if key in known else known.setdefault(key, parse(cell))
            except InvalidArgument as error:
                self.fail(row, f"{self.headings[name]}: {error}")
        return values

    def figures(
        self, name: str, parse: Callable[[Any, str | None], float], mark: str | None
    ) -> list[Any]:
        """The same for numbers. Under a heading such as "Rate (%)" they are percentages."""
        if "%" in str(self.headings.get(name)):
            return self.read(
                name,
                lambda cell: parse(
                    f"{cell}".rstrip("%") + "%", mark if isinstance(cell, str) else "."
                ),
            )
        if set(map(type, self.raw(name))) <= {float, int, type(None)}:
            return self.raw(name)
        return self.read(name, lambda cell: parse(cell, mark))

    def fail(self, row: int, error: str) -> None:
        self.errors[row] = self.errors[row] or error

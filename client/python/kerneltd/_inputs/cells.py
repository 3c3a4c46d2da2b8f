"""Reads a table's cells a column at a time, and keeps each row's first fault."""

import itertools
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any

from .._errors import InvalidArgument
from .columns import NamedTable
from .tables import cell_list, is_blank

_NUMBERS = {float, int, type(None)}
_TEXTS = {str, type(None)}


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
        self._types = {name: set(map(type, cells)) for name, cells in self._columns.items()}

    def raw(self, name: str) -> list[Any]:
        """Returns a column with None for each blank, and all blank if the table lacks it."""
        return self._columns.get(name) or [None] * self.count

    def all_of(self, *names: str) -> Iterator[Any]:
        """Yields the cells of these columns, though perhaps a text only once."""
        return itertools.chain.from_iterable(
            set(self._columns[name]) if self._types[name] <= _TEXTS else self._columns[name]
            for name in names
            if name in self._columns
        )

    def by_key(self, keys: Iterable[Hashable], compute: Callable[[int], Any]) -> list[Any]:
        """Returns for each row what `compute` gives for the first row that has the same key.

        A chain has few dates, rights and markets, so only this function need visit every row, and
        it runs no Python code for each. A fault gives None, and fails the rows of its key.
        """
        firsts: dict[Hashable, int] = {}
        rows = list(map(firsts.setdefault, keys, itertools.count()))
        values: list[Any] = [None] * self.count
        faults = {}
        for first in firsts.values():
            try:
                values[first] = compute(first)
            except InvalidArgument as error:
                faults[first] = error.message
        for row, first in enumerate(rows if faults else ()):
            self.fail(row, faults.get(first, ""))
        return [values[first] for first in rows]

    def read(
        self, name: str, parse: Callable[[Any], Any], where: Iterable[bool] | None = None
    ) -> list[Any]:
        """Returns what `parse` makes of each cell, or None for a blank, a fault or a row left out.

        Equal cells are read into one object.
        """
        cells = self.raw(name)
        if name not in self._columns:
            return cells
        if where is not None:
            cells = [cell if is_read else None for cell, is_read in zip(cells, where)]

        def read_row(row: int) -> Any:
            try:
                return None if cells[row] is None else parse(cells[row])
            except InvalidArgument as error:
                raise InvalidArgument(f"{self.headings[name]}: {error}") from None

        if self._types[name] <= _TEXTS or self._types[name] <= _NUMBERS:
            return self.by_key(cells, read_row)
        return self.by_key(self.by_key(map(id, cells), lambda row: _key_of(cells[row])), read_row)

    def figures(
        self, name: str, parse: Callable[[Any, str | None], float], mark: str | None
    ) -> list[Any]:
        """The same for numbers. Under a heading such as "Rate (%)" they are percentages."""
        if name not in self._columns:
            return self.raw(name)
        if "%" in str(self.headings[name]):
            return self.read(
                name,
                lambda cell: parse(
                    f"{cell}".rstrip("%") + "%", mark if isinstance(cell, str) else "."
                ),
            )
        if self._types[name] <= _NUMBERS:
            return self.raw(name)
        return self.read(name, lambda cell: parse(cell, mark))

    def check(self, prefix: str = "") -> None:
        """Raises the first fault, for a table that is of no use without every row."""
        if error := next(filter(None, self.errors), None):
            raise InvalidArgument(prefix + error)

    def fail(self, row: int, error: str) -> None:
        self.errors[row] = self.errors[row] or error

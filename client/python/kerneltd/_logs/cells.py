"""Reads the cells of a log: numbers, truths, arrays, and arrays as programs print them."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._errors import InvalidArgument
from .._inputs.numbers import decimal_mark, number
from .._inputs.tables import Floats, floats, is_blank

_TRUTHS = {"true": 1.0, "false": 0.0}
# Only in a column of truths, since a state may be called "n".
_ANSWERS = {"yes": 1.0, "y": 1.0, "t": 1.0, "no": 0.0, "n": 0.0, "f": 0.0}
# Such as "array" or "np.float32", which stand before a bracket, or "dtype=float32".
_WRAPPING = re.compile(r"\b[A-Za-z][\w.]*(?:(?=\()|=[^,)]*)")


def _entries(cell: Any, name: str, mark: str | None) -> Floats:
    """Empty for a blank."""
    if is_blank(cell):
        return np.empty(0)
    if isinstance(cell, str):
        # With commas, spaces part nothing: [0,5 1,5] is then refused, and not read as four numbers.
        separators = r"[][(){},]" if "," in cell else r"[][(){}\s]"
        is_array = re.search(r"\]$|^[A-Za-z].*\)$|[, ].*\)$", cell.strip(), re.DOTALL)
        if not is_array and cell.strip().lower() not in _TRUTHS:
            try:
                return np.array([number(cell, mark)])
            except InvalidArgument as error:
                raise InvalidArgument(f"{name}: {error}") from None
        words = re.split(separators, _WRAPPING.sub("", cell))
        cell = [_TRUTHS.get(word.lower(), word) for word in map(str.strip, words) if word]
    return floats(cell, name).ravel()


def matrix(cells: Any, name: str) -> Floats:
    """Returns a row of numbers for each cell, with NaNs for a blank. One value is one cell."""
    cells = [cells] if np.isscalar(cells) else cells
    if getattr(getattr(cells, "dtype", None), "kind", "O") in "biufcmM":
        array = np.atleast_1d(floats(cells, name))
        return array.reshape(len(array), int(np.prod(array.shape[1:])))
    if all(type(cell) in (float, int, bool) for cell in cells):
        return floats(cells, name)[:, None]
    mark = decimal_mark(None, cells)
    rows = [_entries(cell, name, mark) for cell in cells]
    width = next((row.size for row in rows if row.size), 1)
    for index, row in enumerate(rows):
        if row.size not in (0, width):
            raise InvalidArgument(f"{name}: row {index} has {row.size} number(s), not {width}")
    return np.array([row if row.size else np.full(width, np.nan) for row in rows])


def per_row(array: NDArray[Any], name: str, rows: int) -> NDArray[Any]:
    """Lets a single value stand for a whole column."""
    if len(array) not in (1, rows):
        raise InvalidArgument(f"the columns differ in length: {name} has {len(array)}, not {rows}")
    return np.broadcast_to(array, (rows, *array.shape[1:]))


def numbers(cells: Any, name: str, rows: int) -> Floats:
    array = per_row(matrix(cells, name), name, rows)
    if array.shape[1] != 1:
        raise InvalidArgument(f"{name}: each row must have one value, not {array.shape[1]}")
    return array[:, 0]


def truths(cells: Any, name: str, rows: int) -> NDArray[np.bool_]:
    """A blank is false."""
    if not np.isscalar(cells) and np.asarray(cells).dtype.kind in "OU":
        cells = [_ANSWERS.get(str(cell).strip().lower(), cell) for cell in cells]
    array = np.nan_to_num(numbers(cells, name, rows))
    if not np.isin(array, (0, 1)).all():
        raise InvalidArgument(f"{name}: every row must be true or false")
    return array.astype(bool)


def labels(cells: Any, name: str, rows: int) -> NDArray[np.object_]:
    """Returns something hashable for each row. An array of one is its entry."""
    cells = [cells] if np.isscalar(cells) else cells
    values = cells.tolist() if hasattr(cells, "tolist") else list(cells)
    for index, cell in enumerate(values):
        if isinstance(cell, (list, np.ndarray)):
            entries = np.ravel(cell).tolist()
            values[index] = entries[0] if len(entries) == 1 else tuple(entries)
    return per_row(np.fromiter(values, object, len(values)), name, rows)

"""Reads arrays, Series, DataFrames and dicts of columns without importing pandas."""

import functools
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._errors import InvalidArgument

# A DataFrame, or a dict of columns of equal length.
Table = Any
Floats = NDArray[np.float64]

_BLANKS = {"", "-", "--", "\u2013", "\u2014", "na", "n/a", "#n/a", "nan", "null", "none"}


def is_table(values: Any) -> bool:
    return isinstance(values, dict) or hasattr(values, "columns")


def series_labels(values: Any) -> list[Any] | None:
    """Returns the index of a Series, unless it only counts the values, and otherwise None."""
    if not hasattr(values, "iloc") or is_table(values):
        return None
    labels = list(values.index)
    return None if labels == list(range(len(labels))) else labels


def row_labels(values: Any, shape: tuple[int, ...]) -> Any:
    """Returns the index of a DataFrame or Series, if results of this shape can share it."""
    return values.index if hasattr(values, "iloc") and shape == (len(values),) else None


def plain_name(name: Any) -> str:
    return re.sub(r"[\s_-]+", "_", str(name).strip().lower())


@functools.lru_cache(4096, typed=True)
def heading_key(heading: Any) -> str:
    """The same for "Strike Price", "strikePrice" and "[STRIKE_PRICE]"."""
    return re.sub(r"[\s_./()\[\]$-]", "", str(heading).lower())


def find_column(table: Table, name: str) -> Any:
    """Returns the column with exactly this name, or else with the same heading_key, or None."""
    found = [key for key in table if key == name]
    found = found or [key for key in table if heading_key(key) == heading_key(name)]
    if len(found) > 1:
        raise InvalidArgument(f"{name!r} names two columns; remove or rename one")
    return table[found[0]] if found else None


def column(table: Table, name: str) -> Any:
    cells = find_column(table, name)
    if cells is None:
        raise InvalidArgument(f"there is no column {name!r} among {list(table)}")
    return cells


def is_missing(cell: Any) -> bool:
    """Whether a cell is None, empty text, NaN, NaT or pandas' NA."""
    if isinstance(cell, str):
        return not cell.strip()
    if isinstance(cell, (float, np.floating, np.datetime64)):
        return bool(cell != cell)
    return cell is None or type(cell).__name__ in ("NAType", "NaTType")


def is_blank(cell: Any) -> bool:
    """Whether a cell is missing, or has one of the marks that exports put for no value."""
    return cell.strip().lower() in _BLANKS if isinstance(cell, str) else is_missing(cell)


def cell_list(values: Any) -> list[Any] | None:
    """Returns a column's cells with None for the blanks, or None if it is one value."""
    if isinstance(values, str) or not hasattr(values, "__len__"):
        return None
    dtype = getattr(values, "dtype", None)
    # Python's own objects are much quicker to work with than NumPy's.
    kind = dtype.kind if isinstance(dtype, np.dtype) else ""
    if kind in ("f", "i", "u"):
        return [None if cell != cell else cell for cell in values.tolist()]
    cells: list[Any] = values.tolist() if kind in ("O", "U") else list(values)
    if set(map(type, cells)) == {str}:
        if _BLANKS.isdisjoint(map(str.lower, map(str.strip, set(cells)))):
            return cells
    return [None if is_blank(cell) else cell for cell in cells]


def floats(values: Any, name: str) -> Floats:
    """Refuses what NumPy would quietly turn into other numbers. A masked value becomes NaN."""
    try:
        if isinstance(values, np.ma.MaskedArray):
            values = np.where(values.mask, np.nan, values.data)
        array = np.asarray(values)
        if array.dtype.kind in "cmM":
            raise TypeError(f"expected real numbers, but got {array.dtype}")
        return np.asarray(array, dtype="<f8")
    except (TypeError, ValueError) as error:
        raise InvalidArgument(f"{name}: {error}") from None


def stack_columns(table: Table, names: Sequence[str]) -> Floats:
    columns = [floats(column(table, name), name) for name in names]
    try:
        return np.stack(np.broadcast_arrays(*columns), axis=-1)
    except ValueError:
        shapes = {name: cells.shape for name, cells in zip(names, columns)}
        raise InvalidArgument(f"the columns differ in length: {shapes}") from None


def as_rows(values: Any, names: Sequence[str]) -> tuple[Floats, tuple[int, ...]]:
    """Returns a matrix with a column for each of `names`, and the shape of one result per row.

    With several names, an array's last axis runs over them. With one, every element is a row.
    A Series, such as a row of a DataFrame, is then read by name unless its index is 0, 1, ...
    """
    if len(names) > 1 and series_labels(values) is not None:
        values = dict(values)
    if is_table(values):
        array = stack_columns(values, names)
    else:
        array = floats(values, ", ".join(names))
        if len(names) == 1:
            array = array[..., np.newaxis]
    if array.shape[-1:] != (len(names),):
        raise InvalidArgument(f"each row must be {list(names)}, but the shape is {array.shape}")
    return array.reshape(-1, len(names)), array.shape[:-1]

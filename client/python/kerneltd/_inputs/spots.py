"""Matches the spots of a query to a model's assets, and reads a table's times."""

import re
from collections.abc import Sequence
from typing import Any

from .._errors import InvalidArgument
from .cells import Cells
from .columns import Ignored, NamedTable, Renames, name_columns, table_items
from .dates import choose_date_order
from .numbers import number
from .tables import Table, cell_list, find_column, is_table, series_labels
from .times import Notation, read_times

_SUMMARY = re.compile(r"(.* )?(totals?|subtotal|sum|average|mean)[ :]*", re.IGNORECASE)


def _check_no_total_row(spots: Any, columns: Sequence[Any]) -> None:
    """A sum under a table would pass for one more row."""
    for values in [*columns, spots.index] if hasattr(spots, "iloc") else columns:
        if getattr(getattr(values, "dtype", None), "kind", "O") != "O":
            continue
        *others, last = cell_list(values) or [None]
        if others and isinstance(last, str) and _SUMMARY.fullmatch(last) and last not in others:
            raise InvalidArgument(f"{last!r} marks a summary; remove the row")


def _check_rows(cells: Cells) -> None:
    for row, error in enumerate(cells.errors):
        if error:
            raise InvalidArgument(f"row {row}: {error}", row=row)


def _read_variances(table: NamedTable, market: Any) -> Any:
    if "variance" not in table.cells:
        return None
    heading = table.headings["variance"]
    if not market.assets[0].HasField("heston"):
        raise InvalidArgument(
            f"only a Heston model can honour the column {heading!r}; to go on without it, pass "
            f"ignore=[{heading!r}]"
        )
    if "%" not in str(heading):
        return table.cells["variance"]
    cells = Cells(table, ["variance"])
    variances = cells.figures("variance", number, None)
    _check_rows(cells)
    return variances


def read_spots(
    spots: Table, market: Any, names: Sequence[str], columns: Renames, ignore: Ignored
) -> tuple[Any, list[dict[str, Any] | None] | None, Any]:
    """Returns what as_rows takes for `names`, and a table's times and variances if it has them."""
    labels = [asset.name for asset in market.assets]
    if (len(names) > 1 and series_labels(spots) is not None) or is_table(spots):
        items = table_items(spots)
    else:
        if columns or ignore:
            raise InvalidArgument("columns and ignore are for a table of spots")
        _check_no_total_row(spots, [])
        return spots, None, None

    table = name_columns(items, "spots", columns, ignore, also=[*names, *filter(None, labels)])
    _check_no_total_row(spots if is_table(spots) else None, list(table.cells.values()))
    matched = {}
    for name, label in zip(names, labels):
        matched[name] = find_column(table.cells, name)
        if matched[name] is None and label:
            matched[name] = find_column(table.cells, label)
        if matched[name] is None:
            raise InvalidArgument(
                f"there is no {' or '.join(map(repr, filter(None, (label, name))))} among "
                f"{[heading for heading, _ in items]}; to go by position, pass an array"
            )

    variances = _read_variances(table, market)
    # To a model with no calendar, a date is only a label.
    time = "at" if "at" in table.cells or not market.valuation_date else "date"
    if time not in table.cells:
        return matched, None, variances
    cells = Cells(table, [time, *(name for name in table.cells if name in (*names, *labels))])
    notation = Notation(date_order=choose_date_order(None, cells.raw(time)))
    times = read_times(cells, time, notation)
    _check_rows(cells)
    return matched, times, variances

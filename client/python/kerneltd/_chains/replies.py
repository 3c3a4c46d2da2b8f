"""Reads the replies of PriceChain into columns and totals."""

import collections
import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np

from .._api import Message, new
from .._inputs.arrays import DOUBLE
from .._wire import read_fields
from .results import Total
from .table import ChainTable

_ROW = new("PriceChainResponse").DESCRIPTOR.nested_types_by_name["Row"]
_FIELD_NAMES = {field.number: field.name for field in _ROW.fields}
# By whether a row is exercised, plus 2 if it has expired. The last is for one that failed.
_DECISIONS = np.array(["hold", "exercise", "expired", "expired", ""], dtype=object)


def row_columns(
    read_errors: list[str], replies: list[Message], fields: list[str], scenarios: int
) -> dict[str, Any]:
    """Returns `fields`, the outcomes, and `quoted_volatility` if a row has one.

    The replies answer the rows that have no error among `read_errors`.
    """
    count, errors = len(read_errors), list(read_errors)
    reasons = ["bad_input" if error else "" for error in errors]
    answers = itertools.chain.from_iterable([reply.rows[:] for reply in replies])
    results = [b"" if error else next(answers) for error in errors]
    columns: dict[str, Any] = dict(zip(fields, np.full((len(fields), count), np.nan)))
    scenario_prices = np.full((count, scenarios), np.nan)
    exercise, expired = np.zeros((2, count), np.bool_)
    for number, rows, data in read_fields(results):
        name = _FIELD_NAMES.get(number)
        if name == "quoted_volatility" and name not in columns:
            columns[name] = np.full(count, np.nan)
        if name in columns:
            columns[name][rows] = data.view(DOUBLE)[:, 0]
        elif name in ("exercise", "expired"):
            (exercise if name == "exercise" else expired)[rows] = data[:, 0]
        elif name == "scenario_prices":
            scenario_prices[rows] = data.view(DOUBLE)
        elif name == "error":
            status = new("ErrorStatus")
            for row, own in zip(rows.tolist(), data):
                status.ParseFromString(own.tobytes())
                errors[row], reasons[row] = status.message, status.reason
    decisions = np.where(np.fromiter(map(bool, errors), bool, count), -1, exercise + 2 * expired)
    return columns | dict(
        error=errors,
        reason=reasons,
        decision=_DECISIONS[decisions].tolist(),
        exercise=exercise,
        scenario_prices=scenario_prices,
    )


def _sum(parts: Iterable[Message], scenarios: int) -> Total:
    total = Total(0, 0, 0.0, np.zeros(scenarios))
    for part in parts:
        for field, value in part.ListFields():
            if field.name == "scenario_values":
                total.scenario_values += value[:]
            elif field.name != "underlying":
                setattr(total, field.name, (getattr(total, field.name) or 0) + value)
    return total


def totals(table: ChainTable, replies: list[Message], scenarios: int) -> dict[str, Any]:
    """Adds up the totals of the calls, and counts the rows that could not be read."""
    parts = [total for reply in replies for total in reply.totals]
    unread = collections.Counter(itertools.compress(table.underlyings, table.cells.errors))
    for underlying, rows in unread.items():
        parts.append(new("Total", underlying=table.known.name_of(underlying), missing_rows=rows))
    by_name: dict[str, list[Message]] = {}
    for part in parts:
        by_name.setdefault(part.underlying, []).append(part)
    book = _sum(parts, scenarios)
    if len(by_name) > 1:
        book.delta = book.gamma = None
    return dict(
        totals={name: _sum(by_name[name], scenarios) for name in sorted(by_name)}, book=book
    )

"""Changes of the market under which a chain is priced again."""

import itertools
import math
from collections.abc import Iterable
from typing import Any

from .._errors import InvalidArgument
from .._inputs.cells import Cells
from .._inputs.columns import name_columns, table_items
from .._inputs.numbers import number
from .._inputs.tables import Table, cell_list
from .._inputs.times import Time, time_fields

SHIFTS = ("spot_shift", "volatility_shift", "rate_shift")
# The server's limit. It is checked here too, before a product of long lists fills the memory.
_MAX_SCENARIOS = 10_000


def scenario_grid(
    *,
    spot_shift: float | Iterable[float] = 0.0,
    volatility_shift: float | Iterable[float] = 0.0,
    rate_shift: float | Iterable[float] = 0.0,
    at: Time | Iterable[Time] | None = None,
) -> dict[str, list[Any]]:
    """Returns a table with a scenario for every combination, the spot's shift varying fastest.

    A `spot_shift` of -0.1 is 10% down. The other two are added, and `at` is a later time.
    """
    given = dict(
        at=at, rate_shift=rate_shift, volatility_shift=volatility_shift, spot_shift=spot_shift
    )
    axes = [cell_list(values) or [values] for values in given.values()]
    if math.prod(map(len, axes)) > _MAX_SCENARIOS:
        raise InvalidArgument(
            f"the grid has more than {_MAX_SCENARIOS} scenarios, which is the limit"
        )
    return dict(zip(given, map(list, zip(*itertools.product(*axes)))))


def scenario_fields(scenarios: Table | None) -> list[dict[str, Any]]:
    """Returns the fields of a Scenario message for each row of a table, or each dict of a list."""
    if scenarios is None:
        return []
    if isinstance(scenarios, list):
        keys = dict.fromkeys(key for scenario in scenarios for key in scenario)
        scenarios = {key: [one.get(key) for one in scenarios] for key in ("at", *keys)}
    names = (*SHIFTS, "at")
    table = name_columns(table_items(scenarios), "scenarios", also=names)
    if unknown := [name for name in table.cells if name not in names]:
        raise InvalidArgument(f"scenarios: {unknown[0]!r} is not one of {list(names)}")
    cells = Cells(table, names)
    shifts = [[shift or 0.0 for shift in cells.figures(name, number, None)] for name in SHIFTS]
    times = cells.read("at", time_fields)
    cells.check("scenarios: ")
    return [dict(zip(names, row)) for row in zip(*shifts, times)]

"""What price_chain returns."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._inputs.tables import Floats
from .._results import GREEKS, fields_of, frame_of
from .._smile import Calibration

BOOK = "(book)"


@dataclasses.dataclass(eq=False)
class Total:
    """Sums over rows, weighted by their quantities. A Greek that was not asked for is None."""

    # How many rows are in the sums, and how many failed and are not.
    rows: int
    missing_rows: int
    value: float
    scenario_values: Floats
    # A book of several underlyings has these two only in cash: times the spot, and its square.
    delta: float | None = None
    gamma: float | None = None
    cash_delta: float | None = None
    cash_gamma: float | None = None
    theta_per_year: float | None = None
    vega: float | None = None
    rho: float | None = None


@dataclasses.dataclass(eq=False, kw_only=True)
class ChainPrices:
    """One entry for each option. A call precedes the put that stood beside it.

    A row that failed has NaN for its numbers, "" for its decision, the cause in `error` and a short
    code for it in `reason`. The other rows have "" for those two.
    """

    _labels: Any = dataclasses.field(repr=False)
    _is_stacked: bool = dataclasses.field(repr=False)
    # The heading of each column that was read, by our name for it.
    columns: dict[str, Any]
    # The terms, as they were read. An expiry is years or a date.
    underlying: list[str]
    right: list[str | None]
    strike: Floats
    expiry: list[float | str | None]

    error: list[str]
    reason: list[str]
    # "hold", "exercise" or "expired".
    decision: list[str]
    price: Floats
    exercise: NDArray[np.bool_]
    implied_volatility: Floats
    # The absolute error to expect in the prices, those of the scenarios included.
    error_estimate: Floats
    # None if the chain has no bid, ask or quantity.
    bid_implied_volatility: Floats | None = None
    ask_implied_volatility: Floats | None = None
    value: Floats | None = None
    # Under a smile, with quotes: each one's own implied volatility, and by how many volatility
    # points that of the model's price is above it.
    quoted_volatility: Floats | None = None
    error_points: Floats | None = None
    # From Client.calibrate.
    calibration: Calibration | None = None
    delta: Floats | None = None
    gamma: Floats | None = None
    theta_per_year: Floats | None = None
    vega: Floats | None = None
    rho: Floats | None = None

    # The columns spot_shift, volatility_shift, rate_shift and at.
    scenarios: dict[str, list[Any]]
    # For a quantity of 1. The last axis runs over the scenarios.
    scenario_prices: Floats
    # By underlying, and over all of them.
    totals: dict[str, Total]
    book: Total

    def to_frame(self) -> Any:
        """Returns a DataFrame, with the index of the chain if it had one."""
        names = ["right"] * self._is_stacked + ["price", "exercise", *GREEKS, "implied_volatility"]
        names += ["error", "reason", "decision", "error_estimate"]
        names += ["bid_implied_volatility", "ask_implied_volatility", "value"]
        names += ["quoted_volatility", "error_points"]
        frame = frame_of(fields_of(self, names), self._labels)
        failed = np.array([bool(error) for error in self.error], dtype=bool)
        return frame.assign(exercise=frame["exercise"].astype("boolean").mask(failed))

    def totals_frame(self) -> Any:
        """Returns a DataFrame with a row for each underlying, and a last one, "(book)"."""
        totals = self.totals | {BOOK: self.book}
        names = [name for name in vars(self.book) if name != "scenario_values"]
        columns = {name: [getattr(total, name) for total in totals.values()] for name in names}
        return (
            frame_of(columns, list(totals))
            .dropna(axis="columns", how="all")
            .rename_axis("underlying")
        )

    def scenario_frame(self) -> Any:
        """Returns a DataFrame of each total's `value` in each scenario, and its `change`."""
        totals = self.totals | {BOOK: self.book}
        count = len(self.book.scenario_values)
        columns: dict[str, Any] = {"underlying": [name for name in totals for _ in range(count)]}
        columns |= {name: cells * len(totals) for name, cells in self.scenarios.items()}
        columns["missing_rows"] = np.repeat(
            [total.missing_rows for total in totals.values()], count
        )
        columns["value"] = np.array([total.scenario_values for total in totals.values()])
        columns["change"] = columns["value"] - [[total.value] for total in totals.values()]
        return frame_of(columns, None)
